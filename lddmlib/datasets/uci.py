"""The UCI sets of both papers, by name. data/README.md gives each one's source, credit and caveats."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets

from lddmlib.arrays import Floats
from lddmlib.datasets.benchmark import BENCHMARK, read_sample
from lddmlib.datasets.download import fetch
from lddmlib.files import bundled
from lddmlib.validation import check_choice

IN_SKLEARN = {"iris": datasets.load_iris, "wine": datasets.load_wine, "wdbc": datasets.load_breast_cancer}
# Car's categories are ordered, so each is coded by its rank.
CAR_LEVELS = {
    "buying": ["low", "med", "high", "vhigh"],
    "maintenance": ["low", "med", "high", "vhigh"],
    "doors": ["2", "3", "4", "5more"],
    "persons": ["2", "4", "more"],
    "luggage_boot": ["small", "med", "big"],
    "safety": ["low", "med", "high"],
}


def car_coded(ranks: Floats, coding: str) -> Floats:
    """Car's features in another coding: "alphabetical" numbers, or "one column each" for every category."""
    columns = []
    for rank, levels in zip(ranks.astype(int).T, CAR_LEVELS.values(), strict=True):
        codes = {"alphabetical": np.argsort(np.argsort(levels)), "one column each": np.eye(len(levels))}
        columns.append(codes[coding][rank])
    return np.column_stack(columns).astype(float)


def _numbered(file: str, n_features: int) -> pd.DataFrame:
    """A downloaded set whose features have no names, so that we call them x1, x2, ..."""
    names = [f"x{number}" for number in range(1, n_features + 1)]
    return pd.read_csv(fetch(file), names=[*names, "class"], dtype={"class": str})


def _robot_failures(file: str) -> pd.DataFrame:
    """Each example is a label, then 15 readings of three forces and three torques."""
    examples = np.array(fetch(file).read_text(encoding="ascii").split()).reshape(-1, 91)
    names = [f"{sensor}_{step}" for step in range(1, 16) for sensor in ("Fx", "Fy", "Fz", "Tx", "Ty", "Tz")]
    return pd.DataFrame(examples[:, 1:].astype(float), columns=names).assign(**{"class": examples[:, 0]})


SHIPPED = (
    *("balance-scale", "tic-tac-toe", "car", "iris", "wine", "wdbc"),
    *("glass", "image", "ionosphere", "diabetes", "heart", "liver"),
)
NAMES = (*SHIPPED, "soybean", "waveform", *(f"failures-lp{number}" for number in range(1, 6)))


def _read(name: str) -> pd.DataFrame:
    """A set's features, and its "class", from wherever that set is kept."""
    if name in BENCHMARK:
        return read_sample(name).reset_index(drop=True)
    if name in IN_SKLEARN:
        bunch = IN_SKLEARN[name](as_frame=True)
        return bunch.data.assign(**{"class": bunch.target_names[bunch.target]})
    if name in SHIPPED:
        ranks = {column: levels.index for column, levels in CAR_LEVELS.items()} if name == "car" else None
        return pd.read_csv(bundled("data") / f"{name}.csv", dtype={"class": str}, converters=ranks)
    if name == "soybean":
        return _numbered("soybean-small.data", 35)
    if name == "waveform":
        return _numbered("waveform.data", 21)
    return _robot_failures(name.removeprefix("failures-") + ".data")


def load(name: str, *, as_frame: bool = False) -> tuple[Any, Any]:
    """Load a real data set by its name.

    Parameters
    ----------
    name : str
        One of `NAMES` or `BENCHMARK`. A set of `NAMES` that is not in `SHIPPED` is read from the folder that
        LDDMLIB_DATA names, or else downloaded once. If neither works, `DataUnavailableError` is raised.
    as_frame : bool, default=False
        Return a DataFrame and a Series, so that the features have names.

    Returns
    -------
    X : ndarray of float, shape (n_samples, n_features)
        The features, unscaled.
    y : ndarray of str, shape (n_samples,)
        The name of each row's class.

    Examples
    --------
    >>> X, y = load("iris")
    >>> X.shape, str(y[0])
    ((150, 4), 'setosa')
    """
    check_choice("A data set's name", name, NAMES + BENCHMARK)
    table = _read(name)
    X = table.drop(columns="class").astype(float)
    y = table["class"]
    return (X, y) if as_frame else (np.array(X, order="C"), y.to_numpy().astype(str))
