"""The family tree of supervised metric learners, after paper 1's Figure 1."""

from matplotlib.figure import Figure

from lddmkit.plots.style import COLOURS, GREY, figure

# name: (x, y, parent)
BRANCHES = {
    "Supervised\nmetric learning": (0.9, 2.3, None),
    "Global:\nall pairs": (3.2, 3.2, "Supervised\nmetric learning"),
    "Local:\nneighbours only": (3.2, 1.4, "Supervised\nmetric learning"),
    "One metric": (5.4, 2.1, "Local:\nneighbours only"),
    "Several metrics": (5.4, 0.7, "Local:\nneighbours only"),
}
# name: (y, parent)
LEAVES = {
    "Xing": (3.2, "Global:\nall pairs"),
    "LFDA, LMNN, NCA, LDM": (2.1, "One metric"),
    "for each cluster: mLMNN": (1.3, "Several metrics"),
    "for each query: DANN, ADAMENN": (0.7, "Several metrics"),
    "for each training row: LDDM": (0.1, "Several metrics"),
}


def family_tree() -> Figure:
    """Return the figure, with LDDM's leaf picked out."""
    canvas, ax = figure(height=2.8)
    nodes = BRANCHES | {name: (6.9, y, parent) for name, (y, parent) in LEAVES.items()}
    for name, (x, y, parent) in nodes.items():
        if parent:
            from_x, from_y, _ = nodes[parent]
            ax.plot([from_x, from_x + 1.1, from_x + 1.1, x], [from_y, from_y, y, y], color=GREY, linewidth=1)
        box = {"boxstyle": "round", "facecolor": "white", "edgecolor": COLOURS[1] if "LDDM" in name else GREY}
        ax.text(x, y, name, ha="left" if name in LEAVES else "center", va="center", bbox=box)
    ax.set(xlim=(-0.1, 10.4), ylim=(-0.3, 3.7))
    ax.set_axis_off()
    return canvas
