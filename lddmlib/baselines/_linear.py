"""What the global learners share: one linear map, and the conventions for its rows."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_array, check_is_fitted

from lddmlib._wide import MOST_FEATURES
from lddmlib.arrays import Floats, Ints
from lddmlib.baselines._scatter import standard_frame
from lddmlib.baselines._shrinkage import Shrinkage, resolve_shrinkage
from lddmlib.copies import distinct_rows
from lddmlib.resources import refuse_if_too_large
from lddmlib.validation import cap_wild_cells, check_count, check_queries, check_training_data


class GlobalMetric(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A metric ‖L(a − b)‖ that is the same everywhere. `fit` stores L as `components_`."""

    components_: Floats
    _needs_classes = True

    def transform(self, X: ArrayLike) -> Floats:
        """Return the rows of X, mapped to where Euclidean distance is the learned distance."""
        return check_queries(self, X) @ self.components_.T

    def get_mahalanobis_matrix(self) -> Floats:
        """Return P = LᵀL, shape (n_features, n_features). The squared distance is (a − b)ᵀP(a − b)."""
        check_is_fitted(self)
        refuse_if_too_large(8 * self.n_features_in_**2, "That is for the d × d matrix; use `components_`.")
        return self.components_.T @ self.components_

    def get_metric(self) -> Callable[..., float]:
        """Return the learned distance as a function `f(a, b, squared=False)` of two rows.

        It can be pickled, and a later fit does not change it.
        """
        check_is_fitted(self)
        return partial(_distance, self.components_.copy())

    def pair_distance(self, pairs: ArrayLike) -> Floats:
        """Return the learned distance within each of the `pairs`, which has shape (n_pairs, 2, n_features)."""
        check_is_fitted(self)
        shape = np.shape(pairs)
        d = self.n_features_in_
        if shape[1:] != (2, d):
            raise ValueError(f"pairs must have shape (n_pairs, 2, {d}); got {shape}.")
        rows = check_array(pairs, dtype=np.float64, allow_nd=True, input_name="pairs")
        return np.linalg.norm((rows[:, 0] - rows[:, 1]) @ self.components_.T, axis=1)

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self._needs_classes
        return tags


class SupervisedMetric(GlobalMetric):
    """A metric that `_learn` finds from the rows' classes, in the coordinates of `standard_frame`."""

    n_components: int | None
    shrinkage: Shrinkage

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn the metric from the rows X, shape (n_samples, n_features), and their classes y. Returns self."""
        rows, labels = check_training_data(self, X, y)
        rows = cap_wild_cells(rows)
        self.shrinkage_ = resolve_shrinkage(self.shrinkage, rows, labels, self._least_shrinkage())
        count = check_components(self.n_components, rows, self._most_components())
        kept, _ = distinct_rows(rows, labels, keep_all=self.shrinkage == 0)
        order = kept[row_order(rows[kept], labels[kept])]
        rows = rows[order]
        labels = labels[order]
        Z, T = standard_frame(rows, self.shrinkage_)
        self.components_ = leading_rows(self._learn(rows, Z, labels, self.shrinkage_) @ T, count)
        return self

    def _learn(self, X: Floats, Z: Floats, labels: Ints, s: float) -> Floats:
        """The map of Z at shrinkage s, best row first. X has the same rows in the user's units."""
        raise NotImplementedError

    def _least_shrinkage(self) -> float:
        """The least that "auto" may choose, however many rows there are."""
        return 0.0

    def _most_components(self) -> int | None:
        """The most rows that L can have, if that is fewer than the features."""
        return None


def _distance(L: Floats, a: ArrayLike, b: ArrayLike, squared: bool = False) -> float:
    """‖L(a − b)‖. It stands outside the class so that `get_metric` can be pickled, which a closure cannot."""
    d = L.shape[1]
    if not np.shape(a) == np.shape(b) == (d,):
        raise ValueError(f"Expected two rows of {d} features; got shapes {np.shape(a)} and {np.shape(b)}.")
    step = L @ (np.asarray(a, dtype=np.float64) - np.asarray(b, dtype=np.float64))
    return float(step @ step if squared else np.sqrt(step @ step))


def row_order(X: Floats, labels: Ints) -> Ints:
    """An order that the rows' values alone decide. Round-off depends on the order, and solvers amplify it."""
    return np.lexsort([labels, *X.T])


def check_components(n_components: object, X: Floats, at_most: int | None = None) -> int:
    """Return the number of rows of L to keep. None means all, less a very wide table's many rows of zeros."""
    n, d = X.shape
    most = min(at_most or d, d)
    default = min(most, n) if d > MOST_FEATURES else most
    count = default if n_components is None else check_count("n_components", n_components)
    if count > most:
        raise ValueError(f"n_components can be at most {most} on these data; got {count}.")
    return count


def principal_axes(L: Floats, X: Floats) -> Floats:
    """Rotate L, which changes no distance, so that its rows carry ever less of the variance of X.

    The first r rows then keep as much of the learned distances as any r can, in any units of X.
    """
    mapped = (X - X.mean(axis=0)) @ L.T
    return np.linalg.eigh(mapped.T @ mapped)[1].T[::-1] @ L


def leading_rows(L: Floats, count: int) -> Floats:
    """The first `count` rows of L, each with its largest entry positive; zeros if L has too few.

    An eigenvector's sign is arbitrary, and may differ between machines. Of entries that are equally large but
    for round-off, the first decides.
    """
    L = L[:count]
    largest = np.argmax(np.abs(L) >= (1 - 1e-6) * np.abs(L).max(axis=1, keepdims=True), axis=1)
    signs = np.sign(L[np.arange(len(L)), largest])
    return np.pad(signs[:, None] * L, [(0, count - len(L)), (0, 0)])


def warn_at_limit(estimator: BaseEstimator) -> None:
    """Give the ConvergenceWarning of a solver that used all its steps, pointing at the call of `fit`."""
    message = f"{type(estimator).__name__} stopped at max_iter={estimator.max_iter}; raise max_iter or tol."
    warnings.warn(message, ConvergenceWarning, stacklevel=4)
