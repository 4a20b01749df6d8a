"""Each piece of LDDMPlus against a literal equation, finite differences or a general optimiser."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import approx_fprime, minimize
from scipy.special import softmax

from lddmlib.plus import calibration, evidence, selection, views, weights
from lddmlib.plus.warp import Warp

AXES, SMOOTH, ROTATED = views.AxisView(), views.SmoothView(), views.RotatedView()
either_view = pytest.mark.parametrize("view", [AXES, SMOOTH, ROTATED], ids=["axes", "smooth", "rotated"])

rng = np.random.default_rng(0)
ROWS, QUERIES = rng.normal(size=(60, 3)), rng.normal(size=(5, 3))
LABELS = (ROWS[:, 0] + ROWS[:, 1] ** 2 + 0.7 * rng.normal(size=60) > 1).astype(int)
TARGETS = np.eye(2)[LABELS] - np.eye(2)[LABELS].mean(axis=0)


@pytest.mark.parametrize(("view", "order"), [(AXES, 1), (ROTATED, 2)])
def test_distances_are_norms(view, order):
    assert_allclose(view.distances(QUERIES, ROWS), np.linalg.norm(QUERIES[:, None] - ROWS, order, axis=2))


def test_scatters_are_sums_over_pairs():
    pairs, steps = np.cos(ROWS @ ROWS.T), ROWS[:, None] - ROWS
    assert_allclose(views.pair_scatter(ROWS, ROWS, pairs), np.einsum("ij,ijk,ijl->kl", pairs, steps, steps))
    assert_allclose(views.absolute_scatter(pairs, ROWS.T.copy()), np.einsum("ij,ijk->k", pairs, abs(steps)))


@either_view
def test_gradients_match_finite_differences(view):
    expected = [approx_fprime(x, lambda x: view.similarities(x[None], ROWS)[0] @ TARGETS) for x in QUERIES]
    assert_allclose(view.gradients(QUERIES, ROWS, TARGETS), expected, atol=1e-5)


def burg(metric, anchor):
    ratio = metric @ np.linalg.inv(anchor)
    return np.trace(ratio) - np.linalg.slogdet(ratio)[1] - len(metric)


@either_view
def test_the_metric_converges_to_a_peak_of_the_penalised_likelihood(view):
    def cost(settings):
        root = settings[:-1].reshape(3, 3) if view is ROTATED else np.diag(settings[:-1])
        ridge = np.exp(settings[-1])
        if view is not ROTATED:
            M = root if view is AXES else root**2
            prior = burg(M, np.eye(3) * np.trace(M) / 3)
        else:
            M = root @ root.T
            prior = view.towards_diagonal * burg(M, np.diag(np.diag(M)))
            prior += view.towards_euclidean * burg(M, np.eye(3) * np.trace(M) / 3)
        C = view.similarities(ROWS @ root, ROWS @ root) + 1 + ridge * np.eye(60)
        t = TARGETS[:, 0]
        return 60 * np.log(t @ np.linalg.solve(C, t)) + np.linalg.slogdet(C)[1] + prior

    def settings_after(n_steps):
        root, ridge = evidence.learn_metric(view, ROWS, TARGETS, n_steps)
        return np.r_[root.ravel(), np.log(ridge)]

    start, early, late = (settings_after(n_steps) for n_steps in (0, 4, 600))
    assert cost(start) > cost(early) > cost(late)
    assert abs(approx_fprime(start, cost, 1e-6)).max() > 1
    assert_allclose(approx_fprime(late, cost, 1e-6), 0, atol=0.01)


def test_weights_solve_the_ridge_system():
    rows, ridges = np.tile(ROWS, (10, 1)), np.linspace(0.1, 0.5, 600)  # enough for several blocks
    phi = weights.solve_weights(AXES, rows, np.tile(TARGETS, (10, 1)), ridges)
    assert_allclose((AXES.similarities(rows, rows) + 1 + np.diag(ridges)) @ phi, np.tile(TARGETS, (10, 1)))


def test_weights_of_a_few_focal_samples_minimise_the_penalised_error():
    K, ridges = AXES.similarities(ROWS, ROWS[:8]), np.linspace(0.1, 0.5, 60)

    def cost(phi):
        return (((K + 1) @ phi - TARGETS[:, 0]) ** 2 / ridges).sum() + phi @ (K[:8] + 1) @ phi

    phi = weights.regress_weights(AXES, ROWS, ROWS[:8], TARGETS, ridges)
    assert_allclose(phi[:, 0], minimize(cost, np.zeros(8)).x, atol=1e-4)


@pytest.mark.parametrize("last", [np.arange(7), np.array([0, 1, 0, 2, 1, 0, 3])])
def test_left_out_scores_equal_refitting_without_the_subject(last):
    K, expected = ROTATED.similarities(ROWS, ROWS), []
    subjects, ridges = np.r_[np.full(53, -1), last], np.linspace(0.1, 0.5, 60)
    for row in range(53, 60):
        rest = subjects != subjects[row]
        phi = np.linalg.solve(K[rest][:, rest] + 1 + np.diag(ridges[rest]), TARGETS[rest])
        expected.append((K[row, rest] + 1) @ phi)
    assert_allclose(selection.left_out_scores(K, TARGETS, ridges, last), expected)


@pytest.mark.parametrize("n", [2, 10, 1400, 20_000])
def test_no_metric_learns_from_the_rows_that_check_it(n):
    folds = list(selection.folds(np.arange(n)))
    assert all(len(learning) and not set(learning) & set(held) for learning, held in folds)
    assert_array_equal(np.concatenate([held for _, held in folds]), np.arange(min(n, selection.CHECKED_ROWS)))


def test_calibration_recovers_the_weights_that_drew_the_labels():
    draw = np.random.default_rng(1)
    scores = draw.normal(size=(2, 8000, 3))
    truth = draw.multinomial(1, softmax(2 * scores[0] + 0.5 * scores[1], axis=1))
    assert_allclose(calibration.calibrate(scores, truth)[0], [2, 0.5], atol=0.1)


def test_the_regional_share_starts_from_locality_and_yields_to_evidence():
    draw = np.random.default_rng(1)
    good, useless = draw.normal(size=(2, 1, 1500, 3))
    truth = draw.multinomial(1, softmax(3 * good[0], axis=1))
    alike = calibration.mix(np.array([good, good]), truth, 0.3)
    assert alike[1, 0] / alike.sum() == pytest.approx(0.3, abs=1e-3)
    unlike = calibration.mix(np.array([useless, good]), truth, 0.3)
    assert unlike[1, 0] / unlike.sum() > 0.85


@pytest.mark.parametrize("rank_share", [0, 0.5])
def test_warp_keeps_order_tames_tails_and_ignores_constants(rank_share):
    X = np.column_stack([np.exp(3 * ROWS[:, 0]), np.full(60, 0.1)])
    warp = Warp(X, rank_share)
    assert_array_equal(warp(X)[:, 0].argsort(), X[:, 0].argsort())
    assert warp(X)[:, 0].max() < (X[:, 0].max() - X[:, 0].mean()) / X[:, 0].std()
    assert_allclose(Warp(X * 1e6 - 5, rank_share)(X * 1e6 - 5), warp(X), atol=1e-9)
    assert warp(np.array([[1.0, 1e9]]))[0, 1] == 0
