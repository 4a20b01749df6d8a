"""A careless hook gets an error that names it, and a subclass can add a setting."""

from dataclasses import dataclass

import numpy as np
import pytest
from dask.base import tokenize
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.datasets import make_blobs

from lddmlib import LDDM, MetricEnsemble, MultiML

X, y = make_blobs(45, n_features=4, centers=3, cluster_std=4.0, random_state=0)
HOOKS = [
    *((LDDM, name) for name in ("vicinity_weights", "kept_directions", "projection", "vote", "phi")),
    *((MultiML, name) for name in ("is_uncertain", "projection", "confidence_weight", "join_votes")),
]
SLIPS = {  # what becomes of the right answer, and what the error says
    "no return": (lambda answer: None, "returned None"),
    "one row": (lambda answer: answer[0], "must return shape"),
    "one row, kept as a table": (lambda answer: answer[:1], "must return shape"),
    "one more axis": (lambda answer: answer[..., None], "must return shape"),
    "a pair": (lambda answer: (answer, answer), "must return an array"),
    "text": (lambda answer: answer.astype(str), "must return an array"),
    "complex": (lambda answer: answer + 1j, "must return an array"),
    "NaN": (lambda answer: answer * np.nan, "returned NaN"),
    "infinity": (lambda answer: answer + np.inf, "returned NaN or infinity"),
    "negative": (lambda answer: -1.0 * answer, "(returned -|must return a symmetric, positive)"),
}


def run(method, name, hook):
    type("Mine", (method,), {name: hook})().fit(X, y).predict(X + 0.1)


@pytest.mark.parametrize(("method", "name"), HOOKS)
@pytest.mark.parametrize("slip", SLIPS)
def test_a_wrong_answer_is_refused_by_name(method, name, slip):
    spoil, message = SLIPS[slip]

    def hook(self, *arguments):
        return spoil(getattr(method, name)(self, *arguments))

    if slip == "negative" and method is LDDM and name in ("vicinity_weights", "projection"):
        run(method, name, hook)  # these may have either sign
    else:
        with pytest.raises(ValueError, match=f"Mine.{name} {message}"):
            run(method, name, hook)


@pytest.mark.parametrize(("method", "name"), [pair for pair in HOOKS if pair != (LDDM, "projection")])
def test_an_edit_in_place_is_refused_by_name(method, name):
    def hook(self, *arguments):
        array = arguments[-1]
        while not isinstance(array, np.ndarray):
            array = array[0]
        array *= 0
        return getattr(method, name)(self, *arguments)

    with pytest.raises(ValueError, match=f"Mine.{name} edits an argument in place"):
        run(method, name, hook)


@pytest.mark.parametrize(
    ("method", "name", "hook"),
    [
        (MultiML, "is_uncertain", lambda self, own, rival: own / rival),
        (MultiML, "projection", lambda self, prior, constraints: prior + np.triu(np.ones_like(prior))),
        (MultiML, "join_votes", lambda self, weights, votes: 0 * votes[:, 0]),
        (LDDM, "projection", lambda self, i: np.zeros((4, 0))),
    ],
)
def test_an_answer_that_means_nothing_is_refused_by_name(method, name, hook):
    with pytest.raises(ValueError, match=f"Mine.{name} "):
        run(method, name, hook)


class Powered(LDDM):
    def phi(self, ballots):
        return 1 / ballots.size**self.power


@dataclass(repr=False, eq=False)
class Declared(Powered):
    power: float = 0.0


class Repeated(Powered):
    def __init__(self, power=0.0, K="auto"):
        self.power, self.K = power, K


class PassedOn(Powered):
    def __init__(self, power=0.0, **settings):
        super().__init__(**settings)
        self.power = power


@pytest.mark.parametrize("method", [Declared, Repeated, PassedOn])
def test_a_setting_of_ones_own_survives_cloning_with_the_others(method):
    model = clone(clone(method(power=0.0, K=7)).set_params(power=2.0)).fit(X, y)
    fixed = type("Fixed", (Powered,), {"power": 2.0})(K=7).fit(X, y)
    assert_allclose(model.predict_proba(X), fixed.predict_proba(X))
    assert not np.allclose(model.predict_proba(X), LDDM(K=7).fit(X, y).predict_proba(X))


def test_a_setting_survives_a_second_subclass_that_passes_it_on():
    class Second(PassedOn):
        def __init__(self, other=1, **settings):
            super().__init__(**settings)
            self.other = other

    twin = clone(Second(other=2, power=3, beta=0.5))
    assert (twin.other, twin.power, twin.beta) == (2, 3, 0.5)


def test_settings_that_are_not_passed_on_are_not_silently_lost():
    class Forgetful(LDDM):
        def __init__(self, power=1, **settings):
            self.power = power

    with pytest.raises(AttributeError, match=r"Forgetful.__init__ must call super"):
        Forgetful(K=5).fit(X, y)


def test_small_eigenvalues_reach_the_hook_when_the_features_differ_in_size():
    class Inverse(LDDM):
        def kept_directions(self, eigenvalues):
            return 1 / np.abs(eigenvalues)

    model = Inverse(K=5, uncovered="nearest").fit(X * [1e3, 1, 0.1, 0.03], y)
    assert_allclose((model.projection(0) ** 2).sum(axis=0), 1 / np.abs(model.spectrum(0)))


@pytest.mark.parametrize("kind", [LDDM, MultiML, MetricEnsemble])
def test_dask_tells_two_fits_with_equal_settings_apart(kind):
    rows, labels = make_blobs(60, centers=2, random_state=0)
    first, second = (kind().fit(rows[:n], labels[:n]) for n in (30, 60))
    assert tokenize(first) != tokenize(second)
    assert tokenize(first) == tokenize(first)
