"""Discriminant adaptive nearest neighbours (DANN), and its iterated form."""

from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.lapack import dtrtri
from scipy.sparse import csc_array

from lddmlib.arrays import Floats, Ints, Size
from lddmlib.baselines._neighbour_vote import Measured
from lddmlib.baselines._per_query import PerQueryClassifier
from lddmlib.baselines._shrinkage import class_shrinkage
from lddmlib.neighbours import (
    RELATIVE_TOLERANCE,
    blocks,
    bulk_centre,
    last_place,
    round_off,
    squared_distances,
    squared_norms,
    weighted_distances,
)
from lddmlib.resources import refuse_if_too_large
from lddmlib.validation import check_choice, check_number, check_one_query


def tricube_weights(distances: Floats, size: int, floor: Floats) -> tuple[Ints, Floats]:
    """Each query's neighbours, and their weights (1 − (d/h)³)³, where h is the d of the last of `size` of them.

    Both have a row for each query, and a query's weights sum to 1. Rows tied for the last place get nothing,
    unless no row is nearer: then they all weigh the same.
    """
    low, high = last_place(distances, size, floor)
    all_tied = distances.min(axis=1, keepdims=True) >= low
    edge = np.where(all_tied, high, np.nextafter(low, -np.inf))
    width = np.count_nonzero(distances <= edge, axis=1).max()  # a query with fewer gets some of weight 0
    near = np.argpartition(distances, width - 1, axis=1)[:, :width]
    squares = np.take_along_axis(distances, near, axis=1)
    # This is (d/h)². Where all rows tie, an infinite h gives each a weight of 1.
    ratio = np.maximum(squares, 0) / np.where(all_tied, np.inf, (low + high) / 2)
    weights = np.where(squares <= edge, 1 - ratio * np.sqrt(ratio), 0) ** 3
    return near, weights / weights.sum(axis=1, keepdims=True)


def neighbourhood_scatters(
    points: Floats, labels: Ints, weights: Floats, n_classes: int, diagonal: bool
) -> tuple[Floats, Floats]:
    """Each query's within-class scatter W (or its diagonal), and H for its between-class scatter B = HᵀH.

    For q queries with m neighbours each, `points` has shape (q, m, d), and `labels` and `weights` (q, m).
    W is the weighted mean of (x − its class's mean)². H has a row for each class: the root of its share of the
    weight, times its mean less the overall mean.
    """
    q, m, d = points.shape
    cells = labels + n_classes * np.arange(q)[:, None]  # a number for each pair of a query and a class
    # This matrix has a row for each cell and a column for each neighbour, so it adds up each cell's neighbours.
    adder = csc_array((weights.ravel(), cells.ravel(), np.arange(q * m + 1)), (q * n_classes, q * m))
    priors = adder.sum(axis=1).reshape(q, -1, 1)
    sums = (adder @ points.reshape(-1, d)).reshape(q, -1, d)
    means = sums / np.maximum(priors, 1e-300)  # a class may have no neighbour
    residuals = means.reshape(-1, d).take(cells, axis=0)
    residuals -= points  # in place, which is faster; the sign is lost in the square
    residuals *= np.sqrt(weights)[:, :, None]
    W = squared_norms(residuals.mT) if diagonal else residuals.mT @ residuals
    return W, np.sqrt(priors) * (means - priors.mT @ means)


def mapped_distances(maps: Floats, queries: Floats, rows: Floats) -> Floats:
    """‖L(x − query)‖² for all rows x, under each query's own map L."""
    # L(x − query) = (L, −L query) · (x, 1), so one matrix product maps many rows for all the queries.
    affine = np.dstack([maps, -maps @ queries[:, :, None]])
    extended = np.column_stack([rows, np.ones(len(rows))])
    parts = blocks(len(rows), len(maps) * maps.shape[1], at_least=64)  # the product stays in the cache
    return np.hstack([squared_norms(extended[part] @ affine.mT) for part in parts])


def metric_factors(W: Floats, H: Floats, epsilon: float) -> Floats:
    """Maps L, shape (q, d + classes, d), with LᵀL = Σ = W⁻¹BW⁻¹ + εW⁻¹.

    Σ is usually written with W^(−1/2), but any factor of W⁻¹ serves, and Cholesky's is the cheapest.
    Σ itself can span twelve orders of magnitude, so distances are taken from L.
    """
    sphere = np.array([dtrtri(factor, lower=True)[0] for factor in np.linalg.cholesky(W)])
    return np.concatenate([np.sqrt(epsilon) * sphere, H @ sphere.mT @ sphere], axis=1)


def leading_axes(centred: Floats, count: int) -> Floats:
    """The leading principal axes, as columns. Equal ones stay together, or round-off would choose among them."""
    _, lengths, axes = np.linalg.svd(centred, full_matrices=False)
    return axes[lengths >= max(lengths[count - 1] * (1 - RELATIVE_TOLERANCE), 1e-9 * lengths[0])].T


class DANN(PerQueryClassifier):
    """k-NN under a metric from a linear discriminant analysis of the rows around each query.

    The neighbourhood shrinks across the local class boundary and stretches along it. The first
    neighbourhood is Euclidean, so standardise the features first. All the work is done at prediction.
    For n rows, d features and c classes, each query and pass costs O(nd(d + c) + d³), or O(ndc) with a
    diagonal W. Memory is O((n + c + d) d), or O((n + c) d) with a diagonal W, since queries go in blocks.

    Parameters
    ----------
    n_neighbors : int or float, default=5
        The rows that vote: a count, or a share of the training rows. The default is the authors'.
    n_iter : int, default=1
        Passes; each finds the neighbourhood again under the latest metric. 5 gives i-DANN.
    neighborhood_size : int, float or None, default=None
        The rows that shape the metric. None is the authors' max(n/5, 50).
    epsilon : float, default=1.0
        The weight ε of directions along the boundary. The default is the authors'.
    diagonal : bool, default=False
        Keep only the diagonal of W, whatever `shrinkage` says.
    ridge : float, default=1e-6
        The share of each feature's overall variance that is added to W. The default is ours.
    shrinkage : float in [0, 1] or "auto", default="auto"
        Pull of W towards its diagonal. 0 is the published method, which fails when a neighbourhood has
        few rows for each feature; with more than n − c features, it first cuts the data to that many
        principal components. "auto" is ours: 0 with five or more neighbours for each feature, and
        otherwise features / neighbours, at most 1. With c > 10 classes it also adds (c − 10) / neighbours
        to the ridge.

    Attributes
    ----------
    n_neighbors_, neighborhood_size_ : int
        The sizes as counts.
    shrinkage_ : float
        The pull that is used; 1 is a diagonal W.
    ridge_ : float
        The ridge that is used.

    References
    ----------
    T. Hastie and R. Tibshirani, "Discriminant adaptive nearest neighbor classification", IEEE TPAMI, 1996.

    Examples
    --------
    >>> X = [[0, 0], [0, 1], [1, 0], [4, 4], [4, 5], [5, 4]]
    >>> model = DANN(1).fit(X, list("aaabbb"))
    >>> model.predict([[1, 1], [5, 5]]).tolist()
    ['a', 'b']
    >>> model.local_metric([1, 1]).shape
    (2, 2)
    """

    def __init__(
        self,
        n_neighbors: Size = 5,
        *,
        n_iter: int = 1,
        neighborhood_size: Size | None = None,
        epsilon: float = 1.0,
        diagonal: bool = False,
        ridge: float = 1e-6,
        shrinkage: float | Literal["auto"] = "auto",
    ):
        self.n_neighbors = n_neighbors
        self.n_iter = n_iter
        self.neighborhood_size = neighborhood_size
        self.epsilon = epsilon
        self.diagonal = diagonal
        self.ridge = ridge
        self.shrinkage = shrinkage

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Store the training rows X and their classes y. Returns self."""
        check_number("epsilon", self.epsilon, 0)
        check_number("ridge", self.ridge, 1e-10)
        check_choice("diagonal", self.diagonal, (True, False))
        rows = self._training_rows(X, y, keep_copies=self.shrinkage == 0)
        self.neighborhood_size_ = self._count("neighborhood_size", max(len(rows) // 5, 50))

        self._varies = np.ptp(rows, axis=0) > 0
        self._varies[0] |= not self._varies.any()  # identical rows keep one axis, which measures nothing
        rows = rows[:, self._varies]
        self.shrinkage_ = self._resolve_shrinkage(rows.shape[1])
        self._is_diagonal = self.shrinkage_ == 1
        self.ridge_ = self.ridge
        if self.shrinkage == "auto":
            # Each class's mean uses up one of the neighbours, and only those left over can estimate W.
            c = len(self.classes_)
            self.ridge_ += class_shrinkage(c) * c / self.neighborhood_size_

        self._centre = bulk_centre(rows)
        rows = rows - self._centre
        most = max(len(rows) - len(self.classes_), 1)  # the highest rank that a within-class scatter can have
        is_singular = self.shrinkage_ == 0 and rows.shape[1] > most
        self._axes = leading_axes(rows, most) if is_singular else None
        self._rows = rows if self._axes is None else rows @ self._axes
        if not self._is_diagonal:
            refuse_if_too_large(64 * self._rows.shape[1] ** 2, "A full W is d × d: set diagonal=True.")
        # W is taken on features of unit variance, so that one ridge suits them all.
        self._spread = np.where(np.ptp(self._rows, axis=0) > 0, self._rows.std(axis=0), 1)
        self._standard = np.ascontiguousarray(self._rows / self._spread)
        return self

    def local_metric(self, x: ArrayLike) -> Floats:
        """Return the (d, d) matrix Σ under which the query x finds its voters, in the input features."""
        W, H = self._adapt(check_one_query(self, x))[0]
        W = np.diag(W[0])[None] if self._is_diagonal else W
        L = metric_factors(self._steadied(W), H, self.epsilon)[0] / self._spread
        L = L if self._axes is None else L @ self._axes.T
        metric = np.zeros((self.n_features_in_, self.n_features_in_))
        metric[np.ix_(self._varies, self._varies)] = L.T @ L
        return metric

    def _resolve_shrinkage(self, d: int) -> float:
        """The pull of W towards its diagonal, for d features that vary."""
        if self.shrinkage == "auto":
            size = self.neighborhood_size_
            shrinkage = 0.0 if size >= 5 * d else min(d / size, 1.0)
        else:
            shrinkage = check_number("shrinkage", self.shrinkage, 0, 1)
        return 1.0 if self.diagonal else shrinkage

    def _adapted_distances(self, queries: Floats) -> Measured:
        """Each query in a block holds its n distances, its scatters, its map and its neighbours."""
        n, d = self._rows.shape
        height = len(self.classes_) + (1 if self._is_diagonal else d)
        for part in blocks(len(queries), n + (2 * height + self.neighborhood_size_) * d):
            yield self._adapt(queries[part])[1:]

    def _adapt(self, queries: Floats) -> tuple[tuple[Floats, Floats], Floats, Floats]:
        """Each query's last W and H (of features with unit variance), its distances, and their round-off."""
        queries = queries[:, self._varies] - self._centre
        queries = queries if self._axes is None else queries @ self._axes
        distances = squared_distances(queries, self._rows)
        floor = round_off(queries)
        for _ in range(self.n_iter):
            near, weights = tricube_weights(distances, self.neighborhood_size_, floor)
            points = self._standard.take(near, axis=0)
            W, H = neighbourhood_scatters(
                points, self._labels[near], weights, len(self.classes_), self._is_diagonal
            )
            distances, floor = self._distances(queries / self._spread, W, H)
        return (W, H), distances, floor

    def _steadied(self, W: Floats) -> Floats:
        """W, shrunk towards its diagonal, plus the ridge."""
        steadied = (1 - self.shrinkage_) * W
        f = np.arange(W.shape[2])
        steadied[:, f, f] = W[:, f, f] + self.ridge_
        return steadied

    def _distances(self, queries: Floats, W: Floats, H: Floats) -> tuple[Floats, Floats]:
        """(x − query)ᵀΣ(x − query) for all rows x, and its round-off."""
        if self._is_diagonal:  # W⁻¹ only weighs the features, so no d × d matrix is needed
            variances = W + self.ridge_
            maps = H / variances[:, None]
            weights = self.epsilon / variances
        else:
            maps = metric_factors(self._steadied(W), H, self.epsilon)
        distances = mapped_distances(maps, queries, self._standard)  # it subtracts before it squares
        floor = 1e-24 * squared_norms(maps).sum(axis=1) * (1 + squared_norms(queries))
        if self._is_diagonal:
            distances += weighted_distances(queries, self._standard, weights)
            floor += 1e-14 * (weights * queries**2).sum(axis=1)
        return distances, floor
