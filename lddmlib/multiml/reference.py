"""The Multi-ML paper, equation by equation: slow, plain, and the oracle for the library's code.

A metric is the paper's matrix A, and distances are squared, as in Eq. 6 and 7. A general optimiser
solves those two problems, so this suits only a few features. It has no shrinkage and no rules for ties.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize

from lddmlib.arrays import Floats, Ints

__all__ = ["predict_proba", "train"]


def distances(A: Floats, points: Floats, others: Floats) -> Floats:
    """Eq. 1, squared, from every point to every one of the others."""
    deltas = points[:, None] - others
    return np.sum(deltas @ np.linalg.inv(A) * deltas, axis=2)


def divergence(A: Floats, M: Floats) -> float:
    """Eq. 5."""
    ratio = A @ np.linalg.inv(M)
    return np.trace(ratio) - np.linalg.slogdet(ratio)[1] - len(A)


def nearest_metric(M: Floats, slack: Callable[[Floats], list[float]], direction: str) -> Floats | None:
    """The A nearest to M for which no entry of slack(A) is negative, or None if none is found."""
    root = np.linalg.cholesky(M)

    def metric(entries: Floats) -> Floats:  # positive definite, whatever the optimiser tries
        factor = root @ np.linalg.inv(entries.reshape(M.shape))
        return factor @ factor.T

    def cost(entries: Floats) -> float:
        return divergence(metric(entries), M) if direction == "printed" else divergence(M, metric(entries))

    limits = {"type": "ineq", "fun": lambda entries: slack(metric(entries))}
    best = minimize(cost, np.eye(len(M)).ravel(), jac="3-point", constraints=limits, tol=1e-13)
    return metric(best.x) if min(slack(metric(best.x))) > -1e-7 else None


def train(
    X: Floats, y: Ints, upper: float, lower: float, rho: float, direction: str = "cited"
) -> list[Floats]:
    """Return the base metric A⁰, then the sub-metrics, for classes y = 0, 1, and so on.

    `upper`, `lower` and `rho` are the paper's u, l and ρ, as squared distances.
    """
    rows, centres = np.arange(len(X)), class_centres(X, y)

    def to_centres(A: Floats, classes: Ints) -> Floats:
        return distances(A, X, centres)[rows, classes]

    def rivals(A: Floats) -> Ints:  # each row's nearest centre of another class
        is_own = y[:, None] == np.arange(len(centres))
        return np.where(is_own, np.inf, distances(A, X, centres)).argmin(axis=1)

    def uncertain(A: Floats) -> set[int]:  # Eq. 2, allowing for the optimiser's error
        return set(rows[to_centres(A, rivals(A)) - to_centres(A, y) < rho * (1 - 1e-6)])

    def equation_3(A: Floats) -> list[float]:
        return [upper - to_centres(A, y).mean(), to_centres(A, rivals(M)).mean() - lower]

    def equation_4(A: Floats) -> list[float]:
        return [np.mean((to_centres(A, rivals(metrics[0])) - to_centres(A, y))[list(U)]) - rho]

    M = np.cov(X.T, bias=True)
    if (base := nearest_metric(M, equation_3, direction)) is None:
        raise ValueError("No metric was found that meets both limits of Eq. 3.")
    metrics, U = [base], uncertain(base)
    while U:
        A = nearest_metric(base, equation_4, direction)
        if A is None or uncertain(A) >= U:  # the paper does not say when to give up
            break
        metrics.append(A)
        U &= uncertain(A)  # Definition 2
    return metrics


def predict_proba(X: Floats, y: Ints, metrics: list[Floats], queries: Floats) -> Floats:
    """Return each query's class probabilities, with 1-NN as the classifier f under each metric."""
    centres = class_centres(X, y)
    votes = np.zeros((len(queries), len(centres)))
    for A in metrics:
        first, second = np.sqrt(np.sort(distances(A, queries, centres))[:, :2].T)
        weights = -np.log(first / second)  # Eq. 8
        votes[np.arange(len(queries)), y[distances(A, queries, X).argmin(axis=1)]] += weights
    return votes / votes.sum(axis=1, keepdims=True)  # Eq. 9


def class_centres(X: Floats, y: Ints) -> Floats:
    return np.array([X[y == label].mean(axis=0) for label in range(y.max() + 1)])
