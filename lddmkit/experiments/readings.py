"""The work behind `lddmkit.choices`: each paper's experiments, under every answer to what it leaves unsaid."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from lddmkit.choices import CHOICES, DEALT_ONCE
from lddmkit.experiments.protocols import (
    Split,
    prepare,
    random_splits,
    score_units,
    ten_fold,
    ten_fold_splits,
)
from lddmkit.experiments.units import Row, Unit, seed_for
from lddmkit.methods import entrants
from lddmkit.scoring.entrant import Entrant
from lddmkit.scoring.search import (
    K_SHARES,
    over_kept_directions,
    over_steps,
    over_votes,
    share_uncovered,
)
from lddmkit.scoring.shared import fitted_variants
from lddmlib import LDDM, MultiML
from lddmlib.arrays import Floats
from lddmlib.datasets.uci import car_coded


def lddm_readings(sizes: tuple[float, ...] = K_SHARES, **settings: Any) -> dict[str, Entrant]:
    """LDDM under each rule for d′. The columns `widened` and `purity` have the other ways of voting."""
    columns = {"accuracy": "n$", "widened": "widened", "purity": "purity"}
    entrant = partial(Entrant, describe=share_uncovered, readings=columns)
    lddm, search = partial(LDDM, K=sizes[0], **settings), partial(over_votes, sizes=sizes)
    return {
        "LDDM": entrant(lddm(), search),
        "LDDM, non-positive": entrant(lddm(drop_energy=1.0), search),
        "LDDM, by validation": entrant(lddm(), partial(over_kept_directions, sizes=sizes)),
    }


def _rivals() -> dict[str, Entrant]:
    """Table 4's rivals. The column `as_described` comes from those of their candidates that paper 1 implies."""
    described = {
        **dict.fromkeys(["Xing", "LFDA", "LMNN"], "k=1"),
        **dict.fromkeys(["DANN", "i-DANN"], "diagonal=False k=5"),
        "mLMNN": "n_clusters",
        "ADAMENN": "k=3",
        "i-ADAMENN": "",  # it chooses nothing
    }
    rivals = {
        name: replace(entrant, readings={"as_described": described[name]})
        for name, entrant in entrants("table 4").items()
        if name in described
    }
    rivals["mLMNN"] = replace(
        rivals["mLMNN"],
        search=partial(over_steps, clusters=True),
        readings={"accuracy": "n_steps", **rivals["mLMNN"].readings},
    )
    return rivals


RIVALS, LDDMS = _rivals(), lddm_readings()


def recoded_car(coding: str, X: Floats, y: Any, **ten_fold_options: Any) -> Split:
    return ten_fold(car_coded(X, coding), y, **ten_fold_options)


def uci_reading_units(sets: tuple[str, ...], repeats: int, seed: int) -> Iterator[Unit]:
    """All that the experiment "uci" lacks. A row's setting is its training size, then what was changed."""
    for name in sets:
        yield from _units(
            {m: LDDMS[m] for m in LDDMS if m != "LDDM"}, name, "", repeats, seed, seed, ten_fold
        )
        for coding in CHOICES["car's coding"].answers[1:] if name == "car" else ():
            yield from _units(RIVALS | LDDMS, name, coding, repeats, seed, seed, partial(recoded_car, coding))
        _, *other_deals = product(CHOICES["folds"].answers, CHOICES["deal"].answers)
        for folds, deal in () if name in DEALT_ONCE else other_deals:
            protocol = partial(ten_fold, stratified=folds == "stratified")
            yield from _units(
                RIVALS | LDDMS, name, f"{folds} {deal}", repeats, seed_for(seed, folds, deal), seed, protocol
            )


def _units(
    methods: dict[str, Entrant],
    name: str,
    change: str,
    repeats: int,
    deal: int,
    seed: int,
    protocol: Callable[..., Split],
) -> Iterator[Unit]:
    for size, fold, split in ten_fold_splits(name, repeats, deal, protocol):
        for unit in score_units(methods, split, (name, size, fold), seed, source=name):
            yield replace(unit, setting=f"{size} {change}".strip())


# Each column's way of voting.
VOTES = {
    "accuracy": {"voter": "neighbour", "combine": "mean"},
    "centre": {"voter": "centre", "combine": "mean"},
    "largest": {"voter": "neighbour", "combine": "max"},
    "centre_largest": {"voter": "centre", "combine": "max"},
}


def every_vote(make_split: Callable[..., Split], direction: str, X: Floats, y: Any) -> list[Row]:
    """Multi-ML's accuracy under each way of voting, and the share of the training rows that stay uncertain.

    There is a row for each margin ρ, and one for the base metric alone. Its method is the direction, then that.
    """
    estimator, (train, _, test) = prepare(make_split(X, y), Entrant(MultiML(direction=direction)), "raw", 0)
    versions: dict[str, Any] = {"base": {"max_submetrics": 0}}
    versions |= {rho: {"rho": float(rho)} for rho in CHOICES["margin"].answers}
    cases = list(product(versions, VOTES))
    models = fitted_variants(
        estimator, *train, [versions[version] | VOTES[column] for version, column in cases]
    )
    rows: dict[str, Row] = {version: {"method": f"{direction} {version}"} for version in versions}
    for (version, column), model in zip(cases, models, strict=True):
        rows[version][column] = 100 * float(np.mean(model.predict(test.X) == test.y))
        rows[version]["uncertain"] = 100 * len(model.uncertain_sets_[-1]) / len(train.y)
    return list(rows.values())


def multiml_reading_units(sets: tuple[str, ...], repeats: int, seed: int) -> Iterator[Unit]:
    for name, direction in product(sets, CHOICES["direction"].answers):
        for size, fold, split in random_splits(name, repeats, seed):
            yield Unit(name, size, "any", direction, fold, partial(every_vote, split, direction), name)
