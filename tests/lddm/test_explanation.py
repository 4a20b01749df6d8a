import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from lddmkit.plots.explanation import plot_explanation, vote_ledger
from lddmkit.plots.names import shorten
from lddmlib import LDDM, LDDMPlus
from lddmlib.datasets import load
from lddmlib.explanation import weigh_features

X, y = load("iris", as_frame=True)
either = pytest.mark.parametrize("method", [LDDM, LDDMPlus])


def regions(n, seed):
    """In the west only "a" decides the class, and in the east only "b"."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.uniform(-1, 1, (n, 5)), columns=["east", "a", "b", "noise 1", "noise 2"])
    table["east"] += np.sign(table["east"])
    return table, np.where(table["east"] < 0, table["a"] > 0, table["b"] > 0)


@either
@pytest.mark.parametrize("n_focals", [None, 40])
def test_votes_and_baseline_add_up_to_the_prediction(method, n_focals):
    model = method(n_focals=n_focals).fit(X, y)
    queries = pd.concat([X.iloc[::25] + 0.03, X.iloc[:1] * 100])
    for place, proba in enumerate(model.predict_proba(queries)):
        explanation = model.explain(queries.iloc[place])
        scores = (explanation.baseline + explanation.votes.sum()).to_numpy()
        assert_allclose(scores if method is LDDM else softmax(scores / model.temperature_), proba, atol=1e-12)
        assert explanation.prediction == model.classes_[proba.argmax()]
        assert set(explanation.votes.index) <= set(model.focal_indices_)
        assert_array_equal(explanation.labels, y.iloc[explanation.votes.index])


@either
def test_a_mislabelled_neighbour_is_the_strongest_voter_for_its_class(method):
    rows = np.r_[np.linspace(0, 1, 30), np.linspace(3, 4, 30)][:, None]
    labels = np.where((rows[:, 0] > 2) | (np.arange(60) == 12), "b", "a")
    votes = method().fit(rows, labels).explain(rows[12]).votes
    assert (votes["b"] - votes["a"]).idxmax() == 12


@either
def test_features_follow_the_region(method):
    model, queries = method().fit(*regions(500, seed=0)), regions(30, seed=1)[0]
    shares = pd.DataFrame([model.explain(query).features for _, query in queries.iterrows()])
    assert_allclose(shares.sum(axis=1), 1)
    assert np.mean(shares.idxmax(axis=1) == np.where(queries["east"] < 0, "a", "b")) >= 0.9


@either
def test_a_constant_feature_gets_no_share(method):
    rows = np.column_stack([X, np.full(len(X), 7.0)])
    features = method().fit(rows, y).explain(rows[70]).features
    assert features["x4"] == pytest.approx(0, abs=1e-12)
    assert features.is_monotonic_decreasing


@either
def test_more_than_one_query_is_refused(method):
    with pytest.raises(ValueError, match="one query"):
        method().fit(X, y).explain(X.iloc[:2])


def test_a_query_that_no_vicinity_covers_has_no_voters_and_still_plots():
    explanation = LDDM(drop_energy=None, uncovered="nearest").fit(X, y).explain(X.iloc[149] * 100)
    assert explanation.votes.empty
    assert explanation.features.sum() == 0
    plot_explanation(explanation).savefig(io.BytesIO())


@either
def test_the_plot_shows_the_shares_and_keeps_names_as_text(method):
    table = X.set_axis([r"$\nonsense{$", "cost in $ (US$)", "a_b^c", "d"], axis=1)
    explanation = method().fit(table, r"$\oops{ " + y.astype(str) + "$").explain(table.iloc[70])
    canvas = plot_explanation(explanation)
    canvas.savefig(io.BytesIO())  # as mathematics, these names would not parse
    panel = canvas.axes[2]
    assert [label.get_text() for label in panel.get_yticklabels()] == list(explanation.features.index)
    assert_allclose([bar.get_width() for bar in panel.patches], 100 * explanation.features)


@either
def test_the_evidence_shown_has_both_sides_and_adds_up(method):
    model = method().fit(X, y)
    for place in (70, 77, 133):
        explanation = model.explain(X.iloc[place])
        ledger = vote_ledger(explanation)
        first, second = np.sort(explanation.scores)[:-3:-1]
        assert ledger["end"].iloc[-1] == pytest.approx(first - second)
        shown = ledger["text"].str.replace("−", "-").astype(float)
        assert shown.iloc[:-1].sum() == pytest.approx(shown.iloc[-1])
        assert {"for", "against"} <= set(ledger["side"])
        assert ledger["label"].iloc[1].startswith(f"row {explanation.margins.idxmax()} ")


class Additive:
    classes_ = np.array(["no", "yes"])

    def predict_proba(self, rows):
        yes = 0.5 + np.asarray(rows) @ [0.2, -0.1, 0]
        return np.column_stack([1 - yes, yes])

    def predict(self, rows):
        return self.classes_[self.predict_proba(rows).argmax(axis=1)]


def test_effects_on_an_additive_model_are_its_terms():
    background = np.random.default_rng(0).uniform(-1, 1, (40, 3))
    effects = weigh_features(Additive(), [1, 0.9, 5], background)
    assert effects.prediction == "yes"
    terms = ([1, 0.9, 5] - background.mean(axis=0)) * [0.2, -0.1, 0]
    assert_allclose(effects.changes[["x0", "x1", "x2"]], terms, atol=1e-12)
    with pytest.raises(ValueError, match="one row"):
        weigh_features(Additive(), background[:2], background)


@pytest.mark.parametrize("method", [LDDMPlus, LogisticRegression])
def test_effects_add_up_and_point_the_right_way(method):
    table = regions(200, seed=0)[0][["a", "b", "noise 1"]]
    model = method().fit(table, table["a"] > table["b"])
    query = pd.Series({"noise 1": 0.0, "b": 0.5, "a": 0.9})
    effects = weigh_features(model, query, table)
    assert effects.probability == pytest.approx(model.predict_proba(query[table.columns].to_frame().T).max())
    assert effects.changes["a"] > 0.1 > abs(effects.changes["noise 1"])
    assert effects.changes["b"] < 0


@pytest.mark.parametrize("middles", [["with", "without"], ["1 " + "x" * 40 + end for end in "ab"] + ["2"]])
def test_long_names_stay_apart(middles):
    labels = shorten([f"Sent home from the ward {middle} a nurse to call daily" for middle in middles], 20)
    assert len(set(labels)) == len(middles)
    assert max(map(len, labels)) <= 24
