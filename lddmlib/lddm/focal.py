"""Which rows are focal."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from lddmlib.arrays import Ints, Size
from lddmlib.validation import resolve_size


def choose_focals(y: Ints, n_focals: Size | None, random_state: Any) -> Ints:
    """All rows, or a sample with the classes in proportion and at least one row of each; ascending."""
    count = len(y) if n_focals is None else resolve_size("n_focals", n_focals, len(y))
    class_sizes = np.bincount(y)
    if count < len(class_sizes):
        raise ValueError(f"n_focals gives {count} focal samples, fewer than the {len(class_sizes)} classes.")
    shuffled = check_random_state(0 if random_state is None else random_state).permutation(len(y))
    progress = np.empty(len(y))  # how far through its class each shuffled row is
    for label, size in enumerate(class_sizes):
        progress[y[shuffled] == label] = np.r_[0, (np.arange(1, size) + 0.5) / size]
    return np.sort(shuffled[np.argsort(progress, kind="stable")[:count]])
