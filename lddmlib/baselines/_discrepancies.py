"""ADAMENN's discrepancies r_f(z), compiled: plain NumPy takes five to twelve times as long.

Read `_fill` first: it is the method. `discrepancies` in tests/baselines/test_adamenn.py is the same in plain NumPy.

Nearly all the work is in finding where a neighbourhood ends, which we call its *edge*: d + 2 times for each row z.
A partial sort would find it, but branches on every element. So `_find_edge` guesses an edge, counts the values
up to it, and guesses again. On 32-bit integers the processor counts eight values at a time, so all that is
searched or counted is made an integer:

- A *key* stands for a distance or a gap, and sorts as it does. Keys are finer than the tolerances for ties.
- Rows tied for the last place share it. To keep those shares whole, a place is cut into *parts*.

The casts are there for speed. Without `int32(...)` numba widens every sum to 64 bits, and without `uint32(...)`
it checks every index for being negative.
"""

from typing import Any

import numpy as np
from numba import njit
from numpy import int32, uint32

from lddmlib.arrays import Floats, Ints
from lddmlib.neighbours import GAP_TOLERANCE, NORM_TOLERANCE, RELATIVE_TOLERANCE, slices

BATCH = 96  # probes whose distances one matrix product gives
TICKS = 2**30  # steps across a feature's range; a gap's key is its length in these
SLACK = int(GAP_TOLERANCE * TICKS)  # gaps that differ by no more are tied
PADDING = 2**31 - 1  # a key beyond every edge


class Discrepancies:
    """r_f(z) for the rows z of one centred table. `first_pass` has it for all of them, under equal weights."""

    def __init__(self, rows: Floats, labels: Ints, K1: int, K2: int, L: int):
        n, d = rows.shape
        self.rows, self.squares = rows, rows**2
        self.labels = labels.astype(int32)
        self.sizes = (K1, K2, L)
        ranges = np.ptp(rows, axis=0)
        shares = (rows - rows.min(axis=0)) / np.where(ranges > 0, ranges, 1)
        self.ticks = np.rint(shares.T * TICKS).astype(int32, order="C")  # a row for each feature
        self.first_pass = self(np.arange(n), np.zeros(n, int), np.ones((1, d)))

    def __call__(self, probes: Ints, owners: Ints, weights: Floats) -> Floats:
        """Return r_f(z) for each probe z and feature f, under the row of `weights` that `owners` names."""
        n, d = self.rows.shape
        # A squared distance is ‖z‖² − 2 z·x + ‖x‖²: two `lengths`, and one entry of a matrix product.
        lengths = weights @ self.squares.T
        units = 1 / np.maximum(lengths.mean(axis=1), 1e-300)[:, None]  # keep distances in float32's range
        weights, lengths = -2 * weights * units, lengths * units
        table, products = np.zeros((len(probes), d)), np.empty((BATCH, n))
        for part in slices(len(probes), BATCH):
            z, owner = probes[part], owners[part]
            np.matmul(weights[owner] * self.rows[z], self.rows.T, out=products[: len(z)])
            _fill(table[part], z, owner, products, lengths, self.ticks, self.labels, self.sizes)
        return table


@njit(error_model="numpy")
def _fill(
    table: Floats,
    probes: Ints,
    owners: Ints,
    products: Floats,
    lengths: Floats,
    ticks: Ints,
    labels: Ints,
    sizes: tuple[int, int, int],
) -> None:
    """r_f(z) = Σ_j (P(j|z) − P̄_f(j|z))² / P̄_f(j|z), over the classes j with P̄_f > 0. Small means relevant.

    P is the class shares among z's K1 nearest rows. P̄_f is the shares in a strip: of z's K2 nearest rows,
    the L that are closest to z in feature f alone.
    """
    d, n = table.shape[1], len(labels)
    K1, K2, L = sizes
    # Room to work in, with some to spare for padding. It is made once, since that costs as much as a search.
    keys, lists = np.empty((d, n + 24), int32), np.empty((5, n + 24), int32)
    near, parts, classes, voters, votes = lists[0], lists[1], lists[2], lists[3], lists[4]
    near_distances = np.empty(n)
    # The edges of a probe's d strips, of its K1 nearest and of its K2 nearest. The next probe takes them as
    # its first guesses, which change the time taken and never the result.
    edge = np.full(d + 2, TICKS // 8, int32)
    for p, z in enumerate(probes):
        # 1. The squared distances from z. It comes first itself, even before its copies.
        distances, length = products[p], lengths[owners[p]]
        own = length[z]
        floor = 2 * NORM_TOLERANCE * own + 1e-30  # their round-off
        for i in range(n):
            distances[i] = max(own + distances[i] + length[i], 0.0) + 3 * floor
        distances[z] = 0

        # 2. Its K2 nearest rows. With those that tie for the last place there are m.
        m, whole, least, edge[-1] = _nearest(distances, K2, floor, edge[-1], keys[0], near, parts)
        n_rivals = 0
        for i in range(m):
            row = uint32(near[i])
            near_distances[i], classes[i] = distances[row], labels[row]
            n_rivals += classes[i] != labels[z]
        if n_rivals == 0:  # P and P̄ are both 1 for z's class, so every discrepancy is 0
            continue

        # 3. Of those, the K1 nearest, which vote for P; and the edge of each feature's strip.
        m1, whole1, _, edge[-2] = _nearest(near_distances[:m], K1, floor, edge[-2], keys[0], voters, votes)
        _measure_gaps(keys, ticks, near, m, z)
        for f in range(d):
            edge[f] = _find_edge(keys[f], parts, m, L * whole, least, edge[f])
            table[p, f] = 1

        # 4. The sum. A class with P = 0 adds just its P̄, and all the P̄ add up to 1. So the sum starts
        # from 1, and only the few classes that have a voter need their P̄ replaced by the true term.
        for first in range(m1):
            j, share = classes[voters[first]], 0.0
            for i in range(first, m1):
                if classes[voters[i]] == j:
                    share += votes[i] / (K1 * whole1)
                    votes[i] = 0  # so that the class's next voter finds nothing left
            if share:
                for f in range(d):
                    strip = _strip_share(keys[f], m, parts, classes, j, edge[f], L * whole)
                    if strip > 0:
                        table[p, f] += (share - strip) ** 2 / strip - strip


@njit(error_model="numpy")
def _nearest(
    distances: Floats, k: int, floor: float, guess: int, keys: Ints, near: Ints, parts: Ints
) -> tuple[int, int, int, int]:
    """List in `near` the m rows that have a share of the k nearest places, and in `parts` how much each has.

    Returns m, the parts of a whole place, the parts of a row that ties for the last place, and the edge.
    """
    n = len(distances)
    for i in range(n):
        keys[i] = np.float32(min(distances[i], 1e38)).view(int32)  # positive floats sort as their bits do
        parts[i] = 1
    for i in range(n, _padded(n)):
        keys[i] = PADDING
    edge = _find_edge(keys, parts, n, k, 1, guess)
    kth = np.float64(int32(edge).view(np.float32))

    # Distances from `low` to `high` tie with the k-th. Every row is written to the list, but the list grows
    # only for a near one: an `if` here is mispredicted so often that it slows the whole method by up to a third.
    low, high = kth * (1 - RELATIVE_TOLERANCE) - floor, kth * (1 + RELATIVE_TOLERANCE) + floor
    found = np.uint64(0)
    for i in range(n):
        near[found] = i
        found += np.uint64(distances[i] <= high)
    m, inside = int(np.int64(found)), 0
    if m == k:
        return m, 1, 1, edge

    # The m − inside tied rows share k − inside places. With as many parts to a place as there are tied rows,
    # each gets a whole number. Only if so many tie that sums would overflow are the parts fewer, and rounded up.
    for i in range(m):
        inside += distances[near[i]] < low
    whole = min(m - inside, 2**30 // k)
    least = -(-whole * (k - inside) // (m - inside))
    for i in range(m):
        parts[i] = whole if distances[near[i]] < low else least
    return m, whole, least, edge


@njit(error_model="numpy", inline="always")
def _find_edge(keys: Ints, parts: Ints, m: int, size: int, least: int, guess: Any) -> int:
    """The smallest of m keys up to which `size` parts lie. No row has fewer than `least` parts.

    This is an interpolation search. The edge lies from `low` to `high`, and each count moves one of the two.
    The `guess` is an int32, like the keys.
    """
    low, high, parts_low, parts_high = 0, PADDING, 0, 0  # the counts that last moved them
    while True:
        # Count the parts up to the guess, and find how far it is `down` and `up` to the keys on either side.
        # As an unsigned number, a difference on the wrong side wraps round to a huge one, which `min` ignores.
        count, down, up = int32(0), uint32(2**32 - 1), uint32(2**32 - 1)
        for i in range(_padded(m)):
            count = int32(count + parts[i] * (keys[i] <= guess))
            down = min(down, uint32(guess - keys[i]))
            up = min(up, uint32(keys[i] - guess - 1))

        if count >= size:
            high, parts_high = guess - np.int64(down), int(count)
            if low == high or count < size + least:  # one row fewer would be too few
                return high
        else:
            low, parts_low = guess + 1 + np.int64(up), int(count)
            if low == high or count >= size - least:  # one row more is enough
                return low

        if parts_high:  # suppose that the keys are spread evenly between the two, but stay clear of the ends
            way = (size - parts_low - least / 2) / (parts_high - parts_low)
            guess = int32(low + (high - low) * min(max(way, 0.05), 0.95))
        else:  # no guess was too high yet, so go further out, at most twice as far
            guess = int32(min(low * min(size / (count + least / 2), 2.0), PADDING - 1))


@njit(inline="always")
def _measure_gaps(gaps: Ints, ticks: Ints, near: Ints, m: int, z: int) -> None:
    """Fill a row of `gaps` for each feature f with |x_f − z_f| for the m near rows x, and then padding."""
    for f in range(len(ticks)):
        centre = ticks[f, z]
        for i in range(m):
            gaps[f, i] = abs(int32(ticks[f, uint32(near[i])] - centre))
        for i in range(m, _padded(m)):
            gaps[f, i] = PADDING


@njit(inline="always")
def _strip_share(gaps: Ints, m: int, parts: Ints, classes: Ints, j: int, edge: int, size: int) -> float:
    """P̄_f(j|z): class j's share of a strip of `size` parts. Rows tied at its edge share the parts left."""
    # The parts that lie clearly `inside` the edge, and those `reached` with the tied rows: of all classes, and of j.
    inside = reached = inside_j = reached_j = int32(0)
    low, high = int32(edge - SLACK), int32(edge + SLACK)
    for i in range(_padded(m)):
        gap, part = gaps[i], parts[i]
        part_j = part if classes[i] == j else int32(0)
        inside = int32(inside + part * (gap < low))
        inside_j = int32(inside_j + part_j * (gap < low))
        reached = int32(reached + part * (gap <= high))
        reached_j = int32(reached_j + part_j * (gap <= high))
    return (inside_j + (reached_j - inside_j) * (size - inside) / (reached - inside)) / size


@njit(inline="always")
def _padded(length: int) -> int:
    """The next multiple of 16. The processor's vector loops take such a length with no slow remainder."""
    return -(-length // 16) * 16
