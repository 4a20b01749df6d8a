"""What the classifiers that learn one metric for each query share."""

from numpy.typing import ArrayLike

from lddmlib.arrays import Floats
from lddmlib.baselines._neighbour_vote import Measured, NeighbourVote
from lddmlib.copies import distinct_rows
from lddmlib.validation import cap_wild_cells, check_count, check_training_data, resolve_size


class PerQueryClassifier(NeighbourVote):
    """k-NN under distances that a subclass adapts to each query, in `n_iter` passes."""

    n_iter: int

    def _training_rows(self, X: ArrayLike, y: ArrayLike, keep_copies: bool) -> Floats:
        """Check the data, and return the rows that metrics are learned from. Their classes are `_labels`."""
        check_count("n_iter", self.n_iter)
        rows, self._labels = check_training_data(self, X, y)
        self.n_neighbors_ = self._count("n_neighbors")
        kept, self._stand_ins = distinct_rows(rows, self._labels, keep_copies)
        self._voter_labels = self._labels
        self._labels = self._labels[kept]
        return cap_wild_cells(rows)[kept]

    def _count(self, name: str, default: int | None = None) -> int:
        """The setting `name` as a number of rows, at most all of them."""
        size = getattr(self, name)
        n = len(self._labels)
        return min(resolve_size(name, default if size is None else size, n), n)

    def _measure(self, queries: Floats) -> Measured:
        """Every training row votes, from where its stand-in lies."""
        for distances, floor in self._adapted_distances(queries):
            yield distances.take(self._stand_ins, axis=1), floor

    def _adapted_distances(self, queries: Floats) -> Measured:
        """The distances to the rows that metrics are learned from, under each query's own metric."""
        raise NotImplementedError
