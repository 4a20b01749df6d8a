import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.covariance import ledoit_wolf_shrinkage
from sklearn.datasets import make_blobs

from lddmlib.multiml import _whitener, reference
from lddmlib.multiml.burg import project
from lddmlib.multiml.estimator import MultiML

X, y = make_blobs(200, n_features=4, centers=3, cluster_std=4.0, random_state=0)
X, y, QUERIES = X[:140], y[:140], X[140:]
CENTRES = np.array([X[y == c].mean(axis=0) for c in range(3)])
ROWS = np.arange(len(X))


def to_centres(P, points=X):
    return cdist(points, CENTRES, "mahalanobis", VI=P) ** 2


def rivals(P):
    return np.where(np.eye(3)[y] == 1, np.inf, to_centres(P)).argmin(axis=1)


@pytest.mark.parametrize("direction", ["cited", "printed"])
def test_base_metric_meets_equation_6(direction):
    model = MultiML(shrinkage=0, lower=1.2, direction=direction).fit(X, y)
    prior = np.linalg.inv(np.cov(X.T, bias=True))
    for columns, limit, multiple in [(y, model.u_, 0.8), (rivals(prior), model.l_, 1.2)]:
        assert limit == pytest.approx(multiple * to_centres(prior)[ROWS, columns].mean(), rel=1e-4)
        assert to_centres(model.metrics_[0])[ROWS, columns].mean() == pytest.approx(limit)


@pytest.mark.parametrize("direction", ["cited", "printed"])
def test_metrics_and_vote_equal_the_literal_reference(direction):
    rows, queries = X[:60, :3], QUERIES[:, :3]
    model = MultiML(shrinkage=0, lower=1.0, direction=direction).fit(rows, y[:60])
    metrics = reference.train(rows, y[:60], model.u_, model.l_, model.rho_, direction)
    assert len(metrics) > 2
    assert_allclose(model.metrics_, np.linalg.inv(metrics), atol=1e-5 * model.metrics_.max())
    assert_allclose(
        model.predict_proba(queries), reference.predict_proba(rows, y[:60], metrics, queries), atol=1e-4
    )


@pytest.mark.parametrize("settings", [{}, {"direction": "printed"}, {"lower": 0.9, "upper": 1, "rho": 0.6}])
def test_a_wide_table_gets_the_same_model_in_the_span_of_its_rows(settings, monkeypatch):
    rng = np.random.default_rng(0)
    rows = X[:50] @ rng.normal(size=(4, 110)) + 8 * rng.normal(size=(50, 110))
    rows[:, 5] = 0.1
    settings = {"shrinkage": "ledoit-wolf", **settings}
    rotated = MultiML(**settings).fit(rows[:30], y[:30])
    monkeypatch.setattr(_whitener, "is_wide", lambda X: False)
    full = MultiML(**settings).fit(rows[:30], y[:30])
    assert_allclose(rotated.metrics_, full.metrics_, atol=1e-6 * full.metrics_.max())
    assert_allclose(rotated.confidence(rows[30:]), full.confidence(rows[30:]), rtol=1e-5)
    assert_allclose(rotated.predict_proba(rows[30:]), full.predict_proba(rows[30:]), atol=1e-6)


@pytest.mark.parametrize(("d", "least"), [(4, 0), (14, 0.09), (28, 0.36), (50, 1)])
def test_shrinkage_is_ledoit_and_wolfs_until_rows_are_few(d, least):
    rows = X @ np.random.default_rng(0).normal(size=(4, d))
    estimate = ledoit_wolf_shrinkage(rows / rows.std(axis=0))
    assert MultiML(shrinkage="ledoit-wolf").fit(rows, y).shrinkage_ == pytest.approx(estimate)
    assert MultiML().fit(rows, y).shrinkage_ == pytest.approx(max(estimate, least))


def test_limits_that_already_hold_leave_the_inverse_covariance():
    model = MultiML(shrinkage=0, upper=2, lower=0.5, max_submetrics=0).fit(X, y)
    assert_allclose(model.metrics_, [np.linalg.inv(np.cov(X.T, bias=True))], rtol=1e-4)


@pytest.mark.parametrize("direction", ["cited", "printed"])
def test_each_submetric_is_the_base_metric_projected_on_equation_4(direction):
    model = MultiML(direction=direction).fit(X, y)
    base, *submetrics = model.metrics_
    assert len(submetrics) >= 2
    for P, rows in zip(submetrics, model.uncertain_sets_, strict=False):
        own, rival = (X - CENTRES[y])[rows], (X - CENTRES[rivals(base)])[rows]
        C = own.T @ own - rival.T @ rival
        assert np.trace(P @ C) == pytest.approx(-model.rho_ * len(rows))
        assert_allclose(P, project(base, (C, -model.rho_ * len(rows)), direction), rtol=1e-6, atol=1e-9)


def test_uncertain_sets_follow_definition_2_and_shrink():
    model = MultiML().fit(X, y)
    uncertain = np.ones(len(X), dtype=bool)
    for P, rows in zip(model.metrics_, model.uncertain_sets_, strict=True):
        uncertain &= to_centres(P)[ROWS, rivals(P)] - to_centres(P)[ROWS, y] < model.rho_ * 0.99999
        assert_array_equal(rows, np.flatnonzero(uncertain))
    assert np.all(np.diff([len(rows) for rows in model.uncertain_sets_]) < 0)


@pytest.mark.parametrize("most", [0, 1])
def test_max_submetrics_cuts_the_same_sequence_short(most):
    assert_allclose(MultiML(max_submetrics=most).fit(X, y).metrics_, MultiML().fit(X, y).metrics_[: most + 1])


@pytest.mark.parametrize("voter", ["neighbour", "centre"])
@pytest.mark.parametrize("combine", ["mean", "max"])
def test_vote_is_equations_8_and_9(voter, combine):
    model = MultiML(voter=voter, combine=combine).fit(X, y)
    points, labels = (X, y) if voter == "neighbour" else (CENTRES, np.arange(3))
    ranked = np.sqrt([np.sort(to_centres(P, QUERIES)) for P in model.metrics_])
    weights = -np.log(ranked[..., 0] / ranked[..., 1]).T
    votes = np.array(
        [labels[cdist(QUERIES, points, "mahalanobis", VI=P).argmin(axis=1)] for P in model.metrics_]
    ).T
    assert_allclose(model.confidence(QUERIES), weights)
    assert_array_equal(model.votes(QUERIES), votes)
    if combine == "max":
        weights = weights == weights.max(axis=1, keepdims=True)
    expected = [np.bincount(v, w, minlength=3) / w.sum() for v, w in zip(votes, weights, strict=True)]
    assert_allclose(model.predict_proba(QUERIES), expected, atol=1e-9)


def test_queries_on_a_centre_and_midway_between_two():
    model = MultiML().fit([[-3, 1], [-1, -1], [0.5, 0], [3.5, 0]], list("aabb"))
    assert_array_equal(model.confidence([[0, 0]]), 0)
    assert model.predict([[-2, 0], [0, 0]]).tolist() == ["a", "b"]


def test_units_of_the_features_do_not_matter():
    units = np.array([1e-4, 1, 30, 1e5])
    rescaled = MultiML().fit(X * units, y).predict_proba(QUERIES * units)
    assert_allclose(rescaled, MultiML().fit(X, y).predict_proba(QUERIES), atol=1e-6)


def test_a_lower_limit_out_of_reach_is_refused_and_auto_stays_within_reach():
    noise = np.random.default_rng(0).normal(size=X.shape)
    with pytest.raises(ValueError, match=r"lower must be below ([\d.]+)") as refusal:
        MultiML(lower=1.6).fit(noise, y)
    limit = float(str(refusal.value).split("below ")[1].split(";")[0])
    assert MultiML().fit(noise, y).lower_ == pytest.approx((0.8 + limit) / 2, rel=1e-3)
    assert np.isfinite(MultiML(lower=0.999 * limit).fit(noise, y).metrics_).all()


@pytest.mark.parametrize("name", MultiML().get_params())
@pytest.mark.parametrize("value", [-1, "nonsense"])
def test_bad_settings_are_named(name, value):
    with pytest.raises(ValueError, match=name):
        MultiML(**{name: value}).fit(X, y)


def test_classes_that_share_a_centre_get_no_submetric():
    corners = np.array([[1, 1], [-1, -1], [1, -1], [-1, 1]]) * 0.1 + 0.7
    model = MultiML().fit(corners, [0, 0, 1, 1])
    assert len(model.metrics_) == 1
    assert_array_equal(model.predict(corners), [0, 0, 1, 1])


def test_classes_ten_million_deviations_apart():
    rows = X + 1e7 * np.eye(3, 4)[y]
    model = MultiML().fit(rows, y)
    offsets = rows - model.centres_[y]
    assert np.sum(offsets @ model.metrics_[0] * offsets) / len(X) <= model.u_ * (1 + 1e-6)
    assert model.score(rows, y) == 1
