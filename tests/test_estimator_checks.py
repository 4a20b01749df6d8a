import subprocess
import sys

import pytest
from sklearn.utils.estimator_checks import check_estimator


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_passes_scikit_learns_checks(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert len(results) > 30
    assert {
        r["check_name"]: r["exception"] for r in results if r["status"] not in ("passed", "skipped")
    } == {}


def test_import_loads_no_plotting_or_jupyter_package():
    code = "import sys, lddmlib; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    unwanted = {"matplotlib", "seaborn", "IPython", "ipywidgets", "papermill", "dask", "lddmlib.datasets"}
    assert "lddmlib" in loaded
    assert not unwanted & set(loaded)
