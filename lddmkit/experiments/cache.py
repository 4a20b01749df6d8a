"""Finished units, kept under a key of everything that could change their result."""

import ast
import hashlib
import json
import pickle
import sqlite3
import sys
from collections.abc import Iterable
from contextlib import closing
from functools import cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from lddmkit.experiments.units import Row, Unit
from lddmkit.locks import locked

ROOT = Path(__file__).resolve().parents[2]
PACKAGES = ("lddmlib", "lddmkit")
LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba")
DOORS = ("lddmlib", "lddmlib.datasets")  # these only pass on names from other modules


class Cache:
    """A table of results in SQLite, whose writes are atomic: a killed run loses only unfinished units."""

    def __init__(self, folder: Path):
        file = folder / "units.sqlite"
        with locked(folder / "opening.lock"):  # SQLite does not wait while another process sets a file up
            if _is_damaged(file):
                print(f"The cache {file} was damaged. Its results will be computed again.", file=sys.stderr)
                for part in folder.glob(f"{file.name}*"):
                    part.unlink()
            self._database = sqlite3.connect(file, timeout=60)
            self._database.executescript(
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
                "CREATE TABLE IF NOT EXISTS units (key TEXT PRIMARY KEY, rows TEXT)"
            )

    def get(self, key: str) -> list[Row] | None:
        found = self._database.execute("SELECT rows FROM units WHERE key = ?", (key,)).fetchone()
        return json.loads(found[0]) if found else None

    def put(self, key: str, rows: list[Row]) -> None:
        with self._database:
            self._database.execute("REPLACE INTO units VALUES (?, ?)", (key, json.dumps(rows)))

    def close(self) -> None:
        self._database.close()


def _is_damaged(file: Path) -> bool:
    with closing(sqlite3.connect(file, timeout=60)) as database:
        try:
            return database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",)
        except sqlite3.OperationalError:  # a full disk, say, which is no reason to give up the results
            raise
        except sqlite3.DatabaseError:
            return True


class _Fingerprint(pickle.Pickler):
    """Hashes what it pickles, and notes the modules of the classes and functions that it meets."""

    def __init__(self) -> None:
        self.digest, self.modules = hashlib.sha256(), set[str]()
        super().__init__(SimpleNamespace(write=self.digest.update), protocol=4)
        self.fast = True  # no back-references, so that equal objects and identical ones give the same bytes

    def reducer_override(self, part: Any) -> Any:
        self.modules.add(str(getattr(part, "__module__", "")))
        return NotImplemented


def unit_key(unit: Unit, context: str) -> str:
    """Hash the unit's work, the source that the work can reach, the libraries and `context` (its data)."""
    fingerprint = _Fingerprint()
    fingerprint.dump(unit.work)
    fingerprint.dump((source_hash(frozenset(fingerprint.modules)), library_versions(), context))
    return fingerprint.digest.hexdigest()[:32]


@cache
def library_versions() -> str:
    return ", ".join(f"{name} {version(name)}" for name in LIBRARIES)


@cache
def source_hash(modules: Iterable[str]) -> str:
    """Hash these modules of the project and all that they import from it. Comments and docstrings do not count."""
    code: dict[str, str] = {}
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        if module.split(".")[0] in PACKAGES and module not in code:
            code[module], imports = _parse(module)
            waiting += imports
    return hashlib.sha256(repr(sorted(code.items())).encode()).hexdigest()


@cache
def _parse(module: str) -> tuple[str, list[str]]:
    """A module's code, and the names that it imports. A name that is no module has neither."""
    stem = ROOT.joinpath(*module.split("."))
    file = stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py")
    if not file.is_file():
        return "", []
    tree, imports = ast.parse(file.read_bytes()), []
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module in DOORS:
            members = (getattr(import_module(node.module), alias.name, None) for alias in node.names)
            imports += [getattr(member, "__module__", node.module) for member in members]
        elif isinstance(node, ast.ImportFrom):
            imports += [str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Import):
            imports += [alias.name for alias in node.names]
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            node.body[0] = ast.Pass()
    return ast.unparse(tree), imports
