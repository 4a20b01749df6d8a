"""A course's files: never overwritten, and sent out together with the notebook that needs them."""

import os
import re
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from lddmkit.publishing import with_parents

# What may be a file's name: a bare word, or all that stands in quotes or in brackets, which may have spaces.
MENTIONS = (r"[\w%./-]*\w", r"""(?<=["'`<])[^"'`<>\n]+""", r"(?<=\()[^()\n]+")
PICTURE_ELSEWHERE = re.compile(r"^(\.\./)+(?=.*\.(png|jpe?g|gif|svg|webp)$)", re.IGNORECASE)


def write_new(target: Path, content: bytes) -> bool:
    """Write a file unless it exists, and say whether it is new. Half a file would pass for someone's own work."""
    if target.exists():
        return False
    partial = with_parents(target).with_name(f".{target.name}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
    return True


def files_named(notebook: Any, folder: Path) -> dict[str, bytes]:
    """The content of each file in `folder` that the notebook mentions, by its path from there.

    No other notebook counts, since it may hold solutions. A picture from a folder further up is brought
    down beside the notebook, whose link to it is changed.
    """
    files = {}
    for cell in notebook.cells:
        text = re.sub(r"(?:import|from) (\w+)", r"\g<0> \1.py", cell.source)  # a module is a file too
        for mention in chain(*(re.findall(pattern, text) for pattern in MENTIONS)):
            inside = PICTURE_ELSEWHERE.sub("", mention)
            path, name = folder / unquote(mention), unquote(inside)
            # pathlib would raise on a sentence that is too long to be a name.
            if not re.search(r"^[/\\]|:|\.\.|\.ipynb$", name) and os.path.isfile(path):  # noqa: PTH113
                files[name] = path.read_bytes()
                cell.source = cell.source.replace(mention, inside)
    return files


def write_all(files: dict[str, bytes], folder: Path) -> None:
    """Put files in a folder, leaving alone any that are there."""
    for name, content in files.items():
        write_new(folder / name, content)
