"""From a file to its table of cells. `csv` parses text, and calamine workbooks; the header names the label."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from io import BytesIO
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from lddmkit.compare.numerals import is_number
from lddmkit.compare.options import option
from lddmkit.compare.words import Cell, as_cell, as_text, count, listing, name_key, on_lines, quote, tidy

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}  # a tie goes to the earlier
MAX_MEGABYTES, MAX_ROWS, MAX_FEATURES = 30, 50_000, 300
MAX_COLUMNS = 1000  # more are not worth reading, even to ignore them
TOP = 200  # the header is looked for in this many rows
SUMMARY = re.compile(r"((grand|sub) ?)?(totals?|sum|mean|average):?", re.IGNORECASE)
Source: TypeAlias = str | Path | pd.DataFrame


class Row(NamedTuple):
    line: int  # as an editor or a spreadsheet numbers it
    cells: list[Cell]

    @property
    def filled(self) -> list[Cell]:
        return [cell for cell in self.cells if cell != ""]


class Sheet(NamedTuple):
    """The rows that are not empty. The `rest` is read only if the `top` shows a table within the limits."""

    top: list[Row]
    rest: Iterator[Row]
    name: str = ""
    separator: str = ""
    is_hidden: bool = False


def read_sheets(path: Path, label: str, encoding: str, sheet: str | None) -> list[Sheet]:
    """The sheets of a workbook that are not empty, or a text file as one sheet."""
    if not path.is_file():
        raise FileNotFoundError(f"{path} is a folder." if path.is_dir() else f"There is no file {path}.")
    if (size := path.stat().st_size) > MAX_MEGABYTES * 1e6:
        raise ValueError(f"The file has {size / 1e6:,.1f} MB; the limit is {MAX_MEGABYTES} MB.")
    if path.suffix.lower() in (".xlsx", ".xlsm", ".xls"):
        sheets = _read_workbook(path, sheet) if size else []
    elif sheet is not None:
        raise ValueError(f"{option('sheet')} is for Excel workbooks, and {path.name} is a text file.")
    else:
        sheets = [_read_text(path, label, encoding)]
    if not any(found.top for found in sheets):
        raise ValueError(f"{path.name} is empty." if sheet is None else f"Sheet {quote(sheet)} is empty.")
    return [found for found in sheets if found.top]


def _sheet(records: Iterator[tuple[int, list[Any]]], **about: Any) -> Sheet:
    def rows() -> Iterator[Row]:
        for line, values in records:
            if sum(str(value).strip() != "" for value in values[MAX_COLUMNS:]) > 1:  # one may be a stray
                raise ValueError(f"The table has over {MAX_COLUMNS:,} columns; the limit is {MAX_FEATURES}.")
            if (row := Row(line, list(map(as_cell, values[:MAX_COLUMNS])))).filled:
                yield row

    rest = rows()
    return Sheet(list(islice(rest, TOP)), rest, **about)


def _read_workbook(path: Path, wanted: str | None) -> list[Sheet]:
    try:
        with CalamineWorkbook.from_filelike(BytesIO(path.read_bytes())) as book:  # whatever its suffix says
            tabs = [tab for tab in book.sheets_metadata if tab.typ == SheetTypeEnum.WorkSheet]
            chosen = [tab for tab in tabs if wanted is None or name_key(tab.name) == name_key(wanted)]
            grids = [book.get_sheet_by_name(tab.name) for tab in chosen]
    except CalamineError as error:
        raise ValueError(
            f"{path.name} cannot be read as an Excel workbook ({tidy(str(error))}). Copy the table alone "
            "into a new .xlsx without a password, or name the file .csv if it is text."
        ) from None
    if wanted is not None and not chosen:
        raise ValueError(f"There is no sheet {quote(wanted)} among {listing(quote(t.name) for t in tabs)}.")
    return [
        _sheet(_workbook_records(grid), name=tab.name, is_hidden=tab.visible != SheetVisibleEnum.Visible)
        for tab, grid in zip(chosen, grids, strict=True)
    ]


def _workbook_records(grid: CalamineSheet) -> Iterator[tuple[int, list[Any]]]:
    """A merged value holds downwards only, so that a title across the columns stays one cell."""
    left = (grid.start or (0, 0))[1]  # calamine's rows start at the first column in use
    held: dict[int, tuple[int, Any]] = {}
    merges: dict[int, list[tuple[int, int]]] = {}
    for (row, column), (last, _) in grid.merged_cell_ranges or []:
        merges.setdefault(row, []).append((column - left, last))
    for row, values in enumerate(grid.iter_rows() if grid.start else []):
        held |= {n: (last, values[n]) for n, last in merges.get(row, []) if 0 <= n < len(values)}
        for n, (last, value) in held.items():
            values[n] = value if row <= last else values[n]
        if values.count("") < len(values):
            yield row + 1, [""] * left + values


def _read_text(path: Path, label: str, encoding: str) -> Sheet:
    try:
        text = path.read_text(encoding=encoding)
    except LookupError:
        raise ValueError(f"{option('encoding', encoding)} is not known. Try cp1252 or utf-16.") from None
    except UnicodeError:
        raise ValueError(
            f"{path.name} is not {encoding} text. Name its encoding with {option('encoding')} "
            "(often cp1252 or utf-16), or save it as CSV UTF-8 or .xlsx."
        ) from None
    if re.search(r"^@attribute\s", text[:100_000], re.IGNORECASE | re.MULTILINE):
        raise ValueError(f"{path.name} is in Weka's ARFF format, which is not read. Save it as CSV.")
    lines = [line + "\n" for line in text.split("\n")]
    top = [line[:100_000] for line in islice(filter(str.strip, lines), TOP)]

    def fit(separator: str) -> tuple[bool, int]:
        """Whether it sets the label's name apart, and how many rows it cuts to the same width."""
        rows = [cells for line in top if len(cells := next(_parse([line], separator))) > 1]
        has_label = bool(label) and any(name_key(label) in map(name_key, cells) for cells in rows)
        return has_label, max(Counter(map(len, rows)).values(), default=0)

    separator = max(SEPARATORS, key=fit)
    return _sheet(_text_records(lines, separator), separator=separator)


def _parse(lines: Any, separator: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _text_records(lines: list[str], separator: str) -> Iterator[tuple[int, list[Any]]]:
    """A quote that its line leaves open is plain text if the next line is a whole row like this one."""
    place, width = 0, 0
    while place < len(lines):
        try:
            cells, n_lines = next(_parse([lines[place]], separator)), 1
            if cells and cells[-1].endswith("\n"):
                cells = cells[:-1] + f'"{cells[-1]}'.split(separator)
                following = filter(str.strip, lines[place + 1 : place + 9])
                below = next(_parse(islice(following, 1), separator), cells)
                if not (len(below) == len(cells) == width and is_number(below[0]) == is_number(cells[0])):
                    reader = _parse((lines[n] for n in range(place, len(lines))), separator, strict=True)
                    cells, n_lines = next(reader), reader.line_num
        except csv.Error as error:
            raise ValueError(f"Line {place + 1} cannot be read ({error}). Is a quote left open?") from None
        yield place + 1, cells
        place, width = place + n_lines, len(cells) or width


class Grid(NamedTuple):
    path: Path
    origin: str
    separator: str
    names: list[str]  # all different
    unnamed: set[str]  # the names that were made up for empty header cells
    label: int
    rows: list[Row]  # each as wide as the header
    notes: list[str]


def read_grid(file: Source, label: str, sheet: str | None, encoding: str, header: bool, spare: int) -> Grid:
    """The one table that has a column called `label`. It may be `spare` columns wider than the limit."""
    if isinstance(file, pd.DataFrame):
        path, origin = Path("DataFrame"), "lines are its rows' positions, from 0"
        rest = (Row(n, list(map(as_cell, row))) for n, row in enumerate(file.itertuples(False, None)))
        found, head = Sheet(list(islice(rest, TOP)), rest), Row(-1, list(map(as_cell, file.columns)))
    else:
        path = Path(file).expanduser()
        sheets = read_sheets(path, label if header else "", encoding, sheet)
        found, head = (_with_header if header else _numbered)(sheets, label)
        origin = f"sheet {quote(found.name)}" if found.name else f"separated by {SEPARATORS[found.separator]}"
    above = [row.line for row in found.top if row.line < head.line]
    notes = [f"Skipped above the header: {on_lines(above)}."] if above else []
    top = [row for row in found.top if row.line > head.line]
    _refuse_if_wide(top, spare)
    rows = list(islice(chain(top, found.rest), MAX_ROWS + 1000))  # with room for footers
    cells = head.cells
    if head.line > 0:
        rows = _without_extras(head, rows, notes)
        if _has_row_names(head, rows):
            cells = ["", *cells]
            notes.append("The header is one cell short, so the first column is taken for the rows' names.")
    if len(rows) > MAX_ROWS:
        raise ValueError(f"The table has too many rows; the limit is {MAX_ROWS:,}. Save a random sample.")
    if not rows:
        raise ValueError(f"{path.name} has no rows below its header.")
    width = max(max(len(row.cells) for row in rows), *(n for n, cell in enumerate(cells, 1) if cell != ""), 0)
    cells = cells[:width]
    rows, place = _padded(rows, cells, notes), _label_position(cells, label)
    names = distinct_names(cells, notes)
    unnamed = {name for name, cell in zip(names, cells, strict=True) if cell == ""}
    return Grid(path, origin, found.separator, names, unnamed, place, rows, notes)


def _with_header(sheets: list[Sheet], label: str) -> tuple[Sheet, Row]:
    heads = {sheet.name: head for sheet in sheets if (head := _find_header(sheet.top, label))}
    if not heads:
        raise ValueError(f"There is no column {quote(label)}. {' '.join(map(_list_columns, sheets))}")
    found = [sheet for sheet in sheets if sheet.name in heads]
    found = [sheet for sheet in found if _has_classes(sheet, heads[sheet.name], label)] or found
    return (sheet := _only(found, f"a column {quote(label)}")), heads[sheet.name]


def _numbered(sheets: list[Sheet], label: str) -> tuple[Sheet, Row]:
    sheet = _only(sheets, "cells")
    numbers: list[Cell] = [str(n + 1) for n in range(max(len(row.cells) for row in sheet.top))]
    if label not in numbers:
        flags = f"With {option('header', False)}, {option('label')}"
        raise ValueError(f"{flags} is a column's number, from 1 to {len(numbers)}; got {quote(label)}.")
    return sheet, Row(0, numbers)


def _only(sheets: list[Sheet], having: str) -> Sheet:
    sheets = [sheet for sheet in sheets if not sheet.is_hidden] or sheets
    if len(sheets) > 1:
        which = listing((quote(sheet.name) for sheet in sheets), 30)
        raise ValueError(f"Several sheets have {having}: {which}. Choose one with {option('sheet')}.")
    return sheets[0]


def _refuse_if_wide(top: list[Row], spare: int) -> None:
    """Count the columns in which numbers vary, allowing for the label and a few ids."""
    columns = zip(*(row.cells for row in top[:20] if len(row.cells) > MAX_FEATURES), strict=False)
    varied = sum(len(set(filter(is_number, cells))) > 1 for cells in columns)
    if varied > MAX_FEATURES + spare + 3:
        raise ValueError(f"The table has {varied:,} columns of numbers; the limit is {MAX_FEATURES}.")


def _find_header(rows: list[Row], label: str) -> Row | None:
    """Of the rows that hold the label's name, the one with most words: a title may mention it too."""
    wanted = name_key(label)
    heads = [row for row in rows if wanted in map(name_key, row.filled) and not _is_data(rows, row, wanted)]
    return max(heads, key=lambda row: sum(not is_number(cell) for cell in row.filled), default=None)


def _is_data(rows: list[Row], row: Row, wanted: str) -> bool:
    """Whether a row holds the name only as a value, as when a class is given in place of its column."""
    place = list(map(name_key, row.cells)).index(wanted)
    others = [other for other in rows if other.cells != row.cells and len(other.cells) == len(row.cells)]
    is_below = any(other.line < row.line and len(other.filled) >= len(row.filled) for other in others)
    recurs = any(name_key(other.cells[place]) == wanted for other in others)
    is_title = len(row.filled) == 1 < len(rows[len(rows) // 2].filled)
    return is_title or (recurs and (is_below or any(map(is_number, row.filled))))


def _has_classes(sheet: Sheet, head: Row, label: str) -> bool:
    """Whether values repeat below the name. On a sheet that only describes or sums the table, they do not."""
    place = list(map(name_key, head.cells)).index(name_key(label))
    values = [c for row in sheet.top if row.line > head.line for c in row.cells[place : place + 1] if c != ""]
    return len(set(values)) < len(values)


def _list_columns(sheet: Sheet) -> str:
    head = max(sheet.top[:20], key=lambda row: len(row.filled))
    where = f"Sheet {quote(sheet.name)}, line" if sheet.name else "Line"
    advice = f"If these are values, pass {option('header', False)}, and the label's number."
    if len(head.filled) == 1 and sheet.separator:
        advice = "Columns must be separated by commas, semicolons, tabs or bars."
    return f"{where} {head.line} has the columns {listing(map(quote, head.filled), 60)}. {advice}"


def _label_position(header: list[Cell], label: str) -> int:
    exact = [place for place, cell in enumerate(header) if as_text(cell) == label]
    places = exact or [place for place, cell in enumerate(header) if name_key(cell) == name_key(label)]
    if not places:
        raise ValueError(f"There is no column {quote(label)}. They are {listing(map(quote, header), 60)}.")
    if len(places) > 1:
        raise ValueError(f"Several columns are called {quote(label)}. Rename all but one.")
    return places[0]


def _without_extras(head: Row, rows: list[Row], notes: list[str]) -> list[Row]:
    names, firsts = head.filled, Counter(row.filled[0] for row in rows)
    repeats = [row.line for row in rows if row.filled == names]
    totals = [r.line for r in rows[-5:] if firsts[r.filled[0]] == 1 and SUMMARY.fullmatch(str(r.filled[0]))]
    for lines, what in ((repeats, "a repeat of the header"), (totals, "totals")):
        if lines:
            notes.append(f"Skipped as {what}: {on_lines(lines)}.")
    return [row for row in rows if row.filled != names and row.line not in totals]


def _has_row_names(head: Row, rows: list[Row]) -> bool:
    """As R writes a table: each row starts with a name of its own, and the header has no cell for it."""
    names = {row.cells[0] for row in rows if len(row.cells) == len(head.cells) + 1}
    are_names = len(names) == len(rows) and all(str(name).isdigit() or not is_number(name) for name in names)
    return are_names and 2 * sum(row.cells[-1] != "" for row in rows) > len(rows)


def _padded(rows: list[Row], header: list[Cell], notes: list[str]) -> list[Row]:
    width = len(header)
    if wide := next((row for row in rows if any(row.cells[width:])), None):
        raise ValueError(
            f"Line {wide.line} has {count(len(wide.cells), 'cell')}, but the header has {width}. "
            "Name every column, and put quotes round any value that holds the separator."
        )
    if short := [row.line for row in rows if any(header[len(row.cells) :]) and len(row.filled) > 1]:
        notes.append(f"Check {on_lines(short)}: fewer cells than columns, so the last ones count as missing.")
    return [Row(row.line, (row.cells + [""] * width)[:width]) for row in rows]


def distinct_names(header: list[Cell], notes: list[str]) -> list[str]:
    """Name the empty header cells, and number the repeated ones."""
    names: dict[str, str] = {}
    for place, cell in enumerate(header, 1):
        name = given = as_text(cell) or f"column {place}"
        copy = 1
        while name.casefold() in names:
            copy += 1
            name = f"{given} ({copy})"
        if copy > 1:
            notes.append(f"Column {place} repeats the name {quote(given)}, and is called {quote(name)} here.")
        names[name.casefold()] = name
    return list(names.values())
