"""From held-out answers to scores, to the test of who is clearly ahead, and to a verdict in words."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from lddmkit.analysis.paired import paired_test
from lddmkit.compare.options import option
from lddmkit.compare.table import Table
from lddmkit.compare.words import quote
from lddmlib.arrays import Bools, Floats, Ints

# A score, and each row's part in its sampling error: their squares add up to its variance.
Measured = tuple[float, Floats]
OURS = ("Multi-ML", "LDDM", "LDDMPlus")
IMBALANCE = 4  # the largest class over the smallest


class Answers(NamedTuple):
    """What one method said of each row while it was held out. Classes are numbered from 0."""

    classes: Ints
    probabilities: Floats

    def of(self, rows: Bools) -> "Answers":
        return Answers(self.classes[rows], self.probabilities[rows])


def _mean(values: Floats, y: Ints, weights: Floats | None = None) -> Measured:
    """Rows are compared with their own class's mean, since the folds are stratified."""
    shares = np.full(len(y), 1 / len(y)) if weights is None else weights / weights.sum()
    of_class = np.bincount(y, values) / np.bincount(y).clip(1)
    return float(np.average(values, weights=weights)), shares * (values - of_class[y])


def accuracy(answers: Answers, y: Ints, sizes: Ints) -> Measured:
    return _mean(100.0 * (answers.classes == y), y)


def balanced_accuracy(answers: Answers, y: Ints, sizes: Ints) -> Measured:
    """In a fold that lacks a class, each row counts by its class's rarity in the whole table."""
    own_sizes = np.bincount(y, minlength=len(sizes))
    return _mean(100.0 * (answers.classes == y), y, 1 / (own_sizes if own_sizes.all() else sizes)[y])


def log_loss(answers: Answers, y: Ints, sizes: Ints) -> Measured:
    return _mean(-np.log(answers.probabilities[np.arange(len(y)), y].clip(np.finfo(float).eps, 1)), y)


def auc(answers: Answers, y: Ints, sizes: Ints) -> Measured:
    """The mean over the classes of the AUC against the rest, with DeLong's sampling error."""
    present, areas, errors = np.unique(y), [], np.zeros(len(y))
    if len(present) < 2:
        return np.nan, errors
    for label in present:
        scores, inside = answers.probabilities[:, label].round(12), y == label
        ranks = stats.rankdata(scores)
        for side, sign in ((inside, 1), (~inside, -1)):
            beaten = (ranks[side] - stats.rankdata(scores[side])) / (~side).sum()  # of the other side
            errors[side] += sign * (beaten - beaten.mean()) / side.sum()
        areas.append(1 - beaten.mean())  # the rest came last: how seldom they outrank the class
    return float(np.mean(areas)), errors / len(present)


class Metric(NamedTuple):
    measure: Callable[[Answers, Ints, Ints], Measured]
    title: str
    is_percent: bool = False
    sign: int = 1  # -1 if less is better
    is_pooled: bool = True  # over all rows at once; if not, the mean over the folds

    def number(self, score: float) -> str:
        return f"{score:.{1 if self.is_percent else 3}f}"

    def phrase(self, score: float) -> str:
        return f"{self.title} {self.number(score)}{'%' * self.is_percent}"


METRICS = {
    "accuracy": Metric(accuracy, "accuracy", is_percent=True),
    "balanced-accuracy": Metric(balanced_accuracy, "balanced accuracy", is_percent=True),
    "auc": Metric(auc, "AUC", is_pooled=False),  # different folds' models do not share a scale
    "log-loss": Metric(log_loss, "log-loss", sign=-1),
}


class Result(NamedTuple):
    score: float
    by_fold: Floats
    errors: Floats  # each row's part in the sampling error of the score


def evaluate(metric: Metric, answers: Answers, y: Ints, fold_of: Ints) -> Result:
    """Return a method's score over the table, and fold by fold."""
    sizes, folds = np.bincount(y), [fold_of == fold for fold in range(fold_of.max() + 1)]
    by_fold = np.array([metric.measure(answers.of(rows), y[rows], sizes)[0] for rows in folds])
    pooled, errors = metric.measure(answers, y, sizes)  # a fold alone may hold one subject of a class
    return Result(pooled if metric.is_pooled else by_fold.mean(), by_fold, errors)


def is_clearly_ahead(first: Result, second: Result, sign: int, subjects: Ints) -> bool:
    """The project's paired test at 5%, whose variance is at least what sampling the subjects implies."""
    gains = sign * (first.by_fold - second.by_fold)
    parts = np.bincount(subjects, first.errors - second.errors) ** 2
    freedom = parts.sum() ** 2 / (parts @ parts) if parts.any() else 1  # Satterthwaite: a few may hold it all
    effect = paired_test(gains, 1 / (len(gains) - 1), least=parts.sum(), n_rows=freedom + 1)
    return effect.gain > 0 and effect.p < 0.05


def guess(y: Ints) -> Answers:
    """Return the best answers that ignore the columns: the commonest class, and the classes' shares."""
    shares = np.bincount(y) / len(y)
    return Answers(np.full(len(y), shares.argmax()), np.tile(shares, (len(y), 1)))


def rank(answers: dict[str, Answers], y: Ints, fold_of: Ints, subjects: Ints, metric: str) -> pd.DataFrame:
    """Return the scores, best first. Among equals guessing comes first, and this project's methods last."""
    sign = METRICS[metric].sign
    chosen = {name: evaluate(METRICS[metric], own, y, fold_of) for name, own in answers.items()}
    merit = pd.Series({name: round(sign * result.score, 9) for name, result in chosen.items()})
    ranks = merit.rank(method="min", ascending=False).astype(int)
    names = sorted(answers, key=lambda name: (ranks[name], name != "Majority class", name in OURS))
    guessing = evaluate(METRICS[metric], guess(y), y, fold_of)

    def row(name: str) -> dict[str, object]:
        results = {key: evaluate(each, answers[name], y, fold_of) for key, each in METRICS.items()}
        accuracy, own = results["accuracy"], chosen[name]
        tested = guessing if name == "Majority class" else own  # one test, so both columns agree on guessing
        return {
            "rank": ranks[name],
            "accuracy": accuracy.score,
            "sd": accuracy.by_fold.std(ddof=1),
            "balanced_accuracy": results["balanced-accuracy"].score,
            "clearly_behind": ranks[name] > 1 and is_clearly_ahead(chosen[names[0]], tested, sign, subjects),
            **{f"fold_{fold}": score for fold, score in enumerate(accuracy.by_fold, 1)},
            "auc": results["auc"].score,
            "log_loss": results["log-loss"].score,
            "beats_guessing": is_clearly_ahead(tested, guessing, sign, subjects),
            "metric": metric,
            "score": own.score,
            "score_sd": own.by_fold.std(ddof=1),
            **{f"score_{fold}": score for fold, score in enumerate(own.by_fold, 1)},
        }

    return pd.DataFrame(map(row, names), pd.Index(names, name="method"))


def verdict(table: Table, scores: pd.DataFrame, said: pd.DataFrame, metric: str, guessing: float) -> str:
    """Return what the scores allow one to say."""
    sizes, phrase = table.y.value_counts(sort=False), METRICS[metric].phrase
    best, score = scores.index[0], phrase(scores["score"].iloc[0])
    first = list(scores.index[scores["rank"] == 1])
    close = [name for name in scores.index[~scores["clearly_behind"]] if name not in first]
    if not scores["beats_guessing"].any():
        rival = f"always answering {quote(sizes.idxmax())}" if metric == "accuracy" else "guessing"
        sentences = [f"Nothing clearly beats {rival} ({phrase(guessing)}); the best score is {score}."]
    else:
        place = "share first place" if first[1:] else "comes first"
        sentences = [f"{', '.join(first)} {place}, with {score}."]
        if not scores["beats_guessing"].iloc[0]:
            sentences.append(f"But {best} does not clearly beat guessing ({phrase(guessing)}).")
        if close:
            sentences.append(f"Not clearly behind: {', '.join(close)}.")
        elif len(first) < len(scores):
            sentences.append("All the others are clearly behind.")
    if sizes.max() >= IMBALANCE * sizes.min():
        rare = sizes.idxmin()
        rows = (table.y == rare).to_numpy()
        found = f"{best} finds {(said[best][rows] == rare).sum():,} of those rows"
        sentences.append(f"The label is imbalanced: {quote(rare)} has {table.size_of(rows)}, and {found}.")
        if metric == "accuracy":
            sentences.append(f"Accuracy hardly notices it, so try {option('metric', 'balanced-accuracy')}.")
    return " ".join(sentences)
