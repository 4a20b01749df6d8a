"""The methods on offer, and how any of them comes to respect subjects and give calibrated probabilities."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, clone, is_classifier
from sklearn.model_selection import KFold, StratifiedGroupKFold, StratifiedKFold
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from lddmkit.compare.options import option
from lddmkit.compare.ranking import Answers
from lddmkit.compare.words import Notes, quote, tidy
from lddmkit.methods import METHODS, joining, seeded
from lddmlib.arrays import Floats, Ints
from lddmlib.base import Classifier

OFFERED = joining("compare", "compare on request")
MAX_FOCALS = 2000
MIN_FOCALS = 100
LDDM_WORK = 5e10  # operations in one fit; a few seconds
LEAST_SLOPE = 0.01  # of a calibration; at 0 it would tie all rows, and lose the order that AUC judges
Methods = str | Sequence[Any] | Mapping[str, Any]
Estimators = dict[str, Any]


def choose(methods: Methods | None) -> tuple[list[str] | None, Estimators]:
    """Return the names of the methods on offer that are asked for, and the caller's own estimators."""
    if methods is None:
        return None, {}
    listed = [methods] if isinstance(methods, str | BaseEstimator) else methods
    names = (type(one[-1] if isinstance(one, Pipeline) else one).__name__ for one in listed)
    entries = list(listed.items() if isinstance(listed, Mapping) else zip(names, listed, strict=True))
    chosen = [
        resolve(name)
        for _, entry in entries
        if isinstance(entry, str)
        for name in entry.strip(", ").split(",")
    ]
    own: Estimators = {}
    for name, entry in entries:
        if isinstance(entry, str):
            continue
        if not isinstance(entry, BaseEstimator) or not is_classifier(entry):
            raise ValueError(f"Method {quote(name)} is not a scikit-learn classifier or pipeline.")
        if _key(name) in map(_key, ["line", "class", *chosen, *own]):  # all head columns of predictions.csv
            raise ValueError(f"The name {quote(name)} is taken. Pass a dict that gives each method its own.")
        own[tidy(name)] = entry
    return chosen, own


def resolve(name: str, own: Iterable[str] = ()) -> str:
    """Return the method of this name, whatever its case and punctuation."""
    known = {_key(offered): offered for offered in (*OFFERED, *own)}
    if _key(name) not in known:
        raise ValueError(f"There is no method {quote(name)}. They are: {', '.join(OFFERED)}.")
    return known[_key(name)]


def _is_slow(name: str, n: int, d: int) -> bool:
    """Whether a method would keep the user waiting on n training rows with d features."""
    return {
        "SVM": n > 10_000,
        "LFDA": n > 20_000,
        "LMNN": n > 3000 or n * min(n, d) ** 2 > 2e6,
        "DANN": n > 5 * d and n * d**2 * (n + 15 * d) > 2e11,  # few rows make its scatter diagonal
        "ADAMENN": n > 10_000,
        "Multi-ML": n**2 * d > 1e11,
        "LDDM": n * d**2 > 2e8,
    }.get(name, False)


def plan(
    chosen: list[str] | None, n: int, d: int, seed: int, use: str | None = None
) -> tuple[Estimators, Notes]:
    """The estimators to run on n training rows and d features, and notes on the corners cut."""
    asked = joining("compare") if chosen is None else chosen
    slow = [name for name in asked if not chosen and name != use and _is_slow(name, n, d)]
    notes = [f"Skipped as slow, unless {option('methods')} names them: {', '.join(slow)}."] if slow else []
    estimators = {
        name: seeded(METHODS[name].classifier(), seed)
        for name in OFFERED
        if name in (use, *asked) and name not in slow
    }
    affordable = LDDM_WORK // (d**2 * (n + 15 * d))  # a scatter and an eigenproblem per focal row
    focals = {"LDDM": int(np.clip(affordable, MIN_FOCALS, MAX_FOCALS)), "LDDMPlus": MAX_FOCALS}
    for name, estimator in estimators.items():
        if (n_focals := focals.get(name, n)) < n:
            estimator.set_params(n_focals=n_focals)
            notes.append(f"{name} samples {n_focals:,} of the {n:,} training rows as focal rows (n_focals).")
    return estimators, notes


def _key(name: str) -> str:
    """So that "Random forest" and "random-forest" are one name, as are "LDDM+" and "LDDMPlus" too."""
    return re.sub(r"[\W_]", "", name.replace("+", "plus")).casefold()


def fit_with_groups(model: Any, X: Any, y: Any, groups: Ints) -> Any:
    """The groups reach every part that takes them, and every inner cross-validation keeps them whole."""
    parts = [part for part in (model, *model.get_params().values()) if isinstance(part, BaseEstimator)]
    takers = [part for part in parts if has_fit_parameter(part, "groups")]
    searches = [part for part in parts if "cv" in part.get_params(deep=False)]
    outermost = model if isinstance(model, Pipeline) else [model]
    for search in searches:
        if isinstance(search.cv, int | KFold | StratifiedKFold | None):
            n_folds = getattr(search.cv, "n_splits", search.cv or 5)
            search.cv = StratifiedGroupKFold(min(n_folds, len(set(groups))))
        if search in outermost and hasattr(search.cv, "split"):  # not every kind hands its cv the groups
            search.cv = list(search.cv.split(X, y, groups))
    if not takers and not any("Group" in type(search.cv).__name__ for search in searches):
        return model.fit(X, y)
    with config_context(enable_metadata_routing=True):
        for taker in takers:
            taker.set_fit_request(groups=True)
        return model.fit(X, y, groups=groups)


class Link(NamedTuple):
    """Platt's scaling, from a method's shares s to probabilities: softmax(a log s + b s + c), with a, b > 0."""

    weights: Floats  # a, b, and c for each class
    priors: Floats
    recalibrates: bool  # False leaves the probabilities of a user's own estimator as they are
    is_balanced: bool

    @classmethod
    def learn(cls, shares: Floats, y: Ints, recalibrates: bool, is_balanced: bool) -> Self:
        """Fit to held-out shares. A weak pull towards leaving them alone keeps the weights finite."""
        n_classes = shares.shape[1]
        terms = _terms(shares)
        truth = np.eye(n_classes)[y]
        start = np.eye(2 + n_classes)[0]

        def loss(weights: Floats) -> tuple[float, Floats]:
            logs = log_softmax(terms @ weights[:2] + weights[2:], axis=1)
            pull = weights - start
            errors = np.exp(logs) - truth
            slope = np.r_[np.tensordot(errors, terms), errors.sum(axis=0)]
            return pull @ pull / 4 - (truth * logs).sum(), pull / 2 + slope

        bounds = [(LEAST_SLOPE, None)] * 2 + [(None, None)] * n_classes
        weights = minimize(loss, start, jac=True, bounds=bounds).x
        return cls(weights, truth.mean(axis=0).clip(1 / len(y)), recalibrates, is_balanced)

    def apply(self, raw: Answers) -> Answers:
        """Balanced accuracy is highest for the class whose probability is largest relative to its size."""
        odds = softmax(_terms(raw.probabilities) @ self.weights[:2] + self.weights[2:], axis=1)
        classes = (odds / self.priors).argmax(axis=1) if self.is_balanced else raw.classes
        return Answers(classes, odds if self.recalibrates else raw.probabilities)


def _terms(shares: Floats) -> Floats:
    """log s and s, along a last axis."""
    return np.stack([np.log(shares + 1e-4), shares], axis=-1)


class Method(ClassifierMixin, BaseEstimator):
    """A classifier and its `link`. One that `is_own` learns the `labels` themselves.

    The others learn their places, in the order of the table, so that the classes' names cannot break a tie.
    """

    def __init__(self, estimator: Any, labels: Any, is_own: bool, link: Link | None = None):
        self.estimator, self.labels, self.is_own, self.link = estimator, labels, is_own, link

    def fit(self, X: Any, y: Any, groups: Any = ()) -> Self:
        """Fit a copy of the estimator, keeping the `groups` whole in any search of its own."""
        self.classes_ = np.sort(self.labels)
        taught = np.asarray(y) if self.is_own else pd.Index(self.labels).get_indexer(y)
        model = clone(self.estimator)
        are_related = len(set(groups)) < len(groups)
        self.estimator_ = fit_with_groups(model, X, taught, groups) if are_related else model.fit(X, taught)
        return self

    def answers(self, X: Any) -> Answers:
        """Each row's class and probabilities, in the order of `labels`."""
        model = self.estimator_
        if hasattr(model, "predict_proba"):
            own = model.predict_proba(X)
        elif hasattr(model, "decision_function"):
            scores = model.decision_function(X)
            own = softmax(np.c_[0 * scores, scores] if scores.ndim == 1 else scores, axis=1)
        else:
            own = model.predict(X)[:, None] == model.classes_
        if not np.isfinite(own).all():
            raise ValueError("its probabilities are not all numbers.")
        # This project's classifiers always predict their likeliest class, so they need not work twice.
        classes = model.classes_[own.argmax(axis=1)] if isinstance(model, Classifier) else model.predict(X)
        place_of = pd.Index(self.labels if self.is_own else range(len(self.labels))).get_indexer
        raw = Answers(place_of(classes), own @ np.eye(len(self.labels))[place_of(model.classes_)])
        return self.link.apply(raw) if self.link else raw

    def predict(self, X: Any) -> Any:
        """Each row's class, as the table gave it."""
        return self.labels[self.answers(X).classes]

    def predict_proba(self, X: Any) -> Floats:
        """Each row's probabilities, in the order of `classes_`."""
        return self.answers(X).probabilities[:, np.argsort(self.labels)]
