"""What each column holds: classes, numbers, categories, or nothing that a classifier should see."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lddmkit.compare.coding import MAX_CATEGORIES, tame
from lddmkit.compare.numerals import MARKS, Mark, Number, is_number, read_number
from lddmkit.compare.options import option
from lddmkit.compare.sheets import FRAME
from lddmkit.compare.words import (
    COUNTER,
    ID,
    Cell,
    Notes,
    as_text,
    category_key,
    listing,
    name_key,
    name_words,
    noun_of,
    on_lines,
    quote,
    quoted,
)
from lddmkit.phrases import count
from lddmlib.arrays import Floats

# Marks that always mean "no value", and marks that may also name a category, such as NA for North America.
SURELY_MISSING = re.compile(
    r"|\?|nan|#?n/a|<na>|\\n|#(div/0|value|ref|num|null|spill|calc)!|#name\?", re.IGNORECASE
)
NO_NUMBER = re.compile(
    rf"{SURELY_MISSING.pattern}|na|n\.a\.|null|none|missing|unknown|--?|[–—.]|[+-]?(inf|infinity|∞)",
    re.IGNORECASE,
)
TRUTHS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
FEW = 10  # this many whole numbers may be codes
CODE = re.compile(r"[^\W\d_].*\d.*|\d{3,}[A-Za-z]")  # such as T/107 or 503B
GAP_CODE = re.compile(r"-9|-?99+[78]?(\.9+)?")
WRAPPED = re.compile(r"(\D*\W)?\d+([.,]\d+)*\D*")

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]m|z|utc|[+-]\d\d:?\d\d)?"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d|\d{4})"
    rf"|\d\d?[-. ]+{_MONTH}[-, ]+\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}}"
)
DATE = re.compile(rf"({_DAY})([t, ]+{_TIME})?|{_TIME}", re.IGNORECASE)
MIN_ROWS = 10
MAX_CLASSES = 50


class Reading(NamedTuple):
    """What a column was read as, and the account that the user gets of it."""

    kind: str  # "number", "category" or "left out"
    detail: str = ""
    values: Any = None
    missing: int = 0
    unit: str = ""


left_out = partial(Reading, "left out")  # it takes the reason


def mark_key(cell: Cell) -> str:
    """A user's mark of a gap matches however it is spelt: "-999.0" is "-999", and "N.D." is "n.d."."""
    return category_key(cell).casefold()


class Column:
    """One column's `cells`, by line of the file. `missing` has the user's own marks of a gap."""

    def __init__(self, cells: pd.Series, missing: Sequence[str]):
        self.name, self.cells, self.missing = str(cells.name), cells, missing
        self.present = self.without(NO_NUMBER)  # how often each value occurs that cannot mark a gap
        self.numbers = {cell: number for cell in self.present if (number := read_number(cell))}
        if TRUTHS.keys() >= set(map(name_key, self.present)):  # they are 1 and 0, in a unit of their own
            self.numbers = {
                cell: Number(dict.fromkeys(MARKS, TRUTHS[name_key(cell)]), "yes/no") for cell in self.present
            }

    def __str__(self) -> str:
        return f"Column {quote(self.name)}"

    def without(self, marks: re.Pattern[str]) -> Counter[Cell]:
        """How often each value occurs, apart from these marks and the user's."""
        given = set(map(mark_key, self.missing))
        counts = Counter(self.cells.tolist())
        return Counter(
            {
                c: n
                for c, n in counts.items()
                if not (marks.fullmatch(as_text(c)) or (given and mark_key(c) in given))
            }
        )

    def categories(self) -> np.ndarray:
        """Missing cells become "", a category of their own. "NA" is a name, as of North America."""
        keys = {cell: category_key(cell) for cell in self.without(SURELY_MISSING)}
        return self.cells.map(keys).to_numpy(object, na_value="")

    def plain_mark(self, separator: str) -> Mark:
        """Where commas part the cells, a bare 1.234 is a decimal. A quoted "1,234" could still be either."""
        return (
            "point"
            if separator in (",", FRAME) and not any("," in str(cell) for cell in self.numbers)
            else None
        )

    def where(self, cell: Cell) -> str:
        """Such as `"n.d." on line 4`."""
        return f"{quote(cell)} on line {(self.cells == cell).idxmax()}"


def mark_shown(columns: Iterable[Column]) -> Mark:
    """The decimal mark of the numeric columns that can be read in only one way, if they agree."""
    numeric = (c.numbers.values() for c in columns if len(c.numbers) == len(c.present))
    shown = (set(MARKS).intersection(*(ways for ways, _ in numbers)) for numbers in numeric)
    found = {marks.pop() for marks in shown if len(marks) == 1}
    return found.pop() if len(found) == 1 else None


def read_column(column: Column, decimal: Mark, usual_mark: Mark, is_kept: bool) -> Reading:
    """Read a column as what it holds. `usual_mark` is the decimal mark that the rest of the file shows."""
    present = column.present
    numbers = column.numbers
    words = [cell for cell in present if cell not in numbers]
    padded = {match[1] for cell in numbers if (match := re.fullmatch(r"0+(\d+)", str(cell)))}
    if not present or padded & numbers.keys():  # "017" beside "17" is a code
        return as_categories(column)
    if 2 * sum(present[word] for word in words if DATE.fullmatch(str(word))) > present.total():
        return left_out("dates or times; to use them, add a column of numbers such as age in days")
    if _are_mixed_ids(column):
        return left_out(f"ids; {option('keep')} uses it")
    if len(numbers) < len(words):
        return _as_text(column, words)
    units = Counter(number.unit for number in numbers.values())
    odd = words or [cell for cell, number in numbers.items() if number.unit != units.most_common(1)[0][0]]
    if not odd:
        return _as_amounts(column, decimal_mark(column, decimal, usual_mark), is_kept)
    # Codes such as 2, 3, 4, "5more": a few whole numbers, and no word so rare that it may be a slip.
    whole = all(re.fullmatch(r"-?\d+\D*", category_key(cell)) for cell in numbers)
    are_ranks = all(re.match("st|nd|rd|th", unit) for unit in units)
    are_names = noun_of(column.name) or len(units) > FEW  # such as patient 207a, or plot 1988F2
    if are_ranks or are_names or (whole and len(numbers) <= FEW and min(present[cell] for cell in odd) > 1):
        return _as_text(column, words)
    raise _mixed(column, odd[0])


def spellings(cells: pd.Series) -> tuple[pd.Series, str]:
    """The commonest spelling under each category's key, and a list of those that were taken as one."""
    found = (
        cells.map(as_text)
        .value_counts()
        .index.to_series()
        .astype(object)
        .groupby(category_key, sort=False)
        .agg(list)
    )
    return found.map(itemgetter(0)), listing((" = ".join(map(quote, ways)) for ways in found if ways[1:]), 4)


def as_categories(column: Column) -> Reading:
    """Read a column as names, whatever they look like."""
    values = column.categories()
    found, same = spellings(column.cells[values != ""])
    if len(set(values)) < 2:
        return left_out(
            "the same in every row" if len(found) else "empty, or formulas that were never worked out"
        )
    details = [f"{count(len(found), 'value')}: {quoted(found, 4)}"]
    if same:
        details.append(f"taken as the same: {same}")
    if len(found) > MAX_CATEGORIES:
        details.append("the rarest are pooled")
    return Reading("category", "; ".join(details), values, sum(values == ""))


def _are_mixed_ids(column: Column) -> bool:
    """Whole numbers beside codes such as T/107, and mostly all different.

    Three codes are no slips in a column of amounts. Nor is one, if the numbers are of one length and never recur.
    """
    texts = list(map(as_text, column.present))
    filled = column.present.total()
    bare = list(filter(str.isdigit, texts))
    n_codes = len(list(filter(CODE.fullmatch, texts)))
    is_serial = n_codes and len(texts) == filled and len(set(map(len, bare))) == 1
    are_whole = 0 < len(bare) >= len(column.numbers) - n_codes
    return bool(is_serial or n_codes >= max(3, 0.05 * len(texts))) and are_whole and 2 * len(texts) > filled


def _as_text(column: Column, words: list[Cell]) -> Reading:
    """Amounts in a form that is not understood, such as "<0.5" or "12.5 per day", must not pass as text."""
    distinct, filled, n_numbers = len(column.present), column.present.total(), len(column.numbers)
    wrapped = [word for word in words if WRAPPED.fullmatch(str(word))]
    is_amount = n_numbers > 1 or re.search(r"\d[.,]\d", str(wrapped))
    if wrapped and is_amount and FEW < distinct < (len(wrapped) + n_numbers) / 0.8:
        raise _mixed(column, wrapped[0])
    if distinct == filled > 2 or distinct > max(MAX_CATEGORIES, filled / 2):
        return left_out(f"names, ids or free text: {distinct:,} values")
    return as_categories(column)


def _mixed(column: Column, odd: Cell) -> ValueError:
    """The error for a column of numbers with a cell that is none."""
    return ValueError(
        f"{column} holds numbers, but also {column.where(odd)}. Correct it, or pass it to "
        f"{option('missing')} if it marks a gap, or name the column in {option('categories')} or {option('ignore')}."
    )


def as_numbers(column: Column, mark: str) -> Floats:
    """The column's values under this decimal mark, with NaN for a gap."""
    values = column.cells.map({cell: number.values[mark] for cell, number in column.numbers.items()})
    for cell in column.cells[abs(values) > 1e100]:
        raise ValueError(f"{column} has {column.where(cell)}, which is too large to compute with.")
    return np.array(values, float)


def gap_codes(values: Floats, known: Floats) -> list[float]:
    """Those values, such as -999, that are written like a code and lie where the `known` amounts cannot."""
    codes = [v for v in np.unique(np.r_[values, known]).tolist() if GAP_CODE.fullmatch(as_text(v))]
    amounts = known[~np.isin(known, codes) & ~np.isnan(known)]
    if len(np.unique(amounts)) < 2:
        return []
    return [
        code for code in codes if code < 0 <= amounts.min() or abs(amounts - code).min() > 2 * np.ptp(amounts)
    ]


def _as_amounts(column: Column, mark: str, is_kept: bool) -> Reading:
    """Read a column of numbers, and say what was done about its unit, its gap codes and its far values."""
    values = as_numbers(column, mark)
    unit = next(iter(column.numbers.values())).unit
    details = [f"in {quote(unit)}"] if unit else []
    # Show one cell that could have been misread: it has a comma, or a point that marks thousands.
    for cell, (ways, _) in column.numbers.items():
        if ways.get("point") != ways[mark] or "," in str(cell):
            details.append(f"{quote(cell)} is read as {as_text(ways[mark])}")
            break
    if not is_kept:
        unless_kept = f"unless you pass {option('keep', column.name)}"
        if codes := gap_codes(values, values):
            values[np.isin(values, codes)] = np.nan
            details.append(f"{listing(map(as_text, codes))} is taken for a gap, {unless_kept}")
        if len(far := column.cells[abs(tame(values, values) - values) > 0]):
            details.append(
                f"a far value, such as {column.where(far.iloc[0])}, counts as the nearest usual one, {unless_kept}"
            )
    if pd.Series(values).nunique() < 2:
        return as_categories(column)  # 1 or blank is a flag
    return Reading("number", "; ".join(details), values, sum(np.isnan(values)), unit)


def decimal_mark(column: Column, decimal: Mark, usual_mark: Mark) -> str:
    """The column's decimal mark: the one asked for, or that it shows, or else the rest of the file's."""
    numbers = column.numbers
    marks = [decimal] if decimal else MARKS
    misfits = {mark: cell for mark in marks for cell in reversed(numbers) if mark not in numbers[cell].values}
    if not (fitting := [mark for mark in marks if mark not in misfits]):
        how = f"does not fit {option('decimal', decimal)}" if decimal else "mixes decimal marks"
        raise ValueError(f"{column} {how}: {listing(map(column.where, misfits.values()))}.")
    for cell, (values, _) in numbers.items():
        if not usual_mark and len({values[mark] for mark in fitting}) > 1:
            raise ValueError(
                f"{column} is ambiguous: {column.where(cell)} may have a decimal mark or a mark for thousands. "
                f"Name the decimal mark, with {option('decimal', 'point')} or {option('decimal', 'comma')}."
            )
    return usual_mark if usual_mark in fitting else fitting[0]


def read_labels(cells: pd.DataFrame, label: str, missing: Sequence[str], notes: Notes) -> pd.Series:
    """The class of each line that can be used. Whatever is merged or left out is added to `notes`."""
    column = Column(cells[label], missing)
    # Among numbered classes "NA" is a gap; among named ones it may be a name.
    classes = (
        column.present if 1 < len(column.numbers) == len(column.present) else column.without(SURELY_MISSING)
    )
    has_class = column.cells.isin(classes)
    has_more = (cells != "").sum(axis=1) > 1
    for rows, lack in ((~has_class, "no class"), (has_class & ~has_more, "nothing but a label")):
        if rows.any():
            notes.append(f"Left out {count(rows.sum(), 'row')} with {lack}: {on_lines(cells.index[rows])}.")

    texts = column.cells[has_class & has_more]
    found, same = spellings(texts)
    if same:
        notes.append(f"Taken as the same class: {same}.")
    labels = texts.map(category_key).map(found).astype(str)
    _refuse_if_not_classes(labels.value_counts(), column)
    is_lone = ~labels.duplicated(keep=False)
    if lone := listing(f"{quote(label)} (line {line})" for line, label in labels[is_lone].items()):
        notes.append(f"Left out, since a class of one row cannot be learned and tested: {lone}.")
    labels = labels[~is_lone]
    if labels.nunique() < 2:
        raise ValueError(f"{column} has only one class, or none, with two rows; a comparison needs two.")
    if len(labels) < MIN_ROWS:
        raise ValueError(f"Too few rows have a class; a comparison needs at least {MIN_ROWS}.")
    for mark in filter(NO_NUMBER.fullmatch, labels.unique()):
        notes.append(f"{quote(mark)} is taken as a class; {option('missing', mark)} makes it a gap.")
    return labels


def _refuse_if_not_classes(sizes: pd.Series, column: Column) -> None:
    """Refuse a label that is a measurement or an id. `sizes` has each value's number of rows."""
    values = sizes.index
    lone = (sizes == 1).sum()
    is_measured = values.str.fullmatch(r"-?\d*[.,]\d*[1-9].*").any() or 5 * lone > len(sizes)
    is_continuous = len(sizes) > 10 and is_measured and np.mean(values.map(is_number)) >= 0.9
    if is_continuous or len(sizes) > MAX_CLASSES or (lone > 4 and 2 * lone > sizes.sum()):
        raise ValueError(
            f"{column} does not look like classes: it has {len(sizes):,} values, such as "
            f"{quoted(values, 3)}. The limit is {MAX_CLASSES}; group a continuous target into ranges."
        )


def why_no_amounts(values: pd.Series, name: str, n_skipped: int) -> str:
    """Say why whole numbers are plainly ids or dates. Being distinct proves nothing: incomes are too.

    `n_skipped` rows were left out of the table, so a row number may have that many holes.
    """
    words, low, high = name_words(name), values.min(), values.max()
    if (values % 1).any():
        return ""
    is_unbroken = high - low < len(values) + n_skipped
    is_index = re.match("unnamed|rownames", words) or (is_unbroken and re.search(rf"(^| ){COUNTER}$", words))
    is_count = is_unbroken and values.is_monotonic_increasing and 0 <= low <= 1 + n_skipped
    is_serial = low > 10**7 and len(str(low)) == len(str(high))  # amounts differ in length
    if (values.is_unique and (is_index or is_count or is_serial)) or (
        ID.search(words) and 2 * values.nunique() > values.count()
    ):
        return "an id, or the rows' numbers"
    is_dated = low >= 10_000 and re.search(r"(?<!to )\b(date|timestamp|datetime)\b", words)
    are_days = 36526 <= low <= 49310 and high - low < 2000  # as days, the years 2000-2034
    return "dates written as numbers" if are_days or is_dated else ""
