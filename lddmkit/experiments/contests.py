"""A reader's own methods and data, under the papers' protocols."""

import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import chain, product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone, is_regressor
from sklearn.model_selection import ParameterGrid
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_X_y

from lddmkit.experiments.benchmark import CONTESTANTS, benchmark_splits
from lddmkit.experiments.catalogue import PAPER_1_SETS, PAPER_2_SETS
from lddmkit.experiments.runner import code_versions, named_cache, renew_workers, run_tasks, workers
from lddmkit.experiments.scoring import prepare, task
from lddmkit.experiments.splits import Split, Splits, paper_splits, seed_for
from lddmkit.experiments.standings import Standings
from lddmkit.experiments.stored import KEY, as_stored, read_rows
from lddmkit.experiments.tuning import tune, what_is_tuned, with_open_K
from lddmkit.experiments.uci import paper_2_splits
from lddmkit.methods import METHODS, Method, joining
from lddmlib.arrays import Floats
from lddmlib.datasets import BENCHMARK, SHIPPED
from lddmlib.files import bundled
from lddmlib.validation import check_choice

SCALINGS = ("raw", "standardised")
Splitter = Callable[..., Splits]


class Protocol(NamedTuple):
    """The rules of a contest: those under which one experiment's stored rows were made."""

    title: str  # ends a caption's "under the protocol of ..."
    experiment: str  # the name of its file in results/folds
    sets: Sequence[str]  # by default
    rivals: Sequence[str]  # by default
    splits: Splitter = paper_splits  # called as splits(name, repeats=, seed=), or with X and y after the name
    scalings: Sequence[str] = SCALINGS  # by default
    methods: Mapping[str, Method] = METHODS  # every rival that may be named
    has_validation: bool = True


# A number is chosen by `contest(paper=)`, and a name by `contest(sets=)`.
PROTOCOLS: dict[int | str, Protocol] = {
    1: Protocol(
        "Mu, Ding and Tao",
        "uci",
        [name for name in PAPER_1_SETS if name in SHIPPED],
        ["k-NN", *joining("table 4")],
    ),
    2: Protocol(
        "Wang and Li",
        "multiml",
        [name for name in PAPER_2_SETS if name in SHIPPED],
        joining("paper 2"),
        paper_2_splits,
        has_validation=False,
    ),
    "benchmark": Protocol(
        "the lddmlib benchmark",
        "benchmark",
        BENCHMARK,
        ["k-NN", "LFDA", "LMNN", "LDDM", "SVM", "Random forest"],
        benchmark_splits,
        ["standardised"],
        CONTESTANTS,
    ),
}


def contest(
    methods: Mapping[str, Any],
    *,
    sets: Sequence[str] | None = None,
    data: Mapping[str, tuple[Any, Any]] | None = None,
    paper: int = 1,
    repeats: int | None = None,
    rivals: Sequence[str] | None = None,
    scalings: Sequence[str] | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache_dir: str | Path | None = None,
    progress: bool = True,
) -> Standings:
    """Score your methods on the folds of a paper's table, beside that table's methods.

    A rival's rows are read from the reference run where it has them, and computed otherwise.
    Your own methods are computed on every call, so an edit never meets an old result.
    Folds on which a method raised are in the result's `failures`. Ctrl-C keeps the sets that finished.

    Parameters
    ----------
    methods : dict
        Each name maps to a scikit-learn estimator, or to a pair (estimator, grid), with a grid as
        for `GridSearchCV`. The validation fold chooses from the grid. A transformer is followed by
        k-NN, and the validation fold also chooses k and how many leading columns to keep.
        For an `LDDM` with `K="auto"`, bare or inside a pipeline or another wrapper, it chooses K, as it
        does for the rival "LDDM". A name that a rival has too becomes "name (yours)".
        Every `random_state` is set from the fold, a splitter's too.
    sets : list of str or "benchmark", optional
        "benchmark" runs all the benchmark's tables, on its splits and against its stored rivals.
        A list names sets of `lddmlib.datasets`. By default, those of the paper that ship; `[]` is none.
    data : dict, optional
        Your own sets: each name maps to a pair (X, y), with numeric features and no gaps.
    paper : {1, 2}, default=1
        Paper 1's ten folds at two training sizes, or paper 2's random 70/30 splits. The latter have
        no validation rows: an estimator runs as it stands, and a transformer is followed by 1-NN.
    repeats : int, optional
        Rotations or splits. By default the paper's: 10 or 50.
    rivals : list of str, optional
        Names in `lddmkit.methods.METHODS`. By default the paper's metric learners and plain k-NN.
        "k-NN" chooses k on the validation fold, and "kNN" is the paper's untuned 1-NN.
    scalings : list of str, optional
        The forms of the features to run on: by default "raw" and "standardised". The result shows the first.
    seed : int, default=0
        Seeds the folds and the methods. The reference run has 0; with another, every rival is computed.
    jobs : int, optional
        Worker processes. By default LDDMLIB_JOBS, or else one for each core.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then do the work. By default LDDMLIB_SCHEDULER.
    cache_dir : path, optional
        Keeps the rivals' computed rows for the next call. By default LDDMLIB_CACHE, or else nothing is kept.
    progress : bool, default=True
        Whether to show a progress bar.

    Returns
    -------
    :class:`~lddmkit.experiments.Standings`
        The rows of every fold, with their table, tests and figures.

    Examples
    --------
    >>> from lddmlib import LDDM
    >>> result = contest({"mine": LDDM(K=5)}, sets=["iris"], rivals=["k-NN", "LDDM"], jobs=1, progress=False)
    >>> list(result.table.columns), len(result.rows)
    (['mine', 'k-NN', 'LDDM'], 120)
    """
    check_choice("paper", paper, (1, 2))
    protocol = PROTOCOLS[paper]
    if isinstance(sets, str) and sets in PROTOCOLS:
        protocol = PROTOCOLS[sets]
        sets = None
    set_names = _listed(sets, protocol.sets)
    rival_names = _listed(rivals, protocol.rivals)
    scalings = _listed(scalings, protocol.scalings)
    own = {}
    for name, entry in _named("methods", methods).items():
        own[f"{name} (yours)" if name in rival_names else name] = _method(name, entry, protocol)
    own_data = {name: _checked_data(name, pair) for name, pair in _named("data", data or {}).items()}
    for name in rival_names:
        check_choice("Each of the rivals", name, protocol.methods)
    for scaling in scalings:
        check_choice("Each of the scalings", scaling, SCALINGS)
    if taken := own_data.keys() & set_names:
        raise ValueError(f"One of the sets is called {min(taken)!r} too. Give your data another name.")
    line_up = own | {name: protocol.methods[name] for name in rival_names}
    splits = {
        name: partial(protocol.splits, name, *own_data.get(name, ()), repeats=repeats, seed=seed)
        for name in [*set_names, *own_data]
    }

    if not (line_up and splits and scalings):
        raise ValueError(
            "There is nothing to run. A contest needs a method, a set or some data, and a scaling."
        )

    stored = read_rows(bundled("results") / "folds" / f"{protocol.experiment}.csv")
    stored = stored[stored.method.isin(rival_names) & stored.dataset.isin(set_names) & (seed == 0)]
    known = set(stored[KEY].itertuples(index=False, name=None))
    wanted, tasks = [], []
    for name in splits:
        for (setting, fold, split), scaling in product(splits[name](), scalings):
            labels = {"dataset": name, "setting": setting, "scaling": scaling, "fold": fold}
            keys = {method: (name, setting, scaling, method, fold) for method in line_up}
            wanted += list(keys.values())
            tasks.append(task(own, split, seed, labels, keep_errors=True)._replace(is_cached=False))
            if unknown := {rival: line_up[rival] for rival in rival_names if keys[rival] not in known}:
                tasks.append(task(unknown, split, seed, labels, keep_errors=True))

    renew_workers()
    found = run_tasks(
        tasks,
        cache_dir=Path(cache_dir) if cache_dir else named_cache(),
        progress="contest" if progress else None,
        may_stop=True,
        **workers(jobs, scheduler),
    )

    columns = [*stored.columns, "error", "passed_over"]
    every = pd.DataFrame([*stored.to_dict("records"), *chain(*found)], columns=columns)
    every, notes = _whole_sets(pd.DataFrame(wanted, columns=KEY).merge(every, how="left")[columns])
    is_edited = code_versions()["source"] not in (bundled("results") / "run.json").read_text()
    if is_edited and any(key not in known and key[3] in set(stored.method) for key in wanted):
        notes.append(
            "lddmlib has been edited. A rival's stored rows are of the old code, and its others of the new."
        )
    result = Standings(
        rows=as_stored(every.loc[every.error.isna(), stored.columns]),  # so that a tie with a rival is a tie
        failures=every.loc[every.error.notna(), [*KEY, "error"]].reset_index(drop=True),
        methods=tuple(own),
        rivals=tuple(rival_names),
        paper=paper,
        scalings=tuple(scalings),
        protocol=protocol.title,
        tuning=what_is_tuned(line_up) if protocol.has_validation else "No rows validate, so none is tuned.",
        notes=tuple(notes),
        _refit=partial(_refit, line_up, splits, seed),
    )
    for sentence in [*notes, *result.failures_in_words()]:
        warnings.warn(sentence, stacklevel=2)
    return result


def _whole_sets(every: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The rows of the sets that Ctrl-C did not cut short, and a sentence on each thing that was left out."""
    unfinished = every.dataset[every.exact.isna()].unique()
    every = every[~every.dataset.isin(unfinished)]
    if every.empty:
        raise KeyboardInterrupt
    notes = [f"Interrupted, so these sets are left out: {', '.join(unfinished)}."] if len(unfinished) else []
    return every, notes + [
        f"{name} chose without part of its grid on {len(errors)} folds, since that part raised {errors.iloc[0]}"
        for name, errors in every.dropna(subset="passed_over").groupby("method").passed_over
    ]


def _refit(
    line_up: Mapping[str, Method],
    splits: Mapping[str, Splitter],
    seed: int,
    scaling: str,
    name: str,
    setting: str,
    fold: int,
    method: str,
) -> tuple[Any, Split]:
    """`Standings.refit`, once its arguments are known to name a row."""
    split = prepare(next(split for *place, split in splits[name]() if place == [setting, fold]), scaling)
    return tune(line_up[method], split, seed_for(seed, name, setting, int(fold)), {}, [])[0], split


def _method(name: str, entry: Any, protocol: Protocol) -> Method:
    """A reader's method. Nothing is known of its solver, so it is not marked exact."""
    estimator, grid = entry if isinstance(entry, tuple) and len(entry) == 2 else (entry, {})
    try:
        estimator = clone(estimator)
        grid = grid or {}
        variants = [clone(estimator).set_params(**settings) for settings in ParameterGrid(grid)]
    except (TypeError, ValueError, AttributeError, RuntimeError) as error:
        raise ValueError(
            f"{name!r} must be a scikit-learn estimator, or a pair of one and its grid. {error}"
        ) from None
    if hasattr(estimator, "__sklearn_tags__") and is_regressor(estimator):
        raise ValueError(
            f"{name!r} is a regressor. The papers' tables are of classifiers and metric learners."
        )
    if grid and not protocol.has_validation:
        warnings.warn(
            f"Paper 2 has no validation rows, so {name!r} runs without its grid. "
            "To tune it on the training rows, wrap it in GridSearchCV.",
            stacklevel=3,
        )
    # A reader's vote gets the sizes that its rival's gets.
    if hasattr(estimator, "predict"):
        chooses_K = any(map(with_open_K, variants)) and not _searches_for_K(estimator, grid)
        sizes = protocol.methods["LDDM"].sizes if chooses_K else ()
    elif hasattr(estimator, "transform"):
        sizes = protocol.methods["k-NN"].sizes
    else:
        raise ValueError(f"{name!r} needs a predict or a transform method.")
    return Method(estimator, grid=grid, sizes=sizes, exact=False)


def _searches_for_K(estimator: Any, grid: Any) -> bool:
    """Whether "K" or "step__K" is a key of the grid, or of one that a search such as `GridSearchCV` holds."""
    searches = [value for name, value in estimator.get_params().items() if "param_" in name]
    return bool(re.search(r"('|__)K':", repr([grid, searches])))


def _checked_data(name: str, pair: Any) -> tuple[Floats, Any]:
    """A reader's (X, y) as arrays, or an error that names the set and its fault."""
    try:
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise ValueError("Give a pair (X, y).")
        if any(pd.isna(np.asarray(part)).any() for part in pair):
            raise ValueError("It has missing values: fill them in, or drop their rows.")
        X, y = check_X_y(*pair, dtype=np.float64, order="C", ensure_min_samples=20)
        check_classification_targets(y)
        if len(np.unique(y)) < 2:
            raise ValueError("It has only one class.")
    except (TypeError, ValueError) as error:
        raise ValueError(f"The data set {name!r} cannot be used. {error}") from None
    return X, y


def _named(argument: str, entries: Any) -> Mapping[str, Any]:
    """The `entries` themselves, once they are known to be a dict with names for keys."""
    if not isinstance(entries, Mapping) or not all(isinstance(name, str) and name for name in entries):
        raise ValueError(f"{argument} must be a dict whose keys are names, as in {{'mine': ...}}.")
    return entries


def _listed(names: Sequence[str] | None, default: Sequence[str]) -> list[str]:
    """The names without repeats. A bare string is one name, and None means the default."""
    return list(dict.fromkeys([names] if isinstance(names, str) else default if names is None else names))
