"""What the pictures of two features share: the rows, rings on some of them, a metric's outline, a tinted map."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from lddmkit.plots.style import COLOURS, scatter_classes
from lddmlib.arrays import Floats, Ints


def draw_rows(ax: Axes, X: Floats, y: Ints, **scatter: Any) -> None:
    """Draw the rows by class, with names on the classes and the axes."""
    scatter_classes(ax, X, [f"class {label}" for label in y], **scatter)
    ax.set(xlabel="feature 1", ylabel="feature 2")


def ring(ax: Axes, points: Floats, label: str, **scatter: Any) -> None:
    """Put a ring round each of some points."""
    look: Any = {"s": 60, "facecolors": "none", "edgecolors": "black", "linewidths": 0.8, "zorder": 4}
    ax.scatter(*points.T, label=label, **look | scatter)


def outline(P: Floats, centre: Floats, squared_radius: Any) -> Floats:
    """The points at one distance from a centre under the metric P, as a row of x and a row of y.

    They form an ellipse. If P ignores a direction, it is so long that a picture shows two parallel lines.
    """
    angles = np.linspace(0, 2 * np.pi, 200)
    circle = np.sqrt(squared_radius) * np.column_stack([np.cos(angles), np.sin(angles)])
    weights, axes = np.linalg.eigh(P)
    # A direction that counts w times as much reaches 1 / √w as far.
    stretch = axes / np.sqrt(weights.clip(1e-8 * weights[-1])) @ axes.T
    return (centre + circle @ stretch).T


def pixels(low: Floats, high: Floats, side: int) -> Floats:
    """Points that cover the rectangle with these corners, shape (side, side, 2)."""
    return np.dstack(np.meshgrid(*np.linspace(low, high, side).T))


def paint(ax: Axes, grid: Floats, values: Any, **look: Any) -> Any:
    """Colour each of some `pixels` by its value, and return the image."""
    left, bottom = grid[0, 0]
    right, top = grid[-1, -1]
    picture = np.reshape(values, grid.shape[:2])
    return ax.imshow(picture, extent=(left, right, bottom, top), origin="lower", aspect="auto", **look)


def tint(ax: Axes, grid: Floats, classes: Ints, alpha: float = 0.25) -> None:
    """Give each of some `pixels` a pale shade of its class's colour."""
    paint(ax, grid, classes, cmap=ListedColormap(COLOURS), vmin=-0.5, vmax=7.5, alpha=alpha)
