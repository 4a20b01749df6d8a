"""A contest's table as LaTeX source that needs no package."""

import unicodedata
from collections.abc import Iterable

import pandas as pd

from lddmlib.arrays import Bools
from lddmlib.neighbours import slices

MOST_COLUMNS = 7  # of numbers
# The slots are for the caption, the columns' alignment, the headings, the body and the foot.
# The box lets a table that is wider than the text spread into both margins.
LAYOUT = r"""\begin{table}
\caption{%s}
\medskip\scriptsize\setlength{\tabcolsep}{2pt}
\makebox[\linewidth]{%%
\begin{tabular}{ll%s}
\hline
%s
\hline
%s
\hline
%s
\hline
\end{tabular}}
\end{table}
"""


def _greek(letter: str) -> str:
    """The LaTeX command for a Greek letter, from its Unicode name."""
    name = unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")  # Unicode's spelling
    return f"$\\{name.capitalize() if letter.isupper() else name}$"


# pandas' own escaping leaves out <, > and |, which then print as other signs, and Greek, which stops pdflatex.
ESCAPES = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": "$<$", ">": "$>$", "|": "$|$", "−": "$-$", "≤": r"$\leq$", "≥": r"$\geq$", "ℓ": r"$\ell$"},
    **{"†": r"$^\dagger$", "–": "--", "±": r"$\pm$", "•": r"$^\bullet$", "◦": r"$^\circ$", '"': "''"},
    **{letter: _greek(letter) for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"},
}


def latex_text(text: object) -> str:
    """Return source that prints `text` as it stands, on one line."""
    return " ".join(str(text).split()).translate(str.maketrans(ESCAPES))


def latex_table(cells: pd.DataFrame, bold: Bools, ranks: pd.Series, caption: str) -> str:
    """Return a `table` with a line for each data set and training size, and the mean ranks at its foot.

    Columns that would not fit across a page go on in a further `table`.
    """
    body = cells.map(latex_text)
    body = body.mask(bold, r"\textbf{" + body + "}")
    tables = []
    for part in slices(len(ranks), MOST_COLUMNS):
        some = body.iloc[:, part]
        head = _line(map(latex_text, ["Data set", "Train", *some]))
        lines = (_line([*map(latex_text, place), *row]) for place, row in some.iterrows())
        foot = _line(map(latex_text, ["mean rank", "", *ranks.iloc[part]]))
        tables.append(LAYOUT % (latex_text(caption), "r" * some.shape[1], head, "\n".join(lines), foot))
        caption = "The table before, continued."
    return "".join(tables)


def _line(entries: Iterable[str]) -> str:
    """One line of a table. Without {}, a leading [ or * would join the line break before it."""
    return "{}" + " & ".join(entries) + r" \\"
