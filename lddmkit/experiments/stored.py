"""The files of per-fold rows, and whether two runs agree."""

import io
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

KEY = ["dataset", "setting", "scaling", "method", "fold"]
# The columns that say which cell a row belongs to, where an experiment has them. A cell is all its folds.
CELL = ["dataset", "setting", "scaling", "setup", "choice", "parameter", "value", "k1", "k2", "method"]
DRIFT = 3.0  # points by which an iterative method's mean over all folds may move between processors


class Agreement(NamedTuple):
    """Counts of cells, and the names of those that differ."""

    equal: int
    drifted: int
    different: list[str]


def read_rows(source: Any) -> pd.DataFrame:
    """Read a file of per-fold rows. Labels stay text, so that a setting "100" or a set called "NA" survives."""
    text = dict.fromkeys([*KEY[:-1], "chosen"], str)
    return pd.read_csv(source, dtype=text, keep_default_na=False, na_values=[""])


def rows_as_text(rows: pd.DataFrame) -> str:
    """The rows as CSV, with six significant digits and the same line ends on every system."""
    return rows.to_csv(index=False, float_format="%.6g", lineterminator="\n")


def as_stored(rows: pd.DataFrame) -> pd.DataFrame:
    """Round as the files do, so that fresh and stored rows lead to the same tables."""
    return read_rows(io.StringIO(rows_as_text(rows)))


def agreement(fresh: pd.DataFrame, stored: pd.DataFrame) -> Agreement:
    """Exact methods must repeat every stored value; iterative ones, each cell's mean accuracy within DRIFT.

    A fold's drift is noise, so the mean of a quarter of the stored folds may drift twice as far.
    """
    cell = [column for column in CELL if column in fresh]
    fresh = fresh.reset_index(drop=True)
    before = fresh[[*cell, "fold"]].merge(stored, how="left").reindex(columns=fresh.columns)
    is_same = (fresh == before) | (fresh.isna() & before.isna())
    for column in fresh.select_dtypes(float):  # stored to six digits, of which the last may flip
        is_same[column] |= np.isclose(fresh[column], before[column].astype(float), rtol=2e-5, atol=1e-5)
    same = is_same.all(axis=1)
    cells = fresh.assign(same=same, shift=fresh.accuracy - before.accuracy).groupby(cell, sort=False)
    equal = cells["same"].all()
    # The share of each cell's stored folds that was recomputed sets how far its mean may move.
    share = cells.size() / stored.groupby(cell).size().reindex(equal.index)
    moved = cells["shift"].agg(lambda shifts: abs(shifts.mean(skipna=False)))
    drifted = ~equal & ~cells["exact"].all() & (moved <= DRIFT / np.sqrt(share))
    different = [" ".join(map(str, names)) for names in equal.index[~equal & ~drifted]]
    return Agreement(int(equal.sum()), int(drifted.sum()), different)
