"""The large-margin loss of Weinberger and Saul (2009), and its solver, for one metric or several.

`maps` has shape (n_groups, r, d). The squared distance from any row i *to* row j is measured by
j's map, D_ij = ‖L_g(j) (x_i − x_j)‖². Plain LMNN has one group.
"""

from functools import partial
from itertools import count, islice
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from lddmlib.arrays import Floats, Ints
from lddmlib.baselines._lbfgs import Memory, Objective, descend, new_memory
from lddmlib.baselines._scatter import centred, pair_scatter, whitening
from lddmlib.baselines._shrinkage import shrink_scatter
from lddmlib.neighbours import blocks, nearest_shares, pairs, round_off, squared_distances, squared_norms
from lddmlib.resources import progress

RIDGE = 1e-3  # shapes the start and the path, not the loss
START = 2.0  # mean squared distance to a target under the first map, in margins
REACH = 1.1  # watch the rivals inside this multiple of a row's margin, in squared distance
ROUND = 20  # most steps between two searches for impostors
DRIFT = 0.3  # search sooner once the maps have moved by this share
WIDEST, NARROWEST = 0.5, 1e-3  # of the hinge's rounded corner, as shares of the margin


class Problem(NamedTuple):
    """What stays fixed while the maps are learned. Copies of a row are one row here, with a count."""

    X: Floats  # centred rows
    labels: Ints
    counts: Ints
    groups: Ints
    targets: csr_array  # the weight of j as a target of i, from `target_weights`
    push: float  # μ
    pull: float  # 1 − μ, less the share that shrinkage moves to `sphere`
    sphere: Floats  # the pull on steps that go equally in all directions is tr(L sphere Lᵀ)


def target_weights(X: Floats, labels: Ints, k: int, first: Ints, counts: Ints) -> csr_array:
    """How often each distinct row j is among the k nearest classmates of a copy of the distinct row i.

    The copies of i are the counts[i] rows from first[i] on. Classmates tied for the last place share it.
    """
    distinct = np.repeat(np.arange(len(first)), counts)  # for each row, the distinct row that it equals
    found = []
    for label in range(labels.max() + 1):
        members = np.flatnonzero(labels == label)
        rows = centred(X[members])
        askers = np.flatnonzero(np.isin(members, first))  # the first copy searches for all of them
        for part in blocks(len(askers), len(rows), at_least=32):
            own = askers[part]
            distances = squared_distances(rows[own], rows)
            distances[np.arange(len(own)), own] = np.inf  # no row is its own target
            shares = nearest_shares(distances, k, round_off(rows[own]))
            row, column = pairs(shares > 0)
            found.append((distinct[members[own[row]]], distinct[members[column]], shares[row, column]))
    i, j, shares = map(np.concatenate, zip(*found, strict=True))
    return csr_array((counts[i] * shares, (i, j)), shape=(len(first), len(first)))  # adds up the copies of j


def whitened_problem(
    X: Floats, Z: Floats, labels: Ints, k: int, push: float, shrinkage: float
) -> tuple[Problem, Floats]:
    """Choose targets on X, in `row_order`. Returns the problem on Z W, in which the steps to them are white, and W.

    The optimum is the same in any coordinates, but here the identity is a good start and L-BFGS
    need not discover the features' units.
    """
    # In that order equal rows are adjacent. Merging them spares most of the work on a table of few values.
    first = np.flatnonzero(np.r_[True, np.diff(X, axis=0).any(axis=1) | (np.diff(labels) != 0)])
    counts = np.diff(first, append=len(X))
    targets = target_weights(X, labels, k, first, counts)
    Z = Z[first]
    steps = pair_scatter(Z, Z, targets)  # the scatter of the steps from rows to their targets
    W = whitening(shrink_scatter(steps, shrinkage) / (k * len(X)), RIDGE) * np.sqrt(START / Z.shape[1])
    # The pull is (1 − μ) tr(L steps Lᵀ), so shrinking `steps` splits it in two.
    pull = (1 - push) * (1 - shrinkage)
    sphere = (1 - push) * shrinkage * W @ shrink_scatter(steps, 1) @ W
    return Problem(Z @ W, labels[first], counts, np.zeros_like(first), targets, push, pull, sphere), W


def find_impostors(maps: Floats, problem: Problem) -> csr_array:
    """Mark (l, i) where a row l of another class is inside the margin of row i, or nearly so.

    Only such a row can add to the push, and there are few of them, so the steps between two searches look at no
    others. The margin of i ends 1 beyond its farthest target, in squared distance.
    """
    X, labels, groups = problem.X, problem.labels, problem.groups
    mapped = X @ maps.mT  # (n_groups, n, r)
    i, j = problem.targets.nonzero()
    farthest = np.zeros(len(X))
    for part in blocks(len(i), X.shape[1]):
        steps = mapped[groups[j[part]], i[part]] - mapped[groups[j[part]], j[part]]
        np.maximum.at(farthest, i[part], squared_norms(steps))
    radii = REACH * (1 + farthest)
    intruders, invaded = [], []
    # Rows of one class and one group have the same rivals and the same map, so one product serves them all.
    for label, group in sorted(set(zip(labels.tolist(), groups.tolist(), strict=True))):
        cell = np.flatnonzero((labels == label) & (groups == group))
        others = np.flatnonzero(labels != label)
        rivals, limits = mapped[group, others], radii[others]
        for part in blocks(len(cell), len(others), at_least=128):
            inside = squared_distances(mapped[group, cell[part]], rivals) < limits
            row, column = pairs(inside)
            intruders.append(cell[part][row].astype(np.int32))
            invaded.append(others[column].astype(np.int32))
    marks = np.concatenate(intruders), np.concatenate(invaded)
    return csr_array((np.ones(len(marks[0]), dtype=bool), marks), shape=(len(X), len(X)))


@njit(fastmath=True, inline="always")
def _distance(mapped: Floats, group: int, i: int, j: int) -> float:
    """D_ij under the metric of `group`."""
    total = 0.0
    for f in range(mapped.shape[2]):
        total += (mapped[group, i, f] - mapped[group, j, f]) ** 2
    return total


@njit(fastmath=True, inline="always")
def _add_gradient(gradient: Floats, mapped: Floats, group: int, i: int, j: int, weight: float) -> None:
    """Add the gradient of weight · D_ij."""
    for f in range(mapped.shape[2]):
        step = 2 * weight * (mapped[group, i, f] - mapped[group, j, f])
        gradient[group, i, f] += step
        gradient[group, j, f] -= step


@njit(fastmath=True, nogil=True)
def mapped_loss(
    mapped: Floats,
    gradient: Floats,
    groups: Ints,
    targets: tuple[Ints, Ints, Floats],
    impostors: tuple[Ints, Ints],
    pull: float,
    pushes: Floats,
    width: float,
) -> float:
    """pull Σ D_ij + Σ push_l max(0, 1 + D_ij − D_il), given the rows as each group maps them. Fills `gradient`.

    A parabola replaces the hinge within `width` / 2 of its corner, since L-BFGS stalls at corners.
    The loops are compiled, since arrays of all the pairs' differences take many times as long.
    `targets` and `impostors` are sparse matrices taken apart: row i's entries lie from starts[i] to starts[i + 1].
    """
    target_starts, target_rows, weights = targets
    impostor_starts, invaded = impostors
    loss = 0.0
    to_target = np.empty(len(weights))  # D_ij
    forces = np.empty(len(weights))  # the loss's derivative in D_ij
    for i in range(len(groups)):  # the pull
        for t in range(target_starts[i], target_starts[i + 1]):
            to_target[t] = _distance(mapped, groups[target_rows[t]], i, target_rows[t])
            loss += pull * weights[t] * to_target[t]
            forces[t] = pull * weights[t]
    steepness = 1 / max(width, 1e-100)
    for rival in range(len(groups)):  # the push
        for place in range(impostor_starts[rival], impostor_starts[rival + 1]):
            i = invaded[place]
            to_rival, repulsion = _distance(mapped, groups[rival], i, rival), 0.0
            for t in range(target_starts[i], target_starts[i + 1]):
                violation = 1 + to_target[t] - to_rival + width / 2
                slope = min(max(violation * steepness, 0.0), 1.0)  # from 0 to 1 across the corner
                force = pushes[rival] * weights[t] * slope
                loss += force * (violation - slope * width / 2)
                forces[t] += force
                repulsion += force
            if repulsion:
                _add_gradient(gradient, mapped, groups[rival], i, rival, -repulsion)
    for i in range(len(groups)):  # only now is the whole force on each target known
        for t in range(target_starts[i], target_starts[i + 1]):
            _add_gradient(gradient, mapped, groups[target_rows[t]], i, target_rows[t], forces[t])
    return loss


def margin_loss(
    maps: Floats, problem: Problem, impostors: csr_array, width: float = 0.0
) -> tuple[float, Floats]:
    """The loss over the given impostors, and its gradient in the maps."""
    X, _, counts, groups, targets, push, pull, sphere = problem
    mapped = X @ maps.mT
    by_row = np.zeros(mapped.shape)  # the gradient in the mapped rows; the chain rule takes it to the maps
    unsigned = partial(np.asarray, dtype=np.uintp)  # spares the loops all checks for negative indices
    to_targets = unsigned(targets.indptr), unsigned(targets.indices), targets.data
    to_rivals = unsigned(impostors.indptr), unsigned(impostors.indices)
    pushes = push * counts.astype(float)
    loss = mapped_loss(mapped, by_row, unsigned(groups), to_targets, to_rivals, pull, pushes, width)
    shrinking = maps @ sphere / len(maps)
    return loss + np.vdot(shrinking, maps), by_row.mT @ X + 2 * shrinking


def minimise(maps: Floats, problem: Problem, tol: float, max_iter: int) -> tuple[Floats, int, bool]:
    """Alternate rounds of L-BFGS on a frozen set of impostors with searches for new ones.

    Each round is judged by the true loss: all impostors, and a sharp hinge. Returns the best maps
    seen, the steps made, and whether a round changed that loss by less than the share `tol`.
    """
    impostors = find_impostors(maps, problem)
    memory = new_memory()  # kept from round to round, since the objective changes little
    width = WIDEST
    n_iter = 0
    loss, _ = margin_loss(maps, problem, impostors)
    best, lowest = maps, loss
    for _ in progress(count(), "LMNN's rounds"):
        if n_iter >= max_iter:
            break
        objective = partial(margin_loss, problem=problem, impostors=impostors, width=width)
        maps, steps, drifted = _round(objective, maps, memory, min(ROUND, max_iter - n_iter))
        n_iter += steps
        found, before = find_impostors(maps, problem), loss
        loss, _ = margin_loss(maps, problem, found)
        if loss < lowest:
            best, lowest, impostors = maps, loss, found
        elif (found > impostors).nnz:
            # The round ran into impostors that it could not see. Without them it may even have
            # collapsed the data, where the gradient vanishes, so go back rather than on.
            maps, loss, impostors = best, lowest, impostors + found
            continue
        if not drifted:  # the maps have settled at this width, so stop, or sharpen the hinge's corner
            if width < WIDEST and abs(before - loss) <= tol * max(loss, 1):
                return best, n_iter, True
            width = max(width / 4, NARROWEST)
    return best, n_iter, False


def _round(objective: Objective, start: Floats, memory: Memory, most: int) -> tuple[Floats, int, bool]:
    """Step until the frozen impostors may be stale. Returns the maps, the steps, and whether they drifted."""
    maps, steps = start, 1
    for steps, maps in enumerate(islice(descend(objective, start, memory), most), start=1):
        if np.linalg.norm(maps - start) > DRIFT * np.linalg.norm(start):
            return maps, steps, True
    return maps, steps, False
