"""k-nearest neighbours with the project's tie rules."""

from collections.abc import Sequence
from typing import Self

from numpy.typing import ArrayLike

from lddmlib.arrays import Floats, Size
from lddmlib.baselines._neighbour_vote import Measured, NeighbourVote
from lddmlib.neighbours import TIES, blocks, bulk_centre, round_off, squared_distances
from lddmlib.validation import check_choice, check_count, check_queries, check_training_data, resolve_size


class KNN(NeighbourVote):
    """Euclidean k-NN whose answers depend on neither round-off, the order of the rows nor the classes' names.

    scikit-learn's version gives a tied vote to the first label, and lets round-off and row order choose
    among equal distances. On gridded data that changes results from one machine or file to the next.
    A query costs O(nd + kc), for n rows, d features, k voters and c classes.

    Parameters
    ----------
    n_neighbors : int or float, default=1
        A count, or a share of the training rows.
    ties : {"share", "first"}, default="share"
        Rows tied for the last place share it, or the first of them in the table take it. With shuffled
        rows, "first" is the papers' k-NN.

    Examples
    --------
    >>> model = KNN().fit([[0], [0], [0], [4]], list("abba"))
    >>> model.predict_proba([[1]]).round(2).tolist()  # three rows tie for the one place
    [[0.33, 0.67]]
    """

    def __init__(self, n_neighbors: Size = 1, *, ties: str = "share"):
        self.n_neighbors = n_neighbors
        self.ties = ties

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Store the training rows X and their classes y. Returns self."""
        check_choice("ties", self.ties, TIES)
        rows, self._voter_labels = check_training_data(self, X, y)
        self.n_neighbors_ = resolve_size("n_neighbors", self.n_neighbors, len(rows))
        self._centre = bulk_centre(rows)
        self._rows = rows - self._centre
        return self

    def predict_proba_by_size(
        self, X: ArrayLike, sizes: Sequence[Size], *, n_features: int | None = None
    ) -> list[Floats]:
        """Return `predict_proba` for each `n_neighbors` in `sizes`, measuring each distance once.

        With `n_features`, only that many leading features count.

        Parameters
        ----------
        X : array-like of shape (n_queries, n_features)
            The queries.
        sizes : list of int or float
            Each is a count, or a share of the training rows.
        n_features : int, optional
            Use only so many leading features. By default, all.

        Returns
        -------
        list of ndarray of shape (n_queries, n_classes)
            One for each size.
        """
        queries = check_queries(self, X)
        leading = None if n_features is None else check_count("n_features", n_features)
        return self._vote(self._measure(queries, leading), sizes)

    def _measure(self, queries: Floats, n_features: int | None = None) -> Measured:
        """Euclidean distances, in the leading `n_features` or in all."""
        queries = (queries - self._centre)[:, :n_features]
        rows = self._rows[:, :n_features]
        for part in blocks(len(queries), len(rows), at_least=32):
            yield squared_distances(queries[part], rows), round_off(queries[part])
