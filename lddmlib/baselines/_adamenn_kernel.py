"""`adamenn.discrepancies`, compiled. Read that one for the method; this one is only quicker.

Nearly all of ADAMENN's work is finding the k-th smallest of a list. Partial sorts branch on every
element. Counting the values below a guess does not, and the processor does several at a time.
"""

import numpy as np
from numba import njit

from lddmlib._neighbours import NORM_TOLERANCE, RELATIVE_TOLERANCE
from lddmlib._validation import Floats, Ints

HUGE = 1e300


@njit(cache=True, nogil=True, fastmath=True)
def _split(values: Floats, guess: float) -> tuple[int, float, float]:
    """How many values are at most `guess`, the largest of those, and the smallest of the rest."""
    count, below, above = 0, -HUGE, HUGE
    for i in range(len(values)):
        value = values[i]
        small = value <= guess
        count += small
        left, right = (value if small else -HUGE), (HUGE if small else value)
        below = left if left > below else below
        above = right if right < above else above
    return count, below, above


@njit(cache=True, nogil=True)
def _kth_smallest(values: Floats, k: int, guess: float) -> float:
    """The k-th smallest value, for any `guess`; a good one saves steps."""
    low, high, n_low, n_high = -HUGE, HUGE, 0, len(values)  # n_low values are < low, n_high are <= high
    while True:
        count, below, above = _split(values, guess)
        if count == k:
            return below
        if count == k - 1:
            return above
        if count > k:
            high, n_high = below, count
        else:
            low, n_low = above, count
        if low >= high:
            return high
        if high == HUGE:
            guess = max(low, low * min(k / (count + 0.5), 2.0))
        elif low == -HUGE:
            guess = high * k / (count + 1) if high > 0 else 2 * high - 1e-300
        else:
            guess = low + (high - low) * min(max((k - n_low - 0.5) / (n_high - n_low), 0.1), 0.9)
        if guess >= high:
            guess = np.nextafter(high, -HUGE)


@njit(cache=True, nogil=True)
def _nearest(distances: Floats, k: int, floor: float, guess: float, out: Ints) -> float:
    """Write `_neighbours.nearest` of one row to out[:k], and return the k-th distance."""
    kth = _kth_smallest(distances, k, guess)
    slack = RELATIVE_TOLERANCE * abs(kth) + floor
    found = 0
    for i in range(len(distances)):
        out[np.uint64(found)] = i
        found += distances[i] <= kth + slack
    if found > k:
        places = k
        for i in out[:found]:
            places -= distances[i] < kth - slack
        kept = 0
        for i in out[:found]:
            tied = distances[i] >= kth - slack
            places -= tied
            out[kept] = i
            kept += (not tied) | (places >= 0)
    return kth


@njit(cache=True, nogil=True)
def compiled_discrepancies(
    columns: Floats, labels: Ints, probes: Ints, products: Floats, lengths: Floats, K1: int, K2: int, L: int
) -> Floats:
    d, n = columns.shape
    n_classes = labels.max() + 1
    table = np.zeros((len(probes), d))
    near, closest, by_class = np.empty(n + 1, np.uint32), np.empty(K2 + 1, np.uint32), np.empty(K2, np.uint32)
    distances, gaps = np.empty(n), np.empty(K2)
    shares, starts = np.empty(n_classes), np.empty(n_classes + 1, np.int64)
    inside, tied = np.empty(n_classes), np.empty(n_classes)
    wide, narrow, edges = 0.0, 0.0, np.zeros(d)
    for p, z in enumerate(probes):
        for i in range(n):
            distances[i] = products[p, i] + lengths[i] + lengths[z]
        floor = 2 * NORM_TOLERANCE * lengths[z]
        distances[z] = -3 * floor - 1e-300
        wide = _nearest(distances, K2, floor, wide, near)
        for i in range(K2):
            gaps[i] = distances[near[i]]
        narrow = _nearest(gaps, K1, floor, narrow, closest)
        shares[:] = 0
        for i in closest[:K1]:
            shares[labels[near[i]]] += 1 / K1
        starts[:] = 0
        for i in near[:K2]:
            starts[labels[i]] += 1
        for j in range(n_classes):
            starts[j + 1] += starts[j]
        for i in near[:K2]:
            starts[labels[i]] -= 1
            by_class[starts[labels[i]]] = i
        for f in range(d):
            centre = columns[f, z]
            for i in range(K2):
                gaps[i] = abs(columns[f, by_class[i]] - centre)
            edge = edges[f] = _kth_smallest(gaps, L, edges[f])
            slack = RELATIVE_TOLERANCE * edge + NORM_TOLERANCE * abs(centre)
            n_inside, n_tied = 0, 0
            for j in range(n_classes):
                a, b = 0, 0
                for i in range(np.uint64(starts[j]), np.uint64(starts[j + 1])):
                    a += gaps[i] < edge - slack
                    b += gaps[i] <= edge + slack
                inside[j], tied[j] = a, b - a
                n_inside += a
                n_tied += b - a
            for j in range(n_classes):
                strip = (inside[j] + tied[j] * (L - n_inside) / n_tied) / L
                if strip > 0:
                    table[p, f] += (shares[j] - strip) ** 2 / strip
    return table
