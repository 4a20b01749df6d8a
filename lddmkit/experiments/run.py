"""A notebook's door to the experiments."""

import io
import os
from collections.abc import Collection, Sequence
from pathlib import Path

import pandas as pd

from lddmkit.experiments.catalogue import EXPERIMENTS
from lddmkit.experiments.runner import hardware, run_units
from lddmkit.experiments.stored import agreement, read_rows, rows_as_text
from lddmkit.experiments.units import Experiment, Unit
from lddmlib._files import bundled
from lddmlib._validation import check_count
from lddmlib.datasets import DataUnavailableError, load

PROFILES = ("stored", "quick", "full")


class Run:
    """The parameters of a notebook's run, and the rows that follow from them.

    Parameters
    ----------
    profile : {"stored", "quick", "full"}
        "stored" recomputes a slice, checks it against the reference run and returns all of that run's
        rows. "quick" computes a few small sets, and "full" computes everything. The reference run
        says nothing of another seed, sets or repeats, so giving one turns "stored" into "quick".
        Each experiment prints how much of it was computed.
    seed : int
        Seeds the splits, the synthetic data and the methods.
    sets : list of str, optional
        UCI sets to use in place of the profile's. If an experiment's paper used none of them, one of its
        own small sets is added, so that there is a printed figure to compare with; it says so.
    repeats : int, optional
        Folds, splits or seeds to use in place of the profile's.
    out_dir : path, optional
        Receives the rows that are computed. Unless LDDMLIB_CACHE names a folder, it also holds the cache.
    """

    def __init__(
        self,
        profile: str = "stored",
        seed: int = 0,
        sets: Sequence[str] | None = None,
        repeats: int | None = None,
        out_dir: str | Path | None = None,
    ):
        if profile not in PROFILES:
            raise ValueError(f"profile must be one of {', '.join(PROFILES)}; got {profile!r}.")
        self._seed = check_count("seed", seed, 0)
        self._sets = tuple(dict.fromkeys([sets] if isinstance(sets, str) else sets or ()))
        self._repeats = None if repeats is None else check_count("repeats", repeats)
        self._profile = "quick" if profile == "stored" and (seed or sets or repeats) else profile
        self._out_dir = None if out_dir is None else Path(out_dir)

    @property
    def is_reference(self) -> bool:
        """Whether these parameters give the rows of the reference run, all of them."""
        return self._profile != "quick" and not (self._seed or self._sets or self._repeats)

    def rows(self, name: str, *, check: bool = True) -> pd.DataFrame:
        """One experiment's results.

        Parameters
        ----------
        name : str
            The experiment, as named by its file in `results/folds` or `results/timings`.
        check : bool, default=True
            Whether the "stored" profile recomputes a slice, and compares it with the stored rows.

        Returns
        -------
        DataFrame
            A row for each data set, setting, scaling, method and fold.
        """
        if name not in EXPERIMENTS:
            raise ValueError(
                f"There is no experiment called {name!r}. The names are: {', '.join(EXPERIMENTS)}."
            )
        experiment = EXPERIMENTS[name]
        file = _file_of(name)
        if self._profile == "stored":
            rows = read_rows(bundled("results") / file)
            if check and not experiment.timed:
                self._check(name, experiment, rows)
            return rows
        rows = self._compute(name, experiment)
        if self._out_dir:
            (self._out_dir / file).parent.mkdir(parents=True, exist_ok=True)
            (self._out_dir / file).write_bytes(rows_as_text(rows).encode())
        return rows

    def fill_cache(self, names: Sequence[str]) -> None:
        """Compute several experiments at once, so that all the work on one split can share its fits.

        Parameters
        ----------
        names : sequence of str
            The experiments. Either all of them measure times, or none does.
        """
        units = [unit for name in names for unit in self._plan(name)[0]]
        if units:
            timed = EXPERIMENTS[names[0]].timed
            self._run(units, timed, "timings" if timed else "experiments")

    def _units(self, experiment: Experiment) -> list[Unit]:
        sets = self._sets
        if sets and not set(sets) & set(experiment.sets):
            sets += experiment.quick_sets[:1]
        if self._profile == "full":
            return list(
                experiment.units(sets or experiment.sets, self._repeats or experiment.repeats, self._seed)
            )
        units = experiment.units(
            sets or experiment.quick_sets, self._repeats or experiment.quick_repeats, self._seed
        )
        return list(filter(experiment.in_quick, units))

    def _check(self, name: str, experiment: Experiment, stored: pd.DataFrame) -> None:
        units = list(filter(experiment.in_check, self._units(experiment)))
        different = agreement(_as_stored(run_units(units)), stored).different
        if different:
            raise AssertionError(
                f"Recomputed results of {name!r} differ from the stored ones: {'; '.join(different)}."
            )
        rule = (
            "exactly" if all(unit.exact for unit in units) else "(iterative methods: within their tolerance)"
        )
        print(
            f"{name}: the whole reference run is shown. "
            f"{len(units)} of its results were computed again now, and match {rule}."
        )

    def _plan(self, name: str) -> tuple[list[Unit], list[Unit], pd.DataFrame]:
        """Say what will be computed. Returns those units, all that were asked for, and rows that stand in."""
        units = self._units(EXPERIMENTS[name])
        missing = unavailable([unit.source for unit in units if unit.source])
        available = [unit for unit in units if unit.source not in missing]
        stand_ins = self._stand_ins(units, missing, bundled("results") / _file_of(name))
        if not available and stand_ins.empty:
            raise DataUnavailableError(" ".join(missing.values()))
        print(f"{name}: {self._scope(EXPERIMENTS[name], available)}")
        for dataset in missing:
            fate = "its stored rows stand in" if dataset in set(stand_ins.dataset) else "it is left out"
            print(f"{name}: {dataset} was NOT recomputed, for want of data; {fate}.")
        return available, units, stand_ins

    def _run(self, units: list[Unit], timed: bool, label: str) -> pd.DataFrame:
        cache_dir = os.environ.get("LDDMLIB_CACHE") or (self._out_dir and self._out_dir / ".cache")
        return run_units(
            units,
            cache_dir=Path(cache_dir) if cache_dir else None,
            jobs=1 if timed else int(os.environ.get("LDDMLIB_JOBS", "-1")),
            scheduler=None if timed else os.environ.get("LDDMLIB_SCHEDULER"),
            context=hardware() if timed else "",
            progress=label,
        )

    def _compute(self, name: str, experiment: Experiment) -> pd.DataFrame:
        available, units, stand_ins = self._plan(name)
        rows = self._run(available, experiment.timed, name)
        if experiment.timed:
            rows["hardware"] = hardware()
        if len(stand_ins):
            place = {dataset: i for i, dataset in enumerate(dict.fromkeys(unit.dataset for unit in units))}
            rows = pd.concat([rows, stand_ins])
            rows = rows.sort_values("dataset", key=lambda names: names.map(place), kind="stable")
        return _as_stored(rows)

    def _stand_ins(self, units: list[Unit], missing: Collection[str], reference: Path) -> pd.DataFrame:
        """Stored rows for the sets that cannot be had, if they are of the very folds that were asked for."""
        if missing and self._seed == 0:
            stored, folds = read_rows(reference), {unit.fold for unit in units}
            if folds <= set(stored.fold):
                return stored[stored.dataset.isin(missing) & stored.fold.isin(folds)]
        return pd.DataFrame(columns=["dataset"])

    def _scope(self, experiment: Experiment, units: list[Unit]) -> str:
        """What is about to be computed, beside what the whole experiment has."""
        whole = list(experiment.units(experiment.sets, experiment.repeats, self._seed))
        sets = list(dict.fromkeys(unit.source for unit in units if unit.source)) if experiment.sets else []
        own, others = [s for s in sets if s in experiment.sets], [s for s in sets if s not in experiment.sets]
        n_folds = len({unit.fold for unit in units})
        counts = [f"{len(own)} of {len(experiment.sets)} sets"] if experiment.sets else []
        if 0 < len(own) < len(experiment.sets):
            counts[0] += f" ({', '.join(own)})"
        cells, all_cells = ({(u.dataset, u.setting, u.method) for u in some} for some in (units, whole))
        if not experiment.sets and len(cells) < len(all_cells):
            counts.append(f"{len(cells)} of {len(all_cells)} cases")
        word = "draws" if not whole[0].source else "splits" if whole[0].setting == "70%" else "folds"
        more = n_folds > experiment.repeats
        word = word.removesuffix("s") if n_folds == experiment.repeats == 1 else word
        counts.append(f"{n_folds} {word}" if more else f"{n_folds} of {experiment.repeats} {word}")
        text = f"Computed now: {', '.join(counts)}, with seed {self._seed}."
        if others:
            text += f" Also run, though this experiment usually leaves them out: {', '.join(others)}."
        if added := [name for name in own if self._sets and name not in self._sets]:
            text += f" We added {added[0]}, since none of your sets belongs to this experiment."
        if not all_cells <= cells or n_folds < experiment.repeats:
            unset = "sets and repeats" if experiment.sets else "repeats"
            text += f' For all of it, set profile = "full", and leave {unset} at None.'
        return text


def unavailable(names: Sequence[str]) -> dict[str, str]:
    """Those of the sets that cannot be had, each with the reason."""
    reasons = {}
    for name in dict.fromkeys(names):
        try:
            load(name)
        except DataUnavailableError as error:
            reasons[name] = str(error)
    return reasons


def _file_of(name: str) -> Path:
    return Path("timings" if EXPERIMENTS[name].timed else "folds", f"{name}.csv")


def _as_stored(rows: pd.DataFrame) -> pd.DataFrame:
    """Round as the files do, so that fresh and stored rows lead to the same tables."""
    return read_rows(io.StringIO(rows_as_text(rows)))
