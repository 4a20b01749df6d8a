"""LDDM+ as a scikit-learn classifier."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.utils import check_random_state

from lddmlib._base import Classifier
from lddmlib._neighbours import blocks
from lddmlib._validation import (
    Floats,
    Ints,
    Size,
    check_count,
    check_number,
    check_one_query,
    check_queries,
    check_training_data,
)
from lddmlib.lddm.explanation import Explanation, build_explanation
from lddmlib.lddm.focal import choose_focals, map_blocks, refuse_if_too_large
from lddmlib.plus.evidence import learn_metric
from lddmlib.plus.local import local_gains, steepness, vicinity_means
from lddmlib.plus.views import AxisView, RotatedView, View
from lddmlib.plus.warp import Warp
from lddmlib.plus.weights import calibrate, left_out_scores, regress_weights, solve_weights

N_FOLDS = 3
LEARNING_ROWS = 1000
CHECKING_ROWS = 500
RIDGE_FACTOR = 3


class Voters(NamedTuple):
    view: View
    warp: Warp
    root: Floats
    focals: Floats
    gains: Floats
    weights: Floats
    reliance: Floats

    def similarities(self, X: Floats) -> Floats:
        return self.view.kernel(self.view.distances(self.warp(X) @ self.root, self.focals, self.gains))


class LDDMPlus(Classifier):
    """LDDM with learned weights and soft metrics: our extension, which needs no tuning and no scaling."""

    _views: tuple[View, ...] = (AxisView(), RotatedView())

    def __init__(
        self,
        n_focals: Size | None = 6000,
        n_steps: int = 4,
        locality: float = 0.5,
        n_jobs: int | None = None,
        random_state: Any = None,
    ):
        self.n_focals = n_focals
        self.n_steps = n_steps
        self.locality = locality
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn the global metrics, the local ones, the weights of the votes and their calibration."""
        n_steps, locality = (
            check_count("n_steps", self.n_steps, 0),
            check_number("locality", self.locality, 0, 1),
        )
        rows, labels = check_training_data(self, X, y)
        order = dealing_order(rows, labels, self.random_state)
        rows, labels = rows[order], labels[order]
        focal = choose_focals(labels, self.n_focals, 0)
        refuse_if_too_large(8 * len(focal) ** 2, "Lower n_focals (say, to 6000).")
        truth = np.eye(len(self.classes_))[labels]
        self._shares = truth.mean(axis=0)
        shared = (rows, labels, truth - self._shares, focal, n_steps, locality)
        voters, left_out = zip(*map_blocks(_fit_view, self._views, *shared, n_jobs=self.n_jobs), strict=True)
        sharpness = calibrate(np.array(left_out) + self._shares, truth[: len(left_out[0])])
        self.temperature_, self.view_weights_ = 1 / sharpness.sum(), sharpness / sharpness.sum()
        self.focal_indices_, self._focal_labels, self._voters = order[focal], labels[focal], voters
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return the calibrated probability of each class: a softmax of the summed votes."""
        queries = check_queries(self, X)
        parts = [queries[part] for part in blocks(len(queries), len(self.focal_indices_), at_least=128)]
        scores = np.vstack(list(map_blocks(self._scores, parts, n_jobs=self.n_jobs)))
        return softmax(scores / self.temperature_, axis=1)

    def explain(self, x: Any) -> Explanation:
        query = check_one_query(self, x)
        votes, features = 0, 0
        for share, voters in zip(self.view_weights_, self._voters, strict=True):
            near = voters.similarities(query)[0]
            votes += share * near[:, None] * voters.weights
            features += share * voters.reliance[np.argsort(-near)[:10]].mean(axis=0)
        return build_explanation(
            self, self.focal_indices_, self._focal_labels, votes, self._baseline(), features
        )

    def _scores(self, queries: Floats) -> Floats:
        votes = [voters.similarities(queries) @ voters.weights for voters in self._voters]
        return self._baseline() + np.tensordot(self.view_weights_, votes, 1)

    def _baseline(self) -> Floats:
        return self._shares + self.view_weights_ @ [voters.weights.sum(axis=0) for voters in self._voters]


def dealing_order(X: Floats, y: Ints, random_state: Any) -> Ints:
    """Shuffle the rows so that every stretch of them holds the classes in proportion.

    Sorting them first makes the outcome independent of the order in which they came.
    """
    rng = check_random_state(0 if random_state is None else random_state)
    shuffled = np.lexsort(X.T)[rng.permutation(len(X))]
    progress = np.empty(len(y))  # how far through its class each shuffled row is
    for label, size in enumerate(np.bincount(y)):
        progress[y[shuffled] == label] = (np.arange(size) + 0.5) / size
    return shuffled[np.argsort(progress, kind="stable")]


def _fit_view(
    view: View, X: Floats, y: Ints, targets: Floats, focal: Ints, n_steps: int, locality: float
) -> tuple[Voters, Floats]:
    warp = Warp(X, view.rank_share)
    rows = warp(X)
    root, ridge, left_out = cross_fit(view, rows, targets, n_steps)
    points = rows @ root
    focals, pilot = points[focal], slice(LEARNING_ROWS + CHECKING_ROWS)
    slopes = vicinity_means(focals, y[focal], steepness(view, focals, points[pilot], targets[pilot], ridge))
    gains = local_gains(slopes, focals.var(axis=0), locality)

    def similarities(part: slice) -> Floats:
        return view.kernel(view.distances(points[part], focals, gains))

    def among_focals(part: slice) -> Floats:
        return view.kernel(view.distances(focals[part], focals))

    if len(focal) == len(X):
        weights = solve_weights(similarities, targets, ridge)
    else:
        weights = regress_weights(similarities, among_focals, len(focal), targets, ridge)
    return Voters(
        view, warp, root, focals, gains, weights, slopes * gains**2 @ root**2 * warp.varies
    ), left_out


def cross_fit(view: View, rows: Floats, targets: Floats, n_steps: int) -> tuple[Floats, float, Floats]:
    n = min(len(rows), N_FOLDS * LEARNING_ROWS)
    roots, ridges, left_out = [], [], np.empty((n, targets.shape[1]))
    for held in np.array_split(np.arange(n), min(N_FOLDS, n)):
        learning = np.arange(held[-1] + 1, held[0] + n)[:LEARNING_ROWS] % n
        root, ridge = learn_metric(view, rows[learning], targets[learning], n_steps)
        both = np.r_[held, learning]
        points = rows[both] @ root
        left_out[held] = left_out_scores(
            view.kernel(view.distances(points, points)), targets[both], RIDGE_FACTOR * ridge
        )[: len(held)]
        roots.append(root)
        ridges.append(ridge)
    return np.mean(roots, axis=0), RIDGE_FACTOR * float(np.exp(np.log(ridges).mean())), left_out
