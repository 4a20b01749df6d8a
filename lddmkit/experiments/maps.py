"""The pictures of paper 1's Figures 3 and 4: the multimodal data as each method sees it, in the plane."""

from collections.abc import Iterator

import numpy as np
from sklearn.decomposition import PCA

from lddmkit.experiments.runner import Row, Task
from lddmkit.experiments.synthetic import multimodal_split
from lddmlib import ADAMENN, DANN, LFDA, LMNN, MultiMetricLMNN, Xing
from lddmlib.arrays import Floats, Ints
from lddmlib.baselines.sammon import sammon_map
from lddmlib.neighbours import squared_distances

PANELS = ("PCA", "Xing", "LFDA", "LMNN", "mLMNN", "DANN", "ADAMENN")


def hard_query(seed: int) -> tuple[Floats, Ints, Floats]:
    """Return the figures' training rows, their classes, and a negative test row whose two nearest rows disagree.

    Of all such test rows it is the one nearest the origin along the modes' line, where two classes meet.
    No method's answer has a say in the choice.
    """
    (X, y), _, test = multimodal_split(4.0, seed)
    two_nearest = y[np.argsort(squared_distances(test.X, X), axis=1)[:, :2]]
    hard = test.X[(test.y == 0) & (two_nearest[:, 0] != two_nearest[:, 1])]
    return X, y, hard[np.abs(hard.sum(axis=1)).argmin()]


def multimodal_maps(seed: int) -> Iterator[Task]:
    """A task for each picture."""
    return (Task(map_rows, {"panel": panel, "seed": seed}, f"map of {panel}") for panel in PANELS)


def map_rows(panel: str, seed: int) -> list[Row]:
    """A row for each training point, then the query. `accuracy` is leave-one-out 1-NN in the picture."""
    X, y, query = hard_query(seed)
    plane = _to_plane(panel, X, y, np.vstack([X, query]))
    plane = (plane - plane.mean(axis=0)) / plane[:, 0].std()  # a metric's overall scale means nothing
    distances = squared_distances(plane[:-1], plane[:-1]) + np.diag(np.full(len(X), np.inf))
    accuracy = 100 * np.mean(y[distances.argmin(axis=1)] == y)
    labels = {"dataset": "map", "method": panel, "exact": panel in ("PCA", "LFDA"), "accuracy": accuracy}
    return [labels | {"fold": i, "across": across, "up": up} for i, (across, up) in enumerate(plane.round(3))]


def _to_plane(panel: str, X: Floats, y: Ints, points: Floats) -> Floats:
    """The points in two dimensions, as the method of this panel sees them. The last point is the query."""
    if panel == "PCA":
        return PCA(2, svd_solver="full").fit(X).transform(points)
    if learner := {"Xing": Xing, "LFDA": LFDA, "LMNN": LMNN}.get(panel):
        return learner(2, shrinkage=0.0).fit(X, y).transform(points)
    if panel == "mLMNN":  # the metric of the query's own class
        values, axes = np.linalg.eigh(MultiMetricLMNN(shrinkage=0.0).fit(X, y).local_metric(points[-1])[0])
        return (points @ axes * np.sqrt(np.maximum(values, 0)))[:, [-1, -2]]
    local = DANN(shrinkage=0.0) if panel == "DANN" else ADAMENN()
    return sammon_map(points @ np.linalg.cholesky(local.fit(X, y).local_metric(points[-1])))
