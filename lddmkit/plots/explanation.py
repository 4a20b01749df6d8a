"""One prediction, taken apart: the evidence for and against it, as a sum that can be checked."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lddmkit.plots.names import shorten
from lddmkit.plots.style import COLOURS, GREY, figure
from lddmlib.explanation import Effects, Explanation

__all__ = ["plot_effects", "plot_explanation"]

MAX_BARS = 10
MAX_EACH_SIDE = 4
MAX_LETTERS = 26
SIDES = {"for": COLOURS[0], "against": COLOURS[1], "sum": GREY}


def plot_explanation(explanation: Explanation, effects: Effects | None = None) -> Figure:
    """Show the top scores, how the votes for and against add up to the winner's lead, and the features.

    Given `effects` from `weigh_features`, each feature has a direction; otherwise, only a share.

    Parameters
    ----------
    explanation : Explanation
        What `explain` of `LDDM` or `LDDMPlus` returned.
    effects : Effects, optional
        What `lddmlib.explanation.weigh_features` returned for the same row.

    Returns
    -------
    matplotlib.figure.Figure
        Save it with `savefig`, or leave it as the last line of a cell.

    Examples
    --------
    >>> from lddmlib import LDDM
    >>> X = [[0, 0], [0, 4], [0, 8], [1, 2], [1, 6], [1, 10]]
    >>> model = LDDM(K=3).fit(X, list("aaabbb"))
    >>> plot_explanation(model.explain([0, 6])).get_suptitle()
    'Predicted a, ahead of b'
    """
    canvas, only = figure(height=5.4)
    only.remove()
    scores = explanation.scores.sort_values(ascending=False, kind="stable")[:3]
    axes = canvas.subplot_mosaic("cc;vf", height_ratios=[len(scores), 14], gridspec_kw={"wspace": 0.08})
    names = shorten(scores.index, MAX_LETTERS)
    _bars(axes["c"], names, scores, list(SIDES.values()))
    axes["c"].set(xlabel="score: baseline + votes")
    canvas.suptitle(f"Predicted {', ahead of '.join(names[:2])}", parse_math=False)

    _waterfall(axes["v"], vote_ledger(explanation, 14))
    voters = len(explanation.votes)
    title = f"{voters:,} voters" if voters else "No voter: nearest row decides"
    axes["v"].set(title=title, xlabel="first class − second")

    if effects is None:
        features = explanation.features[:MAX_BARS]
        _bars(axes["f"], shorten(features.index, MAX_LETTERS), 100 * features, [COLOURS[2]])
        axes["f"].set(title="Features relied on", xlabel="share (%)")
    else:
        _waterfall(axes["f"], effect_ledger(effects, 16))
        axes["f"].set(title="Features", xlabel="probability (%)")
    return canvas


def plot_effects(effects: Effects) -> Figure:
    """Return a figure of how each feature's value raises or lowers the predicted class's probability.

    Parameters
    ----------
    effects : Effects
        What `lddmlib.explanation.weigh_features` returned.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> from lddmlib import KNN
    >>> from lddmlib.explanation import weigh_features
    >>> X = np.array([[0, 0], [0, 1], [5, 0], [5, 1]])  # only the first feature matters
    >>> effects = weigh_features(KNN(1).fit(X, list("aabb")), X[0], background=X)
    >>> plot_effects(effects).axes[0].get_xlabel()
    'probability of a (%)'
    """
    ledger = effect_ledger(effects, MAX_LETTERS)
    canvas, ax = figure(height=1.0 + 0.27 * len(ledger))
    _waterfall(ax, ledger)
    ax.set_xlabel(f"probability of {shorten([effects.prediction], 60)[0]} (%)", parse_math=False)
    return canvas


def vote_ledger(explanation: Explanation, most_letters: int = 200) -> pd.DataFrame:
    """Return the steps from the baseline to the prediction's lead over the runner-up."""
    noun = explanation.votes.index.name  # "row", or "line" of a user's file
    classes = shorten(explanation.labels, most_letters)
    names = [f"{noun} {row} ({label})" for row, label in zip(explanation.labels.index, classes, strict=True)]
    start = explanation.baseline[explanation.prediction] - explanation.baseline[explanation.runner_up]
    lead = start + explanation.margins.sum()
    decimals = int(np.clip(2 - np.floor(np.log10(max(lead, 1e-9))), 3, 5))
    return _ledger(("baseline", "lead"), start, explanation.margins.set_axis(names), decimals)


def effect_ledger(effects: Effects, most_letters: int = 200) -> pd.DataFrame:
    """Return the steps from an average row's probability to this row's, in per cent."""
    features = shorten(effects.values.index, most_letters)
    values = shorten((f"{v:.4g}" if isinstance(v, float) else v for v in effects.values), most_letters)
    changes = effects.changes.set_axis(list(map("{} = {}".format, features, values)))
    return _ledger(("an average row", "this row"), 100 * effects.start, 100 * changes, 1)


def _ledger(ends: tuple[str, str], start: float, parts: pd.Series, decimals: int) -> pd.DataFrame:
    """The strongest parts on each side by name, and the rest of that side in one step, so nothing is hidden."""
    steps = [(ends[0], "sum", start)]
    for side, sign in (("for", 1), ("against", -1)):
        strength = (sign * parts).round(10).sort_values(ascending=False, kind="stable")
        own = parts.loc[strength.index[strength > 0]]
        n_named = MAX_EACH_SIDE + (len(own) == MAX_EACH_SIDE + 1)
        steps += [(name, side, amount) for name, amount in own.iloc[:n_named].items()]
        if len(own) > n_named:
            steps.append((f"{len(own) - n_named:,} more {side}", side, own.iloc[n_named:].sum()))
    ledger = pd.DataFrame(steps, columns=["label", "side", "amount"])
    ledger["end"] = ledger["amount"].cumsum()
    total = ledger["end"].iloc[-1]
    # Rounding the running total, not each step, makes the printed numbers add up too.
    shown = np.diff(ledger["end"].round(decimals), prepend=0)
    first, *steps_shown, last = (f"{step:+z.{decimals}f}".replace("-", "−") for step in [*shown, shown.sum()])
    ledger.loc[len(ledger)] = [ends[1], "sum", total, total]
    text = [first.removeprefix("+"), *steps_shown, last.removeprefix("+")]
    return ledger.assign(text=text, begin=ledger["end"] - ledger["amount"])


def _waterfall(ax: Axes, ledger: pd.DataFrame) -> None:
    """Draw a ledger. Each bar starts where the one above it ends, and its amount is written on the right."""
    _bars(ax, ledger["label"], ledger["amount"], ledger["side"].map(SIDES), ledger["begin"])
    places = np.arange(len(ledger) - 1)
    ax.vlines(ledger["end"][:-1], places - 0.4, places + 1.4, color="black", linewidth=0.5)
    amounts = ax.secondary_yaxis("right")
    amounts.set_yticks(range(len(ledger)), ledger["text"])
    amounts.tick_params(length=0)
    amounts.spines["right"].set_visible(False)


def _bars(
    ax: Axes, names: Sequence[str], lengths: pd.Series, colours: Sequence[str], left: Any = 0.0
) -> None:
    """Horizontal bars from `left`, with the first at the top. A dollar sign in a name is not read as maths."""
    ax.use_sticky_edges = False
    ax.barh(range(len(names)), lengths, left=left, color=colours)
    ax.set_yticks(range(len(names)), names, parse_math=False)
    ax.axvline(0, color="black", linewidth=0.8)
    ax.locator_params(axis="x", nbins=3)
    ax.invert_yaxis()
