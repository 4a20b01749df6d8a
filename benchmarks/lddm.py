"""LDDM on waveform's 4,000 × 21, beside an SVM."""

import pandas as pd
from harness import best_of, options, report
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from lddmlib import LDDM
from lddmlib.datasets import make_waveform

MODELS = {
    "RBF SVM": SVC(),
    "LDDM(K=400)": LDDM(K=400),
    "LDDM(K=400, n_jobs=2)": LDDM(K=400, n_jobs=2),
    "LDDM()": LDDM(),
}

if __name__ == "__main__":
    clock, (X, y), rows = options(__doc__).parse_args().clock, make_waveform(4500), {}
    with threadpool_limits(1):
        for name, model in MODELS.items():
            rows[name] = {
                "fit (s)": best_of(2, clock, model.fit, X[:4000], y[:4000]),
                "500 queries (ms)": 1e3 * best_of(3, clock, model.predict, X[4000:]),
                "one query (ms)": 1e3 * best_of(20, clock, model.predict, X[4000:4001]),
            }
    report("lddm", pd.DataFrame(rows).T)
