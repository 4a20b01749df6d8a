"""The family tree of supervised metric learners, after paper 1's Figure 1."""

from matplotlib.figure import Figure

from lddmkit.plots.style import COLOURS, GREY, figure

# Each box: its text, its x and y, and the place in this list of the box that it branches from.
BOXES = [
    ("Supervised\nmetric learning", 0.9, 2.3, 0),
    ("Global:\nall pairs", 3.2, 3.2, 0),
    ("Local:\nneighbours only", 3.2, 1.4, 0),
    ("One metric", 5.4, 2.1, 2),
    ("Several metrics", 5.4, 0.7, 2),
    ("Xing", 6.9, 3.2, 1),
    ("LFDA, LMNN, NCA, LDM", 6.9, 2.1, 3),
    ("for each cluster: mLMNN", 6.9, 1.3, 4),
    ("for each query: DANN, ADAMENN", 6.9, 0.7, 4),
    ("for each training row: LDDM", 6.9, 0.1, 4),
]


def family_tree() -> Figure:
    """Return the figure, with LDDM's leaf picked out."""
    canvas, ax = figure(height=2.8)
    for name, x, y, parent in BOXES:
        _, from_x, from_y, _ = BOXES[parent]
        ax.plot([from_x, from_x + 1.1, from_x + 1.1, x], [from_y, from_y, y, y], color=GREY, linewidth=1)
        box = {"boxstyle": "round", "facecolor": "white", "edgecolor": COLOURS[1] if "LDDM" in name else GREY}
        # The leaves are flush left.
        ax.text(x, y, name, ha="left" if x > 6 else "center", va="center", bbox=box)
    ax.set(xlim=(-0.1, 10.4), ylim=(-0.3, 3.7))
    ax.set_axis_off()
    return canvas
