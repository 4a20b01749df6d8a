"""What decides a query that no focal sample covers. The paper does not say, and no one rule suits all tables."""

from typing import Any

import numpy as np
from sklearn.base import clone

from lddmlib.arrays import Floats, Ints

RULES = ("nearest", "widen")
PLENTY = 50  # rows for each feature; with as many, few queries go uncovered, and the rule hardly matters
FOLDS, ENOUGH_ROWS = 5, 200


def better_rule(model: Any, rows: Floats, labels: Ints, coordinates: Floats) -> str:
    """Return "widen" if it gets more held-out training rows right than "nearest" does.

    The metrics must be learned again without those rows. A metric draws in the rows that it was learned
    from, so these look covered where new ones are not.
    """
    if len(rows) >= PLENTY * rows.shape[1]:
        return "nearest"
    order = np.lexsort(rows.T)  # folds go by a row's values, not its place, and copies stay together
    is_new = np.diff(rows[order], axis=0, prepend=np.nan).any(axis=1)
    folds, lead = is_new.cumsum()[np.argsort(order)] % FOLDS, 0
    if rows.shape[1] > 10 * len(rows):
        rows = coordinates  # the same table to the model, in fewer columns
    trial = clone(model)
    trial.uncovered, trial.verbose = "nearest", False
    trial.n_focals = len(model.focal_indices_)
    for fold in range(FOLDS):
        held = folds == fold
        if held.any() and len(np.unique(labels[~held])) > 1:
            trial.fit(rows[~held], labels[~held])
            for rule, sign in zip(RULES, (-1, 1), strict=True):
                [shares] = trial.predict_proba_by_size(rows[held], [trial.K_], uncovered=rule)
                lead += sign * np.sum(trial.classes_[shares.argmax(axis=1)] == labels[held])
        if np.sum(folds <= fold) >= ENOUGH_ROWS:
            break
    return "widen" if lead > 0 else "nearest"
