"""The published objectives, written out plainly. They score every library's map, and share no code with any."""

import numpy as np
from scipy.spatial.distance import cdist, pdist


def lmnn(L, X, y, **_):
    """Weinberger and Saul's loss with k = 3 and μ = 0.5. Lower is better."""
    mapped, loss = X @ L.T, 0.0
    for label in np.unique(y):
        own = y == label
        apart = cdist(X[own], X[own], "sqeuclidean")
        np.fill_diagonal(apart, np.inf)
        targets = np.argsort(apart, axis=1, kind="stable")[:, :3]
        to_rivals = cdist(mapped[own], mapped[~own], "sqeuclidean")
        for target in targets.T:
            to_target = ((mapped[own] - mapped[own][target]) ** 2).sum(axis=1)
            loss += 0.5 * to_target.sum() + 0.5 * np.maximum(1 + to_target[:, None] - to_rivals, 0).sum()
    return loss


def xing(L, X, y, **_):
    """Σ distance² over similar pairs, once L is scaled to put dissimilar pairs 1 apart on average.

    This is the minimising form in which Xing and others first state the problem. Lower is better.
    """
    distances, similar = pdist(X @ L.T), pdist(y[:, None]) == 0
    return (distances[similar] ** 2).sum() / distances[~similar].mean() ** 2


def itml(L, X, y, pairs, bounds):
    """LogDet divergence from the identity, plus that of the least slack that L needs (γ = 1). Lower is better."""
    first, second = pairs.T
    squares = (((X[first] - X[second]) @ L.T) ** 2).sum(axis=1)
    similar = y[first] == y[second]
    slack = np.where(similar, np.maximum(squares / bounds[0], 1), np.minimum(squares / bounds[1], 1))
    ratios = np.concatenate([np.linalg.svd(L, compute_uv=False) ** 2, slack])
    return (ratios - np.log(ratios) - 1).sum()
