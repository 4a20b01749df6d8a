"""For maintainers (`make refresh`): make a full run the reference, and execute the committed notebooks again."""

import shutil
from contextlib import closing
from pathlib import Path

from joblib import Parallel, delayed

from lddmkit.reproduce import readme
from lddmkit.experiments.run import unavailable
from lddmkit.reproduce.kernels import Kernels
from lddmkit.reproduce.notebooks import execute, select
from lddmkit.reproduce.record import claim, set_aside
from lddmkit.reproduce.workflow import reproduce
from lddmlib._files import bundled
from lddmlib.datasets import NAMES


def refresh(out: Path) -> None:
    """The run is repeated from its cache, so that a quick or partial one is never promoted by mistake."""
    if missing := unavailable(NAMES):
        raise SystemExit("The reference run needs every data set. " + " ".join(missing.values()))
    with claim(out):
        set_aside(out, "could hold files that no notebook writes any more")
    reproduce(out, "full", None, {}, -1, None)
    shutil.rmtree(bundled("results"))
    shutil.copytree(
        out / "results", bundled("results"), ignore=shutil.ignore_patterns("your_own_table", "*.pdf")
    )
    readme.update(Path("README.md"))
    print("Executing the committed notebooks with their defaults.")
    Parallel(-1, prefer="threads")(delayed(_execute_alone)(notebook, out) for notebook in select(None))
    for notebook in select(None):
        shutil.move(out / notebook.name, notebook)


def _execute_alone(notebook: Path, out: Path) -> None:
    """In a new kernel, as a reader will run it."""
    with closing(Kernels({})) as kernels:
        execute(notebook, out / notebook.name, {}, kernels)


if __name__ == "__main__":
    refresh(Path("build"))
