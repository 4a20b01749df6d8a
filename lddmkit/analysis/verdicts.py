"""A verdict on each printed accuracy, by one rule."""

import numpy as np
import pandas as pd

from lddmkit.analysis.printed import ROBOT_SET, printed_accuracies

CELL = ["dataset", "setting", "method"]
WIDE_GAP = 5
SYNTHETIC = ("paper1_table1", "paper1_table2")


def verdict(ours: float, printed: float, standard_error: float) -> str:
    """Compare two accuracies in percent, given the standard error of their difference.

    Ours is "higher" or "lower" if the gap exceeds both 2 points and twice the standard error. Otherwise
    it "agrees", unless the gap is over 5 points: a wide gap inside a wider error is "inconclusive".
    """
    gap = abs(ours - printed) - 1e-9
    if gap > np.fmax(2, 2 * standard_error):
        return "higher" if ours > printed else "lower"
    return "inconclusive" if gap > WIDE_GAP else "agrees"


def judge(rows: pd.DataFrame, *tables: str) -> pd.DataFrame:
    """Set per-fold rows beside printed tables, such as "paper1_table4", in the columns of `results/verdicts.csv`.

    `verdict` is on raw features, since neither paper mentions scaling. `verdict_standardised` is the same
    rule after scaling, for the methods that also ran so. A cell with fewer folds than the paper's gets none.
    """
    printed = printed_accuracies()
    printed = printed[printed.table.isin(tables)]
    raw = _judged(printed, rows[rows.scaling == "raw"]).dropna(subset="ours")
    scaled = _judged(printed, rows[rows.scaling == "standardised"])
    cells = raw.assign(
        ours_standardised=scaled.ours, verdict_standardised=scaled.verdict, difference=raw.ours - raw.printed
    )
    cells = cells.join(rows.groupby(CELL).subsampled.any(), on=CELL).reset_index(drop=True)
    shown = ["table", *CELL, "printed", "ours", "ours_standardised", "verdict", "verdict_standardised"]
    return cells[[*shown, "difference", "printed_sd", "ours_sd", "subsampled", "doubt"]].round(2)


def _judged(printed: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Each printed cell, with our mean of these rows and a verdict."""
    cells = printed.join(rows.groupby(CELL).accuracy.agg(ours="mean", ours_sd="std", folds="count"), on=CELL)
    return cells.assign(verdict=cells.apply(_verdict_on, axis=1))


def _verdict_on(cell: pd.Series) -> str:
    """The verdict on one printed cell."""
    if cell.table in SYNTHETIC or cell.dataset == ROBOT_SET or np.isnan(cell.ours):
        return "not comparable"  # we do not have the authors' data, or cannot tell which they are
    if cell.doubt:
        return "printed value suspect"
    # Paper 1 gives deviations over 10 folds. Paper 2 gives none, so ours stands in for that of its 50 splits.
    printed_sd, printed_folds = (cell.ours_sd, 50) if np.isnan(cell.printed_sd) else (cell.printed_sd, 10)
    if cell.folds < printed_folds:
        return "too few folds"
    return verdict(
        cell.ours, cell.printed, np.sqrt(printed_sd**2 / printed_folds + cell.ours_sd**2 / cell.folds)
    )
