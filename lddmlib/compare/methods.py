"""The methods on offer, and what is skipped or sampled when a table is large."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from lddmlib.baselines.adamenn import ADAMENN
from lddmlib.baselines.dann import DANN
from lddmlib.baselines.itml import ITML
from lddmlib.baselines.knn import KNN
from lddmlib.baselines.lda import LDAMetric
from lddmlib.baselines.lfda import LFDA
from lddmlib.baselines.lmnn import LMNN
from lddmlib.baselines.xing import Xing
from lddmlib.compare.words import quote
from lddmlib.lddm.estimator import LDDM
from lddmlib.multiml.estimator import MultiML
from lddmlib.plus.estimator import LDDMPlus

K = 3  # neighbours, for plain k-NN and after every global metric alike
MAX_FOCALS, MIN_FOCALS = 2000, 100
LDDM_WORK = 5e10  # operations in one fit; a few seconds


class Method(NamedTuple):
    estimator: Any
    is_quick: Callable[[int, int], bool] = lambda n, d: True  # on n training rows with d features
    by_default: bool = True


def _then_knn(learner: Any) -> Any:
    return make_pipeline(learner, KNN(K))


METHODS = {
    "LDDM": Method(LDDM(), lambda n, d: n * d**2 <= 2e8),
    "LDDMPlus": Method(LDDMPlus()),
    "Multi-ML": Method(MultiML(), lambda n, d: n**2 * d <= 1e11),
    "LDA": Method(_then_knn(LDAMetric())),
    "LFDA": Method(_then_knn(LFDA()), lambda n, d: n <= 20_000),
    "LMNN": Method(_then_knn(LMNN()), lambda n, d: n <= 3000 and n * d**2 <= 2e6),
    "ITML": Method(_then_knn(ITML()), by_default=False),
    "Xing": Method(_then_knn(Xing()), by_default=False),
    "DANN": Method(DANN(), lambda n, d: n * d**2 * (n + 15 * d) <= 2e11),
    "ADAMENN": Method(ADAMENN(), lambda n, d: n <= 10_000),
    "kNN": Method(KNN(K)),
    "SVM": Method(SVC(), lambda n, d: n <= 10_000),
    "Random forest": Method(RandomForestClassifier()),
    "Logistic regression": Method(LogisticRegression(max_iter=1000)),
    "Decision tree": Method(DecisionTreeClassifier(), by_default=False),
    "Naive Bayes": Method(GaussianNB(), by_default=False),
    "Majority class": Method(DummyClassifier()),
}


def choose(methods: Sequence[str] | None) -> list[str] | None:
    """Look names up whatever their case and punctuation; commas may separate them."""
    if methods is None:
        return None
    known = {_key(name): name for name in METHODS}
    text = methods if isinstance(methods, str) else ",".join(methods)
    given = [name.strip() for name in text.split(",") if name.strip()] or [""]
    for name in given:
        if _key(name) not in known:
            options = ", ".join(option.replace(" ", "-") for option in METHODS)
            raise ValueError(f"There is no method {quote(name)}. They are: {options}.")
    return [name for key, name in known.items() if key in map(_key, given)]


def plan(chosen: list[str] | None, n: int, d: int, seed: int) -> tuple[dict[str, Any], list[str]]:
    """The estimators to run on n training rows and d features, and notes on the corners cut."""
    names, notes = chosen or [name for name, method in METHODS.items() if method.by_default], []
    if chosen is None and (slow := [name for name in names if not METHODS[name].is_quick(n, d)]):
        names = [name for name in names if name not in slow]
        notes.append(
            f"Skipped as slow on a table of this size: {', '.join(slow)}. --methods runs any that it names."
        )
    estimators = {name: clone(METHODS[name].estimator) for name in names}
    for estimator in estimators.values():
        estimator.set_params(**{key: seed for key in estimator.get_params() if key.endswith("random_state")})
    affordable = int(LDDM_WORK / (d**2 * (n + 15 * d)))  # a scatter and an eigenproblem per focal row
    focals = {"LDDM": min(max(affordable, MIN_FOCALS), MAX_FOCALS), "LDDMPlus": MAX_FOCALS}
    for name, n_focals in focals.items():
        if name in estimators and n_focals < n:
            estimators[name].set_params(n_focals=n_focals)
            notes.append(f"{name} samples {n_focals:,} of the {n:,} training rows as focal rows (n_focals).")
    return estimators, notes


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.replace("+", "plus")).casefold()
