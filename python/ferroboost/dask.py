"""Training and scoring on Dask's data frames. The model is the one that a single machine trains on the same rows."""

import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeAlias, Unpack
from urllib.parse import urlsplit

import dask
import distributed
import numpy as np
import pandas

from ._booster import Booster, Checkpoint, named_sets
from ._cluster.columns import Piece, RolesAndParams
from ._cluster.job import Job, Outcome, Plan, Shard, Trained, is_broken_link, most_workers, result_of
from ._cluster.plan import Outline
from ._group import DEFAULT_TIMEOUT, Listener
from ._library import FilePath
from ._model import Model, Scoring
from ._training import TRAIN, CancelToken
from .errors import GroupError

__all__ = ["Trained", "predict", "train"]

DataFrame: TypeAlias = Any

_POLL_SECONDS = 0.5
# After one worker has failed, the others have so long to report, as one of them may know the cause.
_GRACE_SECONDS = 5.0


def train(
    data: DataFrame,
    labels: str | Sequence[str] | None = None,
    *,
    validation: DataFrame | Sequence[DataFrame] | Mapping[str, DataFrame] = (),
    rounds: int = 100,
    callbacks: Iterable[Callable[[Booster], object]] = (),
    resume: Checkpoint | FilePath | None = None,
    workers: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    client: Any = None,
    **keywords: Unpack[RolesAndParams],
) -> Trained:
    """Trains on the cluster, each worker on a run of the rows. The driver gets no rows.

    Args:
        data: A Dask data frame. A query's rows must follow each other, but may lie in several partitions.
        labels: The name of their column, or the names for several outputs.
        validation: Data frames to measure after each round, named as a `Booster` names them.
        rounds: The most rounds, counting those of a checkpoint.
        callbacks: Called on every worker after each round.
        resume: A checkpoint to go on from, made by any number of workers. The driver reads it.
        workers: The most to use; by default, all.
        timeout: The most seconds that one worker waits for another.
        client: By default, the current one.
        keywords: The columns of `features`, `weights`, `query_ids`, `positions`, `base_scores` and `label_bounds`, and
            the parameters. `threads` is by default each worker's own number.
    """
    client = client or distributed.get_client()
    sets = {TRAIN: data} | named_sets(validation)
    for frame in sets.values():
        if not (dask.is_dask_collection(frame) and hasattr(frame, "columns")):
            raise TypeError(f"the data must be a Dask data frame, not {type(frame).__name__}")
    present = {name: list(frame.columns) for name, frame in sets.items()}
    given = {"labels": labels, **keywords}
    job = Job(present, given, rounds=rounds, callbacks=callbacks, resume=resume, timeout=timeout)
    count = most_workers(workers, len(client.nthreads()))
    parts = {name: client.compute(frame[job.columns[name].names].to_delayed()) for name, frame in sets.items()}
    outlining = {
        name: client.map(partial(Outline.of, columns=job.columns[name], workers=count), of_set, pure=False)
        for name, of_set in parts.items()
    }
    outlines = client.gather(outlining)
    plan = job.plan(outlines, min(count, most_workers(None, len(client.nthreads()))))
    return _run(client, job, plan, parts)


def predict(model: Model, data: DataFrame, *, raw: bool = False, **scoring: Unpack[Scoring]) -> DataFrame:
    """A lazy series with the index of `data`, or a data frame for several outputs. Each task takes one thread."""
    options: dict[str, Any] = {"raw": raw, "threads": 1, **scoring}
    meta = _labelled(model.predict(np.empty((0, model.features)), **options), data._meta.index)
    if model.feature_names and set(model.feature_names) <= set(data.columns):
        data = data[list(model.feature_names)]
    return data.map_partitions(_score, dask.delayed(model), options, meta=meta)


def _score(partition: Any, model: Model, options: dict[str, Any]) -> Any:
    return _labelled(model.predict(partition, **options), partition.index)


def _labelled(scores: Any, index: Any) -> Any:
    return pandas.Series(scores, index, name="prediction") if scores.ndim == 1 else pandas.DataFrame(scores, index)


def _run(client: Any, job: Job, plan: Plan, parts: Mapping[str, Sequence[Any]]) -> Trained:
    homes, run, futures = _homes(client, plan, parts[TRAIN]), uuid.uuid4().hex, []

    def on_each(function: Callable[..., object], arguments: Iterable[tuple[object, ...]]) -> list[Any]:
        tasks = [
            client.submit(function, (run, rank), *own, workers=[home], allow_other_workers=False, pure=False)
            for rank, (home, own) in enumerate(zip(homes, arguments, strict=True))
        ]
        futures.extend(tasks)
        return _results(client, tasks, homes, job.timeout)

    def slices(own: Mapping[str, Sequence[Any]]) -> dict[str, list[list[Any]]]:
        return {name: [[parts[name][piece], start, stop] for piece, start, stop in it] for name, it in own.items()}

    try:
        addresses = on_each(_take_seat, ((slices(own),) for own in plan))
        return result_of(on_each(_work, [(job, addresses)] * len(plan)))
    except BaseException:
        # The cluster may be past answering, and the first error is the one to report.
        with suppress(Exception):
            client.cancel(futures)
            live = [home for home in homes if home in client.nthreads()]
            client.run(_abandon, run, len(plan), workers=live, on_error="ignore", callback_timeout=_GRACE_SECONDS)
        raise


def _homes(client: Any, plan: Plan, parts: Sequence[Any]) -> list[str]:
    """A worker for each shard: of those still free, the one that holds most of its rows."""
    holders, free, homes = client.who_has(parts), sorted(client.nthreads()), []
    if len(free) < len(plan):
        raise GroupError(f"only {len(free)} of the {len(plan)} workers are left")
    for own in plan:
        held: Counter[str] = Counter()
        for piece, start, stop in own[TRAIN]:
            held.update(dict.fromkeys(holders.get(parts[piece].key, ()), stop - start))
        homes.append(max(free, key=held.__getitem__))
        free.remove(homes[-1])
    return homes


def _results(client: Any, tasks: Sequence[Any], homes: Sequence[str], timeout: float) -> list[Any]:
    """Those of all the tasks, or of some if one is a failure. Dask itself would wait for a lost worker to come back."""
    results: dict[int, Any] = {}
    deadline = float("inf")
    while (waiting := [rank for rank in range(len(tasks)) if rank not in results]) and time.monotonic() < deadline:
        with suppress(TimeoutError):
            distributed.wait([tasks[rank] for rank in waiting], _POLL_SECONDS, "FIRST_COMPLETED")
        live = client.nthreads()
        for rank in waiting:
            if homes[rank] not in live:
                raise GroupError(f"worker {rank} of {len(homes)}, at {homes[rank]}, was lost")
            if tasks[rank].done():
                results[rank] = tasks[rank].result(timeout)
        if any(isinstance(result, Exception) for result in results.values()):
            deadline = min(deadline, time.monotonic() + _GRACE_SECONDS)
    if waiting and all(map(is_broken_link, results.values())):
        reports = "; ".join(str(results[rank]) for rank in sorted(results)[:3])
        raise GroupError(f"worker {waiting[0]} of {len(homes)}, at {homes[waiting[0]]}, does not answer: {reports}")
    return [results[rank] for rank in sorted(results)]


@dataclass
class _Seat:
    """What a worker keeps between the task that opens its listener and the one that trains."""

    listener: Listener | None = None
    pieces: dict[str, list[Piece]] = field(default_factory=dict)
    cancel: CancelToken = field(default_factory=CancelToken)

    def take_shards(self) -> dict[str, Shard]:
        pieces, self.pieces = self.pieces, {}
        return {name: partial(iter, of_set) for name, of_set in pieces.items()}


# By run and rank, as several workers may share a process.
_seats: dict[tuple[str, int], _Seat] = {}


def _take_seat(key: tuple[str, int], slices: Mapping[str, Iterable[Sequence[Any]]]) -> str:
    address = urlsplit(distributed.get_worker().address)
    host = "127.0.0.1" if address.scheme == "inproc" else address.netloc.rpartition(":")[0]
    listener = Listener(f"{host}:0")
    pieces = {name: [part.iloc[start:stop] for part, start, stop in of_set] for name, of_set in slices.items()}
    # If the driver has given up meanwhile, it has left an empty seat.
    _seats.setdefault(key, _Seat(listener, pieces))
    return listener.address


def _work(key: tuple[str, int], job: Job, addresses: Sequence[str]) -> Outcome:
    seat, rank = _seats.get(key, _Seat()), key[1]
    if seat.listener is None:
        return GroupError(f"worker {rank} of {len(addresses)} was lost, and has started again")
    threads = distributed.get_worker().state.nthreads
    # Otherwise two runs could each hold a thread that the other waits for.
    distributed.secede()
    try:
        return job.run((seat.listener, rank, addresses), seat.take_shards, threads, seat.cancel)
    finally:
        _seats.pop(key, None)


def _abandon(run: str, size: int) -> None:
    for key in ((run, rank) for rank in range(size)):
        _seats.get(key, _Seat()).cancel.cancel()
        _seats[key] = _Seat()
