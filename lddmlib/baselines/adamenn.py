"""Adaptive metric nearest neighbours (ADAMENN), and its iterated form."""

from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from lddmlib.arrays import Floats, Size
from lddmlib.baselines._discrepancies import Discrepancies
from lddmlib.baselines._neighbour_vote import Measured
from lddmlib.baselines._per_query import PerQueryClassifier
from lddmlib.baselines._shrinkage import class_shrinkage
from lddmlib.neighbours import (
    blocks,
    bulk_centre,
    nearest_shares,
    pairs,
    round_off,
    squared_distances,
    weighted_distances,
)
from lddmlib.validation import check_number, check_one_query


def feature_weights(mean_discrepancy: Floats, gain: float) -> Floats:
    """w_f ∝ exp(c·R_f), where the relevance R_f is max r̄ − r̄_f. Scaled by the largest, against overflow."""
    scores = np.exp(-gain * (mean_discrepancy - mean_discrepancy.min(axis=-1, keepdims=True)))
    return scores / scores.sum(axis=-1, keepdims=True)


class ADAMENN(PerQueryClassifier):
    """k-NN that weights each feature by how well it alone predicts the classes around the query.

    The metric is diagonal and starts from equal weights, so standardise the features first.
    For n rows, d features and c classes, fitting costs O(n²d + nc), and the first pass O(nd) a query.
    Every later pass costs K0/n of a fit for each query: i-ADAMENN is slow on thousands of rows.

    Sizes are counts (int) or shares of the training rows (float). The defaults are those of the
    R package DistanceLearning, but for our least K2.

    Parameters
    ----------
    n_neighbors : int or float, default=3
        The rows that vote.
    n_iter : int, default=1
        Passes; each finds all its neighbourhoods under the latest weights. 5 gives i-ADAMENN.
    K0 : int, float or None, default=None
        The rows around the query at which relevance is measured. None is max(0.1n, 20).
    K1 : int or float, default=3
        The neighbours that give the class shares at such a row, itself included. At most K2.
    K2 : int, float or None, default=None
        The neighbours from which each feature's strip is cut. None is max(0.15n, 2·K1).
    L : int, float or None, default=None
        The rows in a strip, at most K2. None is K2/2.
    gain : float or "auto", default="auto"
        The authors' c: how sharply relevance turns into weight. 0 gives Euclidean k-NN. "auto" is the usual 5
        up to ten classes. Beyond that it is 50 / classes, which is ours: the discrepancies grow with the
        number of classes, and a gain of 5 would put all the weight on a feature or two.

    Attributes
    ----------
    n_neighbors_, K0_, K1_, K2_, L_ : int
        The sizes as counts.
    gain_ : float
        The gain that is used.

    References
    ----------
    C. Domeniconi, J. Peng and D. Gunopulos, "Locally adaptive metric nearest-neighbor classification",
    IEEE TPAMI, 2002.

    Examples
    --------
    >>> X = [[0, 0], [0, 1], [1, 0], [4, 4], [4, 5], [5, 4]]
    >>> model = ADAMENN(1).fit(X, list("aaabbb"))
    >>> model.predict([[1, 1], [5, 5]]).tolist()
    ['a', 'b']
    >>> model.local_metric([1, 1]).shape
    (2, 2)
    """

    def __init__(
        self,
        n_neighbors: Size = 3,
        *,
        n_iter: int = 1,
        K0: Size | None = None,
        K1: Size = 3,
        K2: Size | None = None,
        L: Size | None = None,
        gain: float | Literal["auto"] = "auto",
    ):
        self.n_neighbors = n_neighbors
        self.n_iter = n_iter
        self.K0 = K0
        self.K1 = K1
        self.K2 = K2
        self.L = L
        self.gain = gain

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Measure every feature's relevance at every row of X, which is all that the first pass needs. Returns self."""
        rows = self._training_rows(X, y, keep_copies=False)
        usual = 5 * (1 - class_shrinkage(len(self.classes_)))
        self.gain_ = check_number("gain", usual if self.gain == "auto" else self.gain, 0)
        self.K0_ = self._count("K0", max(len(rows) // 10, 20))
        self.K2_ = self._count("K2", max(15 * len(rows) // 100, 2 * self._count("K1")))
        self.K1_ = min(self._count("K1"), self.K2_)
        self.L_ = min(self._count("L", max(self.K2_ // 2, 1)), self.K2_)
        self._centre = bulk_centre(rows)
        self._rows = rows - self._centre
        self._discrepancies = Discrepancies(self._rows, self._labels, self.K1_, self.K2_, self.L_)
        return self

    def local_metric(self, x: ArrayLike) -> Floats:
        """Return the diagonal (d, d) matrix of the query's feature weights, which sum to 1."""
        return np.diag(self._weights(check_one_query(self, x) - self._centre)[0])

    def _adapted_distances(self, queries: Floats) -> Measured:
        """The blocks are small enough for the discrepancies of all their queries' probes to stay in the cache."""
        for part in blocks(len(queries), max(len(self._rows), self.K0_ * self.n_features_in_), at_least=32):
            centred = queries[part] - self._centre
            yield self._distances(centred, self._weights(centred))

    def _distances(self, queries: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """The squared distances to all rows under each query's own weights, and their round-off."""
        return weighted_distances(queries, self._rows, weights), round_off(queries * np.sqrt(weights))

    def _weights(self, queries: Floats) -> Floats:
        """Each query's feature weights, from the mean discrepancy over the K0 rows around it: its probes."""
        shares = nearest_shares(squared_distances(queries, self._rows), self.K0_, round_off(queries))
        weights = feature_weights(shares @ self._discrepancies.first_pass / self.K0_, self.gain_)
        moving = np.arange(len(queries))  # the queries whose weights still change
        for _ in range(self.n_iter - 1):
            before = weights[moving]
            distances, floor = self._distances(queries[moving], before)
            shares = nearest_shares(distances, self.K0_, floor)
            owners, probes = pairs(shares > 0)  # each probe, and the query that it serves
            r = self._discrepancies(probes, owners, before) * shares[owners, probes, None]
            sums = np.add.reduceat(r, np.searchsorted(owners, np.arange(len(moving))))  # by query
            weights[moving] = feature_weights(sums / self.K0_, self.gain_)
            moving = moving[(weights[moving] != before).any(axis=1)]  # weights that repeat stay for good
            if not len(moving):
                break
        return weights
