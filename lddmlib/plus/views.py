"""The two ways in which LDDMPlus looks at a table: feature by feature, and along any direction.

A view is a distance, a kernel that turns it into a similarity, and a step that learns the metric.
It works on points `stretch(z, root)`, where z is a warped row and the metric is root rootᵀ.
A diagonal root is kept as a vector, so that a wide table needs no d × d matrix.
"""

import numpy as np
from numba import njit

from lddmlib.arrays import Floats
from lddmlib.baselines._scatter import pair_scatter
from lddmlib.neighbours import squared_distances

MAX_STEP = 5.0  # no weight grows or shrinks by more than this ratio, before the step is lengthened
STEP_LENGTH = 1.5
PRIOR_FEATURES = 100  # beyond this the prior is shared out, or it would drown a wide table's evidence


class AxisView:
    """Manhattan distance with a weight per feature. Suits thresholds, codes, counts and useless features."""

    rank_share = 0.5
    start_distance = 1.0  # between two typical rows, before any learning

    def distances(self, points: Floats, focals: Floats) -> Floats:
        """Manhattan distances, shape (n_points, n_focals)."""
        return manhattan(points, np.ascontiguousarray(focals.T))

    def similarities(self, points: Floats, focals: Floats) -> Floats:
        """Laplace's kernel between each point and each focal sample."""
        distances = self.distances(points, focals)
        return np.exp(np.negative(distances, out=distances), out=distances)

    def kernel_and_slope(self, points: Floats) -> tuple[Floats, Floats]:
        """The kernel among the points, and its derivative with respect to the distance."""
        kernel = self.similarities(points, points)
        return kernel, -kernel

    def gradients(self, at: Floats, focals: Floats, weights: Floats) -> Floats:
        """The gradient of Σ_i weights[i] kernel(x, x_i) at some points; shape (n, n_classes, d)."""
        similarity = self.similarities(at, focals)
        sides = (np.sign(theirs - ours[:, None]) for ours, theirs in zip(at.T, focals.T, strict=True))
        return np.stack([(similarity * side) @ weights for side in sides], axis=2)

    def step(self, root: Floats, points: Floats, seen: Floats, expected: Floats, prior: float) -> Floats:
        """A better root, given weights on pairs of points; `evidence.learn_metric` explains them."""
        columns = np.ascontiguousarray(points.T)
        push, pull = (absolute_scatter(pairs, columns) for pairs in (seen, expected))
        return root * _ratios(push, pull, prior, root) ** STEP_LENGTH


class SmoothView:
    """Euclidean distance with a weight per feature, under Matérn's 3/2 kernel. It serves wide tables."""

    rank_share = 0.0
    start_distance = 2.0

    def distances(self, points: Floats, focals: Floats) -> Floats:
        """Euclidean distances, shape (n_points, n_focals). Round-off can make a square slightly negative."""
        squares = squared_distances(points, focals)
        return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)

    def similarities(self, points: Floats, focals: Floats) -> Floats:
        """Matérn's kernel (1 + r) exp(−r), at the distance r between each point and each focal sample."""
        distances = self.distances(points, focals)
        return (1 + distances) * np.exp(-distances)

    def kernel_and_slope(self, points: Floats) -> tuple[Floats, Floats]:
        """The slope is with respect to the squared distance, which is what this metric scales."""
        distances = self.distances(points, points)
        decay = np.exp(-distances)
        return (1 + distances) * decay, decay / -2

    def gradients(self, at: Floats, focals: Floats, weights: Floats) -> Floats:
        """As for `AxisView`. The kernel's gradient is exp(−r) (x_i − x), so the sum is two matrix products."""
        pull = np.exp(-self.distances(at, focals))
        moments = pull @ (weights[:, :, None] * focals[:, None, :]).reshape(len(focals), -1)
        return moments.reshape(len(at), -1, at.shape[1]) - (pull @ weights)[:, :, None] * at[:, None, :]

    def step(self, root: Floats, points: Floats, seen: Floats, expected: Floats, prior: float) -> Floats:
        """As for `AxisView`. `push` and `pull` are the diagonals of `pair_scatter`.

        The metric's weights are the squares of the root, so the root moves by half the power.
        """
        push, pull = (
            2 * (pairs.sum(axis=1) @ points**2 - (points * (pairs @ points)).sum(axis=0))
            for pairs in (seen, expected)
        )
        return root * _ratios(push, pull, prior, root**2) ** (STEP_LENGTH / 2)


class RotatedView(SmoothView):
    """The smooth view with a full Mahalanobis matrix. Suits smooth classes and correlated features."""

    towards_diagonal = 10.0  # a rotation has d² numbers to fit noise with, so it needs more evidence
    towards_euclidean = 0.3

    def step(self, root: Floats, points: Floats, seen: Floats, expected: Floats, prior: float) -> Floats:
        """The prior is two Burg divergences: from the metric's own diagonal, and from equal weights."""
        diagonal = (root**2).sum(axis=1)
        strength = prior * (self.towards_diagonal + self.towards_euclidean)
        anchor = prior * (self.towards_diagonal / diagonal + self.towards_euclidean / diagonal.mean())
        push = pair_scatter(points, points, seen) + strength * np.eye(len(root))
        pull = matrix_power(pair_scatter(points, points, expected), 1) + (root * anchor) @ root
        # The eigenvalues of pull^(−1/2) push pull^(−1/2) are "seen over expected", each along its own direction.
        whiten = matrix_power(pull, -0.5)
        ratios, directions = np.linalg.eigh(whiten @ push @ whiten)
        stretched = root @ directions * np.clip(ratios, 1 / MAX_STEP, MAX_STEP) ** (STEP_LENGTH / 2)
        # Symmetric, so that the folds' roots can be averaged.
        return matrix_power(stretched @ stretched.T, 0.5)


View = AxisView | SmoothView


def stretch(rows: Floats, root: Floats) -> Floats:
    """rows @ root, where a vector stands for a diagonal root."""
    return rows * root if root.ndim == 1 else rows @ root


def _ratios(push: Floats, pull: Floats, prior: float, weights: Floats) -> Floats:
    """Seen over expected for each feature, with the Burg divergence from equal weights as prior."""
    prior *= min(PRIOR_FEATURES / len(weights), 1)
    ratios = (np.maximum(push, 0) + prior) / (np.maximum(pull, 0) + prior * weights / weights.mean())
    return np.clip(ratios, 1 / MAX_STEP, MAX_STEP)


def matrix_power(symmetric: Floats, power: float) -> Floats:
    """A power of a symmetric matrix, whose eigenvalues are first raised to just above 0."""
    values, vectors = np.linalg.eigh(symmetric)
    return (vectors * np.maximum(values, 1e-12 * np.abs(values).max()) ** power) @ vectors.T


@njit(nogil=True, fastmath=True)
def absolute_scatter(pairs: Floats, columns: Floats) -> Floats:
    """Σ_ij pairs[i, j] |x_ik − x_jk| for each feature k, given symmetric weights and the points as columns."""
    totals = np.zeros(len(columns))
    for i in range(len(pairs)):
        for k in range(len(columns)):
            total = 0.0
            for j in range(i):
                total += pairs[i, j] * abs(columns[k, i] - columns[k, j])
            totals[k] += 2 * total
    return totals


@njit(nogil=True)
def manhattan(points: Floats, focal_columns: Floats) -> Floats:
    """Σ_k |x_k − x_ik| from each point x to each focal sample i."""
    distances = np.zeros((len(points), focal_columns.shape[1]))
    for row in range(len(points)):
        for k in range(len(focal_columns)):
            value = points[row, k]
            for i in range(focal_columns.shape[1]):
                distances[row, i] += abs(value - focal_columns[k, i])
    return distances
