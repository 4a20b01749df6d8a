"""Read the rows that are to be predicted as the table's own were read, and say what is unusual about them."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from lddmkit.compare import columns as cols
from lddmkit.compare.numerals import is_number
from lddmkit.compare.sheets import Grid, Source, distinct_names, read_grid
from lddmkit.compare.words import as_cell, as_text, listing, name_key, on_lines, quote

TRUTHS = cols.YES_NO | {"1": 1.0, "0": 0.0}


class NewRows(NamedTuple):
    path: Path
    X: pd.DataFrame  # as `Table.X`
    frame: pd.DataFrame | None  # as `Table.frame`
    typed: pd.DataFrame  # the text of the columns in use
    others: pd.DataFrame  # and of the rest, such as an id
    notes: list[str]  # those that start with CHECK cast doubt on the predictions


@dataclass(frozen=True, eq=False)
class Reader:
    """How a table was read."""

    readings: dict[str, cols.Reading]
    X: pd.DataFrame
    kept: list[str]
    missing: list[str]
    decimal: str | None  # as asked for
    mark: str | None  # as the table showed it
    grid: Grid
    encoding: str
    header: bool

    def read(self, file: Source, sheet: str | None = None) -> NewRows:
        """Return the rows of a file or DataFrame; raise ValueError if a column is absent or misspelt."""
        grid, is_frame = self._find(file, sheet), isinstance(file, pd.DataFrame)
        places, notes = self._places(grid.names), list(grid.notes)
        worded = [p for p, each in zip(places, self.readings.values(), strict=True) if each.kind != "number"]
        # A lone piece of text where no category belongs is a remark, such as a footer.
        lone = [r for r in grid.rows if len(r.filled) == 1 and len(r.cells) > 2 and not is_frame]
        remarks = {r.line for r in lone if not is_number(r.filled[0]) and not any(r.cells[p] for p in worded)}
        if not (rows := [row for row in grid.rows if row.line not in remarks]):
            raise ValueError(f"{grid.path.name} has no row of values.")
        lines = [row.line for row in rows]
        if remarks:
            notes.append(f"Skipped, with one piece of text and no values: {on_lines(sorted(remarks))}.")
        cells, index = pd.DataFrame([row.cells for row in rows], lines, grid.names), row_index(file, lines)
        X = self._values(cells.iloc[:, places], None if is_frame else grid.separator).set_axis(index)
        text = cells.map(as_text).set_axis(index)
        typed = text.iloc[:, places].set_axis(X.columns, axis=1)
        others = text.drop(columns=text.columns[places])
        frame = file.iloc[:, places].set_axis(index) if isinstance(file, pd.DataFrame) else None
        notes += [note for name in X for note in _surprises(self.X[name], X[name], typed[name])]
        return NewRows(grid.path, X, frame, typed, others.loc[:, (others != "").any()], notes)

    def pick(self, X: pd.DataFrame, names: list[str] | None = None) -> pd.DataFrame:
        """A pipeline's first step: the table's columns as read, or as given but under these `names`."""
        if not isinstance(X, pd.DataFrame):
            raise TypeError(f"Columns are matched by name, so pass a DataFrame; got {type(X).__name__}.")
        picked = X.iloc[:, self._places(distinct_names(list(map(as_cell, X.columns)), []))]
        return picked.set_axis(names, axis=1) if names else self._values(picked, None)

    def _find(self, file: Source, sheet: str | None) -> Grid:
        """The new rows may have no label, so their header is found by the name of a column in use."""
        names, has_header = list(self.grid.names), self.header or isinstance(file, pd.DataFrame)
        plain = [n for n in self.X if "(" not in n and f"{n} (2)" not in names and n not in self.grid.unnamed]
        if has_header:
            return read_grid(file, (plain or list(self.X))[0], sheet, self.encoding, True, spare=len(names))
        grid = read_grid(file, "1", sheet, self.encoding, False, spare=len(names))
        if len(grid.names) == len(names) - 1:
            del names[self.grid.label]
        if len(grid.names) != len(names):
            raise ValueError(f"The new rows need the table's {len(names)} columns, or all but the label.")
        return grid._replace(names=names)

    def _places(self, names: list[str]) -> list[int]:
        place_of = {name_key(name): place for place, name in enumerate(names)}
        if absent := [quote(name) for name in self.X if name_key(name) not in place_of]:
            raise ValueError(f"The new rows lack {listing(absent)}, and have {listing(map(quote, names))}.")
        return [place_of[name_key(name)] for name in self.X]

    def _values(self, cells: pd.DataFrame, separator: str | None) -> pd.DataFrame:
        """The table's decimal mark says nothing about a file that was saved another way."""
        columns = [
            cols.Column(name, list(map(as_cell, own.tolist())), list(cells.index), self.missing)
            for name, (_, own) in zip(self.X, cells.items(), strict=True)
        ]
        mark = cols.mark_shown([c for c in columns if self.readings[c.name].kind == "number"]) or self.decimal
        mark = mark or (self.mark if separator in (None, self.grid.separator) else None)
        separator = "," if separator is None else separator
        values = {c.name: self._column(c, mark or c.plain_mark(separator)) for c in columns}
        return pd.DataFrame(values, cells.index)

    def _column(self, column: cols.Column, mark: str | None) -> np.ndarray:
        reading = self.readings[column.name]
        if reading.kind == "category":
            return column.categories()
        truths = {cell: TRUTHS[key] for cell in column.present if (key := name_key(cell)) in TRUTHS}
        amounts = {cell for cell, number in column.numbers.items() if number.unit in ("", reading.unit)}
        if odd := [c for c in column.present if c not in (truths if reading.kind == "yes/no" else amounts)]:
            wanted = "yes or no" if reading.kind == "yes/no" else f"numbers in {reading.unit or 'no unit'}"
            raise ValueError(f"{quote(column.name)} has {column.where(odd[0])}, but the table has {wanted}.")
        if reading.kind == "yes/no":
            return np.array([truths.get(cell, np.nan) for cell in column.cells])
        values = cols.as_numbers(column, cols.decimal_mark(column, None, mark))
        codes = [] if column.name in self.kept else cols.gap_codes(values, self.X[column.name].to_numpy())
        return np.where(np.isin(values, codes), np.nan, values)


def row_index(file: Source, lines: list[int]) -> pd.Index:
    """Return the lines of a file; or a DataFrame's own index there, if it tells the rows apart."""
    if isinstance(file, pd.DataFrame) and file.index.is_unique and file.index.nlevels == 1:
        return file.index[lines].rename("line")
    return pd.Index(lines, name="line")


def _surprises(old: pd.Series, new: pd.Series, typed: pd.Series) -> Iterator[str]:
    def some(rows: pd.Series) -> str:
        return f"{listing(map(quote, typed[rows].unique()), 4)} on {on_lines(new.index[rows])}"

    name, gaps = quote(str(old.name)), new.isna() | (new == "")
    if pd.api.types.is_numeric_dtype(old):
        low, high, fate = old.min(), old.max(), "are filled as in the table"
        far = ~gaps & ~new.between(2 * low - high, 2 * high - low)
        outside = ~gaps & ~new.between(*old.quantile([0.01, 0.99], interpolation="nearest"))
        is_tiny = 0 < new.max() < low / 2  # kilograms for grams are never far below the range
        is_shifted = is_tiny or outside.sum() >= max(3, 0.8 * (~gaps).sum())
        if far.any() or is_shifted:
            yield (
                f"CHECK: the predictions may be wrong. Is {name} in the table's unit? There it runs from "
                f"{low:g} to {high:g}, but the new rows have {some(outside if is_shifted else far)}."
            )
    else:
        fate = "count as a category" if (old == "").any() else "count as an unseen category"
        if (unseen := ~new.isin(old) & ~gaps).any():
            yield f"{name} has values that the table lacks, which match none of its own: {some(unseen)}."
    if gaps.any():
        yield f"{name} has gaps, which {fate}: {on_lines(new.index[gaps])}."
