"""Eq. 10's weights φ, which the paper sets to 1, and the way from scores to probabilities."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import blas, cho_factor, cho_solve, lu_factor, lu_solve
from scipy.optimize import minimize
from scipy.special import log_softmax

from lddmlib._neighbours import blocks
from lddmlib._validation import Floats
from lddmlib.plus.evidence import inverse_covariance

Rows = Callable[[slice], Floats]  # some rows of a matrix that is too large to copy

JITTER = 1e-3
EVEN_PRIOR = 1.0
SHARPNESS_PRIOR = 0.01


def solve_weights(similarities: Rows, targets: Floats, ridge: float) -> Floats:
    """Solve (K + 1 + ridge · I) φ = targets when every row is focal. Local metrics make K asymmetric."""
    n = len(targets)
    system = np.empty((n, n))
    for part in blocks(n, 4 * n, at_least=16):
        system[part] = similarities(part) + 1
    system.flat[:: n + 1] += ridge
    return lu_solve(lu_factor(system.T, overwrite_a=True, check_finite=False), targets, trans=1)


def regress_weights(similarities: Rows, among_focals: Rows, m: int, targets: Floats, ridge: float) -> Floats:
    """Minimise ‖(K + 1) φ − targets‖² + ridge · φᵀ(K_mm + 1) φ when only m of the rows are focal."""
    normal, moments = np.empty((m, m), order="F"), np.zeros((m, targets.shape[1]))
    for part in blocks(m, 4 * m, at_least=16):
        normal.T[part] = ridge * (among_focals(part) + 1)
    normal.flat[:: m + 1] += ridge * JITTER
    for part in blocks(len(targets), m, at_least=256):
        design = similarities(part) + 1
        normal = blas.dsyrk(1.0, design.T, beta=1.0, c=normal, overwrite_c=True)
        moments += design.T @ targets[part]
    return cho_solve(cho_factor(normal, overwrite_a=True, check_finite=False), moments, check_finite=False)


def left_out_scores(similarities: Floats, targets: Floats, ridge: float) -> Floats:
    """What each row would score if φ were solved without it; one inverse serves them all."""
    inverse = inverse_covariance(similarities, ridge)
    return targets - inverse @ targets / np.diag(inverse)[:, None]


def calibrate(scores: Floats, truth: Floats) -> Floats:
    """The positive w for which softmax(Σ_v w_v scores[v]) best predicts the one-hot `truth`."""

    def loss(log_w: Floats) -> tuple[float, Floats]:
        w = np.exp(log_w)
        log_proba = log_softmax(np.tensordot(w, scores, 1), axis=1)
        unevenness = len(w) * (np.log(w.mean()) - log_w.mean())
        value = -np.vdot(truth, log_proba) + EVEN_PRIOR * unevenness + SHARPNESS_PRIOR * w.sum()
        slope = np.tensordot(scores, np.exp(log_proba) - truth, 2) + SHARPNESS_PRIOR
        return value, w * slope + EVEN_PRIOR * (w / w.mean() - 1)

    limits = [(-5, 5)] * len(scores)
    return np.exp(minimize(loss, np.zeros(len(scores)), jac=True, bounds=limits, tol=1e-13).x)
