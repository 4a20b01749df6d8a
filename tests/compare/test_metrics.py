"""The scores equal scikit-learn's, and the test seldom parts two equal methods.

Run this file as a program for the fuller simulation that docs/your-own-table.md quotes.
"""

from itertools import product

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn import metrics

from lddmkit.compare.ranking import METRICS, Answers, evaluate, is_clearly_ahead
from lddmkit.folds import deal_groups, deal_rows


@pytest.mark.parametrize("n_classes", [2, 4])
def test_scores_equal_scikit_learns(n_classes):
    rng = np.random.default_rng(0)
    y = rng.permutation(np.r_[np.arange(60) % n_classes, np.zeros(30, int)])
    proba = softmax(np.eye(n_classes)[y] + rng.integers(3, size=(90, n_classes)), axis=1)  # with ties
    answers, fold_of = Answers(proba.argmax(axis=1), proba), deal_rows(y, 3, 0)
    found = {name: evaluate(metric, answers, y, fold_of).score for name, metric in METRICS.items()}
    truth, rounded = np.eye(n_classes)[y], proba.round(12)
    assert found == pytest.approx(
        {
            "accuracy": 100 * metrics.accuracy_score(y, answers.classes),
            "balanced-accuracy": 100 * metrics.balanced_accuracy_score(y, answers.classes),
            "auc": np.mean(
                [metrics.roc_auc_score(truth[fold_of == k], rounded[fold_of == k]) for k in range(3)]
            ),
            "log-loss": metrics.log_loss(y, proba),
        }
    )


@pytest.mark.parametrize("metric", METRICS)
def test_the_sampling_error_is_the_spread_over_fresh_samples(metric):
    rng, y = np.random.default_rng(0), np.repeat([0, 1], [150, 50])
    probas = [softmax(np.eye(2)[y] + rng.normal(size=(200, 2)), axis=1) for _ in range(300)]
    scores, errors = zip(
        *(METRICS[metric].measure(Answers(p.argmax(axis=1), p), y, np.bincount(y)) for p in probas),
        strict=True,
    )
    assert np.linalg.norm(errors, axis=1).mean() == pytest.approx(np.std(scores), rel=0.12)


def held_out_answers(X, y, fold_of, learner):
    proba = np.empty((len(y), 2))
    for held in (fold_of == fold for fold in np.unique(fold_of)):
        sides = [X[~held & (y == label)] for label in (0, 1)]
        points = [side.mean(axis=0, keepdims=True) for side in sides] if learner == "centroid" else sides
        nearest = [cdist(X[held], own, "sqeuclidean").min(axis=1) for own in points]
        proba[held] = softmax(-np.transpose(nearest) / 2, axis=1)
    return Answers(proba.argmax(axis=1), proba)


def share_parted(n, folds, learner, metric, repeats, visits=1, second=0.6):
    """How often the test parts one learner on two sets of columns, equally good if `second` is 0.6."""
    rng, subjects = np.random.default_rng(0), np.arange(n) // visits
    y, measure, parted = (subjects % 3 == 0).astype(int), METRICS[metric], []
    for seed in range(repeats):
        fold_of, pair = deal_groups(y, subjects, folds, seed), []
        for signal in (0.6, second):
            X = signal * y[:, None] + 0.8 * rng.normal(size=(n, 3))[subjects] + 0.6 * rng.normal(size=(n, 3))
            pair.append(evaluate(measure, held_out_answers(X, y, fold_of, learner), y, fold_of))
        parted.append(any(is_clearly_ahead(*pair, sign, subjects) for sign in (1, -1)))
    return np.mean(parted)


@pytest.mark.parametrize("visits", [1, 3])
def test_two_folds_seldom_part_equal_methods_and_often_unequal_ones(visits):
    assert share_parted(60, 2, "nearest", "accuracy", 150, visits) <= 0.05
    assert share_parted(300, 2, "centroid", "accuracy", 20, visits, second=2) > 0.7


def test_auc_seldom_parts_equal_methods_when_a_fold_has_one_subject_of_a_class():
    assert share_parted(180, 3, "centroid", "auc", 60, visits=20) < 0.08


if __name__ == "__main__":
    for (n, folds, visits), metric in product([(42, 5, 1), (120, 5, 5), (180, 3, 20)], METRICS):
        parted = share_parted(n, folds, "centroid", metric, 200, visits)
        print(f"{n // visits} subjects, {metric}: {parted:.1%}", flush=True)
    print(f"unequal: {share_parted(210, 5, 'centroid', 'accuracy', 100, second=1.2):.0%}")
