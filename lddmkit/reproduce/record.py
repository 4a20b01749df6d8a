"""One folder, one run. `results/run.json` says what made the results, and so whether another run may add to them."""

import hashlib
import json
import os
import platform
import shutil
from collections.abc import Collection
from contextlib import AbstractContextManager, ExitStack, suppress
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from lddmkit.experiments.runner import code_versions
from lddmkit.experiments.stored import read_rows
from lddmlib import __version__

Record = dict[str, Any]
FOLDERS = ("results", "executed")


def claim(out: Path) -> AbstractContextManager[Any]:
    """Hold the folder for one run, or refuse if another has it. The system lets go however the run ends."""
    try:
        return FileLock(out / ".lock").acquire(blocking=False)
    except Timeout:
        raise BlockingIOError(f"Another run is writing to {out}. Wait, or choose another --out.") from None


def describe(
    results: Path, profile: str, parameters: dict[str, Any], notebooks: list[str], missing: Collection[str]
) -> Record:
    """The record of a run that wrote `results`. It has no time and no path, so equal runs have equal records."""
    parameters = json.loads(json.dumps(parameters, default=repr))
    for name in {"file", "new_file"} & set(parameters):  # notebook 15's, known by name and content
        file = Path(parameters[name]).expanduser()
        parameters[name] = {"name": file.name, "sha256": hashlib.sha256(file.read_bytes()).hexdigest()}
    versions = {"lddmlib": __version__, "python": platform.python_version()} | code_versions()
    versions |= {name: version(name) for name in ("pandas", "matplotlib")}
    experiments = {}
    for file in sorted([*results.glob("folds/*.csv"), *results.glob("timings/*.csv")]):
        sets = list(read_rows(file).dataset.unique())
        experiments[file.stem] = {
            "recomputed": [name for name in sets if name not in missing],
            "copied_from_reference": [name for name in sets if name in missing],
        }
    settings = {"profile": profile, "parameters": parameters, "versions": versions}
    return settings | {"notebooks": notebooks, "experiments": experiments}


def publish(staging: Path, out: Path, record: Record, *, add: bool = True) -> None:
    """Put a finished run in the place of the last, adding that one's other files if it had the same settings."""
    try:
        last = json.loads((out / "results" / "run.json").read_bytes())
        keep_because = _difference(last, record) if add else "are replaced by a whole run"
    except (FileNotFoundError, ValueError, LookupError, TypeError, AttributeError):
        keep_because = "have no record of their settings"
    if not keep_because:
        record["notebooks"] = sorted({*last["notebooks"], *record["notebooks"]})
        record["experiments"] = dict(sorted((last["experiments"] | record["experiments"]).items()))
        for file in (path for name in FOLDERS for path in (out / name).rglob("*") if path.is_file()):
            if not (new := staging / file.relative_to(out)).exists():
                new.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(file, new)
            elif file.suffix == ".ipynb" and _sources(file) != _sources(new):
                keep_because = f"include an edited {file.name}"
    (staging / "results" / "run.json").write_bytes(f"{json.dumps(record, indent=2)}\n".encode())

    # Whole folders are renamed, and renamed back if one is locked. A kill in this instant deletes nothing.
    earlier = next(path for number in count(1) if not (path := out / "earlier" / str(number)).exists())
    earlier.mkdir(parents=True)
    moves = [(out / name, earlier / name) for name in FOLDERS if (out / name).exists()]
    with ExitStack() as undo:
        undo.callback(os.removedirs, earlier)
        for source, target in [*moves, *((staging / name, out / name) for name in FOLDERS)]:
            undo.callback(source.rename(target).rename, source)
        undo.pop_all()
    if moves and keep_because:
        print(f"The results that were in {out} {keep_because}. They are now in {earlier}.")
    else:
        earlier.rename(staging / "replaced")
        with suppress(OSError):  # it holds other runs
            earlier.parent.rmdir()


def _difference(last: Record, record: Record) -> str | None:
    if last["profile"] != record["profile"]:
        return f"are of the {last['profile']} profile"
    for part in ("parameters", "versions"):
        if names := [n for n in last[part] | record[part] if last[part].get(n) != record[part].get(n)]:
            return f"were made with other {part} ({', '.join(sorted(names))})"
    for name, sets in last["experiments"].items():
        if record["experiments"].get(name, sets) != sets:
            return f"had other data sets recomputed for {name}"
    return None


def _sources(notebook: Path) -> list[str] | None:
    with suppress(ValueError, LookupError, TypeError):  # damaged, and so kept like an edited one
        return ["".join(cell["source"]) for cell in json.loads(notebook.read_bytes())["cells"]]
    return None
