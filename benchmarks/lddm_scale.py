"""LDDM's time and memory on long tables, with two workers."""

import pandas as pd
from harness import best_of, options, peak_gigabytes, report, worker
from sklearn.datasets import make_blobs

from lddmlib import LDDM
from lddmlib.datasets import make_waveform

CASES = {  # rows, features, classes, settings, queries
    "100,000 × 21, n_focals=1000, K=0.1": (100_000, 21, 3, {"n_focals": 1000, "K": 0.1}, 2000),
    "16,000 × 16, 26 classes": (16_000, 16, 26, {}, 500),
}


def measure(clock, n, d, n_classes, settings, n_queries):
    X, y = (
        make_waveform(n + n_queries)
        if d == 21
        else make_blobs(n + n_queries, d, centers=n_classes, cluster_std=6, random_state=0)
    )
    model = LDDM(**settings, n_jobs=2)
    fit, predict = best_of(1, clock, model.fit, X[:n], y[:n]), best_of(1, clock, model.predict_proba, X[n:])
    return {
        "fit (s)": fit,
        "queries": n_queries,
        "predict (s)": predict,
        "peak memory (GB)": peak_gigabytes(),
    }


if __name__ == "__main__":
    clock, rows = options(__doc__).parse_args().clock, {}
    for name, case in CASES.items():
        with worker() as pool:
            rows[name] = pool.submit(measure, clock, *case).result()
    report("lddm_scale", pd.DataFrame(rows).T)
