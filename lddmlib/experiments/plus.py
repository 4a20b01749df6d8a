"""LDDMPlus against the classifiers that a practitioner would try, and built up from LDDM one change at a time."""

import time
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import product
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.neighbors import NeighborhoodComponentsAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from lddmlib._base import Classifier
from lddmlib._folds import deal_in_order
from lddmlib._validation import Floats, Ints, check_queries, check_training_data
from lddmlib.baselines.knn import KNN
from lddmlib.experiments.protocols import Method, Part, Split, prepare
from lddmlib.experiments.units import Row, Unit, seed_for
from lddmlib.lddm.estimator import LDDM
from lddmlib.plus.estimator import LDDMPlus
from lddmlib.plus.views import RotatedView
from lddmlib.plus.warp import Warp

MAX_TRAINING_ROWS = 500
SMALLEST_PROBABILITY = 1e-3  # for log loss: forests and k-NN say 0, which would cost them infinitely much


def _inner_folds(y: Ints) -> StratifiedKFold:
    return StratifiedKFold(int(np.clip(np.bincount(y).min(), 2, 5)), shuffle=True, random_state=0)


class TunedSVM(Classifier):
    """An RBF SVM whose C and γ are searched by cross-validation, with Platt's probabilities beside it."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = check_training_data(self, X, y)
        self._best = svm_search(rows, labels).best_estimator_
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


class WarpedLDDM(Classifier):
    """LDDM as published, on the features that LDDMPlus's rotated view sees."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = check_training_data(self, X, y)
        self._warp = Warp(rows, RotatedView.rank_share)
        self._model = LDDM().fit(self._warp(rows), labels)
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        return self._model.predict_proba(self._warp(check_queries(self, X)))


class OneView(LDDMPlus):
    """LDDMPlus without its axis view."""

    _views = (RotatedView(),)


def _standardised(*steps: Any, exact: bool = True) -> Method:
    return Method(make_pipeline(StandardScaler(), *steps), exact=exact)


# Boosting's default of 20 rows in a leaf would leave it no split on the smallest sets.
RIVALS = {
    "LDDMPlus": Method(LDDMPlus()),
    "SVM": _standardised(TunedSVM(), exact=False),
    "Random forest": Method(RandomForestClassifier(300)),
    "Gradient boosting": Method(HistGradientBoostingClassifier(min_samples_leaf=5), exact=False),
    "NCA": _standardised(NeighborhoodComponentsAnalysis(), TunedKNN(), exact=False),
    "k-NN": _standardised(TunedKNN()),
}

# Each keeps the changes above it. The last change, local metrics, gives LDDMPlus itself.
BUILD_UP = {
    "LDDM": _standardised(LDDM()),
    "softened tails": Method(WarpedLDDM()),
    "learned weights": Method(OneView(n_steps=0, locality=0)),
    "global metric": Method(OneView(locality=0)),
    "second view": Method(LDDMPlus(locality=0)),
}


def four_fold(X: Floats, y: Any, *, fold: int, seed: int) -> Split:
    """A quarter of each class tests; at most MAX_TRAINING_ROWS of the rest train. Methods tune themselves."""
    shuffled = np.random.default_rng(seed).permutation(len(y))
    others = np.roll(shuffled, -fold * len(y) // 4)
    test = shuffled[deal_in_order(y, shuffled, 4)[shuffled] == fold]
    train = others[~np.isin(others, test)][:MAX_TRAINING_ROWS]
    return Split(*(Part(X[rows], y[rows]) for rows in (train, train[:0], test)))


def accuracy_and_loss(method: Method, fold: int, seed: int, X: Floats, y: Any) -> Row:
    model, (train, _, test) = prepare(four_fold(X, y, fold=fold, seed=seed), method, "raw", seed)
    proba = model.fit(*train).predict_proba(test.X)
    given_to_truth = np.where(test.y >= 0, proba[np.arange(len(proba)), test.y], 0)
    return {
        "accuracy": 100 * float(np.mean(model.predict(test.X) == test.y)),
        "log_loss": -float(np.log(np.maximum(given_to_truth, SMALLEST_PROBABILITY)).mean()),
    }


def seconds_taken(method: Method, fold: int, seed: int, X: Floats, y: Any) -> Row:
    """One fit, with all of its tuning, and one prediction of the test rows."""
    model, (train, _, test) = prepare(four_fold(X, y, fold=fold, seed=seed), method, "raw", seed)
    LDDMPlus().fit(np.eye(6), np.arange(6) % 2)  # load the compiled kernels before the clock starts
    start = time.perf_counter()
    fitted = clone(model).fit(*train)
    middle = time.perf_counter()
    fitted.predict(test.X)
    return {"train_s": middle - start, "test_s": time.perf_counter() - middle}


def plus_units(
    methods: Mapping[str, Method], measure: Any, sets: tuple[str, ...], repeats: int, seed: int
) -> Iterator[Unit]:
    """Every method on the same splits. Past four repeats, the quarters are dealt again."""
    for name, repeat, (label, method) in product(sets, range(repeats), methods.items()):
        work = partial(measure, method, repeat % 4, seed_for(seed, "plus", name, repeat // 4))
        yield Unit(name, "75%", "any", label, repeat, work, name, method.exact)
