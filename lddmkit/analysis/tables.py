"""Tables derived from per-fold rows."""

import pandas as pd

MARKS = {"higher": "↑", "lower": "↓", "inconclusive": "~", "printed value suspect": "?"}
PLACE = ["dataset", "setting"]


def cell_means(rows: pd.DataFrame, scaling: str = "raw", value: str = "accuracy") -> pd.DataFrame:
    """The mean over folds, with a row for each data set and setting, and a column for each method."""
    chosen = rows[rows.scaling == scaling]
    means = chosen.groupby([*PLACE, "method"])[value].mean().round(3).unstack()
    return means.reindex(pd.MultiIndex.from_frame(chosen[PLACE].drop_duplicates()))[chosen.method.unique()]


def side_by_side(judged: pd.DataFrame) -> pd.DataFrame:
    """Lay out what `judge` returns: printed above ours, with a column for each method and scaling.

    ↑ and ↓ mark our figure as higher or lower, ~ as inconclusive, ? a suspect printed value, and * a
    thinned test fold.
    """
    lines: dict[tuple[str, str], dict[str, str]] = {}
    for cell in judged.itertuples():
        place, star = f"{cell.dataset} {cell.setting}", "*" * cell.subsampled
        columns = {cell.method: (cell.ours, cell.verdict)}
        if pd.notna(cell.ours_standardised):
            columns[f"{cell.method}, standardised"] = cell.ours_standardised, cell.verdict_standardised
        for column, (ours, verdict) in columns.items():
            lines.setdefault((place, "printed"), {})[column] = f"{cell.printed:.1f}"
            lines.setdefault((place, "ours"), {})[column] = f"{ours:.1f}{star}{MARKS.get(verdict, '')}"
    return pd.DataFrame(list(lines.values()), pd.MultiIndex.from_tuples(list(lines), names=[None, None]))
