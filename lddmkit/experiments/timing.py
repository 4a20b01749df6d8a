"""The experiments that measure time and memory. They run one at a time, on one core unless they say otherwise."""

import timeit
import tracemalloc
from collections.abc import Callable, Sequence
from itertools import product

import numpy as np
from joblib import parallel_config
from sklearn.base import clone

from lddmkit.experiments.benchmark import CONTESTANTS, benchmark_splits
from lddmkit.experiments.runner import Row, Task, Tasks, hardware
from lddmkit.experiments.scoring import prepare, tested_rows
from lddmkit.experiments.setups import Methods, as_published
from lddmkit.experiments.splits import Split, cut, paper_splits, seed_for
from lddmkit.methods import Method, seeded
from lddmlib import LDDM
from lddmlib.datasets import make_multimodal, make_waveform


def paper_times(tables: Sequence[str], paper: int, sets: Sequence[str], repeats: int, seed: int) -> Tasks:
    """Paper 1's Tables 6 and 7, or paper 2's Table 2: the methods of `tables`, as published. A name picks one."""
    for name in sets:
        for setting, fold, split in paper_splits(
            name, paper=paper, repeats=repeats, seed=seed, stratified=False
        ):
            methods = as_published(*tables, n_classes=len(set(split.train.y)))
            yield from _timed(methods, split, seed, {"dataset": name, "setting": setting, "fold": fold})


def benchmark_times(tables: Sequence[str], seed: int) -> Tasks:
    """One fit of each of the benchmark's methods with its defaults, on the first split of some tables."""
    methods = {name: Method(method.estimator) for name, method in CONTESTANTS.items()}
    for name in tables:
        split = prepare(next(benchmark_splits(name, seed=seed))[2], "standardised")
        yield from _timed(methods, split, seed, {"dataset": name, "fold": 0})


def growth(ns: Sequence[int], ds: Sequence[int], repeats: int, seed: int) -> Tasks:
    """Fit on n rows of d features, and predict 500. One of the two is varied at a time."""
    methods = as_published("LDDM", "DANN", "LMNN")
    shapes = [("n", n, 20) for n in ns] + [("d", 1000, d) for d in ds]
    for (varied, n, d), draw in product(shapes, range(repeats)):
        split = cut(
            *make_multimodal(n + 500, n_features=d, seed=seed_for(seed, draw)), slice(n), [], slice(n, None)
        )
        labels = {"dataset": "multimodal", "varied": varied, "n": n, "d": d, "fold": draw}
        yield from _timed(methods, split, seed, labels)


def scaling(largest: int, seed: int) -> Tasks:
    """LDDM on generated waveform data, by the number of rows, of focal samples and of workers."""
    sizes = (800, 4000)
    cases = [  # what is varied, then the rows, the focal samples and the workers
        *(("size", n, n, 1) for n in sizes),
        *(("size", n, 200, 1) for n in (*sizes, 40000)),
        *(("workers", n, n, jobs) for n, jobs in product(sizes, (1, 2))),
        *(("focals", n, min(m, n), 1) for n, m in product(sizes, (10, 30, 100, 300, 1000, 4000))),
    ]
    for varied, n, m, jobs in cases:
        if n <= largest:
            labels = {"dataset": "waves", "varied": varied, "n": n, "n_jobs": jobs, "n_focals": m, "fold": 0}
            split = cut(*make_waveform(n + 2000, seed=seed_for(seed, 0)), slice(n), [], slice(n, None))
            methods = {"LDDM": Method(LDDM(K=0.1, uncovered="nearest", n_focals=m, n_jobs=jobs))}
            yield from _timed(methods, split, seed, labels, trace=varied == "size")


def time_method(method: Method, split: Split, seed: int, labels: Row, trace: bool) -> list[Row]:
    """One fit, and one prediction of the test rows (scaled up, if they were sampled). `trace` adds the fit's memory."""
    split = prepare(split, "raw")
    model = seeded(method.classifier(), seed)
    test = tested_rows(method, split, seed)
    if method.sizes:
        model.set_params(K=method.sizes[0])  # so that the time is of one fit, with no search
    tiny = make_waveform(24)
    clone(model).fit(*tiny).predict(tiny[0][:1])  # compile any kernel before the clock starts
    with parallel_config(backend="threading"):  # a task's own workers would otherwise take turns
        row = labels | {"train_s": _seconds(lambda: model.fit(*split.train))}
    answers = []
    row["test_s"] = _seconds(lambda: answers.append(model.predict(test.X))) * len(split.test.y) / len(test.y)
    row |= {"accuracy": 100 * np.mean(answers[0] == test.y), "subsampled": len(test.y) < len(split.test.y)}
    if trace:
        tracemalloc.start()
        clone(model).fit(*split.train)
        row["peak_mb"] = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
    return [row]


def _timed(methods: Methods, split: Split, seed: int, labels: Row, trace: bool = False) -> Tasks:
    """A task for each method, which times it on this split."""
    for name, method in methods.items():
        named = {"method": name, "hardware": hardware()}
        arguments = {"method": method, "split": split, "seed": seed, "labels": labels | named, "trace": trace}
        cost = 1 + len(split.train.y) ** 2 / 1e6
        yield Task(time_method, arguments, f"{name} on {labels['dataset']}", cost)


def _seconds(work: Callable[[], object]) -> float:
    """The best wall time of three runs. Long work runs once, since noise matters less there."""
    first = timeit.timeit(work, number=1)
    return first if first > 0.025 else min(first, *timeit.repeat(work, number=1, repeat=2))
