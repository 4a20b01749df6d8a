import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import eigh
from scipy.spatial.distance import cdist, pdist
from scipy.stats import ortho_group

from lddmlib import LFDA
from lddmlib.baselines.lda import class_scatters
from lddmlib.baselines.lfda import local_scatters

y = np.repeat([0, 1, 2, 3], [4, 1, 30, 20])  # the small classes must not lower k for the later ones
X = np.random.default_rng(0).normal(size=(55, 3)) + 2 * np.eye(4, 3)[y]


def literal_scatters(X, k=7):
    """Sugiyama's definitions, with n × n weights."""
    n, same, distances = len(X), y[:, None] == y, cdist(X, X)
    sizes = same.sum(axis=1)
    sigma = np.array([np.sort(distances[i, same[i]])[min(k, sizes[i] - 1)] for i in range(n)])
    scales = np.outer(sigma, sigma)
    A = np.where(scales > 0, np.exp(-(distances**2) / np.where(scales > 0, scales, 1)), 0)
    deltas = X[:, None] - X
    weights = np.where(same, A * (1 / n - 1 / sizes), 1 / n), np.where(same, A / sizes, 0)
    return [np.einsum("ij,ija,ijb->ab", W, deltas, deltas) / 2 for W in weights]


@pytest.mark.parametrize("copies", [1, 9], ids=["distinct rows", "some scales are zero"])
def test_scatters_match_the_pairwise_definition(copies, monkeypatch):
    monkeypatch.setattr("lddmlib.baselines.lfda.blocks", lambda *_, **__: [slice(0, 3), slice(3, None)])
    rows = X.copy()
    rows[10 : 10 + copies] = rows[10]
    assert_allclose(local_scatters(rows, rows, y, 7), literal_scatters(rows), atol=1e-9)


def test_unit_affinities_give_ldas_scatters(monkeypatch):
    monkeypatch.setattr("lddmlib.baselines.lfda.local_scales", lambda rows, _: np.full(len(rows), 1e9))
    assert_allclose(local_scatters(X, X, y, 7), class_scatters(X, y))


def test_rows_are_weighted_generalised_eigenvectors():
    values, vectors = eigh(*literal_scatters(X))
    expected = (np.sqrt(values) * vectors).T[::-1]
    assert_allclose(np.abs(LFDA(ridge=1e-14).fit(X, y).components_), np.abs(expected), rtol=1e-7)


def test_distances_survive_rotation_shift_and_uniform_scaling():
    moved = 40 * X @ ortho_group.rvs(3, random_state=0) + 7
    model = LFDA(ridge=1e-14)
    assert_allclose(pdist(model.fit_transform(moved, y)), pdist(model.fit_transform(X, y)))
