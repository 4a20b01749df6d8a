"""The papers' printed tables, and the cells that we have reason to doubt."""

import pandas as pd

from lddmlib._files import bundled

# Paper 2 does not say which of the five robot sets it used. LP1 stands beside its column, because it is
# the first of the five and the only one that shares no recording with another. Accuracy had no say.
ROBOT_SET = "failures-lp1"
# The rows in the largest class of each of paper 1's sets. Not all of the sets ship with the project.
LARGEST_CLASS = {
    "balance-scale": 288,
    "glass": 76,
    "image": 330,
    "ionosphere": 225,
    "soybean": 17,
    "tic-tac-toe": 626,
    "waveform": 1696,
    "iris": 50,
    "wine": 71,
    "wdbc": 357,
    "car": 1210,
}


def printed_table(paper: int, number: int) -> pd.DataFrame:
    """A table as it was printed, misprints included.

    Parameters
    ----------
    paper : {1, 2}
        1 is LDDM's paper, and 2 is Multi-ML's.
    number : int
        The table's number in that paper.

    Returns
    -------
    DataFrame
        A row for each cell, with our names for the data sets.
    """
    file = bundled("data") / "published" / f"{'lddm' if paper == 1 else 'multiml'}_table{number}.csv"
    table = pd.read_csv(file, na_values="-").rename(columns={"setting": "best", "train_fraction": "setting"})
    if "dataset" in table:
        table["dataset"] = table.dataset.str.lower().replace("failures", ROBOT_SET)
    return table


def printed_accuracies() -> pd.DataFrame:
    """Return a row for every printed accuracy, in percent. `doubt` is the reason, if any, to suspect it."""
    tables = {
        "paper1_table1": printed_table(1, 1).assign(setting="gap=4"),
        "paper1_table2": printed_table(1, 2)
        .rename(columns={"noise_level": "setting"})
        .assign(dataset="noisy, gap=6"),
        "paper1_table4": printed_table(1, 4),
        "paper1_table5": printed_table(1, 5),
        "paper2_table1": printed_table(2, 1).assign(setting="70%"),
    }
    cells = pd.concat([table.assign(table=name) for name, table in tables.items()], ignore_index=True)
    cells = cells.rename(columns={"accuracy": "printed", "std": "printed_sd"})
    in_fractions = (cells.table == "paper2_table1") | (cells.method == "Naive Bayes")
    cells.loc[in_fractions, ["printed", "printed_sd"]] *= 100
    cells["printed"] = cells.printed.round(2)
    return cells[["table", "dataset", "setting", "method", "printed", "printed_sd"]].assign(
        doubt=_doubts(cells)
    )


def _doubts(cells: pd.DataFrame) -> pd.Series:
    """The replication report gives the evidence for each."""
    is_adamenn = cells.method.str.endswith("ADAMENN") & (cells.table == "paper1_table4")
    by_size = cells.groupby(["table", "dataset", "method"]).printed
    sizes = printed_table(1, 3).set_index("dataset").samples
    guessing = cells.dataset.map(100 * pd.Series(LARGEST_CLASS) / sizes)
    reasons = {
        "a copy of the balance-scale cell": is_adamenn
        & (cells.dataset == "glass")
        & (cells.setting == "80%"),
        "far worse with eight times the data": is_adamenn
        & (by_size.transform("first") - by_size.transform("last") > 10),
        "an ensemble no better than naming the largest class": cells.method.str.startswith("ensemble")
        & (cells.printed <= guessing + 0.01),
        "we conjecture that the first feature was the label": cells.dataset == "ionosphere",
        "printed as a fraction, and flat across sets": cells.method == "Naive Bayes",
        "we conjecture that the covariance was not inverted": cells.method == "Mahalanobis",
    }
    doubts = pd.Series("", index=cells.index)
    for reason, applies in reasons.items():
        doubts[applies] = reason
    return doubts
