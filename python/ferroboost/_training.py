"""What all that train in rounds share: the loop, curves and stopping."""

import operator
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from typing import Any, ClassVar, Literal, Self, TypeAlias

import numpy as np

from . import _border
from ._custom import Metric, Objective
from ._group import Group
from ._header import CONSTANTS, TRAINING_SET
from ._hooks import Hooks, metric_callback, objective_callback
from ._library import Function, Gate, Handle, lib
from ._pace import paced
from .errors import ArgumentError

StopReason: TypeAlias = Literal["early_stopping", "time_limit", "cancelled"]

TRAIN = "train"
"""The name of the training set."""

_STOP_REASONS: dict[int, StopReason] = {
    CONSTANTS["STOP_EARLY_STOPPING"]: "early_stopping",
    CONSTANTS["STOP_TIME_LIMIT"]: "time_limit",
    CONSTANTS["STOP_CANCELLED"]: "cancelled",
}


class CancelToken:
    """Stops training from any thread, before the next tree. Several runs may share one."""

    def __init__(self) -> None:
        self._handle = lib.ferro_cancel_token_new.create()

    def cancel(self) -> None:
        lib.ferro_cancel_token_cancel(self._handle)

    def reset(self) -> None:
        """Lets training go on again."""
        lib.ferro_cancel_token_reset(self._handle)

    @property
    def is_cancelled(self) -> bool:
        return bool(lib.ferro_cancel_token_is_cancelled.ask(self._handle))

    @classmethod
    def _adopt(cls, handle: Handle) -> Self:
        token = cls.__new__(cls)
        token._handle = handle
        return token


class Run:
    """Training in rounds. Calls from several threads take turns."""

    _PREFIX: ClassVar[str]
    _handle: Handle
    _set_names: list[str]
    _token: CancelToken
    _group: Group | None = None

    def train(self, rounds: int, callbacks: Iterable[Callable[[Self], object]] = ()) -> Self:
        """Trains `rounds` more rounds, or fewer if there comes to be a `stop_reason`.

        Each callback is called after each round, and ends this call by returning True, on any one worker of a group.
        After an exception or Ctrl-C, the finished rounds remain.
        """
        if operator.index(rounds) < 0:
            raise ArgumentError(f"`rounds` is {rounds}; it must be 0 or more")
        callbacks, train = list(callbacks), self._function("train")
        group = self._group
        with group or nullcontext(), _border.calling_back(self._calls_back()):
            # Workers must take the same steps, which the clock would not give them.
            for step in paced(rounds, least=1, most=1 if callbacks or group else rounds):
                before = self.rounds
                train(self._handle, step)
                answers = [callback(self) for callback in callbacks] if self.rounds > before else []
                is_done = bool(self.stop_reason) or any(answer is True or answer is np.True_ for answer in answers)
                if group._any(is_done) if group else is_done:
                    break
        return self

    def watch(self, metric: str, set: str | None = None) -> None:
        """Lets `metric` on the named set, or the first, decide the best round. Choose before the first round."""
        self._function("watch")(self._handle, 0 if set is None else self._set_number(set), metric)

    @property
    def rounds(self) -> int:
        return self._function("rounds").count(self._handle)

    @property
    def best_round(self) -> int | None:
        """The number of rounds after which the watched metric was best."""
        return self._function("best_round").count(self._handle) or None

    @property
    def stop_reason(self) -> StopReason | None:
        """Why more training would do nothing, if it would."""
        return _STOP_REASONS.get(self._function("stop_reason").count(self._handle))

    @property
    def rank(self) -> int:
        """This worker's number if it trains on a shard, and otherwise 0."""
        return self._group.rank if self._group else 0

    @property
    def cancel_token(self) -> CancelToken:
        return self._token

    def _start(self, handle: Handle, set_names: Iterable[str], group: Group | None = None) -> None:
        self._handle, self._set_names = handle, list(set_names)
        self._group = group if group and group.size > 1 else None
        handle.gate = Gate()

    def _calls_back(self) -> bool:
        return bool(self._handle.borrowed)

    def _function(self, name: str) -> Function:
        function: Function = getattr(lib, f"{self._PREFIX}_{name}")
        return function

    def _set_number(self, name: str) -> int:
        if name != TRAIN and name not in self._set_names:
            raise ArgumentError(f"there is no set {name!r}; there are {[TRAIN, *self._set_names]}")
        return TRAINING_SET if name == TRAIN else self._set_names.index(name)

    def _curves(self, read: Callable[[int], Any]) -> dict[str, dict[str, Any]]:
        curves: dict[str, dict[str, Any]] = {}
        for curve in range(self._function("curves").count(self._handle)):
            number = self._function("curve_info").ask(self._handle, curve).set
            of_set = curves.setdefault(TRAIN if number == TRAINING_SET else self._set_names[number], {})
            of_set[self._function("curve_metric").text(self._handle, curve)] = read(curve)
        return curves


class HookedRun(Run):
    """A run that takes objectives and metrics in Python."""

    _objective: Objective | None = None
    _metrics: tuple[Metric, ...] = ()

    def set_objective(self, objective: Objective) -> None:
        """Trains on your own derivatives. The parameter `objective` still gives the starting scores and the link."""
        callback = objective_callback(objective)
        self._handle.borrowed.append(callback)
        self._function("set_objective")(self._handle, callback, None, None)
        self._objective = objective

    def _attach(self, hooks: Hooks, *, is_new: bool) -> None:
        self._token = CancelToken._adopt(self._function("cancel_token").create(self._handle))
        if hooks.objective:
            self.set_objective(hooks.objective)
        for metric in hooks.metrics:
            callback = metric_callback(metric)
            self._handle.borrowed.append(callback)
            self._function("add_metric")(self._handle, metric.name, metric.higher_is_better, callback, None, None)
        self._metrics = tuple(hooks.metrics)
        if is_new and hooks.watched and self._set_names:
            self.watch(hooks.watched)
