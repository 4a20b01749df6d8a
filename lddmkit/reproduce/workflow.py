"""The steps of a reproduction: refuse bad requests, run into a staging folder, publish, compare."""

import ast
import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lddmkit.experiments.run import Run, unavailable
from lddmkit.experiments.runner import connect
from lddmkit.reproduce.comparison import compare_with_reference
from lddmkit.reproduce.index import index_page
from lddmkit.reproduce.notebooks import parameters_of, select
from lddmkit.reproduce.record import claim, describe, publish
from lddmkit.reproduce.schedule import run_all
from lddmlib._files import bundled
from lddmlib.datasets import NAMES
from lddmlib.datasets.download import data_folder


def reproduce(
    out: Path,
    profile: str,
    only: Sequence[str] | None,
    given: Mapping[str, str],
    jobs: int,
    scheduler: str | None,
) -> bool:
    """Write `out/results` and `out/executed`, and return False if the results contradict the reference run.

    What the two folders held stays in place until every notebook has succeeded. If it came from other
    settings, it is then moved to `out/earlier`.
    """
    out, notebooks = out.resolve(), {path: parameters_of(path) for path in select(only)}
    parameters = _checked_parameters(given, notebooks)
    if out / "results" == bundled("results"):
        raise ValueError(f"--out {out} would overwrite the reference results. Choose another folder.")
    if jobs == 0:
        raise ValueError("--jobs must not be 0.")
    if scheduler:
        with connect(scheduler):
            print(f"Experiments run on the workers of {scheduler}; timings are taken here.")

    runs_experiments = any("profile" in defaults for defaults in notebooks.values())
    wanted = parameters.get("sets") or (NAMES if profile == "full" and runs_experiments else [])
    missing = unavailable(wanted)
    environment = {
        "LDDMLIB_CACHE": str(out / ".cache"),
        "LDDMLIB_DATA": str(data_folder()),  # so that no notebook waits for a download that just failed
        "LDDMLIB_JOBS": str(jobs),
        "LDDMLIB_SCHEDULER": scheduler or "",
        **_without_avx512(),
    }
    changed = {
        name: value
        for name, value in sorted(parameters.items())
        if any(defaults.get(name, value) != value for defaults in notebooks.values())
    }
    staging = out / ".staging"
    results = staging / "results"
    with claim(out):
        shutil.rmtree(staging, ignore_errors=True)
        (staging / "executed").mkdir(parents=True)
        results.mkdir()
        run_all(notebooks, parameters | {"profile": profile, "out_dir": str(results)}, environment, staging)
        (results / "index.md").write_bytes(index_page().encode())
        lines, agrees = ["Not compared with the reference run: the parameters differ."], True
        if not changed:
            lines, agrees = compare_with_reference(results, missing, whole=profile == "full")
        publish(staging, out, describe(results, profile, changed, [path.stem for path in notebooks], missing))
        shutil.rmtree(staging)
    print(
        f"\nTables and figures: {out / 'results'}\nExecuted notebooks: {out / 'executed'}", *lines, sep="\n"
    )
    for name, reason in missing.items():
        print(f"NOT recomputed: {name}{'' if changed else '; its stored rows stand in'}. {reason}")
    return agrees


def _without_avx512() -> dict[str, str]:
    """NumPy's AVX-512 sorts are several times slower than its AVX2 ones on AMD's Zen 4. A user's own choice stands."""
    if {"NPY_DISABLE_CPU_FEATURES", "NPY_ENABLE_CPU_FEATURES"} & set(os.environ):
        return {}
    found = np.show_config(mode="dicts").get("SIMD Extensions", {}).get("found", [])
    return {
        "NPY_DISABLE_CPU_FEATURES": " ".join(name for name in found if "AVX512" in name or name == "X86_V4")
    }


def _checked_parameters(
    given: Mapping[str, str], notebooks: Mapping[Path, Mapping[str, Any]]
) -> dict[str, Any]:
    """papermill only warns of an unknown parameter, and would run for minutes without it."""
    known = sorted({name for defaults in notebooks.values() for name in defaults} - {"profile", "out_dir"})
    parameters = {}
    for name, text in given.items():
        if name not in known:
            raise ValueError(
                f"No chosen notebook has a parameter {name!r} to set. They have: {', '.join(known)}."
            )
        try:
            parameters[name] = ast.literal_eval(text)
        except (ValueError, SyntaxError):
            parameters[name] = text
    if isinstance(parameters.get("sets"), str):
        parameters["sets"] = [name.strip(" '\"") for name in parameters["sets"].strip("[]").split(",")]
    Run(**{name: value for name, value in parameters.items() if name in ("seed", "sets", "repeats")})
    return parameters
