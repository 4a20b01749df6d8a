"""Write a comparison out, as CSV files and one page: all of them or none, and never over a user's file."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

import jinja2
import pandas as pd

from lddmkit.compare.comparison import Comparison, Forecast, Reasons
from lddmkit.compare.options import option
from lddmkit.compare.ranking import METRICS
from lddmkit.compare.sheets import distinct_names
from lddmkit.methods import METHODS
from lddmkit.plots.comparison import as_image, plot_confusion, plot_ranking
from lddmkit.plots.explanation import effect_ledger, vote_ledger
from lddmkit.publishing import CHECKSUMS, publish
from lddmkit.spreadsheets import inert
from lddmlib import __version__

PHONE_WIDTH = 4.0  # inches
FORECAST = "new_predictions.csv"
SIGNS = {  # by which each file is known as ours, whichever release wrote it
    "scores.csv": "method,rank,accuracy,sd,balanced_accuracy,clearly_behind,",
    "predictions.csv": "\ufeffline,class,",
    "probabilities.csv": "\ufeffline,class,fold,",
    "report.html": r'(?s).*<p class="quiet">Made by lddmlib ',
    FORECAST: "\ufeffline,prediction,method,",
    CHECKSUMS: r"(\w{64}.*\n)+$",
}


def write_report(
    comparison: Comparison,
    out_dir: str | Path,
    *,
    forecast: Forecast | None = None,
    reasons: Sequence[Reasons] | None = None,
    tell: Callable[[str], object] = lambda note: None,
) -> Path:
    """Write scores.csv, predictions.csv, probabilities.csv and report.html.

    Parameters
    ----------
    comparison : Comparison
        What `compare` returned.
    out_dir : str or Path
        The folder. Earlier results in it are replaced all together or not at all.
    forecast : Forecast, optional
        What `comparison.predict` returned. It goes to new_predictions.csv, and on the page.
    reasons : list of Reasons, optional
        What `comparison.explain` returned, for the page. By default it explains the first row.
    tell : callable
        Hears of earlier results that were edited, and so are set aside.

    Returns
    -------
    Path
        The report.

    Examples
    --------
    >>> write_report(comparison, "out", forecast=comparison.predict("new.csv"))  # doctest: +SKIP
    PosixPath('out/report.html')
    """
    folder = Path(out_dir).expanduser()
    table = comparison.table
    check_folder(folder, table.path, forecast and forecast.rows.path)
    truth = table.y.rename("class")
    odds = comparison.probabilities
    odds = odds.set_axis(odds.columns.map(": ".join), axis=1)
    texts = {
        "scores.csv": comparison.scores.rename(index=inert).to_csv(float_format="%.4f", lineterminator="\n"),
        "predictions.csv": _csv(truth, comparison.predictions),
        "probabilities.csv": _csv(truth, comparison.fold_of.rename("fold"), odds),
        "report.html": _page(comparison, forecast, reasons),
    }
    if forecast:
        answers = forecast.classes.to_frame().assign(method=forecast.method)
        texts[FORECAST] = _csv(
            answers, forecast.probabilities.add_prefix("probability: "), forecast.rows.others
        )
    files = {name: text.encode("utf-8", "replace") for name, text in texts.items()}
    if earlier := publish(folder, files, [name for name in SIGNS if _is_ours(folder / name)]):
        tell(f"The earlier results were edited, or are from another release, so they are kept in {earlier}.")
    return folder / "report.html"


def _csv(*parts: pd.Series | pd.DataFrame) -> str:
    """The parts side by side, with no name twice and no cell that a spreadsheet would run."""
    table = pd.concat(parts, axis=1)
    table.columns = distinct_names(["line", *table])[1:]
    table = table.map(inert).rename(index=inert, columns=inert)
    return "\ufeff" + table.to_csv(float_format="%.6g", lineterminator="\n")  # the mark tells Excel of UTF-8


def _page(comparison: Comparison, forecast: Forecast | None, reasons: Sequence[Reasons] | None) -> str:
    """The report as one HTML page, with its figures inside it."""
    used = forecast.method if forecast else comparison.used
    return jinja2.Template(Path(__file__).with_suffix(".html").read_text("utf-8"), autoescape=True).render(
        comparison=comparison,
        forecast=forecast,
        used=used,
        metric=METRICS[comparison.metric],
        methods=METHODS,
        explained=comparison.explain_lines() if reasons is None else reasons,
        effect_ledger=effect_ledger,
        vote_ledger=vote_ledger,
        ranking=as_image(plot_ranking(comparison, PHONE_WIDTH)),
        confusion=as_image(plot_confusion(comparison, PHONE_WIDTH, used)),
        version=__version__,
    )


def check_folder(folder: Path, table: Path, new_rows: Path | None) -> None:
    """Refuse a folder that cannot take the outputs, or where one would replace a file of the user's."""
    elsewhere = f"Choose another {option('out_dir')}."
    nearest = next(filter(Path.exists, (folder, *folder.absolute().parents)))
    if not nearest.is_dir():
        raise ValueError(f"{nearest} is a file, not a folder. {elsewhere}")
    for target in filter(Path.exists, (folder / name for name in SIGNS if new_rows or name != FORECAST)):
        is_read = target.resolve() in (path.expanduser().resolve() for path in (table, new_rows or table))
        if is_read or not _is_ours(target):
            raise ValueError(f"The results would overwrite your own {target}. {elsewhere}")
        target.open("r+b").close()  # if it is locked, say so before the long run


def _is_ours(path: Path) -> bool:
    """Whether a file begins as this command's file of that name does."""
    return path.is_file() and bool(re.match(SIGNS[path.name], path.read_text("utf-8", "replace")))
