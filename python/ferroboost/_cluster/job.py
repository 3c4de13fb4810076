"""A training run as the driver describes it, each worker carries it out, and the driver hears of it."""

import operator
import pickle
import re
import secrets
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._booster import Booster, Checkpoint
from .._dataset import Dataset
from .._group import Group, Listener
from .._library import FilePath
from .._model import Model
from .._training import TRAIN, CancelToken, StopReason
from ..errors import ArgumentError, DataError, GroupError
from .columns import Columns, Piece, Roles
from .plan import Layout, Outline, Slice
from .queries import shared_numbering

Shard: TypeAlias = Callable[[], Iterable[Piece]]
"""Gives a worker's pieces of one set, in order."""

Plan: TypeAlias = list[dict[str, list[Slice]]]
"""For each worker and each set, its rows."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Trained:
    """What a run on a cluster gives. The first four are those of a `Booster`."""

    model: Model
    curves: dict[str, dict[str, NDArray[np.float64]]]
    best_round: int | None
    stop_reason: StopReason | None
    shard_rows: list[int]
    """The training rows that each worker had."""


Outcome: TypeAlias = Trained | Exception | None
"""Only the first worker gives the result, which is the same on all."""


class Job:
    """All that a worker needs but its rows. It holds the token, so its text shows nothing."""

    def __init__(
        self,
        present: Mapping[str, Sequence[str]],
        keywords: Mapping[str, Any],
        *,
        rounds: int,
        callbacks: Iterable[Callable[[Booster], object]],
        resume: Checkpoint | FilePath | None,
        timeout: float,
    ) -> None:
        """`present` has the columns of each set, and `keywords` their roles and the parameters."""
        roles = {key: value for key, value in keywords.items() if key == "labels" or key in Roles.__annotations__}
        train = Columns.chosen(present[TRAIN], roles)
        self.columns = {name: train.of_validation_set(columns, name) for name, columns in present.items()}
        self.params = {key: value for key, value in keywords.items() if key not in roles}
        self.timeout = timeout
        self._callbacks, self._token = list(callbacks), secrets.token_hex()
        self._resume = resume if resume is None or isinstance(resume, Checkpoint) else Checkpoint.load(resume)
        done = self._resume.rounds if self._resume else 0
        if operator.index(rounds) < done:
            raise ArgumentError(f"`rounds` is {rounds}; it counts all the rounds, so it must be {done} or more")
        self._more_rounds = rounds - done
        self._numbered: set[str] = set()
        self._shard_rows: list[int] = []

    def plan(self, outlines: Mapping[str, Sequence[Outline]], workers: int) -> Plan:
        """Leaves workers out if a set has too few rows or queries to give each some."""
        layouts = {name: Layout(of_set) for name, of_set in outlines.items()}
        for name, layout in layouts.items():
            if layout.rows == 0:
                raise DataError(f"the set {name!r} has no rows")
        count = min(workers, *(layout.most_shards for layout in layouts.values()))
        shards = {name: layout.shards(count) for name, layout in layouts.items()}
        self._numbered = {name for name, layout in layouts.items() if layout.has_query_numbers}
        self._shard_rows = [sum(it.stop - it.start for it in shard) for shard in shards[TRAIN]]
        return [{name: of_set[rank] for name, of_set in shards.items()} for rank in range(count)]

    def run(
        self,
        join: tuple[Listener, int, Sequence[str]],
        take_shards: Callable[[], Mapping[str, Shard]],
        threads: int,
        cancel: CancelToken | None = None,
    ) -> Outcome:
        """One worker's part. The shards are let go once they are binned."""
        try:
            with Group(*join, self._token, timeout=self.timeout) as group:
                booster = self._booster(self._datasets(group, take_shards(), threads))
                if cancel is not None:
                    booster.set_cancel_token(cancel)
                booster.train(self._more_rounds, self._callbacks)
                curves, rows = booster.curves(), self._shard_rows
                trained = Trained(
                    model=booster.model(),
                    curves=curves,
                    best_round=booster.best_round,
                    stop_reason=booster.stop_reason,
                    shard_rows=rows,
                )
                return trained if group.rank == 0 else None
        except Exception as error:  # noqa: BLE001
            return _portable(error, join[1])

    def _datasets(self, group: Group, shards: Mapping[str, Shard], threads: int) -> dict[str, Dataset]:
        def binned(name: str, reference: Dataset | None, params: Mapping[str, Any]) -> Dataset:
            columns, pieces = self.columns[name], shards[name]
            number = np.asarray if name in self._numbered else shared_numbering(group, map(columns.query_ids, pieces()))
            return Dataset.from_batches(
                lambda: (columns.batch(piece, number) for piece in pieces()), reference=reference, group=group, **params
            )

        train = binned(TRAIN, None, {"threads": threads} | self.params)
        return {name: train if name == TRAIN else binned(name, train, {}) for name in self.columns}

    def _booster(self, sets: dict[str, Dataset]) -> Booster:
        train = sets.pop(TRAIN)
        return Booster.resume(self._resume, train, sets, **train._params) if self._resume else Booster(train, sets)


def result_of(outcomes: Iterable[Outcome]) -> Trained:
    """Raises the failure that caused the others, if there are any."""
    outcomes = list(outcomes)
    if failures := [outcome for outcome in outcomes if isinstance(outcome, Exception)]:
        raise min(failures, key=lambda failure: isinstance(failure, GroupError))
    return next(outcome for outcome in outcomes if isinstance(outcome, Trained))


def is_broken_link(outcome: Outcome) -> bool:
    """Whether a worker has gone or stalled, as opposed to one that has told the others of its failure."""
    return isinstance(outcome, GroupError) and not re.match(r"worker \d+ failed: ", str(outcome))


def most_workers(asked: int | None, available: int) -> int:
    if available == 0:
        raise GroupError("the cluster has no workers")
    if asked is not None and not 1 <= operator.index(asked) <= available:
        raise ArgumentError(f"`workers` is {asked}; the cluster can run from 1 to {available} at once")
    return asked or available


def _portable(error: Exception, rank: int) -> Exception:
    """A copy for the driver. It has no frames, which would keep the worker's sockets and pages."""
    note = f"On worker {rank}:\n{''.join(traceback.format_tb(error.__traceback__))}"
    try:
        copy: Exception = pickle.loads(pickle.dumps(error))
    except Exception:  # noqa: BLE001
        copy = RuntimeError(f"{type(error).__name__}: {error}")
    copy.add_note(note)
    return copy
