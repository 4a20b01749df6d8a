"""Checks that every estimator applies to its data and its settings."""

import warnings
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from lddmlib.arrays import Floats, Ints

WILD = 1e5  # how many ranges from the rest of its column a cell must lie to be no measurement


def check_training_data(estimator: BaseEstimator, X: ArrayLike, y: ArrayLike) -> tuple[Floats, Ints]:
    """Set `estimator.classes_`, and return X as float64 and y as positions in `classes_`."""
    rows, labels = validate_data(estimator, X, y, dtype=np.float64, order="C", allow_nd=True)
    refuse_pairs(estimator, rows)
    check_classification_targets(labels)
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        name = type(estimator).__name__
        only = classes.tolist()[0]
        raise ValueError(f"{name} needs at least two classes, but y holds one class: {only!r}.")
    estimator.classes_ = classes
    return rows, codes


def refuse_pairs(estimator: BaseEstimator, X: Floats) -> None:
    """Some of metric-learn's classes are fitted on pairs of rows, and their users may try that here."""
    if X.ndim > 2:
        raise ValueError(
            f"{type(estimator).__name__} learns from a table of rows and their classes, not from pairs or other "
            f"tuples. X must have shape (n_samples, n_features); got {X.shape}."
        )


def cap_wild_cells(rows: Floats) -> Floats:
    """Move cells such as 999999999, a common code for a gap, to the edge of their column, and warn.

    One of them would own its column's variance, and a learned metric would then ignore the column.
    A column's range here leaves out a twentieth of the rows at each end.
    """
    spare = max(len(rows) // 20, 1)
    if len(rows) < 8:  # too few to say what is usual
        return rows
    low, high = np.sort(rows, axis=0)[[spare, -1 - spare]]
    ranges = high - low
    if not ranges.any():
        return rows
    # The rare ones of a 0/1 column are not wild, even if round-off gives its zeros a tiny range.
    reach = np.where(ranges > 0, WILD * np.maximum(ranges, np.median(ranges[ranges > 0])), np.inf)
    wild = (rows < low - reach) | (rows > high + reach)
    if not wild.any():
        return rows
    row, column = np.argwhere(wild)[0]
    warnings.warn(
        f"X[{row}, {column}] is {rows[row, column]:.10g}, but most of that column lies between "
        f"{low[column]:.3g} and {high[column]:.3g}. Such cells ({wild.sum()} in all) were moved to the edge of "
        "their column for this fit. If they stand for gaps, impute them; if they are real, take logarithms.",
        stacklevel=3,
    )
    return np.where(wild, np.clip(rows, low, high), rows)


def check_queries(estimator: BaseEstimator, X: ArrayLike) -> Floats:
    """Return X as float64, once it is known to have the features seen in `fit`."""
    check_is_fitted(estimator)
    return validate_data(estimator, X, dtype=np.float64, order="C", reset=False)


def check_one_query(estimator: BaseEstimator, x: Any) -> Floats:
    """Accept one query as a vector, a pandas Series or a one-row table; return it with shape (1, d)."""
    if np.ndim(x) == 1:
        x = x.to_frame().T if hasattr(x, "to_frame") else np.reshape(x, (1, -1))
    query = check_queries(estimator, x)
    if len(query) != 1:
        raise ValueError(f"Expected one query, but got {len(query)} rows.")
    return query


def resolve_size(name: str, size: object, n: int) -> int:
    """Turn a count (an int) or a share of n (a float) into a count of at least 1."""
    if isinstance(size, Integral) and not isinstance(size, bool) and int(size) >= 1:
        return int(size)
    if isinstance(size, Real) and not isinstance(size, Integral) and 0 < float(size) <= 1:
        return max(int(float(size) * n + 1e-9), 1)  # 0.29 * 100 is 28.999... in floating point
    raise ValueError(f"{name} must be a count (an int >= 1) or a share (a float in (0, 1]); got {size!r}.")


def check_number(name: str, value: object, low: float, high: float = np.inf, *, above: bool = False) -> float:
    """Return a finite setting that lies in [low, high], or in (low, high] if `above`."""
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if np.isfinite(number) and low <= number <= high and not (above and number == low):
            return number
    interval = f"{'(' if above else '['}{low:g}, {high:g}{']' if np.isfinite(high) else ')'}"
    raise ValueError(f"{name} must be a number in {interval}; got {value!r}.")


def check_choice(name: str, value: object, choices: Iterable[object]) -> None:
    """Refuse a setting that is not one of its choices."""
    if value not in (choices := tuple(choices)):
        raise ValueError(f"{name} must be one of {choices}; got {value!r}.")


def check_count(name: str, value: object, low: int = 1) -> int:
    """Return a setting that must be a whole number of at least `low`."""
    if isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= low:
        return int(value)
    raise ValueError(f"{name} must be a whole number >= {low}; got {value!r}.")
