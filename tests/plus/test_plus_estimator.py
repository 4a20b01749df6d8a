import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_moons

from lddmlib import LDDMPlus
from lddmlib.datasets import load


def split_score(model, X, y, n_train=300):
    return model.fit(X[:n_train], y[:n_train]).score(X[n_train:], y[n_train:])


def test_thresholds_among_skewed_useless_features_go_to_the_axis_view():
    X = np.exp(2 * np.random.default_rng(0).normal(size=(900, 12)))
    y = (X[:, 0] > 0.4) & (X[:, 1] < 2)
    model = LDDMPlus()
    assert split_score(model, X, y) > max(0.95, split_score(LDDMPlus(n_steps=0), X, y))
    assert model.view_weights_.argmax() == 0


def test_oblique_stripes_go_to_the_rotated_view():
    X = np.random.default_rng(0).normal(size=(900, 4))
    model = LDDMPlus()
    assert split_score(model, X, np.sin(1.5 * X.sum(axis=1)) > 0) > 0.85
    assert model.view_weights_.argmax() == 1


def test_one_wild_training_cell_changes_little():
    X, y = make_moons(700, noise=0.15, random_state=0)
    X[0, 1] = 999_999_999
    assert split_score(LDDMPlus(views="rotated"), X, y, 100) > 0.95
    assert split_score(LDDMPlus(), X, y, 100) > 0.95


def test_a_wide_table_is_learned_without_a_square_matrix():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(160, 3000)), np.arange(160) % 2
    X[:, :30] += 2 * y[:, None]
    model = LDDMPlus().fit(X[:6, :2], y[:6])  # compiling is not what is measured
    tracemalloc.start()
    accuracy = split_score(model, X, y, 40)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert accuracy > 0.9
    assert peak < 8 * 3000**2 / 2
    assert int(model.explain(X[-1]).features.idxmax()[1:]) < 30


def test_a_wide_metric_finds_the_few_features_that_matter():
    X, y = np.random.default_rng(0).normal(size=(260, 2000)), np.arange(260) % 2
    X[:, :10] += 2 * y[:, None]
    model = LDDMPlus()
    accuracy = split_score(model, X, y, 60)
    assert accuracy > 0.95
    assert model.predict_proba(X[60:]).max(axis=1).mean() == pytest.approx(accuracy, abs=0.1)


def test_many_classes_of_two_rows_each():
    rng = np.random.default_rng(0)
    centres, y = rng.normal(size=(100, 8)), np.arange(400) % 100
    model = LDDMPlus()
    assert split_score(model, centres[y] + 0.1 * rng.normal(size=(400, 8)), y, 200) > 0.95
    assert model.explain(centres[7]).prediction == 7


def test_an_unknown_view_is_named():
    with pytest.raises(ValueError, match="views must be one of"):
        LDDMPlus(views="all").fit(np.eye(2), [0, 1])


def test_confidence_matches_accuracy_on_noisy_classes():
    X, y = make_moons(3500, noise=0.45, random_state=0)
    model = LDDMPlus()
    accuracy = split_score(model, X, y, 500)
    assert model.predict_proba(X[500:]).max(axis=1).mean() == pytest.approx(accuracy, abs=0.03)


def test_random_labels_earn_little_confidence():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(600, 20)), rng.integers(2, size=600)
    assert LDDMPlus().fit(X[:200], y[:200]).predict_proba(X[200:]).max(axis=1).mean() < 0.6


@pytest.mark.parametrize(
    ("d", "copies", "yes_no"), [(1, 2, False), (5, 2, False), (5, 4, False), (10, 2, True)]
)
def test_copies_do_not_vouch_for_each_other(d, copies, yes_no):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, d)), rng.integers(2, size=400)
    X, written = X > 0 if yes_no else X, np.tile(np.arange(240 // copies), copies)
    assert LDDMPlus().fit(X[written], y[written]).predict_proba(X[200:]).max(axis=1).mean() < 0.6


@pytest.mark.parametrize(("levels", "questions"), [(2, 4), (8, 2)])
def test_a_survey_learns_from_its_repeats(levels, questions):
    answers = np.random.default_rng(0).integers(levels, size=(500, questions))
    X, y = np.hstack(np.eye(levels)[answers.T]), answers.sum(axis=1) % 2  # no other answers hint at the class
    proba = LDDMPlus().fit(X[:300], y[:300]).predict_proba(X[300:])
    assert proba[np.arange(200), y[300:]].mean() > 0.95


def test_a_dozen_rows_prove_little():
    X = np.r_[np.arange(6), 100 + np.arange(6)][:, None]
    assert 0.9 < LDDMPlus().fit(X, X[:, 0] > 50).predict_proba(X).max(axis=1).mean() < 0.98


def test_a_few_focal_samples_learn_from_every_row():
    X, y = make_moons(2200, noise=0.2, random_state=0)
    model = LDDMPlus(n_focals=30)
    assert split_score(model, X, y, 1700) > 0.95
    assert len(model.focal_indices_) == 30


def test_repeated_focal_samples_do_not_break_the_solver():
    X, y = np.tile(np.eye(3), (100, 1)), np.tile([0, 1, 2], 100)
    assert LDDMPlus(n_focals=100).fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("n_focals", [None, 40])
def test_row_order_changes_nothing_on_gridded_data(n_focals):
    X, y = (part[::5] for part in load("balance-scale"))
    forwards = LDDMPlus(n_focals).fit(X, y).predict_proba(X + 0.5)
    assert_array_equal(LDDMPlus(n_focals).fit(X[::-1], y[::-1]).predict_proba(X + 0.5), forwards)


def test_row_order_changes_nothing_when_nearly_all_distances_tie():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(200, 4))
    y = X[:, :2].sum(axis=1) + rng.normal(size=200) > 1
    by_class = np.argsort(y)
    assert_array_equal(
        LDDMPlus().fit(X[by_class], y[by_class]).predict_proba(X), LDDMPlus().fit(X, y).predict_proba(X)
    )


def test_each_feature_may_have_its_own_unit():
    X, y = load("wine")
    rescaled = X * np.geomspace(1e-6, 1e6, X.shape[1])
    expected = LDDMPlus().fit(X[::2], y[::2]).predict_proba(X)
    assert_allclose(LDDMPlus().fit(rescaled[::2], y[::2]).predict_proba(rescaled), expected, atol=1e-5)


def test_a_tie_does_not_go_by_the_names_of_the_classes():
    first, second = (LDDMPlus().fit([[0], [2]], list(names)).predict([[1]])[0] for names in ("ab", "ba"))
    assert first != second


def test_a_fit_too_large_for_memory_is_refused_at_once():
    X = np.arange(1_000_000.0)[:, None]
    with pytest.raises(MemoryError, match="n_focals"):
        LDDMPlus(n_focals=None).fit(X, X[:, 0] % 2)
