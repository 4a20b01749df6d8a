"""Stock classifiers that search their own settings, as a practitioner would run them."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.svm import SVC

from lddmlib import KNN
from lddmlib._base import Classifier
from lddmlib._validation import check_training_data
from lddmlib.arrays import Floats, Ints


def _inner_folds(y: Ints) -> StratifiedKFold:
    return StratifiedKFold(int(np.clip(np.bincount(y).min(), 2, 5)), shuffle=True, random_state=0)


class TunedSVM(Classifier):
    """An RBF SVM whose C and γ are searched by cross-validation, with Platt's probabilities beside it.

    Parameters
    ----------
    searched_rows : int, optional
        Search on only this many leading rows, which should be shuffled, and then fit to all.
    """

    def __init__(self, searched_rows: int | None = None):
        self.searched_rows = searched_rows

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = check_training_data(self, X, y)
        search = svm_search(rows[: self.searched_rows], labels[: self.searched_rows])
        self._best = search.best_estimator_.fit(rows, labels)
        self._platt = CalibratedClassifierCV(self._best, cv=_inner_folds(labels), ensemble=False)
        self._platt.fit(rows, labels)
        return self

    def predict(self, X: ArrayLike) -> Any:
        return self.classes_[self._best.predict(X)]

    def predict_proba(self, X: ArrayLike) -> Floats:
        return self._platt.predict_proba(X)


def svm_search(X: Floats, y: Ints) -> GridSearchCV:
    """Twenty settings by five folds, for standardised features."""
    grid = {"C": [1, 10, 100, 1000], "gamma": np.array([0.03, 0.1, 0.3, 1, 3]) / X.shape[1]}
    return GridSearchCV(SVC(), grid, cv=_inner_folds(y)).fit(X, y)


class TunedKNN(Classifier):
    """k-NN whose k is searched by cross-validation."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = check_training_data(self, X, y)
        grid = {"n_neighbors": [1, 3, 5, 9, 15, 25]}
        self._search = GridSearchCV(KNN(), grid, cv=_inner_folds(labels)).fit(rows, labels)
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        return self._search.predict_proba(X)
