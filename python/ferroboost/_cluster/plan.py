"""Cutting a set's pieces into shards that follow each other, are about equal, and keep queries whole."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .._arrays import are_query_numbers, query_numbers
from ..errors import DataError
from .columns import Columns, Piece

# A piece offers about so many places to cut it, or more if there are more workers.
_CUTS_A_PIECE = 64


@dataclass(frozen=True)
class Outline:
    """All that the driver learns of a piece."""

    rows: int
    cuts: list[int]
    """Some of the rows, but not the first, at which a shard could start."""
    outer_ids: tuple[Any, Any] | None = None
    """The queries of its first and last rows."""
    has_query_numbers: bool = True

    @classmethod
    def of(cls, piece: Piece, columns: Columns, workers: int) -> Self:
        rows = len(piece)
        ids = columns.query_ids(piece) if rows else None
        cuts = np.arange(1, rows) if ids is None else _query_starts(ids)
        offered = cuts[:: max(1, len(cuts) // max(_CUTS_A_PIECE, workers))].tolist()
        return cls(rows, offered) if ids is None else cls(rows, offered, (ids[0], ids[-1]), are_query_numbers(ids))


class Slice(NamedTuple):
    piece: int
    start: int
    stop: int


class Layout:
    """The pieces of one set, in order."""

    def __init__(self, outlines: Sequence[Outline]) -> None:
        self.has_query_numbers = all(outline.has_query_numbers for outline in outlines)
        self._starts = np.cumsum([0, *(outline.rows for outline in outlines)])
        self._cuts = _cuts_in(outlines)
        self.rows = int(self._starts[-1])
        self.most_shards = len(self._cuts) + 1

    def shards(self, count: int) -> list[list[Slice]]:
        """None is empty, so `count` is at most `most_shards`."""
        bounds, first_free = [0], 0
        for shard in range(1, count):
            # Each later shard needs a cut of its own.
            free, wanted = self._cuts[first_free : len(self._cuts) - (count - 1 - shard)], self.rows * shard // count
            nearest = int(np.abs(free - wanted).argmin())
            bounds.append(int(free[nearest]))
            first_free += nearest + 1
        return [self._slices(start, stop) for start, stop in pairwise([*bounds, self.rows])]

    def _slices(self, start: int, stop: int) -> list[Slice]:
        starts, stops = self._starts[:-1].clip(start, stop), self._starts[1:].clip(start, stop)
        return [
            Slice(piece, int(starts[piece] - self._starts[piece]), int(stops[piece] - self._starts[piece]))
            for piece in np.flatnonzero(starts < stops).tolist()
        ]


def _query_starts(ids: NDArray[Any]) -> NDArray[np.intp]:
    try:
        return np.flatnonzero(np.diff(query_numbers(ids))) + 1
    except DataError:
        # A row's number within a piece would mean nothing to the user.
        raise DataError("the column of `query_ids` has a missing value") from None


def _cuts_in(outlines: Sequence[Outline]) -> NDArray[np.int64]:
    cuts: list[int] = []
    row, before = 0, None
    for outline in (outline for outline in outlines if outline.rows):
        goes_on = before is not None and outline.outer_ids is not None and before[1] == outline.outer_ids[0]
        cuts += [row] if row and not goes_on else []
        cuts += (row + cut for cut in outline.cuts)
        row, before = row + outline.rows, outline.outer_ids
    return np.array(cuts, np.int64)
