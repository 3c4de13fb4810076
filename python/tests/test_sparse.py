"""Sparse matrices against dense arithmetic in NumPy."""

import operator
import pickle

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from support import trained

import ferroboost as fb
from ferroboost import sparse

FORMATS = ["coo", "csr", "csc"]
SPELLINGS = {
    "add": (operator.add, sparse.add),
    "sub": (operator.sub, sparse.sub),
    "mul": (operator.mul, sparse.mul),
    "div": (operator.truediv, sparse.div),
    "power": (operator.pow, sparse.power),
}
SCALARS = [2, 2.5, np.array(2), np.array(2.5), np.float32(2.5)]
D, E = sparse.diag([1, 2, 3], shape=(3, 4)), sparse.diag([10, 11, 12], shape=(3, 4))


def make_a(format, val=None):
    """Stores (1, 0), (0, 3) and (2, 2)."""
    indices = {"coo": ([1, 0, 2], [0, 3, 2]), "csr": ([0, 1, 2, 3], [3, 0, 2]), "csc": ([0, 1, 1, 2, 3], [1, 2, 0])}
    return getattr(sparse, f"from_{format}")(*indices[format], val)


def make_b(format, val=None):
    """Stores (1, 0) and (0, 2)."""
    indices = {"coo": ([1, 0], [0, 2]), "csr": ([0, 1, 2, 2], [2, 0]), "csc": ([0, 1, 1, 2, 2], [1, 0])}
    return getattr(sparse, f"from_{format}")(*indices[format], val, shape=(3, 4))


@pytest.fixture(params=[(), (1,), (2,)], ids=["scalars", "vectors of 1", "vectors of 2"])
def draw(request, rng):
    return lambda *shape: rng.normal(size=(*shape, *request.param))


def close(actual, expected):
    found = actual.to_dense() if isinstance(actual, sparse.SparseMatrix) else actual
    assert isinstance(found, np.ndarray) and found.shape == np.shape(expected)
    assert_allclose(found, expected, rtol=1e-5, atol=1e-8)


@pytest.mark.parametrize("format", FORMATS)
def test_a_matrix_holds_what_it_was_given(format, draw):
    a = make_a(format, values := draw(3))
    assert (a.shape, a.nnz, a.format, a.dtype) == ((3, 4), 3, format, np.float64)
    assert_array_equal(a.val, values, strict=True)
    assert set(zip(*a.coo(), strict=True)) == {(1, 0), (0, 3), (2, 2)}
    expected = np.zeros((3, 4, *values.shape[1:]))
    expected[a.row, a.col] = values
    close(a, expected)
    close(a.T, expected.swapaxes(0, 1))
    close(sparse.from_dense(expected), expected)
    close(sparse.val_like(a, 2 * values), 2 * expected)
    for other in FORMATS:
        copy = pickle.loads(pickle.dumps(a.convert(other)))
        assert copy.format == other
        close(copy, expected)


def test_defaults_and_edges():
    assert make_a("csr").val.tolist() == [1, 1, 1] and D.dtype == np.float64
    assert sparse.diag(np.float32([1, 2])).to_dense().dtype == np.float32 and sparse.diag([1, 2]).shape == (2, 2)
    assert sparse.from_coo([], [], shape=(0, 3)).to_dense().shape == (0, 3)
    close(sparse.identity((2, 3)), np.eye(2, 3))
    close(pickle.loads(pickle.dumps(D)), np.eye(3, 4) * [1, 2, 3, 0])
    twice = sparse.spmatrix([[0, 1, 0], [1, 0, 1]], [1, 0, 2])
    assert twice.has_duplicate() and twice.coalesce().val.tolist() == [3, 0] and twice.prune().nnz == 1
    close(twice**2, [[0, 9], [0, 0]])


@pytest.mark.parametrize(
    ("make", "error"),
    [
        (lambda: sparse.from_coo([3], [0], shape=(3, 4)), fb.ShapeError),
        (lambda: sparse.from_coo([0, 1], [0]), fb.ShapeError),
        (lambda: sparse.from_coo([0], [0], []), fb.ShapeError),
        (lambda: sparse.from_coo([], []), fb.ShapeError),
        (lambda: sparse.from_coo([0], [0], shape=(-1, 4)), fb.ShapeError),
        (lambda: sparse.diag([1, 2], shape=(3, 4)), fb.ShapeError),
        (lambda: sparse.from_coo([-1], [0]), fb.DataError),
        (lambda: sparse.from_coo([0.5], [0]), fb.DataError),
        (lambda: sparse.from_csr([0, 2, 1], [0]), fb.DataError),
        (lambda: sparse.diag(["a"]), TypeError),
        (lambda: make_a("coo").convert("diagonal"), fb.PatternError),
        (lambda: D + sparse.diag([1, 2, 3]), fb.ShapeError),
        (lambda: D + sparse.diag(np.ones((3, 2)), (3, 4)), fb.ShapeError),
        (lambda: D + D.astype(np.float32), TypeError),
        (lambda: D * "2", TypeError),
        (lambda: D * 2j, TypeError),
        (lambda: D * None, TypeError),
        (lambda: sparse.add(1, 2), TypeError),
        (lambda: D @ np.ones(3), fb.ShapeError),
        (lambda: D.sum(2), fb.ArgumentError),
    ],
)
def test_each_mistake_has_its_kind_of_error(make, error):
    with pytest.raises(error):
        make()


@pytest.mark.parametrize(
    ("name", "expected"),
    [("add", [11, 13, 15]), ("sub", [-9, -9, -9]), ("mul", [10, 22, 36]), ("div", [1 / 10, 2 / 11, 1 / 4])],
)
def test_diagonals_combine_value_by_value(name, expected):
    for apply in SPELLINGS[name]:
        result = apply(D, E)
        assert result.shape == (3, 4) and result.is_diag()
        close(result.val, expected)


@pytest.mark.parametrize("scalar", SCALARS, ids=repr)
def test_scalars_act_on_the_stored_values(scalar):
    for matrix in (D, sparse.diag([1, 2, 3]), *(make_a(format, [1, 2, 3]) for format in FORMATS)):
        results = [
            (apply(matrix, scalar), SPELLINGS[name][0]) for name in ("mul", "div", "power") for apply in SPELLINGS[name]
        ]
        for result, plain in results + [(apply(scalar, matrix), operator.mul) for apply in SPELLINGS["mul"]]:
            assert (result.shape, result.format) == (matrix.shape, matrix.format)
            close(result.val, plain(np.array([1.0, 2, 3]), scalar))


@pytest.mark.parametrize("scalar", [0, *SCALARS], ids=repr)
def test_what_would_fill_absent_entries_is_a_type_error(scalar, draw):
    a, d = make_a("coo", draw(3)), sparse.diag(draw(3), (3, 4))
    refused = [("power", a, d), ("power", d, a), ("power", a, a)]
    for matrix in (d, *(make_a(format, draw(3)) for format in FORMATS)):
        refused += [(name, scalar, matrix) for name in ("add", "sub", "div", "power")]
        refused += [(name, matrix, scalar) for name in ("add", "sub")]
    for name, left, right in refused:
        for apply in SPELLINGS[name]:
            with pytest.raises(TypeError):
                apply(left, right)


@pytest.mark.parametrize("right", [*FORMATS, "diagonal"])
@pytest.mark.parametrize("left", [*FORMATS, "diagonal"])
def test_every_pair_of_formats_matches_the_dense_result(left, right, draw):
    a = sparse.diag(draw(3), (3, 4)) if left == "diagonal" else make_a(left, draw(3))
    b = sparse.diag(draw(3), (3, 4)) if right == "diagonal" else make_b(right, draw(2))
    for name in ("add", "sub", "mul"):
        for apply in SPELLINGS[name]:
            result = apply(a, b)
            assert result.format == (right if left == "diagonal" else left)
            close(result, SPELLINGS[name][0](a.to_dense(), b.to_dense()))
    close(b - a, (-(a - b)).to_dense())


@pytest.mark.parametrize("format", FORMATS)
def test_patterns_follow_from_patterns(format, draw):
    a, b, d = make_a(format, draw(3)), make_b(format, draw(2)), sparse.diag(draw(3), (3, 4))
    assert [(a + b).nnz, (a * b).nnz, (a - a).nnz] == [4, 1, 3] and not (a - a).val.any()
    close((a / a.convert("csc")).val, np.ones_like(a.val))
    for apply in SPELLINGS["div"]:
        for other in (b, d):
            with pytest.raises(fb.PatternError):
                apply(a, other)


def test_dense_operands(draw):
    a, dense = make_a("csr", draw(3)), draw(3, 4)
    close(a + dense, a.to_dense() + dense)
    close(dense - a, dense - a.to_dense())
    close(a / dense.tolist(), a.to_dense() / dense)
    assert isinstance(a + dense, np.ndarray) and (dense * a).nnz == 3
    close(a.astype(np.float32) * dense.tolist(), a.to_dense() * dense)
    with pytest.raises(fb.PatternError):
        dense / a


@pytest.mark.parametrize("format", FORMATS)
def test_products(format, draw, rng):
    a, x = make_a(format, draw(3)), draw(4, 2)
    close(a @ x, np.einsum("ij...,jk...->ik...", a.to_dense(), x))
    u, v = draw(3, 2), draw(2, 4)
    close(sparse.sddmm(a, u, v), a.to_dense() * np.einsum("ij...,jk...->ik...", u, v))
    a, left, right = make_a(format, [1, 2, 3]), rng.normal(size=3), rng.normal(size=4)
    close(sparse.spmm(a, right.tolist()), a.to_dense() @ right)
    close(left @ a, left @ a.to_dense())
    close(sparse.sddmm(a, left, right), a.to_dense() * np.outer(left, right))
    close(sparse.spspmm(a, D.T), a.to_dense() @ D.to_dense().T)


@pytest.mark.parametrize("dim", [None, 0, 1])
def test_reductions_and_softmax_see_only_stored_entries(dim, draw):
    a = make_a("coo", draw(3)) + make_b("coo", draw(2))
    masked = np.ma.masked_equal(a.to_dense(), 0)
    axis = (0, 1) if dim is None else dim
    for name, plain in {"sum": "sum", "smin": "min", "smax": "max", "smean": "mean", "sprod": "prod"}.items():
        close(getattr(sparse, name)(a, dim), np.ma.filled(getattr(masked, plain)(axis=axis), 0))
    if dim is not None:
        close(sparse.softmax(a, dim), (np.exp(masked) / np.exp(masked).sum(axis=dim, keepdims=True)).filled(0))


def test_normalising_stacking_and_selecting():
    path = sparse.from_coo([0, 1, 1, 2], [1, 0, 2, 1])
    looped = path.to_dense() + np.eye(3)
    sums = looped.sum(axis=1)
    close(path.normalise(add_identity=True), looped / sums[:, None])
    close(path.normalise("symmetric", add_identity=True), looped / np.sqrt(np.outer(sums, sums)))
    a = make_a("csc", [1, -2, 3])
    dense = a.to_dense()
    close(sparse.hstack([a, D]), np.hstack([dense, D.to_dense()]))
    close(sparse.vstack([abs(a), a]), np.vstack([abs(dense), dense]))
    close(a.index_select(0, [2, 0, 2]), dense[[2, 0, 2]])
    close(a.index_select(1, [True, False, True, True]), dense[:, [0, 2, 3]])
    with pytest.raises(fb.ShapeError, match="mask"):
        a.index_select(1, [True, False])
    close(a.range_select(1, slice(-2, None)), dense[:, -2:])
    close(a.range_select(1, slice(None, None, -2)), dense[:, ::-2])


def test_scipy_and_matrix_market_agree(rng, tmp_path):
    theirs = sp.random_array((30, 20), density=0.2, rng=rng)
    for format in [*FORMATS, "dok"]:
        assert_array_equal(sparse.from_scipy(theirs.asformat(format)).to_scipy().toarray(), theirs.toarray())
    sparse.from_scipy(theirs).write_market(tmp_path / "ours.mtx")
    assert_array_equal(scipy.io.mmread(tmp_path / "ours.mtx", spmatrix=False).toarray(), theirs.toarray())
    for form in (theirs, theirs.toarray()):
        scipy.io.mmwrite(tmp_path / "theirs.mtx", form)
        close(sparse.read_market(tmp_path / "theirs.mtx"), theirs.toarray())


def test_a_matrix_trains_and_scores(xy):
    x, y = np.maximum(xy[0], 0), xy[1]
    model = trained(x, y)
    for format in FORMATS:
        matrix = sparse.from_dense(x, format)
        assert trained(matrix, y).to_bytes() == model.to_bytes()
        assert_array_equal(model.shap(matrix), model.shap(x))
