"""What the global learners share."""

import pickle
from itertools import islice

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import rosen, rosen_der
from scipy.spatial.distance import pdist
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.exceptions import NotFittedError
from sklearn.neighbors import NearestNeighbors

from lddmlib import ITML, LFDA, LMNN, LDAMetric, Mahalanobis, MultiMetricLMNN, Xing, _wide
from lddmlib.baselines._lbfgs import descend, new_memory
from lddmlib.baselines._linear import principal_axes
from lddmlib.baselines._scatter import pair_scatter
from lddmlib.baselines.xing import dissimilar_scatter

X, y = load_wine(return_X_y=True)
REDUCERS = [Xing, LFDA, LMNN, LDAMetric]
HARD = {
    "raw WDBC": load_breast_cancer(return_X_y=True),
    "17 rows of raw wine": (X[::11], y[::11]),
    "more features than rows": (np.random.default_rng(0).standard_t(2, size=(30, 90)), np.arange(30) % 4),
}


@pytest.mark.parametrize("shrinkage", [0.0, 0.5])
@pytest.mark.parametrize("learner", REDUCERS)
def test_leading_columns_equal_a_smaller_fit(learner, shrinkage):
    full = learner(shrinkage=shrinkage).fit_transform(X, y)
    for r in (1, 2):
        assert_allclose(learner(n_components=r, shrinkage=shrinkage).fit_transform(X, y), full[:, :r])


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
        (LMNN, "shrinkage", 1.5),
        (LFDA, "shrinkage", "some"),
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


@pytest.mark.parametrize("learner", [*REDUCERS, ITML, Mahalanobis])
def test_matrix_function_and_pairs_give_the_distances_of_transform(learner):
    model, rows = learner().fit(X, y), X[::20]
    expected, pairs = pdist(model.transform(rows)), rows[np.column_stack(np.triu_indices(len(rows), 1))]
    assert_allclose(pdist(rows, "mahalanobis", VI=model.get_mahalanobis_matrix()), expected)
    assert_allclose(model.pair_distance(pairs.tolist()), expected)
    metric = model.get_metric()
    model.fit(X[::2], y[::2])
    assert_allclose(pdist(rows, pickle.loads(pickle.dumps(metric))), expected)
    assert metric(rows[0], rows[1], squared=True) == pytest.approx(expected[0] ** 2)
    assert NearestNeighbors(n_neighbors=1, metric=metric).fit(rows[1:2]).kneighbors(rows[:1])[
        0
    ] == pytest.approx(expected[0])


def test_wrong_shapes_and_an_unfitted_metric_are_named():
    model = LDAMetric().fit(X, y)
    with pytest.raises(ValueError, match=r"\(n_pairs, 2, 13\); got \(2, 13\)"):
        model.pair_distance(X[:2])
    with pytest.raises(ValueError, match="NaN"):
        model.pair_distance(np.full((1, 2, 13), np.nan))
    with pytest.raises(ValueError, match="two rows of 13 features"):
        model.get_metric()(X[0], [1.0])
    for ask in (LFDA().get_metric, LFDA().get_mahalanobis_matrix, lambda: LFDA().pair_distance([X[:2]])):
        with pytest.raises(NotFittedError):
            ask()


@pytest.mark.parametrize("learner", [*REDUCERS, ITML, Mahalanobis])
def test_a_wide_table_gets_the_same_metric_in_the_span_of_its_rows(learner, monkeypatch):
    rows, labels = np.random.default_rng(0).normal(size=(24, 110)) * np.arange(110), np.arange(24) % 3
    rotated = learner().fit(rows, labels)
    monkeypatch.setattr(_wide, "FEW_FEATURES", 200)
    full = learner().fit(rows, labels)
    P = full.get_mahalanobis_matrix()
    assert rotated.components_.shape == full.components_.shape
    assert_allclose(rotated.get_mahalanobis_matrix(), P, atol=1e-4 * P.max())


def test_ordering_the_axes_changes_no_distance():
    L = np.random.default_rng(0).normal(size=(13, 13))
    assert_allclose(pdist(X @ principal_axes(L, X).T), pdist(X @ L.T))


def test_xings_pairs_of_many_small_classes_are_each_counted_once():
    rng = np.random.default_rng(0)
    Z, L, labels = rng.normal(size=(130, 3)), rng.normal(size=(3, 3)), np.arange(130) % 65
    deltas = (Z[:, None] - Z)[labels[:, None] < labels]
    assert_allclose(
        dissimilar_scatter(Z, labels, L), deltas.T / np.linalg.norm(deltas @ L.T, axis=1) @ deltas, rtol=1e-6
    )


def test_pair_scatter_is_the_sum_of_outer_products():
    rng = np.random.default_rng(0)
    A, B, W = rng.normal(size=(5, 3)), rng.normal(size=(7, 3)), rng.normal(size=(5, 7))
    assert_allclose(pair_scatter(A, B, W), np.einsum("ij,ija,ijb->ab", W, A[:, None] - B, A[:, None] - B))


def test_lbfgs_descends_rosenbrocks_valley():
    path = list(islice(descend(lambda x: (rosen(x), rosen_der(x)), np.array([-1.2, 1.0]), new_memory()), 200))
    assert np.all(np.diff([rosen(x) for x in path]) < 0)
    assert_allclose(path[-1], 1, atol=1e-6)
