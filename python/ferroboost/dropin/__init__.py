"""Runs programs that use the stock `xgboost` and `lightgbm` packages on ferroboost. No installed package changes."""

import os
from pathlib import Path

__all__ = ["environment"]


def environment() -> dict[str, str]:
    """This process's environment, changed so that a Python started with it, and its children, use the drop-ins."""
    site = str(Path(__file__).with_name("_site"))
    return os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, [site, os.environ.get("PYTHONPATH")]))}
