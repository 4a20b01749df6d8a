"""The one paired test of the notebooks, `contest` and `compare`, and the price of making many."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from lddmlib.arrays import Floats


class Effect(NamedTuple):
    """A mean gain, its 95% interval, and the two-sided p-value of "there is none"."""

    gain: float
    low: float
    high: float
    p: float

    def __str__(self) -> str:
        """Such as "+1.2 (−0.3 to +2.7)". An end that rounds to 0 keeps its sign, which says whether 0 is inside."""
        interval = "" if np.isnan(self.low) else f" ({self.low:+.1f} to {self.high:+.1f})"
        return f"{self.gain:+z.1f}{interval}".replace("-", "−")

    def against(self, other: str, unit: str = "points") -> str:
        """In words, such as "4.6 points behind the SVM (2.3 to 6.9)"."""
        near, far = sorted(np.abs([self.low, self.high]))
        spans_zero = self.low < 0 < self.high
        ends = (
            f"from {-self.low:.1f} behind to {self.high:.1f} ahead"
            if spans_zero
            else f"{near:.1f} to {far:.1f}"
        )
        lead = f"{abs(self.gain):.1f} {unit} {'behind' if self.gain < 0 else 'ahead of'}"
        return f"{lead if round(self.gain, 1) else 'level with'} {other} ({ends})"

    def word(self, above: str, below: str, neither: str) -> str:
        """Pick the words for an interval that lies above 0, below 0, or around it."""
        return above if self.low > 0 else below if self.high < 0 else neither


def paired_test(
    gains: ArrayLike,
    test_to_train: float = 0.0,
    *,
    least: float = 0.0,
    most: float = np.inf,
    n_rows: float = np.inf,
) -> Effect:
    """Student's t-test of one method's gains over another: one gain for each data set, or for each fold.

    Folds of one table share its rows, so part of the error stays however many folds there are. Nadeau and
    Bengio (2003) estimate that part as the gains' variance times `test_to_train`, a fold's test rows over
    its training rows. Their estimate is held between `least` and `most`, which bound the variance that
    sampling the table's `n_rows` rows (or subjects) gives to the mean gain. A single gain has no interval.
    """
    gains = np.asarray(gains, dtype=float)
    count = len(gains)
    mean = float(gains.mean()) if len(gains) else np.nan
    if count < 2:
        return Effect(mean, np.nan, np.nan, np.nan)
    floor = count * least  # a few folds can agree by luck, but their rows cannot
    variance = max(gains.var(ddof=1), floor)
    if variance < 1e-20:  # all gains are equal, so only their signs are evidence
        return Effect(mean, mean, mean, 2.0 ** (1 - count) if abs(mean) > 1e-10 else 1.0)
    error = np.sqrt(variance / count + min(variance * test_to_train, most))
    known = floor / variance  # Satterthwaite: this share rests on the rows, and the rest on the folds
    freedom = 1 / max(known**2 / (n_rows - 1) + (1 - known) ** 2 / (count - 1), 1e-9)
    margin = float(stats.t.ppf(0.975, freedom) * error)
    return Effect(mean, mean - margin, mean + margin, float(2 * stats.t.sf(abs(mean) / error, freedom)))


def fold_test(first: ArrayLike, second: ArrayLike, test_to_train: float, n_rows: int) -> Effect:
    """`paired_test` of two methods' accuracies, in percent, on folds that tested `n_rows` different rows.

    The methods disagree on at least the share of rows by which one leads. At 10%, where `test_to_train` is 8,
    folds share only test rows, and on those the methods hardly disagree more than if they erred independently.
    """
    first = np.asarray(first, dtype=float)
    second = np.asarray(second, dtype=float)
    a, b = first.mean(), second.mean()
    # A percentage p that is measured on n rows has the variance p (100 − p) / n.
    lead = abs(a - b)
    least = lead * (100 - lead) / n_rows
    most = (a * (100 - a) + b * (100 - b)) / n_rows
    return paired_test(
        first - second, test_to_train, least=least, most=most if test_to_train > 1 else np.inf, n_rows=n_rows
    )


def gain_over_sets(first: pd.Series, second: pd.Series) -> Effect:
    """`paired_test` over the level "dataset". A set counts once, since its training sizes share their rows."""
    return paired_test((first - second).dropna().groupby("dataset").mean())


def holm(p_values: ArrayLike) -> Floats:
    """Holm's correction: the smallest of m values is multiplied by m, the next by m − 1, and their order is kept."""
    p = np.asarray(p_values, dtype=float)
    order = np.argsort(p)
    corrected = np.empty(len(p))
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(corrected, 1)
