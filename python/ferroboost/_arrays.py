"""NumPy arrays in the forms that the library reads."""

import ctypes
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._header import CONSTANTS
from .errors import DataError, ShapeError

ELEMENT_TYPES = {
    np.dtype(f"{kind}{bits // 8}"): CONSTANTS[f"{kind.upper()}{bits}"]
    for kind, sizes in {"f": (32, 64), "i": (8, 16, 32, 64), "u": (8, 16, 32, 64)}.items()
    for bits in sizes
}


def real_numbers(values: ArrayLike, name: str) -> NDArray[Any]:
    """`values` in one of the ELEMENT_TYPES, copied only if they are not. None and masked values become NaN."""
    array = np.asanyarray(values)
    kind = array.dtype.kind
    if kind == "c":
        raise DataError(f"Complex data not supported: `{name}` must hold real numbers")
    hint = "; a data frame can hold text and dates" if name == "x" and array.ndim == 2 else ""
    if kind not in "biufO":
        raise DataError(f"`{name}` must hold numbers, not {array.dtype}{hint}")
    if kind == "O":
        try:
            array = array.astype(np.float64)
        except (TypeError, ValueError) as cause:
            error = TypeError if isinstance(cause, TypeError) else DataError
            raise error(f"`{name}`, of type {type(values).__name__}, must hold numbers: {cause}{hint}") from None
    if isinstance(array, np.ma.MaskedArray):
        array = np.ma.filled(array.astype(np.float64), np.nan)
    array = np.asarray(array)
    if array.dtype == np.bool_:
        return array.view(np.uint8)
    if array.dtype not in ELEMENT_TYPES:
        return array.astype(np.float64)
    is_viewable = array.flags.aligned and not any(stride % array.itemsize for stride in array.strides)
    return array if is_viewable else array.copy()


def floats(values: ArrayLike, name: str, dtype: DTypeLike, rows: int | None = None) -> NDArray[Any]:
    """One list of numbers or, given `rows`, one or several for each row."""
    array = real_numbers(values, name)
    if not 1 <= array.ndim <= (1 if rows is None else 2):
        raise ShapeError(f"`{name}` can't have the shape {array.shape}")
    if rows is not None and len(array) != rows:
        raise ShapeError(f"`{name}` has {len(array)} rows, but the data has {rows}")
    # The engine names the row of a value that became infinite.
    with np.errstate(over="ignore"):
        return np.ascontiguousarray(array, dtype)


def whole_numbers(values: ArrayLike, name: str, dtype: DTypeLike) -> NDArray[Any]:
    """One list of numbers, each of which `dtype` holds exactly."""
    array = real_numbers(values, name)
    if array.ndim != 1:
        raise ShapeError(f"`{name}` can't have the shape {array.shape}")
    with np.errstate(invalid="ignore"):
        whole = np.ascontiguousarray(array, dtype)
    if whole is not array and (changed := np.flatnonzero(whole != array)).size:
        limits = np.iinfo(whole.dtype)
        cause = f"it must be a whole number from {limits.min} to {limits.max}"
        raise DataError(f"element {changed[0]} of `{name}` is {array[changed[0]]}; {cause}")
    return whole


def selection(chosen: ArrayLike, name: str, dtype: DTypeLike, count: int) -> NDArray[Any]:
    """The places, among `count`, that are listed or that a mask selects."""
    array = np.asanyarray(chosen)
    if array.dtype == np.bool_:
        if array.shape != (count,):
            raise ShapeError(f"`{name}` is a mask of the shape {array.shape}, but there are {count} to choose from")
        array = np.flatnonzero(array)
    return whole_numbers(array, name, dtype)


def is_missing(value: object) -> bool:
    """None, or what is not equal to itself: NaN, NaT and pandas' NA."""
    return value is None or not isinstance(same := value == value, bool | np.bool_) or not same  # noqa: PLR0124


def are_query_numbers(ids: NDArray[Any]) -> bool:
    return ids.dtype.kind in "iu" and not (ids.size and ids.min() < 0)


def query_numbers(ids: ArrayLike) -> NDArray[np.uint64]:
    """Whole numbers from 0 are themselves. Other ids, such as text, are numbered in their order."""
    array = np.asarray(ids)
    if array.ndim != 1:
        raise ShapeError(f"`query_ids` can't have the shape {array.shape}")
    if not are_query_numbers(array):
        distinct = set(array.tolist()) if array.dtype == object else np.unique(array).tolist()
        if any(map(is_missing, distinct)):
            raise DataError(f"the query id of row {[*map(is_missing, array.tolist())].index(True)} is missing")
        array = np.unique(array, return_inverse=True)[1]
    return whole_numbers(array, "query_ids", np.uint64)


def per_row(values: NDArray[Any], rows: int) -> NDArray[Any]:
    """One value a row, or else rows by values."""
    return values.reshape(rows) if values.size == rows else values.reshape(rows, -1)


def array_at(address: int | None, dtype: DTypeLike, shape: tuple[int, ...]) -> NDArray[Any]:
    """A view of the library's memory, which must not reach the user."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory: Any = (ctypes.c_char * size).from_address(address or 0) if size else bytearray()
    return np.frombuffer(memory, np.dtype(dtype)).reshape(shape)
