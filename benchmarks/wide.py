"""Time and peak memory of the estimators on a wide table: a fit with the defaults, and 20 queries."""

import tracemalloc

import numpy as np
import pandas as pd
from harness import options, report
from sklearn.base import is_classifier
from threadpoolctl import threadpool_limits

import lddmlib


def fit_and_answer(name, n, d):
    rng, y = np.random.default_rng(0), np.arange(n + 20) % 3
    X = rng.normal(size=(n + 20, d)) + 0.3 * rng.normal(size=(3, d))[y]
    estimator = getattr(lddmlib, name)().fit(X[:n], y[:n])
    return (estimator.predict if is_classifier(estimator) else estimator.transform)(X[n:])


def measure(clock, name, n, d):
    fit_and_answer(name, 30, 4)  # compiles any kernel
    tracemalloc.start()
    start, outcome = clock(), "fits"
    try:
        fit_and_answer(name, n, d)
    except (MemoryError, ValueError):
        outcome = "refuses"
    seconds, peak = clock() - start, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return {"outcome": outcome, "time (s)": seconds, "peak of arrays (GB)": peak / 1e9}


if __name__ == "__main__":
    parser = options(__doc__)
    parser.add_argument("names", nargs="*", default=lddmlib.__all__, help="the estimators; by default all")
    parser.add_argument("--shape", nargs=2, type=int, default=(100, 20_000), metavar=("ROWS", "FEATURES"))
    arguments = parser.parse_args()
    with threadpool_limits(1):
        rows = {name: measure(arguments.clock, name, *arguments.shape) for name in arguments.names}
    report("wide", pd.DataFrame(rows).T)
