"""What `shrinkage` does. With few rows, classmates agree in some directions by chance, and a metric fits those.

A shrinkage s moves a learner towards plain distance twice: in the scatter of classmates that it learns
from, and in the metric that it has learned. At 0 the method is the published one; at 1 nothing is learned.
"""

from typing import Literal

import numpy as np

from lddmlib.arrays import Floats, Ints
from lddmlib.copies import distinct_rows
from lddmlib.validation import check_number

Shrinkage = float | Literal["auto"]

PLENTY, FEW = 10, 3  # rows for each feature
MOST_SHRINKAGE = 0.7  # more would throw away what even a wide table shows
MANY_CLASSES = 10
WIDEST_UNIT = 3.0  # as a multiple of the median feature's spread


def resolve_shrinkage(shrinkage: Shrinkage, X: Floats, labels: Ints | int = 0, least: float = 0.0) -> float:
    """The automatic value is 0 with PLENTY of distinct rows, and grows with d / n to its most at FEW.

    It is never below `least`. A number that the user gave is returned as it is.
    """
    if shrinkage != "auto":
        return check_number('shrinkage, unless "auto",', shrinkage, 0, 1)
    features_per_row = np.count_nonzero(np.ptp(X, axis=0)) / len(distinct_rows(X, labels)[0])
    return max(float(np.interp(features_per_row, [1 / PLENTY, 1 / FEW], [0, MOST_SHRINKAGE])), least)


def class_shrinkage(n_classes: int) -> float:
    """How far to distrust a method that suits a few classes: 0 up to MANY_CLASSES, and 0.5 at twice as many.

    Xing's metric keeps a direction or two, in which dozens of classes overlap. DANN, ADAMENN and mLMNN estimate
    something for each class, from ever fewer rows. LDA, LFDA, LMNN and ITML pool the classes, and need none of this.
    """
    return max(1 - MANY_CLASSES / n_classes, 0)


def plain_weights(spreads: Floats) -> Floats:
    """The weights of the standardised features in plain distance, which is Euclidean within limits.

    Among features in one unit, a larger spread is often the signal, and standardising would lose it. A spread
    far from the others' more likely means another unit, and must not drown them or be drowned.
    """
    return np.clip(spreads / np.median(spreads[spreads > 0]), 1 / WIDEST_UNIT, WIDEST_UNIT)


def shrink_scatter(S: Floats, s: float) -> Floats:
    """(1 − s) S + s I, with I scaled to the trace of S."""
    return (1 - s) * S + s * np.trace(S) / len(S) * np.eye(len(S))


def blend(L: Floats, other: Floats, s: float) -> Floats:
    """A map whose metric is (1 − s) times that of L, plus s times that of `other`. Stacks of maps work too.

    Putting one map's rows under another's adds their metrics, and QR makes the result square again.
    """
    return np.linalg.qr(np.concatenate([np.sqrt(1 - s) * L, np.sqrt(s) * other], axis=-2)).R if s else L


def shrink_metric(L: Floats, s: float) -> Floats:
    """A map whose metric is (1 − s) LᵀL + s I, with I scaled to the Frobenius norm of LᵀL.

    Shrinking the scatter is not enough: a map of low rank drops directions that so few rows cannot rule out.
    """
    if s == 0:
        return L
    weights, axes = np.linalg.eigh(L.T @ L)
    size = np.sqrt(np.mean(weights**2))
    return np.sqrt((1 - s) * np.maximum(weights, 0) + s * size)[::-1, None] * axes.T[::-1]
