"""The last step of every k-NN classifier here: from distances to class shares. Each brings its own distances."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from lddmlib.arrays import Floats, Ints, Size
from lddmlib.base import Classifier
from lddmlib.neighbours import knn_votes
from lddmlib.validation import check_queries, resolve_size

# For one block of queries after another: their squared distances to all training rows, and the round-off in them.
Measured = Iterator[tuple[Floats, Floats]]


class NeighbourVote(Classifier):
    """A classifier in which the `n_neighbors` nearest training rows vote."""

    n_neighbors_: int
    ties = "share"
    _voter_labels: Ints  # the class of every training row

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return the class shares among each query's nearest training rows.

        Parameters
        ----------
        X : array-like of shape (n_queries, n_features)
            The queries.

        Returns
        -------
        ndarray of shape (n_queries, n_classes)
            Each row sums to 1. The columns are in the order of `classes_`.
        """
        return self._vote(self._measure(check_queries(self, X)), [self.n_neighbors_])[0]

    def predict_proba_by_size(self, X: ArrayLike, sizes: Sequence[Size]) -> list[Floats]:
        """Return `predict_proba` with each of `sizes` as the number of voters, measuring each distance once.

        Parameters
        ----------
        X : array-like of shape (n_queries, n_features)
            The queries.
        sizes : list of int or float
            Each is a count, or a share of the training rows.

        Returns
        -------
        list of ndarray of shape (n_queries, n_classes)
            One for each size.
        """
        return self._vote(self._measure(check_queries(self, X)), sizes)

    def _measure(self, queries: Floats) -> Measured:
        """The distances under this classifier's own metric."""
        raise NotImplementedError

    def _vote(self, measured: Measured, sizes: Sequence[Size]) -> list[Floats]:
        """The class shares for each size of the vote."""
        labels = self._voter_labels
        ks = [resolve_size("n_neighbors", k, len(labels)) for k in sizes]
        by_block = [
            knn_votes(distances, labels, len(self.classes_), ks, floor, self.ties)
            for distances, floor in measured
        ]
        return list(np.concatenate(by_block, axis=1))
