"""DANN's two loops over the training rows, compiled.

The kernels hold nothing but loops over single numbers, since array expressions take numba far longer to compile.
"""

import numpy as np
from numba import njit

from lddmlib.arrays import Floats, Ints

CHUNK = 128  # rows taken together, few enough to stay in the fastest cache


def neighbourhood_scatters(
    rows: Floats, labels: Ints, near: Ints, weights: Floats, diagonal: bool
) -> tuple[Floats, Floats]:
    """Return W and H as `dann.neighbourhood_scatters` does, one query at a time, so that nothing leaves the cache."""
    (q, m), d, c = near.shape, rows.shape[1], labels.max() + 1
    W, means, priors = np.zeros((q, 1 if diagonal else d, d)), np.zeros((q, c, d)), np.zeros((q, c))
    _fill_scatters(W, means, priors, np.empty((m, d)), rows, labels, near, weights)
    return W[:, 0] if diagonal else W, np.sqrt(priors)[:, :, None] * (means - priors[:, None] @ means)


@njit
def _fill_scatters(
    W: Floats,
    means: Floats,
    priors: Floats,
    R: Floats,
    rows: Floats,
    labels: Ints,
    near: Ints,
    weights: Floats,
) -> None:
    m, d = R.shape
    for q in range(len(near)):
        for k in range(m):
            priors[q, labels[near[q, k]]] += weights[q, k]
        for k in range(m):
            row, label = near[q, k], labels[near[q, k]]
            share = weights[q, k] / (priors[q, label] + 1e-300)
            for f in range(d):
                means[q, label, f] += share * rows[row, f]
        for k in range(m):
            row, label, root = near[q, k], labels[near[q, k]], weights[q, k] ** 0.5
            for f in range(d):
                R[k, f] = root * (rows[row, f] - means[q, label, f])
        if W.shape[1] > 1:
            np.dot(R.T, R, W[q])
        else:
            for k in range(m):
                for f in range(d):
                    W[q, 0, f] += R[k, f] * R[k, f]


class MappedDistances:
    """`dann.mapped_distances` to one table of rows."""

    def __init__(self, rows: Floats):
        padded = np.pad(rows, [(0, -len(rows) % CHUNK), (0, -rows.shape[1] % 4)])
        self.n_rows = len(rows)
        self.chunks = np.ascontiguousarray(padded.reshape(-1, CHUNK, padded.shape[1]).mT)

    def __call__(self, maps: Floats, queries: Floats) -> Floats:
        """Return ‖L(x − query)‖² for all rows x, under each query's own L."""
        q, height, d = maps.shape
        L = np.zeros((q, height + height % 2, self.chunks.shape[1]))
        L[:, :height, :d] = maps
        # Most of DANN's L is a triangle. Stopping at each row's last entry halves the work.
        ends = ((L != 0).any(axis=0) * np.arange(1, L.shape[2] + 1)).reshape(L.shape[1] // 2, -1).max(axis=1)
        distances = np.zeros((q, len(self.chunks), CHUNK))
        _add_squares(distances, L, (L[:, :, :d] @ queries[:, :, None])[:, :, 0].copy(), ends, self.chunks)
        return distances.reshape(q, -1)[:, : self.n_rows]


@njit(fastmath={"contract"})
def _add_squares(distances: Floats, maps: Floats, shifts: Floats, ends: Ints, chunks: Floats) -> None:
    """Two rows of L meet four features at a time, so that the arithmetic outweighs the loads from memory."""
    u, v = np.empty(CHUNK), np.empty(CHUNK)
    for q in range(len(maps)):
        L = maps[q]
        for c in range(len(chunks)):
            x, total = chunks[c], distances[q, c]
            for j in range(0, len(L), 2):
                for i in range(CHUNK):
                    u[i], v[i] = -shifts[q, j], -shifts[q, j + 1]
                for f in range(0, ends[j // 2], 4):
                    a0, a1, a2, a3 = L[j, f], L[j, f + 1], L[j, f + 2], L[j, f + 3]
                    b0, b1, b2, b3 = L[j + 1, f], L[j + 1, f + 1], L[j + 1, f + 2], L[j + 1, f + 3]
                    for i in range(CHUNK):
                        x0, x1, x2, x3 = x[f, i], x[f + 1, i], x[f + 2, i], x[f + 3, i]
                        u[i] = u[i] + a0 * x0 + a1 * x1 + a2 * x2 + a3 * x3
                        v[i] = v[i] + b0 * x0 + b1 * x1 + b2 * x2 + b3 * x3
                for i in range(CHUNK):
                    total[i] += u[i] * u[i] + v[i] * v[i]
