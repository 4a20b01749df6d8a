import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import nbformat
import pandas as pd
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from lddmkit.cli import main
from lddmkit.reproduce import comparison, notebooks, record, workflow
from lddmlib.files import bundled


@pytest.fixture
def course(tmp_path, monkeypatch):
    """Two tiny notebooks in place of the real ones. The second has a profile, and does what `ending` says."""
    folder = tmp_path / "notebooks"
    folder.mkdir()
    write = "from pathlib import Path\nPath(out_dir, '{}.txt').write_text(str(seed))\nexec(ending)"
    for name, extra in (("01_first", ""), ("02_second", "\nending = ''\nprofile = 'stored'")):
        parameters = new_code_cell(f"seed = 0\nout_dir = None{extra}", metadata={"tags": ["parameters"]})
        cells = [new_code_cell("ending = ''"), parameters, new_code_cell(write.format(name))]
        metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
        nbformat.write(new_notebook(cells=cells, metadata=metadata), folder / f"{name}.ipynb")
    monkeypatch.setattr(notebooks, "bundled", lambda name: folder)
    monkeypatch.setattr(workflow, "unavailable", lambda names: {})
    return folder


@pytest.fixture
def run(course, tmp_path, monkeypatch):
    """The command with no kernels: each notebook writes its seed, and the rows of a small reference run."""

    def execute(path, target, parameters, environment):
        results = Path(parameters["out_dir"])
        (results / f"{path.stem}.txt").write_text(str(parameters.get("seed", 0)))
        (results / "folds").mkdir(exist_ok=True)
        run.rows.to_csv(results / "folds" / "uci.csv", index=False)
        shutil.copyfile(path, target)

    def run(*options):
        return main(["reproduce", "--out", str(tmp_path), *options])

    run.rows = pd.DataFrame(
        {"dataset": ["iris", "soybean"], "method": "LDDM", "fold": 0, "exact": True, "accuracy": 90.5}
    )
    (course / "folds").mkdir()
    run.rows.to_csv(course / "folds" / "uci.csv", index=False)
    monkeypatch.setattr(comparison, "bundled", lambda name: course)
    monkeypatch.setattr(workflow, "execute", execute)
    return run


def written(out):
    return [file.read_text() for file in sorted((out / "results").glob("*.txt"))]


def files(out):
    return {f.relative_to(out): f.read_bytes() for name in record.FOLDERS for f in (out / name).rglob("*.*")}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--only", "06", "-p", "seeed", "1"], "parameter 'seeed'"),
        (["--only", "01", "-p", "repeats", "2"], "parameter 'repeats'"),
        (["--only", "99"], "no notebook '99'"),
        (["--only", "06", "-p", "sets", "iris,wien"], "got 'wien'"),
        (["--only", "06", "-p", "repeats", "many"], "repeats must be"),
        (["--only", "06", "--seed", "-1"], "seed must be"),
        (["--only", "06", "--jobs", "0"], "--jobs"),
        (["--only", "06", "--out", str(bundled("results").parent)], "reference results"),
    ],
)
def test_bad_request_is_refused_before_anything_runs(tmp_path, capsys, arguments, cause):
    assert main(["reproduce", "--profile", "quick", "--out", str(tmp_path / "out"), *arguments]) == 2
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_failed_run_leaves_the_earlier_results(course, tmp_path, monkeypatch, capsys):
    decoy = tmp_path / "jupyter" / "kernels" / "python3"  # a user's own kernel, which must not be chosen
    decoy.mkdir(parents=True)
    (decoy / "kernel.json").write_text(
        json.dumps({"argv": ["false"], "display_name": "", "language": "python"})
    )
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    out = tmp_path / "run{a} $HOME"
    command = ["reproduce", "--out", str(out)]
    assert main([*command, "--only", "1"]) == 0
    assert "match" not in capsys.readouterr().out
    with pytest.raises(SystemExit, match=r"02_second failed\. ZeroDivisionError"):
        main([*command, "--only", "2", "--seed", "2", "-p", "ending", "1 / 0"])
    assert written(out) == ["0"]


BUSY = """
from lddmkit.experiments.runner import Task, run_tasks
def work():
    Path(out_dir, "busy").touch()
    __import__("time").sleep(300)
run_tasks([Task(work, {}, "")], jobs=2)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals")
@pytest.mark.parametrize(
    ("stop", "ending"),
    [("SIGINT", "import time; Path(out_dir, 'busy').touch(); time.sleep(300)"), ("SIGKILL", BUSY)],
    ids=["Ctrl-C", "kill"],
)
def test_busy_folder_is_refused_and_stopped_run_leaves_nothing(course, tmp_path, capsys, stop, ending):
    out = tmp_path / "out"
    (out / "results").mkdir(parents=True)
    (out / "results" / "earlier.txt").write_text("kept")
    launch = (
        "import pathlib, signal, sys; from lddmkit.cli import main; from lddmkit.reproduce import notebooks;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"  # a job in the background would ignore it
        f"notebooks.bundled = lambda name: pathlib.Path({str(course)!r}); sys.exit(main())"
    )
    command = ["reproduce", "--profile", "quick", "--out", str(out), "--only", "2", "-p", "ending", ending]
    run = psutil.Popen(
        [sys.executable, "-c", launch, *command], stderr=subprocess.PIPE, text=True, start_new_session=True
    )
    try:
        while not (out / ".staging/results/busy").exists():
            assert run.poll() is None, run.stderr.read()
            time.sleep(0.1)
        family = run.children(recursive=True)
        assert main(command) == 2
        assert "Another run is writing" in capsys.readouterr().err
        assert (out / ".staging/results/busy").exists()
    finally:
        os.killpg(run.pid, getattr(signal, stop))
    said = run.communicate(timeout=60)[1]  # it returns once all who inherited the pipe have closed it
    for process in psutil.wait_procs(family, timeout=2)[1]:
        with suppress(psutil.NoSuchProcess):
            assert process.status() == psutil.STATUS_ZOMBIE
    assert written(out) == ["kept"]
    if stop == "SIGINT":
        assert (run.returncode, said.strip()) == (130, "lddmlib reproduce: interrupted.")
    with record.claim(out):
        pass


def test_runs_with_the_same_settings_add_up(run, tmp_path, capsys):
    (tmp_path / ".lock").write_bytes(b"junk \xff")
    assert run("--only", "1") == run("--only", "2", "--seed", "0", "--jobs", "3") == run("--only", "2") == 0
    assert written(tmp_path) == ["0", "0"]
    assert not (tmp_path / "earlier").exists()
    assert (tmp_path / "results").stat().st_mode == (tmp_path / "notebooks").stat().st_mode
    assert "All 2 recomputed cells match" in capsys.readouterr().out
    noted = json.loads((tmp_path / "results" / "run.json").read_text())
    assert (noted["profile"], noted["parameters"]) == ("full", {})
    assert noted["notebooks"] == ["01_first", "02_second"]
    assert set(noted["experiments"]["uci"]["recomputed"]) == {"soybean", "iris"}


def test_other_accuracies_than_the_references_fail_the_command(run, capsys):
    run.rows["accuracy"] -= 5
    with pytest.raises(SystemExit, match="1"):
        run("--only", "2")
    assert "DIFFER: 2 of 2" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ("seed", "other parameters (seed)"),
        ("profile", "the full profile"),
        ("version", "other versions (lddmlib)"),
        ("data", "other data sets"),
        ("record", "no record"),
    ],
)
def test_other_results_are_moved_aside_whole(run, tmp_path, monkeypatch, capsys, change, reason):
    assert run("--jobs", "1") == 0
    if change == "version":
        monkeypatch.setattr(record, "__version__", "0.0")
    if change == "data":
        monkeypatch.setattr(workflow, "unavailable", lambda names: {"soybean": "It is missing."})
    if change == "record":
        (tmp_path / "results" / "run.json").write_text("[]")
    before = files(tmp_path)
    assert (
        run("--only", "2", *{"seed": ["--seed", "1"], "profile": ["--profile", "quick"]}.get(change, [])) == 0
    )
    assert files(tmp_path / "earlier" / "1") == before
    assert len(written(tmp_path)) == 1
    assert reason in capsys.readouterr().out


@pytest.mark.parametrize("name", ["results/index.md", "results/folds/uci.csv", "executed/02_second.ipynb"])
def test_edited_file_is_kept_with_its_run(run, tmp_path, capsys, name):
    assert run("--jobs", "1") == 0
    (tmp_path / name).write_text("my remark")
    before = files(tmp_path)
    assert run("--only", "2") == 0
    assert files(tmp_path / "earlier" / "1") == before
    assert written(tmp_path) == ["0", "0"]
    assert "were edited" in capsys.readouterr().out


@pytest.mark.parametrize("is_of_last_release", [False, True])
def test_users_own_files_stay_where_they_are(run, tmp_path, is_of_last_release):
    assert run("--jobs", "1") == 0
    (tmp_path / "results" / "folds" / "uci.csv").rename(tmp_path / "results" / "my copy.csv")
    (tmp_path / "executed" / "notes.md").write_text("mine")
    if is_of_last_release:
        (tmp_path / ".checksums").unlink()
        shutil.copy(tmp_path / "results" / "index.md", tmp_path / "results" / "verdicts.csv")
    before = files(tmp_path)
    assert run("--only", "2", "--seed", "1") == 0
    mine = {Path("results/my copy.csv"), Path("executed/notes.md")}
    assert all(files(tmp_path)[name] == before[name] for name in mine)
    assert set(before) - set(files(tmp_path / "earlier" / "1")) == (set() if is_of_last_release else mine)
    assert not (tmp_path / "results" / "verdicts.csv").exists()


@pytest.mark.parametrize("locked", ["results/index.md", "executed/02_second.ipynb", ".checksums"])
def test_locked_file_leaves_no_half_of_a_run(run, tmp_path, monkeypatch, locked):
    def replace(source, target, really=Path.replace):
        if tmp_path / locked in (source, target):  # as Windows answers while a file is open
            raise PermissionError(13, "Access is denied", str(source))
        return really(source, target)

    assert run("--only", "1") == 0
    before = files(tmp_path)
    monkeypatch.setattr(Path, "replace", replace)
    assert run("--only", "2") == 2
    assert files(tmp_path) == before
    assert not (tmp_path / "earlier").exists()


def test_record_names_no_folder(tmp_path):
    (tmp_path / "mine.csv").write_text("a,b")
    given = dict.fromkeys(["file", "new_file"], str(tmp_path / "mine.csv"))
    text = json.dumps(record.describe(tmp_path, "full", given, [], []))
    assert "mine.csv" in text
    assert tmp_path.name not in text


def test_nothing_runs_beside_a_notebook_that_measures_times(run, monkeypatch):
    def execute(path, *rest):
        events.append(path.stem)
        time.sleep(0.05)
        events.append(path.stem)

    events = []
    assert set(workflow.ALONE) <= {path.stem for path in Path(__file__).parents[2].glob("notebooks/*.ipynb")}
    monkeypatch.setattr(workflow, "execute", execute)
    monkeypatch.setattr(workflow, "ALONE", ("02_second",))
    assert run("--jobs", "2") == 0
    assert events == ["02_second", "02_second", "01_first", "01_first"]


def test_real_notebook_is_recomputed_and_compared(tmp_path, capsys):
    assert (
        main(["reproduce", "--profile", "quick", "--only", "06", "--jobs", "1", "--out", str(tmp_path)]) == 0
    )
    assert "recomputed cells match the reference run" in capsys.readouterr().out
    assert any((tmp_path / "results" / "figures").glob("*.png"))
    assert (tmp_path / "executed" / "06_lddm_on_uci.ipynb").exists()
