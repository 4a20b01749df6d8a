"""The experiments on the papers' own sets. Most are a list of arms, and the rest a function that lists tasks."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from lddmkit.experiments import setups
from lddmkit.experiments.arms import Arm, on_sets
from lddmkit.experiments.generators import mislabel
from lddmkit.experiments.runner import Tasks
from lddmkit.experiments.setups import Methods, as_published, changed, fair, without
from lddmkit.experiments.splits import Part, Split, paper_splits, seed_for
from lddmkit.methods import METHODS, Method
from lddmlib.datasets import load
from lddmlib.datasets.uci import car_coded

Sets = Sequence[str]
published_folds = partial(paper_splits, stratified=False)
paper_2_splits = partial(paper_splits, paper=2)


def uci_published(sets: Sets, repeats: int, seed: int) -> Tasks:
    """Paper 1's Tables 4 and 5, on raw features. LDDM also runs on standardised ones."""
    for name in sets:
        methods = as_published("table 4", "table 5", n_classes=len(set(load(name)[1])))
        arms = [Arm(methods, "raw"), Arm(as_published("LDDM"))]
        yield from on_sets(arms, published_folds, [name], repeats, seed)


def uci(sets: Sets, repeats: int, seed: int) -> Tasks:
    """Table 4's methods and the controls, in the fair set-up. `contest` also reads the rows on raw features."""
    scaled = Arm(fair("kNN", "table 4", "controls"))
    raw = Arm(without(scaled.methods, "Random forest"), "raw")  # a forest ignores the features' scales
    for name in sets:
        # Waveform costs as much as the rest together. Its features share one scale, and its folds are large.
        arms, turns = ([scaled], min(repeats, 3)) if name == "waveform" else ([scaled, raw], repeats)
        yield from on_sets(arms, paper_splits, [name], turns, seed)


# LDDM as published, with one open choice made the other way.
CHOICES = [
    Arm({"LDDM": method}, columns={"setup": "as published", "choice": choice})
    for choice, method in setups.LDDM_CHOICES.items()
]


def _ablated(parameter: str, value: float) -> Method:
    """LDDM in the fair set-up, with one of the paper's settings changed. A K that is set is not also chosen."""
    method = changed(METHODS["LDDM"], **{parameter: value})
    return replace(method, sizes=()) if parameter == "K" else method


ABLATIONS = [
    Arm({"LDDM": _ablated(parameter, value)}, columns={"parameter": parameter, "value": value})
    for parameter, values in setups.ABLATIONS.items()
    for value in values
]


def car_codings(repeats: int, seed: int) -> Tasks:
    """1-NN and LDDM as published, with car's categories turned into numbers in two other ways."""
    X, y = load("car")
    for coding in "alphabetical", "one column each":
        columns = {"choice": coding}
        arms = [Arm(as_published("kNN"), "raw", columns), Arm(as_published("LDDM"), columns=columns)]
        yield from on_sets(
            arms, partial(published_folds, X=car_coded(X, coding), y=y), ["car"], repeats, seed
        )


def ionosphere_mixup(repeats: int, seed: int) -> Tasks:
    """The table that a loader sees if it takes the first column, not the last, for the label."""
    X, y = load("ionosphere")
    splits = published_folds("ionosphere", np.c_[X[:, 1:], y == y[0]], X[:, 0], repeats=repeats, seed=seed)
    return Arm(as_published("table 4", "table 5"), "raw").tasks("ionosphere", splits, seed)


def noise_real(sets: Sets, repeats: int, seed: int) -> Tasks:
    """The fair set-up at 80%, with a quarter of the training and validation labels wrong."""
    for name in sets:
        for setting, fold, (train, validation, test) in paper_splits(name, repeats=repeats, seed=seed):
            if setting == "80%":
                rng = np.random.default_rng(seed_for(seed, "mislabel", name, fold))
                X, y = (np.concatenate(both) for both in zip(train, validation, strict=True))
                wrong = np.split(mislabel(X, y, "at random", rng), [len(train.y)])
                split = Split(Part(train.X, wrong[0]), Part(validation.X, wrong[1]), test)
                yield from Arm(setups.NOISE_METHODS).tasks(name, [(setting, fold, split)], seed)


def _with_base(**settings: object) -> Methods:
    """Multi-ML with these settings, and its base metric alone."""
    whole = changed(METHODS["Multi-ML"], **settings)
    return {"Multi-ML": whole, "base metric": changed(whole, max_submetrics=0)}


# Paper 2's Table 1, with a second reading of its "Mahalanobis".
_TABLE_1 = as_published("paper 2")
_NOT_INVERTED = changed(_TABLE_1["Mahalanobis"], invert=False)
MULTIML_PUBLISHED = [Arm(_TABLE_1 | {"Covariance, not inverted": _NOT_INVERTED}, "raw")]
# The same methods in the fair set-up. `contest` reads the raw rows too.
MULTIML = [Arm(fair("paper 2") | _with_base(), scaling) for scaling in ("standardised", "raw")]
# One open choice made another way.
MULTIML_CHOICES = [
    Arm(_with_base(**settings), "raw", {"choice": choice})
    for choice, settings in setups.MULTIML_CHOICES.items()
]
