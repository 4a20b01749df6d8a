"""LDDMPlus's regions and their metrics."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from lddmkit.plots.style import COLOURS, MARKERS, figure
from lddmlib import LDDMPlus


def plot_regions(model: LDDMPlus, table: pd.DataFrame) -> Figure:
    """Map a fitted model's regions on the table's first two columns, beside each metric's feature weights."""
    if not model.locality_:
        raise ValueError("This model kept no regions. With 375 rows or more, locality=1 insists on them.")
    canvas, (left, right) = figure(1, 2, height=3.5, width_ratios=[2, 3])
    home = model.region_shares(table).argmax(axis=1)
    for region in np.unique(home):
        x, y = table.to_numpy()[home == region, :2].T
        look = {"color": COLOURS[region % len(COLOURS)], "marker": MARKERS[region % len(MARKERS)]}
        left.scatter(x, y, s=9, alpha=0.6, linewidths=0, **look)
        badge = {"boxstyle": "circle", "facecolor": "white"}
        left.text(np.median(x), np.median(y), region + 1, ha="center", va="center", bbox=badge)
    left.set(title="The regions found", xlabel=table.columns[0], ylabel=table.columns[1], aspect="equal")

    weights = 100 * model.feature_weights_
    right.imshow(weights, cmap="Blues", vmin=0, aspect="auto")
    for (row, column), weight in np.ndenumerate(weights):
        ink = "white" if weight > 0.6 * weights.max() else "black"
        right.text(column, row, f"{weight:.0f}", ha="center", va="center", color=ink, fontsize=9)
    right.set_xticks(range(table.shape[1]), table.columns)
    right.set_yticks(range(len(weights)), ["global", *(f"region {r}" for r in range(1, len(weights)))])
    right.set(title="Each metric's weight on each feature (%)", xlabel="feature")
    return canvas
