"""Information-theoretic metric learning (Davis, Kulis, Jain, Sra and Dhillon, 2007)."""

from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import pdist
from sklearn.utils import check_random_state

from lddmlib._wide import MOST_FEATURES, is_wide
from lddmlib.arrays import Floats, Ints
from lddmlib.baselines._lbfgs import descend, new_memory
from lddmlib.baselines._linear import GlobalMetric, leading_rows, principal_axes, warn_at_limit
from lddmlib.baselines._scatter import centred
from lddmlib.baselines._shrinkage import Shrinkage, blend, resolve_shrinkage
from lddmlib.copies import number_points
from lddmlib.neighbours import squared_norms
from lddmlib.resources import progress, refuse_if_too_large
from lddmlib.validation import cap_wild_cells, check_count, check_number, check_training_data

ROWS_FOR_BOUNDS = 500  # their 124,750 distances fix two percentiles well enough
MOST_DEFAULT_PAIRS = 1_000_000  # 223 classes


def distance_bounds(X: Floats, random: np.random.RandomState) -> Floats:
    """u and ℓ: the 5th and 95th percentiles of the squared distances between distinct rows."""
    distinct = np.unique(X, axis=0)
    if len(distinct) == 1:
        return np.zeros(2)
    return np.percentile(pdist(random.permutation(distinct)[:ROWS_FOR_BOUNDS], "sqeuclidean"), [5, 95])


def draw_pairs(X: Floats, count: int, random: np.random.RandomState) -> Ints:
    """Draw `count` pairs of row numbers, and drop those of length zero."""
    first = random.randint(len(X), size=count)
    second = (first + random.randint(1, len(X), size=count)) % len(X)  # any row but the first
    point = number_points(X)
    return np.column_stack([first, second])[point[first] != point[second]]


def violations(squares: Floats, signs: Floats, bounds: Floats) -> Floats:
    """Each pair's squared distance over its bound if it is on the wrong side of it, and otherwise 1."""
    return np.where(signs * (squares - bounds) > 0, squares / bounds, 1.0)


def divergence(
    L: Floats, prior: Floats, deltas: Floats, signs: Floats, bounds: Floats, gamma: float
) -> tuple[float, Floats]:
    """ITML's objective at P = LᵀL, up to a constant, and its gradient in L. `prior` is P₀⁻¹.

    For a given P the best slack moves a violated bound just to the pair's distance. What remains is
    tr(P P₀⁻¹) − log det P + γ Σ (t − log t − 1), with t from `violations`: smooth and unconstrained.
    """
    mapped = deltas @ L.T
    squares = squared_norms(mapped)
    t = violations(squares, signs, bounds)
    value = np.vdot(L @ prior, L) - 2 * np.linalg.slogdet(L)[1] + gamma * np.sum(t - np.log(t) - 1)
    forces = gamma * (t - 1) / squares  # the dual variables of the paper's Algorithm 1, with their signs
    return value, 2 * (L @ prior - np.linalg.inv(L).T + (mapped.T * forces) @ deltas)


def solve(
    deltas: Floats, signs: Floats, bounds: Floats, gamma: float, tol: float, max_iter: int
) -> tuple[Floats, int, bool]:
    """Minimise `divergence` from the identity prior. Returns L, the steps made and whether they sufficed."""
    # Similar pairs that are too long shrink the metric most. Undoing that first evens out the curvature.
    excess = np.maximum(1 / bounds - 1 / squared_norms(deltas), 0) * (signs > 0)
    stiffness = np.eye(deltas.shape[1]) + gamma * (deltas.T * excess) @ deltas
    T = np.linalg.inv(np.linalg.cholesky(stiffness))
    objective = partial(
        divergence, prior=T @ T.T, deltas=deltas @ T.T, signs=signs, bounds=bounds, gamma=gamma
    )
    L, n_iter = np.eye(len(T)), 0
    for new_L in progress(descend(objective, L, new_memory()), "ITML's steps"):
        change = np.linalg.norm(new_L - L)
        L = new_L
        n_iter += 1
        if change <= tol * np.linalg.norm(L):
            break
        if n_iter == max_iter:
            return L @ T, n_iter, False
    return L @ T, n_iter, True


class ITML(GlobalMetric):
    """Stay close to Euclidean distance while keeping similar pairs near and dissimilar pairs far.

    Minimises the LogDet divergence of P = LᵀL from the identity, subject to δᵀPδ ≤ u on similar
    pairs and δᵀPδ ≥ ℓ on dissimilar ones, with slack. The paper projects on one pair at a
    time; L-BFGS reaches the same optimum in far fewer passes. For n rows and d features, with
    r = min(n, d), a step takes O(n_pairs r² + r³) time. The map is d × d, so d is limited to 10,000.

    Parameters
    ----------
    gamma : float, default=1.0
        The price of slack; larger values enforce the bounds harder. The authors tune it.
    n_pairs : int, optional
        Random pairs to constrain. The default is the authors' 20 n_classes², which is refused
        beyond a million pairs (223 classes).
    tol : float, default=1e-6
        Stop when a step changes the map by less than this share.
    max_iter : int, default=5000
        Limit on the steps.
    random_state : int, RandomState or None, default=0
        Draws the pairs. None draws a fresh seed, so fits differ.
    shrinkage : float in [0, 1] or "auto", default="auto"
        How far to move towards the prior; 0 is the published method. "auto" is 0 if rows are plenty.

    Attributes
    ----------
    components_ : ndarray of shape (n_features, n_features)
        The map L, its rows ordered by the variance that they give the training data.
    pairs_ : ndarray of shape (n_pairs, 2)
        Row numbers of the constrained pairs, less any of length zero.
    bounds_ : ndarray of shape (2,)
        u and ℓ, as squared distances.
    n_iter_ : int
        Steps made.
    shrinkage_ : float
        The shrinkage used.

    Examples
    --------
    >>> X = [[0, 0], [0, 4], [0, 8], [1, 2], [1, 6], [1, 10]]  # only the first feature matters
    >>> P = ITML().fit(X, list("aaabbb")).get_mahalanobis_matrix()
    >>> bool(P[0, 0] > P[1, 1])
    True
    """

    def __init__(
        self,
        *,
        gamma: float = 1.0,
        n_pairs: int | None = None,
        tol: float = 1e-6,
        max_iter: int = 5000,
        random_state: int | np.random.RandomState | None = 0,
        shrinkage: Shrinkage = "auto",
    ):
        self.gamma = gamma
        self.n_pairs = n_pairs
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state
        self.shrinkage = shrinkage

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Draw pairs of the rows X, whose classes are y, and learn the metric from them. Returns self."""
        rows, labels = check_training_data(self, X, y)
        rows = cap_wild_cells(rows)
        count = self._count_pairs(*rows.shape)
        s = self.shrinkage_ = resolve_shrinkage(self.shrinkage, rows, labels)
        fresh = self.random_state is None  # check_random_state would draw from NumPy's global generator
        random = np.random.RandomState() if fresh else check_random_state(self.random_state)
        self.pairs_ = draw_pairs(rows, count, random)
        self.bounds_ = distance_bounds(rows, random)
        # Outside the span of a wide table's rows no pair pulls, so there the metric stays Euclidean.
        basis = np.linalg.qr(centred(rows).T, mode="complete")[0] if is_wide(rows) else None
        inside = rows if basis is None else centred(rows) @ basis[:, : len(rows)]
        L = self._learn(inside, labels, s)
        if basis is not None:
            L = np.vstack([L @ basis.T[: len(L)], basis.T[len(L) :]])
        self.components_ = leading_rows(L, len(L))
        return self

    def _learn(self, X: Floats, labels: Ints, s: float) -> Floats:
        """The map of the rows X that `pairs_` and `bounds_` ask for, moved by s towards the identity."""
        gamma = check_number("gamma", self.gamma, 0, above=True)
        tol = check_number("tol", self.tol, 0)
        max_iter = check_count("max_iter", self.max_iter)
        first, second = self.pairs_.T
        similar = labels[first] == labels[second]
        signs = np.where(similar, 1.0, -1.0)  # +1 for an upper bound, and −1 for a lower one
        bounds = self.bounds_[np.where(similar, 0, 1)]
        L, self.n_iter_, settled = solve(X[first] - X[second], signs, bounds, gamma, tol, max_iter)
        if not settled:
            warn_at_limit(self)
        return principal_axes(blend(L, np.eye(len(L)), s), X)

    def _count_pairs(self, n: int, d: int) -> int:
        """The pairs to draw, once the fit is known to be within the limits."""
        if d > MOST_FEATURES:
            raise ValueError(
                f"ITML's map has a row and a column for each feature, so it takes at most {MOST_FEATURES:,} "
                f"features; X has {d:,}. Put sklearn.decomposition.PCA before it."
            )
        count = 20 * len(self.classes_) ** 2 if self.n_pairs is None else check_count("n_pairs", self.n_pairs)
        if self.n_pairs is None and count > MOST_DEFAULT_PAIRS:
            raise ValueError(
                f"With {len(self.classes_):,} classes, ITML's default of 20 × classes² is {count:,} pairs, and the "
                f"limit is {MOST_DEFAULT_PAIRS:,}. Set n_pairs, to 100_000 for example, or use LFDA."
            )
        n_bytes = 8 * (count * (4 * min(n, d) + 10) + 5 * d * d)
        refuse_if_too_large(n_bytes, "Lower n_pairs, or put sklearn.decomposition.PCA before ITML.")
        return count
