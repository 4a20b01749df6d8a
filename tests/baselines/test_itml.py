"""The paper's algorithm, one Bregman projection at a time, is the oracle for the library's solver."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import approx_fprime
from scipy.spatial.distance import pdist

from lddmlib import ITML
from lddmlib.baselines.itml import divergence, solve

y = np.arange(60) % 2
X = (np.random.default_rng(0).normal(size=(60, 4)) + 3 * np.eye(2, 4)[y]) * [1, 2, 0.5, 1]


def constraints(model):
    first, second = model.pairs_.T
    similar = y[first] == y[second]
    return X[first] - X[second], np.where(similar, 1.0, -1.0), np.where(similar, *model.bounds_)


def projections(deltas, signs, bounds, gamma, sweeps):
    """Algorithm 1 of Davis and others. Yields the state after every update."""
    P, duals, targets = np.eye(deltas.shape[1]), np.zeros(len(deltas)), bounds.copy()
    for _ in range(sweeps):
        for pair, (delta, sign) in enumerate(zip(deltas, signs, strict=True)):
            p = delta @ P @ delta
            wanted = sign * gamma / (gamma + 1) * (1 / p - 1 / targets[pair])
            alpha = min(duals[pair], wanted)
            duals[pair] -= alpha
            targets[pair] = 1 / (1 / targets[pair] + sign * alpha / gamma)
            P = P + sign * alpha / (1 - sign * alpha * p) * np.outer(P @ delta, P @ delta)
            yield P, duals, targets[pair], delta, alpha != wanted


def test_the_oracle_keeps_the_algorithms_invariants():
    deltas, signs, bounds = constraints(ITML(n_pairs=25).fit(X, y))
    clips = []
    for P, duals, target, delta, clipped in projections(deltas, signs, bounds, 2.0, sweeps=4):
        clips.append(clipped)
        assert clipped or delta @ P @ delta == pytest.approx(target)
        assert_allclose(np.linalg.inv(P), np.eye(4) + (deltas.T * signs * duals) @ deltas, atol=1e-9)
        assert np.linalg.eigvalsh(P)[0] > 0
    assert 0 < sum(clips) < len(clips)


@pytest.mark.parametrize("gamma", [0.1, 1.0, 10.0])
def test_reaches_the_same_matrix_as_the_papers_projections(gamma):
    model = ITML(gamma=gamma, n_pairs=25).fit(X, y)
    *_, (P, *_) = projections(*constraints(model), gamma, sweeps=600)
    assert_allclose(model.components_.T @ model.components_, P, atol=1e-4 * P.max())


def test_gradient_matches_finite_differences():
    L = np.random.default_rng(1).normal(size=(4, 4))
    problem = np.diag([1.0, 2, 3, 4]), *constraints(ITML().fit(X, y)), 0.7
    numeric = approx_fprime(L.ravel(), lambda flat: divergence(flat.reshape(4, 4), *problem)[0], 1e-7)
    assert_allclose(divergence(L, *problem)[1].ravel(), numeric, rtol=1e-4, atol=1e-3)


def test_a_prior_that_meets_every_constraint_is_kept():
    deltas, signs = np.array([[0.1, 0.2], [3.0, 1.0]]), np.array([1.0, -1.0])
    L, _, settled = solve(deltas, signs, np.array([1.0, 4.0]), gamma=1.0, tol=1e-6, max_iter=10)
    assert settled
    assert_array_equal(L, np.eye(2))


def test_default_pairs_and_bounds():
    model = ITML().fit(X, y)
    assert model.pairs_.shape == (20 * 2**2, 2)
    assert_allclose(model.bounds_, np.percentile(pdist(X) ** 2, [5, 95]))
    assert not np.array_equal(model.pairs_, ITML(random_state=1).fit(X, y).pairs_)
