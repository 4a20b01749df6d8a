"""Generalised matrix LVQ, with one metric or one for each prototype (Schneider, Biehl and Hammer, 2009)."""

from itertools import count, cycle
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.cluster.vq import kmeans
from scipy.optimize import minimize

from lddmlib.arrays import Bools, Floats
from lddmlib.base import Classifier
from lddmlib.baselines._linear import row_order, warn_at_limit
from lddmlib.baselines._scatter import centred, split_classes, standard_frame
from lddmlib.neighbours import squared_norms
from lddmlib.resources import one_blas_thread, progress, refuse_if_too_large
from lddmlib.validation import cap_wild_cells, check_count, check_number, check_queries, check_training_data

STEEPNESS = 3.0  # β: the larger, the more the cost is a count of errors, and the harder it is to minimise


class GMLVQ(Classifier):
    """Give a query the class of its nearest prototype, and learn the prototypes and the metric together.

    The squared distance from x to prototype w_j is ‖Ω_j (x − w_j)‖². GMLVQ has one Ω for all prototypes, and
    its local form, LGMLVQ, has one for each. Let d⁺ and d⁻ be a row's squared distances to the nearest
    prototype of its own class and of any other. Then μ = (d⁺ − d⁻) / (d⁺ + d⁻) is negative when the row is
    classified rightly. On the standardised features, L-BFGS minimises

        mean over rows of tanh(3μ) / 3  +  regularisation · mean over j of ‖Ω_j − I‖² / n_features,

    starting from k-means in each class and Ω_j = I. The penalty is ours. It takes the place of the published
    rule that each Ω_j has norm 1, so one prototype may reach farther than another. The cost is not convex.
    For n rows, d features and p prototypes, with r = min(n, d), a step takes O(npr²) time and O(np + pr²) memory.

    Parameters
    ----------
    local : bool, default=False
        Whether each prototype has its own metric.
    prototypes_per_class : int, default=1
        With one, the global form's boundaries are straight, so a class in several clumps needs more.
    regularisation : float >= 0, default=0.1
        The pull towards Euclidean distance on the standardised features. It means the same in both forms:
        local metrics that are all equal cost what that one global metric costs.
    tol : float, default=1e-5
        Stop when a step lowers the cost by less than this.
    max_iter : int, default=1000
        Limit on the steps. Reaching it gives a warning.

    Attributes
    ----------
    prototypes_ : ndarray of shape (n_classes · prototypes_per_class, n_features)
        In the units of X, class by class in the order of `classes_`.
    maps_ : ndarray of shape (1 or n_prototypes, rank of X, n_features)
        The Ω_j, for the units of X.
    n_iter_ : int
        Steps made.

    Examples
    --------
    >>> from lddmlib.datasets import toy_data
    >>> train, test = toy_data("sandwich", 200), toy_data("sandwich", 200, seed=1)
    >>> [GMLVQ(local=local).fit(*train).score(*test) > 0.9 for local in (False, True)]
    [False, True]
    """

    def __init__(
        self,
        *,
        local: bool = False,
        prototypes_per_class: int = 1,
        regularisation: float = 0.1,
        tol: float = 1e-5,
        max_iter: int = 1000,
    ):
        self.local = local
        self.prototypes_per_class = prototypes_per_class
        self.regularisation = regularisation
        self.tol = tol
        self.max_iter = max_iter

    @one_blas_thread()
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from the rows X, shape (n_samples, n_features), and their classes y. Returns self."""
        rows, labels = check_training_data(self, X, y)
        order = row_order(rows, labels)
        rows = cap_wild_cells(rows)[order]
        labels = labels[order]
        Z, T = standard_frame(rows)  # the standardised rows, and the map that makes them
        k = check_count("prototypes_per_class", self.prototypes_per_class)
        rank = len(T)
        # A class with fewer than k distinct rows repeats them.
        centres = [
            np.resize(kmeans(members, k, iter=3, seed=0)[0] if len(members) > k else members, (k, rank))
            for members in split_classes(Z, labels)
        ]
        p = k * len(centres)
        n_maps = p if self.local else 1
        refuse_if_too_large(32 * p * len(Z) + 320 * n_maps * rank**2, "Use fewer prototypes or features.")
        steps = iter(progress(count(), "GMLVQ's steps"))
        # The solver sees one flat vector: the prototypes, and then the maps. See `unpack`.
        result = minimize(
            cost,
            np.append(centres, [np.eye(rank)] * n_maps),
            (Z, np.arange(p)[:, None] // k == labels, check_number("regularisation", self.regularisation, 0)),
            method="L-BFGS-B",
            jac=True,
            callback=lambda _: next(steps),
            tol=check_number("tol", self.tol, 0),
            options={"maxiter": check_count("max_iter", self.max_iter)},
        )
        if result.status == 1:
            warn_at_limit(self)
        prototypes, maps = unpack(result.x, p, rank)
        # Both were learned on the standardised rows Z. Write them in the units of X.
        self.prototypes_ = rows.mean(axis=0) + prototypes @ np.linalg.lstsq(Z, centred(rows))[0]
        self.maps_ = maps @ T
        self.n_iter_ = result.nit
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return shares that go as 1 / (squared distance to the class's nearest prototype). They are uncalibrated.

        Parameters
        ----------
        X : array-like of shape (n_queries, n_features)
            The queries.

        Returns
        -------
        ndarray of shape (n_queries, n_classes)
            Each row sums to 1. The columns are in the order of `classes_`.
        """
        to_prototypes = distances(check_queries(self, X), self.prototypes_, self.maps_)
        nearness = 1 / np.min(np.split(to_prototypes, len(self.classes_)), axis=1)
        return (nearness / nearness.sum(axis=0)).T


def unpack(parameters: Floats, p: int, d: int) -> tuple[Floats, Floats]:
    """Views of the solver's one vector as p prototypes, then the d × d maps."""
    rows = parameters.reshape(-1, d)
    return rows[:p], rows[p:].reshape(-1, d, d)


def distances(X: Floats, prototypes: Floats, maps: Floats) -> Floats:
    """‖Ω_j (x − w_j)‖², shape (prototypes, rows). The small addend keeps μ defined when a row lies on two."""
    return np.array([squared_norms((X - w) @ omega.T) for w, omega in zip(prototypes, cycle(maps))]) + 1e-12


def cost(parameters: Floats, Z: Floats, is_own: Bools, regularisation: float) -> tuple[float, Floats]:
    """The cost in `GMLVQ`'s docstring, and its gradient. `is_own[j, i]`: prototype j is of row i's class."""
    p, n = is_own.shape
    d = Z.shape[1]
    prototypes, maps = unpack(parameters, p, d)
    D = distances(Z, prototypes, maps)
    each_row = np.arange(n)
    # Each row's nearest prototype of its own class, and of any other, as indices into D.
    own = np.where(is_own, D, np.inf).argmin(axis=0), each_row
    rival = np.where(is_own, np.inf, D).argmin(axis=0), each_row
    total = D[own] + D[rival]
    squashed = np.tanh(STEEPNESS * (D[own] - D[rival]) / total)  # tanh(βμ)

    # The cost's slope in each distance. Only a row's two nearest prototypes, own and rival, have any.
    slopes = np.zeros_like(D)
    shared = 2 * (1 - squashed**2) / total**2 / n
    slopes[own] = shared * D[rival]
    slopes[rival] = -shared * D[own]

    # The chain rule. D = ‖Ω (x − w)‖² has the slope −2 ΩᵀΩ (x − w) in w, and 2 Ω (x − w)(x − w)ᵀ in Ω.
    # `cycle` gives every prototype the same Ω in the global form, so there their slopes add up.
    drift = maps - np.eye(d)
    gradient = np.zeros_like(parameters)
    by_prototype, by_map = unpack(gradient, p, d)  # views, so adding to them fills `gradient`
    by_map += 2 * regularisation * d / drift.size * drift  # the penalty's part
    for w, omega, slope, by_w, by_omega in zip(prototypes, cycle(maps), slopes, by_prototype, cycle(by_map)):
        near = slope != 0
        offsets = Z[near] - w
        pulls = 2 * slope[near, None] * offsets @ omega.T
        by_w -= pulls.sum(axis=0) @ omega
        by_omega += pulls.T @ offsets
    return squashed.mean() / STEEPNESS + regularisation * d * np.mean(drift**2), gradient
