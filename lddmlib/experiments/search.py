"""How a method's settings are tried. Each search fits as few times as it can, and lists its default first."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from lddmlib._neighbours import blocks, knn_vote, round_off, squared_distances
from lddmlib._validation import Floats, Ints, resolve_size

NEIGHBOURS = (3, 1, 5)  # the values that the methods' own papers use
DIMENSIONS = (34, 21, 13, 8, 5, 3, 2, 1)


class Candidates(NamedTuple):
    """Settings that share one fit, and a function from queries to each setting's class probabilities."""

    settings: list[str]
    predict: Callable[[Floats], Sequence[Floats]]
    model: Any = None
    Ks: Sequence[int] = ()  # for a clique vote, each setting's K


Search = Callable[[Any, Floats, Ints], Iterator[Candidates]]


def grid(estimator: Any, X: Floats, y: Ints, **options: Sequence[Any]) -> Iterator[Candidates]:
    """Fit once for each combination of the options; with none, once as the estimator stands."""
    for settings in ParameterGrid(options):
        model = clone(estimator).set_params(**settings).fit(X, y)
        label = " ".join(f"{name.split('__')[-1]}={value}" for name, value in settings.items())
        yield Candidates([label], partial(_probabilities, model), model)


def over_K(ensemble: Any, X: Floats, y: Ints) -> Iterator[Candidates]:
    """The paper's three values of K, from one fit at the largest. The middle one wins a tie."""
    model = clone(ensemble).set_params(K=0.3).fit(X, y)
    Ks = [resolve_size("K", share, len(X)) for share in (0.1, 0.2, 0.3)]

    def predict(queries: Floats) -> list[Floats]:
        small, middle, large = model._proba_for_each_K(queries, Ks)
        return [middle, small, large]

    yield Candidates(["K=0.2n", "K=0.1n", "K=0.3n"], predict, model, [Ks[1], Ks[0], Ks[2]])


def over_k(classifier: Any, X: Floats, y: Ints, **options: Sequence[Any]) -> Iterator[Candidates]:
    """The size of the final vote of a method that learns a metric for each query."""
    for (label,), _, model, _ in grid(classifier, X, y, **options):
        ks = sorted(NEIGHBOURS, key=lambda k: k != classifier.n_neighbors)
        yield Candidates([f"{label} k={k}".strip() for k in ks], partial(model._proba_for_each_k, ks=ks))


def over_dimensions(pipeline: Any, X: Floats, y: Ints) -> Iterator[Candidates]:
    """A global learner, then k-NN in its r leading directions."""
    learner = clone(pipeline[0]).fit(X, y)
    mapped = learner.transform(X)
    centre, d = mapped.mean(axis=0), mapped.shape[1]

    def predict(r: int, queries: Floats) -> list[Floats]:
        rows, points = (mapped - centre)[:, :r], (learner.transform(queries) - centre)[:, :r]
        votes = []
        for part in blocks(len(points), len(rows), at_least=32):
            distances, floor = squared_distances(points[part], rows), round_off(points[part])
            votes.append([knn_vote(distances, y, y.max() + 1, k, floor) for k in NEIGHBOURS])
        return list(np.concatenate(votes, axis=1))

    for r in [d, *(r for r in DIMENSIONS if r < d)]:
        yield Candidates([f"r={r} k={k}" for k in NEIGHBOURS], partial(predict, r))


def _probabilities(model: Any, queries: Floats) -> list[Floats]:
    if hasattr(model, "predict_proba"):
        return [model.predict_proba(queries)]
    return [np.eye(len(model.classes_))[model.predict(queries)]]
