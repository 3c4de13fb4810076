"""Rows that come in batches, as the callback through which the library reads them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _border
from ._arrays import floats, whole_numbers
from ._header import named_type
from ._inputs import Data, Features
from .errors import ArgumentError, DataError, ShapeError


@dataclass(frozen=True, eq=False)
class Batch:
    """Some rows, with the fields that a `Dataset` takes. Every batch has the same columns and the same fields.

    Query ids are whole numbers from 0. A query's rows must follow each other, but may lie in several batches.
    """

    x: Data
    labels: ArrayLike | None = None
    _: KW_ONLY
    label_bounds: tuple[ArrayLike, ArrayLike] | None = None
    weights: ArrayLike | None = None
    base_scores: ArrayLike | None = None
    query_ids: ArrayLike | None = None
    positions: ArrayLike | None = None


BatchLike: TypeAlias = "Batch | tuple[Data, ArrayLike] | Data"
Batches: TypeAlias = "Callable[[], Iterable[BatchLike]] | Iterable[BatchLike]"


class Reader:
    """Goes through the batches as often as the library asks. A frame may lack the columns that are not `needed`."""

    def __init__(self, batches: Batches, needed: Sequence[str] | None) -> None:
        if isinstance(batches, Iterator):
            raise TypeError("the batches are read several times: give a function that starts the iterator, or a list")
        self._batches, self._needed = batches, needed
        self._held: object = None
        # The first batch decides which call to make, and is then put back.
        self._rest = self._start()
        self._is_rewound = True
        first = next(self._rest, None)
        self.is_frame = first is not None and first[0].is_frame
        self.names = first[0].names() if first else None
        self._rest = chain(iter([first] if first else []), self._rest)

    def callback(self) -> Any:
        return _border.callback(named_type("FerroNextBatch"), self._fill)

    def _start(self) -> Iterator[tuple[Features, Batch]]:
        for item in self._batches() if callable(self._batches) else self._batches:
            batch = item if isinstance(item, Batch) else Batch(*item) if isinstance(item, tuple) else Batch(item)
            yield Features.of(batch.x, lambda: self._needed), batch

    def _fill(self, index: int, address: int, _: None) -> None:
        if index == 0 and not self._is_rewound:
            self._rest = self._start()
        self._held, self._is_rewound = None, False
        if (following := next(self._rest, None)) is None:
            return
        (features, batch), out = following, named_type("FerroBatch").from_address(address)
        if features.is_frame != self.is_frame:
            raise DataError(f"of the batches 0 and {index}, only one is a data frame")
        try:
            fields = _fields(batch, features.rows) if features.rows else {}
        except Exception as error:
            error.add_note(f"In batch {index}.")
            raise
        setattr(out, "frame" if self.is_frame else "x", features.handle.address)
        for name, values in fields.items():
            setattr(out, name, values.ctypes.data)
            setattr(out, f"{name}_len", values.size)
        self._held = features, fields


def _fields(batch: Batch, rows: int) -> dict[str, NDArray[Any]]:
    fields = {}
    if batch.labels is not None and batch.label_bounds is not None:
        raise ArgumentError("give `labels` or `label_bounds`, not both")
    if batch.labels is not None:
        fields["labels"] = floats(batch.labels, "labels", np.float32, rows)
    if batch.label_bounds is not None:
        lower, upper = (floats(bounds, "label_bounds", np.float32, rows) for bounds in batch.label_bounds)
        # Labels are finite, so the largest stands for infinity.
        fields["labels"] = np.column_stack([lower, np.minimum(upper, np.finfo(np.float32).max)])
    if batch.base_scores is not None:
        fields["base_scores"] = floats(batch.base_scores, "base_scores", np.float64, rows)
    if batch.weights is not None:
        fields["weights"] = floats(batch.weights, "weights", np.float32)
    if batch.query_ids is not None:
        if (dtype := np.asarray(batch.query_ids).dtype).kind not in "iu":
            raise DataError(f"in batches, `query_ids` must be of an integer type, not {dtype}")
        fields["query_ids"] = whole_numbers(batch.query_ids, "query_ids", np.uint64)
    if batch.positions is not None:
        fields["positions"] = whole_numbers(batch.positions, "positions", np.uint32)
    for name, values in fields.items():
        if len(values) != rows:
            raise ShapeError(f"`{name}` has {len(values)} rows, but the data has {rows}")
    return fields
