"""Set the global learners beside metric-learn, mlpack and PyLMNN, on one thread each.

check: on the same problem, is our objective as good as the peer's, and is ITML's matrix the same?
speed: how long does each peer take, and how long do we take to reach its objective?

Writes build/bench/peers.csv and prints Markdown tables. The exit status is 1 if the check fails; a
missed speed target is only reported. Runs on Linux and macOS.
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import objectives
import pandas as pd
from peer_fit import timed
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from lddmlib import ITML, LFDA, LMNN, Xing
from lddmlib.datasets import load, make_waveform

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent / "build"
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}

OURS = {"LMNN": LMNN, "ITML": ITML, "Xing": Xing, "LFDA": LFDA}
OBJECTIVES = {"LMNN": objectives.lmnn, "ITML": objectives.itml, "Xing": objectives.xing}
SAME_OBJECTIVE = 1e-6  # relative; two solvers at one optimum differ by their tolerances
SAME_MATRIX = 1e-4  # largest relative difference in the squared length of any vector

LMNN_PEERS = ["metric-learn LMNN", "PyLMNN", "mlpack AMSGrad", "mlpack L-BFGS"]
CHECK = [
    (method, data, peer)
    for method, peers in [
        ("LMNN", LMNN_PEERS),
        ("Xing", ["metric-learn MMC, all pairs"]),
        ("ITML", ["metric-learn ITML, tol 1e-6"]),
    ]
    for data in ["iris", "wine", "heart"]  # small enough for every peer to finish
    for peer in peers
]
SPEED = [
    (method, data, peer)
    for method, peers in [
        ("LMNN", LMNN_PEERS),
        ("ITML", ["metric-learn ITML"]),
        ("Xing", ["metric-learn MMC, sampled pairs", "metric-learn MMC, all pairs"]),
        ("LFDA", ["metric-learn LFDA"]),
    ]
    for data in ["wdbc", "image", "waveform"]
    for peer in peers
    if data == "wdbc" or "all pairs" not in peer  # the peer stores every pair: gigabytes on the larger sets
]


def peer_python(python):
    """Build the peers' environment, unless it is there and matches the pinned list."""
    folder, pins = BUILD / "peers-venv", HERE / "peers-requirements.txt"
    interpreter, installed = folder / "bin" / "python", folder / pins.name
    if not installed.exists() or installed.read_text() != pins.read_text():
        subprocess.run([python, "-m", "venv", "--clear", folder], check=True)
        install = [interpreter, "-m", "pip", "install", "--quiet", "--only-binary", "numpy,scipy", "-r", pins]
        if subprocess.run(install).returncode:
            sys.exit("Could not install the peers. They need Python 3.11: name one with --python.")
        installed.write_text(pins.read_text())
    return interpreter


@cache
def problem(data):
    """A seeded 80% of a data set, standardised, with the pairs and bounds that our ITML draws on it."""
    X, y = make_waveform() if data == "waveform" else load(data)
    rows = np.random.default_rng(0).permutation(len(X))[: int(0.8 * len(X))]
    X, y = np.ascontiguousarray(scale(X[rows])), np.unique(y[rows], return_inverse=True)[1]
    drawn = ITML().fit(X, y)
    return {"X": X, "y": y, "pairs": drawn.pairs_, "bounds": drawn.bounds_}


def score(method, data, L):
    """NaN for LFDA: it has no iterations to compare, and metric-learn's is not the published method."""
    return OBJECTIVES[method](L, **problem(data)) if method in OBJECTIVES else np.nan


def fit_peer(interpreter, peer, data, cap):
    """Return the peer's map and its time; the map is None if the peer hit the cap."""
    with tempfile.TemporaryDirectory() as folder:
        given, result = Path(folder, "problem.npz"), Path(folder, "result.npz")
        np.savez(given, **problem(data))
        command = [interpreter, HERE / "peer_fit.py", peer, given, result, str(cap)]
        run = subprocess.run(command, env=os.environ | ONE_THREAD, stdout=subprocess.DEVNULL)
        if run.returncode == -signal.SIGPROF:
            return None, cap
        run.check_returncode()
        with np.load(result) as saved:
            return saved["L"], float(saved["seconds"])


@cache
def fit_ours(method, data, **settings):
    """Return our fitted model, the time of the whole `fit`, and its objective."""
    X, y = problem(data)["X"], problem(data)["y"]
    model, seconds = timed(lambda: OURS[method](shrinkage=0.0, **settings).fit(X, y))
    return model, seconds, score(method, data, model.components_)


def as_good(ours, theirs):
    return bool(ours <= theirs * (1 + SAME_OBJECTIVE))


def time_to_reach(method, data, objective):
    """The time of our first fit, with max_iter = 1, 2, 3, 4, 6, 8, ..., that scores as well as `objective`."""
    converged, full_time, final = fit_ours(method, data)
    if not as_good(final, objective):
        return np.nan
    for limit in sorted({round(2 ** (half / 2)) for half in range(30)}):
        if limit >= converged.n_iter_:
            break
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            _, seconds, reached = fit_ours(method, data, max_iter=limit)
        if as_good(reached, objective):
            return seconds
    return full_time


def matrix_difference(L, other):
    """The largest relative difference between ‖Lv‖² and ‖other v‖², over all vectors v."""
    return np.abs(np.linalg.svd(L @ np.linalg.inv(other), compute_uv=False) ** 2 - 1).max()


def compare(part, method, data, peer, interpreter, cap):
    """One row of the results."""
    print(f"{part}: {peer} on {data}", file=sys.stderr)
    L, peer_seconds = fit_peer(interpreter, peer, data, cap)
    model, our_seconds, ours = fit_ours(method, data)
    theirs = np.nan if L is None else score(method, data, L)
    row = {"part": part, "method": method, "data": data, "peer": peer, "capped": L is None}
    row |= {"peer_seconds": peer_seconds, "peer_objective": theirs}
    row |= {"our_seconds": our_seconds, "our_objective": ours}
    if part == "check" and method == "ITML" and L is not None:
        difference = matrix_difference(model.components_, L)
        return row | {"matrix_difference": difference, "met": difference <= SAME_MATRIX}
    if part == "check":
        return row | {"met": as_good(ours, theirs)}
    # With no objective to reach, we are charged our whole time to convergence.
    reach = our_seconds if L is None or method == "LFDA" else time_to_reach(method, data, theirs)
    speedup, target = peer_seconds / reach, 10 if peer == "metric-learn LMNN" else 1
    return row | {
        "our_seconds_to_reach": reach,
        "speedup": speedup,
        "target": target,
        "met": speedup > target,
    }


def number(value, digits):
    return "" if pd.isna(value) else f"{float(f'{value:.{digits}g}'):.{max(digits, 6)}g}"


def cells(row):
    """The printed form of one row of the results."""
    at_least = "> " if row["capped"] else ""
    shown = {"method": row["method"], "data": row["data"], "peer": row["peer"]}
    shown["peer's objective"] = "capped" if row["capped"] else number(row["peer_objective"], 7)
    shown["our objective"] = number(row["our_objective"], 7)
    if row["part"] == "check":
        shown["matrix difference"] = number(row.get("matrix_difference"), 2)
    else:
        shown["peer (s)"] = at_least + number(row["peer_seconds"], 3)
        shown["ours to reach it (s)"] = number(row["our_seconds_to_reach"], 3)
        shown["ours to converge (s)"] = number(row["our_seconds"], 3)
        shown["speed-up"] = at_least + number(row["speedup"], 3)
        shown["target"] = f"{row['target']}×"
    return shown | {"met": "yes" if row["met"] else "unknown" if row["capped"] else "NO"}


def markdown(rows):
    lines = [rows[0].keys(), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--part", choices=["check", "speed"], help="run one part only")
    parser.add_argument("--cap", type=float, default=15, help="processor seconds for one fit of a peer (15)")
    parser.add_argument("--python", default=sys.executable, help="a Python 3.11 for the peers (this one)")
    args = parser.parse_args()
    if not args.cap > 0:
        parser.error("--cap must be positive")
    interpreter, results = peer_python(args.python), []
    with threadpool_limits(1):
        LMNN().fit(*load("iris"))  # compile the kernel before any timing
        for part, cases in {"check": CHECK, "speed": SPEED}.items():
            if args.part in (None, part):
                rows = [compare(part, *case, interpreter, args.cap) for case in cases]
                print(
                    f"\n## Peers: {part}\n\nLower objectives are better. Peers are capped at {args.cap:g} s.\n"
                )
                print(markdown([cells(row) for row in rows]), flush=True)
                results += rows
    (BUILD / "bench").mkdir(parents=True, exist_ok=True)
    pd.DataFrame(results).to_csv(BUILD / "bench" / "peers.csv", index=False)
    return int(any(row["part"] == "check" and not row["met"] and not row["capped"] for row in results))


if __name__ == "__main__":
    sys.exit(main())
