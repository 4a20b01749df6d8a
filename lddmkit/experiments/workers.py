"""Where units run: on this machine's cores, or on a Dask cluster."""

import gc
import json
import os
import signal
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any

import joblib
import pandas as pd
from joblib import Parallel, delayed
from sklearn.exceptions import ConvergenceWarning
from tqdm import tqdm

from lddmkit.experiments.cache import Cache, library_versions, source_hash, unit_key
from lddmkit.experiments.units import KEY, Row, Unit
from lddmkit.lifetime import end_with
from lddmkit.scoring.shared import sharing
from lddmlib._resources import thread_pools
from lddmlib.datasets import load

Data = Mapping[str | None, tuple[Any, ...]]
Finished = Iterator[tuple[str, list[Row]]]
PATIENCE = 10  # seconds to wait for a scheduler, and then for its first worker
_split_of = attrgetter("source", "dataset", "setting", "fold")
_generation = 0  # joblib keeps its workers for as long as their initializer's arguments stay the same


def on_cores(units: Mapping[str, Unit], data: Data, jobs: int) -> Finished:
    """Yield each unit's key and rows as it finishes."""
    # loky replaces a worker that has grown by 300 MB. It does so between tasks, and nothing is lost.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs", UserWarning)
    pool = Parallel(
        n_jobs=jobs,
        return_as="generator_unordered",
        batch_size=1,
        pre_dispatch="4 * n_jobs",
        max_nbytes=None,
        initializer=_start_worker,
        initargs=(os.getpid(), _generation),
    )
    with _deaf_to_ctrl_c():
        arrivals = pool(delayed(_execute_all)(batch, data[source]) for source, batch in _by_split(units))
    for finished in arrivals:
        yield from finished


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """Workers launched in this moment inherit it, and so print no traceback if Ctrl-C comes while they import."""
    answer = signal.getsignal(signal.SIGINT)
    if answer is None or threading.current_thread() is not threading.main_thread():
        yield  # the handler could not be put back
        return
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, answer)


def renew_workers() -> None:
    """Have the next units run in new processes. The present ones may hold a module that has since been edited."""
    global _generation
    _generation += 1


def _start_worker(caller: int, generation: int) -> None:
    end_with(caller)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the caller's to answer
    gc.freeze()  # loky collects garbage after tasks, and the libraries hold none


def on_cluster(units: Mapping[str, Unit], data: Data, address: str) -> Finished:
    """The same, on workers that share no disk with the caller."""
    with connect(address) as client:
        from distributed import as_completed

        # As tasks, the data outlive the worker that holds them; scattered data would be lost with it.
        sent = {name: client.submit(tuple, arrays, pure=False) for name, arrays in data.items()}
        submit = partial(client.submit, _execute_all, signature=_signature(), pure=False)
        futures = (submit(batch, sent[source]) for source, batch in _by_split(units))
        for future in as_completed(futures, loop=client.loop):
            yield from future.result()


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """A client of a scheduler that answers and has a worker, or an error that says what is missing."""
    try:
        from distributed import Client
    except ImportError:
        raise ValueError(
            "A scheduler needs Dask: in the lddmlib folder, run pip install '.[cluster]'."
        ) from None
    try:
        client = Client(address, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ConnectionError(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=PATIENCE)
        except TimeoutError:
            raise ConnectionError(
                f"The scheduler at {address} has no workers. Start one: dask worker {address}"
            ) from None
        yield client


@dataclass
class _Batch:
    """Dask would take a plain list or dict apart, and look for tasks in it."""

    units: dict[str, Unit]


def _by_split(units: Mapping[str, Unit]) -> Iterator[tuple[str | None, _Batch]]:
    """The methods of one split go to one worker, where they can share fits."""
    by_split: dict[tuple[Any, ...], dict[str, Unit]] = {}
    for key, unit in units.items():
        by_split.setdefault(_split_of(unit), {})[key] = unit
    return ((source, _Batch(together)) for (source, *_), together in by_split.items())


def _execute_all(
    batch: _Batch, data: tuple[Any, ...], signature: str | None = None
) -> list[tuple[str, list[Row]]]:
    if signature and signature != _signature():
        raise RuntimeError(f"A worker runs other code than the caller: {_signature()}, not {signature}.")
    with sharing():
        return [_execute(key, unit, data) for key, unit in batch.units.items()]


def _execute(key: str, unit: Unit, data: tuple[Any, ...]) -> tuple[str, list[Row]]:
    # One thread each, so that sums are taken in the same order for any number of workers.
    with thread_pools().limit(limits=1), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = unit.work(*data)
        except Exception as error:
            error.add_note(f"This was {unit.method} on {unit.dataset} ({unit.setting}, fold {unit.fold}).")
            raise
    converged = not any(issubclass(warning.category, ConvergenceWarning) for warning in caught)
    rows = [row | {"converged": converged} for row in (result if isinstance(result, list) else [result])]
    return key, json.loads(json.dumps(rows, default=lambda number: number.item()))  # as the cache gives them


def _signature() -> str:
    return f"lddmlib {source_hash(('lddmkit.experiments.catalogue',))[:8]}, {library_versions()}"


def run_units(
    units: Sequence[Unit],
    *,
    cache_dir: Path | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    context: str = "",
    progress: str | None = None,
    own_data: Data | None = None,
) -> pd.DataFrame:
    """Return the units' rows in the units' order.

    `progress` is the label of a progress bar. A source that `own_data` does not name is loaded.
    A unit whose row has an "error" is not cached, since the cause may pass.
    """
    data = dict(own_data or {})
    data |= {name: load(name) if name else () for name in {unit.source for unit in units} - set(data)}

    def compute(waiting: Mapping[str, Unit]) -> Finished:
        if waiting:
            results = on_cluster(waiting, data, scheduler) if scheduler else on_cores(waiting, data, jobs)
            done = len(units) - len(waiting)
            yield from tqdm(results, progress, len(units), initial=done, disable=not progress, **BAR)

    if cache_dir is None:
        keys = [str(place) for place in range(len(units))]
        rows = dict(compute(dict(zip(keys, units, strict=True))))
    else:
        contexts = {name: context + joblib.hash(arrays) for name, arrays in data.items()}
        keys = [unit_key(unit, contexts[unit.source]) for unit in units]
        with closing(Cache(cache_dir)) as finished:
            rows = {key: found for key in keys if (found := finished.get(key)) is not None}
            for key, new in compute({k: unit for k, unit in zip(keys, units, strict=True) if k not in rows}):
                rows[key] = new
                if not any("error" in row for row in new):
                    finished.put(key, new)
    return pd.DataFrame(
        {column: getattr(unit, column) for column in [*KEY, "exact"]} | row
        for key, unit in zip(keys, units, strict=True)
        for row in rows[key]
    )


BAR = {"unit": "unit", "mininterval": 2, "ncols": 100, "smoothing": 0}
