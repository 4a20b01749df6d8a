"""Distances, nearest rows and votes, with one set of tie rules for every method.

On gridded data many distances are equal in exact arithmetic. Round-off must not choose among
them, or results would change with the BLAS library. So distances that agree within a tolerance
are equal, equal neighbours are taken in row order, and a tied vote goes to the nearest row.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from lddmlib.arrays import Bools, Floats, Ints

RELATIVE_TOLERANCE = 1e-7
NORM_TOLERANCE = 1e-12
GAP_TOLERANCE = 1e-8  # gaps in one feature are equal if they agree to this share of its range
BLOCK_ELEMENTS = 2**18  # 2 MB of float64, which stays in the processor's cache


def blocks(n_rows: int, row_length: int, at_least: int = 1) -> Iterator[slice]:
    """Cut n_rows into slices, each holding about BLOCK_ELEMENTS numbers."""
    return slices(n_rows, max(BLOCK_ELEMENTS // max(row_length, 1), at_least))


def slices(n_rows: int, step: int) -> Iterator[slice]:
    return (slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step))


def squared_norms(X: Floats) -> Floats:
    return np.einsum("...j,...j->...", X, X)


def bulk_centre(X: Floats) -> Floats:
    """The mean of the rows, leaving out any that lie a thousand times farther out than is usual.

    One such row would drag the mean far from all the others, and round-off would swamp their distances.
    """
    squares = squared_norms(X - np.median(X, axis=0))
    usual = np.median(squares[squares > 0]) if squares.any() else 0.0
    return X[squares <= 1e6 * usual].mean(axis=0)


def squared_distances(A: Floats, B: Floats) -> Floats:
    """‖a − b‖² for all pairs, as one matrix product. Centre the data first, against cancellation."""
    left = np.column_stack([-2 * A, squared_norms(A), np.ones(len(A))])
    right = np.column_stack([B, np.ones(len(B)), squared_norms(B)])
    return left @ right.T


def weighted_distances(queries: Floats, rows: Floats, weights: Floats) -> Floats:
    """Σ_f w_f (x_f − query_f)² for all rows x, under each query's own weights. Centre the data first."""
    distances = weights @ (rows**2).T
    distances -= 2 * weights * queries @ rows.T
    distances += (weights * queries**2).sum(axis=1, keepdims=True)
    return distances


def round_off(queries: Floats) -> Floats:
    """The error to allow in a centred query's squared distances, beyond the relative tolerance.

    A near neighbour has about the query's norm; for a far one the relative tolerance is larger.
    """
    return 2 * NORM_TOLERANCE * squared_norms(queries)


def nearest_shares(distances: Floats, k: int, floor: Floats | float = 0.0) -> Floats:
    """Each column's share of the k nearest places, given a row of squared distances for each query.

    It is 1 inside and 0 outside, and columns tied for the last place share what is left, so their order
    never matters. An infinite distance gets nothing: a row sums to k, or to its number of finite distances.
    """
    k = min(k, distances.shape[1])
    if k == 0:
        return np.zeros(distances.shape)
    kth = distances.min(axis=1) if k == 1 else np.partition(distances, k - 1, axis=1)[:, k - 1]
    kth = np.minimum(kth, 1e300)  # with too few finite distances, all of them are inside
    slack = RELATIVE_TOLERANCE * np.abs(kth) + floor
    reached = distances <= (kth + slack)[:, None]
    shares = reached.astype(float)
    if len(crowded := np.flatnonzero(np.count_nonzero(reached, axis=1) > k)):
        inside = distances[crowded] < (kth - slack)[crowded, None]
        tied = reached[crowded] & ~inside
        shares[crowded] = inside + tied * ((k - inside.sum(axis=1)) / tied.sum(axis=1))[:, None]
    return shares


def nearest_mask(distances: Floats, k: int, floor: Floats | float = 0.0) -> Bools:
    """Mark the k smallest squared distances of each row; of equal ones, the leftmost."""
    if k == 0:
        return np.zeros(distances.shape, dtype=bool)
    kth = distances.min(axis=1) if k == 1 else np.partition(distances, k - 1, axis=1)[:, k - 1]
    slack = RELATIVE_TOLERANCE * np.abs(kth) + floor
    chosen = distances <= (kth + slack)[:, None]
    surplus = np.count_nonzero(chosen, axis=1) - k
    crowded = np.flatnonzero(surplus)
    if len(crowded):
        tied = chosen[crowded] & (distances[crowded] >= (kth - slack)[crowded, None])
        place_from_right = np.cumsum(tied[:, ::-1], axis=1, dtype=np.int32)[:, ::-1]
        chosen[crowded] &= ~(tied & (place_from_right <= surplus[crowded, None]))
    return chosen


def nearest(distances: Floats, k: int, floor: Floats | float = 0.0) -> Ints:
    """The columns of `nearest_mask`, shape (n_rows, k), in column order. Each row needs k finite values."""
    flat = np.flatnonzero(nearest_mask(distances, k, floor)).reshape(len(distances), k)
    return flat - distances.shape[1] * np.arange(len(distances))[:, None]


def leading_classes(shares: Floats) -> Bools:
    """Mark the classes that share each row's top score."""
    return shares >= shares.max(axis=1, keepdims=True) - 1e-12


def break_ties(shares: Floats, distances: Floats, labels: Ints, floor: Floats | float = 0.0) -> Floats:
    """Nudge each tied vote towards the tied class with the nearest training row.

    The prediction is then always the argmax of the result, and never depends on the classes' names.
    `labels` has the class of each column of `distances`, or of each entry.
    """
    leading, nudged = leading_classes(shares), shares.copy()
    if len(tied := np.flatnonzero(leading.sum(axis=1) > 1)):
        labels = np.broadcast_to(labels, distances.shape)[tied]
        candidates = np.where(leading[tied[:, None], labels], distances[tied], np.inf)
        closest = nearest(candidates, 1, np.broadcast_to(floor, len(shares))[tied])[:, 0]
        nudged[tied, labels[np.arange(len(tied)), closest]] += 1e-10
    return nudged / nudged.sum(axis=1, keepdims=True)


def knn_votes(
    distances: Floats, labels: Ints, n_classes: int, ks: Sequence[int], floor: Floats
) -> list[Floats]:
    """For each k, the class shares among each query's k nearest rows, given (n_queries, n) squared distances."""
    shortlist = nearest(distances, min(max(ks), len(labels)), floor)  # holds every k's voters
    distances, labels = np.take_along_axis(distances, shortlist, axis=1), labels[shortlist]
    by_k = []
    for k in ks:
        voters = labels if k >= labels.shape[1] else labels[nearest_mask(distances, k, floor)].reshape(-1, k)
        shares = (voters[:, :, None] == np.arange(n_classes)).mean(axis=1)
        by_k.append(break_ties(shares, distances, labels, floor))
    return by_k
