import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist
from sklearn.datasets import load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from lddmlib import LDAMetric

X, y = load_wine(return_X_y=True)


def test_two_classes_give_fishers_direction():
    first, second = X[y == 0], X[y == 1]
    within = len(first) * np.cov(first.T, bias=True) + len(second) * np.cov(second.T, bias=True)
    fisher = np.linalg.solve(within, first.mean(axis=0) - second.mean(axis=0))
    (row,) = LDAMetric(ridge=1e-14, shrinkage=0.0).fit(X[y < 2], y[y < 2]).components_
    assert_allclose(row / row[0], fisher / fisher[0], rtol=1e-6)
    assert row @ within @ row == pytest.approx(1)


def test_distances_survive_a_linear_map():
    mixed = X / X.std(axis=0) @ np.random.default_rng(0).normal(size=(13, 13))
    model = LDAMetric(ridge=1e-14, shrinkage=0.0)
    assert_allclose(pdist(model.fit_transform(mixed, y)), pdist(model.fit_transform(X, y)), rtol=1e-6)


def test_default_distances_on_raw_wine_are_proportional_to_scikit_learns():
    ratios = pdist(LDAMetric().fit_transform(X, y)) / pdist(LinearDiscriminantAnalysis().fit_transform(X, y))
    assert_allclose(ratios, ratios.mean(), rtol=1e-3)
