"""Local Fisher discriminant analysis (Sugiyama, 2007)."""

import numpy as np

from lddmlib.arrays import Floats, Ints
from lddmlib.baselines._linear import SupervisedMetric
from lddmlib.baselines._scatter import (
    centred,
    discriminants,
    pair_scatter,
    scatter,
    shrink_discriminants,
    split_classes,
)
from lddmlib.baselines._shrinkage import Shrinkage, shrink_scatter
from lddmlib.neighbours import blocks, round_off, squared_distances
from lddmlib.validation import check_count, check_number


def local_scales(X: Floats, k: int) -> Floats:
    """σ_i: the distance from each centred row to its k-th nearest other row, or to the farthest."""
    k = min(k, len(X) - 1)  # place 0 is the row itself
    squares = np.empty(len(X))
    for part in blocks(len(X), len(X), at_least=32):
        squares[part] = np.partition(squared_distances(X[part], X), k, axis=1)[:, k]
    return np.sqrt(np.where(squares > round_off(X), squares, 0))


def affinity_scatter(X: Floats, Z: Floats, k: int) -> Floats:
    """½ Σ_ij A_ij (z_i − z_j)(z_i − z_j)ᵀ in one class, where A_ij = exp(−‖x_i − x_j‖² / σ_i σ_j)."""
    X = centred(X)
    scales = local_scales(X, k)
    X = X[scales > 0]
    Z = centred(Z)[scales > 0]
    scales = scales[scales > 0]  # A_ij = 0 where σ_i = 0
    total = np.zeros((Z.shape[1], Z.shape[1]))
    for part in blocks(len(X), len(X), at_least=32):
        exponents = squared_distances(X[part], X)
        exponents *= -1 / scales
        exponents /= scales[part, None]
        total += pair_scatter(Z[part], Z, np.exp(exponents, out=exponents))
    return total / 2


def local_scatters(X: Floats, Z: Floats, labels: Ints, k: int) -> tuple[Floats, Floats]:
    """The local between-class and within-class scatters of Z, with affinities measured on X.

    Pairs from different classes all weigh 1/n, so the total scatter accounts for them at once.
    """
    between = scatter(Z)
    within = np.zeros((Z.shape[1], Z.shape[1]))
    for X_class, Z_class in zip(split_classes(X, labels), split_classes(Z, labels), strict=True):
        local = affinity_scatter(X_class, Z_class, k)
        within += local / len(Z_class)
        between += (local - len(Z_class) * scatter(Z_class)) / len(Z)
    return between - within, within


class LFDA(SupervisedMetric):
    """Fisher's discriminants with far-apart classmates discounted, so a class may have several modes.

    For d features and classes of n_c rows, n in all, fitting takes O(d Σ n_c² + nd min(n, d)) time, in blocks.

    Parameters
    ----------
    n_components : int, optional
        Directions to keep. The default is all (beyond 10,000 features, n_samples, which loses nothing).
    n_neighbors : int, default=7
        A row's local scale is the distance to this classmate. The default is Sugiyama's.
    ridge : float, default=1e-6
        Added to the within-class scatter of the standardised features, as a share of its mean
        eigenvalue. The default is ours.
    shrinkage : float in [0, 1] or "auto", default="auto"
        How far to move towards plain distance; 0 is the published method. "auto" is 0 if rows are plenty.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The map L: generalised eigenvectors, best first, each times the root of its eigenvalue.
    shrinkage_ : float
        The shrinkage used.

    Examples
    --------
    >>> X = [[0, 0], [0, 4], [0, 8], [1, 2], [1, 6], [1, 10]]  # only the first feature matters
    >>> P = LFDA().fit(X, list("aaabbb")).get_mahalanobis_matrix()
    >>> bool(P[0, 0] > P[1, 1])
    True
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        n_neighbors: int = 7,
        ridge: float = 1e-6,
        shrinkage: Shrinkage = "auto",
    ):
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.ridge = ridge
        self.shrinkage = shrinkage

    def _learn(self, X: Floats, Z: Floats, labels: Ints, s: float) -> Floats:
        """The discriminants of the local scatters, each weighted by the root of its eigenvalue."""
        k = check_count("n_neighbors", self.n_neighbors)
        ridge = check_number("ridge", self.ridge, 0, above=True)
        between, within = local_scatters(X, Z, labels, k)
        values, axes = discriminants(between, shrink_scatter(within, s), ridge)
        return shrink_discriminants(np.sqrt(np.maximum(values, 0))[:, None] * axes, between, s)
