"""Algorithm 1 of the LDDM paper, line by line: slow, plain, and the oracle for `LDDM`.

It has no tolerance for ties, so it agrees with `LDDM` on data whose distances are all different.
"""

import numpy as np

from lddmlib.arrays import Floats, Ints

__all__ = ["predict_proba", "train"]


def train(
    X: Floats,
    y: Ints,
    k1: int,
    k2: int,
    beta: float = 0.1,
    drop_energy: float = 0.8,
    n_components: int | None = None,
) -> list[Floats]:
    """The training procedure. Return one projection W_i for each row of X. The settings are `LDDM`'s."""
    projections = []
    for i in range(len(X)):
        by_distance = np.argsort(np.linalg.norm(X - X[i], axis=1), kind="stable")
        same = [j for j in by_distance if y[j] == y[i] and j != i][:k1]
        other = [j for j in by_distance if y[j] != y[i]][:k2]
        X_i = X[[i, *same, *other]].T  # the focal vicinity, one sample per column
        w = np.array([1.0] * len(same) + [-beta] * len(other))  # Eq. 4
        L_i = np.block([[w.sum(), -w], [-w[:, None], np.diag(w)]])  # Eq. 6
        eigenvalues, eigenvectors = np.linalg.eigh(X_i @ L_i @ X_i.T)  # Eq. 8, ascending
        positive = eigenvalues[eigenvalues > 1e-8 * np.abs(eigenvalues).max()][::-1]
        n_dropped = 0
        while n_dropped < len(positive) and positive[:n_dropped].sum() <= drop_energy * positive.sum():
            n_dropped += 1  # §6: the largest go, until their sum exceeds the share
        n_kept = n_components or max(len(eigenvalues) - n_dropped, 1)  # d′
        projections.append(eigenvectors[:, :n_kept])
    return projections


def predict_proba(
    X: Floats, y: Ints, projections: list[Floats], queries: Floats, K: int, uncovered: str = "nearest"
) -> Floats:
    """The test procedure. Return each query's class probabilities, in the order of `np.unique(y)`.

    `projections` is what `train` returned. A query without votes is left as a tie, unless `uncovered` is
    "widen", which is not in the paper: K then grows for that query until some V_K holds it.
    """
    classes = np.unique(y)
    votes = np.full((len(queries), len(X), len(classes)), 1 / len(classes))
    distances = [np.linalg.norm((X - X[i]) @ W_i, axis=1) for i, W_i in enumerate(projections)]  # Eq. 2
    for j, query in enumerate(queries):
        to_query = [np.linalg.norm((query - X[i]) @ W_i) for i, W_i in enumerate(projections)]
        cliques = [y[distances[i] <= to_query[i]] for i in range(len(X))]  # V(x_i), with x_i itself
        K_j = K
        while uncovered == "widen" and not any(len(clique) - 1 < K_j for clique in cliques):
            K_j += 1
        for i, clique in enumerate(cliques):
            if len(clique) - 1 < K_j:  # the query lies in V_K(x_i)
                votes[j, i] = [np.mean(clique == o) for o in classes]  # Eq. 9
    return votes.mean(axis=1)  # Eq. 10
