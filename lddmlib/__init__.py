"""Classification with several learned distance metrics: LDDM, Multi-ML and their rivals."""

from lddmlib.baselines.adamenn import ADAMENN
from lddmlib.baselines.dann import DANN
from lddmlib.baselines.knn import KNN
from lddmlib.lddm.estimator import LDDM
from lddmlib.multiml.estimator import MultiML

__version__ = "1.0.0"

__all__ = [
    "ADAMENN",
    "DANN",
    "KNN",
    "LDDM",
    "MultiML",
]
