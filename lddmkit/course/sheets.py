"""An assignment as one student sees it: each name that starts with MY_ stands for a number of their own."""

import hmac
import json
import re
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
from nbformat.v4 import new_code_cell, new_markdown_cell


def draw_numbers(source: Any, secret: bytes, label: str) -> dict[str, Any]:
    """Run the cells tagged `draw`. The seed is a keyed hash, so even a recovered seed tells nothing of the secret."""
    names = {"np": np, "rng": np.random.default_rng(list(hmac.digest(secret, label.encode(), "sha256")))}
    draws = [cell.source for cell in source.cells if "draw" in cell.metadata.get("tags", [])]
    try:
        exec("\n".join(draws), names)
        own = {name: value for name, value in names.items() if name.startswith("MY_")}
        numbers = json.loads(json.dumps(own, default=lambda value: value.tolist(), allow_nan=False))
    except Exception as error:
        raise ValueError(f"The cells tagged `draw` failed for {label}: {error!r}") from error
    fill(without_draws(source), numbers)  # refuses a mistyped name now, not when the work is in
    return numbers


def without_draws(source: Any) -> Any:
    notebook = deepcopy(source)
    notebook.cells = [c for c in notebook.cells if not {"draw", "preview"} & {*c.metadata.get("tags", [])}]
    return notebook


def fill(notebook: Any, numbers: dict[str, Any], only_locked: bool = False) -> Any:
    """Write the numbers in place of their names. No variable holds them, so copied code cannot pick them up."""

    def written(found: re.Match[str], in_code: bool) -> str:
        if found[0] not in numbers:
            raise ValueError(f"{found[0]} was not drawn when this assignment was first set.")
        return f"({numbers[found[0]]!r})" if in_code else str(numbers[found[0]])

    notebook = deepcopy(notebook)
    for cell in notebook.cells:
        if not only_locked or (grade_id(cell) and not cell.metadata.nbgrader.solution):
            cell.source = re.sub(r"\bMY_\w+", partial(written, in_code=cell.cell_type == "code"), cell.source)
    return notebook


def rebuild(sheet: Any, submitted: Any) -> Any:
    """Put a student's answers, and the cells that they added, into a fresh sheet.

    nbgrader restores a test's code, but would give full marks for one that is tagged `skip-execution`.
    """
    unseen = {grade_id(cell): cell for cell in sheet.cells if grade_id(cell)}
    groups: dict[str | None, list[Any]] = {None: [], **{name: [cell] for name, cell in unseen.items()}}
    place = None
    for theirs in submitted.cells:
        if cell := unseen.pop(grade_id(theirs), None):
            place = grade_id(cell)
            if not cell.metadata.nbgrader.solution:
                continue
        else:
            cell = new_code_cell() if theirs.cell_type == "code" else new_markdown_cell()
            groups[place].append(cell)
        as_text = re.sub(r"<(?=[A-Za-z/!?])", "< ", theirs.source)  # the page of feedback would pass HTML on
        cell.source = theirs.source if cell.cell_type == "code" else as_text
    if place is None:
        raise ValueError("The notebook holds none of this assignment's cells.")
    sheet.cells = [cell for group in groups.values() for cell in group]
    return sheet


def grade_id(cell: Any) -> Any:
    return cell.metadata.get("nbgrader", {}).get("grade_id")
