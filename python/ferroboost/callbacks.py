"""Callbacks for `train` and `fit`. Any function of the booster is one; it stops training by returning True."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ._booster import Booster
from ._cross_validation import FoldCurve
from ._library import FilePath

__all__ = ["LogMetrics", "SaveCheckpoint"]


@dataclass(frozen=True)
class LogMetrics:
    """Writes a line with every metric, after `every` rounds and when training stops by itself.

    In a group, only the first worker writes.
    """

    every: int = 10
    write: Callable[[str], object] = print

    def __call__(self, run: Any) -> None:
        if run.rank == 0 and (run.rounds % self.every == 0 or run.stop_reason):
            curves = ((set, metric, curve) for set, of_set in run.curves().items() for metric, curve in of_set.items())
            self.write("  ".join([f"round {run.rounds}", *(f"{set} {name} {_last(it)}" for set, name, it in curves)]))


@dataclass(frozen=True)
class SaveCheckpoint:
    """Replaces the checkpoint at `path` after `every` rounds. `Booster.resume` goes on from it.

    In a group, every worker needs this callback, and the first writes the file.
    """

    path: FilePath
    every: int = 10

    def __call__(self, booster: Booster) -> None:
        if booster.rounds % self.every == 0:
            checkpoint = booster.checkpoint()
            if booster.rank == 0:
                checkpoint.save(self.path)


def _last(curve: Any) -> str:
    return f"{curve.mean[-1]:.6g} ± {curve.spread[-1]:.2g}" if isinstance(curve, FoldCurve) else f"{curve[-1]:.6g}"
