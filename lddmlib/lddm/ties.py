"""On gridded data, many distances and eigenvalues are equal. Round-off must not choose among them."""

import numpy as np

from lddmlib.arrays import Bools, Floats, Ints
from lddmlib.neighbours import NORM_TOLERANCE, RELATIVE_TOLERANCE, round_off

EIGENVALUE_TOLERANCE = 1e-12  # of the largest; closer than this, two eigenvalues are equal
NEGLIGIBLE = 1e-8  # a share of a sum of eigenvalues, or of a metric's largest weight


def exact_zeros(squares: Floats, focal_rows: Floats) -> Floats:
    """Set the squared distances from each centred focal row to its copies to 0, in place."""
    np.copyto(squares, 0, where=squares <= round_off(focal_rows)[:, None])
    return squares


def exceeds(energy: Floats, limit: Floats, total: Floats) -> Bools:
    """Whether a sum of eigenvalues is above a limit by more than round-off in their `total`."""
    return energy > limit + NEGLIGIBLE * total


def scatter_noise(weights: Floats, norms: Floats) -> Floats:
    """The round-off to allow in each scatter, whose terms may cancel to nothing."""
    return NORM_TOLERANCE * (np.abs(weights) @ norms)


def equalise(eigenvalues: Floats, noise: Floats) -> Floats:
    """Make the eigenvalues that differ only by round-off exactly equal. Each row ascends, and has its `noise`."""
    slack = np.maximum(EIGENVALUE_TOLERANCE * np.abs(eigenvalues).max(axis=1), noise)[:, None]
    values = np.where(np.abs(eigenvalues) <= slack, 0, eigenvalues)
    starts_a_group = np.diff(values, prepend=-np.inf) > slack
    return np.maximum.accumulate(np.where(starts_a_group, values, -np.inf), axis=1)


def weigh_equals_alike(eigenvalues: Floats, weights: Floats) -> Floats:
    """Give equal eigenvalues the largest of their weights, since any rotation of their eigenvectors is as good."""
    starts_a_group = (np.diff(eigenvalues, prepend=-np.inf) > 0).ravel()
    largest = np.maximum.reduceat(weights.ravel(), np.flatnonzero(starts_a_group))
    return largest[starts_a_group.cumsum() - 1].reshape(weights.shape)


def metric_scales(weights: Floats) -> Floats:
    """The size of each metric, for its allowance for round-off: the least of its weights that is not negligible."""
    counts = weights >= NEGLIGIBLE * weights.max(axis=1, keepdims=True)
    return weights.min(axis=1, where=counts, initial=np.inf)


def rank(squares: Floats, focal: Ints, norms: Floats, scales: Floats, width: int) -> tuple[Floats, Ints]:
    """Return the squared distances and the numbers of each focal sample's `width` nearest rows, itself first.

    Each distance is less its tolerance, so that a row as near as a query counts as inside the query's clique.
    `squares` has the squared distances to all training rows, and is overwritten.
    """
    if width > len(norms):  # one more row, farther than any query, so that every query has its place
        squares = np.column_stack([squares, np.full(len(focal), np.finfo(float).max / 2)])
    squares[np.arange(len(focal)), focal] = -1e300  # it comes before its own copies
    nearest = np.argpartition(squares, width - 1, axis=1)[:, :width]
    rows = nearest % len(norms)
    radii = np.take_along_axis(squares, nearest, axis=1) * (1 - RELATIVE_TOLERANCE)
    radii -= NORM_TOLERANCE * scales[:, None] * (norms[rows] + norms[focal, None])
    order = np.argsort(radii, axis=1)
    return np.take_along_axis(radii, order, axis=1), np.take_along_axis(rows, order, axis=1)
