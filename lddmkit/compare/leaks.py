"""How a score gets too high: by columns that give the class away, and by related rows in different folds."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from lddmkit.compare.coding import MAX_CATEGORIES, Coder
from lddmkit.compare.columns import DATE, NO_NUMBER
from lddmkit.compare.words import COUNTER_WORDS, ID_WORDS, category_key, name_words, noun_of, quote
from lddmkit.folds import deal_rows, stretches
from lddmlib.arrays import Floats, Ints

MIN_TO_EXPLAIN = 8  # with fewer rows outside the commonest class, a perfect split may be luck
# Of the errors that guessing makes, the shares that a copy of the label, and a finer label, may still make.
COPY_SLIPS, SLIPS = 0.08, 0.02
STEM = re.compile(r"(?<=\w)[\W_]+[^\W_]+$|(?<=\d)[^\W\d_]+\d*$")  # what follows "P7" in "P7_2" or "P7b"
FEWEST = 6  # fewer values than this are an ordinary category
DROP, DROP_IN_ORDER = 5, 8  # points of 1-NN's accuracy; stretches of a file are the weaker sign


def names_rows(column: Floats, name: str, n_skipped: int) -> str:
    """Say why whole numbers are surely ids or dates. Being distinct proves nothing: incomes are too.

    `n_skipped` rows were left out of the table, so a row number may have that many holes.
    """
    values, words = column[~np.isnan(column)], name_words(name)
    if (values % 1).any():
        return ""
    is_unique = len(set(values)) == len(column)
    is_unbroken = is_unique and np.ptp(values) < len(values) + n_skipped
    if is_unbroken and (np.diff(values) > 0).all() and 0 <= values[0] <= 1 + n_skipped:
        return "it numbers the rows"
    is_id = ID_WORDS & {words[0], words[-1]} and 2 * len(set(values)) > len(values)
    is_index = words[0] in ("unnamed", "rownames") and is_unique
    if is_id or is_index or (words[-1] in COUNTER_WORDS and is_unbroken):
        return "an id"
    is_dated = {"date", "timestamp", "datetime"} & set(words) and ("to", "date") not in pairwise(words)
    are_days = 36526 <= values.min() <= 49310 and np.ptp(values) < 2000  # as days, the years 2000-2034
    return "dates written as numbers" if are_days or (is_dated and values.min() >= 10_000) else ""


def gives_away(column: pd.Series, y: Ints, n_subjects: int) -> str:
    """Say how the column gives the label away; nothing if it does not."""
    sizes = np.bincount(y)
    if (to_explain := len(y) - sizes.max()) < MIN_TO_EXPLAIN:
        return ""
    is_amount, is_gap = pd.api.types.is_numeric_dtype(column), (column.isna() | (column == "")).to_numpy()
    for label in np.flatnonzero(sizes >= MIN_TO_EXPLAIN) if is_gap.any() else []:
        wrong = int((is_gap != (y == label)).sum())
        if min(wrong, len(y) - wrong) <= SLIPS * min(sizes[label], len(y) - sizes[label]):
            return "whether it is blank tells one class from the rest"
    values = pd.factorize(column, sort=True, use_na_sentinel=False)[0]
    counts = np.zeros((values.max() + 1, len(sizes)))
    np.add.at(counts, (values, y), 1)
    slips = (len(y) - counts.max(axis=1).sum()) / to_explain
    is_copy = len(counts) - is_gap.any() <= len(sizes) and slips <= COPY_SLIPS
    # A measurement may sort the classes honestly. Codes jump to and fro between them.
    jumps = np.count_nonzero(np.diff(counts.argmax(axis=1))) >= len(sizes) + is_gap.any()
    are_codes = not is_amount or (jumps and (len(counts) <= MAX_CATEGORIES or is_count(column.unique())))
    if is_copy or (are_codes and slips <= SLIPS and 4 * len(counts) <= n_subjects):
        return "each of its values goes with one class"
    if not is_amount or len(np.unique(y[~is_gap])) < len(sizes):
        return ""
    by_class = sorted((np.sort(amounts) for _, amounts in column[~is_gap].groupby(y[~is_gap])), key=min)
    if all(map(is_count, by_class)):
        return "it counts the rows within each class"
    return "the classes are cut from its range" if all(_is_cut(*pair) for pair in pairwise(by_class)) else ""


def is_count(amounts: Floats) -> bool:
    """Whole numbers, all different and with hardly a hole."""
    return not (amounts % 1).any() and len(set(amounts)) == len(amounts) > float(np.ptp(amounts)) / 1.1


def _is_cut(below: Floats, above: Floats) -> bool:
    """Whether two classes crowd up to a boundary that no row crosses. Measured classes overlap, or thin out."""
    step = 0 if (np.r_[below, above] % 1).any() else 1
    crowds = [
        (np.abs(side - edge) <= max(0.4 * np.ptp(np.quantile(side, [0.25, 0.75])), step)).sum()
        for side, edge in ((below, above[0]), (above, below[-1]))
    ]
    return below[-1] < above[0] and min(crowds) >= max(5, min(len(below), len(above)) / 20)


def score_alone(column: pd.Series, y: Ints) -> float:
    """The held-out accuracy, in per cent, of a decision tree that sees only this column."""
    x = column.to_numpy() if pd.api.types.is_numeric_dtype(column) else pd.factorize(column)[0]
    folds = PredefinedSplit(deal_rows(y, 5, 0))
    return 100 * float(np.mean(cross_val_predict(DecisionTreeClassifier(), x[:, None], y, cv=folds) == y))


class Grouping(NamedTuple):
    how: str  # which rows stay together, in words
    noun: str  # what one group is
    groups: Ints
    column: str = ""  # that names the groups, and so is no feature
    evidence: str = ""


def find_grouping(X: pd.DataFrame, leaks: list[str], typed: pd.DataFrame, y: Ints) -> Grouping | None:
    """Ask of each candidate: does keeping its rows together change the score? `typed` has all columns' text."""
    X, worded = X.drop(columns=leaks), set(X.select_dtypes(exclude="number"))
    candidates = sorted(_by_column(X, worded, typed, y), key=lambda each: -each.groups.max())  # finest first
    if (sure := [each for each in candidates if each.evidence]) or X.empty:
        return sure[-1] if sure else None
    coder = Coder().fit(X)
    features, sources = coder.transform(X), np.array(coder.sources_)
    # Rows of a few yes/no answers repeat by nature, and still do once each column is shuffled on its own.
    shuffled = np.hstack([features[:, sources == name][_mixed(y, n)] for n, name in enumerate(coder.known_)])
    copies, by_nature = _row_numbers(features, y), _row_numbers(shuffled, y)
    if len(y) - len(set(copies)) > 5 * (len(y) - len(set(by_nature))):
        candidates.insert(0, Grouping("Rows that are written more than once", "distinct row", copies))
    if _follow_one_another(features, y):
        candidates.append(Grouping("Rows that stand together", "stretch", stretches(features, y, 5)))

    tested = np.random.default_rng(0).permutation(len(y))[: min(1000, 10**7 // len(y))]
    distances, best, most = euclidean_distances(features[tested], features, squared=True), None, 0.0
    for each in (each for each in candidates if each.groups.max() < 0.97 * len(y)):
        own = features[:, sources == each.column]
        others = distances - euclidean_distances(own[tested], own, squared=True) if own.size else distances
        apart, together, error = _probe(others.round(6), tested, each.groups, y)
        least = most + (DROP_IN_ORDER if each.noun == "stretch" else DROP)  # a coarser one must add to it
        if apart - together > max(least, 3 * error):
            evidence = f"This takes the nearest neighbour's score from {apart:.0f}% to {together:.0f}%."
            best, most = each._replace(evidence=evidence), apart - together
    return best


def _probe(distances: Floats, tested: Ints, groups: Ints, y: Ints) -> tuple[float, float, float]:
    """1-NN's accuracy without as many random classmates as a row's group has, and without that group itself.

    The third number is the standard error of the drop. It is infinite if the nearest row is hardly
    further off, as in a full design listed in order, where a row has equally near neighbours everywhere.
    """
    right, nearest = [], []
    for held in (groups[_mixed(y, 0)], groups):
        allowed = np.where(held[tested, None] == held, np.inf, distances)
        nearest.append(allowed.min(axis=1))
        is_nearest = allowed == nearest[-1][:, None]  # tied rows share the vote
        right.append(100 * (is_nearest & (y[tested, None] == y)).sum(axis=1) / is_nearest.sum(axis=1))
    is_further = np.mean(nearest[1] > 1.2 * nearest[0]) - np.mean(nearest[0] > 1.2 * nearest[1]) > 0.1
    weights = 1 / np.bincount(y[tested]).clip(30)[y[tested]]  # so that a small class counts
    weights, drops = weights / weights.sum(), right[0] - right[1]
    error = np.linalg.norm(weights * (drops - weights @ drops)) if is_further else np.inf
    return weights @ right[0], weights @ right[1], float(error)


def _by_column(X: pd.DataFrame, worded: set[str], typed: pd.DataFrame, y: Ints) -> Iterator[Grouping]:
    for name in sorted(typed.columns, key=str.casefold):
        text, noun, groups = typed[name], noun_of(name), _numbered(typed[name])
        is_amount, sizes = name in X and name not in worded, np.bincount(groups)
        is_even = sizes.max() <= 3 * np.median(sizes)  # as subjects are, and counts such as 0, 1, 2 are not
        is_code = not is_amount or noun or (is_even and is_count(X[name].dropna().unique()))
        if _could_be_subjects(groups, y, 3 if noun else FEWEST):
            is_pure = len(set(groups * len(y) + y)) == len(sizes) <= len(y) / 2  # each value has one class
            is_nested = is_pure and len(sizes) > MAX_CATEGORIES  # subjects, or a trait such as their height
            are_names = name in worded or not text.str.match(r"\W*\d").any()  # an ignored one was not read
            sign = "Each name has one class." if is_nested and are_names else ""
            if is_pure and (is_code or text.str.isdigit().all()) and (visit := _occasion(typed, groups)):
                is_code, sign = True, f"Each has one class, and a row for each {quote(visit)}."
            sign = "Its name is that of a subject." if noun and len(sizes) >= FEWEST else sign
            if is_code or is_nested:
                how = f"Rows with the same {quote(name)}"
                yield Grouping(how, noun or "group", groups, name if is_code else "", sign)
        if not is_amount and not text.str.fullmatch(DATE).any():
            for _ in range(2):  # "P7_left_2" has two stems
                text = text.map(lambda cell: STEM.sub("", cell))
                how = f"Rows whose {quote(name)} has the same stem, such as {quote(text.iloc[0])},"
                if _could_be_subjects(stems := _numbered(text), y, FEWEST) and stems.max() < groups.max():
                    yield Grouping(how, "subject", stems, name)


def _occasion(typed: pd.DataFrame, groups: Ints) -> str:
    """The column, if any, that makes these repeated measures: most groups have each of its values, once."""
    few = typed.loc[:, typed.nunique() * (groups.max() + 1) <= 2 * len(groups)]
    return min((name for name in few if few[name].groupby(groups).nunique().sum() == len(few)), default="")


def _numbered(text: pd.Series) -> Ints:
    """Each row's group. A blank says nothing, so its row stands alone."""
    keys = {cell: category_key(cell) for cell in set(text) if cell.casefold() not in NO_NUMBER}
    return pd.factorize(pd.Series([keys.get(cell, row) for row, cell in enumerate(text)]))[0]


def _could_be_subjects(groups: Ints, y: Ints, fewest: int) -> bool:
    sizes, spread = np.bincount(groups), pd.Series(groups).groupby(y).nunique()
    return bool((sizes > 1).sum() >= fewest and (spread > 1).sum() > 1 and 2 * sizes.max() < len(y))


def _row_numbers(features: Floats, y: Ints) -> Ints:
    """The same number for rows that are equal, label and all."""
    return pd.factorize(pd.util.hash_pandas_object(pd.DataFrame(features).assign(y=y), index=False))[0]


def _mixed(y: Ints, seed: int) -> Ints:
    """An order of the rows that swaps each with a random classmate."""
    order = np.empty(len(y), dtype=np.intp)
    order[np.argsort(y, kind="stable")] = np.lexsort([np.random.default_rng(seed).random(len(y)), y])
    return order


def _follow_one_another(features: Floats, y: Ints) -> bool:
    """Whether successive rows of a class are much closer than random ones, beyond what sorting explains."""
    order, within = np.argsort(y, kind="stable"), np.diff(np.sort(y)) == 0
    steps, random = (np.diff(features[rows], axis=0)[within] for rows in (order, _mixed(y, 0)[order]))
    keys = np.abs(np.sign(steps).sum(axis=0)) > 0.5 * np.count_nonzero(steps, axis=0)
    keys |= pd.DataFrame(features).nunique().to_numpy() <= 4  # files are often sorted by several categories
    slopes = np.linalg.lstsq(random[:, keys], random)[0]
    near, far = (np.linalg.norm(each - each[:, keys] @ slopes, axis=1).mean() for each in (steps, random))
    return bool(near + 1e-9 < 0.7 * far)
