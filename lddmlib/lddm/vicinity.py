"""The focal vicinity and its scatter (Eq. 3-6)."""

import numpy as np

from lddmlib._neighbours import nearest_mask, round_off, squared_distances
from lddmlib._validation import Bools, Floats, Ints
from lddmlib.lddm.quadratic import scatter_from_moments


def default_sizes(n: int) -> tuple[int, int]:
    """The paper's k1 and k2 for n training rows (§6)."""
    return max(15 * n // 100, 3), max(n // 10, 2)


def focal_vicinity(X: Floats, y: Ints, focal: Ints, k1: int, k2: int) -> tuple[Bools, Bools]:
    """Mark each focal row's k1 nearest classmates and its k2 nearest rows of other classes.

    The focal rows share one class, and X is centred. Both counts are capped at what exists.
    """
    is_classmate = y == y[focal[0]]
    classmates, rivals = np.flatnonzero(is_classmate), np.flatnonzero(~is_classmate)
    to_classmates = squared_distances(X[focal], X[classmates])
    to_classmates[np.arange(len(focal)), np.searchsorted(classmates, focal)] = np.inf  # not itself
    floor = round_off(X[focal])
    same, other = np.zeros((2, len(focal), len(X)), dtype=bool)
    same[:, classmates] = nearest_mask(to_classmates, min(k1, len(classmates) - 1), floor)
    other[:, rivals] = nearest_mask(squared_distances(X[focal], X[rivals]), min(k2, len(rivals)), floor)
    return same, other


def vicinity_scatter(lifted: Floats, focal_rows: Floats, same: Bools, other: Bools, beta: float) -> Floats:
    """X_i L_i X_iᵀ of Eq. 5-6 for each focal row, shape (n_focals, d, d).

    It equals Σ_j w_j (x_j − x_i)(x_j − x_i)ᵀ, so L_i need not be built.
    """
    weights = same - beta * other  # Eq. 4, with 0 outside the vicinity
    return scatter_from_moments(weights @ lifted, focal_rows)
