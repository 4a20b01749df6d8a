"""Compare the methods on a table of your own: `read_table`, then `compare`, then `write_report`."""

from lddmkit.compare.comparison import compare
from lddmkit.compare.report import write_report
from lddmkit.compare.table import read_table

__all__ = ["compare", "read_table", "write_report"]
