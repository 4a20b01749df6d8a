"""`lddmlib compare`: from a file to a ranking and a report."""

import argparse
import io
import sys
from functools import partial
from pathlib import Path

from lddmkit.compare import compare, read_table, write_report
from lddmkit.compare.comparison import check_line
from lddmkit.compare.options import naming_flags
from lddmkit.compare.report import FORECAST, check_folder
from lddmkit.compare.sheets import MAX_FEATURES, MAX_MEGABYTES, MAX_ROWS

READING = ("sheet", "encoding", "decimal", "missing", "ignore", "keep", "categories", "groups", "header")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = f"Limits: {MAX_ROWS:,} rows, {MAX_FEATURES} features and {MAX_MEGABYTES} MB."
    add = parser.add_argument
    add("file", metavar="FILE", type=Path, help="a CSV, TSV or Excel file")
    add("--label", required=True, metavar="COLUMN", help="the column that holds the classes")
    add("--out", type=Path, metavar="DIR", help="folder for the results (default: NAME_comparison)")
    add("--methods", nargs="+", action="extend", metavar="NAME", help="such as LDDM kNN random-forest")
    add("--groups", metavar="COLUMN", help="the column of subjects, or none (default: they are found)")
    metrics = ["accuracy", "balanced-accuracy", "auc", "log-loss"]
    add("--metric", choices=metrics, default="accuracy", help="the score that ranks (default: accuracy)")
    add("--folds", type=int, default=5, metavar="N", help="folds of cross-validation (default: 5)")
    add("--seed", type=int, default=0, metavar="N", help="seed of the folds and the methods (default: 0)")

    add = parser.add_argument_group("using the result").add_argument
    add("--predict", type=Path, metavar="NEW_FILE", help="rows to classify; columns are matched by name")
    add("--predict-sheet", metavar="NAME", help="NEW_FILE's sheet (default: the one that has the columns)")
    add_lines = partial(add, nargs="+", action="extend", default=[], type=int, metavar="LINE")
    add_lines("--explain", help="lines of FILE for the report to explain (default: the first)")
    add_lines("--explain-new", help="lines of NEW_FILE for the report to explain")
    add("--use", metavar="NAME", help="the method that predicts and explains (default: the first)")

    add = parser.add_argument_group("reading the file").add_argument
    add("--no-header", dest="header", action="store_false", help="columns have numbers, from 1, not names")
    add("--sheet", metavar="NAME", help="the workbook's sheet (default: the one that has the label)")
    add("--encoding", default="utf-8-sig", metavar="NAME", help="such as cp1252 or utf-16 (default: UTF-8)")
    add("--decimal", choices=["point", "comma"], help="the decimal mark, if the file leaves it in doubt")
    add_list = partial(add, nargs="+", action="extend", default=[])
    add_list("--missing", metavar="MARK", help="further values that mark a gap, such as -999")
    add_list("--ignore", metavar="COLUMN", help="columns to leave out")
    add_list("--keep", metavar="COLUMN", help="columns to use as they are, even if they look like leaks")
    add_list("--categories", metavar="COLUMN", help="columns whose numbers are codes, not amounts")


@naming_flags()
def run(args: argparse.Namespace) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console that lacks a name's letters must not end the run
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    # Whatever can be refused is refused before the long part.
    if not args.predict and (args.explain_new or args.predict_sheet):
        raise ValueError("--explain-new and --predict-sheet need --predict.")
    out = (args.out or Path(f"{args.file.stem}_comparison")).expanduser()
    check_folder(out, [path.expanduser() for path in (args.file, args.predict) if path], bool(args.predict))
    table = read_table(args.file, args.label, **{option: getattr(args, option) for option in READING})
    print(table, end="\n\n")
    lines = [check_line(table.y.index, line) for line in args.explain or [None]]
    try:
        with naming_flags(sheet="--predict-sheet"):
            new_rows = args.predict and table.reader.read(args.predict, args.predict_sheet)
        new_lines = [check_line(new_rows.X.index, line) for line in args.explain_new]
    except ValueError as error:
        raise ValueError(f"--predict {args.predict}: {error}") from None

    settings = {"metric": args.metric, "folds": args.folds, "seed": args.seed, "use": args.use}
    comparison = compare(table, args.methods, **settings, progress=True, tell=print)
    print(comparison, end="\n\n")
    reasons, forecast = comparison.explain_lines(lines), new_rows and comparison.predict(new_rows)
    if forecast:
        reasons += [comparison.explain(line, forecast=forecast) for line in new_lines]
        print(forecast, end="\n\n")
    report = write_report(comparison, out, forecast=forecast, reasons=reasons, tell=print)
    print(f"Wrote {report}, with the scores and predictions beside it.")
    if not args.predict and (out / FORECAST).is_file():
        print(f"CHECK: {out / FORECAST} is not from this run, and was left as it was.")
