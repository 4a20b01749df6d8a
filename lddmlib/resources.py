"""Threads and memory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import psutil
from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

Part = TypeVar("Part")
Result = TypeVar("Result")

PATIENCE = 10  # seconds after which long work shows its progress unasked
TRIFLE = 1e7  # bytes; asking what is free would be a good part of so small a fit
CGROUP_LIST, CGROUP_ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By controller (none in cgroup v2): the files of the limit and of its use, and the prefix of the statistics.
CGROUP_FILES = {
    "": ("memory.max", "memory.current", ""),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}


@cache
def thread_pools() -> ThreadpoolController:
    """Found once in each process, since the search through the loaded libraries is slow."""
    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For work that calls NumPy and SciPy in turn. Each brings its own BLAS, whose threads hold up the other's."""
    with thread_pools().limit(limits=1, user_api="blas"):
        yield


def free_memory() -> int:
    """Return the bytes that this process can still take. psutil knows of the machine, but not of a container."""
    return min([psutil.virtual_memory().available, *_room_in_cgroups()])


def _room_in_cgroups() -> Iterator[int]:
    """What is left under the limit of this process's Linux control group, and of each group above it."""
    for line in CGROUP_LIST.read_text().splitlines() if CGROUP_LIST.exists() else []:
        _, controller, path = line.split(":", 2)
        if controller not in CGROUP_FILES:
            continue
        limit, used, prefix = CGROUP_FILES[controller]
        own = Path(path.lstrip("/"))
        for group in (own, *own.parents):
            folder = CGROUP_ROOT / controller / group
            try:
                room = int((folder / limit).read_text()) - int((folder / used).read_text())
                stats = dict(row.split() for row in (folder / "memory.stat").read_text().splitlines())
            except (OSError, ValueError):  # the group is hidden from a container, or its limit is "max"
                continue
            file_cache = sum(int(stats.get(f"{prefix}{age}_file", 0)) for age in ("active", "inactive"))
            yield max(room + file_cache, 0)  # the kernel gives the cache back on demand


def refuse_if_too_large(n_bytes: float, advice: str) -> None:
    """Raise a MemoryError, before any work is done, if a fit would need more memory than is free."""
    if n_bytes > TRIFLE and n_bytes > (free := free_memory()):
        raise MemoryError(
            f"This fit needs about {n_bytes / 1e9:,.1f} GB, and {free / 1e9:.1f} GB are free. {advice}"
        )


def progress(steps: Iterable[Part], title: str) -> Iterable[Part]:
    """Yield a solver's steps. Once they have taken PATIENCE seconds, show how many are done and how fast they go."""
    return tqdm(steps, title, delay=PATIENCE)


def map_blocks(
    work: Callable[..., Result],
    parts: Sequence[Part],
    *shared: Any,
    n_jobs: int | None,
    verbose: bool = False,
    title: str | None = None,
) -> Iterator[Result]:
    """Yield work(part, *shared) for each part in order, on threads or on joblib's active backend.

    A progress bar with this `title` appears at once if `verbose`, and otherwise when the work proves long.
    """
    bar = partial(tqdm, desc=title, total=len(parts), unit="block", delay=0 if verbose else PATIENCE)
    if len(parts) == 1 or effective_n_jobs(n_jobs) == 1:
        results = (work(part, *shared) for part in parts)
        yield from bar(results) if verbose or len(parts) > 1 else results
        return
    with one_blas_thread():  # the blocks already fill the cores
        streams = get_active_backend(prefer="threads")[0].supports_return_generator  # multiprocessing cannot
        pool = Parallel(n_jobs=n_jobs, prefer="threads", return_as="generator" if streams else "list")
        yield from bar(pool(delayed(work)(part, *shared) for part in parts))
