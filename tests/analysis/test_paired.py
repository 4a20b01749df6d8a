import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import cdist

from lddmkit.analysis.paired import fold_test, gain_over_sets, holm, paired_test


def test_without_overlap_it_is_students_test_and_zero_gains_count():
    gains = [1.0, 3, -1, 2, 0, 0]
    students = stats.ttest_1samp(gains, 0)
    assert paired_test(gains) == pytest.approx((5 / 6, *students.confidence_interval(), students.pvalue))


def test_overlap_widens_the_error_as_nadeau_and_bengio_say():
    gains = [1.0, 3, -1, 2]
    assert paired_test(gains, 3 / 4).p == pytest.approx(stats.ttest_1samp(gains, 0.625).pvalue)  # t is halved


def test_one_test_row_in_each_of_two_folds_proves_nothing():
    assert fold_test([100, 100], [100 * 14 / 15] * 2, 1 / 8, 30).p > 0.2


def test_a_wide_lead_over_guessing_is_found_with_little_training_data():
    scores = 55.3 + 14 * stats.zscore(np.arange(10), ddof=1)
    assert fold_test(scores, [33.3] * 10, 8, 135).p < 0.05


def test_one_fold_gives_no_interval_and_equal_gains_only_their_signs():
    assert np.isnan(paired_test([5.0])[1:]).all()
    assert paired_test([2.0, 2, 2]).p == 0.25
    assert paired_test([0.0, 0]).p == 1


def test_a_set_counts_once():
    index = pd.MultiIndex.from_product([list("abc"), ["10%", "80%"]], names=["dataset", "setting"])
    first = pd.Series([1.0, 3, 0, 2, 5, 7], index)
    assert gain_over_sets(first, 0 * first) == paired_test([2, 1, 6])


def test_holm_on_a_worked_case():
    assert holm([0.04, 0.01, 0.03, 0.6, 0.011]) == pytest.approx([0.09, 0.05, 0.09, 0.6, 0.05])


def nearest_centre(X, y, queries):
    return cdist(queries, [X[y == label].mean(axis=0) for label in (0, 1)]).argmin(axis=1)


def nearest_row(X, y, queries):
    return y[cdist(queries, X).argmin(axis=1)]


def share_found(classify, n_train, first_gap, n_tables=200):
    """Two methods see two features each of a fresh table of 200 rows. At a gap of 0.7 they are equally good."""
    rng, y, folds = np.random.default_rng(0), np.arange(200) % 2, np.arange(200) // 20
    found = 0
    for _ in range(n_tables):
        scores = []
        for gap in first_gap, 0.7:
            X = rng.normal(size=(200, 2)) + gap * y[:, None]
            places = [(folds - rotation) % 10 for rotation in range(10)]
            parts = [((place >= 1) & (place <= n_train), place > n_train) for place in places]
            scores.append([100 * np.mean(classify(X[a], y[a], X[b]) == y[b]) for a, b in parts])
        found += fold_test(*scores, (9 - n_train) / n_train, 200 if n_train == 8 else 180).p < 0.05
    return found / n_tables


@pytest.mark.parametrize("n_train", [1, 8])
@pytest.mark.parametrize("classify", [nearest_centre, nearest_row])
def test_false_alarms_are_rare_and_a_real_lead_is_found(classify, n_train):
    assert share_found(classify, n_train, 0.7) <= 0.05 + 2 * np.sqrt(
        0.05 * 0.95 / 200
    )  # the simulation's own error
    assert share_found(classify, n_train, 1.6) >= 0.8
