"""Multi-ML's pictures, for data in the plane."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.base import clone

from lddmkit.plots.plane import draw_rows, outline, pixels, ring, tint
from lddmkit.plots.results import legend_below
from lddmkit.plots.style import COLOURS, GREY, figure
from lddmlib import MultiML
from lddmlib.arrays import Floats, Ints


def draw_ellipse(ax: Axes, P: Floats, centre: Floats, **look: Any) -> None:
    """Outline the points at distance 1 from a centre."""
    ax.plot(*outline(P, centre, 1), **look)


def draw_metric(ax: Axes, model: MultiML, X: Floats, y: Ints, step: int) -> None:
    """Draw one metric: the band where no centre leads by ρ, and rings on the rows that are still uncertain."""
    grid = _grid(X, 240)
    distances = _to_centres(model, grid, step)
    first, second = np.moveaxis(np.sort(distances)[..., :2], -1, 0)
    ax.contourf(*grid.T, (second - first).T, levels=[0, model.rho_], colors=[GREY], alpha=0.3)
    tint(ax, grid, distances.argmin(axis=-1), 0.1)
    draw_rows(ax, X, y, s=14)
    uncertain = model.uncertain_sets_[step]
    ring(ax, X[uncertain], "uncertain")
    if step:
        cleared = np.setdiff1d(model.uncertain_sets_[step - 1], uncertain)
        ring(ax, X[cleared], "just made certain", edgecolors=COLOURS[2], marker="D")
    ring(ax, model.centres_, "centre", s=70, marker="X", facecolors="black", edgecolors="white")
    ax.set_title(f"{f'sub-metric {step}' if step else 'base metric'}: {len(uncertain)} uncertain")


def shrinking_figure(model: MultiML, X: Floats, y: Ints) -> Figure:
    """Return paper 2's Figure 1: the uncertain set under the first five metrics, and its size under all."""
    canvas, axes = figure(2, 3, height=5.2)
    for step, ax in enumerate(axes.flat[:5]):
        if step < len(model.metrics_):
            draw_metric(ax, model, X, y, step)
        else:
            ax.remove()
    _draw_sizes(axes[1, 2], model)
    legend_below(canvas, 5)
    return canvas


def step_figure(X: Floats, y: Ints, step: int, rho: float = 0.3, direction: str = "cited") -> Figure:
    """Return a figure of one metric, the sizes of the uncertain set, and the vote of the metrics so far."""
    model = MultiML(rho=rho, direction=direction).fit(X, y)
    step = min(step, len(model.metrics_) - 1)
    canvas, (metric, sizes, vote) = figure(1, 3, height=3.2)
    draw_metric(metric, model, X, y, step)
    wrong = np.sum(_to_centres(model, X, step).argmin(axis=1) != y)
    metric.set_title(f"{metric.get_title()}\n{wrong} of {len(X)} on the wrong side")
    _draw_sizes(sizes, model)
    sizes.axvline(step, color=GREY, linestyle=":")
    sizes.set_title(
        f"uncertain at first: {len(model.uncertain_sets_[0])}\nsub-metrics in all: {len(model.metrics_) - 1}"
    )

    grid = _grid(X, 120)
    so_far = clone(model).set_params(max_submetrics=step).fit(X, y)
    tint(vote, grid, so_far.predict_proba(grid.reshape(-1, 2)).argmax(axis=1))
    draw_rows(vote, X, y, s=14)
    vote.set_title(f"vote of metrics 0 to {step}" if step else "vote of the base metric")
    legend_below(canvas, 5)
    return canvas


def _to_centres(model: MultiML, points: Floats, step: int) -> Floats:
    """Squared distances under one metric, with the centres along the last axis."""
    offsets = points[..., None, :] - model.centres_
    return np.sum(offsets @ model.metrics_[step] * offsets, axis=-1)


def _draw_sizes(ax: Axes, model: MultiML) -> None:
    """Plot how many rows are still uncertain after each sub-metric."""
    ax.plot([len(rows) for rows in model.uncertain_sets_], marker="o", color="black", clip_on=False)
    ax.set(xlabel="sub-metrics", ylabel="uncertain rows", ylim=(0, None))
    ax.locator_params(nbins=5, integer=True, min_n_ticks=1)


def _grid(X: Floats, side: int) -> Floats:
    """Points that cover the rows with a border, shape (side, side, 2)."""
    border = 0.08 * np.ptp(X, axis=0)
    return pixels(X.min(axis=0) - border, X.max(axis=0) + border, side)
