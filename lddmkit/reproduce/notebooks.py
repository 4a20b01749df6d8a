"""Find the notebooks, read their parameters, and execute one through papermill."""

import ast
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import nbformat
import papermill

from lddmkit.reproduce.kernels import Kernels
from lddmlib._files import bundled


def select(only: Sequence[str] | None) -> list[Path]:
    """The notebooks named by number ("6", "06") or by name, in their order; all of them by default."""
    notebooks = sorted(bundled("notebooks").glob("[0-9][0-9]_*.ipynb"))
    chosen = set()
    for name in only or []:
        found = [p for p in notebooks if name.zfill(2) in (p.stem[:2], p.stem[3:], p.stem, p.name)]
        if not found:
            raise ValueError(
                f"There is no notebook {name!r}. They are: {', '.join(p.stem for p in notebooks)}."
            )
        chosen.update(found)
    return sorted(chosen) or notebooks


def parameters_of(notebook: Path) -> dict[str, Any]:
    """The names and defaults in the cell tagged `parameters`, which holds only literals."""
    cells = [c for c in nbformat.read(notebook, 4).cells if "parameters" in c.metadata.get("tags", [])]
    lines: list[Any] = [line for cell in cells for line in ast.parse(cell.source).body]
    return {line.targets[0].id: ast.literal_eval(line.value) for line in lines}


def experiments_of(notebook: Path) -> list[str]:
    """The experiments whose rows the notebook reads, as its metadata list them."""
    return list(nbformat.read(notebook, 4).metadata.get("lddmlib", {}).get("experiments", []))


def execute(notebook: Path, target: Path, parameters: Mapping[str, Any], kernels: Kernels) -> None:
    """Run a notebook, with its progress bars on the terminal, and write it to `target`."""
    with kernels.lend() as kernel:
        executed = papermill.execute_notebook(
            # papermill reads a path as a format string.
            *(str(path).replace("{", "{{").replace("}", "}}") for path in (notebook, target)),
            dict(parameters),
            kernel_name="python3",
            km=kernel,
            progress_bar=False,
            request_save_on_cell_execute=False,
            stderr_file=sys.stderr,
            record_timing=False,
            coalesce_streams=True,
            store_widget_state=False,
        )
    _tidy(executed)
    nbformat.write(executed, target)


def _tidy(notebook: Any) -> None:
    """Drop what differs between two equal runs: times, paths, random ids and progress bars."""
    notebook.metadata.pop("papermill")
    notebook.metadata.language_info = {"name": "python", "pygments_lexer": "ipython3"}
    notebook.metadata.kernelspec = {"display_name": "Python 3", "language": "python", "name": "python3"}
    for cell in notebook.cells:
        cell.metadata.pop("papermill", None)
        if not cell.metadata.get("tags"):
            cell.metadata.pop("tags", None)
        elif "injected-parameters" in cell.metadata.tags:
            cell.id = "injected-parameters"
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
