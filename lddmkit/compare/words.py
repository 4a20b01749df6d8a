"""The user's text: how it is tidied, compared, and quoted in messages."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from typing import Any

import pandas as pd

Cell = str | float  # a workbook's numbers stay numbers, so that their decimal mark is never in doubt
Names = list[str]  # of columns
Notes = list[str]  # sentences for the user

# A name alone decides only where it leaves no doubt.
ID = re.compile(r"^(u?u?id|identifier)\b|\b(u?u?id|identifier)$")
COUNTER = r"(no|nr|num|number|index|idx|row|key|code|serial|#|№)"
SUBJECT = re.compile(
    r"(?:\b(subject|subj|patient|participant|person|speaker|customer|user)|^(id|u?uid|identifier))"
    rf"( (name|u?u?id|identifier|{COUNTER}))*$"
)
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
INVISIBLE = re.compile(r"[\u200b\u200e\u200f\ufeff\ufffe\uffff]")
NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x2212: 0x2D}  # and the minus sign


def tidy(text: str) -> str:
    """Remove the differences that a reader cannot see: stray spaces, invisible marks, full-width letters."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", INVISIBLE.sub("", CONTROL.sub(" ", text.translate(NARROW))))
    return " ".join(text.split())


def as_cell(value: Any) -> Cell:
    """Return a workbook's or a DataFrame's value as a number or as tidy text; a gap is ""."""
    if isinstance(value, str):
        return tidy(value)
    is_long_code = isinstance(value, Integral) and abs(int(value)) >= 10**15  # a float would lose its end
    if isinstance(value, Real) and not isinstance(value, bool) and not is_long_code:
        return float(value) if math.isfinite(value) else ""
    return "" if pd.isna(value) is True else tidy(str(value))


def as_text(cell: Any) -> str:
    """A cell as a spreadsheet would show it: 3.0 is "3"."""
    return f"{cell + 0.0:.15g}" if isinstance(cell, float) else str(cell)


def name_key(name: Cell) -> str:
    """Column names match in any letter case."""
    return tidy(as_text(name)).casefold()


def find_name(name: str, names: Iterable[str], what: str) -> str:
    """The one of these names that the user means, in whatever letter case; `what` they name is for the error."""
    if found := [each for each in names if name_key(each) == name_key(name)]:
        return name if name in found else found[0]
    raise ValueError(f"There is no {what} {quote(name)} among {quoted(names, 60)}.")


def name_words(name: str) -> str:
    """A name such as "PatientID" or "visit_no" as plain words: "patient id", "visit no"."""
    return " ".join(re.findall(r"[^\W_]+|[#№]", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def noun_of(name: str) -> str:
    """What a column such as "PatientID" counts; nothing if its name is not that of a subject."""
    return match[1] or "id" if (match := SUBJECT.search(name_words(name))) else ""


def category_key(cell: Cell) -> str:
    """Make "Yes", "yes." and "1.0", "1" equal. Codes keep their form: "Aa" is not "AA", nor "017" "17"."""
    if whole := re.fullmatch(r"([+-]?(0|[1-9]\d*))(\.0*|,00?)?", text := as_text(cell)):
        return str(int(whole[1]))
    if re.fullmatch(r"[+-]?\d+[.,]\d+", text):
        return text.replace(",", ".")
    word = re.sub(r"(?<=\D)\.$", "", text)
    return word.casefold() if len(word) > 2 or word.casefold() == "no" else word


def quote(cell: Any) -> str:
    """The user's text in quotes, cut short if it is long."""
    text = as_text(cell)
    return f'"{text}"' if len(text) <= 60 else f'"{text[:57]}..."'


def listing(items: Iterable[object], most: int = 6) -> str:
    """Such as "a, b and 7 more"."""
    texts = list(map(str, items))
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def quoted(cells: Iterable[Any], most: int = 6) -> str:
    """A `listing` of the user's own names or values."""
    return listing(map(quote, cells), most)


def tally(classes: pd.Series) -> str:
    """Such as `"ill" (120), "well" (150)`."""
    return ", ".join(f"{quote(name)} ({size:,})" for name, size in Counter(classes).items())


def on_lines(lines: Collection[int]) -> str:
    """Such as "line 4" or "lines 4, 9"."""
    return f"line{'s' * (len(lines) != 1)} {listing(lines)}"
