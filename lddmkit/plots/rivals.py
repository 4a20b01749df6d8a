"""Pictures of what each method does with toy data."""

from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from lddmkit.methods import METHODS, joining
from lddmkit.plots.plane import pixels, tint
from lddmkit.plots.primer import draw_neighbourhood
from lddmkit.plots.results import legend_below
from lddmkit.plots.style import figure, scatter_classes
from lddmlib.arrays import Floats, Ints
from lddmlib.datasets import toy_data

REACH = 2.6  # the pictures run from −REACH to REACH
GRID = pixels(np.full(2, -REACH), np.full(2, REACH), 56)


def classifiers() -> dict[str, Any]:
    """Return both papers' methods by name, unfitted and untuned. The rivals but the ensemble let three rows vote."""
    return {name: METHODS[name].classifier(n_neighbors=3) for name in joining("toys")}


def neighbourhoods_figure(
    X: Floats, y: Ints, query: Floats, metrics: dict[str, Floats], k: int, window: float = REACH
) -> Figure:
    """Return a panel for each metric, which rings the query's k nearest rows and outlines all points as near.

    The metrics are named by their titles. Each is a (2, 2) matrix, or a stack with one for each class.
    """
    width = 1.4 + 2.2 * len(metrics)
    canvas, axes = figure(1, len(metrics), height=3.1, width=width, sharex=True, sharey=True, squeeze=False)
    for ax, (name, metric) in zip(axes.flat, metrics.items(), strict=True):
        near = draw_neighbourhood(ax, X, y, query, metric.squeeze(), k, window)
        ax.set_title(f"{name}\n{np.sum(y[near] == 0)} of class 0, {np.sum(y[near] == 1)} of class 1")
        ax.label_outer()
    legend_below(canvas, 5)
    return canvas


def boundaries_figure(toy: str, n_train: int = 80, n_noise: int = 0, seed: int = 0) -> Figure:
    """Return a figure of every method's decisions over the plane, with its accuracy on 300 further rows."""
    X, y, results = _decisions(toy, n_train, n_noise, seed)
    n_rows = len(results) // 4 + 1
    canvas, axes = figure(n_rows, 4, height=1.9 * n_rows, subplot_kw={"xticks": [], "yticks": []})
    for unused in axes.flat[len(results) + 1 :]:
        unused.remove()
    scatter_classes(axes[0, 0], X, y, s=10)
    axes[0, 0].set(title="training rows", aspect="equal", xlim=(-REACH, REACH), ylim=(-REACH, REACH))
    for ax, (name, (decisions, accuracy)) in zip(axes.flat[1:], results.items(), strict=False):
        tint(ax, GRID, decisions)
        scatter_classes(ax, X, y, s=5)
        ax.set(title=f"{name}: {accuracy:.0%}", aspect="equal")
    canvas.supxlabel("feature 1", fontsize=10)
    canvas.supylabel("feature 2", fontsize=10)
    return canvas


@lru_cache(maxsize=32)  # going back to an earlier setting then costs only the drawing
def _decisions(
    toy: str, n_train: int, n_noise: int, seed: int
) -> tuple[Floats, Ints, dict[str, tuple[Ints, float]]]:
    """The training rows in the plane, their classes, and each method's class at every pixel and its test accuracy."""
    X, y = toy_data(toy, n_train + 300, seed, n_noise)
    points = np.pad(GRID.reshape(-1, 2), [(0, 0), (0, n_noise)])
    results = {}
    for name, model in classifiers().items():
        model.fit(X[:n_train], y[:n_train])
        results[name] = model.predict(points), model.score(X[n_train:], y[n_train:])
    return X[:n_train, :2], y[:n_train], results
