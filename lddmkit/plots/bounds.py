"""A bound beside the quantity that it bounds."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from lddmkit.plots.results import legend_below
from lddmkit.plots.style import COLOURS, GREY, figure
from lddmlib.arrays import Floats


def bound_against_error(
    ns: Floats, bounds: Mapping[object, Floats], measured: pd.Series, quantity: str, *, title: str = ""
) -> Figure:
    """Return a figure of bounds against n, on log axes: solid as far as the measurements go, dotted beyond.

    `bounds` has each curve's values at `ns`, under its VC dimension or its name. `measured` is indexed by n.
    """
    canvas, ax = figure(height=3.6)
    last = np.searchsorted(ns, measured.index.max())
    for colour, (case, values) in zip(COLOURS, bounds.items(), strict=False):
        label = f"bound, {case}" if isinstance(case, str) else f"bound, h = {case}"
        ax.plot(ns[: last + 1], values[: last + 1], color=colour, label=label)
        ax.plot(ns[last:], values[last:], color=colour, linestyle=":")
    ax.plot([], [], color=GREY, linestyle=":", label="extrapolated")
    ax.plot(measured.where(measured > 0), color="black", marker="o", markersize=4, label="measured")
    ax.set(xscale="log", yscale="log", xlabel="training rows n", ylabel=quantity, title=title)
    bottom = ax.get_ylim()[0]
    top = max(2, ax.get_ylim()[1])
    if len(off_scale := measured.index[measured <= 0]):
        ax.plot(off_scale, [bottom] * len(off_scale), "kv", clip_on=False, label="measured, 0 or less")
    ax.axhspan(1, top, color="#E8E8E8", zorder=0, label="vacuous: 1 or more")
    ax.set_ylim(bottom, top)
    ax.yaxis.set(major_locator=LogLocator(subs=(1, 3)), major_formatter="{x:g}", minor_formatter="")
    legend_below(canvas, 5)
    return canvas
