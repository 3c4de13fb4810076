"""Objectives and metrics in Python, as the C callbacks that the library takes."""

import ctypes
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike, NDArray

from . import _border
from ._arrays import array_at, per_row, real_numbers
from ._custom import Metric, Objective, Scored
from ._dataset import Dataset
from ._header import named_type
from ._library import lib
from ._spelling import listed
from .errors import ShapeError


@dataclass
class Hooks:
    """The keywords that hold functions, apart from those that the engine parses."""

    params: dict[str, Any]
    objective: Objective | None
    metrics: list[Metric]
    watched: str | None
    """The first of all the metrics, if that is one of these."""

    @classmethod
    def among(cls, params: Mapping[str, Any]) -> "Hooks":
        params = dict(params)
        objective = params.pop("objective") if callable(params.get("objective")) else None
        metrics = listed(params.pop("metrics", ()))
        if any(callable(metric) for metric in metrics):
            raise TypeError("a function in `metrics` needs a name and a direction: wrap it in ferroboost.Metric")
        if named := [metric for metric in metrics if not isinstance(metric, Metric)]:
            params["metrics"] = named
        watched = metrics[0].name if metrics and isinstance(metrics[0], Metric) else None
        return cls(params, objective, [metric for metric in metrics if isinstance(metric, Metric)], watched)

    def for_new_run(self) -> dict[str, Any]:
        return ({"objective": "custom"} if self.objective else {}) | self.params


def objective_callback(objective: Objective) -> Any:
    def call(at: int, gradients: int, hessians: int, _: None) -> None:
        scored = _scored(at)
        shape = scored.scores.shape
        for name, out, values in zip(("gradients", "hessians"), (gradients, hessians), objective(scored), strict=True):
            array_at(out, "float64", shape)[...] = derivatives(values, name, shape)

    return _border.callback(named_type("FerroObjective"), call)


def metric_callback(metric: Metric) -> Any:
    def call(at: int, value: int, _: None) -> None:
        ctypes.c_double.from_address(value).value = float(metric.function(_scored(at)))

    return _border.callback(named_type("FerroMetric"), call)


def derivatives(values: ArrayLike, name: str, shape: tuple[int, ...]) -> NDArray[Any]:
    """One number may stand for all. Nothing else is broadcast, as a mistake would then go unnoticed."""
    array = real_numbers(values, name)
    if array.shape not in ((), shape):
        raise ShapeError(f"the {name} have the shape {array.shape}, but the scores have {shape}")
    return array


def _scored(address: int) -> Scored:
    at = named_type("FerroScored").from_address(address)
    return Scored(
        scores=per_row(array_at(at.scores, "float64", (at.rows, at.outputs)).copy(), at.rows),
        labels=per_row(array_at(at.labels, "float32", (at.rows, at.labels_per_row)).copy(), at.rows),
        weights=array_at(at.weights, "float32", (at.rows,)).copy() if at.weights else None,
        data=Dataset._adopt(lib.ferro_dataset_copy.create(at.data), {}),
    )
