"""Training and scoring on Spark's data frames. The model is the one that a single machine trains on the same rows."""

import io
import pickle
import re
import tempfile
import uuid
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import IO, Any, TypeAlias, Unpack

import numpy as np
import pyarrow
from py4j.protocol import Py4JJavaError
from pyspark import BarrierTaskContext, StorageLevel, TaskContext
from pyspark.sql import DataFrame, types

from ._booster import Booster, Checkpoint, named_sets
from ._cluster.columns import Columns, Piece, RolesAndParams
from ._cluster.job import Job, Outcome, Plan, Shard, Trained, is_broken_link, most_workers, result_of
from ._cluster.plan import Outline
from ._group import DEFAULT_TIMEOUT, Listener
from ._library import FilePath
from ._model import Model, Scoring
from ._training import TRAIN
from .errors import ArgumentError, DataError, GroupError

__all__ = ["Trained", "predict", "train"]

# Rows travel in pieces of about this size, which the shuffle moves without reading.
_PIECE_BYTES = 8 << 20

_Place: TypeAlias = tuple[str, int, int]
"""A piece's set, its partition, and its number within that."""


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
    **keywords: Unpack[RolesAndParams],
) -> Trained:
    """Trains in a barrier stage, each task on a run of the rows. The driver gets no rows.

    Args:
        data: A Spark data frame. A query's rows must follow each other, but may lie in several partitions.
        labels: The name of their column, or the names for several outputs.
        validation: Data frames to measure after each round, named as a `Booster` names them.
        rounds: The most rounds, counting those of a checkpoint.
        callbacks: Called in every task after each round.
        resume: A checkpoint to go on from, made by any number of workers. The driver reads it.
        workers: The most tasks to use; by default, as many as the cluster can run at once.
        timeout: The most seconds that one task waits for another.
        keywords: The columns of `features`, `weights`, `query_ids`, `positions`, `base_scores` and `label_bounds`, and
            the parameters. `threads` is by default `spark.task.cpus`.
    """
    sets = {TRAIN: data} | named_sets(validation)
    for frame in sets.values():
        if not isinstance(frame, DataFrame):
            raise TypeError(f"the data must be a Spark data frame, not {type(frame).__name__}")
    present = {name: frame.columns for name, frame in sets.items()}
    given = {"labels": labels, **keywords}
    job = Job(present, given, rounds=rounds, callbacks=callbacks, resume=resume, timeout=timeout)
    context = data.sparkSession.sparkContext
    count = most_workers(workers, _slots(context))
    pieces = context.union([_pieces(name, frame, job.columns[name], count) for name, frame in sets.items()])
    # They are read twice, and a data frame need not give its rows in the same order again.
    with _kept(pieces), _cancelling(context):
        found = sorted(pieces.map(lambda it: (it[0], it[1], zlib.crc32(it[2]))).collect())
        outlines = {name: [_outline_in(outline) for place, outline, _ in found if place[0] == name] for name in sets}
        plan = job.plan(outlines, count)
        routed = pieces.flatMap(partial(_route, _routes(plan, found))).partitionBy(len(plan), int)
        return result_of(_collected(routed.barrier().mapPartitions(partial(_work, job, plan))))


def predict(
    model: Model, data: DataFrame, output: str = "prediction", *, raw: bool = False, **scoring: Unpack[Scoring]
) -> DataFrame:
    """`data`, lazily, with one more column: of doubles, or of arrays of them for several outputs."""
    if output in data.columns:
        raise ArgumentError(f"the data already has a column {output!r}; choose another `output`")
    options: dict[str, Any] = {"raw": raw, **scoring}
    is_one = model.predict(np.empty((0, model.features)), **options).ndim == 1
    added = types.StructField(output, types.DoubleType() if is_one else types.ArrayType(types.DoubleType()))
    shared = data.sparkSession.sparkContext.broadcast(model)

    def score(batches: Iterable[Any]) -> Iterator[Any]:
        for batch in batches:
            scores = shared.value.predict(batch, **{"threads": TaskContext.get().cpus()} | options)
            column = pyarrow.array(scores.ravel())
            if not is_one:
                column = pyarrow.ListArray.from_arrays(np.arange(len(scores) + 1) * scores.shape[1], column)
            yield batch.append_column(output, column)

    return _mapped(data, score, types.StructType([*data.schema.fields, added]))


def _mapped(data: DataFrame, function: Callable[[Iterable[Any]], Iterator[Any]], schema: Any) -> DataFrame:
    """`mapInArrow`, which by itself takes a dot in a column's name for a path."""
    names = data.columns
    numbered = data.toDF(*(f"_{number}" for number in range(len(names))))
    return numbered.mapInArrow(lambda batches: function(batch.rename_columns(names) for batch in batches), schema)


@contextmanager
def _kept(pieces: Any) -> Iterator[None]:
    pieces.persist(StorageLevel.DISK_ONLY)
    try:
        yield
    finally:
        pieces.unpersist()


@contextmanager
def _cancelling(context: Any) -> Iterator[None]:
    """Ends the jobs at Ctrl-C. PySpark's own handler can't, while this thread is waiting for the JVM."""
    context.addJobTag(tag := f"ferroboost-{uuid.uuid4().hex}")
    try:
        yield
    except KeyboardInterrupt:
        context.cancelJobsWithTag(tag)
        raise
    finally:
        context.removeJobTag(tag)


def _slots(context: Any) -> int:
    """The tasks that can run at once. A barrier stage of more would be tried again for minutes."""
    scala = context._jsc.sc()
    return int(scala.maxNumConcurrentTasks(scala.resourceProfileManager().defaultResourceProfile()))


def _pieces(name: str, data: DataFrame, columns: Columns, workers: int) -> Any:
    """An RDD of each piece's place, its pickled outline, and its rows as an Arrow stream."""

    def pack(batches: Iterable[Any]) -> Iterator[Any]:
        for table in _joined(batches):
            try:
                outline = pickle.dumps(Outline.of(table, columns, workers))
            except DataError as fault:
                # Raised here, it would be tried again, and reach the driver as text.
                outline = pickle.dumps(fault)
            yield pyarrow.RecordBatch.from_pydict({"outline": [outline], "stream": [_stream_of(table)]})

    def place(partition: int, rows: Iterable[Any]) -> Iterator[tuple[_Place, bytes, bytes]]:
        return (((name, partition, number), bytes(row[0]), bytes(row[1])) for number, row in enumerate(rows))

    needed = data.select([f"`{column.replace('`', '``')}`" for column in columns.names])
    return _mapped(needed, pack, "outline binary, stream binary").rdd.mapPartitionsWithIndex(place)


def _outline_in(pickled: bytes) -> Outline:
    outline: Outline | DataError = pickle.loads(pickled)
    if isinstance(outline, DataError):
        raise outline
    return outline


def _joined(batches: Iterable[Any]) -> Iterator[Piece]:
    held, size = [], 0
    for batch in batches:
        held.append(batch)
        size += batch.nbytes
        if size >= _PIECE_BYTES:
            yield pyarrow.Table.from_batches(held)
            held, size = [], 0
    if held:
        yield pyarrow.Table.from_batches(held)


def _stream_of(table: Piece) -> bytes:
    sink = io.BytesIO()
    with pyarrow.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue()


def _table_in(stream: bytes) -> Piece:
    return pyarrow.ipc.open_stream(stream).read_all()


def _routes(plan: Plan, found: Sequence[tuple[_Place, bytes, int]]) -> dict[_Place, tuple[int, list[Any]]]:
    """For each piece, its checksum, and the slices of it that go to each rank."""
    routes: dict[_Place, tuple[int, list[Any]]] = {place: (checksum, []) for place, _, checksum in found}
    places = {name: [place for place in routes if place[0] == name] for name in plan[0]}
    for rank, own in enumerate(plan):
        for name, slices in own.items():
            for part in slices:
                routes[places[name][part.piece]][1].append((rank, part))
    return routes


def _route(routes: Mapping[_Place, tuple[int, list[Any]]], piece: tuple[_Place, bytes, bytes]) -> Iterator[Any]:
    place, _, stream = piece
    checksum, targets = routes.get(place, (None, []))
    if checksum != zlib.crc32(stream):
        raise DataError(f"partition {place[1]} of the set {place[0]!r} was lost, and came back with other rows")
    for rank, part in targets:
        yield (
            rank,
            (place[0], part, stream if len(targets) == 1 else _stream_of(_table_in(stream)[part.start : part.stop])),
        )


def _collected(stage: Any) -> list[Outcome]:
    try:
        return list(stage.collect())
    except Py4JJavaError as error:
        reasons = re.findall(
            r"^.*?((?:\w+Error: |Python worker exited|ExecutorLostFailure).*)$", str(error), re.MULTILINE
        )
        raise GroupError(f"a worker was lost: {reasons[0] if reasons else 'Spark gave up the stage'}") from error


def _work(job: Job, plan: Plan, arrivals: Iterable[Any]) -> Iterator[Outcome]:
    context = BarrierTaskContext.get()
    rank = context.partitionId()
    executor = context.getTaskInfos()[rank].address
    listener = Listener(f"{re.sub(r':[0-9]+$', '', executor)}:0")
    addresses = context.allGather(listener.address)
    with ExitStack() as files:

        def take_shards() -> dict[str, Shard]:
            folder = job.params.get("cache_dir")
            store = files.enter_context(tempfile.TemporaryFile(dir=folder)) if folder else io.BytesIO()
            return _received(arrivals, plan[rank], store)

        outcome = job.run((listener, rank, addresses), take_shards, context.cpus())
    # Spark would wait for a task that has stalled, unless another fails.
    if isinstance(outcome, Exception) and is_broken_link(outcome):
        raise outcome
    yield outcome


def _received(arrivals: Iterable[Any], own: Mapping[str, Sequence[Any]], store: IO[bytes]) -> dict[str, Shard]:
    """The shuffle gives the pieces once and in any order, so they wait in `store`."""
    extents = {(name, part): (store.tell(), store.write(stream)) for _, (name, part, stream) in arrivals}

    def read(name: str) -> Iterator[Piece]:
        for part in own[name]:
            if (name, part) not in extents:
                raise DataError(f"a partition of the set {name!r} was lost, and came back with fewer rows")
            offset, length = extents[name, part]
            store.seek(offset)
            yield _table_in(store.read(length))

    return {name: partial(read, name) for name in own}
