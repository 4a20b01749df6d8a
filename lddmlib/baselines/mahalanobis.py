"""The Mahalanobis metric, which uses no labels."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import validate_data

from lddmlib.arrays import Floats
from lddmlib.baselines._linear import GlobalMetric, check_components, leading_rows
from lddmlib.baselines._scatter import centred, standard_frame
from lddmlib.baselines._shrinkage import Shrinkage, resolve_shrinkage, shrink_metric, shrink_scatter
from lddmlib.validation import cap_wild_cells, check_choice, refuse_pairs


def covariance_root(X: Floats) -> Floats:
    """L with LᵀL = Cov(X): the principal axes, each times its standard deviation."""
    _, lengths, axes = np.linalg.svd(centred(X), full_matrices=False)
    return lengths[:, None] * axes / np.sqrt(len(X) - 1)


def inverse_covariance_root(X: Floats, shrinkage: float) -> Floats:
    """L with LᵀL = Cov(X)⁺. Rank is judged on standardised features, so a small unit is not lost."""
    Z, T = standard_frame(X, shrinkage)
    if not Z.any():
        return T
    if shrinkage:
        variances = shrink_scatter(np.diag(Z.var(axis=0, ddof=1)), shrinkage).diagonal()
        return shrink_metric(np.diag(variances**-0.5), shrinkage)[::-1] @ T
    L = (T / Z.std(axis=0, ddof=1)[:, None])[::-1]
    # The pseudo-inverse ignores whatever part of a query lies outside the span of the rows.
    span = np.linalg.qr((T * X.var(axis=0)).T)[0]
    return L @ span @ span.T


class Mahalanobis(GlobalMetric):
    """The metric (a − b)ᵀ Cov⁺ (a − b), under which, without shrinkage, the rows have identity covariance.

    For n rows and d features, fitting takes O(nd min(n, d)) time.

    Parameters
    ----------
    invert : bool, default=True
        False puts the covariance itself in place of its pseudo-inverse. That stretches the
        directions that already vary most; it is one reading of paper 2's "Mahalanobis" row.
    shrinkage : float in [0, 1] or "auto", default="auto"
        How far to move towards plain distance; 0 is the published method. "auto" is 0 if rows are plenty.
        Unused unless `invert`.

    Attributes
    ----------
    components_ : ndarray of shape (n_features, n_features)
        The map L. Rows beyond the rank of the data are zero; with over 10,000 features, only n_samples
        rows are kept.
    shrinkage_ : float
        The shrinkage used.

    Examples
    --------
    >>> X = [[0, 0], [0, 100], [1, 0], [1, 100]]
    >>> Mahalanobis(shrinkage=0.0).fit_transform(X).var(axis=0, ddof=1).round(6).tolist()
    [1.0, 1.0]
    """

    def __init__(self, *, invert: bool = True, shrinkage: Shrinkage = "auto"):
        self.invert = invert
        self.shrinkage = shrinkage

    _needs_classes = False

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Estimate the covariance of the rows X; y is ignored. Returns self."""
        check_choice("invert", self.invert, (True, False))
        rows = validate_data(self, X, dtype=np.float64, order="C", ensure_min_samples=2, allow_nd=True)
        refuse_pairs(self, rows)
        rows = cap_wild_cells(rows)
        self.shrinkage_ = resolve_shrinkage(self.shrinkage, rows)
        L = inverse_covariance_root(rows, self.shrinkage_) if self.invert else covariance_root(rows)
        self.components_ = leading_rows(L, check_components(None, rows))
        return self
