"""The global learners, followed by 3-NN, on tables with few rows for their features.

Usage: few_rows.py [sonar.all-data]    (UCI's "Connectionist Bench (Sonar, Mines vs. Rocks)")

Prints a Markdown table of mean accuracies: with the default shrinkage, and in brackets with none. The exit status
is 1 if a default is more than 5 points below 3-NN. None of these tables served to choose the defaults.
"""

import sys
from functools import partial

import numpy as np
import pandas as pd
from scipy.linalg import toeplitz
from sklearn.base import is_classifier
from sklearn.datasets import make_classification
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from lddmlib import ITML, KNN, LFDA, LMNN, LDAMetric, Mahalanobis, MultiMetricLMNN, Xing

LEARNERS = [LDAMetric, LFDA, LMNN, MultiMetricLMNN, Xing, ITML, Mahalanobis]
SEEDS = range(100, 110)
N_TEST = 500


def clusters(n, d, seed, informative, **settings):
    """Two clusters in each class, in the informative features. The others are noise of less spread."""
    return make_classification(
        n, d, n_informative=informative, **{"n_redundant": 0, **settings}, random_state=seed
    )


def spectra(n, d, seed):
    """Neighbouring features are correlated, and each of three classes has a bump of its own."""
    rng, y = np.random.default_rng(seed), np.arange(n) % 3
    noise = rng.multivariate_normal(np.zeros(d), toeplitz(0.8 ** np.arange(d)), n, method="cholesky")
    return noise + 2 * np.exp(-(((np.arange(d) - d * (y[:, None] + 1) / 4) / 4) ** 2)), y


def chequers(n, d, seed):
    """The classes have the same mean, so no single direction parts them."""
    rng = np.random.default_rng(seed)
    corners = rng.choice([-1, 1], size=(n, 2))
    return rng.normal(size=(n, d)) + 0.6 * np.repeat(corners, d // 2, axis=1), corners.prod(axis=1)


MADE = {
    "90 × 80, 16 matter": (90, 80, partial(clusters, informative=16)),
    "100 × 95, 20 matter": (100, 95, partial(clusters, informative=20, class_sep=2.0)),
    "120 × 70, spectra": (120, 70, spectra),
    "150 × 60, chequers": (150, 60, chequers),
    "200 × 60, 10 matter, 30 mix them": (
        200,
        60,
        partial(clusters, informative=10, n_redundant=30, n_classes=3),
    ),
}


def scores(X, y, n_train, seed):
    X_train, X_test, y_train, y_test = train_test_split(
        X, y, train_size=n_train, stratify=y, random_state=seed
    )
    scaler = StandardScaler().fit(X_train)
    for scaling, (train, test) in {
        "raw": (X_train, X_test),
        "standardised": (scaler.transform(X_train), scaler.transform(X_test)),
    }.items():
        row = {("3-NN", "auto"): KNN(3).fit(train, y_train).score(test, y_test)}
        for learner in LEARNERS:
            for shrinkage in ("auto", 0.0):
                model = learner(shrinkage=shrinkage)
                model = model if is_classifier(model) else make_pipeline(model, KNN(3))
                row[learner.__name__, shrinkage] = model.fit(train, y_train).score(test, y_test)
        yield scaling, row


def main(sonar=None):
    tables = {
        name: [(*make(n + N_TEST, d, seed), n) for seed in SEEDS] for name, (n, d, make) in MADE.items()
    }
    if sonar:
        table = pd.read_csv(sonar, header=None)
        tables["sonar, 145 × 60"] = [
            (table.iloc[:, :-1].to_numpy(), table.iloc[:, -1].to_numpy(), 145)
        ] * len(SEEDS)
    names, worst = [learner.__name__ for learner in LEARNERS], 0.0
    print(f"| table | scaling | 3-NN | {' | '.join(names)} |\n{'| --- ' * (len(names) + 3)}|")
    for title, draws in tables.items():
        rows = [row for draw, seed in zip(draws, SEEDS, strict=True) for row in scores(*draw, seed)]
        for scaling in ("raw", "standardised"):
            mean = 100 * pd.DataFrame([row for each, row in rows if each == scaling]).mean()
            plain = mean["3-NN", "auto"]
            cells = [f"{mean[name, 'auto']:.0f} ({mean[name, 0.0]:.0f})" for name in names]
            print(f"| {title} | {scaling} | {plain:.0f} | {' | '.join(cells)} |", flush=True)
            worst = max(worst, *(plain - mean[name, "auto"] for name in names))
    print(f"\nNo default is more than {worst:.1f} points below 3-NN.")
    return int(worst > 5)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
