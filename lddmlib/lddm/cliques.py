"""Which focal samples vote on which queries, and who is in each clique.

A query's clique V(x_i) holds the training rows that are no farther from x_i than the query is, under x_i's
metric. So it is enough to rank the training rows around each focal sample, once.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lddmlib._neighbours import blocks
from lddmlib.arrays import Bools, Floats, Ints


class Ballots(NamedTuple):
    """Some pairs of a focal sample and a query that lies inside its V_K. Each field has an entry for each pair.

    Attributes
    ----------
    counts : ndarray of shape (n_ballots, n_classes)
        The training rows of each class in the query's clique. The focal sample is one of them.
    size : ndarray of shape (n_ballots,)
        The sum of those counts.
    distance : ndarray of shape (n_ballots,)
        From the focal sample to the query, under the focal sample's metric (Eq. 2).
    focal, label : ndarray of shape (n_ballots,)
        The focal sample's training row, and its class as a position in `classes_`.
    query : ndarray of shape (n_ballots,)
        Ballots on the same query have the same number.
    """

    counts: Ints
    size: Ints
    distance: Floats
    focal: Ints
    label: Ints
    query: Ints


@dataclass
class Cliques:
    """Each focal sample's nearest training rows, in order. `squares` are squared distances, a row for each."""

    focal: Ints
    squared_radii: Floats  # column 0 is the focal sample itself
    labels: Ints
    n_classes: int

    def __getitem__(self, part: slice) -> "Cliques":
        return Cliques(self.focal[part], self.squared_radii[part], self.labels[part], self.n_classes)

    def covers(self, squares: Floats, K: int | Ints) -> Bools:
        """x_j ∈ V_K(x_i): fewer than K rows, besides x_i, are as near as x_j. K may differ between queries."""
        return squares < self.squared_radii.take(np.atleast_1d(K), axis=1)

    def sizes(self, voter: Ints, squares: Floats) -> Ints:
        """Return how many ranked rows lie within each distance of its voter, by binary searches in step."""
        radii, length = self.squared_radii.ravel(), self.squared_radii.shape[1]
        first = voter * length
        last = first + np.zeros(squares.shape, dtype=np.intp)
        while (half := length // 2) > 0:
            last += half * (radii[half:].take(last) <= squares)
            length -= half
        return last - first + 1

    def ballots(self, squares: Floats, K: int | Ints) -> Iterator[Ballots]:
        """Yield all ballots on some queries, a few at a time."""
        covers, n_queries = self.covers(squares, K), squares.shape[1]
        voting = np.flatnonzero(covers.any(axis=1))
        for part in blocks(len(voting), self.n_classes * max(int(np.max(K)), n_queries) // 2):
            voters = voting[part]
            inside = np.flatnonzero(covers[voters])
            which, square = inside // n_queries, squares[voters].take(inside)
            size = self.sizes(voters[which], square)
            yield self._fill_in(voters, which, inside - which * n_queries, square, size)

    def left_out_ballots(self, squares: Floats, ranked_rows: Ints, K: int) -> Iterator[Ballots]:
        """Yield the ballots on the training rows themselves, each of which is taken out of its cliques."""
        K = min(K, squares.shape[1] - 1)
        for part in blocks(len(self.focal), self.n_classes * K):
            voters, query = np.arange(len(self.focal))[part], ranked_rows[part, 1 : K + 1]
            which = np.broadcast_to(np.arange(len(voters))[:, None], query.shape)
            size = np.tile(np.arange(2, K + 2), (len(voters), 1))  # a row's rank, unless the next is as near
            square = squares[part].take(which * squares.shape[1] + query)
            tied = self.squared_radii[part, 2 : K + 2] <= square
            size[tied] = self.sizes(voters[which[tied]], square[tied])
            inside = size <= K + 1
            ballots = self._fill_in(voters, which[inside], query[inside], square[inside], size[inside])
            ballots.counts[:] -= self._one_hot(self.labels[part, 1 : K + 1][inside]).T
            ballots.size[:] -= 1
            yield ballots

    def _fill_in(self, voters: Ints, which: Ints, query: Ints, square: Floats, size: Ints) -> Ballots:
        """Count the classes in each clique. `which` of the `voters` casts each ballot."""
        labels = self.labels[voters, : size.max(initial=1)]
        running = self._one_hot(labels).cumsum(axis=2, dtype=np.int32).reshape(self.n_classes, -1)
        counts = running.take(which * labels.shape[1] + size - 1, axis=1).T
        focal, label = self.focal[voters], labels[:, 0].astype(np.intp)
        return Ballots(counts, size, np.sqrt(np.maximum(square, 0)), focal[which], label[which], query)

    def _one_hot(self, labels: Ints) -> Bools:
        return np.equal.outer(np.arange(self.n_classes, dtype=labels.dtype), labels)
