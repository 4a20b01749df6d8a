"""Metric learning from similar and dissimilar pairs (Xing, Ng, Jordan and Russell, 2002)."""

import numpy as np

from lddmlib.arrays import Floats, Ints
from lddmlib.baselines._linear import SupervisedMetric, principal_axes, warn_at_limit
from lddmlib.baselines._scatter import pair_scatter, scatter, split_classes, whitening
from lddmlib.baselines._shrinkage import Shrinkage, class_shrinkage, shrink_metric, shrink_scatter
from lddmlib.neighbours import NORM_TOLERANCE, blocks, squared_distances, squared_norms
from lddmlib.resources import progress
from lddmlib.validation import check_count, check_number


def similar_scatter(X: Floats, labels: Ints) -> Floats:
    """Σ δδᵀ over all pairs of classmates, which is Σ_c n_c S_c for class scatters S_c."""
    return np.asarray(sum(len(members) * scatter(members) for members in split_classes(X, labels)))


def dissimilar_scatter(Z: Floats, labels: Ints, L: Floats) -> Floats:
    """G = Σ δδᵀ / ‖Lδ‖ over pairs from different classes.

    The objective g = Σ ‖Lδ‖ is then tr(L G Lᵀ), and its gradient is LG.
    """
    mapped = Z @ L.T
    floor = NORM_TOLERANCE * squared_norms(mapped).max()  # rows of two classes may coincide
    G = np.zeros((Z.shape[1], Z.shape[1]))
    bundle = max(labels.max() // 20, 1)  # classes taken together, so that many small ones still fill a block
    for label in range(0, labels.max(), bundle):
        own = np.flatnonzero((labels >= label) & (labels < label + bundle))
        later = labels > label  # each pair counts once, from its row of the earlier class
        Z_later = Z[later]
        mapped_later = mapped[later]
        for part in blocks(len(own), len(Z_later), at_least=256):
            W = squared_distances(mapped[own[part]], mapped_later)
            W += floor
            np.reciprocal(np.sqrt(W, out=W), out=W)  # 1 / ‖Lδ‖, in place
            if bundle > 1:  # the bundle's own classes are among the later ones
                W *= labels[own[part], None] < labels[later]
            G += pair_scatter(Z[own[part]], Z_later, W)
    return G


def ascend(Z: Floats, labels: Ints, tol: float, max_iter: int) -> tuple[Floats, int, bool]:
    """Maximise g subject to ‖L‖_F = 1. Returns L, the passes made and whether they sufficed.

    The step L ← LG never lowers g, since g is convex in L. A higher power of G is a longer step:
    we lengthen it while that pays, and return to the safe step when it does not.
    """
    L = np.eye(Z.shape[1]) / np.sqrt(Z.shape[1])
    if not Z.any():
        return L, 1, True
    best, power = 0.0, 1.0
    # An iterator has no length, so the bar promises no end: most fits stop long before max_iter.
    for n_iter in progress(iter(range(1, max_iter + 1)), "Xing's passes"):
        G = dissimilar_scatter(Z, labels, L)
        g = float(np.vdot(L @ G, L))
        if power == 1 or g > best:
            kept, best = L, g
            values, axes = np.linalg.eigh(G)
            power *= 2
            # By the Cauchy-Schwarz inequality, no map can score above √(g λ_max(G)).
            if np.sqrt(values[-1] / g) <= 1 + tol:
                return L, n_iter, True
        else:
            power = 1.0
        L = _step(kept, values, axes, power)
    return _step(kept, values, axes, 1), max_iter, False


def _step(L: Floats, values: Floats, axes: Floats, power: float) -> Floats:
    """L Gᵖ, scaled to unit norm, given the eigenvalues and eigenvectors of G."""
    moved = L @ (axes * np.maximum(values / values[-1], 0) ** power) @ axes.T
    return moved / np.linalg.norm(moved)


class Xing(SupervisedMetric):
    """Spread the pairs from different classes as far as possible, for a fixed spread of classmates.

    Maximises Σ ‖L(x_i − x_j)‖ over dissimilar pairs, subject to Σ ‖L(x_i − x_j)‖² ≤ 1 over similar
    ones. The problem is the paper's and the solver is ours. The optimum often has very low rank.
    For n rows, d features and c classes, with r = min(n, d), the start takes O(ndr + cr²) time, and
    each pass O(n²r), in blocks of rows.

    Parameters
    ----------
    n_components : int, optional
        Directions to keep. The default is all (beyond 10,000 features, n_samples, which loses nothing).
    ridge : float, default=1e-6
        Added to the similar pairs' scatter of the standardised features, as a share of its mean
        eigenvalue. This and the next two defaults are ours.
    tol : float, default=1e-4
        Stop when the objective is provably within this share of the optimum.
    max_iter : int, default=1000
        Limit on the passes over the pairs.
    shrinkage : float in [0, 1] or "auto", default="auto"
        How far to move towards plain distance; 0 is the published method. "auto" is 0 if rows are plenty
        and there are at most ten classes.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The map L, its rows ordered by the variance that they give the training data.
    n_iter_ : int
        Passes made.
    shrinkage_ : float
        The shrinkage used.

    Examples
    --------
    >>> X = [[0, 0], [0, 4], [0, 8], [1, 2], [1, 6], [1, 10]]  # only the first feature matters
    >>> P = Xing().fit(X, list("aaabbb")).get_mahalanobis_matrix()
    >>> bool(P[0, 0] > P[1, 1])
    True
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        ridge: float = 1e-6,
        tol: float = 1e-4,
        max_iter: int = 1000,
        shrinkage: Shrinkage = "auto",
    ):
        self.n_components = n_components
        self.ridge = ridge
        self.tol = tol
        self.max_iter = max_iter
        self.shrinkage = shrinkage

    def _learn(self, X: Floats, Z: Floats, labels: Ints, s: float) -> Floats:
        """Whiten the scatter of classmates, and then `ascend`."""
        ridge = check_number("ridge", self.ridge, 0, above=True)
        tol = check_number("tol", self.tol, 0)
        max_iter = check_count("max_iter", self.max_iter)
        similar = shrink_scatter(similar_scatter(Z, labels), s)
        white = whitening(similar, ridge)  # the constraint becomes ‖L‖_F = 1
        L, self.n_iter_, settled = ascend(Z @ white, labels, tol, max_iter)
        if not settled:
            warn_at_limit(self)
        return principal_axes(shrink_metric(L @ white, s), Z)

    def _least_shrinkage(self) -> float:
        """The optimum keeps too few directions to part many classes, even with plenty of rows."""
        return class_shrinkage(len(self.classes_))
