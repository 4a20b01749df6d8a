"""How a run's results compare with the reference run."""

from collections.abc import Collection
from pathlib import Path

from lddmkit.experiments.stored import agreement, read_rows
from lddmlib.files import bundled


def compare_with_reference(
    results: Path, not_recomputed: Collection[str], *, whole: bool
) -> tuple[list[str], bool]:
    """Lines for the terminal, and whether every recomputed cell agrees. Timings are never compared."""
    lines = ["Against the reference results (a cell is one data set, setting and method):"]
    n_cells = n_different = 0
    for file in sorted(results.glob("folds/*.csv")):
        reference = bundled("results") / "folds" / file.name
        fresh = read_rows(file)
        if not reference.exists():
            lines.append(f"  {file.stem}: new")
            continue
        recomputed = fresh[~fresh.dataset.isin(not_recomputed)]
        equal, drifted, different = agreement(recomputed, read_rows(reference))
        n_compared = equal + drifted + len(different)
        line = f"  {file.stem}: {equal} of {n_compared} cells equal"
        line += f", {drifted} of iterative methods within their tolerance" if drifted else ""
        line += f", {len(different)} DIFFERENT, such as {'; '.join(different[:3])}" if different else ""
        lines.append(line)
        n_cells += n_compared
        n_different += len(different)
    tables = [file for file in results.glob("tables/*.csv") if "time" not in file.name]
    tables += results.glob("verdicts.csv")
    if whole and tables:
        changed = sorted(file.name for file in tables if not _same_text(file, results))
        lines.append(f"  derived tables: {len(tables) - len(changed)} of {len(tables)} identical")
        lines += [f"    changed: {', '.join(changed)}"] if changed else []
    if n_different:
        return [*lines, f"Some results DIFFER: {n_different} of {n_cells} recomputed cells."], False
    if n_cells:
        return [*lines, f"All {n_cells} recomputed cells match the reference run."], True
    nothing = "No experiment's rows were compared with the reference run: this run recomputed none of them."
    return [*lines, nothing] if len(lines) > 1 else [nothing], True


def _same_text(file: Path, results: Path) -> bool:
    """Whether a file equals its namesake in the reference run, line ends apart."""
    reference = bundled("results") / file.relative_to(results)
    return reference.exists() and file.read_bytes().splitlines() == reference.read_bytes().splitlines()
