"""Stratified folds, which even a class with fewer rows than there are folds can join."""

from typing import Any

import numpy as np
from sklearn.metrics.cluster import contingency_matrix

from lddmlib.arrays import Floats, Ints


def deal_in_order(y: Any, shuffled: Ints, n_folds: int) -> Ints:
    """Each row's fold: the rows are taken in the order `shuffled`, and dealt out class by class."""
    folds = np.empty(len(y), dtype=np.intp)
    folds[shuffled[np.argsort(y[shuffled], kind="stable")]] = np.arange(len(y)) % n_folds
    return folds


def deal_rows(y: Ints, n_folds: int, seed: int) -> Ints:
    """Each row's fold, with the rows in a random order."""
    return deal_in_order(y, np.random.RandomState(seed).permutation(len(y)), n_folds)


def deal_groups(y: Any, groups: Ints, n_folds: int, seed: int) -> Ints:
    """Each row's fold, with a group's rows kept together. Groups are numbered from 0, with no gaps.

    The largest groups go first, each to the fold that has least of its classes so far. No fold stays
    empty if there are enough groups, which scikit-learn's StratifiedGroupKFold does not promise.
    """
    counts = contingency_matrix(groups, y)  # the rows of each class in each group
    shares = counts / counts.sum(axis=0)
    sizes = counts.sum(axis=1)
    shuffled = np.random.RandomState(seed).permutation(len(counts))
    held = np.zeros((n_folds, counts.shape[1]))
    fold_of = np.empty(len(counts), dtype=np.intp)
    for group in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        # The fold that has least of this group's classes; of equals, the emptiest. Rounding keeps ties exact.
        fold_of[group] = np.lexsort([held.sum(axis=1).round(12), (held @ shares[group]).round(15)])[0]
        held[fold_of[group]] += shares[group]
    return fold_of[groups]


def stretches(features: Floats, y: Ints, n_folds: int) -> Ints:
    """Cut each class into `n_folds` runs of successive rows; run r of class c is numbered c * n_folds + r.

    Each cut moves to the nearest large jump, where one subject is likely to end and the next to begin.
    """
    groups = y * n_folds
    for rows in (np.flatnonzero(y == label) for label in np.unique(y)):
        jumps = np.linalg.norm(np.diff(features[rows], axis=0), axis=1)
        size = len(rows) / n_folds
        for fold in range(1, n_folds):
            # How far each possible cut is from the even one. A jump is large if it is half the largest nearby.
            shift = np.abs(np.arange(1, len(rows)) - fold * size)
            is_large = jumps >= jumps[shift <= max(size / 3, shift.min())].max() / 2
            groups[rows[1 + np.where(is_large, shift, np.inf).argmin() :]] += 1
    return groups
