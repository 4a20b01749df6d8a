"""ADAMENN's discrepancies, compiled.

Nearly all of ADAMENN's work is finding the k-th smallest of a list. Partial sorts branch on every
element. Counting the values below a guess does not, and on 32-bit integers the processor counts
eight at a time. So distances and gaps become integer keys, finer than the tolerances for ties.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from lddmlib._neighbours import GAP_TOLERANCE, NORM_TOLERANCE, RELATIVE_TOLERANCE, blocks
from lddmlib.arrays import Floats, Ints

Keys = NDArray[np.int32]
TICKS = 2**30  # steps across a feature's range
FEW_CLASSES = 12  # up to here, a vector pass for each class beats one plain pass for all
PADDING = 2**31 - 1  # fills lists up to a multiple of 32, which the vector loops take without a remainder


class Discrepancies:
    """`adamenn.discrepancies` of one table of centred rows, for many queries at once."""

    def __init__(self, rows: Floats, labels: Ints, K1: int, K2: int, L: int):
        self.rows, self.labels, self.sizes = rows, labels, (labels.max() + 1, K1, K2, L)
        self.columns, self.ticks = np.ascontiguousarray(rows.T), _to_ticks(rows)

    def __call__(self, probes: Ints, weights: Floats) -> Floats:
        """Return r_f(z), shape (q, m, d), for each query's m probes under that query's weights."""
        flat, owners = probes.ravel(), np.repeat(np.arange(len(probes)), probes.shape[1])
        lengths = weights @ self.columns**2
        units = 1 / np.maximum(lengths.mean(axis=1), 1e-300)  # keep the distances within float32's range
        table = np.zeros((len(flat), len(self.columns)))
        for part in blocks(len(flat), 4 * len(self.rows), at_least=32):
            z, owner = flat[part], owners[part]
            products = (-2 * weights[owner] * self.rows[z]) @ self.columns
            _fill(table[part], self.ticks, self.labels, z, owner, products, lengths, units, *self.sizes)
        return table.reshape(*probes.shape, len(self.columns))


def _to_ticks(rows: Floats) -> Keys:
    """Each feature as whole steps across its range, shape (d, n)."""
    ranges = np.ptp(rows, axis=0)
    shares = (rows - rows.min(axis=0)) / np.where(ranges > 0, ranges, 1)
    return np.ascontiguousarray(np.rint(shares.T * TICKS), dtype=np.int32)


@njit
def _fill(
    table: Floats,
    ticks: Keys,
    labels: Ints,
    probes: Ints,
    owners: Ints,
    products: Floats,
    lengths: Floats,
    units: Floats,
    n_classes: int,
    K1: int,
    K2: int,
    L: int,
) -> None:
    """Add r_f(z) to row p of `table`.

    Under the weights of its query q, ‖z − x_i‖² is lengths[q, z] + products[p, i] + lengths[q, i].
    """
    d, n = ticks.shape
    distances, near_distances = np.empty(n), np.empty(K2)
    near, closest = np.empty(n + 1, np.uint32), np.empty(K2 + 1, np.uint32)
    keys, gaps, near_labels = _padded(n), _padded(K2), _padded(K2)
    shares, inside, tied = np.empty(n_classes), np.empty(n_classes), np.empty(n_classes)
    present, last_seen = np.empty(n_classes, np.int64), np.full(n_classes, -1)
    slack = int(GAP_TOLERANCE * TICKS)
    edges = np.zeros(d, np.int64)  # each probe's answers are the next one's guesses
    wide = narrow = edges[0]  # a literal 0 would make numba compile the helpers twice

    for p in range(len(probes)):
        z, q = probes[p], owners[p]
        own_length, unit = lengths[q, z], units[q]
        floor = 2 * NORM_TOLERANCE * own_length * unit + 1e-30
        for i in range(n):
            distances[i] = max(own_length + products[p, i] + lengths[q, i], 0.0) * unit + 3 * floor
        distances[z] = 0  # z comes first, even before its copies
        wide = _nearest(distances, K2, floor, wide, keys, near)
        for i in range(K2):
            near_distances[i], near_labels[i] = distances[near[i]], labels[near[i]]
        for i in range(K2):
            last_seen[near_labels[i]] = p
        n_present = 0
        for j in range(n_classes):
            present[n_present] = j
            n_present += last_seen[j] == p
        if n_present == 1:  # every share is 1, so every discrepancy is 0
            continue
        few = n_present <= FEW_CLASSES
        narrow = _nearest(near_distances, K1, floor, narrow, gaps, closest)
        for c in range(n_present):
            shares[present[c]] = 0
        for i in range(K1):
            shares[near_labels[closest[i]]] += 1 / K1

        for f in range(d):
            centre = ticks[f, z]
            for i in range(K2):
                gaps[i] = ticks[f, near[i]]
            for i in range(K2):
                gaps[i] = abs(np.int32(gaps[i] - centre))
            edge = edges[f] = _kth_smallest(gaps, K2, L, edges[f])
            low, high = edge - slack, edge + slack
            for c in range(n_present):
                j = present[c]
                inside[j], tied[j] = _count_class(gaps, near_labels, j, low, high) if few else (0, 0)
            for i in range(0 if few else K2):
                inside[near_labels[i]] += gaps[i] < low
                tied[near_labels[i]] += (gaps[i] >= low) & (gaps[i] <= high)
            places, n_tied = float(L), 0.0
            for c in range(n_present):
                places, n_tied = places - inside[present[c]], n_tied + tied[present[c]]
            for c in range(n_present):
                j = present[c]
                strip = (inside[j] + tied[j] * places / n_tied) / L
                if strip > 0:
                    table[p, f] += (shares[j] - strip) ** 2 / strip


@njit
def _padded(length: int) -> Keys:
    return np.full(-(-length // 32) * 32, PADDING, np.int32)


@njit
def _nearest(distances: Floats, k: int, floor: float, guess: int, keys: Keys, out: Ints) -> int:
    """Write `_neighbours.nearest` of one row to out[:k], and return the k-th key."""
    for i in range(len(distances)):
        keys[i] = np.float32(min(distances[i], 1e38)).view(np.int32)  # positive floats sort as their bits do
    key = _kth_smallest(keys, len(distances), k, guess)
    kth = np.float64(np.int32(key).view(np.float32))
    low, high = kth * (1 - RELATIVE_TOLERANCE) - floor, kth * (1 + RELATIVE_TOLERANCE) + floor
    found = np.uint64(0)
    for i in range(len(distances)):
        out[found] = i
        found += np.uint64(distances[i] <= high)
    if found > k:
        places, kept = k, 0
        for i in range(found):
            places -= distances[out[i]] < low
        for i in range(found):
            is_tied = distances[out[i]] >= low
            places -= is_tied
            out[kept] = out[i]
            kept += (not is_tied) | (places >= 0)
    return key


@njit
def _kth_smallest(keys: Keys, length: int, k: int, guess: int) -> int:
    """The k-th smallest of non-negative keys, for any `guess`; a good one saves steps."""
    low, high, n_low, n_high = 0, PADDING, 0, length  # n_low keys are < low, and n_high are <= high
    while True:
        count, below, above = _split(keys, guess)
        if count == k:
            return below
        if count == k - 1:
            return above
        if count > k:
            high, n_high = below, count
        else:
            low, n_low = above, count
        if low == high:
            return low
        if high == PADDING:
            guess = min(int(low * min(k / (count + 0.5), 2.0)), PADDING - 1)
        else:
            guess = low + int((high - low) * min(max((k - n_low - 0.5) / (n_high - n_low), 0.05), 0.95))


@njit
def _split(keys: Keys, guess: int) -> tuple[int, int, int]:
    """How many keys are at most `guess`, the largest of those, and the smallest of the rest."""
    # As unsigned numbers, differences on the wrong side of the guess wrap round and lose the minimum.
    pivot, count, down, up = np.int32(guess), np.int32(0), np.uint32(2**32 - 1), np.uint32(2**32 - 1)
    for i in range(len(keys)):
        count = np.int32(count + (keys[i] <= pivot))
        down = min(down, np.uint32(pivot - keys[i]))
        up = min(up, np.uint32(keys[i] - pivot - 1))
    return int(count), guess - int(down), guess + 1 + int(up)


@njit
def _count_class(gaps: Keys, labels: Keys, label: int, low: int, high: int) -> tuple[int, int]:
    """How many gaps of one class are below `low`, and how many lie from `low` to `high`."""
    below, up_to = np.int32(0), np.int32(0)
    for i in range(len(gaps)):
        member = labels[i] == np.int32(label)
        below = np.int32(below + (member & (gaps[i] < np.int32(low))))
        up_to = np.int32(up_to + (member & (gaps[i] <= np.int32(high))))
    return int(below), int(up_to - below)
