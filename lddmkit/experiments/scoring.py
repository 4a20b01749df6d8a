"""How methods are scored on one split. Validation rows choose the settings, and test rows choose nothing."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.model_selection import ParameterGrid
from sklearn.preprocessing import StandardScaler

from lddmkit.experiments.runner import Row, Task, convergence
from lddmkit.experiments.splits import Part, Split, seed_for
from lddmkit.experiments.tuning import Shared, accuracy, tune
from lddmkit.methods import Method


def task(methods: Mapping[str, Method], split: Split, seed: int, labels: Row, **options: Any) -> Task:
    """The work of `score_split`. `labels` are the rows' first columns: the set, setting, scaling and fold."""
    seed = seed_for(seed, labels["dataset"], labels["setting"], labels["fold"])
    arguments = {"methods": methods, "split": split, "seed": seed, "labels": labels, **options}
    n, d = split.train.X.shape
    n_fits = sum(len(ParameterGrid(method.grid)) for method in methods.values())
    cost = n_fits * (1 + d * n * (n + len(split.test.y)) / 5e6)
    return Task(score_split, arguments, "{dataset} {setting}, fold {fold}".format_map(labels), cost)


def score_split(
    methods: Mapping[str, Method], split: Split, seed: int, labels: Row, *, keep_errors: bool = False
) -> list[Row]:
    """A row for each method. With `keep_errors`, one that fails gets a row with its `error` in place of a score."""
    split = prepare(split, labels["scaling"])
    rows = []
    shared: Shared = {}
    for name, method in methods.items():
        row = labels | {"method": name, "exact": method.exact, "n_train": len(split.train.y)}
        try:
            with convergence() as failures:
                row |= score(method, split, seed, shared, [] if keep_errors else None)
            row["converged"] = not failures
        except Exception as error:
            if not keep_errors:
                error.add_note(f"This was {name}.")
                raise
            row["error"] = _in_words(error)
        rows.append(row)
    return rows


def prepare(split: Split, scaling: str) -> Split:
    """Number the classes, and scale by the training rows. A class that they lack is −1, and always missed."""
    classes = np.unique(split.train.y)
    scaler = StandardScaler().fit(split.train.X)
    return Split(
        *(
            Part(
                (X - scaler.mean_) / scaler.scale_ if scaling == "standardised" else X,
                np.where(np.isin(y, classes), np.searchsorted(classes, y), -1),
            )
            for X, y in split
        )
    )


def score(
    method: Method, split: Split, seed: int, shared: Shared, errors: list[Exception] | None = None
) -> Row:
    """Tune a method on the validation rows, and score the chosen model alone on the test rows."""
    model, settings, validation = tune(method, split, seed, shared, errors)
    test = tested_rows(method, split, seed)
    row = {
        "n_test": len(test.y),
        "subsampled": len(test.y) < len(split.test.y),
        "accuracy": accuracy(model, test),
        "validation": validation,
        "chosen": " ".join(f"{name}={value}" for name, value in settings.items()),  # for the eye alone
    }
    if uncertain_sets := getattr(model, "uncertain_sets_", None):  # Multi-ML's, one for each of its metrics
        row["n_metrics"] = len(uncertain_sets)
        row["uncertain"] = 100 * len(uncertain_sets[-1]) / len(split.train.y)
    if errors:
        row["passed_over"] = _in_words(errors[0])
    return row


def tested_rows(method: Method, split: Split, seed: int) -> Part:
    """All the test rows, or a sample of them if the method is too slow for all."""
    if not method.test_budget:
        return split.test
    limit = max(int(method.test_budget / (len(split.train.X) * split.train.X.size)), 25)
    kept = np.random.default_rng(seed).permutation(len(split.test.y))[:limit]
    return Part(split.test.X[kept], split.test.y[kept])


def _in_words(error: Exception) -> str:
    """An exception as one line of text, which can be stored in a row."""
    return f"{type(error).__name__}: {error}"
