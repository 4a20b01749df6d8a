"""The clique vote (Eq. 9) and its sum over focal samples (Eq. 10)."""

from typing import NamedTuple

import numpy as np
from numba import njit

from lddmlib._neighbours import NORM_TOLERANCE, RELATIVE_TOLERANCE
from lddmlib._validation import Floats, Ints


class Cliques(NamedTuple):
    """All that Eq. 9 needs of the training set, one row per focal sample.

    Column 0 is the focal sample itself; the other rows follow, nearest first under its metric.
    """

    radii: Floats  # squared distances, less the tolerance, so that a tie counts as inside
    labels: Ints


def rank_neighbours(distances: Floats, focal: Ints, y: Ints, size: int, norms: Floats) -> Cliques:
    """Keep each focal row's `size` nearest rows, given its squared distances to all rows and their ‖x‖²."""
    radii = distances * (1 - RELATIVE_TOLERANCE)
    radii -= NORM_TOLERANCE * norms
    radii[np.arange(len(focal)), focal] = -1e300
    # Sorting is twice as fast as argsorting, so each label rides in its radius's last bits, which are noise.
    label_bits = 2 ** int(y.max()).bit_length() - 1
    bits = radii.view(np.int64)
    bits &= ~label_bits
    bits |= y.astype(np.int64)
    radii.partition(size - 1, axis=1)
    bits = np.sort(radii[:, :size], axis=1).view(np.int64)
    radii = (bits & ~label_bits).view(np.float64) - NORM_TOLERANCE * norms[focal, None]
    return Cliques(radii, (bits & label_bits).astype(y.dtype))


def single_votes(distances: Floats, cliques: Cliques, K: int, n_classes: int) -> tuple[Floats, Ints]:
    """Eq. 9 for one query, given its squared distance from each focal sample.

    Returns the votes, shape (n_focals, n_classes), and each clique's size (0 outside V_K).
    """
    inside = cliques.radii[:, : K + 1] <= distances[:, None]
    size = inside.sum(axis=1)
    counts = np.column_stack(
        [(inside & (cliques.labels[:, : K + 1] == o)).sum(axis=1) for o in range(n_classes)]
    )
    covered = size <= K  # fewer than K rows, besides the focal sample, are as near as the query
    return np.where(covered[:, None], counts / size[:, None], 1 / n_classes), size * covered


@njit(cache=True, nogil=True)
def add_votes(
    totals: Floats, distances: Floats, radii: Floats, labels: Ints, Ks: Ints, left_out: Ints
) -> None:
    """`single_votes`, summed and compiled: add each vote's excess over 1/N_o to `totals`.

    `distances` is (n_focals, n_queries). A vote goes to totals[query, k] for the smallest Ks[k] that
    covers the query. If the query is a training row, left_out[query] is its class, and it is taken out
    of the clique; otherwise that is −1.
    """
    n_classes, width = totals.shape[2], radii.shape[1]
    counts = np.zeros((width + 1, n_classes), dtype=np.int32)  # counts[s]: classes of the s nearest
    for i in range(len(radii)):
        counted = 0
        limit = min(Ks[-1] + (left_out[0] >= 0), width)
        edge = radii[i, limit] if limit < width else np.inf
        for query in range(distances.shape[1]):
            if distances[i, query] >= edge:
                continue
            size = _count_at_most(radii[i], limit, distances[i, query])
            for s in range(counted, size):
                for o in range(n_classes):
                    counts[s + 1, o] = counts[s, o] + (labels[i, s] == o)
            counted = max(counted, size)
            voters, k = size - (left_out[query] >= 0), 0
            if voters == 0:
                continue
            while voters > Ks[k]:
                k += 1
            for o in range(n_classes):
                totals[query, k, o] += (counts[size, o] - (o == left_out[query])) / voters - 1 / n_classes


@njit(cache=True, nogil=True)
def _count_at_most(ascending: Floats, length: int, value: float) -> int:
    """A binary search without branches, which the processor would mispredict. ascending[0] ≤ value."""
    last = 0
    while length > 1:
        half = length // 2
        last += half * (ascending[last + half] <= value)
        length -= half
    return last + 1
