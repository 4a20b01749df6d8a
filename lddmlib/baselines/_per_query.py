"""What the classifiers that learn one metric for each query share."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from lddmlib._base import Classifier
from lddmlib._neighbours import knn_votes
from lddmlib._validation import check_queries, resolve_size
from lddmlib.arrays import Floats, Ints, Size


class PerQueryClassifier(Classifier):
    """k-NN under distances that a subclass adapts to each query."""

    n_neighbors_: int
    _labels: Ints

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return the class shares among each query's nearest training rows, under that query's metric."""
        queries = check_queries(self, X)
        return self._vote(queries, [self.n_neighbors_])[0]

    def predict_proba_by_size(self, X: ArrayLike, sizes: Sequence[Size]) -> list[Floats]:
        """Return `predict_proba` for each `n_neighbors` in `sizes`, learning each query's metric once."""
        queries = check_queries(self, X)
        return self._vote(queries, [resolve_size("n_neighbors", k, len(self._labels)) for k in sizes])

    def _vote(self, queries: Floats, ks: list[int]) -> list[Floats]:
        by_block = [
            knn_votes(distances, self._labels, len(self.classes_), ks, floor)
            for distances, floor in self._adapted_distances(queries)
        ]
        return [np.vstack(shares) for shares in zip(*by_block, strict=True)]

    def _adapted_distances(self, queries: Floats) -> Iterator[tuple[Floats, Floats]]:
        """Block by block: the squared distances to all training rows, and each query's round-off in them."""
        raise NotImplementedError
