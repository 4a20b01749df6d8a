"""The focal samples of one fit, with their metrics. They work in blocks, so that memory stays flat."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from lddmlib.arrays import Floats, Ints
from lddmlib.lddm.cliques import Ballots, Cliques
from lddmlib.lddm.spaces import Metrics, Space
from lddmlib.lddm.ties import rank
from lddmlib.neighbours import blocks, slices
from lddmlib.resources import map_blocks, refuse_if_too_large

EVERYONE = slice(None)


@dataclass
class Voters:
    """Each focal sample's metric, and the training rows ranked under it.

    `scales` has the size of each metric, to which its round-off is in proportion. It is 1 for a projection.
    """

    space: Space
    labels: Ints
    focal: Ints
    metrics: Metrics
    scales: Floats
    cliques: Cliques = field(init=False)

    def ranked(self, K: int, n_jobs: int | None = None, verbose: bool = False) -> Cliques:
        """Return cliques that serve any K up to this one."""
        n = len(self.labels)
        m = len(self.focal)
        width = min(K + 2, n + 1)  # x_i, K rows, and the first one outside
        refuse_if_too_large(9 * m * width, "Set n_focals (say, to 1000).")
        radii = np.empty((m, width))
        labels = np.empty((m, width), self.labels.dtype)
        parts = list(blocks(m, n // 4, at_least=self.space.smallest_block))
        rankings = map_blocks(self._rank, parts, width, n_jobs=n_jobs, verbose=verbose, title="ranking rows")
        for part, ranking in zip(parts, rankings, strict=True):
            radii[part], labels[part] = ranking
        return Cliques(self.focal, radii, labels, int(self.labels.max()) + 1)

    def _rank(self, part: slice, width: int) -> tuple[Floats, Ints]:
        """For a block of focal samples, the squared distances and the classes of their `width` nearest rows."""
        squares = self.space.squared_distances(self.metrics[part], self.space.encoded)  # Eq. 2
        radii, rows = rank(squares, self.focal[part], self.space.norms, self.scales[part], width)
        return radii, self.labels.take(rows)

    def squares(self, queries: Floats, group: slice = EVERYONE) -> Iterator[tuple[slice, Floats]]:
        """Yield some queries at a time, and Eq. 2, squared, from a group of focal samples to them."""
        metrics = self.metrics[group]
        for some in slices(len(queries), max(2**21 // max(len(metrics), self.space.n_encoded), 32)):
            yield some, self.space.squared_distances(metrics, self.space.encode(queries[some]))

    def ballots(self, queries: Floats, K: int, group: slice = EVERYONE) -> Iterator[Ballots]:
        """Yield all ballots that a group of focal samples casts on the queries."""
        for some, squares in self.squares(queries, group):
            for ballots in self.cliques[group].ballots(squares, K):
                yield ballots._replace(query=ballots.query + some.start)

    def widened_ballots(self, queries: Floats, K: int) -> Iterator[Ballots]:
        """Yield all ballots, after raising each query's K to the size of its smallest clique, if that is larger."""
        cliques = self.cliques
        everyone = np.arange(len(self.focal))[:, None]
        for some, squares in self.squares(queries):
            smallest = cliques.sizes(everyone, squares).min(axis=0)
            if smallest.max() == cliques.labels.shape[1]:  # some query lies beyond all the ranked rows
                cliques = self.ranked(len(self.labels))
                smallest = cliques.sizes(everyone, squares).min(axis=0)
            for ballots in cliques.ballots(squares, np.maximum(smallest, K)):
                yield ballots._replace(query=ballots.query + some.start)
