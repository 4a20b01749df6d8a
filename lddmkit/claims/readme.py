"""The README's findings, written from the stored results. `make refresh` updates them, and a test compares."""

import re
from pathlib import Path

import pandas as pd

from lddmkit.claims.verdicts import DEPENDS, UNDECIDED
from lddmlib._files import bundled

BLOCK = re.compile(r"(?<=<!-- findings -->\n).*(?=<!-- end of findings -->)", re.DOTALL)
HEADLINES = [
    "uci_accuracy",
    "uci_wins",
    "multimodal_best",
    "noise_robust",
    "multiml_accuracy",
    "multiml_two",
    "multiml_submetrics",
]


def findings() -> str:
    claims = pd.read_csv(bundled("results") / "claims.csv", index_col="key")
    cells = pd.read_csv(bundled("results") / "verdicts.csv").verdict
    lines = ["", "| claim | verdict | readings in favour |", "| --- | --- | --- |"]
    for claim in claims.loc[HEADLINES].itertuples():
        verdict = claim.verdict + {
            DEPENDS: f" on: {claim.decided_by}",
            UNDECIDED: f" without {claim.decided_by}",
        }.get(claim.verdict, "")
        support = (
            "–"
            if claim.verdict == UNDECIDED
            else f"{round(claim.support * claim.readings)} of {claim.readings}"
        )
        lines.append(f"| [{claim.claim}](notebooks/{claim.notebook}.ipynb) | {verdict} | {support} |")
    lines += [
        "",
        f"Our verdicts on [all {len(claims)} claims](results/claims.csv): {_tally(claims.verdict)}. "
        f"On [the {len(cells)} printed accuracies](results/verdicts.csv): {_tally(cells)}.",
    ]
    return "\n".join(lines) + "\n\n"


def _tally(verdicts: pd.Series) -> str:
    return ", ".join(f"{verdict} ({count})" for verdict, count in verdicts.value_counts().items())


def update(readme: Path) -> None:
    readme.write_bytes(BLOCK.sub(lambda _: findings(), readme.read_text(encoding="utf-8")).encode())
