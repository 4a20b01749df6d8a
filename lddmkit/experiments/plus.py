"""LDDMPlus against the classifiers that a practitioner would try, and built up from LDDM one change at a time."""

import time
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import product
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from lddmkit.experiments.protocols import Part, Split, prepare
from lddmkit.experiments.units import Row, Unit, seed_for
from lddmkit.folds import deal_in_order
from lddmkit.methods import METHODS
from lddmkit.scoring.entrant import Entrant
from lddmlib import LDDM, LDDMPlus
from lddmlib._base import Classifier
from lddmlib._validation import check_queries, check_training_data
from lddmlib.arrays import Floats
from lddmlib.plus.warp import Warp

MAX_TRAINING_ROWS = 500
SMALLEST_PROBABILITY = 1e-3  # for log loss: forests and k-NN say 0, which would cost them infinitely much


class WarpedLDDM(Classifier):
    """LDDM as published, on the features that LDDMPlus's rotated view sees."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = check_training_data(self, X, y)
        self._warp = Warp(rows)
        self._model = LDDM().fit(self._warp(rows), labels)
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        return self._model.predict_proba(self._warp(check_queries(self, X)))


def _standardised(*steps: Any, exact: bool = True) -> Entrant:
    return Entrant(make_pipeline(StandardScaler(), *steps), exact=exact)


RIVALS = {"LDDMPlus": Entrant(LDDMPlus())} | {
    name: method.self_tuned for name, method in METHODS.items() if method.self_tuned
}

# Each keeps the changes above it. The last change, regional metrics, gives LDDMPlus itself.
BUILD_UP = {
    "LDDM": _standardised(LDDM()),
    "softened tails": Entrant(WarpedLDDM()),
    "learned weights": Entrant(LDDMPlus(n_steps=0, locality=0, views="rotated")),
    "global metric": Entrant(LDDMPlus(locality=0, views="rotated")),
    "second view": Entrant(LDDMPlus(locality=0)),
}


def four_fold(X: Floats, y: Any, *, fold: int, seed: int) -> Split:
    """A quarter of each class tests; at most MAX_TRAINING_ROWS of the rest train. Methods tune themselves."""
    shuffled = np.random.default_rng(seed).permutation(len(y))
    others = np.roll(shuffled, -fold * len(y) // 4)
    test = shuffled[deal_in_order(y, shuffled, 4)[shuffled] == fold]
    train = others[~np.isin(others, test)][:MAX_TRAINING_ROWS]
    return Split(*(Part(X[rows], y[rows]) for rows in (train, train[:0], test)))


def accuracy_and_loss(method: Entrant, fold: int, seed: int, X: Floats, y: Any) -> Row:
    model, (train, _, test) = prepare(four_fold(X, y, fold=fold, seed=seed), method, "raw", seed)
    proba = model.fit(*train).predict_proba(test.X)
    given_to_truth = np.where(test.y >= 0, proba[np.arange(len(proba)), test.y], 0)
    return {
        "accuracy": 100 * float(np.mean(model.predict(test.X) == test.y)),
        "log_loss": -float(np.log(np.maximum(given_to_truth, SMALLEST_PROBABILITY)).mean()),
    }


def seconds_taken(method: Entrant, fold: int, seed: int, X: Floats, y: Any) -> Row:
    """One fit, with all of its tuning, and one prediction of the test rows."""
    model, (train, _, test) = prepare(four_fold(X, y, fold=fold, seed=seed), method, "raw", seed)
    LDDMPlus().fit(np.eye(6), np.arange(6) % 2)  # load the compiled kernels before the clock starts
    start = time.perf_counter()
    fitted = clone(model).fit(*train)
    middle = time.perf_counter()
    fitted.predict(test.X)
    return {"train_s": middle - start, "test_s": time.perf_counter() - middle}


def plus_units(
    methods: Mapping[str, Entrant], measure: Any, sets: tuple[str, ...], repeats: int, seed: int
) -> Iterator[Unit]:
    """Every method on the same splits. Past four repeats, the quarters are dealt again."""
    for name, repeat, (label, method) in product(sets, range(repeats), methods.items()):
        work = partial(measure, method, repeat % 4, seed_for(seed, "plus", name, repeat // 4))
        yield Unit(name, "75%", "any", label, repeat, work, name, method.exact)
