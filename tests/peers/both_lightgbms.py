"""The stock lightgbm package twice in one process: as it is, and on our library. With some data for both."""

import atexit
import importlib.util
import os
import shutil
import sys
import tempfile
from pathlib import Path

import lightgbm as stock
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
LIBRARY = (Path(os.environ.get("FERRO_LIB_DIR", ROOT / "target/release")) / "lib_lightgbm.so").resolve()
STOCK_LIBRARY = Path(stock.basic._LIB._name)


def on_our_library(name):
    folder = Path(tempfile.mkdtemp(), name)
    atexit.register(shutil.rmtree, folder.parent)
    shutil.copytree(Path(stock.__file__).parent, folder, ignore=shutil.ignore_patterns("*.so"))
    (folder / "lib" / LIBRARY.name).symlink_to(LIBRARY)
    spec = importlib.util.spec_from_file_location(name, folder / "__init__.py")
    package = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
    assert hasattr(package.basic._LIB, "ferro_last_error")
    return package


ours = on_our_library("lightgbm_on_ferroboost")
QUIET = {"verbose": -1, "num_threads": 1, "num_leaves": 6}
ROWS = 1000

random = np.random.default_rng(0)
X = random.normal(size=(ROWS, 6))
X[:, 2] = random.integers(0, 3, ROWS)
X[:, 3] = np.round(2 * X[:, 3])
X[random.random(ROWS) < 0.7, 4] = 0
X[:, 5] = random.integers(0, 12, ROWS)
Y = X[:, 0] * (1 + X[:, 1]) + (X[:, 2] == 1) + X[:, 3] / 2 + X[:, 4] + 2 * np.sin(X[:, 5]) + random.normal(size=ROWS)
CLASSES = np.digitize(Y, [-1, 0.5, 2])
WEIGHTS = 0.2 + random.random(ROWS)
HOLED = np.where(random.random(X.shape) < 0.1, np.nan, X)


def both(function):
    """What `function` makes of our package, and then of the stock one."""
    return function(ours), function(stock)


def train(package, params=None, x=X, y=Y, rounds=8, **fields):
    return package.train(QUIET | (params or {}), package.Dataset(x, y, **fields), rounds, keep_training_booster=True)


def assert_alike(function, tolerance=1e-6):
    found, expected = both(function)
    assert np.size(expected) > 0 and np.shape(found) == np.shape(expected)
    np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance)
