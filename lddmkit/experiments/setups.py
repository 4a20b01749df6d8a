"""The methods of the two set-ups, and the papers' own with one thing changed.

*As published* follows the papers' text, and their printed numbers where the text is silent. *Fair* is
`METHODS` as it stands, which gives every method equal care.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone

from lddmkit.methods import METHODS, Method, joining
from lddmlib import LDDM
from lddmlib.arrays import Floats

Methods = dict[str, Method]


def changed(method: Method, **settings: Any) -> Method:
    """A copy of the method whose estimator has these settings."""
    return replace(method, estimator=clone(method.estimator).set_params(**settings))


def fair(*tables: str) -> Methods:
    """The methods that join any of these tables, or that are named, in the fair set-up."""
    return {name: METHODS[name] for name in joining(*tables)}


def without(methods: Methods, *names: str) -> Methods:
    """The other methods."""
    return {name: method for name, method in methods.items() if name not in names}


def as_published(*tables: str, n_classes: int = 2) -> Methods:
    """No shrinkage. A learned metric chooses only its dimension, and serves 1-NN, which takes one of tied rows."""
    shrinking = ("Xing", "LFDA", "LMNN", "LDA", "Mahalanobis", "DANN", "i-DANN")
    ensembles = ("ensemble Xing", "ensemble LFDA", "ensemble LMNN")
    settings: dict[str, dict[str, Any]] = {
        **{name: {"shrinkage": 0.0} for name in shrinking},
        **{name: {"learner__shrinkage": 0.0, "uncovered": "nearest"} for name in ensembles},
        "mLMNN": {"shrinkage": 0.0, "start__shrinkage": 0.0, "n_clusters": n_classes},
        "LDDM": {"uncovered": "nearest"},
        # These three are inferred from the printed columns.
        "kNN": {"n_neighbors": 1, "ties": "first"},
        "Euclidean": {"ties": "first"},
        "Decision tree": {"min_samples_split": 10},
    }
    methods = {}
    for name, method in fair(*tables).items():
        chooses_K = name in ("LDDM", *ensembles)
        plain = replace(method, grid={}, sizes=method.sizes if chooses_K else (), ties="first")
        methods[name] = changed(plain, **settings.get(name, {}))
    return methods


# The fair set-up, without the slow iterated forms and the forest.
MODE_METHODS = without(fair("table 4", "controls"), "i-DANN", "i-ADAMENN", "Random forest")
PUBLISHED = as_published("table 4")
NOISE_LDDM = replace(PUBLISHED["LDDM"], sizes=(0.1,))  # on wrong labels, paper 1 sets K = 0.1 n
# Those, and three as paper 1 ran them on wrong labels: LDDM, and two metrics under 1-NN.
NOISE_METHODS = MODE_METHODS | {
    "LDDM, as published": NOISE_LDDM,
    "LFDA, as published": PUBLISHED["LFDA"],
    "LMNN, as published": PUBLISHED["LMNN"],
}


class PurityVote(LDDM):
    """Eq. 9 read as a vote for the focal sample's class alone, which gets the clique's purity."""

    def vote(self, ballots: Any) -> Floats:
        """Eq. 9, with every share but that of the focal sample's own class set to 0."""
        return super().vote(ballots) * np.eye(len(self.classes_))[ballots.label]


# What paper 1 leaves open, decided the other way.
LDDM_CHOICES: Methods = {
    "uncovered queries: widen": changed(PUBLISHED["LDDM"], uncovered="widen"),
    "Eq. 9 as purity": replace(PUBLISHED["LDDM"], estimator=PurityVote(uncovered="nearest")),
}


# Each contradicts paper 1's text, so none enters an answer.
ABLATIONS: dict[str, list[float]] = {
    "drop_energy": [0.5, 0.95, 1.0],
    "beta": [0.0, 0.5, 2.0],
    "k1": [0.03, 0.5],
    "k2": [0.02, 0.4],
    "K": [0.02, 0.6],
}

MULTIML_CHOICES: dict[str, dict[str, Any]] = {
    "largest weight decides": {"combine": "max"},
    "divergence as printed": {"direction": "printed"},
    "margin ρ = 0.1": {"rho": 0.1},
    "margin ρ = 1": {"rho": 1.0},
    "nearest centre (a departure)": {"voter": "centre"},
}
