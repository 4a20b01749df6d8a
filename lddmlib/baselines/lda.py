"""Fisher's linear discriminants, used as a metric."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from lddmlib._validation import check_number
from lddmlib.arrays import Floats, Ints
from lddmlib.baselines._linear import GlobalMetric, check_components, leading_rows, training_table
from lddmlib.baselines._scatter import (
    discriminants,
    scatter,
    shrink_discriminants,
    split_classes,
    standard_frame,
)
from lddmlib.baselines._shrinkage import Shrinkage, resolve_shrinkage, shrink_scatter


def class_scatters(X: Floats, labels: Ints) -> tuple[Floats, Floats]:
    """The between-class and within-class scatters, which add up to the total scatter."""
    within = np.asarray(sum(scatter(members) for members in split_classes(X, labels)))
    return scatter(X) - within, within


class LDAMetric(GlobalMetric):
    """Project on the directions in which class means differ most, relative to the spread in a class.

    For n rows, d features and c classes, with r = min(n, d), fitting takes O(ndr + c(n + r²)) time.

    Parameters
    ----------
    n_components : int, optional
        Directions to keep. The default is all: min(n_classes − 1, n_features), or n_features with any
        shrinkage, which leaves every direction some weight.
    ridge : float, default=1e-6
        Added to the within-class scatter of the standardised features, as a share of its mean
        eigenvalue. The default is ours.
    shrinkage : float in [0, 1] or "auto", default="auto"
        How far to move towards plain distance; 0 is the published method. "auto" is 0 with ten or
        more rows for each feature, and rises to 0.7 at three.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The map L, best discriminant first. Without shrinkage, each row gives unit within-class scatter.
    shrinkage_ : float
        The shrinkage used.
    """

    def __init__(
        self, n_components: int | None = None, *, ridge: float = 1e-6, shrinkage: Shrinkage = "auto"
    ):
        self.n_components = n_components
        self.ridge = ridge
        self.shrinkage = shrinkage

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Find the discriminants of the rows X, whose classes are y. Returns self."""
        rows, labels = training_table(self, X, y)
        s = self.shrinkage_ = resolve_shrinkage(self.shrinkage, rows)
        count = check_components(self.n_components, rows, at_most=None if s else len(self.classes_) - 1)
        ridge = check_number("ridge", self.ridge, 0, above=True)
        Z, T = standard_frame(rows, s)
        between, within = class_scatters(Z, labels)
        _, axes = discriminants(between, shrink_scatter(within, s), ridge)
        L = shrink_discriminants(axes[: len(self.classes_) - 1], between, s)
        self.components_ = leading_rows(L @ T, count)
        return self
