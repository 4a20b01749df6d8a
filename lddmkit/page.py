"""What a notebook shows: sentences, tables and figures, in forms that nbval can compare."""

import ast
import inspect
import io
import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure
from PIL import Image

from lddmkit.analysis.answers import QUESTIONS
from lddmkit.plots.digest import digest
from lddmkit.publishing import with_parents

ANSWER_COLUMNS = "number question answer effect low high unit control notebook heading".split()  # noqa: SIM905


def say(text: str) -> None:
    """Show a sentence whose numbers were computed. It is Markdown, and may hold maths."""
    display({"text/markdown": text, "text/plain": text}, raw=True)


def show_source(*functions: Callable[..., object]) -> None:
    """Show the code of functions or methods as it stands in the library, without their docstrings."""
    listings = []
    for function in functions:
        lines = textwrap.dedent(inspect.getsource(function)).splitlines()
        definition = ast.parse("\n".join(lines)).body[0]
        if isinstance(definition, ast.FunctionDef) and ast.get_docstring(definition):
            del lines[definition.body[0].lineno - 1 : definition.body[0].end_lineno]
        listings.append("\n".join(lines))
    say("```python\n" + "\n\n\n".join(listings) + "\n```")


class Page:
    """Shows tables and figures, and saves those that are given a name in `out_dir`, if there is one.

    A name is also the table's or figure's anchor on the site, and `paper1_table4` and the like enter the index.
    """

    def __init__(self, out_dir: str | Path | None = None):
        self.out_dir = None if out_dir is None else Path(out_dir)

    def table(self, table: pd.DataFrame, name: str | None = None, *, decimals: int = 1) -> None:
        """Show every row of a table. A name saves it as `tables/<name>.csv`, to six significant digits."""
        if name:
            self.save(table, f"tables/{name}.csv")
        look = {"float_format": lambda value: f"{value:z.{decimals}f}", "na_rep": "–"}
        with pd.option_context("display.max_colwidth", None):
            bundle = {
                "text/html": table.to_html(border=0, index=_has_labels(table), **look),
                "text/plain": repr(table.shape),
            }
        display(bundle, metadata=_anchor(name), raw=True)

    def figure(self, figure: Figure, name: str | None = None, *, digits: int = 4, alt: str = "") -> None:
        """Show a figure. A name saves it as `figures/<name>.png`, and as a PDF beside that.

        `alt` describes it for a reader who cannot see it. A summary of its numbers, to so many `digits`,
        goes with it as hidden text for nbval to check.
        """
        image = _png(figure)
        if name and self.out_dir:
            with_parents(self.out_dir / f"figures/{name}.png").write_bytes(image)
            figure.set_layout_engine("none")  # the PNG has settled the layout
            figure.savefig(self.out_dir / f"figures/{name}.pdf", metadata={"CreationDate": None})
        look = {"width": round(figure.get_figwidth() * figure.dpi), "alt": alt}
        bundle = {"image/png": image, "text/plain": digest(figure, digits)}
        display(bundle, metadata={"image/png": look, **_anchor(name)}, raw=True)

    def answer(self, number: int, sentence: str, effect: Sequence[float], unit: str, control: str) -> None:
        """Show the answer to one of the twelve questions, and save it for notebook 16 to gather.

        `effect` starts with its size and the two ends of its interval, in this `unit`. `control` says what
        was compared with what.
        """
        question, notebook, heading = QUESTIONS[number]
        say(f"> **Question {number}. {question}** {sentence}")
        row = [number, question, sentence, *effect[:3], unit, control, notebook, heading]
        self.save(pd.DataFrame([row], columns=ANSWER_COLUMNS), f"answers/{number:02}.csv")

    def save(self, table: pd.DataFrame, file: str) -> None:
        """Write a table as CSV, under `out_dir`, without showing it."""
        if self.out_dir:
            table.to_csv(
                with_parents(self.out_dir / file),
                index=_has_labels(table),
                float_format="%.6g",
                lineterminator="\n",
            )


def _anchor(name: str | None) -> dict[str, str]:
    """An output's metadata, from which the site makes a link target."""
    return {"anchor": name} if name else {}


def _png(figure: Figure) -> bytes:
    """Two pixels for each of the page's, for sharp screens.

    256 colours keep the notebooks small, but would cut a colour scale into bands.
    """
    raw = io.BytesIO()
    packed = io.BytesIO()
    figure.savefig(raw, format="png", dpi=2 * figure.dpi, pil_kwargs={"compress_level": 0})
    image = Image.open(raw).convert("RGB")
    has_scale = any(drawn.colorbar for ax in figure.axes for drawn in [*ax.images, *ax.collections])
    if not has_scale:
        # k-means moves each of the 256 to the mean of its pixels, so that flat areas keep their colour.
        image = image.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1)
    image.save(packed, "png")
    return packed.getvalue()


def _has_labels(table: pd.DataFrame) -> bool:
    """Whether the index says anything, or only numbers the rows."""
    return any(table.index.names) or not pd.api.types.is_integer_dtype(table.index)
