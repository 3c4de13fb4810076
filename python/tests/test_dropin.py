"""The launcher, on packages that find their libraries as the stock ones do."""

import os
import subprocess
import sys

import pytest

PACKAGES = {
    "xgboost": "from .libpath import find_lib_path\nimport ctypes\nLIB = ctypes.CDLL(find_lib_path()[0])",
    "lightgbm": "from .libpath import _LIB as LIB",
}
SCRIPT = """
import multiprocessing, sys

def ranks():
    import xgboost, lightgbm
    return xgboost.LIB.XGCommunicatorGetWorldSize(), lightgbm.LIB.LGBM_NetworkFree(), xgboost.__file__

if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1) as child:
        assert child.apply(ranks) == ranks()
    print(*ranks(), *sys.argv[1:])
    sys.exit(7)
"""


def launch(*arguments, path=""):
    environment = {key: value for key, value in os.environ.items() if key != "FERRO_LIB_DIR"} | {"PYTHONPATH": path}
    command = [sys.executable, "-m", "ferroboost.dropin", *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def test_a_script_and_its_children_run_on_the_wheels_libraries(tmp_path):
    for name, source in PACKAGES.items():
        (tmp_path / "site" / name).mkdir(parents=True)
        (tmp_path / "site" / name / "__init__.py").write_text(source)
        (tmp_path / "site" / name / "libpath.py").write_text("raise ImportError('the stock library')")
    (tmp_path / "script.py").write_text(SCRIPT)
    ran = launch(tmp_path / "script.py", "--help", path=str(tmp_path / "site"))
    assert (ran.returncode, ran.stdout) == (7, f"1 0 {tmp_path}/site/xgboost/__init__.py --help\n")


@pytest.mark.parametrize(("arguments", "message"), [([], "usage"), (["-c", "import xgboost"], "No module named")])
def test_what_is_lacking_is_named(arguments, message):
    ran = launch(*arguments)
    assert ran.returncode == 1 and message in ran.stderr
