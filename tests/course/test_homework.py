"""`lddmlib homework`, as a lecturer uses it."""

import csv
import json
import os
import re
from pathlib import Path

import nbformat
import numpy as np
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from lddmkit.cli import main
from lddmkit.course import homework, sheets
from lddmkit.course.judging import Hint

ASSIGNMENTS = Path(homework.__file__).with_name("assignments")
SECRET = b"a secret for the tests, of enough length"


def cells_of(notebook, ending):
    return [cell for cell in notebook.cells if (sheets.grade_id(cell) or "").endswith(ending)]


def passes(code, test):
    try:
        exec(f"import numpy as np\n{code}\n{test.source}", {})
    except (Hint, NameError):
        return False
    return True


@pytest.mark.parametrize("name", ["week1", "week2", "week3"])
def test_only_a_students_own_numbers_pass(name):
    source = nbformat.read(ASSIGNMENTS / f"{name}.ipynb", 4)
    mine, theirs = (sheets.draw_numbers(source, SECRET, student) for student in ("ada", "bob"))
    own, classmate = (sheets.fill(source, numbers) for numbers in (mine, theirs))
    asked = " ".join(cell.source for cell in source.cells if cell.cell_type == "markdown")
    answers = (cells_of(each, "answer") for each in (own, classmate, source))
    questions = list(zip(cells_of(own, "test"), *answers, strict=True))
    assert len(questions) == 4
    for test, right, copied, public in questions:
        assert set(re.findall(r"MY_\w+", public.source)) <= set(re.findall(r"MY_\w+", asked))
        assert [passes(cell.source, test) for cell in (right, copied, public)] == [True, False, False]


@pytest.fixture
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", os.environ["PATH"])  # put back afterwards
    # nbgrader spends three seconds on a process that finds this label for a new database.
    monkeypatch.setattr("nbgrader.api.get_alembic_version", lambda: "tests")
    Path("homework.secret").write_bytes(SECRET)
    Path("class.csv").write_text("id,name\nada,Ada\nbob,Bob\n")
    Path("in").mkdir()


def answered(student, like):
    """A student's handout, with the worked solutions for the numbers of `like`."""
    numbers = json.loads(Path(f"homework/numbers/week1/{like}.json").read_text())
    solved = sheets.fill(nbformat.read(ASSIGNMENTS / "week1.ipynb", 4), numbers)
    sheet = nbformat.read(f"homework/handouts/week1/{student}.ipynb", 4)
    for cell, solution in zip(cells_of(sheet, "answer"), cells_of(solved, "answer"), strict=True):
        cell.source = solution.source
    return sheet


def test_a_class_is_marked(desk, capsys):
    expected = {"right": 20, "half": 10, "loop": 15}
    expected |= dict.fromkeys(["edited", "empty", "text", "odd", "absent"], 0)
    Path("class.csv").write_text(
        'id,name\nright,=1+1\nhalf,"Né, Zoë"\n' + ",X\n".join([*expected][2:]) + ",X"
    )
    assert main(["homework", "set", "week1", "class.csv"]) == 0
    handout = Path("homework/handouts/week1/right.ipynb").read_text()
    right_answer = str(json.loads(Path("homework/numbers/week1/right.json").read_text())["MY_LOCAL"])
    assert not re.search(rf"MY_|rng|SOLUTION|expect|{SECRET.decode()}|{right_answer}", handout)

    work = {student: answered(student, student) for student in ("right", "half", "loop")}
    warns = cells_of(work["right"], "q3-answer")[0]
    warns.source = warns.source.replace("    return", "    np.log(0)\n    return")
    script = "<script>alert(1)</script>"
    work["half"].cells += [new_markdown_cell(script), new_code_cell(f"%%html\n{script}")]
    raises, squares = cells_of(work["half"], "answer")[:2]
    raises.source = "1 / 0"
    work["half"].cells.insert(work["half"].cells.index(squares) + 1, new_code_cell("local_distance **= 2"))
    cells_of(work["loop"], "answer")[1].source = "import time\nwhile True:\n    time.sleep(0.1)"
    work["edited"] = answered("right", "right")  # a classmate's file, with its tests tampered with
    emptied, skipped, deleted, raised = cells_of(work["edited"], "test")
    emptied.source, skipped.metadata.tags, raised.metadata.nbgrader.points = "", ["skip-execution"], 99
    work["edited"].cells.remove(deleted)
    cells_of(work["edited"], "answer")[0].source = "distances = MY_DISTANCES"
    for student, notebook in work.items():
        nbformat.write(notebook, f"in/{student}.ipynb")
    odd = json.dumps(new_notebook(cells=[new_code_cell(metadata={"nbgrader": None})]))
    for file, text in ("empty", ""), ("text", "my answers"), ("odd", odd), ("stranger", ""):
        Path(f"in/{file}.ipynb").write_text(text)

    assert main(["homework", "mark", "week1", "in", "--timeout", "5"]) == 0
    assert "stranger.ipynb" in capsys.readouterr().out
    with Path("homework/marks/week1-1/marks.csv").open(encoding="utf-8-sig") as file:
        rows = {row["id"]: row for row in csv.DictReader(file)}
    assert {student: int(row["mark"]) for student, row in rows.items()} == expected
    assert (rows["right"]["name"], rows["half"]["name"]) == ("'=1+1", "Né, Zoë")
    pages = {student: Path(f"homework/marks/week1-1/{student}.html").read_text("utf-8") for student in rows}
    assert "That is the squared distance." in pages["half"] and "ZeroDivisionError" in pages["half"]
    assert "not a notebook" in pages["text"] and "Nothing was handed in" in pages["absent"]
    assert not re.search(rf"{script[:13]}|rtol|{right_answer}", "".join(pages.values()))


def test_nothing_of_the_lecturers_is_overwritten(desk):
    Path("homework.secret").unlink()
    assert main(["homework", "set", "week1", "class.csv"]) == 0
    assert Path("homework.secret").stat().st_mode & 0o077 == 0
    assert main(["homework", "mark", "week1", "in"]) == 0
    files = [path for path in Path("homework").rglob("*.*") if "nbgrader" not in path.parts]
    for path in files:
        path.write_bytes(path.read_bytes() + b"\n\n")
    before = [path.read_bytes() for path in files]
    Path("homework.secret").unlink()
    Path("class.csv").write_text("id,name\nada,Ada\nlate,Late\n")
    assert main(["homework", "set", "week1", "class.csv"]) == main(["homework", "mark", "week1", "in"]) == 0
    assert [path.read_bytes() for path in files] == before
    assert Path("homework/marks/week1-2/late.html").exists()


def test_numbers_follow_from_the_secret_and_the_student():
    source = new_notebook(cells=[new_code_cell("MY_X = rng.random()", metadata={"tags": ["draw"]})])
    keys = (SECRET, "ada"), (SECRET, "ada"), (SECRET, "bob"), (SECRET + b"!", "ada")
    drawn = [sheets.draw_numbers(source, *key)["MY_X"] for key in keys]
    assert drawn[0] == drawn[1] and len(np.unique(drawn)) == 3


@pytest.mark.parametrize("mark", ",;\t")
def test_a_class_list_is_read_as_a_spreadsheet_saves_it(tmp_path, mark):
    text = 'ID|Name|Email\r\n007|"Ng, Bảo"|b@x\r\n||\r\n'.replace("|", mark)
    (path := tmp_path / "class.csv").write_bytes(text.encode("utf-8-sig"))
    assert homework.read_class(path) == {"007": "Ng, Bảo"}


@pytest.mark.parametrize(
    ("class_list", "words"),
    [
        (b"", "headed id,name"),
        (b"id,name\n", "headed id,name"),
        (b"id,name\nada,Lovelace, Ada", "each column"),
        (b"id,name\nzoe,Zo\xeb", "UTF-8"),
        (b"id\nada\nADA", "once"),
        (b"id\n../ada", "'../ada'"),
    ],
)
def test_a_bad_class_list_is_refused(desk, capsys, class_list, words):
    Path("class.csv").write_bytes(class_list)
    assert main(["homework", "set", "week1", "class.csv"]) == 2
    assert words in capsys.readouterr().err
    assert not Path("homework").exists()


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ("rng.", "np.random.default_rng(0).", "same numbers"),
        ("rng.uniform", "rng.unifrom", "unifrom"),
        ("np.square(MY_DISTANCES)", "MY_TYPO", "MY_TYPO"),
        ("### END SOLUTION", "", "end solution"),
    ],
)
def test_a_fault_in_ones_own_assignment_is_named(desk, capsys, right, wrong, words):
    text = (ASSIGNMENTS / "week1.ipynb").read_text("utf-8").replace(right, wrong)
    homework.write_new(Path("homework/assignments/mine.ipynb"), text)
    assert main(["homework", "set", "mine", "class.csv"]) == 2
    assert words in capsys.readouterr().err
    assert not Path("homework/numbers").exists()
