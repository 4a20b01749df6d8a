import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

from lddmlib.datasets import load, make_multimodal, make_noisy, make_waveform


def test_multimodal_classes_alternate_and_reach_the_stated_best_accuracy():
    X, y = make_multimodal(40_000)
    mode = np.digitize(X.sum(axis=1) / np.sqrt(50), [-4, 0, 4])
    assert np.mean(1 - mode % 2 == y) == pytest.approx(1 - 1.5 * norm.sf(2), abs=0.004)
    assert 1 - 1.5 * norm.sf(2) == pytest.approx(0.966, abs=5e-4)


def test_noise_is_the_share_drawn_from_the_other_class():
    X, y = make_noisy(400, noise=0.15, gap=30)
    assert np.bincount(y[(X.sum(axis=1) > 0) != y]).tolist() == [30, 30]


def test_spread_widens_the_classes_and_leaves_their_means():
    X, y = make_noisy(20_000, noise=0, spread=2, n_features=4)
    assert_allclose(X[y == 1].mean(axis=0), 1.5, atol=0.08)
    assert_allclose(X[y == 1].std(axis=0), 2, atol=0.08)


def test_waveform_generator_has_the_class_means_of_ucis_sample():
    if not (Path(os.environ.get("LDDMLIB_DATA", "no folder")) / "waveform.data").is_file():
        pytest.skip("LDDMLIB_DATA does not hold waveform.data")
    (ours, y), (theirs, labels) = make_waveform(30_000), load("waveform")
    for label in range(3):
        assert_allclose(ours[y == label].mean(axis=0), theirs[labels == str(label)].mean(axis=0), atol=0.2)
