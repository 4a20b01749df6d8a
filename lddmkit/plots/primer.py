"""The primer's pictures: neighbourhoods and directions in the plane."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from lddmkit.plots.plane import draw_rows, outline, ring
from lddmkit.plots.style import COLOURS, mark_query, zoom
from lddmlib.arrays import Floats, Ints


def draw_neighbourhood(
    ax: Axes, X: Floats, y: Ints, query: Floats, A: Floats, k: int, window: float | None = None
) -> Ints:
    """Ring and return the query's k nearest rows under A, and outline all points that are as near.

    A is a (2, 2) matrix, or a stack with one for each class. Each class's outline then has its colour.
    """
    is_shared = A.ndim == 2
    steps = X - query
    squares = np.einsum("...i,...ij,...j", steps, A if is_shared else A[y], steps)
    nearest = np.argsort(squares)[:k]
    draw_rows(ax, X, y, s=16)
    mark_query(ax, query)
    ring(ax, X[np.sort(nearest)], f"its {k} nearest")
    for P, colour in [(A, "black")] if is_shared else zip(A, COLOURS, strict=False):
        ax.plot(*outline(P, query, squares[nearest[-1]]), color=colour, linewidth=1, label="equally far")
    ax.set(aspect="equal")
    if window:
        zoom(ax, query, window)
    return nearest


def draw_directions(ax: Axes, origin: Floats, directions: Floats, names: list[str]) -> None:
    """Draw named arrows from one point."""
    for direction, name in zip(directions.T, names, strict=True):
        upwards = direction if direction[1] >= 0 else -direction  # an eigenvector's sign is arbitrary
        ax.annotate(
            "", tuple(origin + upwards), tuple(origin), arrowprops={"arrowstyle": "-|>", "color": "black"}
        )
        ax.annotate(name, tuple(origin + 1.15 * upwards), ha="center", va="center")


def draw_strokes(ax: Axes, X: Floats, directions: Floats) -> None:
    """Draw a short line through each row, along that row's own direction."""
    strokes = list(np.stack([X - directions, X + directions], axis=1))
    ax.add_collection(LineCollection(strokes, colors="black", linewidths=0.6, zorder=0))
