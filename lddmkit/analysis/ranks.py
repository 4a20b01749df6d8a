"""Comparing methods over many data sets (Demšar, 2006). A table has a row per set and a column per method."""

import numpy as np
import pandas as pd
from scipy import stats


def mean_ranks(table: pd.DataFrame) -> pd.Series:
    """Rank the methods in each row, and average. 1 is the most accurate, and equals share their ranks."""
    return table.round(2).rank(axis=1, ascending=False).mean()


def wins(table: pd.DataFrame) -> pd.DataFrame:
    """For each method, count the rows in which it is the best alone (`outright`), and with others (`shared`)."""
    best = table.round(2).rank(axis=1, ascending=False, method="min") == 1
    alone = best.sum(axis=1) == 1
    return pd.DataFrame({"outright": best[alone].sum(), "shared": best[~alone].sum()})


def friedman_p(table: pd.DataFrame) -> float:
    """Friedman's test, corrected for ties: the chance of mean ranks this uneven, if all methods were equal."""
    return float(stats.friedmanchisquare(*table.round(2).to_numpy().T).pvalue)


def critical_difference(n_methods: int, n_sets: int) -> float:
    """Nemenyi's test: two mean ranks closer than this do not differ significantly, at the 5% level."""
    q = stats.studentized_range.ppf(0.95, n_methods, np.inf) / np.sqrt(2)
    return float(q * np.sqrt(n_methods * (n_methods + 1) / (6 * n_sets)))
