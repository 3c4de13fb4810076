"""Gradient-boosted trees that train fast and give the same model on every machine.

`Regressor`, `Classifier` and `Ranker` follow scikit-learn. `Dataset`, `Booster` and `Model` lie below them.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from . import callbacks, graph, sparse
from ._batches import Batch
from ._booster import Booster, Checkpoint
from ._cross_validation import CrossValidation, FoldCurve
from ._custom import Metric, Objective, Scored
from ._dataset import Dataset
from ._group import Group, Listener
from ._library import lib as _lib
from ._model import Model
from ._params import Params
from ._training import CancelToken
from .errors import (
    ArgumentError,
    DataError,
    Error,
    FormatError,
    GraphError,
    GroupError,
    ParameterError,
    PatternError,
    ShapeError,
    StateError,
    UnsupportedError,
)

__version__: str = _lib.ferro_version.raw().decode()

__all__ = [
    "ArgumentError",
    "Batch",
    "Booster",
    "CancelToken",
    "Checkpoint",
    "Classifier",
    "CrossValidation",
    "DataError",
    "Dataset",
    "Error",
    "FoldCurve",
    "FormatError",
    "GraphError",
    "Group",
    "GroupError",
    "Listener",
    "Metric",
    "Model",
    "Objective",
    "ParameterError",
    "Params",
    "PatternError",
    "Ranker",
    "Regressor",
    "Scored",
    "ShapeError",
    "StateError",
    "UnsupportedError",
    "callbacks",
    "graph",
    "simd_level",
    "sparse",
]


def simd_level() -> str:
    """The instruction set that is used here: "portable", "avx2" or "avx512"."""
    return _lib.ferro_simd_level.text()


if TYPE_CHECKING:
    from . import dask as dask
    from . import plot as plot
    from . import spark as spark
    from .estimators import Classifier, Ranker, Regressor
else:

    def __getattr__(name: str) -> object:
        # These import scikit-learn, matplotlib, Dask or Spark, which takes a second.
        if name in ("Classifier", "Ranker", "Regressor"):
            return getattr(import_module(".estimators", __name__), name)
        if name in ("dask", "plot", "spark"):
            return import_module(f".{name}", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__, "plot"})
