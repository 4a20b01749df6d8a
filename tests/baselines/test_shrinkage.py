"""The global learners on few rows, and on rows in any order."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist
from sklearn.base import clone, is_classifier
from sklearn.datasets import load_wine, make_classification
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale

from lddmlib import ITML, KNN, LFDA, LMNN, LDAMetric, Mahalanobis, MultiMetricLMNN, Xing

FITS_THE_NULL_SPACE = [LDAMetric, LFDA, LMNN, MultiMetricLMNN, Xing, Mahalanobis]
TRANSFORMERS = [LDAMetric, LFDA, LMNN, Xing, Mahalanobis, ITML]
X, y = load_wine(return_X_y=True)


def classifier(learner):
    return learner if is_classifier(learner) else make_pipeline(learner, KNN(3))


@pytest.mark.parametrize("learner", FITS_THE_NULL_SPACE)
def test_with_few_rows_the_default_keeps_up_with_knn_and_the_published_form_does_not(learner):
    rows, labels = make_classification(545, 40, n_informative=8, n_redundant=0, class_sep=1.5, random_state=7)
    plain, default, published = (
        classifier(each).fit(rows[:45], labels[:45]).score(rows[45:], labels[45:])
        for each in (KNN(3), learner(), learner(shrinkage=0.0))
    )
    assert default > plain - 0.05 > published


@pytest.mark.parametrize("learner", TRANSFORMERS)
def test_plenty_of_rows_are_not_shrunk(learner):
    model = learner().fit(X, y)
    assert model.shrinkage_ == 0
    assert_array_equal(model.components_, learner(shrinkage=0.0).fit(X, y).components_)


@pytest.mark.parametrize("learner", TRANSFORMERS)
def test_full_shrinkage_is_euclidean_distance(learner):
    rows = scale(X) * np.linspace(1, 3, 13)
    ratios = pdist(learner(shrinkage=1.0).fit_transform(rows, y)) / pdist(rows)
    assert_allclose(ratios, ratios[0])


def test_a_feature_in_large_units_does_not_drown_the_others():
    """Wine's proline has 400 times the median spread."""
    assert KNN(3).fit(X[::6], y[::6]).score(X, y) < 0.75
    assert classifier(LDAMetric()).fit(X[::6], y[::6]).score(X, y) > 0.9


def test_the_first_shrunk_discriminant_is_scikit_learns():
    rows, labels = scale(X[:130:4]), y[:130:4]
    theirs = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.4).fit(rows, labels).coef_[0]
    L = LDAMetric(shrinkage=0.4).fit(rows, labels).components_
    assert L.shape == (13, 13)
    assert_allclose(np.linalg.eigh(L.T @ L)[1][:, -1] ** 2, theirs**2 / np.sum(theirs**2), atol=1e-5)
    assert abs(np.corrcoef(rows @ L[0], rows @ theirs)[0, 1]) > 0.99


@pytest.mark.parametrize("n", [30, 300])
@pytest.mark.parametrize(
    "learner", [*(each() for each in FITS_THE_NULL_SPACE), MultiMetricLMNN(n_clusters=3)]
)
def test_row_order_changes_no_metric_where_nearly_all_distances_tie(learner, n):
    rng = np.random.default_rng(n)
    rows = rng.integers(2, size=(n, 4))
    labels = rows[:, :3].sum(axis=1) + rng.normal(size=n) > 1.5
    shuffled, by_class = (
        clone(learner).fit(rows[order], labels[order]) for order in (rng.permutation(n), np.argsort(labels))
    )
    if is_classifier(learner):
        assert_array_equal(shuffled.local_metric(rows[0]), by_class.local_metric(rows[0]))
    else:
        assert_allclose(shuffled.get_mahalanobis_matrix(), by_class.get_mahalanobis_matrix(), atol=1e-12)
