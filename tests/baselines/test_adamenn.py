import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.datasets import make_blobs
from sklearn.neighbors import KNeighborsClassifier

from lddmlib.baselines._discrepancies import PADDING, Discrepancies, _measure_gaps, _nearest
from lddmlib.baselines.adamenn import ADAMENN
from lddmlib.neighbours import GAP_TOLERANCE, nearest_shares, round_off, squared_distances

X, y = make_blobs(120, n_features=4, centers=3, cluster_std=5.0, random_state=0)
X, y, QUERIES = X[:100], y[:100], X[100:]


def discrepancies(rows, labels, probes, weights, K1, K2, L):
    """r_f(z) = Σ_j (P(j|z) − P̄_f(j|z))² / P̄_f(j|z) for each probe row z and feature f: small means relevant.

    P is the class shares among z's K1 nearest rows under the features' `weights`. P̄_f is the shares in
    a strip: of z's K2 nearest rows, the L that are closest to z in feature f alone. Rows tied at the
    strip's edge share the places left, since a feature with few values ties most of them.
    """
    scaled = rows * np.sqrt(weights)
    distances, floor = squared_distances(scaled[probes], scaled), round_off(scaled[probes])
    distances[np.arange(len(probes)), probes] = -3 * floor - 1e-300  # z comes first, even before its copies
    one_hot = np.eye(labels.max() + 1)[labels]
    shares = (nearest_shares(distances, K1, floor) @ one_hot / K1)[:, None, :]  # (probes, 1, classes)
    near = nearest_shares(distances, K2, floor)[:, None, :]
    gaps = np.abs(rows - rows[probes, None]).mT  # (probes, d, n)
    order = np.argsort(gaps, axis=2)
    last = (np.take_along_axis(near, order, axis=2).cumsum(axis=2) < L - 1e-9).sum(axis=2, keepdims=True)
    edge = np.take_along_axis(np.sort(gaps, axis=2), last, axis=2)
    slack = GAP_TOLERANCE * np.ptp(rows, axis=0)[:, None]
    inside, tied = near * (gaps < edge - slack), near * (np.abs(gaps - edge) <= slack)
    places = inside + tied * (L - inside.sum(axis=2, keepdims=True)) / tied.sum(axis=2, keepdims=True)
    strip = places @ one_hot / L  # (probes, d, classes)
    return np.divide((shares - strip) ** 2, strip, out=np.zeros_like(strip), where=strip > 0).sum(axis=2)


def literal_pass(query, weights, K0=20, K1=3, K2=15, L=7):
    def ranked(point):
        return np.argsort((X - point) ** 2 @ weights)

    r = np.zeros(4)
    for z in X[ranked(query)[:K0]]:
        shares = np.bincount(y[ranked(z)[:K1]], minlength=3) / K1
        near = ranked(z)[:K2]
        for f in range(4):
            strip = np.bincount(y[near[np.argsort(np.abs(X[near, f] - z[f]))[:L]]], minlength=3) / L
            r[f] += sum((p - q) ** 2 / q for p, q in zip(shares, strip, strict=True) if q) / K0
    return softmax(5 * (r.max() - r))


@pytest.mark.parametrize("n_iter", [1, 5])
def test_weights_and_vote_are_the_literal_algorithms(n_iter):
    model = ADAMENN(n_iter=n_iter).fit(X, y)
    for query, proba in zip(QUERIES[:6], model.predict_proba(QUERIES), strict=False):
        weights = np.ones(4)
        for _ in range(n_iter):
            weights = literal_pass(query, weights)
        assert_allclose(model.local_metric(query), np.diag(weights))
        voters = np.argsort((X - query) ** 2 @ weights)[:3]
        assert_allclose(proba, np.bincount(y[voters], minlength=3) / 3, atol=1e-9)


@pytest.mark.parametrize("sizes", [(3, 45, 22), (1, 1, 1), (5, 300, 300), (8, 64, 1)])
@pytest.mark.parametrize("kind", ["continuous", "grid", "skewed", "huge"])
@pytest.mark.parametrize("n_classes", [4, 30])
def test_compiled_discrepancies_equal_their_definition(n_classes, kind, sizes):
    rng = np.random.default_rng(0)
    normal, grid = rng.normal(size=(300, 4)), rng.integers(0, 3, (300, 4)) * [0.1, 0.1, 0.3, 0]
    rows = {"continuous": normal, "grid": grid, "skewed": np.exp(normal), "huge": 1e30 * normal}[kind]
    rows, probes = rows - rows.mean(axis=0), np.arange(0, 300, 6).reshape(2, 25)
    labels = np.where(
        rows[:, 0] > 0, 4, rng.integers(0, n_classes, 300)
    )  # some neighbourhoods hold one class
    weights = np.array([[0.4, 0.4, 0.05, 0.15], [0.7, 0.1, 0.1, 0.1]])
    expected = [discrepancies(rows, labels, z, w, *sizes) for z, w in zip(probes, weights, strict=True)]
    compiled = Discrepancies(rows, labels, *sizes)
    for order in np.arange(50), rng.permutation(50):  # a probe's first guesses come from the one before it
        found = compiled(probes.ravel()[order], np.repeat([0, 1], 25)[order], weights)
        assert_allclose(found, np.vstack(expected)[order], atol=1e-12)


def test_shares_do_not_overflow_when_a_hundred_thousand_rows_tie():
    distances, k = np.repeat([1.0, 2.0], [40_000, 100_000]), 50_000
    lists = np.zeros((3, len(distances)), np.int32)
    m, whole, *_ = _nearest(distances, k, 0.0, np.int32(0), *lists)
    assert m == len(distances)
    assert lists[2].sum(dtype=np.int32) / whole == pytest.approx(k, rel=1e-3)


def test_no_gain_gives_euclidean_knn():
    expected = KNeighborsClassifier(3).fit(X, y).predict_proba(QUERIES)
    assert_allclose(ADAMENN(gain=0, n_iter=2).fit(X, y).predict_proba(QUERIES), expected, atol=1e-9)


def test_a_strip_that_holds_every_neighbour_gives_equal_weights():
    assert_allclose(ADAMENN(K2=20, L=20).fit(X, y).local_metric(QUERIES[0]), np.eye(4) / 4)


@pytest.mark.parametrize("n_iter", [1, 5])
def test_the_only_relevant_feature_weighs_most_near_the_boundary(n_iter):
    rows = np.random.default_rng(0).uniform(-1, 1, (400, 4))
    model = ADAMENN(n_iter=n_iter).fit(rows, rows[:, 2] > 0)
    assert all(model.local_metric(query).diagonal().argmax() == 2 for query in rows[:8] * [1, 1, 0, 1])


def test_several_k_at_once_equal_separate_models():
    ks = [1, 4, 0.1, 999]
    for k, proba in zip(ks, ADAMENN().fit(X, y).predict_proba_by_size(QUERIES, ks), strict=True):
        assert_array_equal(proba, ADAMENN(k).fit(X, y).predict_proba(QUERIES))


@pytest.mark.parametrize("name", ADAMENN().get_params())
def test_bad_settings_are_named(name):
    with pytest.raises(ValueError, match=name):
        ADAMENN(**{name: -1}).fit(X, y)


def test_padding_does_not_depend_on_what_the_memory_held():
    gaps = np.full((4, 16), np.iinfo(np.int32).min, np.int32)  # the upper half of −0.0
    _measure_gaps(gaps, np.zeros((4, 3), np.int32), np.arange(3, dtype=np.int32), 3, 0)
    assert (gaps[:, 3:] == PADDING).all()
