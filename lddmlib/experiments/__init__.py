"""The papers' experiments. A notebook asks a `Run` for an experiment's rows, and derives its tables from them.

`catalogue` lists the experiments, `methods` the methods, and `protocols` says how each is scored.
"""

from lddmlib.experiments.maps import hard_query
from lddmlib.experiments.protocols import ten_fold
from lddmlib.experiments.run import Run

__all__ = ["Run", "hard_query", "ten_fold"]
