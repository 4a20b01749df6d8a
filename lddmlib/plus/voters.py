"""The focal samples that vote under one metric: all of them under the global one, or a region's under its own."""

from typing import NamedTuple

import numpy as np

from lddmlib.arrays import Floats, Ints
from lddmlib.plus.selection import Recipe, Table, check_metric, choose_metric, folds
from lddmlib.plus.views import View, stretch
from lddmlib.plus.weights import regress_weights, solve_weights
from lddmlib.resources import progress

VICINITY = 25  # voters on each side of the boundary
MAX_SCORES = 30  # of more classes, only this many mixtures are differentiated
REGION_LEARNING_ROWS = 400  # at most, for each fold's metric
REGION_CAUTION = 0.2  # a weaker prior, since overlapping regions and the global model average out its errors


class Voters(NamedTuple):
    """A metric, the focal samples that vote under it, and the weights of their votes."""

    view: View
    root: Floats  # of their metric
    members: Ints  # their positions among the focal rows
    focals: Floats  # (m, d), warped and stretched by the root
    weights: Floats  # (m, n_classes), φ

    def similarities(self, rows: Floats) -> Floats:
        """How near each warped row is to each voter."""
        return self.view.similarities(stretch(rows, self.root), self.focals)

    def gradients(self, at: Ints | slice) -> Floats:
        """How the scores change with each warped feature, at some of the voters; (n, n_scores, d)."""
        weights = self.weights
        if weights.shape[1] > MAX_SCORES:
            weights = weights @ np.linalg.eigh(weights.T @ weights)[1][:, -MAX_SCORES:]
        return stretch(self.view.gradients(self.focals[at], self.focals, weights), self.root.T)

    def reliance(self, similarity: Floats, labels: Ints) -> Floats:
        """How far each feature moves the scores in one query's vicinity: squared slope times variance.

        The vicinity is the nearest voters of the nearest one's class, and as many of the other classes.
        It must reach across the boundary, since the scores are flat inside a class.
        """
        by_nearness = np.argsort(-similarity[0].round(12), kind="stable")
        same = labels[by_nearness] == labels[by_nearness[0]]
        vicinity = np.r_[by_nearness[same][:VICINITY], by_nearness[~same][:VICINITY]]
        undo = 1 / self.root if self.root.ndim == 1 else np.linalg.pinv(self.root)
        rows = stretch(self.focals[vicinity], undo.astype(float))
        return (self.gradients(vicinity) ** 2).sum(axis=1).mean(axis=0) * rows.var(axis=0)

    def feature_shares(self) -> Floats:
        """The length of a unit step along each warped feature under their metric, scaled to sum to 1."""
        lengths = self.root if self.root.ndim == 1 else np.linalg.norm(self.root, axis=1)
        return lengths / lengths.sum()


def fit_global(table: Table, n_steps: int) -> tuple[Voters, Recipe, Floats]:
    """One view's global voters, how their metric was learned, and the checked rows' left-out scores."""
    root, ridge, recipe, left_out = choose_metric(table, n_steps)
    return weigh_voters(table, root, ridge, np.arange(len(table.rows))), recipe, left_out


def fit_regional(task: tuple[Table, Recipe], shares: Floats, trial: bool) -> tuple[list[Voters], Floats]:
    """One view's voters in each region, and the checked rows' left-out scores, blended by `shares`.

    A `trial` makes no voters. It scores the first fold alone, from the rows that the global model had there.
    """
    table, recipe = task
    recipe = recipe._replace(caution=REGION_CAUTION)
    voters = []
    left_out = np.zeros_like(table.targets)
    first = folds(table.subjects)[0]
    allowed = np.isin(np.arange(len(shares)), np.concatenate(first)) if trial else True
    for share in progress(shares.T, "LDDMPlus's regions"):
        parts = folds(table.subjects, allowed & (share > 0), REGION_LEARNING_ROWS)[: 1 if trial else None]
        if parts := [(learning, held) for learning, held in parts if len(learning)]:
            root, ridge, (scores,) = check_metric(table, parts, recipe, [recipe.ridge_factor])
            held = np.concatenate([held for _, held in parts])
            left_out[held] += share[held, None] * scores
        if not trial:
            voters.append(weigh_voters(table, root, recipe.ridge_factor * ridge, np.flatnonzero(share)))
    return voters, left_out[first[1] if trial else table.checked]


def weigh_voters(table: Table, root: Floats, ridge: float, inside: Ints) -> Voters:
    """Solve for φ on the rows `inside`. The focal ones among them vote."""
    view = table.view
    points = stretch(table.rows[inside], root)
    targets = table.targets[inside]
    ridges = ridge * table.ridge_scales(inside)
    votes = table.is_focal[inside]
    # From row numbers to positions among the focal rows.
    members = np.cumsum(table.is_focal)[inside[votes]] - 1
    if votes.all():
        weights = solve_weights(view, points, targets, ridges)
    else:
        weights = regress_weights(view, points, points[votes], targets, ridges)
    return Voters(view, root, members, points[votes], weights)
