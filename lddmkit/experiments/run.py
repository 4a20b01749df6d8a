"""A notebook's door to the experiments."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
import pooch
from filelock import FileLock

from lddmkit.experiments.catalogue import EXPERIMENTS, Experiment
from lddmkit.experiments.runner import named_cache, run_tasks, workers
from lddmkit.experiments.stored import agreement, as_stored, read_rows, rows_as_text
from lddmkit.publishing import with_parents
from lddmlib.datasets import DataUnavailableError, load
from lddmlib.files import bundled
from lddmlib.validation import check_choice, check_count

PROFILES = ("stored", "quick", "full")
SLICE = (
    "This run is a slice: it leaves out some of the data sets or folds of the whole experiment. So it gives "
    "no verdicts, and the text between the cells, which is about the whole, may not fit its tables."
)
NO_VERDICT = "No verdict from this run."
TO_SHORTEN = 'To shorten it, set profile to "quick", or give fewer sets or repeats. Finished work is kept.'


class Run:
    """The parameters of a notebook's run, and the rows that follow from them.

    Parameters
    ----------
    profile : {"stored", "quick", "full"}
        "stored" recomputes a slice, checks it against the reference run and returns all of that run's
        rows. "quick" computes a few small sets, and "full" computes everything. The reference run
        says nothing of another seed, sets or repeats, so giving one turns "stored" into "full".
    seed : int
        Seeds the splits, the synthetic data and the methods.
    sets : list of str, optional
        UCI sets to use in place of the profile's. A set that a paper did not use has no printed figures.
    repeats : int, optional
        Folds, splits or draws to use in place of the profile's.
    out_dir : path, optional
        Receives the rows that are computed. Finished work is kept for the next run: in the folder that
        LDDMLIB_CACHE names, or else in `out_dir`, or else in your user cache folder.

    Attributes
    ----------
    is_whole : bool
        Whether every experiment asked for so far had all its sets and folds. If not, it is a slice.

    Examples
    --------
    >>> rows = Run().rows("uci", check=False)
    >>> len(rows.query("dataset == 'iris' and method == 'LDDM' and scaling == 'raw'"))  # ten folds, at two sizes
    20
    """

    def __init__(
        self,
        profile: str = "stored",
        seed: int = 0,
        sets: Sequence[str] | None = None,
        repeats: int | None = None,
        out_dir: str | Path | None = None,
    ):
        check_choice("profile", profile, PROFILES)
        self._seed = check_count("seed", seed, 0)
        self._asked: dict[str, Any] = {
            "sets": tuple(dict.fromkeys([sets] if isinstance(sets, str) else sets or ())),
            "repeats": None if repeats is None else check_count("repeats", repeats),
        }
        self._profile = "full" if profile == "stored" and (seed or sets or repeats) else profile
        self._out_dir = None if out_dir is None else Path(out_dir)
        self.is_whole = profile != "quick"
        if not self.is_whole:
            print(SLICE)

    def verdict(self, sentence: str) -> str:
        """Return the `sentence`, or "No verdict from this run." if the run left out some sets or folds."""
        return sentence if self.is_whole else NO_VERDICT

    def rows(self, name: str, *, check: bool = True) -> pd.DataFrame:
        """Return an experiment's results, read or computed as the profile says.

        Parameters
        ----------
        name : str
            The name of its file in `results/folds` or `results/timings`, such as "uci".
        check : bool, default=True
            Whether the "stored" profile computes one split again, to check the stored rows.

        Returns
        -------
        DataFrame
            A row for each data set, setting, method and fold.
        """
        check_choice("An experiment's name", name, EXPERIMENTS)
        experiment = EXPERIMENTS[name]
        file = Path("timings" if experiment.timed else "folds", f"{name}.csv")
        if self._profile == "stored":
            rows = read_rows(bundled("results") / file)
            if check and not experiment.timed:
                _check(name, experiment, rows)
            return rows
        rows = self._compute(name, experiment, bundled("results") / file)
        if self._out_dir:
            with_parents(self._out_dir / file).write_bytes(rows_as_text(rows).encode())
        return rows

    def _compute(self, name: str, experiment: Experiment, reference: Path) -> pd.DataFrame:
        """Run an experiment on the sets that can be had, and note whether that makes this run a slice."""
        whole = experiment.full
        usual = experiment.quick if self._profile == "quick" else whole
        arguments = {key: self._asked.get(key) or value for key, value in usual.items()}
        sets = arguments.get("sets", ())
        repeats = arguments.get("repeats", 1)
        if missing := unavailable(sets):
            arguments["sets"] = [each for each in sets if each not in missing]
        cache_dir = named_cache() or (self._out_dir or pooch.os_cache("lddmlib")) / ".cache"
        # A notebook that wants the same experiment waits, and then finds it in the cache.
        with FileLock(cache_dir / f"{name}.lock"):
            found = run_tasks(
                list(experiment.tasks(**arguments, seed=self._seed)),
                cache_dir=cache_dir,
                progress=name,
                advice=TO_SHORTEN,
                **({} if experiment.timed else workers()),
            )
        rows = pd.DataFrame(chain(*found))
        if missing:  # stored rows stand in, if they are of the very folds that were asked for
            stands_in = self._seed == 0 and repeats <= whole["repeats"]
            stored = read_rows(reference)
            rows = pd.concat(
                [rows, stored[stands_in & stored.dataset.isin(missing) & (stored.fold < repeats)]]
            )
            if rows.empty:
                raise DataUnavailableError(" ".join(missing.values()))
            rows = rows.sort_values("dataset", key=lambda names: names.map(sets.index), kind="stable")
            for each in missing:
                fate = "its stored rows stand in" if each in set(rows.dataset) else "it is left out"
                print(f"{name}: {each} was NOT recomputed, for want of data; {fate}.")
        lacks_sets = set(whole.get("sets", ())) - set(rows.dataset)
        if lacks_sets or repeats < whole.get("repeats", 1):
            if self.is_whole:
                print(SLICE)
            self.is_whole = False
        return as_stored(rows)


def unavailable(names: Sequence[str]) -> dict[str, str]:
    """Those of the sets that cannot be had, each with the reason."""
    reasons = {}
    for name in dict.fromkeys(names):
        try:
            load(name)
        except DataUnavailableError as error:
            reasons[name] = str(error)
    return reasons


def _check(name: str, experiment: Experiment, stored: pd.DataFrame) -> None:
    """Compute the experiment's first quick task again, and raise if it contradicts the stored rows."""
    (rows,) = run_tasks([next(experiment.tasks(**experiment.quick, seed=0))])
    if different := agreement(as_stored(pd.DataFrame(rows)), stored).different:
        raise AssertionError(
            f"Recomputed results of {name!r} differ from the stored ones: {'; '.join(different)}."
        )
    print(f"{name}: the reference run is shown. One split of it was computed again now, and matches.")
