"""LDDM on two classes in the plane: the vicinity, the metric, the clique and the ensemble."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import CenteredNorm, LinearSegmentedColormap
from matplotlib.figure import Figure

from lddmkit.plots.plane import draw_rows, outline, paint, pixels, ring
from lddmkit.plots.results import legend_below
from lddmkit.plots.style import COLOURS, figure, mark_query
from lddmlib import LDDM
from lddmlib.arrays import Floats, Ints
from lddmlib.neighbours import squared_norms


def draw_vicinity(ax: Axes, model: LDDM, X: Floats, y: Ints, i: int) -> None:
    """Join focal sample i to its classmates (solid) and its rivals (dotted)."""
    for rows, style, name in zip(
        model.vicinity(i), ["solid", "dotted"], ["classmates", "rivals"], strict=True
    ):
        spokes = [[X[i], X[j]] for j in rows]
        ax.add_collection(LineCollection(spokes, colors="0.3", linewidths=0.9, linestyles=style, label=name))
    _draw_table(ax, X, y)
    ring(ax, X[i], "focal", s=120)
    ax.set_title("The focal vicinity")


def draw_clique(ax: Axes, model: LDDM, X: Floats, y: Ints, i: int, query: Floats) -> None:
    """Shade V_K under focal sample i's metric, and outline the clique V that reaches the query."""
    W = model.projection(i)
    _draw_reach(ax, X, y, i, query, W, model.K_)
    ax.set_title(f"Its metric keeps {W.shape[1]} of 2 directions")


def draw_ensemble(ax: Axes, model: LDDM, X: Floats, y: Ints) -> None:
    """Colour the plane by Eq. 10's probability of the first class. White is a tie."""
    low, high = _corners(X)
    grid = pixels(low, high, 140)
    points = grid.reshape(-1, 2)
    shares = model.predict_proba(points)[:, 0]
    scale = CenteredNorm(0.5, max(np.abs(shares - 0.5).max(), 0.02))  # a broken tie must not get a colour
    colours = LinearSegmentedColormap.from_list("classes", [COLOURS[1], "white", COLOURS[0]])
    image = paint(ax, grid, shares, cmap=colours, norm=scale, alpha=0.7)
    ax.figure.colorbar(image, cax=ax.inset_axes((1.03, 0, 0.03, 1), label="<colorbar>"), label="Pr(class 0)")
    _draw_table(ax, X, y)
    unheard = np.mean(model.coverage(points) == 0)
    ax.set_title(f"The mean of all votes\n(nobody votes on {unheard:.0%} of the map)")


def overview(model: LDDM, X: Floats, y: Ints, i: int, query: Floats) -> Figure:
    """Return a figure of the four steps, for one focal sample and one query."""
    canvas, ((vicinity, clique), (bars, ensemble)) = figure(2, 2, height=5.4)
    draw_vicinity(vicinity, model, X, y, i)
    draw_clique(clique, model, X, y, i, query)
    legend_below(canvas, 8)
    draw_ensemble(ensemble, model, X, y)
    mark_query(ensemble, query)

    votes = model.votes([query])[0]
    shares = pd.DataFrame(
        [votes[i], votes.mean(axis=0)], ["this\nfocal sample", "mean of all\nfocal samples"]
    )
    shares.plot.bar(ax=bars, width=0.8, rot=0, legend=False)
    for label, drawn in enumerate(bars.containers):
        bars.bar_label(drawn, fmt=f"class {label}\n%.2f", fontsize=9)
    bars.set(ylim=(0, 1.25), yticks=[0, 0.5, 1], ylabel="probability")
    bars.set_title(f"{model.coverage([query])[0]} of {len(X)} focal samples vote on the query")
    return canvas


def clique_figure(X: Floats, y: Ints, query: Floats, K: int, title: str) -> Figure:
    """Return paper 1's Figure 2: a focal sample's V_K and its clique."""
    canvas, ax = figure(height=4.2)
    _draw_reach(ax, X, y, 0, query, np.eye(2), K)
    ax.set(xlabel="first kept direction", ylabel="second kept direction", title=title)
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return canvas


def _draw_reach(ax: Axes, X: Floats, y: Ints, i: int, query: Floats, W: Floats, K: int) -> None:
    """Draw focal sample i's V_K and its clique, with distances measured after the map W."""
    squares = np.sort(squared_norms((X - X[i]) @ W))
    V_K = outline(W @ W.T, X[i], squares[min(K, len(X) - 1)])
    clique = outline(W @ W.T, X[i], squared_norms((query - X[i]) @ W))
    ax.fill(*V_K, color="0.88", zorder=0, label="$V_K$")
    ax.plot(*clique, "k--", linewidth=1, label="clique $V$")
    _draw_table(ax, X, y)
    ring(ax, X[i], "focal", s=120)
    mark_query(ax, query)


def _draw_table(ax: Axes, X: Floats, y: Ints) -> None:
    """Draw the training rows, on axes that are the same in every step."""
    draw_rows(ax, X, y, s=30, edgecolors="white", linewidths=0.4, zorder=3)
    across, up = _corners(X).T
    ax.set(xlim=across, ylim=up, aspect="equal")


def _corners(X: Floats) -> Floats:
    """The lower left and the upper right corner of a picture that shows the rows with a margin."""
    return np.array([X.min(axis=0) - 0.6, X.max(axis=0) + 0.6])
