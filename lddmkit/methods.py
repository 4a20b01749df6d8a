"""The one list of methods. An entry here puts a method in the tables, in `compare` and in the figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NeighborhoodComponentsAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from lddmlib import (
    ADAMENN,
    DANN,
    GMLVQ,
    ITML,
    KNN,
    LDDM,
    LFDA,
    LMNN,
    LDAMetric,
    LDDMPlus,
    Mahalanobis,
    MetricEnsemble,
    MultiMetricLMNN,
    MultiML,
    Xing,
)
from lddmlib.arrays import Size
from lddmlib.lddm.ensemble import K_SHARES

VOTERS = 3  # in `compare`, for plain k-NN and after every global metric alike
# Of equally good settings, the first wins. So each list starts with the default.
NEIGHBOURS = (3, 1, 5, 0.03, 0.1)  # a float is a share of the rows: a vote may be as large as LDDM's
NO_METRIC = "#666666"


@dataclass(frozen=True)
class Method:
    """An estimator, the settings that validation rows may choose for it, and how it is shown."""

    estimator: Any  # a transformer is followed by k-NN, in as many leading directions as validation chooses
    summary: str = ""  # one line, for a reader who has not met it
    colour: str = NO_METRIC
    joins: tuple[str, ...] = ()  # the tables and commands that include it
    grid: Any = field(default_factory=dict)  # as for GridSearchCV; each setting needs a fit
    sizes: Sequence[Size] = ()  # of the final vote, k or K; one fit serves them all
    ties: str = "share"  # of the k-NN that follows a transformer
    exact: bool = True  # False: an iterative solver, whose accuracy drifts a little between processors
    test_budget: float | None = None  # score at most test_budget / (n² d) test rows, but at least 25

    def classifier(self, n_neighbors: int | None = None) -> Any:
        """An unfitted classifier. A transformer's voters are VOTERS, unless `n_neighbors` is given."""
        estimator = clone(self.estimator)
        if not is_classifier(estimator):
            return make_pipeline(estimator, KNN(n_neighbors or VOTERS))
        if n_neighbors and "n_neighbors" in estimator.get_params():
            estimator.set_params(n_neighbors=n_neighbors)
        return estimator


def seeded(estimator: Any, seed: int) -> Any:
    """A copy with every `random_state` set, also that of a splitter, which `get_params` does not look into."""
    estimator = clone(estimator)
    settings = estimator.get_params()
    for value in settings.values():
        if (
            hasattr(value, "get_n_splits")
            and hasattr(value, "random_state")
            and getattr(value, "shuffle", True)
        ):
            value.random_state = seed
    return estimator.set_params(**{name: seed for name in settings if name.endswith("random_state")})


def _ensemble(learner: Any, colour: str, *also: str, exact: bool = False) -> Method:
    """The entry for LDDM's vote over one global learner. It joins Table 5, and `also` any others."""
    summary = f"LDDM's vote, with {type(learner).__name__}'s one metric for every row."
    return Method(MetricEnsemble(learner), summary, colour, ("table 5", *also), sizes=K_SHARES, exact=exact)


_with_knn = partial(Method, sizes=NEIGHBOURS)
_dann = partial(Method, grid={"diagonal": [False, True]}, sizes=(5, 3, 1, 0.03, 0.1))

# The names are those of the papers' tables, so plain k-NN has three. These are the methods as a careful
# user would run them; lddmkit/experiments/setups.py has them as the papers describe them.
METHODS: Mapping[str, Method] = {
    "kNN": Method(
        KNN(VOTERS), "The nearest rows vote, by plain distance.", joins=("table 5", "compare"), sizes=(1,)
    ),
    "Euclidean": Method(KNN(1), "The nearest row decides, by plain distance.", joins=("paper 2", "toys")),
    "k-NN": _with_knn(KNN(VOTERS), "The nearest rows vote; validation says how many.", joins=("controls",)),
    "Majority class": Method(
        DummyClassifier(), "Always answers with the commonest class.", "#BBBBBB", ("compare",)
    ),
    "Logistic regression": Method(
        LogisticRegression(max_iter=1000), "Weighs the features and adds them up.", "#6699CC", ("compare",)
    ),
    "Decision tree": Method(
        DecisionTreeClassifier(),
        "A chain of yes-or-no questions, each about one feature.",
        "#88AA55",
        ("table 5", "compare on request"),
    ),
    "Naive Bayes": Method(
        GaussianNB(),
        "Treats each feature as separate evidence, with a bell curve for each class.",
        "#BBAA88",
        ("table 5", "compare on request"),
    ),
    "SVM": Method(
        SVC(),
        "A smooth boundary that keeps as far as it can from both sides.",
        "#222255",
        ("table 5", "controls", "compare"),
        grid={"C": [1, 10, 100], "gamma": ["scale", 0.01]},
        exact=False,
    ),
    "Random forest": Method(
        RandomForestClassifier(),
        "Many decision trees, each grown on a random sample, vote.",
        "#225522",
        ("controls", "compare"),
    ),
    "Gradient boosting": Method(
        # The default of 20 rows in a leaf would leave it no split on the smallest sets.
        HistGradientBoostingClassifier(min_samples_leaf=5),
        "Small trees, each correcting those before it.",
        "#666633",
        exact=False,
    ),
    "NCA": _with_knn(
        NeighborhoodComponentsAnalysis(),
        "k-NN, under the metric that makes a row's neighbours likeliest to share its class.",
        "#225555",
        exact=False,
    ),
    "Mahalanobis": _with_knn(
        Mahalanobis(),
        "k-NN, once the features' units and correlations are undone.",
        "#997700",
        ("paper 2", "toys"),
    ),
    "LDA": _with_knn(
        LDAMetric(),
        "k-NN, along the directions that set the classes' means furthest apart.",
        "#44AA99",
        ("paper 2", "toys", "compare"),
    ),
    "Xing": _with_knn(
        Xing(),
        "k-NN, under one metric that draws all classmates together.",
        "#999933",
        ("table 4", "toys", "compare on request"),
        exact=False,
    ),
    "ITML": _with_knn(
        ITML(),
        "k-NN, under the least change of metric that brings sampled classmates close.",
        "#AA4499",
        ("paper 2", "toys", "compare on request"),
        exact=False,
    ),
    "LFDA": _with_knn(
        LFDA(),
        "Like LDA, but only nearby classmates are drawn together.",
        "#009E73",
        ("table 4", "toys", "compare"),
    ),
    "LMNN": _with_knn(
        LMNN(),
        "k-NN, under one metric that keeps other classes a margin beyond each row's neighbours.",
        "#0072B2",
        ("table 4", "paper 2", "toys", "compare"),
        exact=False,
    ),
    "mLMNN": _with_knn(
        MultiMetricLMNN(start=LMNN()),
        "LMNN with a metric for each class.",
        "#56B4E9",
        ("table 4", "toys"),
        grid={"n_steps": [50, 10]},
        exact=False,
    ),
    "DANN": _dann(
        DANN(),
        "k-NN, with each new row's neighbourhood stretched along the class boundary.",
        "#CC79A7",
        ("table 4", "toys", "compare"),
    ),
    "i-DANN": _dann(
        DANN(n_iter=5), "DANN, repeated five times for each new row.", "#882255", ("table 4", "toys")
    ),
    "ADAMENN": _with_knn(
        ADAMENN(),
        "k-NN, with more weight on the features that matter near each new row.",
        "#9988DD",
        ("table 4", "toys", "compare"),
    ),
    "i-ADAMENN": Method(
        ADAMENN(n_iter=5),
        "ADAMENN, repeated five times for each new row.",
        "#332288",
        ("table 4", "toys"),
        test_budget=3e9,
    ),
    "GMLVQ": Method(
        GMLVQ(), "The nearest of a few learned prototypes decides, under one metric.", "#DDAA77", exact=False
    ),
    "LGMLVQ": Method(GMLVQ(local=True), "GMLVQ with a metric for each prototype.", "#AA6633", exact=False),
    "ensemble Xing": _ensemble(Xing(), "#CCCC77"),
    "ensemble LFDA": _ensemble(LFDA(), "#88CCAA", "toys", exact=True),
    "ensemble LMNN": _ensemble(LMNN(), "#99BBDD"),
    "Multi-ML": Method(
        MultiML(),
        "One metric, further ones for the rows that it leaves in doubt, and a vote among them.",
        "#E69F00",
        ("paper 2", "toys", "compare"),
    ),
    "LDDM": Method(
        LDDM(),
        "Every training row learns a metric of its own, and votes on the new rows near it.",
        "#D55E00",
        ("table 4", "toys", "compare"),
        sizes=K_SHARES,
    ),
    "LDDM, no metric": Method(
        LDDM(drop_energy=None), "LDDM's vote, under plain distance.", "#8B5A2B", ("controls",), sizes=K_SHARES
    ),
    "LDDMPlus": Method(
        LDDMPlus(),
        "This project's extension of LDDM: training rows vote with learned weights, under learned metrics.",
        "#BB2233",
        ("compare",),
    ),
}


def joining(*tables: str) -> list[str]:
    """The names of the methods that join any of these tables or commands. A method's own name picks it too."""
    return [name for name, method in METHODS.items() if set(tables) & {name, *method.joins}]
