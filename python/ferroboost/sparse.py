"""Sparse matrices, with the names that DGL's `dgl.sparse` gives them.

A matrix never changes, and holds a number or a vector for each entry, as float32 or float64. Duplicates mean their
sum, and a stored zero is an entry. Lists and NumPy arrays go in, and NumPy arrays come out. A dataset, a model and a
graph take these matrices as they are.
"""

from collections.abc import Sequence
from numbers import Real
from typing import Any, Literal, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._arrays import ELEMENT_TYPES, real_numbers, selection, whole_numbers
from ._frames import is_scipy
from ._header import CONSTANTS
from ._inputs import Stored, dense_view, stored_values
from ._library import FilePath, Function, Handle, lib
from .errors import ArgumentError, ShapeError

__all__ = [
    "SparseMatrix",
    "add",
    "diag",
    "div",
    "from_coo",
    "from_csc",
    "from_csr",
    "from_dense",
    "from_scipy",
    "hstack",
    "identity",
    "matmul",
    "mul",
    "neg",
    "power",
    "read_market",
    "reduce",
    "sddmm",
    "smax",
    "smean",
    "smin",
    "softmax",
    "spmatrix",
    "spmm",
    "sprod",
    "spspmm",
    "sub",
    "sum",
    "val_like",
    "vstack",
]

Array: TypeAlias = NDArray[np.floating[Any]]
Format: TypeAlias = Literal["coo", "csr", "csc", "diagonal"]
Reduction: TypeAlias = Literal["sum", "smin", "smax", "smean", "sprod"]
Shape: TypeAlias = tuple[int, int]
Operand: TypeAlias = "SparseMatrix | ArrayLike"

_FORMATS: dict[Format, int] = {name: CONSTANTS[name.upper()] for name in ("coo", "csr", "csc", "diagonal")}
_REDUCTIONS = {"sum": "SUM", "smin": "MIN", "smax": "MAX", "smean": "MEAN", "sprod": "PRODUCT"}
_DTYPES = {code: dtype for dtype, code in ELEMENT_TYPES.items()}


class SparseMatrix(Stored):
    """An m x n matrix. Make one with `from_coo`, `from_csr`, `from_csc` or `diag`.

    `+`, `-`, `*`, `/`, `**` and `@` are `add`, `sub`, `mul`, `div`, `power` and `matmul`.
    """

    # So that NumPy leaves `array * matrix` to the matrix.
    __array_ufunc__ = None

    def __init__(self, handle: Handle, has_vectors: bool = False) -> None:
        if not isinstance(handle, Handle):
            raise TypeError("a sparse matrix comes from from_coo, from_csr, from_csc or diag")
        self._handle = handle
        components = lib.ferro_matrix_components.count(handle)
        # To the engine, a vector of one is a number.
        self._entry_shape = (components,) if has_vectors or components != 1 else ()

    @property
    def shape(self) -> Shape:
        return lib.ferro_matrix_rows.count(self._handle), lib.ferro_matrix_cols.count(self._handle)

    @property
    def nnz(self) -> int:
        """The number of entries, with stored zeros and each duplicate."""
        return lib.ferro_matrix_nnz.count(self._handle)

    @property
    def dtype(self) -> np.dtype[Any]:
        return _DTYPES[lib.ferro_matrix_value_type.count(self._handle)]

    @property
    def format(self) -> Format:
        code = lib.ferro_matrix_format.count(self._handle)
        return next(name for name in _FORMATS if _FORMATS[name] == code)

    @property
    def val(self) -> Array:
        """A copy of the entries' values: nnz, or nnz x d."""
        return stored_values(self._handle, self.dtype).reshape(self.nnz, *self._entry_shape)

    @property
    def row(self) -> NDArray[np.int64]:
        """Each entry's row, in the order of `val`."""
        return lib.ferro_matrix_row_indices.collect(self._handle, length=self.nnz)

    @property
    def col(self) -> NDArray[np.int64]:
        """Each entry's column, in the order of `val`."""
        return lib.ferro_matrix_col_indices.collect(self._handle, length=self.nnz)

    @property
    def indptr(self) -> NDArray[np.int64]:
        """Where each row of a CSR matrix, or column of a CSC one, starts, and then where the last ends."""
        return lib.ferro_matrix_offsets.collect(self._handle)

    def coo(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        return self.row, self.col

    def indices(self) -> NDArray[np.int64]:
        """`row` above `col`."""
        return np.stack(self.coo())

    def is_diag(self) -> bool:
        return self.format == "diagonal"

    def has_duplicate(self) -> bool:
        return bool(lib.ferro_matrix_has_duplicates.ask(self._handle, None))

    def to_dense(self) -> Array:
        """m x n, or m x n x d, with zero where there is no entry."""
        return self._array(lib.ferro_matrix_convert.create(self._handle, CONSTANTS["DENSE"], None))

    def to_scipy(self) -> Any:
        """A `scipy.sparse.coo_array` of the same entries."""
        from scipy.sparse import coo_array

        if self._entry_shape:
            raise TypeError("SciPy's entries can't be vectors")
        return coo_array((self.val, self.coo()), shape=self.shape)

    def write_market(self, path: FilePath) -> None:
        """Writes a Matrix Market file, atomically."""
        lib.ferro_matrix_write_market(self._handle, path)

    def convert(self, format: Format) -> "SparseMatrix":
        """The same matrix in `format`, coalesced if that is another."""
        return self._derive(lib.ferro_matrix_convert, _choice(_FORMATS, format, "format"), None)

    def astype(self, dtype: DTypeLike) -> "SparseMatrix":
        return self._derive(lib.ferro_matrix_cast, _value_type(dtype))

    def coalesce(self) -> "SparseMatrix":
        """With duplicates added up, and entries sorted."""
        return self._derive(lib.ferro_matrix_coalesce, None)

    def prune(self) -> "SparseMatrix":
        """Without stored zeros."""
        return self._derive(lib.ferro_matrix_prune, None)

    def transpose(self) -> "SparseMatrix":
        return self._derive(lib.ferro_matrix_transpose)

    t = transpose

    @property
    def T(self) -> "SparseMatrix":
        return self.transpose()

    def index_select(self, dim: int, index: ArrayLike) -> "SparseMatrix":
        """The listed rows (`dim` 0) or columns (1), in that order and with any repeats, or those of a mask."""
        select = _choice({0: lib.ferro_matrix_select_rows, 1: lib.ferro_matrix_select_cols}, dim, "dim")
        listed = selection(index, "index", np.int64, self.shape[dim])
        return self._derive(select, listed, len(listed), None)

    def range_select(self, dim: int, index: slice) -> "SparseMatrix":
        """A slice of the rows (`dim` 0) or columns (1)."""
        select = _choice({0: lib.ferro_matrix_slice_rows, 1: lib.ferro_matrix_slice_cols}, dim, "dim")
        chosen = range(self.shape[dim])[index]
        if chosen.step != 1:
            return self.index_select(dim, chosen)
        return self._derive(select, chosen.start, chosen.start + len(chosen), None)

    def softmax(self, dim: int = 1) -> "SparseMatrix":
        """Over the entries of each row (`dim` 1) or column (0)."""
        return self._derive(lib.ferro_matrix_softmax, _per(dim), None)

    def normalise(self, how: Literal["rows", "symmetric"] = "rows", *, add_identity: bool = False) -> "SparseMatrix":
        """With D the diagonal of row sums, D⁻¹A or D^-½ A D^-½; of A + I under `add_identity`."""
        kinds = {kind: CONSTANTS[f"NORMALISE_{kind.upper()}"] for kind in ("rows", "symmetric")}
        return self._derive(lib.ferro_matrix_normalise, _choice(kinds, how, "how"), add_identity, None)

    def reduce(self, dim: int | None = None, rtype: Reduction = "sum") -> Array:
        """Of the entries of each column (`dim` 0), of each row (1) or of all; 0 where there are none."""
        reduction = CONSTANTS[_choice(_REDUCTIONS, rtype, "rtype")]
        reduced = self._array(lib.ferro_matrix_reduce.create(self._handle, reduction, _per(dim), None))
        return reduced.reshape(self._entry_shape) if dim is None else reduced.squeeze(dim)

    def sum(self, dim: int | None = None) -> Array:
        return self.reduce(dim, "sum")

    def smin(self, dim: int | None = None) -> Array:
        return self.reduce(dim, "smin")

    def smax(self, dim: int | None = None) -> Array:
        return self.reduce(dim, "smax")

    def smean(self, dim: int | None = None) -> Array:
        return self.reduce(dim, "smean")

    def sprod(self, dim: int | None = None) -> Array:
        return self.reduce(dim, "sprod")

    def __neg__(self) -> "SparseMatrix":
        return self._derive(lib.ferro_matrix_negate, None)

    def __abs__(self) -> "SparseMatrix":
        return self._derive(lib.ferro_matrix_abs, None)

    @overload
    def __add__(self, other: "SparseMatrix") -> "SparseMatrix": ...
    @overload
    def __add__(self, other: ArrayLike) -> Array: ...
    def __add__(self, other: Operand) -> "SparseMatrix | Array":
        return add(self, other)

    def __radd__(self, other: ArrayLike) -> Array:
        return add(other, self)

    @overload
    def __sub__(self, other: "SparseMatrix") -> "SparseMatrix": ...
    @overload
    def __sub__(self, other: ArrayLike) -> Array: ...
    def __sub__(self, other: Operand) -> "SparseMatrix | Array":
        return sub(self, other)

    def __rsub__(self, other: ArrayLike) -> Array:
        return sub(other, self)

    def __mul__(self, other: Operand) -> "SparseMatrix":
        return mul(self, other)

    def __rmul__(self, other: ArrayLike) -> "SparseMatrix":
        return mul(other, self)

    def __truediv__(self, other: Operand) -> "SparseMatrix":
        return div(self, other)

    def __rtruediv__(self, other: ArrayLike) -> "SparseMatrix | Array":
        return div(other, self)

    def __pow__(self, other: ArrayLike) -> "SparseMatrix":
        return power(self, other)

    @overload
    def __matmul__(self, other: "SparseMatrix") -> "SparseMatrix": ...
    @overload
    def __matmul__(self, other: ArrayLike) -> Array: ...
    def __matmul__(self, other: Operand) -> "SparseMatrix | Array":
        return matmul(self, other)

    def __rmatmul__(self, other: ArrayLike) -> Array:
        return matmul(other, self)

    def __repr__(self) -> str:
        vectors = f" in vectors of {self._entry_shape[0]}" if self._entry_shape else ""
        return (
            f"<SparseMatrix {self.shape[0]} x {self.shape[1]}, {self.format}, {self.nnz} {self.dtype} entries{vectors}>"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        match self.format:
            case "coo":
                return from_coo, (self.row, self.col, self.val, self.shape)
            case "csr":
                return from_csr, (self.indptr, self.col, self.val, self.shape)
            case "csc":
                return from_csc, (self.indptr, self.row, self.val, self.shape)
            case "diagonal":
                return diag, (self.val, self.shape)

    def _derive(self, function: Function, *arguments: Any) -> "SparseMatrix":
        return SparseMatrix(function.create(self._handle, *arguments), bool(self._entry_shape))

    def _array(self, dense: Handle) -> Array:
        shape = lib.ferro_matrix_rows.count(dense), lib.ferro_matrix_cols.count(dense)
        return stored_values(dense, self.dtype).reshape(*shape, *self._entry_shape)

    def _result(self, handle: Handle) -> Any:
        is_dense = lib.ferro_matrix_format.count(handle) == CONSTANTS["DENSE"]
        return self._array(handle) if is_dense else SparseMatrix(handle, bool(self._entry_shape))

    def _operand(self, other: Operand, vector_axis: int | None = None) -> Handle:
        """Lists take this matrix's type. Where a `vector_axis` is given, one dimension may be left out there."""
        if isinstance(other, SparseMatrix):
            return other._handle
        array = _numbers(other, "the operand").astype(self.dtype) if isinstance(other, list | tuple) else other
        array = _numbers(array, "the operand")
        return _dense(np.expand_dims(array, vector_axis) if array.ndim == 1 and vector_axis is not None else array)


def from_coo(row: ArrayLike, col: ArrayLike, val: ArrayLike | None = None, shape: Shape | None = None) -> SparseMatrix:
    """From each entry's row and column, in any order. Values default to ones, and the shape to the least that fits."""
    return _from_indices(lib.ferro_matrix_from_coo, {"row": row, "col": col}, val, shape)


def from_csr(
    indptr: ArrayLike, indices: ArrayLike, val: ArrayLike | None = None, shape: Shape | None = None
) -> SparseMatrix:
    """Like `from_coo`. Row i has the columns `indices[indptr[i]:indptr[i + 1]]`."""
    return _from_indices(lib.ferro_matrix_from_csr, {"indptr": indptr, "indices": indices}, val, shape)


def from_csc(
    indptr: ArrayLike, indices: ArrayLike, val: ArrayLike | None = None, shape: Shape | None = None
) -> SparseMatrix:
    """Like `from_coo`. Column j has the rows `indices[indptr[j]:indptr[j + 1]]`."""
    return _from_indices(lib.ferro_matrix_from_csc, {"indptr": indptr, "indices": indices}, val, shape)


def spmatrix(indices: ArrayLike, val: ArrayLike | None = None, shape: Shape | None = None) -> SparseMatrix:
    """Like `from_coo`, with the rows above the columns."""
    both = np.asarray(indices)
    if both.ndim != 2 or len(both) != 2:
        raise ShapeError(f"`indices` must be 2 x nnz, but has the shape {both.shape}")
    return from_coo(both[0], both[1], val, shape)


def diag(val: ArrayLike, shape: Shape | None = None) -> SparseMatrix:
    """A diagonal matrix of min(m, n) values, square unless `shape` is given."""
    values = _entries(val)
    return SparseMatrix(lib.ferro_matrix_from_diagonal.create(*_listed(values), _shape(shape)), values.ndim == 2)


def identity(shape: Shape, d: int | None = None, dtype: DTypeLike = np.float64) -> SparseMatrix:
    """A diagonal of ones, or of vectors of `d` ones."""
    return SparseMatrix(
        lib.ferro_matrix_identity.create(*shape, _value_type(dtype), 1 if d is None else d), d is not None
    )


def val_like(mat: SparseMatrix, val: ArrayLike) -> SparseMatrix:
    """The pattern of `mat`, with other values."""
    values = _entries(val)
    return SparseMatrix(lib.ferro_matrix_with_values.create(mat._handle, *_listed(values)), values.ndim == 2)


def from_dense(values: ArrayLike, format: Format = "coo") -> SparseMatrix:
    """The non-zeros of an m x n, or m x n x d, array."""
    array = _numbers(values, "values")
    handle = lib.ferro_matrix_convert.create(_dense(array), _choice(_FORMATS, format, "format"), None)
    return SparseMatrix(handle, array.ndim == 3)


def from_scipy(matrix: Any) -> SparseMatrix:
    """A copy of a SciPy sparse array or matrix: CSR or CSC as it is, and COO otherwise."""
    if not is_scipy(matrix):
        raise TypeError(f"{type(matrix).__name__} is not one of SciPy's sparse types")
    if matrix.format in ("csr", "csc"):
        make, entries = from_csr if matrix.format == "csr" else from_csc, slice(matrix.nnz)
        return make(matrix.indptr, matrix.indices[entries], matrix.data[entries], matrix.shape)
    matrix = matrix.tocoo()
    return from_coo(matrix.row, matrix.col, matrix.data, matrix.shape)


def read_market(path: FilePath) -> SparseMatrix:
    """Reads a Matrix Market file. Of one that lists every position, the non-zeros."""
    handle = lib.ferro_matrix_read_market.create(path)
    if lib.ferro_matrix_format.count(handle) == CONSTANTS["DENSE"]:
        handle = lib.ferro_matrix_convert.create(handle, _FORMATS["coo"], None)
    return SparseMatrix(handle)


@overload
def add(A: SparseMatrix, B: SparseMatrix) -> SparseMatrix: ...
@overload
def add(A: SparseMatrix, B: ArrayLike) -> Array: ...
@overload
def add(A: ArrayLike, B: SparseMatrix) -> Array: ...
def add(A: Operand, B: Operand) -> Any:
    """On the union of the patterns, or dense if either is. A number is a `TypeError`."""
    return _elementwise("ADD", A, B)


@overload
def sub(A: SparseMatrix, B: SparseMatrix) -> SparseMatrix: ...
@overload
def sub(A: SparseMatrix, B: ArrayLike) -> Array: ...
@overload
def sub(A: ArrayLike, B: SparseMatrix) -> Array: ...
def sub(A: Operand, B: Operand) -> Any:
    """Like `add`. Values that cancel stay stored."""
    return _elementwise("SUB", A, B)


def mul(A: Operand, B: Operand) -> SparseMatrix:
    """On the intersection of the patterns. Either may be a number or a dense array."""
    product: SparseMatrix = _elementwise("MUL", A, B)
    return product


@overload
def div(A: SparseMatrix, B: Operand) -> SparseMatrix: ...
@overload
def div(A: ArrayLike, B: SparseMatrix) -> SparseMatrix | Array: ...
def div(A: Operand, B: Operand) -> Any:
    """On the pattern of A, which a sparse B must share. B may be a number or a dense array."""
    return _elementwise("DIV", A, B)


def power(A: SparseMatrix, scalar: ArrayLike) -> SparseMatrix:
    """Each entry to the power of a number."""
    result: SparseMatrix = _elementwise("POWER", A, scalar)
    return result


def neg(A: SparseMatrix) -> SparseMatrix:
    return -A


@overload
def matmul(A: SparseMatrix, B: SparseMatrix) -> SparseMatrix: ...
@overload
def matmul(A: SparseMatrix, B: ArrayLike) -> Array: ...
@overload
def matmul(A: ArrayLike, B: SparseMatrix) -> Array: ...
def matmul(A: Operand, B: Operand) -> Any:
    """The matrix product, which is dense if either is. Vector values pair with an n x k x d array."""
    sparse = _sparse_among(A, B)
    product = sparse._result(lib.ferro_matrix_matmul.create(sparse._operand(A, 0), sparse._operand(B, 1), None))
    dense, axis = (B, 1) if sparse is A else (A, 0)
    return product.squeeze(axis) if not isinstance(dense, SparseMatrix) and np.ndim(dense) == 1 else product


def spmm(A: SparseMatrix, X: ArrayLike) -> Array:
    return matmul(A, X)


def spspmm(A: SparseMatrix, B: SparseMatrix) -> SparseMatrix:
    return matmul(A, B)


def sddmm(A: SparseMatrix, X1: ArrayLike, X2: ArrayLike) -> SparseMatrix:
    """A times (X1 @ X2), entry by entry, for X1 of m x k and X2 of k x n."""
    return A._derive(lib.ferro_matrix_sddmm, A._operand(X1, 1), A._operand(X2, 0), None)


def hstack(matrices: Sequence[SparseMatrix]) -> SparseMatrix:
    """Side by side, as CSR."""
    return _stack(lib.ferro_matrix_hstack, matrices)


def vstack(matrices: Sequence[SparseMatrix]) -> SparseMatrix:
    """One above the other, as CSR."""
    return _stack(lib.ferro_matrix_vstack, matrices)


softmax = SparseMatrix.softmax
reduce = SparseMatrix.reduce
sum = SparseMatrix.sum
smin = SparseMatrix.smin
smax = SparseMatrix.smax
smean = SparseMatrix.smean
sprod = SparseMatrix.sprod


def _elementwise(operation: str, left: Operand, right: Operand) -> Any:
    sparse, arguments = _sparse_among(left, right), []
    for operand in (left, right):
        is_number = isinstance(operand, Real | np.generic) or isinstance(operand, np.ndarray) and operand.ndim == 0
        scalar = _numbers(operand, "the operand").astype(np.float64) if is_number else None
        arguments += [None if is_number else sparse._operand(operand), scalar]
    return sparse._result(lib.ferro_matrix_elementwise.create(CONSTANTS[operation], *arguments, None))


def _stack(stack: Function, matrices: Sequence[SparseMatrix]) -> SparseMatrix:
    handles = [_sparse_among(matrix)._handle for matrix in matrices]
    return SparseMatrix(stack.create(handles, len(handles), None), any(matrix._entry_shape for matrix in matrices))


def _sparse_among(*operands: object) -> SparseMatrix:
    for operand in operands:
        if isinstance(operand, SparseMatrix):
            return operand
    raise TypeError(f"a SparseMatrix is needed, not {' and '.join(type(it).__name__ for it in operands)}")


def _from_indices(
    make: Function, lists: dict[str, ArrayLike], val: ArrayLike | None, shape: Shape | None
) -> SparseMatrix:
    first, second = (whole_numbers(values, name, np.int64) for name, values in lists.items())
    values = np.ones(len(second)) if val is None else _entries(val)
    # To the engine, no values at all would mean ones.
    if len(values) != len(second):
        raise ShapeError(f"there are {len(values)} values for {len(second)} entries")
    handle = make.create(first, len(first), second, len(second), CONSTANTS["I64"], *_listed(values), _shape(shape))
    return SparseMatrix(handle, values.ndim == 2)


def _numbers(values: Any, name: str) -> NDArray[Any]:
    array = np.asanyarray(values)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold real numbers, not {type(values).__name__} of {array.dtype}")
    return real_numbers(array, name)


def _entries(val: ArrayLike) -> NDArray[Any]:
    values = _numbers(val, "`val`")
    if values.ndim not in (1, 2):
        raise ShapeError(f"`val` must have a number or a vector for each entry, but has the shape {values.shape}")
    return values


def _listed(values: NDArray[Any], dimensions: int = 1) -> tuple[NDArray[Any], int, int, int]:
    """The arguments (values, type, values_len, components)."""
    components = values.shape[-1] if values.ndim > dimensions else 1
    return np.ascontiguousarray(values), ELEMENT_TYPES[values.dtype], values.size, components


def _dense(array: NDArray[Any]) -> Handle:
    if array.ndim not in (2, 3):
        raise ShapeError(f"a dense matrix is m x n or m x n x d, but this has the shape {array.shape}")
    return (
        dense_view(array)
        if array.ndim == 2
        else lib.ferro_matrix_from_dense.create(*_listed(array, 2), *array.shape[:2])
    )


def _shape(shape: Shape | None) -> NDArray[np.uintp] | None:
    if shape is not None and (len(shape) != 2 or min(shape) < 0):
        raise ShapeError(f"a matrix can't have the shape {shape}")
    return None if shape is None else whole_numbers(shape, "shape", np.uintp)


def _value_type(dtype: DTypeLike) -> int:
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise TypeError(f"values are float32 or float64, not {np.dtype(dtype)}")
    return ELEMENT_TYPES[np.dtype(dtype)]


def _per(dim: int | None) -> int:
    return CONSTANTS[_choice({0: "PER_COLUMN", 1: "PER_ROW", None: "PER_MATRIX"}, dim, "dim")]


def _choice(choices: dict[Any, Any], given: object, name: str) -> Any:
    if given not in choices:
        raise ArgumentError(f"`{name}` is {given!r}; it must be one of {list(choices)}")
    return choices[given]
