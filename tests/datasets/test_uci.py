import os
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lddmlib.datasets import NAMES, SHIPPED, load
from lddmlib.datasets.uci import CAR_LEVELS
from lddmlib.files import bundled

TABLE3 = pd.read_csv(bundled("data") / "published" / "lddm_table3.csv", index_col="dataset")
# name: (UCI's files, label column, id columns, options for read_csv)
ORIGINALS = {
    "balance-scale": (["balance-scale.data"], 0, [], {}),
    "tic-tac-toe": (["tic-tac-toe.data"], 9, [], {}),
    "car": (["car.data"], 6, [], {}),
    "iris": (["bezdekIris.data"], 4, [], {}),
    "wine": (["wine.data"], 0, [], {}),
    "wdbc": (["wdbc.data"], 1, [0], {}),
    "glass": (["glass.data"], 10, [0], {}),
    "image": (["segmentation.data", "segmentation.test"], 0, [], {"skiprows": 5}),
    "ionosphere": (["ionosphere.data"], 34, [], {}),
    "diabetes": (["pima-indians-diabetes.data"], 8, [], {}),
    "heart": (["heart.dat"], 13, [], {"sep": " "}),
    "liver": (["bupa.data"], 6, [], {}),
}


def local(file):
    path = Path(os.environ.get("LDDMLIB_DATA", "no folder")) / file
    if not path.is_file():
        pytest.skip(f"LDDMLIB_DATA does not hold {file}")
    return path


@pytest.mark.parametrize("name", TABLE3.index)
def test_sizes_are_those_of_table_3(name):
    if name not in SHIPPED:
        local({"soybean": "soybean-small.data", "waveform": "waveform.data"}[name])
    X, y = load(name)
    assert (*X.shape, len(set(y))) == tuple(TABLE3.loc[name])


@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_set_equals_ucis_file(name):
    files, label, ids, options = ORIGINALS[name]
    original = pd.concat(pd.read_csv(local(file), header=None, **options) for file in files)
    features = original.drop(columns=[label, *ids])
    if name == "tic-tac-toe":
        features = features.map({"x": 1, "b": 0, "o": -1}.get)
    if name == "car":
        features = pd.DataFrame(
            {c: features[c].map(levels.index) for c, levels in enumerate(CAR_LEVELS.values())}
        )
    theirs, (ours, y) = features.to_numpy(float), load(name)
    their_order, our_order = np.lexsort(theirs.T), np.lexsort(ours.T)
    np.testing.assert_allclose(ours[our_order], theirs[their_order], rtol=1e-12)
    renaming = set(zip(y[our_order], original[label].to_numpy()[their_order], strict=True))
    assert len(renaming) == len(set(y)) == original[label].nunique()


@pytest.mark.parametrize(
    ("number", "rows", "classes"), [(1, 88, 4), (2, 47, 5), (3, 47, 4), (4, 117, 3), (5, 164, 5)]
)
def test_robot_sets(number, rows, classes):
    local(f"lp{number}.data")
    X, y = load(f"failures-lp{number}")
    assert (X.shape, len(set(y))) == ((rows, 90), classes)


def test_balance_scale_has_every_setting_once_and_the_side_that_goes_down():
    X, y = load("balance-scale")
    assert X.tolist() == [list(setting) for setting in product(range(1, 6), repeat=4)]
    torque = X[:, 0] * X[:, 1] - X[:, 2] * X[:, 3]
    assert list(y) == [{1: "L", 0: "B", -1: "R"}[sign] for sign in np.sign(torque)]


def test_tic_tac_toe_has_every_final_board_once_and_whether_x_has_won():
    lines = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]
    playing, ended, mover = {(0,) * 9}, {}, 1
    while playing:  # play every game, a move at a time
        playing = {(*b[:i], mover, *b[i + 1 :]) for b in playing for i in range(9) if not b[i]}
        for board in playing:
            has_won = any(all(board[i] == mover for i in line) for line in lines)
            if has_won or all(board):
                ended[board] = "positive" if has_won and mover == 1 else "negative"
        playing, mover = playing - ended.keys(), -mover
    X, y = load("tic-tac-toe")
    assert len(y) == 958
    assert dict(zip(map(tuple, X), y, strict=True)) == ended


def test_unknown_name_lists_the_names():
    with pytest.raises(ValueError, match=".*".join(NAMES)):
        load("wines")
