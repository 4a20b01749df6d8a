"""Fit one peer on one problem. peers.py runs this inside the peers' environment.

Usage: peer_fit.py PEER PROBLEM.npz RESULT.npz CAP_SECONDS
"""

import importlib
import signal
import sys
import time
import types
import warnings
from functools import partial

import numpy as np


def timed(fit):
    """Return fit's result and its processor time: the best of three runs, or of one if it takes a second."""
    times = []
    while len(times) < 3 and sum(times) < 1:
        start = time.process_time()
        result = fit()
        times.append(time.process_time() - start)
    return result, min(times)


def as_pairs(X, y, pairs):
    return X[pairs], np.where(y[pairs[:, 0]] == y[pairs[:, 1]], 1, -1)


def metric_learn_lmnn(library, X, y, **_):
    return library.LMNN(n_neighbors=3, random_state=0).fit(X, y).components_


def pylmnn(library, X, y, **_):
    return library.LargeMarginNearestNeighbor(n_neighbors=3, random_state=0).fit(X, y).components_


def mlpack(library, X, y, optimizer, **_):
    result = library.lmnn(input_=X.copy(), labels=y.copy(), k=3, seed=1, optimizer=optimizer)
    return result["output"].T  # its transformed data are X @ output


def itml(library, X, y, pairs, bounds):
    return library.ITML().fit(*as_pairs(X, y, pairs), bounds=bounds.copy()).components_


def itml_tight(library, X, y, pairs, bounds):
    model = library.ITML(tol=1e-6, max_iter=100_000)
    return model.fit(*as_pairs(X, y, pairs), bounds=bounds.copy()).components_


def mmc_all_pairs(library, X, y, **_):
    return library.MMC().fit(*as_pairs(X, y, np.column_stack(np.triu_indices(len(X), 1)))).components_


def mmc_sampled_pairs(library, X, y, **_):
    return library.MMC_Supervised(random_state=0).fit(X, y).components_


def lfda(library, X, y, **_):
    return library.LFDA(k=7).fit(X, y).components_


PEERS = {
    "metric-learn LMNN": ("metric_learn", metric_learn_lmnn),
    "PyLMNN": ("pylmnn", pylmnn),
    "mlpack AMSGrad": ("mlpack", partial(mlpack, optimizer="amsgrad")),
    "mlpack L-BFGS": ("mlpack", partial(mlpack, optimizer="lbfgs")),
    "metric-learn ITML": ("metric_learn", itml),
    "metric-learn ITML, tol 1e-6": ("metric_learn", itml_tight),
    "metric-learn MMC, all pairs": ("metric_learn", mmc_all_pairs),
    "metric-learn MMC, sampled pairs": ("metric_learn", mmc_sampled_pairs),
    "metric-learn LFDA": ("metric_learn", lfda),
}


def main(peer, problem_file, result_file, cap):
    # PyLMNN imports GPyOpt without declaring it, for a tuning helper that we do not call.
    sys.modules["GPyOpt.methods"] = types.SimpleNamespace(BayesianOptimization=None)
    name, fit = PEERS[peer]
    library, problem = importlib.import_module(name), dict(np.load(problem_file))
    warnings.simplefilter("ignore")

    def capped_fit():
        signal.setitimer(signal.ITIMER_PROF, float(cap))  # ends the process, even inside C++
        return fit(library, **problem)

    L, seconds = timed(capped_fit)
    signal.setitimer(signal.ITIMER_PROF, 0)
    np.savez(result_file, L=np.real(L), seconds=seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
