"""The experiments on generated data (§6.1-6.2 of paper 1). A fold is one draw of the rows."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from lddmkit.experiments import generators, setups
from lddmkit.experiments.runner import Tasks
from lddmkit.experiments.scoring import task
from lddmkit.experiments.setups import NOISE_LDDM
from lddmkit.experiments.splits import Part, Split, cut, seed_for
from lddmkit.methods import METHODS
from lddmlib.datasets import make_multimodal, make_noisy

# The paper gives no numbers for its generators. Of the 6 and the 12 that we tried, these brought the eight
# rivals closest to their printed figures. They redraw Tables 1 and 2, and decide nothing.
MULTIMODAL_GAP = 3.5
NOISY_GAP, TEST_SPREAD = 10.0, 0.75
RIVALS = setups.without(setups.PUBLISHED, "LDDM")


def multimodal_split(gap: float, seed: int) -> Split:
    """800 rows to train and 800 to test, as in the paper, and 200 more to validate."""
    sizes = {"train": 800, "validation": 200, "test": 800}
    return Split(
        *(Part(*make_multimodal(n, gap=gap, seed=seed_for(seed, part))) for part, n in sizes.items())
    )


def noisy_split(noise: float, seed: int) -> Split:
    """400 noisy rows to train and 100 to validate; 100 clean ones, with another spread, to test."""
    return Split(
        Part(*make_noisy(400, noise=noise, gap=NOISY_GAP, seed=seed_for(seed, "train"))),
        Part(*make_noisy(100, noise=noise, gap=NOISY_GAP, seed=seed_for(seed, "validation"))),
        Part(*make_noisy(100, noise=0, gap=NOISY_GAP, spread=TEST_SPREAD, seed=seed_for(seed, "test"))),
    )


def multimodal(repeats: int, seed: int) -> Tasks:
    """Table 1. LDDM comes first, so that a notebook's check is quick."""
    for draw, some in product(range(repeats), (setups.as_published("LDDM"), RIVALS)):
        labels = {"dataset": "multimodal", "setting": "as published", "scaling": "raw", "fold": draw}
        yield task(some, multimodal_split(MULTIMODAL_GAP, seed_for(seed, draw)), seed, labels)


def noise(percents: tuple[int, ...], repeats: int, seed: int) -> Tasks:
    """Table 2, where LDDM has K = 0.1 n; and the K above 0.5 n that the paper expects to be perfect."""
    lddms = {"LDDM": NOISE_LDDM, "LDDM, K = 0.6 n": replace(NOISE_LDDM, sizes=(0.6,))}
    for percent, draw, some in product(percents, range(repeats), (lddms, RIVALS)):
        labels = {"dataset": "noisy", "setting": f"{percent}%", "scaling": "raw", "fold": draw}
        yield task(some, noisy_split(percent / 100, seed_for(seed, draw)), seed, labels)


def noise_surface(vicinities: tuple[int, ...], repeats: int, seed: int) -> Tasks:
    """Figure 6b: LDDM at 10% noise, by the sizes of its vicinity."""
    for k1, k2, draw in product(vicinities, vicinities, range(repeats)):
        labels = {"dataset": "noisy", "setting": "10%", "scaling": "raw", "k1": k1, "k2": k2, "fold": draw}
        methods = {"LDDM": setups.changed(NOISE_LDDM, k1=k1, k2=k2)}
        yield task(methods, noisy_split(0.1, seed_for(seed, draw)), seed, labels)


def _family(
    name: str, draw: Callable[..., dict[str, Any]], methods: setups.Methods, n_problems: int, seed: int
) -> Tasks:
    """A task for each problem that `draw` makes: 400 rows train, 200 validate and 500 test."""
    for number in range(n_problems):
        rng = np.random.default_rng(seed_for(seed, name, number))
        problem = draw(number, rng)
        X, y = generators.sample(problem, 1100, rng)
        if "kind" in problem:  # the 500 test rows keep their true classes
            y[:600] = generators.mislabel(X[:600], y[:600], problem["kind"], rng)
        split = cut(X, y, slice(400), slice(400, 600), slice(600, None))
        labels = {"dataset": f"problem {number}", "setting": name, "scaling": "standardised", "fold": 0}
        yield task(methods, split, seed, labels | problem)


# Random problems whose classes have several modes.
mode_family = partial(_family, "modes", generators.draw_mode_problem, setups.MODE_METHODS)
# Fresh problems from one corner of that family, for LDDM and its controls.
_CONTROLS = {name: METHODS[name] for name in ("LDDM", "LDDM, no metric", "Xing", "LFDA", "LMNN")}
wide_family = partial(_family, "wide modes", generators.draw_wide_problem, _CONTROLS)
# Random problems with wrong labels.
noise_family = partial(_family, "wrong labels", generators.draw_noise_problem, setups.NOISE_METHODS)
