"""LDDM as a scikit-learn classifier: the local metrics of Eq. 3-8. Their votes are in `ensemble`."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from lddmlib.arrays import Bools, Floats, Ints, Size
from lddmlib.explanation import Explanation, build_explanation
from lddmlib.hooks import call_hook
from lddmlib.lddm import ties
from lddmlib.lddm.ensemble import CliqueEnsemble
from lddmlib.lddm.focal import choose_focals
from lddmlib.lddm.spaces import Directions, choose_space
from lddmlib.neighbours import BLOCK_ELEMENTS, blocks, nearest_shares, slices
from lddmlib.resources import map_blocks, refuse_if_too_large
from lddmlib.validation import check_count, check_number, check_one_query, check_training_data, resolve_size

MAX_BASIS_FEATURES = 8000  # a d × d matrix then takes 0.5 GB


@dataclass(repr=False, eq=False)
class LDDM(CliqueEnsemble):
    """Local discriminative distance metrics: one metric per training row, joined by a vote.

    Each focal row drops the directions in which its nearest classmates differ most from it
    (Eq. 3-8), and votes with the classes of the rows that are then nearer to it than the query
    (Eq. 9-10). Features are used as given, so scale them first if their units differ.
    To change an equation, override `vicinity_weights`, `kept_directions`, `projection`, `vote` or `phi`:
    see :doc:`the guide </docs/changing-an-equation>`.

    With m focal rows, d ≤ 100 features and c classes, fitting takes O(m (n d² + d³ + n c)) time and
    O(m K + n d² + n c) memory, and a query O(m (d² + K c)) time at most. On a wider table, read r p for d²
    and r p² for d³, where r = min(d, n) and p = min(d, k1 + k2), and add O(n d r) time and O(n d) memory.
    Sizes are counts (int) or shares of the n training rows (float).

    Parameters
    ----------
    k1 : int or float, optional
        Classmates in each focal vicinity; capped at what exists. By default the paper's max(⌊0.15 n⌋, 3).
    k2 : int or float, optional
        Rows of other classes in each focal vicinity; capped likewise. By default the paper's max(⌊0.1 n⌋, 2).
    beta : float, default=0.1
        Weight of the other classes in Eq. 3. The default is the paper's.
    K : int, float or "auto", default="auto"
        A focal row votes on queries that fall among its K nearest rows. "auto" picks from the paper's
        0.1 n, 0.2 n and 0.3 n and from some smaller sizes, by up to five more fits with rows held out.
    drop_energy : float in [0, 1] or None, default=0.8
        Drop the largest eigenvalues until they exceed this share of the positive ones. The default
        is the paper's. None drops nothing, which leaves Euclidean distance.
    n_focals : int or float, optional
        Learn metrics for a stratified sample of the rows only, so that cost is linear in n.
        By default every row is focal, as in the paper.
    n_jobs : int, optional
        Threads, or workers of joblib's active backend. Results do not depend on it.
    random_state : int or RandomState, optional
        Seeds the sample of focal rows; nothing else is random. None means seed 0, not fresh entropy as in
        most of scikit-learn, so two fits of the same data always agree.
    verbose : bool, default=False
        Show progress bars from the start of a fit. Otherwise one appears once a step has taken ten seconds.
    n_components : int, optional
        A fixed d′ in place of the `drop_energy` rule: keep the directions of this many of the smallest
        eigenvalues (all, if there are fewer), and of any that equal the last of them.
    uncovered : {"auto", "nearest", "widen"}, default="auto"
        What decides a query on which no focal row votes. "nearest": all classes tie, as in the paper, so the
        nearest training row does. "widen": Eq. 9-10 at the smallest K at which some focal row votes, for which
        the fit keeps O(m n) numbers. "auto" picks one by the same fits as K, unless n ≥ 50 d.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    k1_, k2_, K_ : int
        The sizes in use.
    uncovered_ : str
        The rule in use.
    focal_indices_ : ndarray of shape (n_focals,)
        The training rows that have a metric, ascending.
    X_, y_ : ndarray
        The training rows and their classes, for a hook that needs them.

    References
    ----------
    Y. Mu, W. Ding, D. Tao, "Local discriminative distance metrics ensemble learning",
    Pattern Recognition, 2013, pp. 2337-2349.

    Examples
    --------
    >>> X = [[0, 0], [0, 4], [0, 8], [1, 2], [1, 6], [1, 10]]  # only the first feature matters
    >>> model = LDDM(K=3).fit(X, list("aaabbb"))
    >>> model.predict([[0, 6]]).tolist()  # although the nearest row is a "b"
    ['a']
    """

    k1: Size | None = None
    k2: Size | None = None
    beta: float = 0.1
    K: Size | str = "auto"
    drop_energy: float | None = 0.8
    n_focals: Size | None = None
    n_jobs: int | None = None
    random_state: Any = None
    verbose: bool = False
    n_components: int | None = None
    uncovered: str = "auto"

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Algorithm 1's training procedure, on the rows X and their classes y. Returns self.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The training rows.
        y : array-like of shape (n_samples,)
            Their classes.
        """
        check_number("beta", self.beta, 0)
        if self.drop_energy is not None:
            check_number("drop_energy", self.drop_energy, 0, 1)
        if self.n_components is not None:
            check_count("n_components", self.n_components)
        rows, labels = check_training_data(self, X, y)
        n = len(rows)
        self._store(rows, labels)  # centred, against round-off; `X_` has the rows as they were given
        self.X_ = rows.copy()
        self.y_ = self.classes_[labels]
        self.k1_ = max(15 * n // 100, 3) if self.k1 is None else resolve_size("k1", self.k1, n)  # §6
        self.k2_ = max(n // 10, 2) if self.k2 is None else resolve_size("k2", self.k2, n)
        self.focal_indices_ = focal = choose_focals(self._labels, self.n_focals, self.random_state)
        self._space = choose_space(self._rows, self.k1_ + self.k2_, rotate=not self._overrides("projection"))
        groups = [focal[part] for part in slices(len(focal), self._block_size())]
        # If K or `uncovered` is "auto", this fits copies of the model on held-out folds.
        self._settle_vote(rows)

        keeps_all = self.drop_energy is None and self.n_components is None
        if keeps_all and not self._overrides("kept_directions") and not self._overrides("projection"):
            return self._fit_plain_votes(self.verbose)  # every W_i is a rotation, whatever the vicinity
        solve = self._decompose_projections if self._overrides("projection") else self._solve  # Eq. 3-8
        solved = map_blocks(solve, groups, n_jobs=self.n_jobs, verbose=self.verbose, title="learning metrics")
        metrics, scales = [], []
        for group, directions in zip(groups, solved, strict=True):
            metrics.append(self._space.metrics(group, directions))  # A_i, in the form that measures fastest
            scales.append(ties.metric_scales(directions.weights))
        return self._fit_votes(self._space, np.concatenate(metrics), np.concatenate(scales), self.verbose)

    def _solve(self, focal: Ints) -> Directions:
        """Lines 2-4 of Algorithm 1, for a block of focal samples."""
        weights = self._vicinities(focal)  # Eq. 4
        scatters, bases = self._space.scatters(focal, weights)  # X_i L_i X_iᵀ of Eq. 5-6
        eigenvalues, eigenvectors = np.linalg.eigh(scatters)  # Eq. 8
        if bases is not None:  # a wide table's scatters are written in their vicinities' own coordinates
            eigenvectors = bases @ eigenvectors
        eigenvalues = np.pad(eigenvalues, [(0, 0), (0, self.n_features_in_ - eigenvalues.shape[1])])
        kept = self._weigh_directions(eigenvalues, ties.scatter_noise(weights, self._space.norms))  # d′
        return Directions(eigenvalues, eigenvectors, kept)

    def vicinity_weights(self, squared_distances: Floats, is_classmate: Bools) -> Floats:
        """Eq. 4: return 1 for the k1 nearest classmates, −β for the k2 nearest other rows, and 0 for the rest.

        A focal sample is its own nearest classmate, at distance 0, and adds nothing to Eq. 3.
        Rows tied for the last place share its weight.

        Parameters
        ----------
        squared_distances : ndarray of shape (n_block, n_samples)
            Euclidean, from each of some focal samples to each training row.
        is_classmate : ndarray of bool, of the same shape
            Whether the two have the same class. The weights that are returned have this shape too.
        """
        same = nearest_shares(np.where(is_classmate, squared_distances, np.inf), self.k1_ + 1)
        other = nearest_shares(np.where(is_classmate, np.inf, squared_distances), self.k2_)
        return same - self.beta * other

    def kept_directions(self, eigenvalues: Floats) -> Bools | Floats:
        """The rule for d′ (§6): mark the eigenvalues whose eigenvectors make up W_i.

        The largest positive ones go, until their sum exceeds `drop_energy` of all the positive ones.
        An override may return a weight w ≥ 0 for each eigenvector v, and then A_i = Σ w v vᵀ.

        Parameters
        ----------
        eigenvalues : ndarray of shape (n_block, n_features)
            Those of Eq. 8, in an ascending row for each of some focal samples. The result has this shape too.
        """
        if self.n_components is not None:
            return eigenvalues <= eigenvalues[:, : self.n_components][:, -1:]
        if self.drop_energy is None:
            return np.ones(eigenvalues.shape, dtype=bool)
        energy = np.maximum(eigenvalues, 0)
        total = energy.sum(axis=1, keepdims=True)
        energy_above = total - energy.cumsum(axis=1)
        dropped = (energy > 0) & ~ties.exceeds(energy_above, self.drop_energy * total, total)
        return eigenvalues < np.where(dropped, eigenvalues, np.inf).min(axis=1, keepdims=True)

    def projection(self, i: int) -> Floats:
        """Return W_i for training row i, shape (d, d′). Its metric is A_i = W_i W_iᵀ.

        The paper's fit finds all these matrices in blocks, and does not call this method.
        If a subclass overrides it, the fit uses the matrices that it returns, which may have any number of
        columns. It may call `super().projection(j)` for any row j, and read `X_`, `y_` and `vicinity(j)`.
        Beyond 8,000 features, a W_i that is nearly d × d is refused: `dropped_directions` is then small.
        """
        vectors, weights = self._chosen_directions(self._solve(self._one_row(i)), kept=True)
        return vectors * np.sqrt(weights)

    # The rest of this class calls the hooks above, and lets a reader look into a fitted model.

    def _vicinities(self, focal: Ints) -> Floats:
        """`vicinity_weights`, a few focal samples at a time, so that its arrays stay in the processor's cache."""
        weights = np.empty((len(focal), len(self._labels)))
        for part in blocks(len(focal), 2 * len(self._labels), at_least=8):
            squares = self._space.euclidean(focal[part])
            is_classmate = self._labels == self._labels[focal[part], None]
            weights[part] = call_hook(
                self, "vicinity_weights", squares, is_classmate, shape=squares.shape, signed=True
            )
        return weights

    def _weigh_directions(self, eigenvalues: Floats, noise: Floats) -> Floats:
        """`kept_directions`, for eigenvalues in any order. Round-off has no say, and some direction always stays."""
        order = np.argsort(eigenvalues, axis=1, kind="stable")
        ascending = ties.equalise(np.take_along_axis(eigenvalues, order, axis=1), noise)
        weights = call_hook(self, "kept_directions", ascending, shape=ascending.shape).copy()
        weights[~weights.any(axis=1), 0] = 1
        return np.take_along_axis(ties.weigh_equals_alike(ascending, weights), np.argsort(order), axis=1)

    def _decompose_projections(self, focal: Ints) -> Directions:
        """A subclass's own W_i, as directions and weights: if W = U diag(s) Vᵀ, then A = U diag(s²) Uᵀ."""
        d = self.n_features_in_
        maps = [call_hook(self, "projection", int(i), shape=(d, None), signed=True) for i in focal]
        if not all(W.any() for W in maps):
            raise ValueError(
                f"{type(self).__name__}.projection returned a matrix that is empty or all zeros."
            )
        widest = max(W.shape[1] for W in maps)
        U, s, _ = np.linalg.svd(
            [np.pad(W, [(0, 0), (0, widest - W.shape[1])]) for W in maps], full_matrices=False
        )
        s[s < 1e-12 * s[:, :1]] = 0
        weights = np.pad(s**2, [(0, 0), (0, d - s.shape[1])])
        return Directions(-weights, U, weights)  # there is no Eq. 8 here: −weights only puts them in order

    def _directions(self, focal: Ints) -> Directions:
        """The metrics that the fit uses."""
        return self._decompose_projections(focal) if self._overrides("projection") else self._solve(focal)

    def _overrides(self, hook: str) -> bool:
        """Whether a subclass has replaced this hook. Some shortcuts hold only for the paper's own."""
        return getattr(type(self), hook) is not getattr(LDDM, hook)

    def _block_size(self) -> int:
        """Return the number of focal samples in a block, or refuse a fit that cannot fit in memory."""
        n = len(self._labels)
        m = len(self.focal_indices_)
        space = self._space
        n_stored = self.n_features_in_**2 if self._overrides("projection") else space.n_stored
        block_size = min(max(6 * BLOCK_ELEMENTS // (n + 4 * n_stored), space.smallest_block), m)
        for_metrics = 8 * (n * space.n_encoded + m * space.n_stored)
        for_cliques = 9 * m * max(self._count(size) for size in self._sizes())
        for_a_block = 40 * block_size * (n + 2 * space.n_stored)
        refuse_if_too_large(
            for_metrics + for_cliques + effective_n_jobs(self.n_jobs) * for_a_block,
            "Set n_focals (say, to 1000), or lower K."
            if for_cliques > for_metrics
            else "The metrics grow with the number of features: put a PCA step first, or set n_focals.",
        )
        return block_size

    def vicinity(self, i: int) -> tuple[Ints, Ints]:
        """Return training row i's focal vicinity: the row numbers of its classmates, and of its rivals."""
        same, other = self._members(self._one_row(i))
        same[0, i] = 0
        return np.flatnonzero(same), np.flatnonzero(other)

    def spectrum(self, i: int) -> Floats:
        """Return the d eigenvalues of Eq. 8 for training row i, ascending."""
        return np.sort(self._solve(self._one_row(i)).eigenvalues[0])

    def dropped_directions(self, i: int) -> Floats:
        """Return the directions U that training row i's metric ignores, shape (d, d − d′).

        If all other directions have the weight 1, as in the paper, then A_i = I − UUᵀ.
        Beyond 8,000 features, a U that is nearly d × d is refused: `projection` is then small.
        """
        return self._chosen_directions(self._directions(self._one_row(i)), kept=False)[0]

    def explain(self, x: Any) -> Explanation:
        """Return an `Explanation` of the prediction for one row x: the votes, and the features that voters rely on.

        The baseline holds the uniform votes of the focal rows that do not cover x, and any tie-break.
        A voter relies on a feature as far as its metric keeps the gap between its classmates and its
        rivals along that feature; it counts as far as its vote favours a class.
        """
        query = check_one_query(self, x) - self._centre
        voters = np.zeros(0, dtype=np.intp)
        votes = np.zeros((0, len(self.classes_)))
        for ballots in self._ballots(query):
            voters = np.r_[voters, ballots.focal]
            votes = np.r_[votes, self._weighted_votes(ballots)]
        votes *= len(voters) / len(self.focal_indices_) / (votes.sum() or 1)
        baseline = self._predict(query, [self.K_], [self.uncovered_])[0][0][0] - votes.sum(axis=0)
        reliance = np.zeros(query.shape[1])
        for part in blocks(len(voters), len(self._rows) + self._space.n_stored):
            # The part of each voter's gap that its metric keeps, with a column for each voter.
            kept = self._space.to_features(self._directions(voters[part]).times(self._gaps(voters[part])).T)
            reliance += kept**2 @ np.ptp(votes[part], axis=1)
        return build_explanation(self, voters, self._labels[voters], votes, baseline, reliance)

    def _one_row(self, i: int) -> Ints:
        """A checked training row, as a block of one focal sample."""
        check_is_fitted(self)
        if not 0 <= i < len(self._rows):
            raise ValueError(f"i must be a training row, from 0 to {len(self._rows) - 1}; got {i!r}.")
        return np.array([i])

    def _members(self, focal: Ints) -> tuple[Floats, Floats]:
        """How much each classmate, and each rival, counts in the vicinities."""
        sizes = np.abs(self._vicinities(focal))
        is_classmate = self._labels == self._labels[focal, None]
        if self.beta == 0:  # the rivals have no weight, but still belong
            sizes += nearest_shares(np.where(is_classmate, np.inf, self._space.euclidean(focal)), self.k2_)
        return sizes * is_classmate, sizes * ~is_classmate

    def _gaps(self, focal: Ints) -> Floats:
        """The step from the mean classmate to the mean rival in each vicinity, with a row for each."""
        same, other = (part / np.maximum(part.sum(axis=1)[:, None], 1e-300) for part in self._members(focal))
        return (other - same) @ self._space.rows

    def _chosen_directions(self, directions: Directions, kept: bool) -> tuple[Floats, Floats]:
        """One focal sample's kept or dropped eigenvectors, by ascending eigenvalue, and their weights."""
        eigenvalues, vectors, weights = (block[0] for block in directions)
        vectors = self._space.to_features(vectors)
        chosen = (weights > 0) == kept
        d, p = vectors.shape
        if chosen[p:].any():  # the directions outside the vicinity's span
            if d > MAX_BASIS_FEATURES:
                raise MemoryError(
                    f"These directions would fill a matrix of about {d:,} × {d:,} ({8 * d * d / 1e9:.1f} GB). "
                    f"{'dropped_directions' if kept else 'projection'}(i) gives the same metric in a few columns."
                )
            vectors = np.hstack([vectors, np.linalg.qr(vectors, mode="complete").Q[:, p:]])
        order = np.flatnonzero(chosen)[np.argsort(eigenvalues[chosen], kind="stable")]
        # An eigenvector's sign is arbitrary, so its largest entry is made positive.
        largest = np.abs(vectors[:, order]).round(9).argmax(axis=0)
        return vectors[:, order] * np.sign(vectors[largest, order]), weights[order]
