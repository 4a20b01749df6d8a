"""LDDMPlus's regions and their metrics."""

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from lddmkit.plots.style import figure, scatter_classes
from lddmlib import LDDMPlus


def plot_regions(model: LDDMPlus, table: pd.DataFrame) -> Figure:
    """Map a fitted model's regions on the table's first two columns, beside each metric's feature weights."""
    if not model.locality_:
        raise ValueError("This model kept no regions. With 375 rows or more, locality=1 insists on them.")
    canvas, (left, right) = figure(1, 2, height=3.5, width_ratios=[2, 3])
    home = model.region_shares(table).argmax(axis=1)
    points = table.to_numpy()[:, :2]
    scatter_classes(left, points, home, s=9, alpha=0.6)
    for region, x, y in pd.DataFrame(points).groupby(home + 1).median().itertuples():
        left.text(x, y, region, ha="center", va="center", bbox={"boxstyle": "circle", "facecolor": "white"})
    left.set(title="The regions found", xlabel=table.columns[0], ylabel=table.columns[1], aspect="equal")

    metrics = ["global", *(f"region {r}" for r in range(1, len(model.feature_weights_)))]
    weights = pd.DataFrame(100 * model.feature_weights_, metrics, table.columns)
    sns.heatmap(weights, cmap="Blues", vmin=0, annot=True, fmt=".0f", cbar=False, ax=right)
    right.tick_params(rotation=0)
    right.set(title="Each metric's weight on each feature (%)", xlabel="feature")
    return canvas
