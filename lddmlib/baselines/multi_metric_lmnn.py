"""LMNN with one metric for each group of training rows (Weinberger and Saul, 2008 and 2009)."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.frozen import FrozenEstimator

from lddmlib.arrays import Floats, Ints
from lddmlib.baselines._linear import row_order
from lddmlib.baselines._margin import minimise, whitened_problem
from lddmlib.baselines._neighbour_vote import Measured, NeighbourVote
from lddmlib.baselines._scatter import centred, standard_frame
from lddmlib.baselines._shrinkage import Shrinkage, blend, class_shrinkage, resolve_shrinkage
from lddmlib.baselines.lmnn import LMNN
from lddmlib.copies import distinct_rows
from lddmlib.neighbours import blocks, round_off, squared_distances
from lddmlib.resources import refuse_if_too_large
from lddmlib.validation import (
    cap_wild_cells,
    check_count,
    check_number,
    check_one_query,
    check_training_data,
)

MOST_CLASSES = 500  # that get a metric each


class MultiMetricLMNN(NeighbourVote):
    """k-NN in which the distance to a training row is measured by the metric of that row's group.

    All the metrics minimise one LMNN loss together; the shared margin makes their scales comparable.
    They start as copies of LMNN's metric. For n rows, d features and g groups, with r = min(n, d), a joint
    step takes O(gnr² + n_impostors r) time and O(gnr) memory.

    Parameters
    ----------
    n_neighbors : int, default=3
        Targets of each training row, and voters for each query. Rows tied for the last place share it.
        The default is the paper's.
    n_clusters : int, optional
        Group the rows by k-means under LMNN's metric. The default is one group for each class, which is
        refused beyond 500 classes.
    n_steps : int, default=50
        Most joint steps. The metrics overfit if they run to the optimum, so this is a regulariser
        and reaching it is no failure; 0 gives LMNN. The default is ours.
    push : float in (0, 1], default=0.5
        μ, the weight of the push against the pull, as in `LMNN`.
    tol : float, default=1e-4
        Stop when a round of steps changes the loss by less than this share.
    max_iter : int, default=2000
        Limit on the steps towards the shared start; unused with `start`.
    random_state : int, RandomState or None, default=0
        Seeds k-means; unused without `n_clusters`. None draws a fresh seed, so fits may differ.
    start : LMNN or FrozenEstimator, optional
        Learns the shared start. To reuse an LMNN that is already fitted, pass
        `sklearn.frozen.FrozenEstimator(lmnn)`. The default is an LMNN with the settings above.
    shrinkage : float in [0, 1] or "auto", default="auto"
        Moves the shared metric as in `LMNN`, and each group's as far towards it; 0 is the published method.
        Beyond ten groups, "auto" moves theirs at least 1 − 10/groups of the way.

    Attributes
    ----------
    groups_ : ndarray of shape (n_samples,)
        Each training row's position in the result of `local_metric`.
    n_iter_ : int
        Steps made towards the shared start.
    shrinkage_ : float
        The shrinkage used.

    Examples
    --------
    >>> X = [[0, 0], [0, 1], [1, 0], [4, 4], [4, 5], [5, 4]]
    >>> model = MultiMetricLMNN().fit(X, list("aaabbb"))
    >>> model.predict([[1, 1], [5, 5]]).tolist()
    ['a', 'b']
    >>> model.local_metric([1, 1]).shape
    (2, 2, 2)
    """

    def __init__(
        self,
        *,
        n_neighbors: int = 3,
        n_clusters: int | None = None,
        n_steps: int = 50,
        push: float = 0.5,
        tol: float = 1e-4,
        max_iter: int = 2000,
        random_state: int | np.random.RandomState | None = 0,
        start: LMNN | FrozenEstimator | None = None,
        shrinkage: Shrinkage = "auto",
    ):
        self.n_neighbors = n_neighbors
        self.n_clusters = n_clusters
        self.n_steps = n_steps
        self.push = push
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state
        self.start = start
        self.shrinkage = shrinkage

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn one LMNN metric, then let each group's copy of it go its own way. Returns self.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The training rows.
        y : array-like of shape (n_samples,)
            Their classes.
        """
        rows, classes = check_training_data(self, X, y)
        self._voter_labels = classes
        rows = cap_wild_cells(rows)
        s = self.shrinkage_ = resolve_shrinkage(self.shrinkage, rows, classes)
        k = self.n_neighbors_ = check_count("n_neighbors", self.n_neighbors)
        push = check_number("push", self.push, 0, 1, above=True)
        tol = check_number("tol", self.tol, 0)
        n_steps = check_count("n_steps", self.n_steps, 0)
        self._check_size(*rows.shape)
        lmnn = self._fit_start(rows)
        self.n_iter_ = lmnn.n_iter_

        # LMNN's own problem, and its solution as a map of the whitened rows.
        kept, stand_in = distinct_rows(rows, classes, keep_all=self.shrinkage == 0)
        order = row_order(rows[kept], classes[kept])
        distinct = rows[kept][order]
        labels = classes[kept][order]
        self._centre = distinct.mean(axis=0)
        Z, T = standard_frame(distinct, s)
        problem, white = whitened_problem(distinct, Z, labels, k, push, s)
        mapped = centred(distinct) @ lmnn.components_[: len(T)].T  # any further rows are zero
        shared = np.linalg.lstsq(Z @ white, mapped)[0].T

        # Each group starts from that map. Equal rows that were kept are one row of the problem.
        groups = labels if self.n_clusters is None else self._cluster(mapped)
        self.groups_ = groups[np.argsort(order)][stand_in]
        problem = problem._replace(groups=groups[np.cumsum(problem.counts) - 1])
        starts = np.repeat(shared[None], groups.max() + 1, axis=0)
        maps, _, _ = minimise(starts, problem, tol, n_steps)

        s = resolve_shrinkage(self.shrinkage, distinct, labels, least=class_shrinkage(len(maps)))
        self._maps = blend(maps, starts, s) @ white @ T
        self._mapped = [(rows[self.groups_ == g] - self._centre) @ L.T for g, L in enumerate(self._maps)]
        return self

    def local_metric(self, x: Any) -> Floats:
        """Return the matrices P_g, shape (n_groups, d, d), that measure distances from the query x.

        The squared distance to training row j is (x − x_j)ᵀ P_g (x − x_j), with g = `groups_[j]`.
        The metrics belong to the training rows, so every query gets the same ones.
        """
        check_one_query(self, x)
        return self._maps.mT @ self._maps

    def _check_size(self, n: int, d: int) -> None:
        """Refuse, before any work is done, more metrics than time or memory allows."""
        n_groups = len(self.classes_) if self.n_clusters is None else self.n_clusters
        check_count("n_clusters", n_groups)
        remedy = "Set n_clusters to fewer groups, or use LMNN."
        if self.n_clusters is None and n_groups > MOST_CLASSES:
            raise ValueError(
                f"MultiMetricLMNN learns a metric for each class, up to {MOST_CLASSES} classes; "
                f"y has {n_groups:,}. {remedy}"
            )
        r = min(n, d)  # L-BFGS remembers 20 sets of r × r maps
        refuse_if_too_large(8 * n_groups * r * (3 * n + 25 * r + d), remedy)

    def _fit_start(self, rows: Floats) -> LMNN | FrozenEstimator:
        """The fitted LMNN from whose metric all groups start."""
        start = self.start
        if start is None:
            shared = "n_neighbors", "push", "tol", "max_iter", "shrinkage"
            start = LMNN(**{name: getattr(self, name) for name in shared})
        if not isinstance(start.estimator if isinstance(start, FrozenEstimator) else start, LMNN):
            raise ValueError(f"start must be an LMNN, or a fitted one in a FrozenEstimator; got {start!r}.")
        lmnn = clone(start).fit(rows, self._voter_labels)
        if (seen := lmnn.n_features_in_) != rows.shape[1]:
            raise ValueError(f"start was fitted on {seen} features, but X has {rows.shape[1]}.")
        return lmnn

    def _cluster(self, mapped: Floats) -> Ints:
        """Each row's group, numbered without gaps, by k-means under the shared metric."""
        seed = np.random.RandomState() if self.random_state is None else self.random_state
        clusters = KMeans(self.n_clusters, random_state=seed).fit_predict(mapped)
        return np.unique(clusters, return_inverse=True)[1]

    def _measure(self, queries: Floats) -> Measured:
        """The distance to a row is measured by the map of that row's group."""
        for part in blocks(len(queries), len(self.groups_), at_least=32):
            views = (queries[part] - self._centre) @ self._maps.mT  # the queries as each group sees them
            distances = np.empty((views.shape[1], len(self.groups_)))
            for group, members in enumerate(self._mapped):
                distances[:, self.groups_ == group] = squared_distances(views[group], members)
            yield distances, round_off(views).max(axis=0)
