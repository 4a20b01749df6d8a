"""Turn a table's columns into numbers, learning everything from the training rows."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from lddmlib.arrays import Floats

MAX_CATEGORIES = 20  # in one column; the rarest are pooled
FAR = 5  # times the span of a column's middle values; skewed measurements seldom reach it


def tame(values: Floats, known: Floats) -> Floats:
    """Move each value that lies far from the `known` ones to the nearest of them that does not."""
    distinct = np.unique(known[~np.isnan(known)])  # so that a column of mostly zeros has a span
    if len(distinct) < 4:
        return values
    low, high = distinct[[len(distinct) // 20 + 1, -2 - len(distinct) // 20]]
    low, high = low - FAR * (high - low), high + FAR * (high - low)
    usual = known[(low <= known) & (known <= high)]
    if len(usual) < 0.9 * np.isfinite(known).sum():  # so many are no slip
        return values
    return np.where((values < low) | (values > high), values.clip(usual.min(), usual.max()), values)


class Coder(TransformerMixin, BaseEstimator):
    """Tame numbers (except in the columns `kept`), fill and standardise them; make categories 0/1 features."""

    def __init__(self, kept: Sequence[str] = ()):
        self.kept = kept

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.known_: dict[str, Any] = {}
        self.sources_: list[str] = []  # the column that each feature comes from
        for name in sorted(X.columns, key=str.casefold):  # so that the order of the columns cannot matter
            if pd.api.types.is_numeric_dtype(X[name]):
                self.known_[name] = X[name].to_numpy()
            else:
                self.known_[name] = _places(Counter(X[name]))
            self.sources_ += [name] * self._code(X[name][:1]).shape[1]
        return self

    def transform(self, X: pd.DataFrame) -> Floats:
        return np.hstack([self._code(X[name]) for name in self.known_])

    def _code(self, column: pd.Series) -> Floats:
        known, values = self.known_[str(column.name)], column.to_numpy()
        if isinstance(known, dict):
            # A category that was never seen counts as a pooled rare one, or else as none.
            places = np.array([known.get(value, MAX_CATEGORIES - 1) for value in values])
            return (places[:, None] == np.arange(min(len(known), MAX_CATEGORIES))).astype(float)
        if np.isnan(known).all():
            return np.zeros((len(values), 1))
        if column.name not in self.kept:
            values, known = tame(values, known), tame(known, known)
        values, known = (np.nan_to_num(each, nan=np.nanmedian(known)) for each in (values, known))
        return ((values - known.mean()) / (known.std() if np.ptp(known) else 1))[:, None]


def _places(sizes: Counter[str]) -> dict[str, int]:
    """Each category's feature. A gap comes first however it is spelt, and the rarest share the last."""
    common = [name for name, _ in sizes.most_common(MAX_CATEGORIES - 1)]
    common.sort(key=lambda name: (name.casefold() not in ("", "na", "null"), name))
    return dict.fromkeys(sizes, MAX_CATEGORIES - 1) | {name: place for place, name in enumerate(common)}
