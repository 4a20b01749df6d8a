import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs

from lddmlib.baselines.dann import (
    DANN,
    mapped_distances,
    metric_factors,
    neighbourhood_scatters,
    tricube_weights,
)

X, y = make_blobs(170, n_features=5, centers=3, cluster_std=5.0, random_state=0)
X, y, QUERIES = X[:150], y[:150], X[150:]


def power(S, exponent):
    values, vectors = np.linalg.eigh(S)
    return vectors * values**exponent @ vectors.T


def literal_pass(Z, epsilon=1.0, diagonal=False, shrinkage=0.0):
    """Hastie and Tibshirani's Σ, for rows Z that have the query at the origin."""
    lengths = np.linalg.norm(Z, axis=1)
    near = np.argsort(lengths)[:49]  # the 50th has weight 0
    weights = (1 - (lengths[near] / np.sort(lengths)[49]) ** 3) ** 3
    weights /= weights.sum()
    W, B = np.zeros((2, Z.shape[1], Z.shape[1]))
    for c in np.unique(y[near]):
        points, w = Z[near][y[near] == c], weights[y[near] == c]
        mean = np.average(points, axis=0, weights=w)
        B += w.sum() * np.outer(mean - weights @ Z[near], mean - weights @ Z[near])
        W += (points - mean).T * w @ (points - mean)
    W = (1 - shrinkage) * W + shrinkage * np.diag(W.diagonal())
    sphere = power(np.diag(W.diagonal()) if diagonal else W, -0.5)
    return sphere @ (sphere @ B @ sphere + epsilon * np.eye(len(W))) @ sphere


@pytest.mark.parametrize("settings", [{}, {"epsilon": 0.2}, {"diagonal": True}, {"shrinkage": 0.3}])
def test_metric_is_the_published_formula(settings):
    model = DANN(ridge=1e-10, **settings).fit(X, y)
    for query in QUERIES[:5]:
        assert_allclose(model.local_metric(query), literal_pass(X - query, **settings), rtol=1e-5, atol=1e-8)


def test_five_passes_compose_their_maps():
    model = DANN(n_iter=5, ridge=1e-10).fit(X, y)
    for query in QUERIES[:5]:
        composed = np.eye(5)
        for _ in range(5):
            composed = composed @ power(literal_pass((X - query) @ composed), 0.5)
        assert_allclose(model.local_metric(query), composed @ composed.T, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("shrinkage", [0, 0.5, 1])
@pytest.mark.parametrize("n_rows", [150, 7])
def test_the_voters_are_the_nearest_rows_under_the_local_metric(n_rows, shrinkage):
    rows, labels = X[:n_rows], y[:n_rows]
    model = DANN(3, n_iter=2, ridge=1e-3, epsilon=0.7, shrinkage=shrinkage).fit(rows, labels)
    for query, proba in zip(QUERIES, model.predict_proba(QUERIES), strict=True):
        distances = np.einsum("ni,ij,nj->n", rows - query, model.local_metric(query), rows - query)
        assert_allclose(proba, np.bincount(labels[np.argsort(distances)[:3]], minlength=3) / 3, atol=1e-9)


def test_a_one_class_neighbourhood_gives_epsilon_times_the_inverse_scatter():
    rows, labels = np.vstack([X, X + 1000]), np.repeat([0, 1], len(X))
    metric = DANN(epsilon=3, ridge=1e-10).fit(rows, labels).local_metric(QUERIES[0])
    lengths = np.linalg.norm(X - QUERIES[0], axis=1)
    weights = np.maximum(1 - (lengths / np.sort(lengths)[59]) ** 3, 0) ** 3
    assert_allclose(np.linalg.inv(metric / 3), np.cov(X.T, aweights=weights, bias=True), atol=1e-4)


def test_two_spherical_classes_are_stretched_only_along_the_difference_of_their_means():
    priors, means = np.array([0.3, 0.7]), np.array([[1.0, 2, 0], [0, 0, 2]])
    between = np.sqrt(priors)[:, None] * (means - priors @ means)
    L = metric_factors(np.eye(3)[None], between[None], 0.5)[0]
    gap = means[0] - means[1]
    assert_allclose(L.T @ L, 0.5 * np.eye(3) + 0.3 * 0.7 * np.outer(gap, gap), atol=1e-12)


def test_equally_far_neighbours_weigh_the_same():
    distances = np.array([[2, 2 + 1e-15, 2], [0, -1e-17, 1e-17], [0, 1, 1 - 1e-15]])
    near, weights = tricube_weights(distances, 2, np.full(3, 1e-14))
    by_row = np.take_along_axis(weights, np.argsort(near), axis=1)
    assert_allclose(by_row, [[1 / 3] * 3, [1 / 3] * 3, [1, 0, 0]])


def test_wide_data_are_cut_to_n_minus_c_components():
    rows = np.random.default_rng(0).normal(size=(12, 20))
    metric = DANN(ridge=0.1, shrinkage=0).fit(rows, np.arange(12) % 3).local_metric(rows[0])
    assert np.linalg.matrix_rank(metric) == 9


@pytest.mark.parametrize(("d", "expected"), [(10, 0), (11, 0.22), (25, 0.5), (60, 1)])
def test_shrinkage_grows_with_the_features_for_each_neighbour(d, expected):
    assert DANN().fit(np.random.default_rng(0).normal(size=(150, d)), y).shrinkage_ == expected


@pytest.mark.parametrize("d", [1, 2, 5])
def test_mapped_distances_equal_their_definition(d):
    rng = np.random.default_rng(d)
    rows, queries, maps = rng.normal(size=(130, d)), rng.normal(size=(4, d)), rng.normal(size=(4, d + 3, d))
    literal = [[np.sum((L @ (x - query)) ** 2) for x in rows] for L, query in zip(maps, queries, strict=True)]
    assert_allclose(mapped_distances(maps, queries, rows), literal, rtol=1e-9)


@pytest.mark.parametrize("m", [30, 2])  # two neighbours leave a class out
def test_the_two_scatters_add_up_to_the_weighted_covariance(m):
    rng = np.random.default_rng(0)
    near, weights = rng.integers(0, 150, (6, m)), rng.dirichlet(np.ones(m), 6)
    given = X[near], y[near], weights, 3
    W, H = neighbourhood_scatters(*given, diagonal=False)
    total = [np.cov(X[rows].T, aweights=w, bias=True) for rows, w in zip(near, weights, strict=True)]
    assert_allclose(W + H.mT @ H, total, atol=1e-10)
    assert_allclose(
        neighbourhood_scatters(*given, diagonal=True)[0], W.diagonal(axis1=1, axis2=2), atol=1e-10
    )


@pytest.mark.parametrize("diagonal", [False, True])
def test_round_off_does_not_decide_ties_on_a_grid(diagonal):
    rng = np.random.default_rng(0)
    rows = rng.integers(0, 3, (260, 5)).astype(float)
    labels = rows[:200, 0] + rows[:200, 1] > 2
    plain = DANN(n_iter=5, diagonal=diagonal).fit(rows[:200], labels).predict_proba(rows[200:])
    rows = rows * 0.1 + 0.7
    assert_array_equal(
        DANN(n_iter=5, diagonal=diagonal).fit(rows[:200], labels).predict_proba(rows[200:]), plain
    )


def test_several_k_at_once_equal_separate_models():
    ks = [1, 4, 0.1, 999]
    for k, proba in zip(ks, DANN().fit(X, y).predict_proba_by_size(QUERIES, ks), strict=True):
        assert_array_equal(proba, DANN(k).fit(X, y).predict_proba(QUERIES))


@pytest.mark.parametrize("name", DANN().get_params())
def test_bad_settings_are_named(name):
    with pytest.raises(ValueError, match=name):
        DANN(**{name: -1}).fit(X, y)


def test_memory_does_not_grow_as_neighbours_times_classes():
    rows = np.random.default_rng(0).normal(size=(10_000, 3))
    model = DANN().fit(rows, np.arange(10_000) % 1000)  # 2,000 neighbours, so such a table would take 16 MB
    tracemalloc.start()
    model.predict(rows[:1])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8e6
