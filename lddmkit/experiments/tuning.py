"""How a method is tuned on one split: fit each candidate, and keep the best on the validation rows."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import joblib
import numpy as np
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import ParameterGrid
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer

from lddmkit.experiments.runner import convergence
from lddmkit.experiments.splits import Part, Split
from lddmkit.methods import Method, seeded
from lddmlib import KNN
from lddmlib.arrays import Floats, Size
from lddmlib.validation import resolve_size

DIMENSIONS = (34, 21, 13, 8, 5, 3, 2, 1)  # the numbers of leading columns on offer, after all of them
Settings = dict[str, Any]
Shared = dict[str, Any]  # the metrics that were learned on one split, each with its warnings


class Candidate(NamedTuple):
    """One way to set a method. Many share a fit, so only the winner is made into a `model`."""

    settings: Settings
    validation: float  # accuracy in percent; NaN if there was nothing to choose
    model: Callable[[], Any]


def tune(
    method: Method, split: Split, seed: int, shared: Shared, errors: list[Exception] | None = None
) -> tuple[Any, Settings, float]:
    """Return the fitted classifier that does best on the validation rows, its settings and that accuracy.

    Of equals the first wins, in the order of the grid, then of the dimensions, then of the vote's sizes.
    If a list of `errors` is given, a point of the grid that raises is noted there and passed over.
    """
    if not len(split.validation.y):
        method = replace(method, grid={}, sizes=())
    candidates: list[Candidate] = []
    for settings in ParameterGrid(method.grid):
        try:
            estimator = seeded(clone(method.estimator).set_params(**clone(settings, safe=False)), seed)
            # scikit-learn's convention: what predicts is a classifier, whichever mixins it has or lacks.
            offer = _as_classifier if hasattr(estimator, "predict") else _before_knn
            candidates += list(offer(estimator, settings, method, split, shared))
        except Exception as error:
            if errors is None:
                raise
            errors.append(error)
    if errors and not candidates:
        raise errors[0]
    best = max(candidates, key=lambda candidate: candidate.validation)
    return best.model(), best.settings, best.validation


def what_is_tuned(methods: Mapping[str, Method]) -> str:
    """A sentence that says what `tune` chooses for each method."""
    alike: dict[str, list[str]] = {}
    for name, method in methods.items():
        choices = sorted({setting for point in ParameterGrid(method.grid) for setting in point})
        choices += [] if hasattr(method.estimator, "predict") else ["the dimension"]
        choices += ["the vote's size"] if len(method.sizes) > 1 else []
        alike.setdefault(" and ".join(choices) or "nothing", []).append(name)
    clauses = (f"{choices} for {', '.join(names)}" for choices, names in alike.items())
    return f"Validation rows chose {'; '.join(clauses)}."


def accuracy(model: Any, rows: Part) -> float:
    """The percentage of the rows that a fitted classifier gets right."""
    answers = np.asarray(model.predict(np.copy(rows.X)))
    if answers.size != len(rows.y):
        raise ValueError(f"predict must return a class for each of {len(rows.y)} rows; got {answers.shape}.")
    return 100 * float(np.mean(answers.ravel() == rows.y))


def with_open_K(estimator: Any) -> list[Any]:
    """Those of the estimator and its parts, at any depth, that vote as LDDM does and leave K to be chosen."""
    parts = [estimator, *estimator.get_params().values()]
    return [part for part in parts if _votes_with(part, "auto")]


def _as_classifier(
    estimator: Any, settings: Settings, method: Method, split: Split, shared: Shared
) -> Iterator[Candidate]:
    """A candidate for each size of the vote. One fit serves them all, if an LDDM is given the largest."""
    sizes = method.sizes
    n = len(split.train.y)
    largest = max(sizes, key=lambda size: resolve_size("K", size, n), default=None)
    for part in with_open_K(estimator) if sizes else []:
        part.K = largest
    model = _fitted(estimator, split.train, shared)
    model, voters = _with_voters(model, largest) if sizes else (model, [])
    if not voters:
        has_choice = len(ParameterGrid(method.grid)) > 1
        yield Candidate(settings, accuracy(model, split.validation) if has_choice else np.nan, lambda: model)
        return

    letter, name = ("K", "K") if hasattr(voters[0], "K") else ("k", "n_neighbors")
    limits = [getattr(voter, "K_", n) for voter in voters]

    def at(size: Size) -> Any:
        """The same fitted model, with its vote set to this size."""
        for voter, limit in zip(voters, limits, strict=True):
            vars(voter).update({name: size, f"{name}_": min(resolve_size(name, size, n), limit)})
        return model

    if len(sizes) == len(ParameterGrid(method.grid)) == 1:
        accuracies = [np.nan]
    elif _is_ours(model.predict) and _is_ours(model.predict_proba):  # then one pass answers for all sizes
        accuracies = _accuracies(model.predict_proba_by_size(split.validation.X, sizes), split)
    else:
        accuracies = [accuracy(at(size), split.validation) for size in sizes]
    for size, found in zip(sizes, accuracies, strict=True):
        yield Candidate(settings | {letter: size_in_words(size)}, found, partial(at, size))


def _with_voters(model: Any, K: Size | None) -> tuple[Any, list[Any]]:
    """A fitted model, and what votes in it: itself, or else the LDDMs inside it that were given this K."""
    if hasattr(type(model), "predict_proba_by_size"):
        return model, [model]
    # Each wrapper keeps its fitted parts in a place of its own. deepcopy visits them all, and lists its copies.
    copies: dict[int, Any] = {}
    model = deepcopy(model, copies)
    return model, [part for part in copies.values() if _votes_with(part, K) and hasattr(part, "K_")]


def _before_knn(
    estimator: Any, settings: Settings, method: Method, split: Split, shared: Shared
) -> Iterator[Candidate]:
    """A candidate for each number r of the transformer's leading columns, and each k of the k-NN after it."""
    learner = _fitted(estimator, split.train, shared)
    rows = learner.transform(np.copy(split.train.X))
    sizes = method.sizes or [1]

    def at(r: int, k: Size) -> Pipeline:
        """The fitted learner, followed by k-NN on its first r columns."""
        leading = FunctionTransformer(np.take, kw_args={"indices": range(r), "axis": 1})
        voter = make_pipeline(leading, KNN(k, ties=method.ties)).fit(rows, split.train.y)
        return Pipeline([("learner", learner), *voter.steps])

    voter = KNN(1, ties=method.ties).fit(rows, split.train.y)
    width = voter.n_features_in_
    if not len(split.validation.y):
        yield Candidate(settings | {"r": width}, np.nan, partial(at, width, 1))
        return
    queries = learner.transform(np.copy(split.validation.X))
    for r in [width, *(r for r in DIMENSIONS if r < width)]:
        accuracies = _accuracies(voter.predict_proba_by_size(queries, sizes, n_features=r), split)
        for k, found in zip(sizes, accuracies, strict=True):
            chosen = {"r": r, "k": size_in_words(k)} if method.sizes else {"r": r}
            yield Candidate(settings | chosen, found, partial(at, r, k))


def size_in_words(size: Size) -> str:
    """A count as it is, and a share of the n training rows as in "0.1n"."""
    return f"{size}n" if isinstance(size, float) else str(size)


def _fitted(estimator: Any, train: Part, shared: Shared) -> Any:
    """One of our global metrics is learned once for a split: LMNN's also starts mLMNN, and serves its ensemble.

    Our estimators fit an inner metric on the very rows that they are given. A reader's may not.
    """
    if not _is_our_metric(estimator):
        for name, inner in estimator.get_params(deep=False).items():
            if _is_ours(estimator) and _is_our_metric(inner):
                estimator.set_params(**{name: FrozenEstimator(_fitted(inner, train, shared))})
        estimator.fit(*map(np.copy, train))  # a reader's `fit` may change its rows, or forget to return self
        return estimator
    if (key := joblib.hash(estimator)) not in shared:
        with convergence() as failures:
            shared[key] = estimator.fit(*train), failures
    model, failures = shared[key]
    for failure in failures:
        warnings.warn(failure.message, stacklevel=2)
    return model


def _is_ours(code: Any) -> bool:
    """Whether an estimator's class, or one of its methods, is the library's own and not a reader's."""
    return getattr(code, "__module__", "").startswith("lddmlib.")


def _is_our_metric(estimator: Any) -> bool:
    """Whether this is one of the library's global learners, whose fit can be shared."""
    return _is_ours(estimator) and hasattr(estimator, "transform") and not hasattr(estimator, "predict")


def _votes_with(part: Any, K: Size | str | None) -> bool:
    """Whether `part` is an estimator that votes as LDDM does, and has this K."""
    return hasattr(type(part), "predict_proba_by_size") and hasattr(part, "K") and part.K == K


def _accuracies(shares_by_size: Sequence[Floats], split: Split) -> list[float]:
    """The validation accuracy, in percent, for each size of the vote."""
    return [100 * float(np.mean(shares.argmax(axis=1) == split.validation.y)) for shares in shares_by_size]
