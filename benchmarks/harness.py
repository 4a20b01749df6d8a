"""What the benchmarks share: clocks, a fresh process, and Markdown tables."""

import argparse
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from lddmkit.experiments.runner import hardware

ROOT = Path(__file__).resolve().parents[1]


def options(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--cpu-time",
        dest="clock",
        action="store_const",
        const=time.process_time,
        default=time.perf_counter,
        help="count processor seconds, which suits a busy machine, in place of elapsed ones",
    )
    return parser


def worker():
    """A pool of one new process, so that its peak memory is one case's."""
    return ProcessPoolExecutor(1, get_context("spawn"))


def best_of(repeats, clock, work, *arguments):
    times = []
    for _ in range(repeats):
        start = clock()
        work(*arguments)
        times.append(clock() - start)
    return min(times)


def peak_gigabytes():
    """Of this whole process, Python and the data included."""
    return (
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    )


def report(name, table):
    """Print the table as Markdown, and write it to build/bench/."""
    (ROOT / "build/bench").mkdir(parents=True, exist_ok=True)
    table.to_csv(ROOT / f"build/bench/{name}.csv")
    print(f"\n{hardware()}\n\n| | " + " | ".join(table.columns) + " |\n|" + " --- |" * (table.shape[1] + 1))
    for label, row in table.iterrows():
        cells = (v if isinstance(v, str) else f"{v:,.0f}" if v >= 100 else f"{v:.3g}" for v in row)
        print(f"| {label} | " + " | ".join(cells) + " |")
