"""Between nested arrays and the engine's form of them: a list of matrices, with JSON that arranges it."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._arrays import real_numbers
from .._frames import is_frame, is_scipy
from .._header import CONSTANTS
from .._inputs import Stored, dense_view, matrix_of, stored_values
from .._library import Handle, lib
from ..errors import DataError, ShapeError
from ..sparse import SparseMatrix

Nested: TypeAlias = Any
"""A value, or lists and dicts of values."""


def to_matrix(value: Any) -> Handle:
    if isinstance(value, Stored) or is_scipy(value):
        return matrix_of(value)
    # Elsewhere a frame is matched by name, so taking its columns in order would misread it without a word.
    if is_frame(value) and np.shape(value)[1:] != (1,):
        raise TypeError("a graph takes columns in order, not by name; give an array, such as frame[names].to_numpy()")
    array = real_numbers(value, "value")
    if array.ndim > 2:
        raise ShapeError(f"a value is rows by columns, but this has the shape {array.shape}")
    return dense_view(array if array.ndim == 2 else array.reshape(-1, 1))


def to_array(dense: Handle) -> NDArray[np.float64]:
    shape = lib.ferro_matrix_rows.count(dense), lib.ferro_matrix_cols.count(dense)
    return stored_values(dense, np.dtype(np.float64)).reshape(shape)


def to_value(matrix: Handle | None) -> Any:
    if matrix is None:
        return None
    return to_array(matrix) if lib.ferro_matrix_format.count(matrix) == CONSTANTS["DENSE"] else SparseMatrix(matrix)


def to_flags(mask: ArrayLike) -> NDArray[np.uint8]:
    flags = np.asarray(mask)
    if flags.ndim != 1 or not flags.size:
        raise ShapeError(f"a mask can't have the shape {flags.shape}")
    if not np.isin(flags, (0, 1)).all():
        raise DataError("a mask holds True or False for each row, not the numbers of rows")
    return np.ascontiguousarray(flags, np.uint8)


def flatten(nested: Nested, convert: Callable[[Any], Handle], like: Any = ...) -> tuple[str, list[Handle], int]:
    """The arguments (nesting, leaves, len). A list of numbers is a leaf, unless `like` has a list in its place."""
    leaves: list[Handle] = []

    def visit(value: Any, like: Any) -> Any:
        if value is None:
            return None
        if isinstance(value, Mapping) and not is_scipy(value):
            if not all(isinstance(name, str) for name in value):
                raise TypeError(f"the names of fields must be text, but these are {list(value)}")
            return {name: visit(it, like.get(name) if isinstance(like, dict) else like) for name, it in value.items()}
        if isinstance(value, list | tuple) and (like is ... or isinstance(like, list)):
            likes = [...] * len(value) if like is ... else like + [None] * len(value)
            return [visit(*pair) for pair in zip(value, likes, strict=False)]
        leaves.append(convert(value))
        return len(leaves) - 1

    return json.dumps(visit(nested, like)), leaves, len(leaves)


def rebuild(nesting: Any, leaves: Sequence[Handle | None]) -> Nested:
    if isinstance(nesting, dict):
        return {name: rebuild(part, leaves) for name, part in nesting.items()}
    return [rebuild(part, leaves) for part in nesting] if isinstance(nesting, list) else to_value(leaves[nesting])
