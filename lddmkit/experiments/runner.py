"""Run tasks on this machine's cores or on a Dask cluster, computing only what the cache lacks."""

import gc
import gzip
import json
import os
import pickle
import platform
import re
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

import cloudpickle
import joblib
import psutil
import sklearn
from sklearn.exceptions import ConvergenceWarning
from tqdm import tqdm

from lddmkit.lifetime import end_with
from lddmlib.resources import thread_pools

Row = dict[str, Any]
Rows = list[Row]
ROOT = Path(__file__).resolve().parents[2]
SOURCES = ("lddmlib/**/*.py", "lddmkit/experiments/*.py", "lddmkit/methods.py", "lddmkit/folds.py")
PATIENCE = 10  # seconds to wait for a scheduler, and for a worker when it has none
SECONDS_PER_COST = 0.02  # on one core: the mean over the experiments, which lie between 0.005 and 0.05
BAR = "{desc}: {percentage:3.0f}% in {elapsed}, {remaining} left{postfix}"
_one_at_a_time = threading.Lock()
_generation = 0  # joblib keeps its workers for as long as their initializer's arguments stay the same


class Task(NamedTuple):
    """A call of `function(**arguments)`. The arguments hold the data, so workers need no disk."""

    function: Callable[..., Rows]  # whose values are numbers and text
    arguments: dict[str, Any]
    label: str  # for progress and errors
    cost: float = 1.0  # in units of about SECONDS_PER_COST
    is_cached: bool = True  # False for a reader's code, of which no hash knows


Tasks = Iterator[Task]
Call = tuple[Any, ...]  # the arguments of `_execute`


def code_versions() -> dict[str, str]:
    """The code that a task's rows depend on."""
    # An editor's backups, such as `.#dann.py`, are left out.
    files = [file for pattern in SOURCES for file in ROOT.glob(pattern) if file.stem.isidentifier()]
    source = joblib.hash(sorted(file.read_text(encoding="utf-8") for file in files))[:12]
    return {"source": source} | {name: version(name) for name in ("numpy", "scipy", "scikit-learn", "numba")}


_IMPORTED = code_versions()


def workers(jobs: int | None = None, scheduler: str | None = None) -> dict[str, Any]:
    """The `jobs` and `scheduler` for `run_tasks`: those given, or else the environment's, or else every core."""
    return {
        "jobs": int(os.environ.get("LDDMLIB_JOBS") or -1) if jobs is None else jobs,
        "scheduler": scheduler or os.environ.get("LDDMLIB_SCHEDULER"),
    }


def named_cache() -> Path | None:
    """The cache that the environment names, if any."""
    named = os.environ.get("LDDMLIB_CACHE")
    return Path(named) if named else None


def run_tasks(
    tasks: Sequence[Task],
    *,
    cache_dir: Path | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: str | None = None,
    advice: str | None = None,
    may_stop: bool = False,
) -> list[Rows]:
    """Return each task's rows, in the tasks' order. `progress` is the title of a progress line.

    With `advice` on how to shorten it, a long run first says about how long it will take.
    The dearest tasks start first, so that no worker is left with one at the end. With `may_stop` they start
    in their order instead, and Ctrl-C ends the run early: a task that had not finished then gives no rows.
    """
    code = code_versions()
    config = sklearn.get_config()
    files: dict[int, Path] = {}
    rows: dict[int, Rows] = {}
    if cache_dir:
        # Only the caller reads and writes here. gzip's checksum shows damage, which can hang joblib.Memory.
        folder = cache_dir / joblib.hash((code, config))
        folder.mkdir(parents=True, exist_ok=True)
        for place, task in enumerate(tasks):
            if task.is_cached:
                files[place] = folder / f"{joblib.hash((task.function, task.arguments))}.json.gz"
                with suppress(Exception):  # missing or damaged
                    rows[place] = json.loads(gzip.decompress(files[place].read_bytes()))
    in_turn = sorted(enumerate(tasks), key=lambda pair: 0 if may_stop else -pair[1].cost)
    if waiting := {place: task for place, task in in_turn if place not in rows}:
        calls = [(place, task, code, config) for place, task in waiting.items()]
        total = sum(task.cost for task in waiting.values())
        minutes = round(total * SECONDS_PER_COST / 60 / joblib.effective_n_jobs(jobs))
        if advice and minutes and not scheduler:
            print(f"{progress} will take roughly {minutes} min. {advice}", file=sys.stderr)
        style = {"bar_format": BAR, "mininterval": 1, "miniters": 0, "smoothing": 0, "disable": not progress}
        bar = tqdm(desc=progress, total=total, postfix=_running(waiting), **style)
        with bar, suppress(KeyboardInterrupt) if may_stop else nullcontext():
            for place, new in _on_cluster(calls, scheduler) if scheduler else _on_cores(calls, jobs, code):
                rows[place] = new
                # An error is not cached, since its cause may pass.
                if place in files and not any("error" in row or "passed_over" in row for row in new):
                    text = json.dumps(new, default=lambda number: number.item())
                    files[place].write_bytes(gzip.compress(text.encode()))
                cost = waiting.pop(place).cost
                bar.set_postfix_str(_running(waiting), refresh=False)
                bar.update(min(cost, total - bar.n))  # round-off must not carry it past the total
    return [rows.get(place, []) for place in range(len(tasks))]


def _running(waiting: dict[int, Task]) -> str:
    """Tasks start in order, so the first unfinished one is under way."""
    return f"{len(waiting)} to do, running {next(iter(waiting.values())).label}" if waiting else ""


def _on_cores(calls: list[Call], jobs: int, code: dict[str, str]) -> Iterator[tuple[int, Rows]]:
    """One job runs in this process, on the caller's very objects. Workers import the files as they are now."""
    # loky replaces a worker that has grown by 300 MB. It does so between tasks, and nothing is lost.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs", UserWarning)
    options: dict[str, Any] = {"initializer": _start_worker, "initargs": (os.getpid(), code, _generation)}
    if joblib.effective_n_jobs(jobs) == 1 and (code != _IMPORTED or _is_edited_since_start()):
        jobs = 2
        options["pre_dispatch"] = 1  # this process may hold old code, so workers take turns for it
    pool = joblib.Parallel(jobs, return_as="generator_unordered", batch_size=1, max_nbytes=None, **options)
    return pool(joblib.delayed(_execute)(*call) for call in calls)


def _is_edited_since_start() -> bool:
    """Whether the file of a module that this process holds, ours or the reader's, has changed since it began."""
    start = psutil.Process().create_time() + 1  # Linux gives it up to a second early
    files = [
        Path(getattr(module, "__dict__", {}).get("__file__") or "") for module in list(sys.modules.values())
    ]
    return any(start < file.stat().st_mtime < time.time() for file in files if file.is_file())


def _start_worker(caller: int, *identity: object) -> None:
    """Set up a new worker process. `identity` is unused: joblib starts new workers whenever it changes."""
    end_with(caller)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the caller's to answer
    gc.freeze()  # loky collects garbage after tasks, and the libraries hold none


def renew_workers() -> None:
    """Have the next tasks run in new processes. The present ones may hold a module that has since been edited."""
    global _generation
    _generation += 1


def _on_cluster(calls: list[Call], address: str) -> Iterator[tuple[int, Rows]]:
    """Not joblib's Dask backend, which waits for ever once Dask gives a task up for killing its workers."""
    with connect(address) as client:

        def while_a_worker_lives(wait: Callable[..., Any]) -> Any:
            """Return what `wait` returns, however long it takes, unless the cluster loses all its workers."""
            while True:
                with suppress(Empty, TimeoutError):
                    return wait(timeout=PATIENCE)
                _await_worker(client, address)

        # The scheduler unpickles what it is sent. Packed bytes and a local function make it import nothing.
        def unpack_and_run(packed: bytes) -> Any:
            return pickle.loads(packed)()

        finished: SimpleQueue[Any] = SimpleQueue()
        for turn, call in enumerate(calls):
            packed = cloudpickle.dumps(partial(_execute, *call))
            client.submit(unpack_and_run, packed, pure=False, priority=-turn).add_done_callback(finished.put)
        for _ in calls:
            future = while_a_worker_lives(finished.get)
            yield future.result() if future.status == "error" else while_a_worker_lives(future.result)


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """A client of a scheduler that answers and has a worker, or an error that says what is missing."""
    try:
        from distributed import Client

        client = Client(address, timeout=PATIENCE, set_as_default=False)
    except ImportError:
        raise ValueError("A scheduler needs Dask: in the lddmlib folder, pip install '.[cluster]'.") from None
    except (OSError, ValueError) as error:
        raise ConnectionError(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        _await_worker(client, address)
        yield client


def _await_worker(client: Any, address: str) -> None:
    """Wait for the scheduler to have a worker, or say how to start one."""
    try:
        client.wait_for_workers(1, timeout=PATIENCE)
    except TimeoutError:
        raise ConnectionError(f"The scheduler has no workers. Start one: dask worker {address}") from None


def _execute(place: int, task: Task, code: dict[str, str], config: dict[str, Any]) -> tuple[int, Rows]:
    """Run a task under the caller's settings of scikit-learn, if this process has the caller's code."""
    if code != _IMPORTED:
        raise RuntimeError(f"Restart the workers: they run {_IMPORTED}, and the caller's files are {code}.")
    # Warning filters and BLAS limits belong to a whole process, so a Dask worker's threads take turns.
    # A task has one thread, so that sums are taken in the same order for any number of workers.
    with _one_at_a_time, thread_pools().limit(limits=1), joblib.parallel_config(backend="sequential"):
        try:
            with sklearn.config_context(**config):
                return place, task.function(**task.arguments)
        except Exception as error:
            error.add_note(f"This was {task.label}.")
            raise


@contextmanager
def convergence() -> Iterator[list[warnings.WarningMessage]]:
    """Within a task, collect the block's ConvergenceWarnings, and show no warning."""
    with warnings.catch_warnings(record=True, action="ignore") as failures:
        warnings.simplefilter("always", ConvergenceWarning)
        yield failures


def hardware() -> str:
    """The processor, its cores and the memory: what a timing needs beside it."""
    info = Path("/proc/cpuinfo")
    named = info.exists() and re.search(r"model name\s*: (.*)", info.read_text())
    processor = named[1] if named else platform.processor()
    memory = psutil.virtual_memory().total / 2**30
    return f"{processor}, {os.cpu_count()} cores, {memory:.0f} GiB, {platform.system()}"
