"""What the global learners share."""

from itertools import islice

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import rosen, rosen_der
from scipy.spatial.distance import pdist
from sklearn.datasets import load_breast_cancer, load_wine

from lddmlib import ITML, LFDA, LMNN, LDAMetric, Mahalanobis, MultiMetricLMNN, Xing
from lddmlib.baselines._lbfgs import descend, new_memory
from lddmlib.baselines._linear import principal_axes
from lddmlib.baselines._scatter import pair_scatter

X, y = load_wine(return_X_y=True)
REDUCERS = [Xing, LFDA, LMNN, LDAMetric]
HARD = {
    "raw WDBC": load_breast_cancer(return_X_y=True),
    "17 rows of raw wine": (X[::11], y[::11]),
    "more features than rows": (np.random.default_rng(0).standard_t(2, size=(30, 90)), np.arange(30) % 4),
}


@pytest.mark.parametrize("learner", REDUCERS)
def test_leading_columns_equal_a_smaller_fit(learner):
    full = learner().fit_transform(X, y)
    for r in (1, 2):
        assert_allclose(learner(n_components=r).fit_transform(X, y), full[:, :r])


@pytest.mark.parametrize("learner", [Xing, LMNN, ITML])
def test_columns_carry_ever_less_variance(learner):
    variances = learner().fit_transform(X, y).var(axis=0)
    assert np.diff(variances).max() <= 1e-12 * variances[0]


@pytest.mark.parametrize("learner", [*REDUCERS, ITML, Mahalanobis])
def test_signs_and_names_of_the_axes(learner):
    model = learner().fit(X, y)
    L = model.components_
    assert_array_equal(L.max(axis=1), np.abs(L).max(axis=1))
    assert model.get_feature_names_out().tolist() == [f"{learner.__name__.lower()}{i}" for i in range(len(L))]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("learner", [*REDUCERS, ITML])
@pytest.mark.parametrize("data", HARD)
def test_defaults_converge_on_ill_conditioned_data(learner, data):
    rows, labels = HARD[data]
    distances = pdist(learner().fit_transform(rows, labels))
    similar = pdist(labels[:, None]) == 0
    assert distances[similar].mean() < distances[~similar].mean()


@pytest.mark.parametrize("learner", [Xing, LFDA, LMNN])
def test_a_constant_column_gets_no_weight_and_adds_a_zero_row(learner):
    L = learner().fit(np.column_stack([X, np.full(len(X), 0.1)]), y).components_
    assert L.shape == (14, 14)
    assert not L[:, -1].any()
    assert not L[-1].any()


@pytest.mark.parametrize(
    ("learner", "name", "value"),
    [
        (LDAMetric, "n_components", 3),
        (LFDA, "n_components", 14),
        (Xing, "n_components", 0),
        (Xing, "ridge", 0),
        (LMNN, "push", 0),
        (ITML, "gamma", -1),
        (ITML, "n_pairs", 2.5),
        (Mahalanobis, "invert", "no"),
        (MultiMetricLMNN, "n_steps", -1),
        (MultiMetricLMNN, "n_clusters", 0),
    ],
)
def test_a_bad_setting_is_named(learner, name, value):
    with pytest.raises(ValueError, match=name):
        learner(**{name: value}).fit(X, y)


def test_ordering_the_axes_changes_no_distance():
    L = np.random.default_rng(0).normal(size=(13, 13))
    assert_allclose(pdist(X @ principal_axes(L, X).T), pdist(X @ L.T))


def test_pair_scatter_is_the_sum_of_outer_products():
    rng = np.random.default_rng(0)
    A, B, W = rng.normal(size=(5, 3)), rng.normal(size=(7, 3)), rng.normal(size=(5, 7))
    assert_allclose(pair_scatter(A, B, W), np.einsum("ij,ija,ijb->ab", W, A[:, None] - B, A[:, None] - B))


def test_lbfgs_descends_rosenbrocks_valley():
    path = list(islice(descend(lambda x: (rosen(x), rosen_der(x)), np.array([-1.2, 1.0]), new_memory()), 200))
    assert np.all(np.diff([rosen(x) for x in path]) < 0)
    assert_allclose(path[-1], 1, atol=1e-6)
