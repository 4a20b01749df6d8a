"""One folder, one run. `results/run.json` says what made the results, and so whether another run may add to them."""

import hashlib
import json
import platform
from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any

from lddmkit.experiments.runner import code_versions
from lddmkit.experiments.stored import read_rows
from lddmkit.locks import locked
from lddmlib import __version__

Record = dict[str, Any]
FOLDERS = ("results", "executed")


def claim(out: Path) -> AbstractContextManager[None]:
    """Hold the folder for one run, or refuse if another has it."""
    return locked(out / ".lock", or_refuse=f"Another run is writing to {out}. Wait, or choose another --out.")


def describe(
    results: Path, profile: str, parameters: Mapping[str, Any], notebooks: list[str], missing: Collection[str]
) -> Record:
    """The record of a run that wrote `results`. It has no time and no path, so equal runs have equal records."""
    experiments = {}
    for file in sorted([*results.glob("folds/*.csv"), *results.glob("timings/*.csv")]):
        sets = list(read_rows(file).dataset.unique())
        experiments[file.stem] = {
            "recomputed": [name for name in sets if name not in missing],
            "copied_from_reference": [name for name in sets if name in missing],
        }
    versions = {"lddmlib": __version__, "source": code_versions()["source"]}
    versions |= {"python": platform.python_version()}
    versions |= {name: version(name) for name in (*("numpy", "scipy", "scikit-learn", "numba"), "pandas", "matplotlib")}
    return {
        "profile": profile,
        "parameters": json.loads(json.dumps(_without_paths(dict(parameters)), default=repr)),
        "versions": versions,
        "notebooks": notebooks,
        "experiments": experiments,
    }


def publish(staging: Path, out: Path, record: Record) -> None:
    """Move a finished run into `out`: beside what is there if that had the same settings, or else in its place."""
    try:
        earlier = json.loads((out / "results" / "run.json").read_bytes())
        obstacle = _difference(earlier, record)
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        obstacle = "have no record of their settings"
    if obstacle:
        set_aside(out, obstacle)
    else:
        record = record | {
            "notebooks": sorted({*earlier["notebooks"], *record["notebooks"]}),
            "experiments": dict(sorted((earlier["experiments"] | record["experiments"]).items())),
        }
    files = [path for path in staging.rglob("*") if path.is_file()]
    (staging / "results" / "run.json").write_bytes(f"{json.dumps(record, indent=2)}\n".encode())
    # Each file is renamed into place, so none is half written; the record goes last, so it never claims too much.
    for file in [*files, staging / "results" / "run.json"]:
        target = out / file.relative_to(staging)
        target.parent.mkdir(parents=True, exist_ok=True)
        file.replace(target)


def set_aside(out: Path, reason: str) -> None:
    """Move an earlier run's folders, whole, into a new one under `out/earlier`, and say so."""
    folders = [out / name for name in FOLDERS if any((out / name).glob("*"))]
    if folders:
        place = next(path for number in count(1) if not (path := out / "earlier" / str(number)).exists())
        place.mkdir(parents=True)
        for folder in folders:
            folder.rename(place / folder.name)
        print(f"The results that were in {out} {reason}. They are now in {place}.")


def _difference(earlier: Record, record: Record) -> str | None:
    if earlier["profile"] != record["profile"]:
        return f"are of the {earlier['profile']} profile"
    for part in ("parameters", "versions"):
        names = sorted(
            n for n in {*earlier[part], *record[part]} if earlier[part].get(n) != record[part].get(n)
        )
        if names:
            return f"were made with other {part} ({', '.join(names)})"
    for name in sorted({*earlier["experiments"]} & {*record["experiments"]}):
        if earlier["experiments"][name] != record["experiments"][name]:
            return f"had other data sets recomputed for {name}"
    return None


def _without_paths(parameters: dict[str, Any]) -> dict[str, Any]:
    """Notebook 15's `file` is known by its name and its content."""
    if parameters.get("file"):
        file = Path(parameters["file"]).expanduser()
        parameters["file"] = {"name": file.name, "sha256": hashlib.sha256(file.read_bytes()).hexdigest()}
    return parameters
