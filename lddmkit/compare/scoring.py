"""Cross-validate the methods on a table, all on the same folds."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from lddmkit.compare.comparison import EXPLAINERS, Comparison, in_own_words
from lddmkit.compare.fitting import Training, deal_folds, labels_for
from lddmkit.compare.methods import Methods, choose, plan
from lddmkit.compare.metrics import METRICS, Answers, evaluate
from lddmkit.compare.options import option
from lddmkit.compare.ranking import guess, rank
from lddmkit.compare.table import Table, coded_width, read_table
from lddmkit.compare.words import count, listing, quote, tidy
from lddmlib._base import Classifier
from lddmlib._validation import check_count
from lddmlib.arrays import Ints


def compare(
    table: Table | pd.DataFrame,
    methods: Methods | None = None,
    *,
    label: str | None = None,
    groups: str | None = None,
    metric: str = "accuracy",
    folds: int = 5,
    seed: int = 0,
    progress: bool = False,
    tell: Callable[[str], object] = lambda note: None,
) -> Comparison:
    """Score methods by stratified cross-validation, each with its default settings.

    Parameters
    ----------
    table : Table or DataFrame
        From `read_table`; a DataFrame is passed to it, with `label` and `groups`.
    methods : list or dict, optional
        Names of methods on offer, and your own scikit-learn classifiers, which a dict lets you name.
        A method on offer keeps its usual name, whatever its key.
        Yours get the coded features, or the table's columns if they hold a ColumnTransformer.
        By default, all the usual ones that are quick enough for the table's size.
    label : str, optional
        A DataFrame's column of classes.
    groups : str, optional
        A DataFrame's column of subjects. Each subject's rows stay in one fold.
    metric : "accuracy", "balanced-accuracy", "auc" or "log-loss", default="accuracy"
        The score that ranks the methods, and whose gaps are tested.
    folds : int, default=5
        The number of folds.
    seed : int, default=0
        Deals the folds, and seeds the methods on offer that draw random numbers.
    progress : bool, default=False
        Show a bar on stderr, once the run has lasted two seconds.
    tell : callable, optional
        Receives each note as it arises, so that what is skipped is known before a long run.

    Returns
    -------
    Comparison
    """
    folds, seed = check_count("folds", folds, 2), check_count("seed", seed, 0)
    if metric not in METRICS:
        raise ValueError(f"metric must be one of {listing(map(quote, METRICS))}; got {metric!r}.")
    chosen, own = choose(methods)
    table = _as_table(table, label, groups)
    y, classes = pd.factorize(table.y)
    subjects = np.arange(len(y)) if table.groups is None else pd.factorize(table.groups)[0]
    fold_of = _deal(table, y, subjects, folds, seed, metric)
    offered, notes = plan(chosen, len(y) - len(y) // folds, coded_width(table.X), seed)
    spread = pd.Series(subjects).groupby(y).nunique()
    if rare := [quote(name) for name in classes[spread < folds]]:
        units = "rows" if table.groups is None else "groups"
        notes.append(f"Classes with fewer {units} than there are folds are hard to learn: {listing(rare)}.")
    for note in notes:
        tell(note)

    estimators = own | offered
    answers = {name: Answers(np.empty_like(y), np.zeros((len(y), len(classes)))) for name in estimators}
    explanations, troubles = {}, {}
    bar = tqdm(total=folds * len(estimators), unit="fit", disable=not progress, delay=2, leave=False)
    with bar, threadpool_limits(1):  # sums, and so the scores, can depend on the number of threads
        for fold in range(folds):
            training = Training(table, fold_of != fold)
            for name in list(answers):
                bar.set_description(f"{name}, fold {fold + 1}", refresh=False)
                labels = labels_for(table, numbered=name in offered)
                try:
                    model, converged = _answer(estimators[name], training, labels, y, answers[name])
                except (ValueError, MemoryError) as error:  # one method's failure should not cost the rest
                    troubles[name] = f"{name} failed, and is left out: {tidy(str(error))}"
                    del answers[name]
                    continue
                if not converged:
                    troubles[name] = f"{name} stopped at its iteration limit in at least one fold."
                if fold == fold_of[0] and name in EXPLAINERS and name in offered:
                    raw, lines = model.explain(training.features[0]), table.y.index[training.rows]
                    explanations[name] = in_own_words(
                        raw, training.coder.sources_, lines, dict(enumerate(classes))
                    )
                bar.update()
    if not answers:
        raise ValueError(" ".join(troubles.values()))
    for note in troubles.values():
        tell(note)
    scores, index = rank(answers, y, fold_of, subjects, metric), table.y.index
    probabilities = {name: pd.DataFrame(answers[name].probabilities, index, classes) for name in scores.index}
    explainer = next((name for name in EXPLAINERS if name in answers and name in offered), None)
    return Comparison(
        table,
        scores,
        pd.DataFrame({name: classes[answers[name].classes] for name in scores.index}, index),
        explanations[explainer] if explainer else None,
        explainer,
        [*notes, *troubles.values()],
        folds,
        seed,
        metric,
        guessing=evaluate(METRICS[metric], guess(y), y, fold_of).score,
        probabilities=pd.concat(probabilities, axis=1, names=["method", "class"]),
        fold_of=pd.Series(fold_of + 1, index, name="fold"),
        own=own,
    )


def _as_table(table: Table | pd.DataFrame, label: str | None, groups: str | None) -> Table:
    if isinstance(table, pd.DataFrame) and label is not None:
        return read_table(table, label, groups=groups)
    if not isinstance(table, Table):
        raise ValueError("Pass a Table from read_table, or a DataFrame with label= to name its classes.")
    if label is not None or groups is not None:
        raise ValueError("This table has been read already, so give its label and groups to read_table.")
    return table


def _deal(table: Table, y: Ints, subjects: Ints, folds: int, seed: int, metric: str) -> Ints:
    """Each row's fold; or a refusal, if the folds could not be trained on or scored."""
    units = count(subjects.max() + 1, "row" if table.groups is None else "group")
    if folds > subjects.max() + 1:
        raise ValueError(f"{option('folds')} is {folds}, but the table has only {units} to deal out.")
    if seed >= 2**32:
        raise ValueError(f"{option('seed')} can be at most {2**32 - 1}.")
    fold_of = deal_folds(y, folds, seed, None if table.groups is None else subjects)
    if any(np.ptp(y[fold_of != fold]) == 0 for fold in range(folds)):
        raise ValueError(
            f"With these {units}, one fold would be trained on a single class. Each class needs two groups or more."
        )
    if metric == "auc" and any(np.ptp(y[fold_of == fold]) == 0 for fold in range(folds)):
        raise ValueError(
            f"AUC needs two classes in every fold, and one of the {folds} has a single class. "
            f"Lower {option('folds')}, or choose another {option('metric')}."
        )
    return fold_of


def _answer(estimator: Any, training: Training, labels: Any, y: Ints, answers: Answers) -> tuple[Any, bool]:
    """Fill in the answers for the held-out rows. Return the model, and whether its fit converged."""
    held_out, number_of = np.flatnonzero(~training.rows), dict(zip(labels, y, strict=True))
    with warnings.catch_warnings(record=True, action="always") as caught:
        model, queries = training.fit(estimator, labels), training.inputs(estimator)[~training.rows]
        probabilities = model.predict_proba(queries)
        # This project's classifiers always predict their likeliest class, so they need not work twice.
        classes = (
            model.classes_[probabilities.argmax(axis=1)]
            if isinstance(model, Classifier)
            else model.predict(queries)
        )
    if not np.isfinite(probabilities).all():
        raise ValueError("its probabilities are not all numbers.")
    answers.classes[held_out] = [number_of[label] for label in classes]
    answers.probabilities[np.ix_(held_out, [number_of[label] for label in model.classes_])] = probabilities
    return model, not any(issubclass(warning.category, ConvergenceWarning) for warning in caught)
