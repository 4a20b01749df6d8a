import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax

from lddmlib import LDDMPlus
from lddmlib.datasets import make_regimes, make_waveform
from lddmlib.plus import regions, selection

X, y = make_regimes(1700, n_regimes=3, seed=7)
TRAIN, TEST = slice(702), slice(702, None)


@pytest.fixture(scope="module")
def model():
    return LDDMPlus().fit(X[TRAIN], y[TRAIN])


def test_regions_beat_one_metric_on_regimes_and_stay_calibrated(model):
    one = LDDMPlus(locality=0).fit(X[TRAIN], y[TRAIN])
    accuracy = model.score(X[TEST], y[TEST])
    assert accuracy > one.score(X[TEST], y[TEST]) + 0.05
    assert model.predict_proba(X[TEST]).max(axis=1).mean() == pytest.approx(accuracy, abs=0.03)
    assert one.locality_ == 0
    assert one.region_shares(X).shape == (len(X), 0)


def test_each_region_stretches_the_pair_that_decides_its_cloud(model):
    shares = model.region_shares(X)
    assert_allclose(shares.sum(axis=1), 1)
    for cloud in range(3):
        weights = model.feature_weights_[1 + shares[cloud::3].sum(axis=0).argmax()]
        assert set(weights.argsort()[-2:]) == {2 * cloud + 2, 2 * cloud + 3}


@pytest.mark.parametrize("settings", [{}, {"locality": 1, "n_focals": 380}])
def test_explanations_sum_exactly_across_regions(model, settings):
    model = LDDMPlus(**settings).fit(X[:400], y[:400]) if settings else model
    assert model.locality_ > 0
    for query in (X[-1], X[-3:].mean(axis=0), 1e6 * X[-1]):  # in a cloud, between them, and far away
        scores = model.explain(query).scores.to_numpy()
        assert_allclose(softmax(scores / model.temperature_), model.predict_proba([query])[0], atol=1e-10)


def test_regions_follow_the_rule_where_there_are_no_clouds():
    rows = np.random.default_rng(0).uniform(-1, 1, (500, 5))
    west = rows[:, 0] < 0
    labels = np.where(west, rows[:, 1] > 0, rows[:, 2] > 0)
    region = LDDMPlus(locality=1, views="rotated").fit(rows, labels).region_shares(rows).argmax(axis=1)
    assert abs(np.corrcoef(region, west)[0, 1]) > 0.8


def test_regions_take_groups_and_ignore_row_order():
    groups = np.arange(450) % 400
    forwards = LDDMPlus(n_steps=1, locality=1, views="axis").fit(X[:450], y[:450], groups)
    backwards = LDDMPlus(n_steps=1, locality=1, views="axis").fit(X[449::-1], y[449::-1], groups[::-1])
    assert forwards.locality_ > 0
    assert_array_equal(forwards.predict_proba(X[TEST]), backwards.predict_proba(X[TEST]))


def test_regions_that_do_not_pay_leave_no_trace():
    rows, labels = make_waveform(450)
    tried, never = (LDDMPlus(locality=share).fit(rows[:400], labels[:400]) for share in (0.5, 0))
    assert tried.region_shares(rows).shape == (450, 0)
    assert_array_equal(tried.predict_proba(rows), never.predict_proba(rows))


def test_constant_features_give_no_regions():
    assert LDDMPlus(n_steps=1, locality=1).fit(np.ones((400, 2)), np.arange(400) % 2).locality_ == 0


def test_the_chart_is_the_ridge_regression_of_each_rows_metric():
    rng = np.random.default_rng(0)
    rows, gradients = rng.normal(size=(50, 3)), rng.normal(size=(50, 2, 3))
    asked = np.array([g.T @ g for g in gradients])
    traces = np.trace(asked, axis1=1, axis2=2)
    asked = asked.reshape(50, 9) / (traces + 0.1 * traces.mean())[:, None]
    centred = rows - rows.mean(axis=0)
    B = np.linalg.lstsq(np.r_[centred, np.sqrt(5) * np.eye(3)], np.r_[asked, np.zeros((3, 9))], rcond=None)[0]
    chart = regions.chart_of_change(rows, gradients)
    assert_allclose(chart @ chart.T, B @ B.T)


def test_a_region_checks_the_global_folds_rows_and_never_learns_from_them():
    subjects, inside = np.arange(4000) % 900, np.arange(4000) % 7 < 2
    for (_, all_held), (learning, held) in zip(
        selection.folds(subjects), selection.folds(subjects, inside, 400), strict=True
    ):
        assert_array_equal(held, all_held[inside[all_held]])
        assert inside[learning].all()
        assert not set(subjects[learning]) & set(subjects[all_held])


def test_regime_tables_follow_their_stated_rule():
    assert_array_equal(y[1::3], X[1::3, 4] * X[1::3, 5] > 0)
    turned, same = make_regimes(1700, n_regimes=3, rotated=True, seed=7)
    assert_array_equal(same, y)
    assert_allclose(turned[:9] @ turned[:9].T, X[:9] @ X[:9].T)
    assert abs(turned - X).mean() > 0.5
    with pytest.raises(ValueError, match="shapes"):
        make_regimes(shapes="circle")
