"""Read a user's table into features and classes, with an account of every choice made."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from lddmkit.compare import columns as cols
from lddmkit.compare.coding import MAX_CATEGORIES
from lddmkit.compare.columns import Column, Reading, left_out
from lddmkit.compare.leaks import Grouping, find_grouping, gives_away, names_rows, score_alone
from lddmkit.compare.new_rows import Reader, row_index
from lddmkit.compare.options import option
from lddmkit.compare.sheets import MAX_FEATURES, Grid, Source, read_grid
from lddmkit.compare.words import as_text, count, listing, name_key, noun_of, on_lines, quote, tidy
from lddmlib.arrays import Bools


@dataclass(frozen=True, eq=False)
class Table:
    """A table as `read_table` understood it. Printing it gives the whole account."""

    X: pd.DataFrame  #: The columns in use, by line of the file. Gaps are NaN in numbers, "" in categories.
    y: pd.Series  #: Each row's class, as text.
    columns: pd.DataFrame  #: Each other column's `kind`, its count of `missing` cells, and a `detail`.
    notes: list[str]  #: What was skipped, merged or renamed.
    changes: list[str]  #: Which rows stay together and which columns leak: why, and how to overrule it.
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

    def size_of(self, rows: Bools | slice = slice(None)) -> str:
        """Such as "32 rows from 9 patients"."""
        size, grouping = count(len(self.y[rows]), "row"), self.grouping
        if grouping is None or grouping.noun == "stretch":
            return size
        return f"{size} from {count(len(set(grouping.groups[rows])), grouping.noun)}"

    def __str__(self) -> str:
        classes = (f"{quote(name)} ({size:,})" for name, size in self.y.value_counts(sort=False).items())
        columns, n_used = self.columns, self.X.shape[1]
        plain = (columns["kind"] == "number") & (columns["detail"] == "") & (columns["missing"] == 0)
        lines = [
            f"Read {self.path.name} ({self.reader.grid.origin}): {self.size_of()}, "
            f"{count(n_used, 'column')} used, {len(columns) - n_used} left out.",
            f"{self.y.nunique()} classes in {quote(str(self.y.name))}: {', '.join(classes)}",
            *self.changes,
            *self.notes,
        ]
        if plain.any():
            lines.append(f"Numbers: {listing(map(quote, columns.index[plain]), 30)}")
        for name, kind, missing, detail in columns[~plain].itertuples():
            facts = "; ".join(filter(None, [missing and f"{missing:,} missing", detail]))
            lines.append(f"{quote(name)}: {kind}" + (f" ({facts})" if facts else ""))
        return "\n  ".join(lines)


def read_table(
    file: Source,
    label: str | int,
    *,
    sheet: str | None = None,
    encoding: str = "utf-8-sig",
    decimal: str | None = None,
    missing: Sequence[str] = (),
    ignore: Sequence[str] = (),
    keep: Sequence[str] = (),
    categories: Sequence[str] = (),
    groups: str | None = None,
    header: bool = True,
) -> Table:
    """Read a CSV, TSV or Excel file, or a DataFrame; raise ValueError where it is ambiguous.

    `label` is the column of classes. The other parameters are the command's options of the same names, and
    `header=False` is `--no-header`. `groups` names the column of subjects, or is "none" if all rows are
    independent; by default, the rows that belong together are found.
    """
    if decimal not in (None, "point", "comma"):
        raise ValueError(f'decimal must be "point" or "comma"; got {decimal!r}.')
    missing = _texts(missing)
    grid = read_grid(file, tidy(str(label)), sheet, encoding, header, spare=len(_texts(ignore)))
    is_free = name_key(str(groups)) == "none" and "none" not in map(name_key, grid.names)
    subject = [] if groups is None or is_free else [groups]
    wishes = _wishes(grid, ignore=ignore, keep=keep, categories=categories, groups=subject)
    kept, notes = [name for name, wish in wishes.items() if wish == "keep"], list(grid.notes)
    labels = cols.read_labels(grid, missing, notes)
    lines, cells = list(labels), zip(*(row.cells for row in grid.rows if row.line in labels), strict=True)
    columns = [Column(name, list(own), lines, missing) for name, own in zip(grid.names, cells, strict=True)]
    name, index = columns.pop(grid.label).name, row_index(file, lines)
    columns = [c for c in columns if c.name not in grid.unnamed or set(c.cells) != {""}]
    if isinstance(file, pd.DataFrame):
        kinds = zip(grid.names, file.dtypes, strict=True)
        wishes = {name: "categories" for name, kind in kinds if kind == "category"} | wishes
    mark = cols.mark_shown([c for c in columns if wishes.get(c.name, "keep") == "keep"])
    readings = {c.name: _read(c, grid, wishes.get(c.name), decimal, mark) for c in columns}
    X = pd.DataFrame({name: each.values for name, each in readings.items() if each.kind != "left out"}, index)
    if (width := coded_width(X)) > MAX_FEATURES:
        raise ValueError(f"The table has {width:,} features, with categories; the limit is {MAX_FEATURES}.")
    y = targets = pd.Series(list(labels.values()), index, name=name)
    typed = pd.DataFrame({column.name: list(map(as_text, column.cells)) for column in columns}, index)

    classes, changes = pd.factorize(y)[0], []
    leaks = [name for name in X if name not in kept and gives_away(X[name], classes, len(y))]
    grouping = next((_as_asked(column) for column in columns if wishes.get(column.name) == "groups"), None)
    if groups is None:
        grouping = find_grouping(X, leaks, typed.drop(columns=kept), classes)
    if grouping and grouping.evidence:
        overrule = f"To deal the rows one by one, pass {option('groups', 'none')}"
        changes.append(f"{grouping.how} stay in one fold. {grouping.evidence} {overrule}.")
        if grouping.column:
            readings[grouping.column] = left_out("it names the groups")
    n_subjects = len(y) if grouping is None or grouping.noun == "stretch" else grouping.groups.max() + 1
    for name in leaks:  # again, since a trait of a few subjects may go with their classes by chance
        if readings[name].kind != "left out" and (how := gives_away(X[name], classes, n_subjects)):
            readings[name] = left_out(f"{how}; {option('keep')} uses it")
            changes.append(
                f"{quote(name)} is left out, since {how}: alone it scores {score_alone(X[name], classes):.1f}%. "
                f"If it is known before the label is, {option('keep', name)} uses it."
            )
    used = {name: each._replace(values=None) for name, each in readings.items() if each.kind != "left out"}
    if not used:
        reasons = listing(f"{quote(name)} ({each.detail})" for name, each in readings.items())
        raise ValueError(f"No column is left to learn from. Left out: {reasons or 'none'}.")
    X, frame = X[list(used)], None
    if isinstance(file, pd.DataFrame):
        frame = file.iloc[lines, [grid.names.index(name) for name in used]].set_axis(index)
        given = pd.Series(file.iloc[lines, grid.label].tolist(), index, name=y.name)
        targets = y.map(given.groupby(y).first()) if given.map(type).nunique() == 1 else y
    facts = [(name, each.kind, each.missing, each.detail) for name, each in readings.items()]
    account = pd.DataFrame(facts, columns=["column", "kind", "missing", "detail"]).set_index("column")
    reader = Reader(used, X, kept, missing, decimal, mark, grid._replace(rows=[]), encoding, header)
    return Table(X, y, account, notes, changes, grid.path, grouping, typed, frame, targets, reader)


def coded_width(X: pd.DataFrame) -> int:
    """The most features that the columns can become, once each category has its own."""
    text = X.select_dtypes(exclude="number")
    return X.shape[1] - text.shape[1] + sum(min(text[name].nunique(), MAX_CATEGORIES) for name in text)


def _texts(values: Sequence[str | int]) -> list[str]:
    return [tidy(str(value)) for value in ([values] if isinstance(values, str | int | float) else values)]


def _wishes(grid: Grid, **options: Sequence[str | int]) -> dict[str, str]:
    """The option, if any, that names each column."""
    names = {name_key(name): name for place, name in enumerate(grid.names) if place != grid.label}
    wishes: dict[str, str] = {}
    for wish, given in options.items():
        for name in _texts(given):
            if name_key(name) not in names:
                known = listing(map(quote, names.values()), 60)
                raise ValueError(f"{option(wish)} names {quote(name)}, but the other columns are {known}.")
            if (other := wishes.setdefault(names[name_key(name)], wish)) != wish:
                raise ValueError(f"{quote(name)} is named in both {option(other)} and {option(wish)}.")
    return wishes


def _as_asked(column: Column) -> Grouping:
    keys, name = column.categories(), column.name
    if blank := [line for line, key in zip(column.lines, keys, strict=True) if not key]:
        raise ValueError(f"Every row needs a subject, but {quote(name)} has none on {on_lines(blank)}.")
    noun = noun_of(name) or "group"
    return Grouping(f"Rows with the same {quote(name)}", noun, pd.factorize(keys)[0], name)


def _read(column: Column, grid: Grid, wish: str | None, decimal: str | None, mark: str | None) -> Reading:
    if wish in ("ignore", "groups"):
        return left_out("as asked" if wish == "ignore" else "it names the groups")
    if wish == "categories":
        return cols.as_categories(column)
    is_unnamed = column.name in grid.unnamed
    if wish is None and is_unnamed and 2 * column.present.total() < len(column.cells):
        return left_out("no name, and mostly empty")
    reading = cols.read_column(column, decimal, mark or column.plain_mark(grid.separator), wish == "keep")
    if wish == "keep":
        return cols.as_categories(column) if reading.kind == "left out" else reading
    name, n_skipped = "unnamed" if is_unnamed else column.name, len(grid.rows) - len(column.cells)
    if reading.kind == "number" and (why := names_rows(reading.values, name, n_skipped)):
        return left_out(f"{why}; {option('keep')} uses it")
    return reading
