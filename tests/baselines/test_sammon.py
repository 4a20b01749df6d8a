import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import approx_fprime
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning

from lddmlib.baselines.sammon import sammon_map, stress

POINTS = np.random.default_rng(0).normal(size=(40, 5))


def literal_stress(layout):
    return np.sum((pdist(POINTS) - pdist(layout)) ** 2 / pdist(POINTS)) / pdist(POINTS).sum()


def test_stress_and_its_gradient():
    layout = np.random.default_rng(1).normal(size=(40, 2))
    value, gradient = stress(layout, pdist(POINTS))
    assert value == pytest.approx(literal_stress(layout))
    differences = approx_fprime(layout.ravel(), lambda flat: literal_stress(flat.reshape(-1, 2)))
    assert_allclose(gradient.ravel(), differences, atol=1e-6)


@pytest.mark.parametrize("points", [POINTS[:, :2] @ POINTS[:2], POINTS[:, :1], POINTS[:2]])
def test_points_in_a_plane_keep_their_distances(points):
    assert_allclose(pdist(sammon_map(points)), pdist(points), rtol=1e-6)


def test_stress_ends_below_that_of_the_principal_components():
    assert literal_stress(sammon_map(POINTS)) < 0.8 * literal_stress(PCA(2).fit_transform(POINTS))


def test_units_do_not_matter():
    assert_allclose(sammon_map(POINTS * 1e-8) * 1e8, sammon_map(POINTS), atol=1e-2)


def test_copies_share_a_place():
    layout = sammon_map(np.vstack([POINTS, POINTS[:3] + 1e-14]))
    assert_array_equal(layout[-3:], layout[:3])
    assert_array_equal(sammon_map(np.full((3, 4), 0.1)), np.zeros((3, 2)))


def test_the_iteration_limit_warns_and_nan_is_refused():
    with pytest.warns(ConvergenceWarning):
        sammon_map(POINTS, max_iter=1)
    with pytest.raises(ValueError, match="NaN"):
        sammon_map([[0, 1], [np.nan, 2]])
