import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist
from sklearn.datasets import load_breast_cancer

from lddmlib import Mahalanobis

rng = np.random.default_rng(0)
X = rng.normal(size=(40, 5)) * [1, 2, 5, 0.1, 3]
MIX = rng.normal(size=(5, 5))
SHAPES = {"full rank": X, "wide": X[:4], "redundant": np.column_stack([X, 3 * X[:, 0], np.full(40, 0.1)])}


def test_mapped_rows_have_identity_covariance_whatever_the_units():
    rows = load_breast_cancer().data * np.logspace(3, -3, 30)
    assert_allclose(np.cov(Mahalanobis(shrinkage=0.0).fit_transform(rows).T), np.eye(30), atol=1e-6)


def test_distances_survive_a_linear_map():
    assert_allclose(
        pdist(Mahalanobis(shrinkage=0.0).fit_transform(X @ MIX)),
        pdist(Mahalanobis(shrinkage=0.0).fit_transform(X)),
    )


@pytest.mark.parametrize("shape", SHAPES)
def test_matrix_is_the_pseudo_inverse_or_the_covariance(shape):
    rows = SHAPES[shape]
    inverted, plain = (
        Mahalanobis(invert=invert, shrinkage=0.0).fit(rows).components_ for invert in (True, False)
    )
    assert_allclose(inverted.T @ inverted, np.linalg.pinv(np.cov(rows.T), rcond=1e-10), atol=1e-8)
    assert_allclose(plain.T @ plain, np.cov(rows.T), atol=1e-10)
