"""The methods on a user's own table."""

import base64
import io
import warnings
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import confusion_matrix

from lddmkit.plots.names import shorten
from lddmkit.plots.style import COLOURS, GREY, PAGE_WIDTH, figure

MAX_LETTERS = 20
NARROW = 6  # inches
DIGIT = 0.1  # inches of the figure's width that each digit of a count needs


def plot_ranking(comparison: Any, width: float = PAGE_WIDTH) -> Figure:
    """Draw what `compare` returned: each method's score, overall and in each fold. `width` is in inches."""
    scores = comparison.scores
    is_narrow = width < NARROW
    canvas, ax = figure(height=1.3 + 0.3 * is_narrow + 0.26 * len(scores), width=width)
    by_fold = scores.filter(regex=r"^score_\d").to_numpy()
    places = np.arange(len(scores))
    ax.scatter(by_fold, places.repeat(by_fold.shape[1]), s=40, marker="|", color=GREY, label="one fold")
    behind = scores["clearly_behind"].to_numpy()
    for chosen, colour, marker, label in (
        (~behind, COLOURS[0], "o", "first, or not clearly behind"),
        (behind, COLOURS[1], "s", "clearly behind"),
    ):
        if chosen.any():
            ax.scatter(scores["score"][chosen], places[chosen], color=colour, marker=marker, label=label)
    ax.axvline(comparison.guessing, color=GREY, linestyle=":", label="guessing")
    ax.set_yticks(places, shorten(scores.index, MAX_LETTERS), parse_math=False)
    ax.set(xlabel=comparison.summary.columns[1], ylim=(len(scores) - 0.5, -0.5), axisbelow=True)
    ax.grid(axis="y", color="#EEEEEE")
    canvas.legend(loc="outside upper center", ncols=2 if is_narrow else 4)
    return canvas


def plot_confusion(comparison: Any, width: float = PAGE_WIDTH, method: str | None = None) -> Figure:
    """Draw true against predicted classes, by default for the method in use. The figure widens to fit the counts."""
    y = comparison.table.y
    best = method or comparison.used
    classes = y.value_counts(sort=False).sort_values(ascending=False, kind="stable").index
    counts = confusion_matrix(y, comparison.predictions[best], labels=classes)
    shares = 100 * counts / counts.sum(axis=1, keepdims=True)
    names = shorten(classes, MAX_LETTERS)
    digits = len(str(counts.max()))
    width = max(width, 0.7 + 0.08 * max(map(len, names)) + len(names) * DIGIT * (1 + digits))
    upright = len(names) * max(map(len, names)) > 6 * width
    canvas, ax = figure(height=2.6 + 0.25 * len(names) + upright, width=width)
    image = ax.imshow(shares, cmap="Blues", vmin=0, vmax=100, aspect="auto")
    for (row, column), number in np.ndenumerate(counts):
        if number or len(names) <= 5:
            colour = "white" if shares[row, column] > 55 else "black"
            ax.text(column, row, str(number), ha="center", va="center", color=colour, fontsize=9)
    ax.set_xticks(range(len(names)), names, parse_math=False, rotation=90 * upright)
    ax.set_yticks(range(len(names)), names, parse_math=False)
    ax.set_ylabel("true class")
    canvas.supxlabel(f"class predicted by {shorten([best], MAX_LETTERS)[0]}", fontsize=10, parse_math=False)
    canvas.colorbar(image, label="share of the true class (%)", location="top" if width < NARROW else "right")
    return canvas


def as_image(figure: Figure) -> str:
    """SVG with its text left as text, so that the browser's fonts draw names in any script."""
    image = io.BytesIO()
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "lddmlib"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()
