"""Most experiments are a list of arms, each of which runs on every split of every set."""

from collections.abc import Callable, Iterable, Sequence
from itertools import product
from typing import NamedTuple

from lddmkit.experiments.runner import Row, Tasks
from lddmkit.experiments.scoring import task
from lddmkit.experiments.setups import Methods
from lddmkit.experiments.splits import Split, Splits


class Arm(NamedTuple):
    """Some methods, and the form of the features that they get."""

    methods: Methods
    scaling: str = "standardised"
    columns: Row = {}  # further columns of its rows, such as the setting that was changed  # noqa: RUF012

    def tasks(self, name: str, splits: Iterable[tuple[str, int, Split]], seed: int) -> Tasks:
        """A task for each split of the set `name`. A split comes with its setting and its fold."""
        for setting, fold, split in splits:
            labels = {
                "dataset": name,
                "setting": setting,
                "scaling": self.scaling,
                **self.columns,
                "fold": fold,
            }
            yield task(self.methods, split, seed, labels)


def on_sets(
    arms: Sequence[Arm], splits_of: Callable[..., Splits], sets: Sequence[str], repeats: int, seed: int
) -> Tasks:
    """Every arm on every set. `splits_of` is `paper_splits`, `benchmark_splits` or the like."""
    for name, arm in product(sets, arms):
        yield from arm.tasks(name, splits_of(name, repeats=repeats, seed=seed), seed)
