"""Turn a notebook into a page of the site: solutions folded, and tables and figures that can be linked to."""

import base64
import hashlib
from html import escape
from itertools import groupby
from pathlib import Path

import nbformat
from PIL import Image


def adapt(path: Path, figures: Path) -> None:
    """Rewrite the notebook in place. Its images go to `figures`, which the site holds beside `notebooks`."""
    notebook = nbformat.read(path, as_version=4)
    notebook.cells = fold_solutions(notebook.cells)
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        if "exercise" in cell.metadata.get("tags", []):
            cell.outputs = []
        for output in cell.get("outputs", []):
            data = output.get("data", {})
            data.pop(
                "application/vnd.jupyter.widget-view+json", None
            )  # without a kernel, only its text shows
            if "image/png" in data:
                output.data = {"text/html": linked_image(output, figures)}
            elif "<table" in data.get("text/html", ""):
                box = f'<div class="table-box" tabindex="0"{anchor("table", output)}>'
                data["text/html"] = (
                    data["text/html"].replace("<table", f"{box}<table").replace("</table>", "</table></div>")
                )
    nbformat.write(notebook, path)


def fold_solutions(cells: list[nbformat.NotebookNode]) -> list[nbformat.NotebookNode]:
    """Put each run of solution cells behind a click."""
    folded = []
    for is_solution, run in groupby(cells, lambda cell: "solution" in cell.metadata.get("tags", [])):
        if is_solution:
            opening = '<details class="solution"><summary>Show the solution</summary>'
            folded += [
                nbformat.v4.new_markdown_cell(opening),
                *run,
                nbformat.v4.new_markdown_cell("</details>"),
            ]
        else:
            folded += run
    return folded


def linked_image(output: nbformat.NotebookNode, figures: Path) -> str:
    """The figure as a link to its own file. Its size is stated, so that the page does not jump as it loads."""
    png, look = base64.b64decode(output.data["image/png"]), output.metadata.get("image/png", {})
    file = figures / f"{hashlib.sha256(png).hexdigest()[:16]}.png"
    figures.mkdir(exist_ok=True)
    file.write_bytes(png)
    with Image.open(file) as image:
        width = look.get("width", image.width)
        height = round(width * image.height / image.width)
    address, alt = f"../{figures.name}/{file.name}", escape(look.get("alt", ""))
    return (
        f'<a class="figure-link" href="{address}" title="Open at full size"{anchor("figure", output)}>'
        f'<img src="{address}" alt="{alt}" width="{width}" height="{height}"></a>'
    )


def anchor(kind: str, output: nbformat.NotebookNode) -> str:
    """`Page` records the name of a table or figure, and results/index.md links to `#<kind>-<name>`."""
    name = output.metadata.get("anchor")
    return f' id="{kind}-{escape(name)}"' if name else ""
