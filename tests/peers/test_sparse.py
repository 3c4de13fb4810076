"""Matrices against SciPy, wherever the two are meant to agree."""

import ctypes as c
import itertools
import operator

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from ferro import TYPES, Handle, address, call, matrix, size

FORMATS = {"coo": 1, "csr": 2, "csc": 3}
DENSE, PER_ROW, PER_COLUMN = 5, 1, 2
SHAPE = (900, 700)
every_format = pytest.mark.parametrize("form", FORMATS)
both_types = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def random(seed, form, dtype=np.float64, shape=SHAPE, entries=150_000):
    """With duplicates, in no order within a line. The values are eighths, so sums are exact in any order."""
    rng = np.random.default_rng(seed)
    positions = [rng.integers(side, size=entries, dtype=np.int32) for side in shape]
    values = (rng.integers(1, 64, entries) / 8).astype(dtype)
    if form == "coo":
        return sp.coo_array((values, tuple(positions)), shape)
    axis = int(form == "csc")
    offsets = np.searchsorted(np.sort(positions[axis]), np.arange(shape[axis] + 1)).astype(np.int32)
    return getattr(sp, f"{form}_array")((values, positions[1 - axis], offsets), shape)


def ours(x):
    first, second = x.coords if x.format == "coo" else (x.indptr, x.indices)
    positions = address(first), size(len(first)), address(second), size(len(second)), TYPES[first.dtype.name]
    values = address(x.data), TYPES[x.dtype.name], size(x.nnz), size(1)
    return Handle(f"matrix_from_{x.format}", *positions, *values, (size * 2)(*x.shape))


def derive(name, *arguments):
    return Handle(f"matrix_{name}", *arguments, b"threads=2")


def array(name, x, dtype, *arguments):
    length = size()
    call(f"matrix_{name}", x, *arguments, None, size(0), c.byref(length))
    out = np.empty(length.value, dtype)
    call(f"matrix_{name}", x, *arguments, address(out), length, None)
    return out


def theirs(x):
    shape = size(), size()
    for name, side in zip(("rows", "cols"), shape, strict=True):
        call(f"matrix_{name}", x, c.byref(side))
    positions = tuple(array(f"{name}_indices", x, np.int64) for name in ("row", "col"))
    return sp.coo_array((array("values", x, np.float64, TYPES["float64"]), positions), [side.value for side in shape])


def assert_same(found, expected, rtol=0.0):
    """The same pattern, without duplicates on our side, and the same values."""
    found, expected = theirs(found), sp.csr_array(expected, copy=True)
    expected.sum_duplicates()
    assert (found.shape, found.nnz) == (expected.shape, expected.nnz)
    found = found.tocsr()
    assert np.array_equal(found.indptr, expected.indptr) and np.array_equal(found.indices, expected.indices)
    np.testing.assert_allclose(found.data, expected.data, rtol=rtol)


@every_format
@both_types
def test_conversions_give_the_same_arrays(form, dtype):
    x = random(1, form, dtype)
    for target, code in FORMATS.items():
        found, expected = derive("coalesce", derive("convert", ours(x), code)), x.copy().asformat(target)
        expected.sum_duplicates()
        assert np.array_equal(array("values", found, dtype, TYPES[x.dtype.name]), expected.data)
        assert np.array_equal(theirs(found).coords, expected.tocoo().coords)
    assert np.array_equal(theirs(derive("convert", ours(x), DENSE)).data, x.toarray().ravel())


@pytest.mark.parametrize(("left", "right"), list(itertools.product(FORMATS, repeat=2)))
@both_types
def test_elementwise_operations(left, right, dtype):
    a, b = random(1, left, dtype), random(2, right, dtype)
    for code, operation in enumerate((operator.add, operator.sub, operator.mul), 1):
        # SciPy drops the values that cancel.
        found = derive("prune", derive("elementwise", code, ours(a), None, ours(b), None))
        assert_same(found, operation(a.tocsr(), b.tocsr()))


@every_format
def test_a_power_takes_the_sum_of_duplicates(form):
    x = random(1, form)
    assert_same(derive("elementwise", 5, ours(x), None, None, c.byref(c.c_double(2.5))), x**2.5, rtol=1e-15)


@every_format
@both_types
@pytest.mark.parametrize("columns", [1, 7, 40])
def test_spmm_has_the_same_bits(form, dtype, columns):
    a, x = random(1, form, dtype), np.random.default_rng(2).standard_normal((SHAPE[1], columns)).astype(dtype)
    found, coalesced = theirs(derive("matmul", ours(a), matrix(x))).toarray(), a.tocsr(copy=True)
    coalesced.sum_duplicates()
    assert np.array_equal(found, coalesced @ x)


@every_format
def test_sparse_product_and_sddmm(form):
    a, b = random(1, form, entries=9_000), random(2, form, shape=SHAPE[::-1], entries=9_000)
    assert_same(derive("matmul", ours(a), ours(b)), a @ b)
    u, v = np.random.default_rng(3).random((SHAPE[0], 5)), np.random.default_rng(4).random((5, SHAPE[1]))
    assert_same(derive("sddmm", ours(a), matrix(u), matrix(v)), a * (u @ v), rtol=1e-12)


@every_format
def test_sums_and_normalisation(form):
    a = random(1, form, shape=(800, 800), entries=2_000)
    for per, axis in ((PER_ROW, 1), (PER_COLUMN, 0)):
        assert np.array_equal(theirs(derive("reduce", ours(a), 1, per)).data, a.sum(axis=axis))
    looped = a + sp.eye_array(800)
    inverse, root = (sp.diags_array(looped.sum(axis=1) ** power) for power in (-1.0, -0.5))
    assert_same(derive("normalise", ours(a), 1, 1), inverse @ looped, rtol=1e-12)
    assert_same(derive("normalise", ours(a), 2, 1), root @ looped @ root, rtol=1e-12)


@every_format
def test_stacking_and_selection(form):
    a, b = random(1, form), random(2, "coo")
    parts = ours(a), ours(b)
    handles = (c.c_void_p * 2)(*(part._as_parameter_ for part in parts))
    assert_same(derive("hstack", handles, size(2)), sp.hstack([a, b]))
    assert_same(derive("vstack", handles, size(2)), sp.vstack([a, b]))
    listed = np.random.default_rng(3).integers(min(SHAPE), size=20)
    assert_same(derive("select_rows", parts[0], address(listed), size(20)), a.tocsr()[listed])
    assert_same(derive("select_cols", parts[0], address(listed), size(20)), a.tocsr()[:, listed])
    assert_same(derive("slice_rows", parts[0], size(5), size(300)), a.tocsr()[5:300])
    assert_same(derive("slice_cols", parts[0], size(5), size(300)), a.tocsr()[:, 5:300])


@pytest.mark.parametrize("symmetry", ["general", "symmetric", "skew-symmetric"])
@pytest.mark.parametrize("kind", ["real", "integer", "pattern", "array"])
def test_each_reads_the_others_matrix_market_files(tmp_path, symmetry, kind):
    x, path = random(1, "coo", shape=(30, 30), entries=200).tocsr(), tmp_path / "x.mtx"
    x = {"general": x, "symmetric": x + x.T, "skew-symmetric": x - x.T}[symmetry]
    x = (8 * x).astype(np.int64) if kind == "integer" else x / 3
    scipy.io.mmwrite(
        path, x.toarray() if kind == "array" else x, "A title", kind.replace("array", "real"), None, symmetry
    )
    found, expected = Handle("matrix_read_market", bytes(path)), sp.coo_array(scipy.io.mmread(path, spmatrix=False))
    assert np.array_equal(theirs(found).toarray(), expected.toarray())
    call("matrix_write_market", found, bytes(path))
    assert np.array_equal(sp.coo_array(scipy.io.mmread(path, spmatrix=False)).toarray(), expected.toarray())
