import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize

from lddmlib.multiml.burg import InfeasibleError, burg_divergence, project, project_on_both

both_directions = pytest.mark.parametrize("direction", ["cited", "printed"])


def positive_definite(rng, d=3):
    factor = rng.normal(size=(d, d + 2))
    return factor @ factor.T / d


def literal_divergence(A, M):
    ratio = A @ np.linalg.inv(M)
    return np.trace(ratio) - np.linalg.slogdet(ratio)[1] - len(A)


def cost(P, prior, direction):
    return literal_divergence(P, prior) if direction == "cited" else literal_divergence(prior, P)


def general_optimiser(prior, constraints, direction):
    """The best of several SLSQP runs over P's Cholesky factor."""
    lower = np.tril_indices(len(prior))

    def metric(entries):
        factor = np.zeros_like(prior)
        factor[lower] = entries
        return factor @ factor.T + 1e-12 * np.eye(len(prior))

    limits = {"type": "ineq", "fun": lambda v: [b - np.trace(metric(v) @ C) for C, b in constraints]}
    starts = np.linalg.cholesky(prior)[lower] * np.random.default_rng(0).uniform(0.5, 2, (3, len(lower[0])))
    settings = {"method": "SLSQP", "constraints": limits, "options": {"ftol": 1e-12, "maxiter": 300}}
    runs = [minimize(lambda v: cost(metric(v), prior, direction), start, **settings) for start in starts]
    return metric(min((run for run in runs if run.success), key=lambda run: run.fun).x)


def test_divergence_is_equation_5():
    rng = np.random.default_rng(0)
    A, M = positive_definite(rng), positive_definite(rng)
    assert burg_divergence(A, M) == pytest.approx(literal_divergence(A, M))
    assert burg_divergence(A, M) == pytest.approx(burg_divergence(np.linalg.inv(M), np.linalg.inv(A)))
    with pytest.raises(ValueError, match="positive definite"):
        burg_divergence(-A, M)


@both_directions
@pytest.mark.parametrize("kind", ["shrink", "stretch", "indefinite"])
def test_one_constraint_matches_a_general_optimiser(direction, kind):
    rng = np.random.default_rng(1)
    prior, S, T = (positive_definite(rng) for _ in range(3))
    C = {"shrink": S, "stretch": -S, "indefinite": S - T}[kind]
    b = np.trace(prior @ C) - 0.6 * np.trace(prior @ S)
    P = project(prior, (C, b), direction)
    assert np.trace(P @ C) == pytest.approx(b, rel=1e-10)
    assert_allclose(P, general_optimiser(prior, [(C, b)], direction), atol=1e-4)


def test_printed_direction_beyond_its_convex_region():
    constraint = (np.diag([-1.0, -0.6, 0.5]), -6.0)
    P = project(np.eye(3), constraint, "printed")
    assert P[0, 0] > 2
    assert_allclose(P, general_optimiser(np.eye(3), [constraint], "printed"), atol=1e-3)


@pytest.mark.parametrize("total", [12.0, 15.0])
def test_printed_direction_takes_the_nearest_of_several_stationary_points(total):
    even = np.eye(8) * total / 8  # stationary too, and within the convex region
    P = project(np.eye(8), (-np.eye(8), -total), "printed")
    largest = np.linspace(total / 8, total - 1, 5000)
    rest = (total - largest) / 7
    best = np.min(1 / largest + np.log(largest) + 7 * (1 / rest + np.log(rest)) - 8)
    assert cost(P, np.eye(8), "printed") == pytest.approx(best, abs=1e-6)
    assert (cost(P, np.eye(8), "printed") < cost(even, np.eye(8), "printed") - 1e-6) == (total == 15)


@both_directions
@pytest.mark.parametrize("factor", [1e-4, 0.3, 3.0, 1e4])
def test_rank_one_is_the_closed_form_of_kulis_sustik_and_dhillon(direction, factor):
    rng = np.random.default_rng(2)
    prior, z = positive_definite(rng), rng.normal(size=3)
    p = z @ prior @ z
    sign = 1 if factor < 1 else -1
    expected = prior + (factor * p - p) / p**2 * np.outer(prior @ z, prior @ z)
    assert_allclose(
        project(prior, (sign * np.outer(z, z), sign * factor * p), direction), expected, rtol=1e-7
    )


@both_directions
@pytest.mark.parametrize(("upper", "lower"), [(0.8, 1.3), (0.5, 0.1), (9.0, 1.5), (2.0, 0.5)])
def test_two_constraints_match_a_general_optimiser(direction, upper, lower):
    rng = np.random.default_rng(3)
    prior, own, rival = (positive_definite(rng) for _ in range(3))
    constraints = [(own, upper * np.trace(prior @ own)), (-rival, -lower * np.trace(prior @ rival))]
    P = project_on_both(prior, *constraints, direction)
    assert all(np.trace(P @ C) <= b + 1e-7 for C, b in constraints)
    assert_allclose(P, general_optimiser(prior, constraints, direction), atol=2e-4)


def test_printed_direction_matches_a_general_optimiser_where_no_blend_meets_both():
    own = np.diag([0.9, 1.0, 1.05, 1.1])
    gap = np.array([0.7, 0.1, 0.0, 0.1])
    constraints = [(own, 3.2), (-own - np.outer(gap, gap), -4.4)]
    P = project_on_both(np.eye(4), *constraints, "printed")
    assert_allclose(P, general_optimiser(np.eye(4), constraints, "printed"), atol=1e-4)


def test_two_constraints_are_met_where_the_printed_projection_jumps():
    first, second = (np.diag([-1.0, 0.0]), -6.0), (np.diag([0.0, -1.0]), -7.0)
    P = project_on_both(np.eye(2), first, second, "printed")
    assert np.all(P.diagonal() >= np.array([6, 7]) - 1e-6)


@both_directions
def test_impossible_constraints_are_refused(direction):
    with pytest.raises(InfeasibleError):
        project(np.eye(2), (np.diag([1.0, 0.0]), -1.0), direction)
    with pytest.raises(InfeasibleError):
        project_on_both(np.eye(2), (np.eye(2), 1.0), (-np.diag([1.0, 2.0]), -3.0), direction)


def test_unknown_direction_is_refused():
    with pytest.raises(ValueError, match="direction"):
        project(np.eye(2), (np.eye(2), 1.0), "sideways")
