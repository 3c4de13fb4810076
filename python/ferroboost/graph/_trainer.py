"""Training the boosters and parameters of a graph."""

import ctypes
from collections.abc import Mapping
from typing import Literal, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _border
from .._library import Handle, lib
from .._spelling import spell
from .._training import CancelToken, Run
from ._function import any_is_living
from ._graph import Graph, Module, handle_of
from ._values import Nested, to_array, to_flags


class TrainerParams(TypedDict, total=False):
    """How parameters are stepped, and when training stops. Each booster has its own settings."""

    optimizer: Literal["adam", "sgd"]
    parameter_rate: float
    adam_beta1: float
    adam_beta2: float
    adam_epsilon: float
    early_stopping: int
    min_improvement: float
    time_limit: float


class Trainer(Run):
    """Trains a graph's boosters and parameters, in place, to lower the sum of all its losses.

    After any other change to the graph it refuses to go on; a new one goes on from where the graph is.

    Args:
        data: As for `Graph.forward`.
        validation: By name, a loss and a mask of the rows, or queries, on which to measure its metrics each round.
        params: Stopping early rolls everything back to the best round.
    """

    _PREFIX = "ferro_graph_trainer"

    def __init__(
        self,
        graph: Graph,
        data: Nested,
        validation: Mapping[str, tuple[Module, ArrayLike]] | None = None,
        **params: Unpack[TrainerParams],
    ) -> None:
        with _border.calling_back(any_is_living()):
            handle = lib.ferro_graph_trainer_new.create(graph._graph(), *graph._flatten(data), spell(params))
            for loss, mask in (validation or {}).values():
                lib.ferro_graph_trainer_add_validation(handle, handle_of(loss), flags := to_flags(mask), len(flags))
        self._start(handle, validation or ())
        self.set_cancel_token(CancelToken())

    def curves(self) -> dict[str, dict[str, NDArray[np.float64]]]:
        """For each validation set and each metric, its value after each round."""
        return self._curves(lambda curve: lib.ferro_graph_trainer_curve_values.collect(self._handle, curve))

    def keep_best(self) -> None:
        """Rolls all the boosters and parameters back to the best round."""
        with _border.calling_back(any_is_living()):
            lib.ferro_graph_trainer_keep_best(self._handle)

    def derivatives(self, booster: Module) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The gradients and hessians on which the next round would grow the trees of `booster`."""
        outs = ctypes.c_void_p(), ctypes.c_void_p()
        with _border.calling_back(any_is_living()):
            lib.ferro_graph_trainer_derivatives(self._handle, handle_of(booster), *map(ctypes.byref, outs))
            gradients, hessians = [Handle("FerroMatrix", out.value or 0) for out in outs]
        return to_array(gradients), to_array(hessians)

    def set_cancel_token(self, token: CancelToken) -> None:
        """Obeys `token` in place of its own."""
        lib.ferro_graph_trainer_set_cancel_token(self._handle, token._handle)
        self._token = token

    def _calls_back(self) -> bool:
        return any_is_living()
