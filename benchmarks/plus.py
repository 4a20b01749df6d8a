"""LDDMPlus on one core: long tables, one that keeps its regions, a wide one, and one with many classes."""

import numpy as np
import pandas as pd
from harness import options, report
from threadpoolctl import threadpool_limits

from lddmlib import LDDMPlus
from lddmlib.datasets import make_regimes, make_waveform

N_QUERIES = 500


def gaussians(n, d, c):
    rng, y = np.random.default_rng(0), np.arange(n) % c
    return rng.normal(size=(n, d)) + 10 * d**-0.4 * rng.normal(size=(c, d))[y], y


def tables():
    for n in (120, 500, 1000, 4000):
        yield "waveform", *make_waveform(n + N_QUERIES)
    yield "regimes", *make_regimes(1000 + N_QUERIES)
    yield "3 Gaussians", *gaussians(100 + N_QUERIES, 20_000, 3)
    yield "300 Gaussians", *gaussians(600 + N_QUERIES, 10, 300)


def main():
    clock, rows = options(__doc__).parse_args().clock, {}
    LDDMPlus().fit(np.eye(6), np.arange(6) % 2)  # compile the kernels before the clock starts
    for name, X, y in tables():
        n, start = len(y) - N_QUERIES, clock()
        model = LDDMPlus().fit(X[:n], y[:n])
        fitted = clock()
        accuracy = 100 * model.score(X[n:], y[n:])
        times = {"fit (s)": fitted - start, f"{N_QUERIES} queries (s)": clock() - fitted}
        rows[f"{name}, {n:,} × {X.shape[1]:,}"] = times | {"accuracy (%)": accuracy}
    report("plus", pd.DataFrame(rows).T)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
