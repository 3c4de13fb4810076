"""Features, from any library, as a matrix or a frame."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _frames
from ._arrays import ELEMENT_TYPES, real_numbers
from ._library import Handle, lib
from .errors import ShapeError


class _Sparse(Protocol):
    def tocsr(self) -> Any: ...


class _ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> object: ...


class _ArrowArray(Protocol):
    def __arrow_c_array__(self) -> tuple[object, object]: ...


class Stored:
    """A matrix that the engine holds."""

    _handle: Handle


Data: TypeAlias = "ArrayLike | Stored | _Sparse | _ArrowStream | _ArrowArray | Mapping[str, Any] | Features"
"""An array, a sparse matrix, a data frame of pandas or Polars, an Arrow table or stream, or a dict of columns."""


@dataclass(frozen=True)
class Features:
    """A FerroMatrix or a FerroFrame that views the user's data."""

    handle: Handle

    @classmethod
    def of(cls, x: Data, needed: Callable[[], Sequence[str] | None] = lambda: None) -> "Features":
        """A frame may lack the columns whose names are not `needed`."""
        if isinstance(x, Features):
            return x
        return cls(_frames.frame_of(x, needed()) if _frames.is_frame(x) else matrix_of(x))

    @property
    def is_frame(self) -> bool:
        return self.handle.kind == "FerroFrame"

    @property
    def rows(self) -> int:
        return (lib.ferro_frame_rows if self.is_frame else lib.ferro_matrix_rows).count(self.handle)

    @property
    def cols(self) -> int:
        return (lib.ferro_frame_cols if self.is_frame else lib.ferro_matrix_cols).count(self.handle)

    def names(self) -> list[str] | None:
        return _frames.column_names(self.handle) if self.is_frame else None


def matrix_of(x: Any) -> Handle:
    """A view of an array or of a sparse matrix."""
    if isinstance(x, Stored):
        return x._handle
    if _frames.is_scipy(x):
        _check_dimensions(x.shape)
        return _csr_view(x.tocsr())
    array = real_numbers(x, "x")
    _check_dimensions(array.shape)
    return dense_view(array)


def dense_view(array: NDArray[Any]) -> Handle:
    """`array` has two dimensions, and comes from `real_numbers`."""
    strides = (stride // array.itemsize for stride in array.strides)
    matrix = lib.ferro_matrix_dense_view.create(array, ELEMENT_TYPES[array.dtype], *array.shape, *strides)
    matrix.borrowed.append(array)
    return matrix


def stored_values(matrix: Handle, dtype: np.dtype[Any]) -> NDArray[Any]:
    """A copy of the numbers in the entries of `matrix`, as float32 or float64."""
    out = np.empty(lib.ferro_matrix_nnz.count(matrix) * lib.ferro_matrix_components.count(matrix), dtype)
    lib.ferro_matrix_values(matrix, ELEMENT_TYPES[dtype], out, out.size, None)
    return out


def _csr_view(x: Any) -> Handle:
    index_type = np.promote_types(x.indptr.dtype, x.indices.dtype)
    offsets, indices = (np.require(it, index_type, ["C", "A"]) for it in (x.indptr, x.indices))
    values = np.ascontiguousarray(real_numbers(x.data, "x"))
    rows, cols = x.shape
    if len(offsets) != rows + 1:
        raise ShapeError(f"the sparse matrix has {len(offsets)} offsets for {rows} rows")
    # SciPy may keep spare room after the entries.
    entries = min(int(offsets[-1]), len(indices), len(values))
    types = ELEMENT_TYPES[index_type], ELEMENT_TYPES[values.dtype]
    matrix = lib.ferro_matrix_csr_view.create(offsets, indices, types[0], values, types[1], rows, cols, entries)
    matrix.borrowed += [offsets, indices, values]
    return matrix


def _check_dimensions(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        hint = " Reshape your data with reshape(-1, 1) for one feature, or reshape(1, -1) for one row."
        raise ShapeError(f"`x` must be rows by features, but has the shape {shape}.{hint if len(shape) == 1 else ''}")
