"""Imports a stock package with our library in place of its own.

This folder goes first on the path, so its `xgboost` and `lightgbm` are found before the stock packages, and each hands
its name over. It does not import ferroboost, so a program that uses neither pays nothing.
"""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType

SITE = Path(__file__).resolve().parent


def library(name: str) -> str:
    """The one in FERRO_LIB_DIR, or else the package's."""
    path = Path(os.environ.get("FERRO_LIB_DIR") or SITE.parents[1], name).absolute()
    if not path.is_file():
        raise ImportError(f"ferroboost's stand-in for {name} is not at {path}")
    return str(path)


def import_stock(name: str, **of_libpath: object) -> None:
    """Both packages find their library in a module `libpath`, which here has only the given attributes."""
    spec = PathFinder.find_spec(name, [folder for folder in sys.path if Path(folder).resolve() != SITE])
    if spec is None or spec.origin is None or spec.loader is None:
        raise ModuleNotFoundError(f"No module named {name!r}", name=name)
    package, libpath = module_from_spec(spec), ModuleType(f"{name}.libpath")
    vars(libpath).update(of_libpath)
    vars(package)["libpath"] = libpath
    sys.modules.update({name: package, libpath.__name__: libpath})
    spec.loader.exec_module(package)
