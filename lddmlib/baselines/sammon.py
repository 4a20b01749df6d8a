"""Sammon's mapping (1969), which draws points in the plane with their small distances kept best."""

import warnings

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.spatial.distance import pdist, squareform
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array

from lddmlib.arrays import Floats
from lddmlib.validation import check_count

__all__ = ["sammon_map"]


def stress(layout: Floats, targets: Floats) -> tuple[float, Floats]:
    """E = Σ (Δ − d)²/Δ / Σ Δ over all pairs, and its gradient. The targets Δ are in `pdist` order."""
    distances = np.maximum(pdist(layout), 1e-12)
    errors = distances - targets
    relative = errors / targets
    total = targets.sum()
    pull = squareform(relative / distances)  # 1/Δ − 1/d
    gradient = pull.sum(axis=1, keepdims=True) * layout - pull @ layout
    return float(errors @ relative / total), 2 * gradient / total


def classical_scaling(centred: Floats) -> Floats:
    """The two leading principal components, each signed so that its first clear entry is positive."""
    left, lengths, _ = np.linalg.svd(centred, full_matrices=False)
    layout = np.zeros((len(centred), 2))
    layout[:, : len(lengths)] = (left * lengths)[:, :2]
    first_clear = (np.abs(layout) >= 0.1 * np.abs(layout).max(axis=0)).argmax(axis=0)
    return layout * np.where(layout[first_clear, [0, 1]] < 0, -1, 1)


def sammon_map(points: ArrayLike, *, max_iter: int = 1000) -> Floats:
    """Return places in the plane, shape (n, 2), that keep the points' Euclidean distances, the small ones above all.

    To draw another metric P = LᵀL, pass `points @ L.T`. Copies of a point get the same place. The search starts
    from the principal components and runs L-BFGS (our choice; Sammon took diagonal Newton steps) to a local minimum,
    which round-off can move a little, or warns at `max_iter`. Each step takes O(n²) time and memory.
    """
    check_count("max_iter", max_iter)
    rows = check_array(points, dtype=np.float64, input_name="points")
    if not np.ptp(rows, axis=0).any():
        return np.zeros((len(rows), 2))
    rows = rows - rows.mean(axis=0)
    scale = np.sqrt(rows.var(axis=0).sum())
    rows = rows / scale

    # The stress divides by each distance, so a point stands in for all its copies.
    stand_in = (squareform(pdist(rows)) <= 1e-9).argmax(axis=1)
    kept, place = np.unique(stand_in, return_inverse=True)
    targets = pdist(rows[kept])
    start = classical_scaling(rows)[kept]

    def objective(flat: Floats) -> tuple[float, Floats]:
        value, gradient = stress(flat.reshape(-1, 2), targets)
        return len(kept) * value, len(kept) * gradient.ravel()  # so that a step of length 1 suits any n

    options = {"maxiter": max_iter, "ftol": 1e-6, "gtol": 1e-6}
    result = minimize(objective, start.ravel(), jac=True, method="L-BFGS-B", options=options)
    if result.status == 1:
        warnings.warn(f"Sammon's mapping stopped at max_iter={max_iter}.", ConvergenceWarning, stacklevel=2)
    return scale * result.x.reshape(-1, 2)[place]
