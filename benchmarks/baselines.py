"""Processor time of the local learners on one core, and of compiling their kernels, as a Markdown table."""

import time

from sklearn.base import clone
from threadpoolctl import threadpool_limits

from lddmlib import ADAMENN, DANN, KNN, MultiML
from lddmlib.datasets import make_waveform

LEARNERS = {
    "KNN": KNN(),
    "MultiML": MultiML(),
    "DANN": DANN(),
    "i-DANN": DANN(n_iter=5),
    "ADAMENN": ADAMENN(),
    "i-ADAMENN": ADAMENN(n_iter=5),
}
SIZES, N_QUERIES = (500, 4000), 25


def seconds(call, *arguments):
    start = time.process_time()
    call(*arguments)
    return time.process_time() - start


def main():
    X, y = make_waveform(max(SIZES) + N_QUERIES, seed=0)
    columns = [f"{step}, {n:,} rows, ms" for n in SIZES for step in ("fit", "a query")]
    print("| Method | First use, s |", " | ".join(columns), "|\n|" + " --- |" * (2 + len(columns)))
    for name, learner in LEARNERS.items():
        model = clone(learner)
        cells = [f"{seconds(model.fit, X[:100], y[:100]) + seconds(model.predict, X[:1]):.1f}"]
        for n in SIZES:
            fit = min(seconds(model.fit, X[:n], y[:n]) for _ in range(3))
            query = min(seconds(model.predict, X[-N_QUERIES:]) for _ in range(3)) / N_QUERIES
            cells += [f"{1e3 * fit:.0f}", f"{1e3 * query:.2f}"]
        print(f"| {name} |", " | ".join(cells), "|")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
