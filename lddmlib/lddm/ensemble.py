"""The clique vote (Eq. 9) and its weighted mean (Eq. 10), over any metrics: LDDM's or MetricEnsemble's.

A prediction has three steps. `_poll` collects the ballots, and adds up `phi` times `vote` for each query.
`_mean_vote` turns those sums into Eq. 10. `_settle_ties` gives a tied vote to the nearest training row.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from lddmlib.arrays import Floats, Ints, Size
from lddmlib.hooks import OpenClassifier, call_hook
from lddmlib.lddm.auto import best_vote
from lddmlib.lddm.cliques import Ballots
from lddmlib.lddm.spaces import Metrics, Space
from lddmlib.lddm.voters import Voters
from lddmlib.neighbours import (
    BLOCK_ELEMENTS,
    blocks,
    break_ties,
    leading_classes,
    round_off,
    slices,
    squared_distances,
)
from lddmlib.resources import map_blocks
from lddmlib.validation import check_choice, check_queries, resolve_size

# Of equally good sizes, the first wins.
K_SHARES = (0.2, 0.1, 0.3)  # the paper's (§6)
SMALL_SIZES = (0.03, 10, 3, 1)  # ours: a share of n outgrows the classes' fine structure as n grows
RULES = ("nearest", "widen")  # for a query that no focal sample covers
PLENTY = 50  # rows for each feature; with as many, the nearest row is a good judge of such a query


class CliqueEnsemble(OpenClassifier):
    """Each focal sample votes with the classes of the rows that are nearer to it than the query is."""

    K: Size | str
    n_jobs: int | None
    uncovered: str
    focal_indices_: Ints

    def __sklearn_clone__(self) -> Self:
        """Keep a K that was set from outside, as `contest` does, even if a subclass's `__init__` does not name it."""
        twin = super().__sklearn_clone__()
        if twin.K == "auto":
            twin.K = self.K
        return twin

    def vote(self, ballots: Ballots) -> Floats:
        """Eq. 9: how a clique votes. Override it to change that.

        Parameters
        ----------
        ballots : :class:`~lddmlib.lddm.cliques.Ballots`
            A batch of ballots. Each pairs a focal sample with a query that it covers, and has the `counts` of the
            classes in their clique, its `size`, and the `distance` between the two.

        Returns
        -------
        ndarray of shape (n_ballots, n_classes)
            Each class's share of each clique. An override must return no negative share.

        Examples
        --------
        >>> from lddmlib import LDDM
        >>> class MajorityTakesAll(LDDM):
        ...     def vote(self, ballots):
        ...         return ballots.counts == ballots.counts.max(axis=1, keepdims=True)
        """
        return ballots.counts / ballots.size[:, None]

    def phi(self, ballots: Ballots) -> Floats:
        """Eq. 10's φ: how much each vote counts. The paper sets every weight to 1; override this to change that.

        Parameters
        ----------
        ballots : :class:`~lddmlib.lddm.cliques.Ballots`
            As for `vote`.

        Returns
        -------
        ndarray of shape (n_ballots,)
            The weights. Only their ratios matter, and none may be negative.
        """
        return np.ones(len(ballots.size))

    def _votes(self, ballots: Ballots) -> Floats:
        """`vote`, with its answer checked."""
        return call_hook(self, "vote", ballots, shape=ballots.counts.shape)

    def _weighted_votes(self, ballots: Ballots) -> Floats:
        """The terms φ_i Pr_i(o | x_j) of Eq. 10."""
        return call_hook(self, "phi", ballots, shape=ballots.size.shape)[:, None] * self._votes(ballots)

    def _tally(self, all_ballots: Iterable[Ballots], n_queries: int, Ks: Ints) -> Floats:
        """The sum in Eq. 10 for each class, and then the number of ballots; shape (n_classes + 1, n_Ks, n_queries).

        A ballot counts under every K from its clique's size up. So it is added once, under the first such K of
        the ascending `Ks`, and the totals are then accumulated from each K to the next.
        """
        totals = np.zeros((len(self.classes_) + 1, len(Ks) * n_queries))
        first_K = np.searchsorted(Ks, np.arange(Ks[-1] + 1))  # for each size of a clique
        for ballots in all_ballots:
            cells = n_queries * first_K[ballots.size] + ballots.query
            for total, terms in zip(totals, [*self._weighted_votes(ballots).T, 1.0], strict=True):
                np.add.at(total, cells, terms)
        return totals.reshape(-1, len(Ks), n_queries).cumsum(axis=1)

    def _mean_vote(self, totals: Floats) -> Floats:
        """Eq. 10, from one K's tally. A focal sample that does not cover the query gives 1/N_o to each class.

        It weighs as much as the average ballot, so the scale of φ changes nothing and the result sums to 1.
        """
        sums = totals[:-1].T
        covering = totals[-1, :, None] / len(self.focal_indices_)
        cast = sums.sum(axis=1, keepdims=True)
        shares = np.divide(sums, cast, out=np.full(sums.shape, 1 / len(self.classes_)), where=cast > 0)
        return covering * shares + (1 - covering) / len(self.classes_)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return Eq. 10 for each row of X. A tie goes to the tied class with the nearest training row.

        Parameters
        ----------
        X : array-like of shape (n_queries, n_features)
            The queries.

        Returns
        -------
        ndarray of shape (n_queries, n_classes)
            Each row sums to 1. The columns are in the order of `classes_`.
        """
        return self._predict(self._prepare(X), [self.K_], [self.uncovered_])[0][0]

    def predict_proba_by_size(
        self, X: ArrayLike, sizes: Sequence[Size], *, uncovered: str | None = None
    ) -> list[Floats]:
        """Return `predict_proba` for several values of K, from this one fit.

        Parameters
        ----------
        X : array-like of shape (n_queries, n_features)
            The queries.
        sizes : list of int or float
            Each is a count, or a share of the training rows. None may be above `K_`.
        uncovered : {"nearest", "widen"}, optional
            The rule for a query that nobody covers, in place of the model's own.

        Returns
        -------
        list of ndarray of shape (n_queries, n_classes)
            One for each size.
        """
        queries = self._prepare(X)
        return self._predict(queries, sizes, [uncovered or self.uncovered_])[0]

    def predict_proba_by_reading(
        self, X: ArrayLike, sizes: Sequence[Size], readings: Sequence[str | Callable[[Floats, Ints], Floats]]
    ) -> list[list[Floats]]:
        """Return `predict_proba_by_size` for several readings of Eq. 10, that is, ways to join the votes.

        Parameters
        ----------
        X : array-like of shape (n_queries, n_features)
            The queries.
        sizes : list of int or float
            Each is a count, or a share of the training rows. None may be above `K_`.
        readings : list of str or callable
            "nearest", "widen", or a function `f(votes, abstaining)` that returns positive scores of shape
            (n_queries, n_classes). `votes[q, c]` sums Eq. 9 over the focal samples of class c that cover query q,
            and `abstaining[q, c]` counts the other focal samples of that class.

        Returns
        -------
        list of list of ndarray of shape (n_queries, n_classes)
            Indexed by the reading, and then by the size.
        """
        queries = self._prepare(X)
        return [
            [self._read(queries, self._resolve_K(size), reading) for size in sizes]
            if callable(reading)
            else self._predict(queries, sizes, [reading])[0]
            for reading in readings
        ]

    def distances(self, X: ArrayLike) -> Floats:
        """Return Eq. 2 from each row of X to each focal sample, under the latter's metric; (n_queries, n_focals)."""
        queries = self._prepare(X)
        squares = np.hstack([each for _, each in self._voters.squares(queries)])
        return np.sqrt(np.maximum(squares.T, 0))

    def votes(self, X: ArrayLike) -> Floats:
        """Return Eq. 9: every focal sample's vote on each row of X, shape (n_queries, n_focals, n_classes)."""
        queries = self._prepare(X)
        n_classes = len(self.classes_)
        votes = np.full((len(queries), len(self.focal_indices_), n_classes), 1 / n_classes)
        for ballots in self._ballots(queries):
            votes[ballots.query, np.searchsorted(self.focal_indices_, ballots.focal)] = self._votes(ballots)
        return votes

    def coverage(self, X: ArrayLike, K: Size | None = None) -> Ints:
        """Return how many focal samples have each row of X inside V_K. At 0, the rule `uncovered_` decides.

        Parameters
        ----------
        X : array-like of shape (n_queries, n_features)
            The queries.
        K : int or float, optional
            A size of at most `K_`, which is the default.

        Returns
        -------
        ndarray of int, shape (n_queries,)
        """
        queries = self._prepare(X)
        return self._poll(queries, np.array([self._resolve_K(K)]))[-1, 0].astype(np.intp)

    def _prepare(self, X: ArrayLike) -> Floats:
        """Checked queries, in the coordinates of the stored training rows."""
        return check_queries(self, X) - self._centre

    def _resolve_K(self, size: Size | None) -> int:
        """A size as a count, or `K_` for None. The fit has ranked only enough rows for `K_`, so more is refused."""
        K = self.K_ if size is None else self._count(size)
        if K > self.K_:
            raise ValueError(f"This fit serves K up to {self.K_}; got {size!r}. Fit again with a larger K.")
        return K

    def _store(self, rows: Floats, labels: Ints) -> None:
        """Keep the training rows, centred so that distances lose few digits, and their classes in the smallest type."""
        self._centre = np.median(rows, axis=0)  # unlike the mean, not dragged away by one wild value
        self._rows = rows - self._centre
        self._labels = labels.astype(np.min_scalar_type(len(self.classes_)))

    def _sizes(self) -> Sequence[Any]:
        """The sizes of the vote that are on offer."""
        return (*K_SHARES, *SMALL_SIZES) if self.K == "auto" else [self.K]

    def _count(self, size: Size) -> int:
        """A count or a share of the training rows, as a count of at most all of them."""
        return min(resolve_size("K", size, len(self._rows)), len(self._rows))

    def _settle_vote(self, rows: Floats) -> None:
        """Set `K_` and `uncovered_`. `rows` are the training rows as `fit` was given them."""
        check_choice("uncovered", self.uncovered, ("auto", *RULES))
        rules: Sequence[str] = [self.uncovered]
        if self.uncovered == "auto":
            rules = ["nearest"] if len(rows) >= PLENTY * rows.shape[1] else RULES
        size, self.uncovered_ = best_vote(self, rows, self._labels, self._sizes(), rules)
        self.K_ = self._count(size)

    def _fit_votes(self, space: Space, metrics: Metrics, scales: Floats, verbose: bool = False) -> Self:
        """Rank the training rows under each focal sample's metric, as far as a clique can reach."""
        self._voters = Voters(space, self._labels, self.focal_indices_, metrics, scales)
        reach = len(self._rows) if self.uncovered_ == "widen" else self.K_
        self._voters.cliques = self._voters.ranked(reach, self.n_jobs, verbose)
        return self

    def _fit_plain_votes(self, verbose: bool = False) -> Self:
        """The same, with Euclidean distance between the stored rows as everyone's metric."""
        space = Space(self._rows)
        focal = self.focal_indices_
        return self._fit_votes(space, space.euclidean_metrics(focal), np.ones(len(focal)), verbose)

    def _predict(self, queries: Floats, sizes: Sequence[Size], rules: Sequence[str]) -> list[list[Floats]]:
        """Eq. 10, under each rule for uncovered queries and for each size of the vote."""
        Ks, places = np.unique([self._resolve_K(size) for size in sizes], return_inverse=True)
        polled = self._poll(queries, Ks)
        by_rule = []
        for rule in rules:
            check_choice("uncovered", rule, RULES)
            totals = self._widen(polled, queries) if rule == "widen" else polled
            by_rule.append([self._settle_ties(self._mean_vote(totals[:, k]), queries) for k in places])
        return by_rule

    def _poll(self, queries: Floats, Ks: Ints) -> Floats:
        """The tally of all ballots on the queries, summed over groups of focal samples."""
        # The groups do not depend on the number of workers, so neither does the order of any sum.
        groups = list(slices(len(self.focal_indices_), 2 * BLOCK_ELEMENTS // min(len(queries), 2048)))
        return sum(
            map_blocks(self._poll_group, groups, queries, Ks, n_jobs=self.n_jobs, title="voting"),
            np.zeros(()),
        )

    def _poll_group(self, group: slice, queries: Floats, Ks: Ints) -> Floats:
        """The tally of one group of focal samples: a worker's part of `_poll`."""
        return self._tally(self._voters.ballots(queries, Ks[-1], group), len(queries), Ks)

    def _widen(self, totals: Floats, queries: Floats) -> Floats:
        """Where a query has no ballot, give it those of the smallest K at which it has some."""
        has_none = totals[-1] == 0
        some = np.flatnonzero(has_none[0])
        widened = np.zeros_like(totals[:, :1])
        if len(some):
            ballots = self._voters.widened_ballots(queries[some], 1)
            widened[:, :, some] = self._tally(ballots, len(some), np.array([len(self._rows)]))
        return np.where(has_none, widened, totals)

    def _ballots(self, queries: Floats) -> Iterator[Ballots]:
        """The ballots behind `predict_proba`."""
        cast = self._voters.widened_ballots if self.uncovered_ == "widen" else self._voters.ballots
        return cast(queries, self.K_)

    def _read(self, queries: Floats, K: int, reading: Callable[[Floats, Ints], Floats]) -> Floats:
        """A reader's function in place of Eq. 10."""
        votes = np.zeros((len(queries), len(self.classes_), len(self.classes_)))
        abstaining = np.tile(np.bincount(self._labels[self.focal_indices_]), (len(queries), 1))
        for ballots in self._voters.ballots(queries, K):
            np.add.at(votes, (ballots.query, ballots.label), self._votes(ballots))
            np.subtract.at(abstaining, (ballots.query, ballots.label), 1)
        scores = reading(votes, abstaining)
        return self._settle_ties(scores / scores.sum(axis=1, keepdims=True), queries)

    def _settle_ties(self, shares: Floats, queries: Floats) -> Floats:
        """Nudge each tied vote towards the tied class with the nearest training row."""
        tied = np.flatnonzero(leading_classes(shares).sum(axis=1) > 1)
        for part in blocks(len(tied), len(self._rows), at_least=16):
            rows = tied[part]
            squares = squared_distances(queries[rows], self._rows)
            shares[rows] = break_ties(shares[rows], squares, self._labels, round_off(queries[rows]))
        return shares
