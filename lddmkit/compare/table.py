"""Read a user's table into features and classes, with an account of every choice made."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lddmkit.compare import columns as cols
from lddmkit.compare.coding import sources
from lddmkit.compare.columns import Column, Reading, left_out
from lddmkit.compare.doubts import settle, without
from lddmkit.compare.leaks import is_copy
from lddmkit.compare.new_rows import Reader, row_index
from lddmkit.compare.numerals import MARKS, Mark
from lddmkit.compare.options import option
from lddmkit.compare.related import Grouping, grouping_for, stem_keys
from lddmkit.compare.sheets import MAX_FEATURES, Grid, Source, read_grid
from lddmkit.compare.words import (
    Notes,
    as_text,
    find_name,
    listing,
    on_lines,
    quote,
    tally,
    tidy,
)
from lddmkit.phrases import count


@dataclass(frozen=True, eq=False)
class Table:
    """A table as `read_table` understood it. Printing it gives the whole account."""

    X: pd.DataFrame  #: The columns in use, by line of the file. Gaps are NaN in numbers, "" in categories.
    y: pd.Series  #: Each row's class, as text.
    columns: pd.DataFrame  #: Each other column's `kind`, its count of `missing` cells, and a `detail`.
    notes: Notes  #: What was skipped, merged or renamed.
    changes: Notes  #: Which rows stay together, and which columns are copies of the label.
    path: Path  #: The file; "DataFrame" if there was none.
    grouping: Grouping | None
    typed: pd.DataFrame  # the text of every column but the label
    frame: pd.DataFrame | None  # a DataFrame's own values, where X has read ones
    targets: pd.Series  # the classes as a fitted model gives them back: a DataFrame's own values, or else y
    reader: Reader

    @property
    def groups(self) -> pd.Series | None:
        """A number for each row, the same for those that share a fold; None if the rows are independent."""
        return self.grouping and pd.Series(self.grouping.groups, self.y.index, name=self.grouping.column)

    def size_of(self, rows: Any = slice(None)) -> str:
        """Such as "32 rows from 9 patients"."""
        size = count(len(self.y[rows]), "row")
        if (grouping := self.grouping) and grouping.noun != "stretch":
            size += f" from {count(len(set(grouping.groups[rows])), grouping.noun)}"
        return size

    def __str__(self) -> str:
        n_used = self.X.shape[1]
        names = defaultdict(list)
        for name, kind, missing, detail in self.columns.itertuples():
            facts = "; ".join(filter(None, [missing and f"{missing:,} missing", detail]))
            names[f"{kind} ({facts})" if facts else kind].append(quote(name))
        lines = [
            f"Read {self.path.name} ({self.reader.grid.origin}): {self.size_of()}, "
            f"{count(n_used, 'column')} used, {len(self.columns) - n_used} left out.",
            f"{self.y.nunique()} classes in {quote(self.reader.grid.label)}: {tally(self.y)}",
            *self.changes,
            *self.notes,
            *(f"{listing(alike, 30)}: {reading}" for reading, alike in names.items()),
        ]
        return "\n  ".join(lines)


def read_table(
    file: Source,
    label: str | int,
    *,
    sheet: str | None = None,
    encoding: str = "utf-8-sig",
    decimal: Mark = None,
    missing: Sequence[str] = (),
    ignore: Sequence[str] = (),
    keep: Sequence[str] = (),
    categories: Sequence[str] = (),
    groups: str | None = None,
    header: bool = True,
) -> Table:
    """Read a table into features and classes, and decide which of its rows belong together.

    Parameters
    ----------
    file : str, Path or DataFrame
        A CSV, TSV or Excel file, or a table that is already in memory.
    label : str or int
        The column of classes; its number, from 1, if `header` is False.
    sheet : str, optional
        The workbook's sheet, if several have the label.
    encoding : str, default="utf-8-sig"
        The encoding of a text file.
    decimal : "point" or "comma", optional
        The decimal mark, if the file leaves it in doubt.
    missing : list of str
        Further marks of a gap.
    ignore, keep, categories : list of str
        Columns to leave out; to use just as they are, with no question asked; and to read as categories.
    groups : str, optional
        The rows that stay in one fold: a column of subjects, "stem:COLUMN" for ids such as P7_2, "order"
        for neighbouring rows, "copies", or "none". By default it is found, or asked for.
    header : bool, default=True
        Whether the columns have names.

    Returns
    -------
    Table
        Print it to see how each column was read.

    Raises
    ------
    ValueError
        If the file is ambiguous, or its score hangs on something that only you know, such as whether a
        column is known before the label. The message gives the argument for each answer.

    Examples
    --------
    >>> rows = pd.DataFrame({"id": range(1, 13), "mass": ["3 kg", "4 kg", "9 kg"] * 4, "pet": list("ccdd") * 3})
    >>> read_table(rows, "pet").columns["kind"].to_dict()
    {'id': 'left out', 'mass': 'number'}
    """
    decimal = decimal and find_name(decimal, MARKS, "decimal mark")
    missing = _texts(missing)
    grid = read_grid(file, tidy(str(label)), sheet, encoding, header, spare=len(_texts(ignore)))
    labels = cols.read_labels(grid.cells, grid.label, missing, grid.notes)
    cells = grid.cells.loc[labels.index, (grid.titles != "") | (grid.cells != "").any()].drop(
        columns=grid.label
    )
    keys = [*cells, "order", "copies", "none", *stem_keys(cells.columns)]  # a column comes before a keyword
    key = "" if groups is None else find_name(groups, keys, "grouping")
    wishes = _wishes(cells, ignore=ignore, keep=keep, categories=categories) | {key: "groups"}
    kept = [name for name in wishes if wishes[name] == "keep"]
    cells.index = index = row_index(file, labels.index)
    y = targets = labels.set_axis(index)
    frame = file.iloc[labels.index].set_axis(index) if isinstance(file, pd.DataFrame) else None
    if frame is not None:
        named = frame.set_axis(grid.cells.columns, axis=1)
        wishes = dict.fromkeys(named.select_dtypes("category"), "categories") | wishes
        given = pd.Series(named[grid.label].tolist(), index)
        targets = given.groupby(y).transform("first") if given.map(type).nunique() == 1 else y

    columns = [Column(cells[name], missing) for name in cells]
    mark = cols.mark_shown(c for c in columns if wishes.get(c.name, "keep") == "keep")
    readings = {c.name: _read(c, grid, wishes.get(c.name), decimal, mark) for c in columns}
    X = pd.DataFrame({name: each.values for name, each in readings.items() if each.kind != "left out"}, index)
    if len(sources(X)) > MAX_FEATURES:
        raise ValueError(
            f"The table has too many features, with its categories; the limit is {MAX_FEATURES}."
        )

    classes, typed, changes = pd.factorize(y)[0], cells.map(as_text), []
    for name in X.columns.difference(kept):
        if is_copy(X[name], classes):
            del X[name]
            readings[name] = left_out("a copy of the label")
            changes.append(
                f"{quote(name)} is left out, as a copy of the label. {option('keep', name)} uses it."
            )
    with warnings.catch_warnings(action="ignore"):  # a rough fit will do for a probe
        grouping = None if X.empty else grouping_for(settle(X, typed, classes, kept, key), X, typed, classes)
    if grouping:
        changes.insert(0, f"{grouping.how} stay in one fold, so that the scores hold for new cases.")
        if not key:
            grid.notes.append(f"If the rows are in truth separate cases, pass {option('groups', 'none')}.")
        if grouping.column:
            X = without(X, grouping.column)
            readings[grouping.column] = left_out("it names the groups")
    if X.empty:
        reasons = listing(f"{quote(name)} ({each.detail})" for name, each in readings.items())
        raise ValueError(f"No column is left to learn from: {reasons or 'there is only the label'}.")

    account = pd.DataFrame(readings.values(), pd.Index(readings, name="column"))[
        ["kind", "missing", "detail"]
    ]
    reader = Reader(
        readings, X, kept, missing, decimal, mark, grid._replace(cells=grid.cells[:0]), encoding, header
    )
    frame = None if frame is None else frame.iloc[:, grid.cells.columns.get_indexer(X.columns)]
    return Table(X, y, account, grid.notes, changes, grid.path, grouping, typed, frame, targets, reader)


def _texts(values: Any) -> list[str]:
    """One value, or several, as tidy text."""
    return [tidy(str(value)) for value in ([values] if np.isscalar(values) else values)]


def _wishes(cells: pd.DataFrame, **options: Any) -> dict[str, str]:
    """The option, if any, that names each column."""
    wishes: dict[str, str] = {}
    for wish, given in options.items():
        for name in _texts(given):
            if (other := wishes.setdefault(find_name(name, cells, "other column"), wish)) != wish:
                raise ValueError(f"{quote(name)} is named in both {option(other)} and {option(wish)}.")
    return wishes


def _read(column: Column, grid: Grid, wish: str | None, decimal: Mark, mark: Mark) -> Reading:
    """Read a column as the user wishes, or else as what it holds."""
    if wish == "groups" and len(blank := column.cells.index[column.categories() == ""]):
        raise ValueError(f"{column} names the subjects, but has none on {on_lines(blank)}.")
    if wish in ("ignore", "groups"):
        return left_out("as asked")
    if wish == "categories":
        return cols.as_categories(column)
    is_unnamed = not grid.titles[column.name]
    if not wish and is_unnamed and 2 * column.present.total() < len(column.cells):
        return left_out("no name, and mostly empty")
    reading = cols.read_column(column, decimal, mark or column.plain_mark(grid.separator), wish == "keep")
    if wish == "keep":
        return cols.as_categories(column) if reading.kind == "left out" else reading
    name = "unnamed" if is_unnamed else column.name
    n_skipped = len(grid.cells) - len(column.cells)
    if reading.kind == "number" and (why := cols.why_no_amounts(pd.Series(reading.values), name, n_skipped)):
        return left_out(f"{why}; {option('keep')} uses it")
    return reading
