"""The benchmark's splits, its like care, and a reader's method on it."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import ParameterGrid

from lddmkit.experiments import contest
from lddmkit.experiments.benchmark import CONTESTANTS, SIZES, benchmark_splits
from lddmlib import LFDA
from lddmlib.datasets import load_benchmark


@pytest.mark.parametrize(("name", "n_turns"), [("vowel", 2), ("house-votes", 3), ("teaching", 5)])
def test_no_group_is_on_both_sides_and_no_row_is_tested_twice(name, n_turns):
    X, _, groups = load_benchmark(name)
    group_of = dict(zip(map(tuple, X), groups, strict=True))
    tested = []
    for _, _, split in benchmark_splits(name):
        train, validation, test = ({group_of[tuple(row)] for row in part.X} for part in split)
        assert not (train & validation or train & test or validation & test)
        assert sum(len(part.y) for part in split) == len(X)
        tested.append(test)
    assert len(tested) == n_turns
    assert len(set.union(*tested)) == sum(map(len, tested))


def test_every_vote_has_the_same_sizes_and_no_method_more_than_four_fits():
    for name, method in CONTESTANTS.items():
        votes = hasattr(method.estimator, "predict_proba_by_size") or not hasattr(method.estimator, "predict")
        assert (method.sizes == SIZES) == (votes and name != "kNN"), name
        assert len(ParameterGrid(method.grid)) <= 4


def test_a_transformer_with_the_rivals_grid_gets_its_stored_rows():
    mine = {"mine": (LFDA(), CONTESTANTS["LFDA"].grid)}
    result = contest(mine, sets="benchmark", repeats=1, rivals=["LFDA"], jobs=1, progress=False)
    rows = result.rows.pivot(index="dataset", columns="method", values=["accuracy", "chosen"])
    assert len(rows) >= 35
    pd.testing.assert_frame_equal(rows.xs("mine", axis=1, level=1), rows.xs("LFDA", axis=1, level=1))
    assert np.ptp(rows.accuracy.mine) > 10


def test_the_caption_says_that_tables_differ_in_their_folds():
    result = contest({}, sets="benchmark", rivals=["k-NN", "SVM"], jobs=1, progress=False)
    assert "over up to 5 folds" in result.to_latex()


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"repeats": 0}, "repeats"), ({"seed": -1}, "seed"), ({"y": [0, 1]}, "both X and y")],
)
def test_bad_arguments_of_the_splits_are_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        benchmark_splits("vowel", **options)
