"""Tables derived from per-fold rows."""

from collections import defaultdict

import pandas as pd

MARKS = {"higher": "↑", "lower": "↓", "inconclusive": "~", "printed value suspect": "?"}
PLACE = ["dataset", "setting"]


def cell_means(rows: pd.DataFrame, scaling: str = "raw") -> pd.DataFrame:
    """The mean accuracy over folds, with a row for each data set and setting, and a column for each method."""
    chosen = rows[rows.scaling == scaling]
    means = chosen.groupby([*PLACE, "method"]).accuracy.mean().round(3).unstack()
    return means.reindex(pd.MultiIndex.from_frame(chosen[PLACE].drop_duplicates()))[chosen.method.unique()]


def side_by_side(judged: pd.DataFrame) -> pd.DataFrame:
    """Lay out what `judge` returns: printed above ours, with a column for each method and scaling.

    ↑ and ↓ mark our figure as higher or lower, ~ as inconclusive, and ? a suspect printed value.
    * marks a figure that was scored on a sample of the test rows.
    """
    lines: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for cell in judged.itertuples():
        place = f"{cell.dataset} {cell.setting}"
        for column, ours, verdict in (
            (cell.method, cell.ours, cell.verdict),
            (f"{cell.method}, standardised", cell.ours_standardised, cell.verdict_standardised),
        ):
            if pd.notna(ours):
                lines[place, "printed"][column] = f"{cell.printed:.1f}"
                lines[place, "ours"][column] = f"{ours:.1f}{'*' * cell.subsampled}{MARKS.get(verdict, '')}"
    table = pd.DataFrame(lines.values(), pd.MultiIndex.from_tuples(lines))
    # The paper's own method comes first, so that it is in view when a wide table has to scroll.
    return table[sorted(table, key=lambda column: not column.startswith(("LDDM", "Multi-ML")))]
