"""Fisher's linear discriminants, used as a metric."""

import numpy as np

from lddmlib.arrays import Floats, Ints
from lddmlib.baselines._linear import SupervisedMetric
from lddmlib.baselines._scatter import discriminants, scatter, shrink_discriminants, split_classes
from lddmlib.baselines._shrinkage import Shrinkage, shrink_scatter
from lddmlib.validation import check_number


def class_scatters(X: Floats, labels: Ints) -> tuple[Floats, Floats]:
    """The between-class and within-class scatters, which add up to the total scatter."""
    within = np.asarray(sum(scatter(members) for members in split_classes(X, labels)))
    return scatter(X) - within, within


class LDAMetric(SupervisedMetric):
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
        How far to move towards plain distance; 0 is the published method. "auto" is 0 if rows are plenty.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The map L, best discriminant first. Without shrinkage, each row gives unit within-class scatter.
    shrinkage_ : float
        The shrinkage used.

    Examples
    --------
    >>> X = [[0, 0], [0, 4], [0, 8], [1, 2], [1, 6], [1, 10]]  # only the first feature matters
    >>> P = LDAMetric().fit(X, list("aaabbb")).get_mahalanobis_matrix()
    >>> bool(P[0, 0] > P[1, 1])
    True
    """

    def __init__(
        self, n_components: int | None = None, *, ridge: float = 1e-6, shrinkage: Shrinkage = "auto"
    ):
        self.n_components = n_components
        self.ridge = ridge
        self.shrinkage = shrinkage

    def _learn(self, X: Floats, Z: Floats, labels: Ints, s: float) -> Floats:
        """The c − 1 discriminants. The means of c classes span no more directions than that."""
        ridge = check_number("ridge", self.ridge, 0, above=True)
        between, within = class_scatters(Z, labels)
        _, axes = discriminants(between, shrink_scatter(within, s), ridge)
        return shrink_discriminants(axes[: len(self.classes_) - 1], between, s)

    def _most_components(self) -> int | None:
        return None if self.shrinkage_ else len(self.classes_) - 1
