"""Which rows are focal, and how their work is cut up and spread over workers."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, TypeVar

import numpy as np
import psutil
from joblib import Parallel, delayed, effective_n_jobs
from sklearn.utils import check_random_state
from tqdm import tqdm

from lddmlib._threads import thread_pools
from lddmlib._validation import Ints, Size, resolve_size

Part = TypeVar("Part")
Result = TypeVar("Result")


def choose_focals(y: Ints, n_focals: Size | None, random_state: Any) -> Ints:
    """All rows, or a sample with the classes in proportion and at least one row of each; ascending."""
    count = len(y) if n_focals is None else resolve_size("n_focals", n_focals, len(y))
    if count >= len(y):
        return np.arange(len(y))
    class_sizes = np.bincount(y)
    if count < len(class_sizes):
        raise ValueError(f"n_focals gives {count} focal samples, fewer than the {len(class_sizes)} classes.")
    shuffled = check_random_state(0 if random_state is None else random_state).permutation(len(y))
    progress = np.empty(len(y))  # how far through its class each shuffled row is
    for label, size in enumerate(class_sizes):
        progress[y[shuffled] == label] = np.r_[0, (np.arange(1, size) + 0.5) / size]
    return np.sort(shuffled[np.argsort(progress, kind="stable")[:count]])


def class_blocks(labels: Ints, block_size: int) -> list[Ints]:
    """Cut the positions of `labels` into blocks of one class each."""
    groups = (np.flatnonzero(labels == label) for label in np.unique(labels))
    return [block for group in groups for block in np.array_split(group, -(-len(group) // block_size))]


def refuse_if_too_large(n_bytes: float, advice: str) -> None:
    """Raise a MemoryError, before any work is done, if a fit would need more memory than is free."""
    free = psutil.virtual_memory().available
    if n_bytes > free:
        raise MemoryError(
            f"This fit needs about {n_bytes / 1e9:,.1f} GB, and {free / 1e9:.1f} GB are free. {advice}"
        )


def map_blocks(
    work: Callable[..., Result],
    parts: Sequence[Part],
    *shared: Any,
    n_jobs: int | None,
    verbose: bool = False,
) -> Iterator[Result]:
    """Yield work(part, *shared) for each part in order, on threads or on joblib's active backend."""
    results: Iterator[Result] = (work(part, *shared) for part in parts)
    if len(parts) == 1 or effective_n_jobs(n_jobs) == 1:
        yield from tqdm(results, total=len(parts), unit="block") if verbose else results
        return
    with thread_pools().limit(limits=1, user_api="blas"):  # the blocks already fill the cores
        pool = Parallel(n_jobs=n_jobs, prefer="threads", return_as="generator")
        others = pool(delayed(work)(part, *shared) for part in parts[1:])
        # joblib looks for results every 10 ms, which is much of a prediction: do one part rather than wait.
        results = chain(islice(results, 1), others)
        yield from tqdm(results, total=len(parts), unit="block", disable=not verbose)
