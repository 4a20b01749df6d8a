"""The user's text: how it is tidied, compared, and quoted in messages."""

import math
import re
import unicodedata
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

import pandas as pd

Cell = str | float  # a workbook's numbers stay numbers, so that their decimal mark is never in doubt

ID_WORDS = {"id", "uid", "uuid", "identifier"}
COUNTER_WORDS = {"no", "nr", "num", "number", "index", "idx", "row", "key", "code", "serial", "#", "№"}
SUBJECT_WORDS = {"subject", "patient", "participant", "person", "speaker", "customer", "user"}
_PLAIN = {
    **dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)], " "),  # control characters
    **dict.fromkeys([0x200B, 0x200E, 0x200F, 0xFEFF, 0xFFFE, 0xFFFF], ""),  # invisible ones
    **{code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)},  # full-width letters and digits
    0x2212: "-",
}


def tidy(text: str) -> str:
    """Remove the differences that a reader cannot see, stray spaces included."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", text.translate(_PLAIN))
    return " ".join(text.split())


def as_cell(value: Any) -> Cell:
    """Return a workbook's or a DataFrame's value as a number or as tidy text; a gap is ""."""
    if isinstance(value, str):
        return tidy(value)
    is_long_code = isinstance(value, Integral) and abs(int(value)) >= 10**15  # a float would lose its end
    if isinstance(value, Real) and not isinstance(value, bool) and not is_long_code:
        return float(value) if math.isfinite(value) else ""
    return "" if pd.isna(value) is True else tidy(str(value))


def as_text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else f"{cell + 0.0:.15g}"


def name_key(name: Cell) -> str:
    """Column names match in any letter case."""
    return tidy(as_text(name)).casefold()


def name_words(name: str) -> list[str]:
    """The words of a name such as "PatientID" or "visit_no"."""
    return re.findall(r"[^\W_]+|[#№]", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()) or [""]


def noun_of(name: str) -> str:
    """What a column such as "PatientID" counts; nothing if its name is not that of a subject."""
    words = [word for word in name_words(name) if word not in {"name", *ID_WORDS, *COUNTER_WORDS}]
    if not words:
        return "id" if ID_WORDS & set(name_words(name)) else ""
    return words[-1] if words[-1] in SUBJECT_WORDS else "subject" if words[-1] == "subj" else ""


def category_key(text: str) -> str:
    """Make "Yes", "yes." and "1.0", "1" equal. Codes keep their form: "Aa" is not "AA", nor "017" "17"."""
    if re.fullmatch(r"[+-]?(0|[1-9]\d*)(\.0*|,00?)?", text):
        return str(int(re.split(r"[.,]", text)[0]))
    if re.fullmatch(r"[+-]?\d+[.,]\d+", text):
        return text.replace(",", ".")
    word = re.sub(r"(?<=\D)\.$", "", text)
    return word.casefold() if len(word) > 2 or word.casefold() == "no" else word


def quote(cell: Cell) -> str:
    text = as_text(cell)
    return f'"{text}"' if len(text) <= 60 else f'"{text[:57]}..."'


def listing(items: Iterable[object], most: int = 6) -> str:
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def on_lines(lines: Iterable[int]) -> str:
    numbers = list(lines)
    return f"line{'' if len(numbers) == 1 else 's'} {listing(numbers)}"
