"""How data are split, and how one method is scored on one split. Nothing is chosen on test rows."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.preprocessing import StandardScaler

from lddmkit.experiments.units import Row, Unit, seed_for
from lddmkit.folds import deal_in_order
from lddmkit.scoring.entrant import Entrant
from lddmkit.scoring.search import Candidates, grid
from lddmlib._validation import check_count
from lddmlib.arrays import Bools, Floats
from lddmlib.datasets import load

SCALINGS = ("raw", "standardised")


class Part(NamedTuple):
    """Some rows of a table: their features `X` and their classes `y`.

    Parameters
    ----------
    X
        The features.
    y
        The classes.
    """

    X: Floats
    y: Any


class Split(NamedTuple):
    """The rows that `train`, those that choose settings (`validation`) and those that `test`, each a `Part`.

    Parameters
    ----------
    train
        The rows that are learned from.
    validation
        The rows that choose settings.
    test
        The rows that are scored.
    """

    train: Part
    validation: Part
    test: Part


def ten_fold(X: Floats, y: Any, *, n_train: int, rotation: int, seed: int, stratified: bool = True) -> Split:
    """Paper 1 (§6.3): one fold validates, the next `n_train` train, and the rest test.

    For the very folds behind our tables, use `paper_splits`.

    Parameters
    ----------
    X : ndarray of shape (n, d)
        The features.
    y : ndarray of shape (n,)
        The classes.
    n_train : int
        How many of the ten folds train.
    rotation : int
        The fold that validates, from 0 to 9.
    seed : int
        Seeds the shuffle before the rows are dealt.
    stratified : bool, default=True
        Whether every fold has the classes in proportion. The paper does not say.

    Returns
    -------
    Split
    """
    shuffled = np.random.default_rng(seed).permutation(len(y))
    place = (deal_in_order(y if stratified else np.zeros(len(y)), shuffled, 10) - rotation) % 10
    parts = ((place >= 1) & (place <= n_train), place == 0, place > n_train)
    return Split(*(Part(X[rows], y[rows]) for rows in parts))


def first_feature_as_label(X: Floats, y: Any, **ten_fold_options: Any) -> Split:
    """`ten_fold` on the table that a loader sees if it takes the first column, not the last, for the label."""
    return ten_fold(np.column_stack([X[:, 1:], y == y[0]]), X[:, 0], **ten_fold_options)


def random_70_30(X: Floats, y: Any, *, seed: int) -> Split:
    """Paper 2 (§4). It has no validation rows, so every method runs with its defaults."""
    train, test = np.split(np.random.default_rng(seed).permutation(len(y)), [round(0.7 * len(y))])
    return Split(*(Part(X[rows], y[rows]) for rows in (train, train[:0], test)))


def prepare(split: Split, method: Entrant, scaling: str, seed: int) -> tuple[Any, Split]:
    """Seed the estimator, number the classes, scale by the training rows, and thin the test rows if need be."""
    estimator = clone(method.estimator)
    estimator.set_params(**{name: seed for name in estimator.get_params() if name.endswith("random_state")})
    scaler = StandardScaler().fit(split.train.X) if scaling == "standardised" else None
    classes = np.unique(split.train.y)
    parts = []
    for X, y in split:
        codes = np.where(np.isin(y, classes), np.searchsorted(classes, y), -1)  # −1: unseen, so always missed
        parts.append(Part((X - scaler.mean_) / scaler.scale_ if scaler else X, codes))
    train, validation, test = parts
    if method.test_budget:
        limit = max(int(method.test_budget / (len(train.X) * train.X.size)), 25)
        kept = np.random.default_rng(seed).permutation(len(test.y))[:limit]
        test = Part(test.X[kept], test.y[kept])
    return estimator, Split(train, validation, test)


def score(make_split: Callable[..., Split], method: Entrant, scaling: str, seed: int, *data: Any) -> Row:
    """Fit each candidate, keep the best on the validation rows, and score that one alone on the test rows."""
    notes, right = outcomes(make_split(*data), method, scaling, seed)
    accuracies = {column: 100 * float(np.mean(marks)) for column, marks in right.items()}
    return {"accuracy": accuracies.pop("accuracy")} | notes | accuracies


class _Trial(NamedTuple):
    group: int
    place: int
    setting: str
    validation: float


def outcomes(whole: Split, method: Entrant, scaling: str, seed: int) -> tuple[Row, dict[str, Bools]]:
    """What validation chose; and which test rows that gets right, for "accuracy" and each further reading."""
    estimator, (train, validation, test) = prepare(whole, method, scaling, seed)
    search, readings = (method.search, method.readings) if len(validation.y) else (grid, {})
    groups, trials = list(search(estimator, *train)), []
    for number, group in enumerate(groups):
        scores = [np.nan] if search is grid else 100 * _right(group, validation).mean(axis=1)
        for place, setting in enumerate(group.settings):
            trials.append(_Trial(number, place, setting, float(scores[place])))
    best = {
        column: max((t for t in trials if re.search(pattern, t.setting)), key=lambda t: t.validation)
        for column, pattern in {"accuracy": "", **readings}.items()
    }
    on_test = {number: _right(groups[number], test) for number in {trial.group for trial in best.values()}}
    main = best["accuracy"]
    notes = {
        "validation": main.validation,
        "chosen": main.setting,
        "subsampled": len(test.y) < len(whole.test.y),
    }
    if method.describe:
        notes |= method.describe(groups[main.group].model, groups[main.group].sizes[main.place], test.X)
    return notes, {column: on_test[trial.group][trial.place] for column, trial in best.items()}


def _right(group: Candidates, part: Part) -> Bools:
    return np.array([proba.argmax(axis=1) == part.y for proba in group.predict(part.X)])


def score_units(
    methods: Mapping[str, Entrant],
    make_split: Callable[..., Split],
    key: tuple[str, str, int],
    seed: int,
    *,
    source: str | None = None,
    scalings: Iterable[str] = SCALINGS,
    measure: Callable[..., Row | list[Row]] = score,
) -> Iterator[Unit]:
    """A unit for each method and scaling on one split, whose key is (dataset, setting, fold)."""
    dataset, setting, fold = key
    for name, method in methods.items():
        for scaling in ["any"] if method.scale_free else scalings:
            applied = "raw" if method.scales_itself else scaling
            work = partial(measure, make_split, method, applied, seed_for(seed, *key))
            yield Unit(dataset, setting, scaling, name, fold, work, source, method.exact)


Splits = Iterator[tuple[str, int, Callable[..., Split]]]


def ten_fold_splits(name: str, repeats: int, seed: int, protocol: Callable[..., Split] = ten_fold) -> Splits:
    """Paper 1's protocol at both training sizes. Past ten rotations, the folds are dealt again."""
    for n_train, fold in product((4 if name == "soybean" else 1, 8), range(repeats)):
        split = partial(protocol, n_train=n_train, rotation=fold % 10, seed=seed_for(seed, name, fold // 10))
        yield f"{10 * n_train}%", fold, split


def random_splits(name: str, repeats: int, seed: int) -> Splits:
    """Paper 2's protocol."""
    for fold in range(repeats):
        yield "70%", fold, partial(random_70_30, seed=seed_for(seed, name, fold))


def paper_splits(
    name: str, X: Any = None, y: Any = None, *, paper: int = 1, repeats: int | None = None, seed: int = 0
) -> Iterator[tuple[str, int, Split]]:
    """The very splits on which the stored rows were scored, with the features unscaled.

    Parameters
    ----------
    name : str
        A data set of `lddmlib.datasets`, or the name of your own. It has a part in seeding the folds.
    X : array-like of shape (n, d), optional
        Your own features. By default the named set is loaded.
    y : array-like of shape (n,), optional
        Your own classes.
    paper : {1, 2}, default=1
        Paper 1's ten folds at two training sizes, or paper 2's random 70/30 splits.
    repeats : int, optional
        Rotations or splits. By default the paper's: 10 or 50.
    seed : int, default=0
        The seed of the run. The reference run has 0.

    Returns
    -------
    iterator of (str, int, Split)
        The `setting` and the `fold` of the stored rows, and the split.

    Examples
    --------
    >>> setting, fold, (train, validation, test) = next(paper_splits("iris"))
    >>> setting, fold, len(train.y), len(validation.y), len(test.y)
    ('10%', 0, 15, 15, 120)
    """
    if paper not in (1, 2):
        raise ValueError(f"paper must be 1 or 2; got {paper!r}.")
    if (X is None) != (y is None) or (X is not None and len(X) != len(y)):
        raise ValueError("Give both X and y, with one class for each row, or neither.")
    data = load(name) if X is None else (np.asarray(X, dtype=float), np.asarray(y))
    count = {1: 10, 2: 50}[paper] if repeats is None else check_count("repeats", repeats)
    splits = (ten_fold_splits if paper == 1 else random_splits)(name, count, check_count("seed", seed, 0))
    return ((setting, fold, split(*data)) for setting, fold, split in splits)


def ten_fold_units(
    methods: Mapping[str, Entrant],
    sets: Iterable[str],
    repeats: int,
    seed: int,
    protocol: Callable[..., Split] = ten_fold,
    **options: Any,
) -> Iterator[Unit]:
    """Every method on paper 1's splits."""
    for name in sets:
        for setting, fold, split in ten_fold_splits(name, repeats, seed, protocol):
            yield from score_units(methods, split, (name, setting, fold), seed, source=name, **options)


def random_split_units(
    methods: Mapping[str, Entrant], sets: Iterable[str], repeats: int, seed: int, **options: Any
) -> Iterator[Unit]:
    """Every method on paper 2's splits."""
    for name in sets:
        for setting, fold, split in random_splits(name, repeats, seed):
            yield from score_units(methods, split, (name, setting, fold), seed, source=name, **options)
