"""The methods of every table. A new method is one line here."""

from functools import partial
from typing import Any

from sklearn.decomposition import PCA
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from lddmlib.baselines.adamenn import ADAMENN
from lddmlib.baselines.dann import DANN
from lddmlib.baselines.itml import ITML
from lddmlib.baselines.knn import KNN
from lddmlib.baselines.lda import LDAMetric
from lddmlib.baselines.lfda import LFDA
from lddmlib.baselines.lmnn import LMNN
from lddmlib.baselines.mahalanobis import Mahalanobis
from lddmlib.baselines.metric_ensemble import MetricEnsemble
from lddmlib.baselines.multi_metric_lmnn import MultiMetricLMNN
from lddmlib.baselines.xing import Xing
from lddmlib.experiments.protocols import Method
from lddmlib.experiments.search import grid, over_dimensions, over_K, over_k
from lddmlib.lddm.estimator import LDDM
from lddmlib.multiml.estimator import MultiML
from lddmlib.plus.estimator import LDDMPlus


def _then_1nn(learner: Any) -> Any:
    return make_pipeline(learner, KNN(1))


_either_scatter = partial(over_k, diagonal=[False, True])

TABLE_4 = {
    "Xing": Method(_then_1nn(Xing()), over_dimensions, exact=False),
    "LFDA": Method(_then_1nn(LFDA()), over_dimensions),
    "LMNN": Method(_then_1nn(LMNN()), over_dimensions, exact=False),
    "mLMNN": Method(MultiMetricLMNN(), partial(grid, n_steps=[50, 10]), exact=False),
    "DANN": Method(DANN(), _either_scatter),
    "i-DANN": Method(DANN(n_iter=5), _either_scatter),
    "ADAMENN": Method(ADAMENN(), over_k),
    "i-ADAMENN": Method(ADAMENN(n_iter=5), test_budget=3e9),
    "LDDM": Method(LDDM(K=0.2), over_K),
}

# The paper gives no settings for the four stock classifiers: they run with their library's defaults.
TABLE_5 = {
    "kNN": Method(KNN(1)),
    "Decision tree": Method(DecisionTreeClassifier(), scale_free=True),
    "Naive Bayes": Method(GaussianNB()),
    "SVM": Method(SVC(), exact=False),
    "ensemble Xing": Method(MetricEnsemble(Xing(), K=0.2), over_K, exact=False),
    "ensemble LFDA": Method(MetricEnsemble(LFDA(), K=0.2), over_K),
    "ensemble LMNN": Method(MetricEnsemble(LMNN(), K=0.2), over_K, exact=False),
}

PAPER_2 = {
    "Multi-ML": Method(MultiML(), partial(grid, voter=["neighbour", "centre"]), scale_free=True),
    "LMNN": TABLE_4["LMNN"],
    "LDA": Method(_then_1nn(LDAMetric()), over_dimensions, scale_free=True),
    "ITML": Method(_then_1nn(ITML()), over_dimensions, exact=False),
    "Euclidean": TABLE_5["kNN"],
    "Mahalanobis": Method(_then_1nn(Mahalanobis()), over_dimensions),
}

PAPER_2_VARIANTS = {
    "Covariance, not inverted": Method(_then_1nn(Mahalanobis(invert=False))),
    "Multi-ML, base metric": Method(MultiML(max_submetrics=0), scale_free=True),
    "Multi-ML, nearest centre": Method(MultiML(voter="centre"), scale_free=True),
    "Multi-ML, printed direction": Method(MultiML(direction="printed"), scale_free=True),
    "Multi-ML, largest weight": Method(MultiML(combine="max"), scale_free=True),
}

# With fewer rows than features, these two can fit any labels. A PCA step is the usual guard.
AFTER_PCA = {
    f"{name} after PCA": Method(make_pipeline(PCA(0.95, svd_solver="full"), learner, KNN(1)), exact=False)
    for name, learner in {"LMNN": LMNN(), "LDA": LDAMetric()}.items()
}

# Methods that paper 1 did not try, run under its protocol.
BEYOND_PAPER_1 = {name: PAPER_2[name] for name in ("Multi-ML", "LDA", "ITML", "Mahalanobis")}
BEYOND_PAPER_1["LDDMPlus"] = Method(LDDMPlus(), scale_free=True)
