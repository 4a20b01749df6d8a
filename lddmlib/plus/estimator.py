"""LDDMPlus as a scikit-learn classifier."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Literal, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from scipy.special import softmax

from lddmlib.arrays import Floats, Ints, Size
from lddmlib.base import Classifier
from lddmlib.explanation import Explanation, build_explanation
from lddmlib.lddm.focal import choose_focals
from lddmlib.neighbours import blocks, break_ties, leading_classes
from lddmlib.plus.calibration import mix, pays
from lddmlib.plus.regions import Regions, count_regions, find_regions
from lddmlib.plus.selection import CHECKED_ROWS, LEARNING_ROWS, Recipe, Table, dealing_order
from lddmlib.plus.subjects import check_groups, find_copies
from lddmlib.plus.views import AxisView, RotatedView, SmoothView, View
from lddmlib.plus.voters import Voters, fit_global, fit_regional
from lddmlib.plus.warp import Warp
from lddmlib.resources import map_blocks, one_blas_thread, refuse_if_too_large
from lddmlib.validation import (
    check_choice,
    check_count,
    check_number,
    check_one_query,
    check_queries,
    check_training_data,
)

WIDE = 250  # with more features, nothing is rotated and there are no regions: both take d × d matrices


class LDDMPlus(Classifier):
    """LDDM with soft metrics and learned weights. It needs no tuning and no scaling step.

    This is our extension, and is in neither paper; all of its defaults are ours. It looks at the table
    in two ways (`views`), after softening each feature's tails (`warp`). In each view it learns a global
    metric under a Burg prior (`evidence`) and solves for Eq. 10's weights φ (`weights`). It does so again
    in each of several overlapping `regions`. Leave-one-out settles the ridge (`selection`), the mix of
    all these models and the temperature of the probabilities (`calibration`).

    With n rows, m of them focal, d features and c classes, fitting takes O(n m (m + d + c)) time and
    O(m² + n (d + c)) memory, and a query O(m (d + c)). Up to 250 features, each metric adds O(d³) time and
    O(d²) memory; a wider table gets diagonal metrics and no regions.

    Parameters
    ----------
    n_focals : int, float or None, default=6000
        At most this many rows (or this share of them) are focal. All rows still train the weights.
        None makes every row focal, which takes 8 n² bytes.
    n_steps : int, default=4
        Updates of each metric. Stopping early guards against noise; 0 learns no metric.
    locality : float in [0, 1], default=0.5
        The regional metrics' share of the score, before leave-one-out adjusts it. Regions are kept only if
        they clearly predict left-out rows better. 0 never tries them, and 1 uses them alone, whether or not
        they pay. There is one for about every 250 focal rows (or subjects), so below 375 there are none.
    n_jobs : int, optional
        Threads, or workers of joblib's active backend. `fit` can use two, one for each view.
    random_state : int or RandomState, optional
        Seeds the inner folds, the regions and the sample of focal rows. None is the same as 0.
    views : {"both", "axis", "rotated"}, default="both"
        Which views to use. One alone takes half the time.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    focal_indices_ : ndarray of shape (n_focals,)
        The training rows that vote, in no particular order.
    view_weights_ : ndarray of shape (n_views,)
        The shares of the axis view and of the rotated view in the score.
    locality_ : float
        The regional metrics' share in the score; 0 if there are no regions.
    feature_weights_ : ndarray of shape (1 + n_regions, n_features)
        How much the global metric (row 0) and each region's stretch each standardised feature, averaged
        over the views. Each row sums to 1.
    temperature_ : float
        `predict_proba` is the softmax of the scores divided by this.

    Examples
    --------
    >>> X = [[0, 0], [0, 400], [0, 800], [1, 200], [1, 600], [1, 1000]]  # only the first feature matters
    >>> model = LDDMPlus().fit(X, list("aaabbb"))
    >>> model.predict([[0, 600]]).tolist()
    ['a']
    >>> model.explain([0, 600]).features.idxmax()
    'x0'
    """

    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(
        self,
        n_focals: Size | None = 6000,
        n_steps: int = 4,
        locality: float = 0.5,
        n_jobs: int | None = None,
        random_state: Any = None,
        views: Literal["both", "axis", "rotated"] = "both",
    ):
        self.n_focals = n_focals
        self.n_steps = n_steps
        self.locality = locality
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.views = views

    @one_blas_thread()
    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn each view's metrics and weights, then mix and calibrate the views. Returns self.

        `groups` names each row's subject, when a subject (a patient, say) gives several rows. The metric,
        the settings and the probabilities are then chosen for new subjects. With scikit-learn's metadata
        routing on, `fit` asks for `groups` by default.
        """
        n_steps = check_count("n_steps", self.n_steps, 0)
        locality = check_number("locality", self.locality, 0, 1)
        rows, labels = check_training_data(self, X, y)
        subjects = check_groups(groups, len(rows))
        views = self._choose_views(rows.shape[1])
        self._refuse_if_too_large(rows, labels, len(views))

        # Shuffle the rows, and settle which are left out together and which are focal.
        order = dealing_order(rows, labels, subjects, self.random_state)
        rows = rows[order]
        labels = labels[order]
        subjects = subjects[order]
        grouped = len(np.unique(subjects)) < len(rows)
        subjects = subjects if grouped else find_copies(rows)
        is_focal = np.isin(np.arange(len(rows)), choose_focals(labels, self.n_focals, 0))  # already shuffled

        # Each view's global model, and the scores that it gives to rows that it has not seen.
        truth = (labels[:, None] == np.arange(len(self.classes_))).astype(float)
        self._class_shares = truth.mean(axis=0)
        targets = truth - self._class_shares
        self._warps = [Warp(rows, view.rank_share) for view in views]
        tables = [
            Table(view, warp(rows), truth, targets, subjects, grouped, is_focal)
            for view, warp in zip(views, self._warps, strict=True)
        ]
        fits = map_blocks(fit_global, tables, n_steps, n_jobs=self.n_jobs)
        overall, recipes, scores = zip(*fits, strict=True)
        # For each view: the global voters, then each region's.
        self._voters = [[voters] for voters in overall]
        left_out = [np.array(scores)]

        # The regional models, which are kept only if they pay.
        self._regions = _cut_regions(tables[-1], overall[-1]) if locality > 0 else None
        if self._regions and (found := self._fit_regions(self._regions, tables, recipes, left_out[0])):
            self._voters = [[first, *rest] for first, rest in zip(overall, found[0], strict=True)]
            left_out.append(found[1])
        else:
            self._regions = None

        # One weight for each model. Their sum sets the temperature, and their shares the mix.
        sharpness = mix(np.array(left_out), truth[tables[0].checked], locality)
        self.temperature_ = 1 / sharpness.sum()
        self._mix = sharpness / sharpness.sum()
        self.view_weights_ = self._mix.sum(axis=0)
        self.locality_ = float(self._mix[1:].sum())
        by_view = [[voters.feature_shares() for voters in of_view] for of_view in self._voters]
        self.feature_weights_ = np.tensordot(self.view_weights_, by_view, 1)
        self.focal_indices_ = order[is_focal]
        self._focal_labels = labels[is_focal]
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return each class's calibrated probability: a softmax of the baseline plus the votes.

        Parameters
        ----------
        X : array-like of shape (n_queries, n_features)
            The queries.

        Returns
        -------
        ndarray of shape (n_queries, n_classes)
            Each row sums to 1. The columns are in the order of `classes_`.
        """
        queries = check_queries(self, X)
        parts = [queries[part] for part in blocks(len(queries), len(self.focal_indices_), at_least=256)]
        return np.vstack(list(map_blocks(self._probabilities, parts, n_jobs=self.n_jobs)))

    def region_shares(self, X: ArrayLike) -> Floats:
        """Return each region's say on each row of X, in a column for each region, if any. A row sums to 1."""
        queries = check_queries(self, X)
        return self._regions.shares(self._warps[-1](queries)) if self._regions else queries[:, :0]

    def explain(self, x: Any) -> Explanation:
        """Return an `Explanation` of one prediction: each focal row's vote, and the features that matter near x.

        A vote is the row's weight φ times its similarity to x, summed over the metrics under which it
        votes, and may be negative. A feature counts as far as the scores change along it near x.
        """
        query = check_one_query(self, x)
        votes = np.zeros((len(self.focal_indices_), len(self.classes_)))
        baseline = self._class_shares.copy()
        reliance = np.zeros(query.shape[1])
        for voters, _, say, similarity in self._ballots(query):
            votes[voters.members] += say * similarity.T * voters.weights
            baseline += say[0] * voters.weights.sum(axis=0)
            reliance += say[0] * voters.reliance(similarity, self._focal_labels[voters.members])
        reliance *= self._warps[0].varies  # a constant feature's variance may be round-off
        return build_explanation(self, self.focal_indices_, self._focal_labels, votes, baseline, reliance)

    def _fit_regions(
        self, regions: Regions, tables: list[Table], recipes: Sequence[Recipe], overall: Floats
    ) -> tuple[Sequence[list[Voters]], Floats] | None:
        """Each view's regional voters and left-out scores, if a trial is promising and they then clearly pay."""
        tasks = list(zip(tables, recipes, strict=True))
        shares = regions.shares(tables[-1].rows)
        truth = tables[0].truth[tables[0].checked]
        for trial, standard_errors in ((True, 1), (False, 3)):
            fits = map_blocks(fit_regional, tasks, shares, trial, n_jobs=self.n_jobs)
            voters, scores = zip(*fits, strict=True)
            n = len(scores[0])
            if self.locality < 1 and not pays(overall[:, :n], np.array(scores), truth[:n], standard_errors):
                return None
        return voters, np.array(scores)

    def _ballots(self, queries: Floats) -> Iterator[tuple[Voters, Ints, Floats, Floats]]:
        """For each metric: its voters, the queries on which it has a say, that say, and the similarities."""
        warped = [warp(queries) for warp in self._warps]
        for rows, of_view, weights in zip(warped, self._voters, self._mix.T, strict=True):
            says = np.full((len(rows), 1), weights[0])
            if self._regions:
                says = np.hstack([says, weights[1] * self._regions.shares(warped[-1])])
            for voters, say in zip(of_view, says.T, strict=True):
                if len(heard := np.flatnonzero(say)):
                    yield voters, heard, say[heard, None], voters.similarities(rows[heard])

    def _probabilities(self, queries: Floats) -> Floats:
        """`predict_proba` for one block of queries. A tie goes to the class of the most similar voter."""
        scores = np.tile(self._class_shares, (len(queries), 1))
        for voters, heard, say, similarity in self._ballots(queries):
            scores[heard] += say * (similarity @ voters.weights + voters.weights.sum(axis=0))
        proba = softmax(scores / self.temperature_, axis=1)
        tied = leading_classes(proba).sum(axis=1) > 1  # on a symmetric table; the voters are in dealing order
        if tied.any():
            similarity = self._voters[0][0].similarities(self._warps[0](queries[tied]))
            proba[tied] = break_ties(proba[tied], 1 - similarity, self._focal_labels, ties="first")
        return proba

    def _choose_views(self, d: int) -> list[View]:
        """The views that `views` names, for a table of d features."""
        axis = AxisView()
        rotated = RotatedView() if d <= WIDE else SmoothView()
        choices: dict[str, list[View]] = {"both": [axis, rotated], "axis": [axis], "rotated": [rotated]}
        check_choice("views", self.views, choices)
        return choices[self.views]

    def _refuse_if_too_large(self, rows: Floats, labels: Ints, n_views: int) -> None:
        """Check the copies of the table first, and then the m × m kernels, since their remedies differ."""
        n, d = rows.shape
        c = len(self.classes_)
        m = len(choose_focals(labels, self.n_focals, 0))
        at_once = min(effective_n_jobs(self.n_jobs), n_views)
        copies = 8 * n * (12 * d + 6 * c) + 120 * min(n, CHECKED_ROWS) * c  # the last is left-out scores
        refuse_if_too_large(copies, f"Use fewer than these {n:,} rows, {d:,} features or {c:,} classes.")
        refuse_if_too_large(copies + 8 * m**2 * at_once, "Lower n_focals (say, to 6000).")


def _cut_regions(table: Table, overall: Voters) -> Regions | None:
    """Regions in which the global model's gradients differ. Each holds some focal rows."""
    rows = table.rows[table.is_focal]
    subjects = table.subjects[table.is_focal]
    count = count_regions(len(np.unique(subjects)))
    if count < 2 or rows.shape[1] > WIDE:
        return None
    return find_regions(rows, overall.gradients(slice(LEARNING_ROWS)), subjects, count)
