"""Large-margin nearest neighbours (Weinberger and Saul, 2009)."""

import numpy as np

from lddmlib.arrays import Floats, Ints
from lddmlib.baselines._linear import SupervisedMetric, principal_axes, warn_at_limit
from lddmlib.baselines._margin import minimise, whitened_problem
from lddmlib.baselines._shrinkage import Shrinkage, shrink_metric
from lddmlib.validation import check_count, check_number


class LMNN(SupervisedMetric):
    """Pull each row's target neighbours in, and push rows of other classes a margin beyond them.

    With D_ij = ‖L(x_i − x_j)‖², targets j of i, and rows l of other classes, minimises
    (1 − μ) Σ D_ij + μ Σ max(0, 1 + D_ij − D_il). For n rows, d features and c classes, with
    r = min(n, d), the start takes O(n²d) time. A search for impostors takes O(n²r) in c or more blocks,
    and each of the steps between searches O(nr² + n_impostors r).

    Parameters
    ----------
    n_components : int, optional
        Directions to keep, after the full metric is learned.
        The default is all (beyond 10,000 features, n_samples, which loses nothing).
    n_neighbors : int, default=3
        Targets of each row: its nearest classmates under Euclidean distance. Those tied for the last
        place share it. The default is the paper's.
    push : float in (0, 1], default=0.5
        μ, the weight of the push against the pull. The paper's default.
    tol : float, default=1e-4
        Stop when a round of iterations changes the loss by less than this share (of 1, if the loss
        is smaller). The default is ours.
    max_iter : int, default=2000
        Limit on the L-BFGS iterations of all rounds together.
    shrinkage : float in [0, 1] or "auto", default="auto"
        How far to move towards plain distance; 0 is the published method. "auto" is 0 if rows are plenty.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The map L, its rows ordered by the variance that they give the training data.
    n_iter_ : int
        Iterations made.
    shrinkage_ : float
        The shrinkage used.

    Examples
    --------
    >>> X = [[0, 0], [0, 4], [0, 8], [1, 2], [1, 6], [1, 10]]  # only the first feature matters
    >>> P = LMNN().fit(X, list("aaabbb")).get_mahalanobis_matrix()
    >>> bool(P[0, 0] > P[1, 1])
    True
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        n_neighbors: int = 3,
        push: float = 0.5,
        tol: float = 1e-4,
        max_iter: int = 2000,
        shrinkage: Shrinkage = "auto",
    ):
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.push = push
        self.tol = tol
        self.max_iter = max_iter
        self.shrinkage = shrinkage

    def _learn(self, X: Floats, Z: Floats, labels: Ints, s: float) -> Floats:
        """Minimise the loss from the identity, in coordinates where the steps to the targets are white."""
        k = check_count("n_neighbors", self.n_neighbors)
        push = check_number("push", self.push, 0, 1, above=True)
        tol = check_number("tol", self.tol, 0)
        max_iter = check_count("max_iter", self.max_iter)
        problem, white = whitened_problem(X, Z, labels, k, push, s)
        (L,), self.n_iter_, settled = minimise(np.eye(len(white))[None], problem, tol, max_iter)
        if not settled:
            warn_at_limit(self)
        return principal_axes(shrink_metric(L @ white, s), Z)
