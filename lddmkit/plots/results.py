"""Figures of accuracies: dot charts, curves, heat maps and critical differences."""

from collections.abc import Collection
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lddmkit.plots.style import COLOURS, DIVERGING, MARKERS, colour_of, figure

# For series that are not methods, such as two training sizes. No method has any of these.
NEUTRAL = ["#1B3A5C", "#A9745A", "#5FA8A0", "#C49A2C", "#9A9A9A", "#B98BB4"]


def dots(
    ax: Axes, table: pd.DataFrame, xlabel: str = "test accuracy (%)", *, errors: pd.DataFrame | None = None
) -> None:
    """A line for each row of the table, with a mark for each column. A column "printed" is a black bar.

    `errors` has half the length of each mark's error bar. The marks are then staggered, so that none hides another.
    """
    places = np.arange(len(table))
    names = table.columns.drop("printed", errors="ignore")
    if errors is None:
        ax.hlines(places, table.min(axis=1), table.max(axis=1), color="#D0D0D0", zorder=0)
    for number, (name, look) in enumerate(_looks(names).items()):
        heights = places + (0 if errors is None else 0.6 * (number + 0.5) / len(names) - 0.3)
        reach = None if errors is None else errors.reindex_like(table)[name]
        ax.errorbar(table[name], heights, xerr=reach, linestyle="", markersize=5, elinewidth=1, **look)
    if "printed" in table:
        ax.scatter(table["printed"], places, s=130, color="black", marker="|", linewidths=2, label="printed")
    _name_rows(ax, table.index, xlabel)


def effects(ax: Axes, table: pd.DataFrame, xlabel: str, limit: float = 0) -> None:
    """A dot at each row's `gain`, and a line from its `low` to its `high`.

    An interval above `limit` is blue, one below it is red, and any other grey, unless there is a column `colour`.
    """
    places = np.arange(len(table))
    colours = np.select([table.low > limit, table.high < limit], COLOURS[:2], "#555555").tolist()
    colours = list(table.get("colour", colours))
    ax.axvline(limit, color="black", linewidth=0.8)
    ax.hlines(places, table.low, table.high, colors=colours, linewidth=2)
    ax.scatter(table.gain, places, s=30, c=colours, zorder=3)
    _name_rows(ax, table.index, xlabel)


def curves(ax: Axes, means: pd.DataFrame, **axis: Any) -> None:
    """A curve for each column, against the index. `axis` is as for `Axes.set`."""
    for name, look in _looks(means.columns).items():
        ax.plot(means[name].dropna(), markersize=4, **look)
    ax.set(**axis)


def legend_below(canvas: Figure, columns: int = 4) -> None:
    """One legend for all panels. A label that several panels use is listed once."""
    entries = {
        label: handle
        for ax in canvas.axes
        for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)
    }
    canvas.legend(entries.values(), entries, loc="outside lower center", ncols=columns)


def difference_map(differences: pd.DataFrame, label: str, *, marks: pd.DataFrame | None = None) -> Figure:
    """A heat map centred on zero, with each cell's value and mark. A cell marked "?" is in doubt, and has no colour."""
    canvas, ax = figure(height=1.9 + 0.26 * max(len(differences), 6))  # room for the side labels
    text = differences.map(lambda value: f"{value:+z.0f}".replace("+0", "0"))
    sns.heatmap(
        differences if marks is None else differences.mask(marks == "?", 0),
        annot=text if marks is None else text + marks,
        fmt="",
        annot_kws={"size": 8},
        cmap=DIVERGING,
        vmin=-15,
        vmax=15,
        linewidths=0.5,
        xticklabels=_labels(differences.columns),
        yticklabels=_labels(differences.index),
        cbar_kws={"label": label, "extend": "both", "aspect": 40},
        ax=ax,
    )
    ax.set(xlabel=differences.columns.name or "", ylabel="data set and training size")
    ax.tick_params(axis="y", rotation=0)
    ax.set_xticklabels(ax.get_xticklabels(), rotation=45, ha="right", rotation_mode="anchor")
    return canvas


def rank_diagram(ax: Axes, ranks: pd.Series, critical: float, title: str, own: Collection[str] = ()) -> None:
    """Demšar's diagram: methods on an axis of mean rank; a bar joins those that the test cannot tell apart.

    The methods in `own` are in bold, on yellow, at the end of a heavy line.
    """
    ranks = ranks.sort_values(kind="stable")
    n = len(ranks)
    values = ranks.to_numpy()
    # Each method starts a group that reaches as far as the critical difference. A group inside another gets no bar.
    reach = np.searchsorted(values, values + critical, side="right") - 1
    groups = [(first, last) for first, last in enumerate(reach) if last > first and last not in reach[:first]]
    for level, (first, last) in enumerate(groups, 1):
        ax.plot([values[first] - 0.04, values[last] + 0.04], [0.45 * level] * 2, color="black", linewidth=3)
    top = 0.45 * len(groups) + 0.8
    for place, (name, rank) in enumerate(ranks.items()):
        on_left = place < n / 2
        depth = top + (place if on_left else n - 1 - place)
        edge = 1 if on_left else n
        (line,) = ax.plot(
            [rank, rank, edge], [0, depth, depth], color=colour_of(name), linewidth=1.2, zorder=1
        )
        side = "right" if on_left else "left"
        label = ax.text(edge, depth, f" {name} ({rank:.1f}) ", ha=side, va="center", size=9, parse_math=False)
        if name in own:
            line.set(color="black", linewidth=2)
            label.set(weight="bold", bbox={"facecolor": COLOURS[7], "edgecolor": "none", "pad": 1.5})
    ax.set(xlim=(1 - 0.3 * n, 1.3 * n), ylim=(top + (n + 1) // 2 - 0.3, 0), xticks=range(1, n + 1), yticks=[])
    ax.set_xlabel(f"{title}: mean rank (critical difference {critical:.1f})")
    ax.xaxis.set(ticks_position="top", label_position="top")
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.spines["top"].set(visible=True, bounds=(1, n))


def _looks(names: pd.Index) -> dict[str, Any]:
    """Each series' label, marker and colour. A method has its own colour, and others take the neutral ones in turn."""
    spare = cycle(NEUTRAL)
    return {
        name: {"label": name, "marker": marker, "color": colour_of(name, "") or next(spare)}
        for name, marker in zip(names, cycle(MARKERS))
    }


def _name_rows(ax: Axes, names: pd.Index, xlabel: str) -> None:
    """Label a chart's rows from the top down. Every other one is shaded, to lead the eye from a label to its marks."""
    for place in range(0, len(names), 2):
        ax.axhspan(place - 0.5, place + 0.5, color="#F3F3F3", linewidth=0, zorder=-1)
    ax.set_yticks(range(len(names)), _labels(names), parse_math=False)  # a dollar sign in a name is only that
    ax.set_xlabel(xlabel, parse_math=False)
    ax.set_ylim(len(names) - 0.4, -0.6)


def _labels(index: pd.Index) -> list[str]:
    """Each entry as text, with the levels of a MultiIndex joined by spaces."""
    return [" ".join(map(str, entry)) if isinstance(entry, tuple) else str(entry) for entry in index]
