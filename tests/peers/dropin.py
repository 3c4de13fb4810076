"""Runs a function on the drop-ins, in a process of their own, to compare it with the same on the stock libraries."""

import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[2]
SITE = ROOT / "python/ferroboost/dropin/_site"
LIBRARIES = Path(os.environ.setdefault("FERRO_LIB_DIR", str(ROOT / "target/release"))).resolve()


def swap():
    assert not {"xgboost", "lightgbm"} & set(sys.modules), "a stock library is loaded already"
    sys.path.insert(0, str(SITE))


@cache
def worker():
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), swap)


def ours(function, *arguments):
    """`function` must be at the top of a module."""
    return worker().submit(function, *arguments).result(timeout=300)


def both(function, *arguments):
    """Ours, and then stock's."""
    running = worker().submit(function, *arguments)
    expected = function(*arguments)
    return running.result(timeout=300), expected


def exports(library, prefix):
    listing = subprocess.check_output(["nm", "--dynamic", "--defined-only", library], text=True)
    return {name for _, kind, name in map(str.split, listing.splitlines()) if kind == "T" and name.startswith(prefix)}
