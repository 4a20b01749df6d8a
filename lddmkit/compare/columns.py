"""What each column holds: classes, numbers, categories, or nothing that a classifier should see."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from lddmkit.compare.coding import MAX_CATEGORIES, tame
from lddmkit.compare.numerals import Number, is_number, possible_marks, read_number
from lddmkit.compare.options import option
from lddmkit.compare.sheets import Grid
from lddmkit.compare.words import Cell, as_text, category_key, count, listing, noun_of, on_lines, quote
from lddmlib.arrays import Floats

# Marks that always mean "no value", and marks that may also name a category, such as NA for North America.
SHEET_ERRORS = {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "#spill!", "#calc!"}
SURELY_MISSING = {"", "?", "nan", "n/a", "<na>", "\\n"} | SHEET_ERRORS
MAYBE_MISSING = {"na", "n.a.", "null", "none", "missing", "unknown", "-", "--", "–", "—", "."}
NO_NUMBER = SURELY_MISSING | MAYBE_MISSING | {"inf", "-inf", "+inf", "infinity", "-infinity", "∞", "-∞"}
YES_NO = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
FEW = 10  # this many whole numbers may be codes
CODE = re.compile(r"[^\W\d_].*\d.*")  # such as T/107
GAP_CODE = re.compile(r"-9|-?99+[78]?(\.9+)?")
WRAPPED = re.compile(r"(\D*\W)?(?P<number>\d+([.,]\d+)*)\D*")

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]m|z|utc|[+-]\d\d:?\d\d)?"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d|\d{4})"
    rf"|\d\d?[-. ]+{_MONTH}[-, ]+\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}}"
)
DATE = re.compile(rf"({_DAY})([t, ]+{_TIME})?|{_TIME}", re.IGNORECASE)
MIN_ROWS, MAX_CLASSES = 10, 50


class Reading(NamedTuple):
    kind: str  # "number", "yes/no", "category" or "left out"
    detail: str = ""
    values: Any = None
    missing: int = 0
    unit: str = ""


def left_out(reason: str) -> Reading:
    return Reading("left out", reason)


def mark_key(text: str) -> str:
    return category_key(text).casefold()


@dataclass
class Column:
    name: str
    cells: list[Cell]
    lines: list[int]
    missing: Sequence[str]  # the user's own marks

    @cached_property
    def present(self) -> Counter[Cell]:
        """How often each value occurs, apart from anything that could mark a gap."""
        return self.without(NO_NUMBER)

    @cached_property
    def numbers(self) -> dict[Cell, Number]:
        return {cell: number for cell in self.present if (number := read_number(cell))}

    def without(self, marks: Set[str]) -> Counter[Cell]:
        given, counts = set(map(mark_key, self.missing)), Counter(self.cells)
        for cell in list(counts):
            if as_text(cell).casefold() in marks or (given and mark_key(as_text(cell)) in given):
                del counts[cell]
        return counts

    def categories(self) -> np.ndarray:
        """Missing cells become "", a category of their own. "NA" is a name, as of North America."""
        keys = {cell: category_key(as_text(cell)) for cell in self.without(SURELY_MISSING)}
        return np.array([keys.get(cell, "") for cell in self.cells], dtype=object)

    def plain_mark(self, separator: str) -> str | None:
        """Where commas part the cells, a bare 1.234 is a decimal. A quoted "1,234" could still be either."""
        return "point" if separator == "," and not any("," in str(cell) for cell in self.numbers) else None

    def where(self, cell: Cell) -> str:
        return f"{quote(cell)} on line {self.lines[self.cells.index(cell)]}"


def mark_shown(columns: list[Column]) -> str | None:
    """The decimal mark of the numeric columns that can be read in only one way, if they agree."""
    shown = [possible_marks(c.numbers.values()) for c in columns if len(c.numbers) == len(c.present)]
    found = {mark for marks in shown if len(marks) == 1 for mark in marks}
    return found.pop() if len(found) == 1 else None


def read_column(column: Column, decimal: str | None, usual_mark: str | None, is_kept: bool) -> Reading:
    """Read a column as what it holds. `usual_mark` is the decimal mark that the rest of the file shows."""
    present, numbers = column.present, column.numbers
    words = [cell for cell in present if cell not in numbers]
    padded = {cell.lstrip("0") for cell in numbers if isinstance(cell, str) and re.fullmatch(r"0\d+", cell)}
    if not present or padded & set(numbers):  # "017" beside "17" is a code
        return as_categories(column)
    if 2 * sum(present[word] for word in words if DATE.fullmatch(str(word))) > present.total():
        return left_out("dates or times; to use them, add a column of numbers such as age in days")
    if all(as_text(cell).casefold() in YES_NO for cell in present) and len(present) > 1:
        values = [YES_NO[str(cell).casefold()] if cell in present else np.nan for cell in column.cells]
        return _measured(column, np.array(values), "yes/no", [])
    if _are_mixed_ids(column):
        return left_out(f"ids, such as {quote(next(iter(numbers)))}; {option('keep')} uses it")
    if len(numbers) < len(words):
        return _as_text(column, words)
    units = Counter(number.unit for number in numbers.values())
    odd = words or [cell for cell, number in numbers.items() if number.unit != units.most_common(1)[0][0]]
    if not odd:
        return _as_amounts(column, decimal, usual_mark, is_kept)
    # Codes such as 2, 3, 4, "5more": a few whole numbers, and no word so rare that it may be a slip.
    whole = all(re.fullmatch(r"-?\d+\D*", category_key(as_text(cell))) for cell in numbers)
    are_ranks = all(number.unit[:2] in ("st", "nd", "rd", "th") for number in numbers.values())
    are_names = noun_of(column.name) or len(units) > FEW  # such as patient 207a, or plot 1988F2
    if are_ranks or are_names or (whole and len(numbers) <= FEW and min(present[cell] for cell in odd) > 1):
        return _as_text(column, words)
    raise _mixed(column, odd[0])


def spellings(texts: Iterable[str]) -> tuple[dict[str, str], str]:
    """The commonest spelling under each category's key, and a list of those that were taken as one."""
    found: dict[str, list[str]] = {}
    for text, _ in Counter(texts).most_common():
        found.setdefault(category_key(text), []).append(text)
    same = listing((" = ".join(map(quote, ways)) for ways in found.values() if len(ways) > 1), 4)
    return {key: ways[0] for key, ways in found.items()}, same


def as_categories(column: Column) -> Reading:
    values = column.categories()
    found, same = spellings(as_text(cell) for cell, key in zip(column.cells, values, strict=True) if key)
    if len(set(values)) < 2:
        return left_out("the same in every row" if found else "empty, or formulas that were never worked out")
    details = [f"{count(len(found), 'value')}: {listing(map(quote, found.values()), 4)}"]
    if same:
        details.append(f"taken as the same: {same}")
    if len(set(values)) > MAX_CATEGORIES:
        details.append(f"all but the {MAX_CATEGORIES - 1} commonest are pooled")
    return Reading("category", "; ".join(details), values, int((values == "").sum()))


def _are_mixed_ids(column: Column) -> bool:
    """Bare whole numbers and codes, mostly all different: too many codes to be slips in a column of amounts."""
    texts, filled = list(map(as_text, column.present)), column.present.total()
    n_bare = sum(map(str.isdigit, texts))
    n_lettered = sum(bool(re.fullmatch(r"\d+[A-Za-z]", text)) for text in texts) * (len(texts) > 0.9 * filled)
    n_codes = n_lettered + sum(bool(CODE.fullmatch(text)) for text in texts)
    are_whole = 0 < n_bare >= len(column.numbers) - n_lettered
    return are_whole and n_codes >= max(3, 0.05 * len(texts)) and 2 * len(texts) > filled


def _as_text(column: Column, words: list[Cell]) -> Reading:
    """Amounts in a form that is not understood, such as "<0.5" or "12.5 per day", must not pass as text."""
    distinct, filled = len(column.present), column.present.total()
    wrapped = [match for word in words if (match := WRAPPED.fullmatch(str(word)))]
    is_amount = len(column.numbers) > 1 or any(not match["number"].isdigit() for match in wrapped)
    if wrapped and is_amount and FEW < distinct < (len(wrapped) + len(column.numbers)) / 0.8:
        raise _mixed(column, wrapped[0][0])
    if distinct == filled > 2 or (distinct > MAX_CATEGORIES and 2 * distinct > filled):
        return left_out(f"names, ids or free text: {distinct:,} values, such as {quote(column.cells[0])}")
    return as_categories(column)


def _mixed(column: Column, odd: Cell) -> ValueError:
    return ValueError(
        f"Column {quote(column.name)} holds numbers, but also {column.where(odd)}. Correct it, or pass it to "
        f"{option('missing')} if it marks a gap, or name the column in {option('categories')} or {option('ignore')}."
    )


def as_numbers(column: Column, mark: str) -> Floats:
    numbers = column.numbers
    values = np.array([numbers[cell].values[mark] if cell in numbers else np.nan for cell in column.cells])
    if (huge := np.abs(values) > 1e100).any():
        where = column.where(column.cells[huge.argmax()])
        raise ValueError(f"Column {quote(column.name)} has {where}, which is too large to compute with.")
    return values


def gap_codes(values: Floats, known: Floats) -> list[float]:
    """Those values, such as -999, that are written like a code and lie where the `known` amounts cannot."""
    codes = [v for v in np.unique(np.r_[values, known]).tolist() if GAP_CODE.fullmatch(as_text(v))]
    amounts = known[~np.isin(known, codes) & ~np.isnan(known)]
    if len(np.unique(amounts)) < 2:
        return []
    low, high, reach = amounts.min(), amounts.max(), 2 * np.ptp(amounts)
    return [code for code in codes if code < 0 <= low or not low - reach <= code <= high + reach]


def _as_amounts(column: Column, decimal: str | None, usual_mark: str | None, is_kept: bool) -> Reading:
    mark, numbers = decimal_mark(column, decimal, usual_mark), column.numbers
    values, unit = as_numbers(column, mark), next(iter(numbers.values())).unit
    details = [f"in {quote(unit)}"] if unit else []
    written = [cell for cell in numbers if isinstance(cell, str)]
    grouped = [cell for cell in written if {"point": ",", "comma": "."}[mark] in cell]
    if example := grouped or [cell for cell in written if "," in cell]:
        details.append(f"{quote(example[0])} is read as {as_text(numbers[example[0]].values[mark])}")
    unless_kept = f"unless you pass {option('keep', column.name)}"
    if not is_kept and (codes := gap_codes(values, values)):
        values[np.isin(values, codes)] = np.nan
        details.append(f"{listing(map(as_text, codes))} is taken for a gap, {unless_kept}")
    if not is_kept and (far := np.abs(tame(values, values) - values) > 0).any():
        where = column.where(column.cells[far.argmax()])
        details.append(f"a far value, such as {where}, counts as the nearest usual one, {unless_kept}")
    return _measured(column, values, "number", details)._replace(unit=unit)


def decimal_mark(column: Column, decimal: str | None, usual_mark: str | None) -> str:
    numbers, name = column.numbers, quote(column.name)

    def without(mark: str) -> str:
        return column.where(next(cell for cell, number in numbers.items() if mark not in number.values))

    marks = possible_marks(numbers.values())
    if not marks:
        raise ValueError(f"Column {name} mixes decimal marks: {without('comma')} and {without('point')}.")
    if decimal and decimal not in marks:
        raise ValueError(f"Column {name} has {without(decimal)}, against {option('decimal', decimal)}.")
    if decimal or len(marks) == 1:
        return decimal or marks.pop()
    for cell, (values, _) in numbers.items():
        if values["point"] != values["comma"] and usual_mark is None:
            ways = " or ".join(f"{as_text(values[mark])} with {option('decimal', mark)}" for mark in values)
            raise ValueError(f"Column {name} is ambiguous: {column.where(cell)} is {ways}. Pass one of them.")
    return usual_mark or "point"


def _measured(column: Column, values: Floats, kind: str, details: list[str]) -> Reading:
    gaps = np.isnan(values)
    if len(np.unique(values[~gaps])) < 2:
        return as_categories(column)  # 1 or blank is a flag
    if marks := sorted({as_text(cell) for cell in set(column.cells) - set(column.present)} - {""}):
        details.append(f"taken as missing: {listing(map(quote, marks))}")
    return Reading(kind, "; ".join(details), values, int(gaps.sum()))


def read_labels(grid: Grid, missing: Sequence[str], notes: list[str]) -> dict[int, str]:
    """The class of each line that can be used. Whatever is merged or left out is added to `notes`."""
    name = quote(grid.names[grid.label])
    texts = {row.line: as_text(row.cells[grid.label]) for row in grid.rows}
    blank = _missing_marks(set(texts.values()), missing)
    unlabelled = [line for line, text in texts.items() if text in blank]
    bare = [row.line for row in grid.rows if len(row.filled) == 1 and texts[row.line] not in blank]
    marks = listing(quote(mark) if mark else "empty" for mark in sorted(blank))
    for lines, lack in ((unlabelled, f"no class ({marks})"), (bare, "nothing but a label")):
        if lines:
            notes.append(f"Left out {count(len(lines), 'row')} with {lack}: {on_lines(lines)}.")
        for line in lines:
            del texts[line]

    found, same = spellings(texts.values())
    if same:
        notes.append(f"Taken as the same class: {same}.")
    labels = {line: found[category_key(text)] for line, text in texts.items()}
    sizes = Counter(labels.values())
    _refuse_if_not_classes(sizes, name)
    if lone := [f"{quote(label)} (line {line})" for line, label in labels.items() if sizes[label] == 1]:
        notes.append(f"Left out, since a class of one row cannot be learned and tested: {listing(lone)}.")
    labels = {line: label for line, label in labels.items() if sizes[label] > 1}
    classes = [label for label, size in sizes.items() if size > 1]
    if len(classes) < 2:
        held = f"only one class, {quote(classes[0])}," if classes else "no class"
        raise ValueError(f"Column {name} has {held} with two rows or more; a comparison needs two classes.")
    if len(labels) < MIN_ROWS:
        raise ValueError(f"Only {len(labels)} rows have a class; a comparison needs at least {MIN_ROWS}.")
    for label in classes:
        if label.casefold() in MAYBE_MISSING and not (label == "-" and "+" in classes):
            notes.append(f"{quote(label)} is taken as a class; {option('missing', label)} makes it a gap.")
    return labels


def _missing_marks(texts: set[str], missing: Sequence[str]) -> set[str]:
    """Among numbered classes "NA" is a gap; among named ones it may be a name."""
    given = set(map(mark_key, missing))
    blank = {text for text in texts if text.casefold() in SURELY_MISSING or mark_key(text) in given}
    doubtful = {text for text in texts if text.casefold() in MAYBE_MISSING}
    rest = texts - blank - doubtful
    return blank | doubtful if len(rest) > 1 and all(map(is_number, rest)) else blank


def _refuse_if_not_classes(sizes: Counter[str], name: str) -> None:
    numbers = [label for label in sizes if is_number(label)]
    is_numeric = len(numbers) >= 0.9 * len(sizes)
    has_fractions = any(not category_key(label).lstrip("-").isdigit() for label in numbers)
    lone = sum(size == 1 for size in sizes.values())
    too_many = len(sizes) > MAX_CLASSES or (lone > 4 and 2 * lone > sizes.total())
    what = f"{len(sizes):,} different values in {sizes.total():,} rows, such as {listing(map(quote, [*sizes][:3]))}"
    if is_numeric and (too_many or (len(sizes) > 10 and (has_fractions or 5 * lone > len(sizes)))):
        raise ValueError(f"Column {name} looks like a continuous target: {what}. Group them into ranges.")
    if too_many:
        raise ValueError(f"Column {name} does not look like classes: {what}. The limit is {MAX_CLASSES}.")
