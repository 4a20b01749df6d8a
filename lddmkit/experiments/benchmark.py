"""The benchmark: do several metrics beat one, on tables that neither paper used?

The tables, grids, pairs and rules were committed before the first run. docs/benchmark.md lists every later change.
The grids were chosen by judgement. Only the repair of LDDM was chosen by a trial, on the papers' own sets.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product, repeat
from typing import Any

import numpy as np

from lddmkit.experiments.arms import Arm
from lddmkit.experiments.repairs import ShrunkAndWeighted, ShrunkDirections, WeightedVote
from lddmkit.experiments.runner import Tasks
from lddmkit.experiments.setups import Methods, changed
from lddmkit.experiments.splits import Part, Split, Splits, cut, seed_for, table_to_split
from lddmkit.folds import deal_groups
from lddmkit.methods import METHODS, Method
from lddmlib import LDDM
from lddmlib.datasets import BENCHMARK, load_benchmark
from lddmlib.lddm.ensemble import K_SHARES
from lddmlib.validation import check_count

SIZES = (3, 1, 5, 10, 0.03, 0.1, 0.2, 0.3)  # every vote chooses from these; a float is a share of the rows
ENOUGH_TESTS = 250  # rows of one table; more would narrow no interval over the tables by much
SHRINKAGES = {"shrinkage": ["auto", 0.2, 0.5, 0.9]}
MULTIML = [
    {"direction": ["cited", "printed"]},
    {"direction": ["cited", "printed"], "rho": [1.0], "shrinkage": [0.5]},
]
LVQ = {"prototypes_per_class": [1, 3], "regularisation": [0.1, 0.01]}
UNCOVERED = {"uncovered": ["nearest", "widen"]}


def _voting(name: str, grid: Any, **settings: Any) -> Method:
    """A method that chooses the size of its vote from the one list."""
    return replace(changed(METHODS[name], **settings), grid=grid, sizes=SIZES)


# Whatever has something to set gets four fits. The two methods of a pair get the same, where they can.
CONTESTANTS: Methods = {
    "kNN": METHODS["kNN"],
    "k-NN": _voting("k-NN", {}),
    "LDA": _voting("LDA", SHRINKAGES),
    "Xing": _voting("Xing", SHRINKAGES),
    "ITML": _voting("ITML", {"gamma": [1.0, 0.1], "shrinkage": ["auto", 0.5]}),
    # NCA starts from the principal axes, so that its leading columns matter most.
    "NCA": _voting("NCA", {"max_iter": [50, 20, 8, 3]}, init="pca"),
    "LFDA": _voting("LFDA", {"n_neighbors": [7, 30], "shrinkage": ["auto", 0.5]}),
    "LMNN": _voting("LMNN", {"n_neighbors": [3, 7], "shrinkage": ["auto", 0.5]}),
    "mLMNN": _voting(
        "mLMNN",
        [
            {"n_neighbors": [k], "start__n_neighbors": [k], "shrinkage": [s], "start__shrinkage": [s]}
            for k, s in product([3, 7], ["auto", 0.5])
        ],
    ),
    "DANN": _voting("DANN", {"diagonal": [False, True], "neighborhood_size": [None, 0.6]}),
    "ADAMENN": _voting("ADAMENN", {"gain": [5.0, 2.0, 10.0, 20.0]}),
    "GMLVQ": replace(METHODS["GMLVQ"], grid=LVQ),
    "LGMLVQ": replace(METHODS["LGMLVQ"], grid=LVQ),
    "Multi-ML, base metric": replace(
        _voting("Multi-ML", MULTIML, max_submetrics=0), summary="Multi-ML's first metric alone."
    ),
    "Multi-ML": _voting("Multi-ML", MULTIML),
    "LDDM, no metric": _voting("LDDM, no metric", UNCOVERED),  # the vicinity means nothing to it
    "LDDM": _voting("LDDM", UNCOVERED | {"k1": [None, 0.03]}),
    "LDDMPlus": METHODS["LDDMPlus"],  # it tunes itself, on the training rows
    "Logistic regression": replace(
        METHODS["Logistic regression"], grid={"C": [1, 0.1, 10, 0.01]}, exact=False
    ),
    "SVM": replace(METHODS["SVM"], grid=[{"C": [1, 10, 100]}, {"C": [10], "gamma": [0.01]}]),
    "Random forest": replace(
        METHODS["Random forest"], grid={"max_features": ["sqrt", 0.5], "min_samples_leaf": [1, 3]}
    ),
}

# Each method with several metrics, and its nearest relative with one or none.
PAIRS = {
    "mLMNN": "LMNN",
    "LGMLVQ": "GMLVQ",
    "DANN": "LDA",
    "Multi-ML": "Multi-ML, base metric",
    "LDDM": "LDDM, no metric",
}


def _step(kind: type[LDDM], sizes: Sequence[float] = SIZES, **settings: Any) -> Method:
    """A version of LDDM, with the paper's rule for uncovered queries."""
    return Method(kind(uncovered="nearest", **settings), sizes=sizes)


# LDDM with the paper's settings, changed one thing at a time. Each gets one fit, and chooses only its K.
STEPS: Methods = {
    "no metric, paper's K": _step(LDDM, K_SHARES, drop_energy=None),
    "dropped, paper's K": _step(LDDM, K_SHARES),
    "no metric, weighted, paper's K": _step(WeightedVote, K_SHARES, drop_energy=None),
    "no metric": _step(LDDM, drop_energy=None),
    "dropped": _step(LDDM),
    "shrunk": _step(ShrunkDirections),
    "no metric, weighted": _step(WeightedVote, drop_energy=None),
    "dropped, weighted": _step(WeightedVote),
    "shrunk, weighted": _step(ShrunkAndWeighted),
}
# The paper prints one direction of its divergence, and cites solutions of the other. Here each meets its own base.
DIRECTIONS: Methods = {
    f"{direction}, {part}": _voting("Multi-ML", {}, direction=direction, max_submetrics=most)
    for direction, (part, most) in product(["cited", "printed"], {"whole": None, "base": 0}.items())
}
# LDDMPlus, before it has all its parts.
BUILD_UP: Methods = {
    "learned weights": changed(METHODS["LDDMPlus"], n_steps=0, locality=0, views="rotated"),
    "global metric": changed(METHODS["LDDMPlus"], locality=0, views="rotated"),
    "second view": changed(METHODS["LDDMPlus"], locality=0),
}


def benchmark_splits(
    name: str, X: Any = None, y: Any = None, *, repeats: int | None = None, seed: int = 0
) -> Splits:
    """Yield the `setting`, the `fold` and the very `Split` of each of the benchmark's rows, with the features unscaled.

    The rows are dealt into five folds, with the classes in proportion. Copies of a row, and the rows of a
    known subject, stay together. One fold tests, the next validates, and the other three train. The folds
    test in turn, until about 250 rows have been tested or all five have had a turn.

    Parameters
    ----------
    name : str
        A table of `lddmlib.datasets`, or the name of your own. It has a part in seeding the folds.
    X, y : array-like, optional
        Your own features and classes. By default the named table is loaded.
    repeats : int, optional
        Fewer turns than that.
    seed : int, default=0
        The seed of the run. The reference run has 0.

    Examples
    --------
    >>> setting, fold, (train, validation, test) = next(benchmark_splits("vehicle"))
    >>> setting, fold, len(train.y), len(validation.y), len(test.y)
    ('60%', 0, 419, 140, 141)
    """
    if X is None and y is None and name in BENCHMARK:
        X, y, groups = load_benchmark(name)
    else:
        X, y = table_to_split(name, X, y)
        groups = np.unique(X, axis=0, return_inverse=True)[1]
    turns = _rotations(X, y, groups, 5, seed_for(check_count("seed", seed, 0), name))
    most = 5 if repeats is None else check_count("repeats", repeats)
    n_turns = min(math.ceil(5 * ENOUGH_TESTS / len(y)), most)
    return zip(repeat("60%"), range(n_turns), turns, strict=False)


def _rotations(X: Any, y: Any, groups: Any, n_folds: int, seed: int) -> Iterator[Split]:
    """Each fold tests in turn. The next one validates, and the rest train."""
    folds = deal_groups(y, np.unique(groups, return_inverse=True)[1], n_folds, seed)
    for turn in range(n_folds):
        place = (folds - turn) % n_folds
        yield cut(X, y, place > 1, place == 1, place == 0)


def benchmark_rows(tables: Sequence[str], sizes: Sequence[int], seed: int) -> Tasks:
    """The pairs, the steps and three yardsticks, on ever more of a table's rows. The same 500 rows always test."""
    methods = {name: CONTESTANTS[name] for name in (*PAIRS.values(), *PAIRS, "k-NN", "SVM", "Random forest")}
    methods |= STEPS
    # With thousands of rows, the global form wants more prototypes than its usual grid has. The local one does not.
    more = {"GMLVQ": replace(methods["GMLVQ"], grid=LVQ | {"prototypes_per_class": [3, 10]})}
    for name, n in product(tables, sizes):
        (X, y), validation, test = next(_rotations(*load_benchmark(name, 4000), 8, seed_for(seed, name)))
        split = Split(Part(X[:n], y[:n]), validation, test)
        yield from Arm(methods | more if n > 1000 else methods).tasks(name, [(str(n), 0, split)], seed)
