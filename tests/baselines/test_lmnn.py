"""LMNN and its multi-metric form, against the loss written out with a dense n × k × n array."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import approx_fprime, linprog
from scipy.sparse import coo_array, eye_array, hstack
from scipy.spatial.distance import cdist
from scipy.stats import ortho_group
from sklearn.frozen import FrozenEstimator

from lddmlib import KNN, LMNN, MultiMetricLMNN
from lddmlib.baselines._linear import row_order
from lddmlib.baselines._margin import (
    Problem,
    find_impostors,
    margin_loss,
    minimise,
    target_weights,
    whitened_problem,
)

rng = np.random.default_rng(0)
y = np.repeat([0, 1, 2, 3], [25, 20, 2, 1])
X = (rng.normal(size=(48, 3)) + 2 * np.eye(4, 3)[y]) * [1, 3, 0.5]
X -= X.mean(axis=0)
QUERIES = 2 * rng.normal(size=(60, 3))
APART = np.where((y[:, None] == y) & ~np.eye(48, dtype=bool), cdist(X, X), np.inf)
TARGETS = np.where(np.sort(APART)[:, :3] < np.inf, np.argsort(APART)[:, :3], np.arange(48)[:, None])
REAL = np.arange(48)[:, None] != TARGETS
TRIPLES = REAL[:, :, None] & (y[:, None] != y)[:, None, :]
GROUPINGS = {"one": np.zeros(48, dtype=int), "by class": y, "across classes": np.arange(48) % 2}
each_grouping = pytest.mark.parametrize("groups", GROUPINGS.values(), ids=GROUPINGS)


def distances(metrics, groups, queries=X):
    deltas = queries[:, None] - X
    return np.einsum("ija,jab,ijb->ij", deltas, metrics[groups], deltas)


def dense_loss(metrics, groups=GROUPINGS["one"], push=0.5):
    D = distances(metrics, groups)
    to_targets = np.take_along_axis(D, TARGETS, axis=1)
    hinges = np.maximum(1 + to_targets[:, :, None] - D[:, None, :], 0)
    return (1 - push) * to_targets.sum() + push * hinges[TRIPLES].sum()


def problem_of(groups, push=0.5, rows=X, labels=y, k=3):
    """For rows that are all distinct, with no shrinkage."""
    ones, d = np.ones(len(rows), dtype=int), rows.shape[1]
    targets = target_weights(rows, labels, k, np.arange(len(rows)), ones)
    return Problem(rows, labels, ones, groups, targets, push, 1 - push, np.zeros((d, d)))


def loss(maps, groups=GROUPINGS["one"], push=0.5, width=0.0):
    problem = problem_of(groups, push)
    return margin_loss(maps, problem, find_impostors(maps, problem), width)


def random_maps(groups):
    return 0.6 * np.random.default_rng(1).normal(size=(groups.max() + 1, 3, 3))


def metric(model):
    return (model.components_.T @ model.components_)[None]


@pytest.mark.parametrize("shrinkage", [0.0, 0.4])
def test_tied_targets_share_and_copies_count_in_the_loss_and_its_gradient(shrinkage):
    rng = np.random.default_rng(0)
    rows, labels = rng.integers(3, size=(50, 3)).astype(float), np.arange(50) % 2
    order = row_order(rows, labels)
    rows, labels = rows[order] - rows.mean(axis=0), labels[order]
    apart = np.where(
        (labels[:, None] == labels) & ~np.eye(50, dtype=bool), cdist(rows, rows).round(9), np.inf
    )
    third = np.sort(apart)[:, [2]]
    inside, tied = apart < third, apart == third
    shares = inside + tied * (3 - inside.sum(axis=1, keepdims=True)) / tied.sum(axis=1, keepdims=True)
    problem, W = whitened_problem(rows, rows, labels, 3, 0.3, shrinkage)

    def literal(flat):
        L = flat.reshape(3, 3) @ W
        D = cdist(rows @ L.T, rows @ L.T, "sqeuclidean")
        hinges = np.maximum(1 + D[:, :, None] - D[:, None], 0) * (labels[:, None] != labels)[:, None]
        on_a_sphere = np.sum(shares * cdist(rows, rows, "sqeuclidean")) * np.sum(L**2) / 3
        pull = (1 - shrinkage) * np.sum(shares * D) + shrinkage * on_a_sphere
        return 0.7 * pull + 0.3 * np.sum(shares[:, :, None] * hinges)

    maps = rng.normal(size=(1, 3, 3))
    value, gradient = margin_loss(maps, problem, find_impostors(maps, problem))
    assert len(problem.X) < 40
    assert value == pytest.approx(literal(maps))
    assert_allclose(gradient.ravel(), approx_fprime(maps.ravel(), literal), rtol=1e-4, atol=1e-3)


@each_grouping
def test_compiled_loss_is_the_dense_loss(groups):
    maps = random_maps(groups)
    assert loss(maps, groups, 0.3)[0] == pytest.approx(dense_loss(maps.mT @ maps, groups, 0.3))


@each_grouping
@pytest.mark.parametrize("width", [0.0, 0.4])
def test_gradient_matches_finite_differences(groups, width):
    maps = random_maps(groups)
    numeric = approx_fprime(maps.ravel(), lambda flat: loss(flat.reshape(maps.shape), groups, 0.3, width)[0])
    assert_allclose(loss(maps, groups, 0.3, width)[1].ravel(), numeric, rtol=1e-4, atol=1e-3)


def test_loss_of_the_zero_map_counts_the_triples():
    assert loss(np.zeros((1, 3, 3)), push=0.3)[0] == pytest.approx(0.3 * TRIPLES.sum())


def test_loss_ignores_a_rotation_of_the_output():
    maps = random_maps(GROUPINGS["one"])
    assert loss(ortho_group.rvs(3, random_state=0) @ maps)[0] == pytest.approx(loss(maps)[0])


@each_grouping
def test_working_set_loss_is_the_dense_loss_at_termination(groups):
    maps, _, settled = minimise(random_maps(groups), problem_of(groups), 1e-4, 2000)
    assert settled
    assert loss(maps, groups)[0] == pytest.approx(dense_loss(maps.mT @ maps, groups))


@pytest.mark.parametrize("push", [0.5, 0.2])
def test_reaches_the_optimum_of_the_linear_programme(push):
    """Without the constraint P ⪰ 0 the problem is linear; here that constraint happens not to bind."""
    outer = np.einsum("ija,ijb->ijab", X[:, None] - X, X[:, None] - X).reshape(48, 48, 9)
    i, place, rival = np.nonzero(TRIPLES)
    pull = outer[np.arange(48)[:, None], TARGETS].sum(axis=(0, 1))
    best = linprog(
        np.concatenate([(1 - push) * pull, np.full(len(i), push)]),
        A_ub=hstack([coo_array(outer[i, TARGETS[i, place]] - outer[i, rival]), -eye_array(len(i))]),
        b_ub=-np.ones(len(i)),
        bounds=[(None, None)] * 9 + [(0, None)] * len(i),
    )
    P = best.x[:9].reshape(3, 3)
    assert np.linalg.eigvalsh(P + P.T)[0] > 0
    assert dense_loss(metric(LMNN(push=push).fit(X, y)), push=push) == pytest.approx(best.fun, rel=1e-3)


def test_one_group_reproduces_lmnn():
    one_group = MultiMetricLMNN(n_clusters=1).fit(X, y).local_metric(X[0])
    single = metric(LMNN().fit(X, y))
    assert dense_loss(one_group) == pytest.approx(dense_loss(single), rel=1e-3)
    assert_allclose(one_group, single, atol=0.02 * single.max())


@pytest.mark.parametrize("shrinkage", [0.0, 0.5])
def test_no_joint_steps_give_lmnns_predictions(shrinkage):
    single = LMNN(shrinkage=shrinkage).fit(X, y)
    expected = KNN(3).fit(single.transform(X), y).predict(single.transform(QUERIES))
    assert_array_equal(MultiMetricLMNN(n_steps=0, shrinkage=shrinkage).fit(X, y).predict(QUERIES), expected)


@pytest.mark.parametrize("n_clusters", [None, 3])
def test_joint_steps_only_lower_the_loss_of_the_lmnn_start(n_clusters):
    models = [MultiMetricLMNN(n_clusters=n_clusters, n_steps=steps).fit(X, y) for steps in (1, 50)]
    after_one, after_fifty = (dense_loss(model.local_metric(X[0]), model.groups_) for model in models)
    assert after_fifty < after_one <= dense_loss(metric(LMNN().fit(X, y))) * (1 + 1e-12)


@pytest.mark.parametrize(("n_clusters", "n_groups"), [(None, 4), (3, 3)])
def test_the_vote_measures_each_training_row_by_its_own_metric(n_clusters, n_groups):
    model = MultiMetricLMNN(n_clusters=n_clusters).fit(X, y)
    metrics = model.local_metric(QUERIES[0])
    voters = y[np.argsort(distances(metrics, model.groups_, QUERIES), axis=1)[:, :3]]
    assert metrics.shape == (n_groups, 3, 3)
    assert_allclose(model.predict_proba(QUERIES), np.eye(4)[voters].mean(axis=1), atol=1e-9)


def test_a_fitted_lmnn_gives_the_same_metrics_and_is_not_fitted_again(monkeypatch):
    start = FrozenEstimator(LMNN().fit(X, y))
    own = MultiMetricLMNN(n_steps=10).fit(X, y)
    monkeypatch.setattr(LMNN, "fit", lambda *_: pytest.fail("fitted again"))
    given = MultiMetricLMNN(n_steps=10, start=start).fit(X, y)
    assert_allclose(given.local_metric(X[0]), own.local_metric(X[0]), atol=1e-8)
    with pytest.raises(ValueError, match="start was fitted on 3 features, but X has 2"):
        given.fit(X[:, :2], y)


def test_the_start_keeps_its_own_settings():
    start = LMNN(2, push=0.2)
    metrics = MultiMetricLMNN(n_steps=0, start=start).fit(X, y).local_metric(X[0])
    assert_allclose(metrics[:1], metric(start.fit(X, y)), atol=1e-10)


def test_recovers_from_a_round_that_collapses_the_data():
    """With no impostor in sight, the pull alone sends the first axis to zero, where no gradient is left."""
    rows = np.array([[0, 0], [1, 0], [100, 0], [101, 0]], dtype=float) - [50.5, 0]
    labels = np.array([0, 0, 1, 1])
    problem = problem_of(np.zeros(4, dtype=int), 0.5, rows, labels, k=1)
    (L,), _, settled = minimise(np.diag([0.1, 1.0])[None], problem, 1e-4, 2000)
    assert settled
    assert 2 * L[0, 0] ** 2 == pytest.approx(2 / (99**2 - 1), abs=1e-4)  # the pull, with rivals on the margin
