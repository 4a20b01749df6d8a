"""How `K="auto"` and `uncovered="auto"` are settled: by one validation on held-out training rows.

The metrics are learned again without the held-out rows. A metric draws in the rows that it was learned from,
so those rows would look covered where new ones are not, and a small K would look better than it is.
"""

import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import clone

from lddmlib.arrays import Floats, Ints, Size
from lddmlib.validation import resolve_size

FOLDS = 5
MOST_FOCALS = 3000  # about as many as the validation may use
ENOUGH_ROWS = 200  # no further fold is fitted once this many rows have been held out


def best_vote(
    model: Any, rows: Floats, labels: Ints, sizes: Sequence[Size], rules: Sequence[str]
) -> tuple[Size, str]:
    """Return the K of `sizes` and the rule of `rules` that get most held-out rows right. Of equals, the first wins."""
    if len(sizes) == len(rules) == 1:
        return sizes[0], rules[0]
    # Rows are numbered by their values, not by their place in the file, and copies get the same number.
    numbers = 1 + np.unique(rows[:, ::-1], axis=0, return_inverse=True)[1].ravel()
    # A fit's cost grows with the square of the rows, so a long table is thinned, in runs of one row for each fold.
    step = math.ceil(len(model.focal_indices_) / MOST_FOCALS)
    used = numbers // FOLDS % step == 0
    rows = rows[used]
    labels = labels[used]
    folds = numbers[used] % FOLDS
    n_right = np.zeros((len(rules), len(sizes)))
    for fold in range(FOLDS):
        held = folds == fold
        if held.any() and len(np.unique(labels[~held])) > 1:
            trial = clone(model)
            trial.uncovered = "nearest"
            trial.verbose = False
            trial.n_focals = len(model.focal_indices_) // step
            # A fit with the largest K serves the smaller ones too.
            trial.K = max(resolve_size("K", size, np.sum(~held)) for size in sizes)
            # The final fit gives its own warnings, with the row numbers that the user knows.
            with warnings.catch_warnings(action="ignore"):
                trial.fit(rows[~held], labels[~held])
            shares = np.array(trial._predict(trial._prepare(rows[held]), sizes, rules))
            n_right += np.sum(trial.classes_[shares.argmax(axis=3)] == labels[held], axis=2)
        if np.sum(folds <= fold) >= ENOUGH_ROWS:
            break
    rule, size = divmod(int(n_right.argmax()), len(sizes))
    return sizes[size], rules[rule]
