"""LDDM with one thing changed at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lddmlib._validation import Floats, Size
from lddmlib.experiments.protocols import Method
from lddmlib.experiments.search import over_K
from lddmlib.lddm.estimator import LDDM
from lddmlib.lddm.vote import Cliques, add_votes


class OtherReading(LDDM):
    """Eq. 9 read as a vote for the focal sample's class alone, which gets the clique's purity.

    Outside V_K that class gets nothing or, with `uniform_outside`, 1/N_o.
    """

    def __init__(self, K: Size = 0.2, uniform_outside: bool = False):
        super().__init__(K=K)
        self.uniform_outside = uniform_outside

    def _proba_for_each_K(self, X: ArrayLike, Ks: Sequence[int] | None) -> list[Floats]:
        queries, n_classes, sizes = self._prepare(X), len(self.classes_), np.array(Ks or [self.K_])
        scores = np.zeros((len(queries), len(sizes), n_classes))
        for o in range(n_classes):
            own = self._labels == o
            distances = self._coefficients[own] @ self._lift(queries).T
            cliques = Cliques(self._cliques.radii[own], self._cliques.labels[own])
            excess = np.zeros_like(scores)  # of the purity over 1/N_o, inside V_K
            add_votes(excess, distances, *cliques, sizes, np.full(len(queries), -1))
            covering = (distances[:, :, None] < cliques.radii[:, None, sizes]).sum(axis=0)
            voting = own.sum() if self.uniform_outside else covering
            scores[:, :, o] = excess.cumsum(axis=1)[:, :, o] + voting / n_classes
        scores += 1e-6  # so that a query with no votes at all ties on every class
        shares = scores / scores.sum(axis=2, keepdims=True)
        return [self._settle_ties(shares[:, k], queries) for k in range(len(sizes))]


def _varied(name: str, values: Sequence[Any]) -> dict[str, Method]:
    return {f"{name}={value}": Method(LDDM(K=0.2).set_params(**{name: value}), over_K) for value in values}


# "LDDM (tuned)" picks among these, and between the scalings, on the validation fold.
DROP_ENERGIES = {"LDDM": Method(LDDM(K=0.2), over_K), **_varied("drop_energy", [0.95, 0.99, 0.5, None])}

ABLATIONS = {
    **_varied("beta", [0.0, 0.5, 2.0]),
    **_varied("k1", [0.03, 0.5]),
    **_varied("k2", [0.02, 0.4]),
    **{f"K={K}": Method(LDDM(K=K)) for K in (0.02, 0.05, 0.1, 0.3, 0.6, "auto")},
    "reading=purity": Method(OtherReading(), over_K),
    "reading=purity or 1/N": Method(OtherReading(uniform_outside=True), over_K),
}
