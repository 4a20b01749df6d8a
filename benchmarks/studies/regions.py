"""LDDMPlus against itself with locality=0, and on the real tables against three rivals.

`tables.py` names the tables and fixes the protocol. Writes held_out.csv (or design.csv) beside this file.
"""

import argparse

from scoring import RIVALS, measures, save, summary
from tables import DESIGN, HELD_OUT

from lddmlib import LDDMPlus


def rows(kinds):
    for kind, tables in kinds.items():
        for name, splits in tables.items():
            for X, y, *test in splits():
                plus = LDDMPlus().fit(X, y)
                one_metric = (
                    LDDMPlus(locality=0).fit(X, y) if plus.locality_ else plus
                )  # it is the same model
                models = {"LDDMPlus": plus, "locality=0": one_metric}
                if kind != "regimes":
                    models |= {rival: make().fit(X, y) for rival, make in RIVALS.items()}
                for method, model in models.items():
                    row = {"kind": kind, "table": name, "method": method} | measures(model, *test)
                    yield row | {"has_regions": float(model is plus and plus.locality_ > 0)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--design", action="store_true", help="run the design tables, not the held-out ones")
    name, kinds = ("design", DESIGN) if parser.parse_args().design else ("held_out", HELD_OUT)
    for kind, part in save(name, rows(kinds)).groupby("kind", sort=False):
        print(f"\n{kind}\n{summary(part, 'LDDMPlus')}")
