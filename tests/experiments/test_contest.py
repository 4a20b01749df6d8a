import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.ensemble import VotingClassifier
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import ExtraTreeClassifier

from lddmkit.experiments import contest, paper_splits, scoring
from lddmkit.experiments.stored import read_rows
from lddmlib import KNN, LDDM, LFDA
from lddmlib.datasets import load
from lddmlib.files import bundled

FOLD = ["dataset", "setting", "scaling", "fold"]
X, y = load("iris")


def quick(methods, **options):
    small = {"sets": ["iris"], "repeats": 2, "rivals": ["kNN"], "scalings": ["raw"]}
    return contest(methods, **{**small, "jobs": 1, "progress": False, **options})


def stored(experiment):
    return read_rows(bundled("results") / "folds" / f"{experiment}.csv")


def of(rows, method, columns=("accuracy",)):
    return rows[rows.method == method].set_index(FOLD)[list(columns)].sort_index()


@pytest.mark.parametrize(
    ("paper", "experiment", "twin", "n_folds"),
    [(1, "uci", "kNN", 9 * 8), (2, "multiml", "Euclidean", 4 * 4)],
)
def test_the_nearest_neighbour_equals_its_stored_rows(paper, experiment, twin, n_folds):
    result = contest({"mine": KNN(1)}, paper=paper, rivals=[], repeats=2, jobs=1, progress=False)
    mine = of(result.rows, "mine")
    assert len(mine) == n_folds
    assert_frame_equal(mine, of(stored(experiment), twin).loc[mine.index], check_exact=True)
    assert list(result.rows) == list(stored(experiment))


def test_a_transformer_gets_the_global_learners_choices():
    rows, columns = quick({"mine": LFDA()}, sets=["wine"], rivals=["LFDA"]).rows, ["accuracy", "chosen"]
    assert_frame_equal(of(rows, "mine", columns), of(rows, "LFDA", columns))


class Same(LDDM):
    pass


def test_a_change_that_does_nothing_gains_nothing_however_it_is_wrapped():
    methods = {
        "subclass": Same(),
        "pipeline": make_pipeline(FunctionTransformer(), LDDM()),
        "committee of one": VotingClassifier([("only", Same())]),
    }
    result = quick(methods, sets=["wine"], rivals=["LDDM"])
    for name in methods:
        assert_frame_equal(*(of(result.rows, each, ["accuracy", "chosen"]) for each in (name, "LDDM")))
    assert result.against("LDDM")[["gain", "p"]].to_numpy().tolist() == [[0, 1], [0, 1]]
    assert result.against("LDDM").printed.notna().all()
    assert result.against("pipeline", "committee of one").printed.isna().all()


def test_the_result_says_how_each_method_was_tuned():
    methods = {
        "search": GridSearchCV(LDDM(uncovered="nearest"), {"K": [0.3]}, cv=2),
        "grid": (make_pipeline(LDDM(uncovered="nearest")), {"lddm__K": [3]}),
        "LDA": FunctionTransformer(),
    }
    result = quick(methods, repeats=1, rivals=["kNN", "k-NN", "LDA"])
    assert result.tuning == (
        "Validation rows chose nothing for search, kNN; lddm__K for grid; "
        "the dimension and the vote's size for LDA (yours), LDA; the vote's size for k-NN."
    )
    assert result.tuning in repr(result)
    assert "& kNN (k = 1) & k-NN &" in result.to_latex()


def test_the_default_rivals_have_the_tuned_knn_and_go_on_in_a_second_table():
    result = quick({"mine": KNN()}, rivals=None)
    assert result.rivals[0] == "k-NN"
    heads = [
        line.rstrip(" \\").split(" & ")[2:] for line in result.to_latex().splitlines() if "Train &" in line
    ]
    assert heads == [["mine", *result.rivals[:6]], list(result.rivals[6:])]


def test_a_subclass_is_scored_by_its_own_predict():
    class Contrary(LDDM):
        def predict(self, X):
            return self.predict_proba(X).argmin(axis=1)

    assert quick({"mine": Contrary(uncovered="nearest")}, repeats=1).table.mine.max() < 10


def test_a_column_of_answers_and_rows_changed_in_place_change_no_score():
    class Careless(KNN):
        def fit(self, X, y):
            super().fit(X.copy(), y.copy())
            X[:], y[:] = 0, 0

        def predict(self, X):
            return super().predict(X)[:, None]

    table = quick({"mine": Careless(), "next": KNN()}).table
    assert list(table.mine) == list(table.next) == list(table.kNN)


VOTERS = 1


def test_a_changed_global_takes_effect_in_the_same_process(monkeypatch):
    class Mine(KNN):  # local, and so pickled by value, as a notebook's class would be
        def fit(self, X, y):
            self.n_neighbors = VOTERS
            return super().fit(X, y)

    fit = Mine.fit
    for k in (1, 9):
        monkeypatch.setitem(globals(), "VOTERS", k)
        table = quick({"mine": Mine(), "twin": KNN(k)}, sets=["glass"], rivals=[]).table
        assert table.mine.equals(table.twin)
    assert Mine.fit is fit


def test_refit_gives_the_model_behind_each_row():
    methods = {"lddm": Same(), "metric": (LFDA(), {"shrinkage": [0.1, 0.9]}), "tree": ExtraTreeClassifier()}
    result = quick(methods, sets=["glass"], rivals=["DANN"], scalings=["raw", "standardised"], repeats=1)
    for row in result.rows.itertuples():
        model, split = result.on(row.scaling).refit(row.dataset, row.setting, row.fold, row.method)
        assert 100 * model.score(*split.test) == pytest.approx(row.accuracy, abs=1e-3)
        if row.method == "lddm":
            assert row.chosen == f"K={model.K}n"
    with pytest.raises(ValueError, match="no fold"):
        result.refit("glass", "80%", 1, "lddm")


def test_ctrl_c_keeps_the_sets_that_finished():
    class Stopped(KNN):
        def fit(self, X, y):
            if X.shape[1] == 13 and len(X) > 100:  # wine's second training size
                raise KeyboardInterrupt
            return super().fit(X, y)

    with pytest.warns(UserWarning, match="Interrupted, so these sets are left out: wine, glass"):
        result = quick({"mine": Stopped()}, sets=["iris", "wine", "glass"])
    assert_frame_equal(result.table, quick({"mine": KNN()}).table)
    with pytest.raises(KeyboardInterrupt):
        quick({"mine": Stopped()}, sets=["wine"])


def test_a_subclass_of_lddm_may_have_arguments_of_its_own():
    class Fading(LDDM):
        def __init__(self, power=1):
            super().__init__(uncovered="nearest")
            self.power = power

        def phi(self, ballots):
            return 1 / ballots.size**self.power

    rows = quick({"mine": (Fading(), {"power": [1, 2]})}, rivals=[]).rows
    assert rows.chosen.str.fullmatch(r"power=[12]( K=0\.[123]n)?").all()


def test_a_splitter_inside_an_estimator_is_seeded():
    search = GridSearchCV(KNN(), {"n_neighbors": range(1, 9)}, cv=KFold(2, shuffle=True))
    rows = quick({"a": make_pipeline(search), "b": search}, sets=["glass"], rivals=[], repeats=3).rows
    assert_frame_equal(of(rows, "a"), of(rows, "b"))
    assert search.cv.random_state is None


def test_a_grid_is_chosen_on_the_validation_fold():
    rows = quick({"mine": (KNN(), {"n_neighbors": [1, 9]})}, sets=["glass"], rivals=[], repeats=4).rows
    for row, (_, _, (train, validation, test)) in zip(
        rows.itertuples(), paper_splits("glass", repeats=4), strict=True
    ):
        best = max((KNN(k).fit(*train) for k in (1, 9)), key=lambda model: model.score(*validation))
        assert row.chosen == f"n_neighbors={best.n_neighbors}"
        assert row.accuracy == pytest.approx(100 * best.score(*test), abs=1e-3)
    assert rows.chosen.nunique() == 2


def test_a_transformer_can_bring_a_grid():
    rows = quick({"mine": (FunctionTransformer(), {"func": [np.zeros_like, np.abs]})}, rivals=[]).rows
    assert rows.chosen.str.fullmatch(r"func=<ufunc 'absolute'> r=\d k=[\d.n]+").all()


def test_a_grid_without_validation_rows_is_pointed_out():
    with pytest.warns(UserWarning, match="without its grid") as caught:
        quick({"mine": (KNN(), {"n_neighbors": [1, 9]})}, paper=2)
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("options", "n_computed"),
    [({}, 0), ({"seed": 1}, 4), ({"repeats": 11}, 2), ({"sets": [], "data": {"iris": (X[::2], y[::2])}}, 4)],
)
def test_a_rival_is_computed_only_where_no_stored_row_applies(monkeypatch, options, n_computed):
    score, sizes = scoring.score, []
    monkeypatch.setattr(scoring, "score", lambda *task: sizes.append(task[0].sizes) or score(*task))
    rows = quick({"mine": KNN(1)}, **options).rows
    assert sizes.count((1,)) == n_computed
    assert_frame_equal(of(rows, "mine"), of(rows, "kNN"))


class Picky(KNN):
    def fit(self, X, y):
        if len(X) < self.n_neighbors:
            raise ArithmeticError("too few rows")
        return super().fit(X, y)


def test_failures_are_reported_and_the_rest_is_kept():
    with pytest.warns(
        UserWarning, match="failed on [24] of 4 folds, first on iris with ArithmeticError: too"
    ):
        result = quick({"sometimes": Picky(20), "never": Picky(500)})
    assert result.failures.method.value_counts().to_dict() == {"never": 4, "sometimes": 2}
    assert result.rows.method.value_counts().to_dict() == {"kNN": 4, "sometimes": 2}
    assert result.by_set.loc["iris", "kNN"] == result.table.loc[("iris", "80%"), "kNN"]
    assert set(result.ranks.index) == {"sometimes", "kNN"}
    assert "too few rows" in repr(result)
    assert "dagger" in result.to_latex()
    assert result.against("kNN", "never").gain.isna().all()
    result.gain_chart("kNN", "never").draw_without_rendering()


def test_an_unusable_value_in_a_grid_is_passed_over_and_reported():
    with pytest.warns(UserWarning, match="without part of its grid on 4 folds.*too few rows"):
        result = quick({"mine": (Picky(), {"n_neighbors": [500, 1]})})
    assert_frame_equal(of(result.rows, "mine"), of(result.rows, "kNN"))


def test_a_contest_in_which_everything_failed_can_be_shown():
    with pytest.warns(UserWarning, match="failed on 4 of 4"):
        result = quick({"never": Picky(500)}, rivals=[])
    assert "too few rows" in result._repr_html_()
    assert result.tests.empty


EDITS = """
import importlib, pathlib, sys
from lddmkit.experiments import contest
from lddmlib import KNN
sys.dont_write_bytecode = True
for k in (1, 9):
    pathlib.Path("helper.py").write_text(f"def voters(): return {k}")
    importlib.invalidate_caches()
    helper = importlib.reload(importlib.import_module("helper"))
    class Mine(KNN):
        def fit(self, X, y):
            self.n_neighbors = helper.voters()
            return super().fit(X, y)
    methods = {"mine": Mine(), "twin": KNN(k)}
    table = contest(methods, sets=["glass"], rivals=[], repeats=2, jobs=2, cache_dir="cache").table
    print(table.mine.equals(table.twin), table.mine.sum())
"""


def test_a_class_of_the_main_program_runs_on_workers_and_edits_take_effect(tmp_path):
    done = subprocess.run([sys.executable, "-B", "-c", EDITS], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    first, second = (line.split() for line in done.stdout.splitlines())
    assert first[0] == second[0] == "True"
    assert first[1] != second[1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"methods": KNN()}, "methods must be a dict"),
        ({"methods": {"mine": KNN}}, "instance"),
        ({"methods": {"mine": (KNN(), {"k": [1]})}}, "Invalid parameter 'k'"),
        ({"methods": {"mine": make_pipeline(LFDA(), Ridge())}}, "regressor"),
        ({"rivals": ["lddm"]}, "rivals must be one of .*got 'lddm'"),
        ({"sets": ["wien"]}, "name must be one of .*got 'wien'"),
        ({"sets": []}, "nothing to run"),
        ({"paper": 3}, "paper must be"),
        ({"repeats": 0}, "repeats must be"),
        ({"scalings": ["standardized"]}, "scalings must"),
        ({"data": {"iris": (X, y)}}, "another name"),
        ({"data": {"own": X}}, "a pair"),
        ({"data": {"own": (X, y[1:])}}, "'own' cannot be used.*inconsistent"),
        ({"data": {"own": (np.where(X > 7, np.nan, X), y)}}, "missing values"),
        ({"data": {"own": (pd.DataFrame(X).assign(kind=y), y)}}, "'own' cannot be used.*setosa"),
        ({"data": {"own": (X, X[:, 0])}}, "continuous"),
        ({"data": {"own": (X[:50], y[:50])}}, "one class"),
    ],
)
def test_bad_input_is_refused_with_its_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        quick(**{"methods": {"mine": KNN()}, **options})


def test_refit_says_when_a_constant_has_changed_since_the_contest():
    power = [0]

    class Powered(LDDM):
        def __init__(self):  # it does not name K, and the wrapper clones it
            super().__init__()

        def phi(self, ballots):
            return 1 / ballots.size ** power[0]

    options = {"rivals": ["LDDM"], "scalings": ["standardised"], "repeats": 1, "jobs": 1, "progress": False}
    result = contest({"mine": VotingClassifier([("only", Powered())])}, sets=["glass"], **options)
    assert not result.against("LDDM").gain.any()
    power[0] = 3
    with pytest.warns(UserWarning, match="not the model that was scored"):
        result.refit("glass", "80%", 0, "mine")
