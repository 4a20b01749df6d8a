import shutil
import warnings

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

from lddmkit.experiments import runner
from lddmkit.experiments.runner import Task, convergence, run_tasks
from lddmlib import KNN
from lddmlib.datasets import load

computed = []


def square(x):
    computed.append(x)
    return [{"x": x, "square": x**2 / 7}]


def squares(*numbers):
    return [Task(square, {"x": x}, f"square of {x}", cost=x / 10) for x in numbers]


@pytest.fixture(autouse=True)
def nothing_computed_yet():
    computed.clear()


def test_longest_start_first_and_rows_keep_the_tasks_order(capsys):
    assert [row["x"] for (row,) in run_tasks(squares(1, 3, 2), progress="squares")] == [1, 3, 2]
    assert computed == [3, 2, 1]
    assert "left, 3 to do, running square of 3" in capsys.readouterr().err


def test_workers_give_the_callers_rows():
    def score(X, y, k):
        return [{"accuracy": KNN(k).fit(X[::2], y[::2]).score(X[1::2], y[1::2]), "sum": (X @ X.T).sum()}]

    X, y = load("glass")
    tasks = [Task(score, {"X": X, "y": y, "k": k}, "") for k in range(1, 9)]
    assert run_tasks(tasks, jobs=2) == run_tasks(tasks)


def test_failed_run_names_its_task_and_resumes(tmp_path):
    with pytest.raises(TypeError, match="This was the odd one"):
        run_tasks([*squares(3, 1), Task(square, {"x": None}, "the odd one", 0.2)], cache_dir=tmp_path)
    run_tasks(squares(3, 1), cache_dir=tmp_path)
    assert computed == [3, None, 1]


def test_damage_to_any_byte_of_the_cache_costs_only_time(tmp_path):
    expected = run_tasks(squares(3), cache_dir=tmp_path)
    (file,) = tmp_path.rglob("*.gz")
    whole = file.read_bytes()
    flipped = [whole[:i] + bytes([whole[i] ^ 4]) + whole[i + 1 :] for i in range(len(whole))]
    for damaged in [*flipped, whole[: len(whole) // 2], whole + b"x", b""]:
        file.write_bytes(damaged)
        assert run_tasks(squares(3), cache_dir=tmp_path) == expected
    computed.clear()
    run_tasks(squares(3), cache_dir=tmp_path)
    assert not computed


def fail():
    return [{"error": "MemoryError"}]


def test_recorded_error_is_not_cached(tmp_path):
    assert run_tasks([Task(fail, {}, "")], cache_dir=tmp_path) == [fail()]
    assert not list(tmp_path.rglob("*.gz"))


def test_cache_tells_arguments_apart(tmp_path):
    tasks = [Task(square, {"x": np.int64(x)}, "") for x in (1, 2, 1)]
    for task in tasks:
        run_tasks([task], cache_dir=tmp_path)
    assert computed == [1, 2]


def test_edited_source_meets_no_stale_result(tmp_path, monkeypatch):
    shutil.copytree(runner.ROOT / "lddmlib", tmp_path / "lddmlib", ignore=shutil.ignore_patterns("*.nb?"))
    monkeypatch.setattr(runner, "ROOT", tmp_path)
    monkeypatch.setattr(runner, "_IMPORTED", runner.code_versions())
    run_tasks(squares(2), cache_dir=tmp_path)
    with (tmp_path / "lddmlib/lddm/estimator.py").open("a") as source:
        source.write("EDITED = True\n")
    with pytest.raises(RuntimeError, match="Restart the kernel"):  # or old code would fill the new cache
        run_tasks(squares(2), cache_dir=tmp_path)
    monkeypatch.setattr(runner, "_IMPORTED", runner.code_versions())
    run_tasks(squares(2), cache_dir=tmp_path)
    assert computed == [2, 2]


def test_convergence_collects_only_its_own_kind_of_warning():
    with convergence() as failures:
        warnings.warn("Something else.", RuntimeWarning, stacklevel=1)
        assert not failures
        for _ in range(2):
            warnings.warn("Too few steps.", ConvergenceWarning, stacklevel=1)
    assert len(failures) == 2
