"""How rows are split into those that train, those that choose settings, and those that test."""

import zlib
from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.validation import column_or_1d

from lddmkit.folds import deal_in_order
from lddmlib.arrays import Floats
from lddmlib.datasets import load
from lddmlib.validation import check_choice, check_count


class Part(NamedTuple):
    """Some rows of a table: their features `X` and their classes `y`.

    Parameters
    ----------
    X : ndarray of shape (n_rows, n_features)
        The features.
    y : ndarray of shape (n_rows,)
        The classes.

    Examples
    --------
    >>> setting, fold, split = next(paper_splits("iris"))
    >>> X, y = split.test
    >>> X.shape, y.shape
    ((120, 4), (120,))
    """

    X: Floats
    y: Any


class Split(NamedTuple):
    """One division of a table's rows into three parts.

    Parameters
    ----------
    train : Part
        The rows that a method learns from.
    validation : Part
        The rows that choose its settings. Paper 2's splits have none.
    test : Part
        The rows that score it, and choose nothing.

    Examples
    --------
    >>> setting, fold, split = next(paper_splits("iris"))
    >>> [len(part.y) for part in split]
    [15, 15, 120]
    """

    train: Part
    validation: Part
    test: Part


Splits = Iterator[tuple[str, int, Split]]  # each with its setting and its fold


def seed_for(*key: object) -> int:
    """A seed that depends on what is computed, never on the order of execution."""
    return zlib.crc32(repr(key).encode())


def cut(X: Floats, y: Any, *parts: Any) -> Split:
    """The split whose training, validation and test rows these three slices, masks or lists of row numbers pick."""
    return Split(*(Part(X[rows], y[rows]) for rows in parts))


def table_to_split(name: str, X: Any, y: Any) -> tuple[Floats, Any]:
    """A reader's own X and y as arrays, or else the set of this name."""
    if (X is None) != (y is None) or (X is not None and len(X) != len(y)):
        raise ValueError("Give both X and y, with one class for each row, or neither.")
    return load(name) if X is None else (np.asarray(X, dtype=float), column_or_1d(y))


def ten_fold(X: Floats, y: Any, *, n_train: int, rotation: int, seed: int, stratified: bool = True) -> Split:
    """Paper 1 (§6.3): fold number `rotation` validates, the next `n_train` folds train, and the rest test.

    Stratified folds have the classes in proportion. Plain ones have ⌊N/10⌋ rows each, in shuffled order,
    as the printed means imply. For the very folds behind our tables, use `paper_splits`.
    """
    shuffled = np.random.default_rng(seed).permutation(len(y))
    if stratified:
        rows = np.arange(len(y))
        folds = deal_in_order(y, shuffled, 10)
    else:
        rows = shuffled[: len(y) // 10 * 10]
        folds = np.arange(len(rows)) % 10
    place = (folds - rotation) % 10
    return cut(X[rows], y[rows], (place >= 1) & (place <= n_train), place == 0, place > n_train)


def random_70_30(X: Floats, y: Any, *, seed: int) -> Split:
    """Paper 2 (§4). It has no validation rows, so every method runs with its defaults."""
    train, test = np.split(np.random.default_rng(seed).permutation(len(y)), [round(0.7 * len(y))])
    return cut(X, y, train, [], test)


def paper_splits(
    name: str,
    X: Any = None,
    y: Any = None,
    *,
    paper: int = 1,
    repeats: int | None = None,
    seed: int = 0,
    stratified: bool = True,
) -> Splits:
    """Yield the `setting`, the `fold` and the very `Split` of each stored row, with the features unscaled.

    Parameters
    ----------
    name : str
        A data set of `lddmlib.datasets`, or the name of your own. It has a part in seeding the folds.
    X, y : array-like, optional
        Your own features and classes. By default the named set is loaded.
    paper : {1, 2}, default=1
        Paper 1's ten folds at two training sizes, or paper 2's random 70/30 splits.
    repeats : int, optional
        Rotations or splits. By default the paper's: 10 or 50. Past ten rotations, the folds are dealt again.
    seed : int, default=0
        The seed of the run. The reference run has 0.
    stratified : bool, default=True
        Paper 1's folds in the fair set-up, which `contest` shares. False gives those of "as published".

    Yields
    ------
    setting : str
        The share of the rows that train, such as "10%".
    fold : int
        The split's number within that setting, from 0.
    split : Split
        The training, validation and test rows.

    Examples
    --------
    >>> setting, fold, (train, validation, test) = next(paper_splits("iris"))
    >>> setting, fold, len(train.y), len(validation.y), len(test.y)
    ('10%', 0, 15, 15, 120)
    """
    check_choice("paper", paper, (1, 2))
    X, y = table_to_split(name, X, y)
    folds = range({1: 10, 2: 50}[paper] if repeats is None else check_count("repeats", repeats))
    seed = check_count("seed", seed, 0)
    if paper == 2:
        return (("70%", fold, random_70_30(X, y, seed=seed_for(seed, name, fold))) for fold in folds)

    def rotated(n_train: int, fold: int) -> Split:
        """One split. Each ten folds share a shuffle, and turn through it."""
        deal = seed_for(seed, name, fold // 10)
        return ten_fold(X, y, n_train=n_train, rotation=fold % 10, seed=deal, stratified=stratified)

    sizes = (4 if name == "soybean" else 1, 8)
    return ((f"{10 * size}%", fold, rotated(size, fold)) for size, fold in product(sizes, folds))
