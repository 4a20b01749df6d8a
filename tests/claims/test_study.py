"""A reading's table holds what its answers say, and the committed verdicts follow from the committed rows."""

from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lddmkit.analysis import cell_means
from lddmkit.choices import FITTED_MULTIMODAL_GAP, FITTED_NOISY_GAP
from lddmkit.claims import Study, claims_table, generator_misses, readme
from lddmkit.claims.printed import as_printed
from lddmkit.experiments import Run, paper_splits, ten_fold
from lddmkit.experiments.units import seed_for
from lddmlib import DANN, LDDM, MultiML
from lddmlib._files import bundled
from lddmlib.datasets import load
from lddmlib.datasets.uci import car_coded

rows = cache(partial(Run().rows, check=False))
STUDY = Study(rows)


def table_for(source, wanted):
    return next(table for answers, table in STUDY.readings(source, list(wanted)) if answers == wanted)


def test_the_first_reading_is_our_table_4():
    table = table_for("table 4", {})
    np.testing.assert_allclose(table, cell_means(rows("uci"))[table.columns])


def test_printed_rivals_meet_our_lddm():
    table, printed = table_for("contests", {"rivals": "as printed"}).sort_index(), as_printed("table 4")
    pd.testing.assert_frame_equal(table.drop(columns="LDDM"), printed.drop(columns="LDDM"))
    np.testing.assert_allclose(table.LDDM, cell_means(rows("uci")).LDDM[table.index])


def test_a_far_reading_of_paper_1_equals_a_run_by_hand():
    wanted = {
        "directions kept": "non-positive",
        "uncovered query": "K widened",
        "folds": "plain",
        "deal": "second",
        "rivals": "as described",
    }
    seed, found = seed_for(seed_for(0, "plain", "second"), "iris", 0), []
    for rotation in range(10):
        train, validation, test = ten_fold(
            *load("iris"), n_train=1, rotation=rotation, seed=seed, stratified=False
        )
        models = [LDDM(K=K, drop_energy=1.0, uncovered="widen").fit(*train) for K in (0.2, 0.1, 0.3)]
        best = max(models, key=lambda model: model.score(*validation))
        found.append([best.score(*test), DANN(shrinkage=0.0).fit(*train).score(*test)])
    cells = table_for("table 4", wanted).loc[("iris", "10%"), ["LDDM", "DANN"]]
    np.testing.assert_allclose(cells, 100 * np.mean(found, axis=0), atol=1e-3)


def test_a_far_reading_of_paper_2_equals_a_run_by_hand():
    wanted = {
        "voter": "nearest centre",
        "combination": "largest weight",
        "direction": "printed",
        "margin": "1",
    }
    model = MultiML(voter="centre", combine="max", direction="printed", rho=1.0)
    found = [model.fit(*train).score(*test) for _, _, (train, _, test) in paper_splits("liver", paper=2)]
    assert table_for("paper 2", wanted).loc["liver", "Multi-ML"] == pytest.approx(
        100 * np.mean(found), abs=1e-3
    )


def test_cars_codings():
    X, _ = load("car")
    low_in_all = X[(X == 0).all(axis=1)]  # low, low, 2, 2, small, low
    assert car_coded(low_in_all, "alphabetical").tolist() == [[1, 1, 0, 0, 2, 1]]
    columns = car_coded(X, "one column each")
    assert columns.shape == np.unique(columns, axis=0).shape == (1728, 21)
    assert (columns.sum(axis=1) == 6).all()


@pytest.mark.parametrize(
    ("experiment", "gap"), [("multimodal_fit", FITTED_MULTIMODAL_GAP), ("noise_fit", FITTED_NOISY_GAP)]
)
def test_the_fitted_generator_is_the_closest_and_lddm_has_no_say(experiment, gap):
    misses = generator_misses(rows(experiment))
    assert misses.min(axis=1).idxmin().split(",")[0] == f"gap={gap}"
    pd.testing.assert_frame_equal(
        misses, generator_misses(rows(experiment)[~rows(experiment).method.str.startswith("LDDM")])
    )


def test_committed_claims_follow_from_the_committed_rows():
    stored, fresh = pd.read_csv(bundled("results") / "claims.csv", keep_default_na=False), claims_table(STUDY)
    for column in ("claim", "rule", "verdict", "decided_by", "evidence", "readings"):
        assert fresh[column].tolist() == stored[column].tolist()
    assert all((bundled("notebooks") / f"{name}.ipynb").is_file() for name in fresh.notebook)


def test_the_readme_says_what_the_results_say():
    text = (Path(__file__).parents[2] / "README.md").read_text(encoding="utf-8")
    assert readme.BLOCK.search(text)[0] == readme.findings()
