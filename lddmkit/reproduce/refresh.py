"""For maintainers. `make refresh` makes a full run the reference, and executes the committed notebooks again.

`python -m lddmkit.reproduce.refresh 06 09` only executes those notebooks, in place and with their defaults.
"""

import re
import shutil
import sys
import tempfile
from pathlib import Path

from joblib import Parallel, delayed
from papermill.exceptions import PapermillExecutionError

from lddmkit.analysis.answers import as_list, gathered
from lddmkit.experiments.run import unavailable
from lddmkit.experiments.runner import workers
from lddmkit.publishing import published, with_parents
from lddmkit.reproduce.notebooks import execute, select
from lddmkit.reproduce.workflow import reproduce
from lddmlib.datasets import NAMES
from lddmlib.files import bundled

FINDINGS = re.compile(r"(?<=<!-- findings -->\n).*(?=<!-- end of findings -->)", re.DOTALL)  # in the README


def promote(out: Path) -> None:
    """The run is repeated from its cache, so that a quick or partial one is never promoted by mistake."""
    if missing := unavailable(NAMES):
        raise SystemExit("The reference run needs every data set. " + " ".join(missing.values()))
    reproduce(out, "full", None, {}, -1, "", add=False)
    shutil.rmtree(bundled("results"))
    ours = {out / name for name in published(out) if "your_own_table" not in name and ".pdf" not in name}
    for file in ours & {*(out / "results").rglob("*")}:
        shutil.copyfile(file, with_parents(bundled("results") / file.relative_to(out / "results")))
    readme = Path("README.md")
    answers = as_list(gathered(), "notebooks/")
    readme.write_bytes(FINDINGS.sub(lambda _: f"\n{answers}\n", readme.read_text(encoding="utf-8")).encode())


def execute_in_place(notebook: Path) -> bool:
    """Return whether it ran. One that fails is left as it was."""
    with tempfile.TemporaryDirectory() as scratch:
        try:
            execute(notebook, Path(scratch, notebook.name), {}, {})
        except PapermillExecutionError as error:
            print(f"{notebook.stem} FAILED.{error}")
            return False
        shutil.copyfile(Path(scratch, notebook.name), notebook)
    print(f"{notebook.stem} was executed.")
    return True


if __name__ == "__main__":
    if not sys.argv[1:]:
        promote(Path("build"))
    pool = Parallel(1 if workers()["jobs"] == 1 else 2, prefer="threads")
    sys.exit(not all(pool(map(delayed(execute_in_place), select(sys.argv[1:])))))
