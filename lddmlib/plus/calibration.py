"""Mixing several models' scores, and turning the mix into probabilities."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from lddmlib.arrays import Floats

SHARPNESS_PRIOR = 0.01  # keeps the weights small where the scores hardly vary
LEAST_GAIN = 0.05  # of the log loss


def calibrate(
    scores: Floats, truth: Floats, expected: Floats | None = None, strength: float = 1.0
) -> tuple[Floats, float]:
    """The positive w for which softmax(Σ_v w_v scores[v]) best predicts the one-hot `truth`, and its loss.

    A prior of the given strength draws the shares of w towards `expected`, which by default are equal.
    A few rows that are all right do not prove that the next will be, so half a miss is added to them.

    `scores` has shape (models, rows, classes). The sum of w is the inverse of the temperature.
    """
    n, c = truth.shape
    truth = (n * truth + 0.5 * (truth + (1 - truth) / (c - 1))) / (n + 1)
    anchor = np.full(len(scores), 1 / len(scores)) if expected is None else expected

    def loss(log_w: Floats) -> tuple[float, Floats]:
        """The log loss plus both priors, and its gradient. Working in log w keeps w positive."""
        w = np.exp(log_w)
        log_proba = _log_proba(w, scores)
        divergence = len(w) * anchor @ np.log(anchor * w.sum() / w)
        value = -np.vdot(truth, log_proba) + strength * divergence + SHARPNESS_PRIOR * w.sum()
        slope = np.einsum("vnc,nc->v", scores, np.exp(log_proba) - truth) + SHARPNESS_PRIOR
        return value, w * slope + strength * len(w) * (w / w.sum() - anchor)

    best = minimize(loss, np.ones(len(scores)), jac=True, bounds=[(-5, 5)] * len(scores), tol=1e-12)
    return np.exp(best.x), best.fun


def _log_proba(w: Floats, scores: Floats) -> Floats:
    """The logarithm of softmax(Σ_v w_v scores[v])."""
    return log_softmax(np.einsum("v,vnc->nc", w, scores), axis=1)


def mix(left_out: Floats, truth: Floats, locality: float) -> Floats:
    """A weight for each view (columns) of the global model and of the regional one (rows).

    The views are mixed first. Then the regional model's share starts from `locality`, and moves as far as
    the left-out rows insist. The prior is strong because those rows favour regions a little: the global
    model is checked on a sample of the table, and each region on nearly all of its own rows.
    """
    by_view = np.array([calibrate(scores, truth)[0] for scores in left_out])
    if len(left_out) == 1:
        return by_view
    if locality == 1:
        return by_view * [[0], [1]]
    by_view /= by_view.sum(axis=1, keepdims=True)
    mixed = np.einsum("mv,mvnc->mnc", by_view, left_out)
    return by_view * calibrate(mixed, truth, np.array([1 - locality, locality]), strength=10)[0][:, None]


def pays(overall: Floats, regional: Floats, truth: Floats, standard_errors: float) -> bool:
    """Whether adding the regional scores cuts the log loss by LEAST_GAIN, with so many standard errors to spare."""
    before, after = (
        -(truth * _log_proba(calibrate(scores, truth)[0], scores)).sum(axis=1)
        for scores in (overall, np.concatenate([overall, regional]))
    )
    gains = before - after
    return gains.mean() - standard_errors * gains.std() / np.sqrt(len(gains)) > LEAST_GAIN * before.mean()
