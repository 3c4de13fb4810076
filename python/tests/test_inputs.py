"""Every form of the same values gives the same model and the same predictions."""

import datetime
import decimal
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from support import FIT_MEANS, trained

import ferroboost as fb

NAMES = ["a", "b", "c"]


def unaligned(x):
    return np.frombuffer(b"\0" + x.tobytes(), x.dtype, offset=1).reshape(x.shape)


def unaligned_csr(x):
    rows = sp.csr_array(x)
    rows.data, rows.indices, rows.indptr = map(unaligned, (rows.data, rows.indices, rows.indptr))
    return rows


def unsorted_with_duplicates(x):
    halves = sp.csr_array(x / 2)
    rows = [slice(*ends) for ends in zip(halves.indptr, halves.indptr[1:], strict=False)]
    data, indices = (
        np.concatenate([np.tile(it[row][::-1], 2) for row in rows]) for it in (halves.data, halves.indices)
    )
    return sp.csr_array((data, indices, 2 * halves.indptr), x.shape)


def columns(x):
    return dict(zip(NAMES, x.T, strict=True))


def in_batches(x):
    padded = pa.table(columns(np.vstack([x[:3], x])))
    return pa.Table.from_batches(padded.slice(3).to_batches(max_chunksize=37))


class OnlyAnArray:
    def __init__(self, batch):
        self.__arrow_c_array__ = batch.__arrow_c_array__


ARRAYS = {
    "list": lambda x: x.tolist(),
    "fortran": np.asfortranarray,
    "reversed": lambda x: x[::-1, ::-1].copy()[::-1, ::-1],
    "strided": lambda x: np.repeat(x, 2, axis=1)[:, ::2],
    "unaligned": unaligned,
    "unaligned_csr": unaligned_csr,
    "numbered frame": pd.DataFrame,
    "unsorted csr": unsorted_with_duplicates,
    **{
        dtype: lambda x, dtype=dtype: x.astype(dtype)
        for dtype in ["f2", "f4", "g", ">f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "O"]
    },
    **{name: getattr(sp, name) for name in ("csr_array", "csr_matrix", "csc_array", "coo_array", "lil_array")},
}

FRAMES = {
    "dict": columns,
    "dict of lists": lambda x: {name: values.tolist() for name, values in columns(x).items()},
    "records": lambda x: np.rec.fromarrays(x.T, names=NAMES, formats="u1,f8,i2"),
    "pandas": lambda x: pd.DataFrame(columns(x), index=np.arange(len(x))[::-1] * 2),
    "pandas backwards": lambda x: pd.DataFrame(x[::-1].copy(), columns=NAMES, copy=False)[::-1],
    "pandas mixed": lambda x: pd.DataFrame(columns(x)).astype({"a": "Int8", "b": "float32[pyarrow]", "c": object}),
    "pandas sparse": lambda x: pd.DataFrame(columns(x)).astype(pd.SparseDtype(float, 0)),
    "polars": lambda x: pl.DataFrame(columns(x)).cast({"a": pl.UInt8, "b": pl.Decimal(9, 2)}),
    "arrow table": in_batches,
    "arrow reader": lambda x: in_batches(x).to_reader(),
    "arrow batch": lambda x: OnlyAnArray(pa.record_batch(columns(x))),
}


@pytest.fixture
def counts(rng):
    x = rng.integers(0, 9, (300, 3)).astype(float)
    return x, x @ [1, -2, 3]


@pytest.mark.parametrize("form", ARRAYS | FRAMES)
def test_forms_of_numbers_agree(counts, form):
    x, y = counts
    convert, model = (ARRAYS | FRAMES)[form], trained(x, y, feature_names=NAMES if form in FRAMES else None)
    assert trained(convert(x), y).to_bytes() == model.to_bytes()
    assert_array_equal(model.predict(convert(x)), model.predict(x))
    assert_array_equal(model.shap(convert(x)), model.shap(x))


@pytest.mark.parametrize(
    "x",
    [
        np.ma.array([[1], [2], [1]], mask=[0, 0, 1]),
        [[1], [2], [None]],
        {"a": [1, 2, None]},
        {"a": np.ma.array([False, True, False], mask=[0, 0, 1])},
        pd.DataFrame({"a": pd.array([1, 2, None], "Int64")}),
        pd.DataFrame({"a": pd.array([False, True, None], "boolean")}),
        pd.DataFrame({"a": pd.array([1, 2, pd.NA], object)}),
        pd.DataFrame({"a": [False, True, None]}),
        pd.DataFrame({"a": [decimal.Decimal(1), decimal.Decimal(2), None]}),
        pd.DataFrame({"a": pd.to_timedelta([1, 2, None], "s")}),
        pd.DataFrame({"a": pd.cut([1, 5, np.nan], 2)}),
        pl.DataFrame({"a": [False, True, None]}),
        pa.table({"a": [9, 1, 2, None]}).slice(1),
    ],
)
def test_missing_values_stand_apart(x):
    model = trained(x, [1, 2, 4], 1, **FIT_MEANS)
    assert_allclose(model.predict(x), [1, 2, 4], atol=1e-6)
    assert_allclose(model.predict([[np.nan]]), [4], atol=1e-6)


CITIES = ["Oslo", "Zürich", None, 'a "long" name with $pecial <letters>', ""] * 3
RENTS = [1, 2, 4, 8, 16] * 3
KNOWN = sorted({*CITIES} - {None}, reverse=True)
TEXTS = {
    "dict": lambda it: {"city": it},
    "pandas object": lambda it: pd.DataFrame({"city": it}, dtype=object),
    "pandas string": lambda it: pd.DataFrame({"city": it}, dtype="string[python]"),
    "pandas arrow": lambda it: pd.DataFrame({"city": it}, dtype="string[pyarrow]"),
    "pandas category": lambda it: pd.DataFrame({"city": pd.Categorical(it, ["unused", "Lima", *KNOWN])}),
    "polars string": lambda it: pl.DataFrame({"city": it}),
    "polars categorical": lambda it: pl.DataFrame({"city": it}, {"city": pl.Categorical}),
    "polars enum": lambda it: pl.DataFrame({"city": it}, {"city": pl.Enum([*KNOWN, "Lima"])}),
    "arrow large": lambda it: pa.table({"city": pa.array(it, pa.large_string())}),
    "arrow dictionaries": lambda it: pa.concat_tables(
        pa.table({"city": pa.array(part).dictionary_encode()}) for part in (it[:2], it[2:])
    ),
}


@pytest.mark.parametrize("form", TEXTS)
def test_forms_of_text_agree_and_are_recoded(form):
    model = trained(TEXTS[form](CITIES), RENTS, 1, **FIT_MEANS, category_penalty=0)
    assert model.to_bytes() == trained({"city": CITIES}, RENTS, 1, **FIT_MEANS, category_penalty=0).to_bytes()
    assert_allclose(model.predict(TEXTS[form](["", "Lima", "Zürich", None])), [16, 4, 2, 4], atol=1e-6)
    assert model.predict([[model.category_code(0, "Oslo")]]) == pytest.approx(1, abs=1e-6)


def test_a_moment_has_one_value_in_every_form():
    days = [datetime.date(2000, 1, 1), datetime.date(2000, 1, 2), None]
    stamps = pd.to_datetime(pd.Series(days))
    forms = [
        {"at": days},
        {"at": np.array(days, "datetime64[D]")},
        pd.DataFrame({"at": stamps.dt.as_unit("ns")}),
        pd.DataFrame({"at": stamps.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")}),
        pl.DataFrame({"at": days}),
        pl.DataFrame({"at": days}).cast(pl.Datetime("ms")),
    ]
    expected = trained({"at": [36526, 36527, None]}, [1, 2, 4], 1, **FIT_MEANS).to_bytes()
    assert [trained(x, [1, 2, 4], 1, **FIT_MEANS).to_bytes() == expected for x in forms] == [True] * len(forms)


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_columns_are_matched_by_name(counts, frame):
    x, y = counts
    train = fb.Dataset(frame(columns(x)), y)
    shuffled = frame({"notes": [[1]] * len(x), **dict(reversed(columns(x).items()))})
    booster = fb.Booster(train, fb.Dataset(shuffled, y, reference=train)).train(5)
    model = booster.model()
    assert model.feature_names == tuple(NAMES)
    assert_array_equal(model.predict(shuffled), model.predict(x))
    assert_array_equal(booster.scores("valid"), model.predict(x))
    with pytest.raises(fb.DataError, match='lacks the model\'s feature "b"; its columns are "a", "B", "c"'):
        model.predict(frame({"a": [1], "B": [1], "c": [1]}))


def test_parameters_name_columns(counts):
    x, y = counts
    by_name = {"categorical": ["b"], "increasing": "c", "interactions": [["a", "b"], [2]], "feature_max_bins": {"a": 4}}
    by_number = {"categorical": "1", "increasing": [2], "interactions": "0+1,2", "feature_max_bins": ["0:4"]}
    expected = trained(x, y, feature_names=NAMES, forced_bins=["2:1.5/3"], **by_number).to_bytes()
    assert trained(pd.DataFrame(columns(x)), y, forced_bins={"c": [1.5, 3]}, **by_name).to_bytes() == expected
    with pytest.raises(fb.ParameterError, match="`increasing` lists 'd', but no column has that name"):
        trained(columns(x), y, increasing=["d"])


def test_categories_of_numbers_are_found_by_value_beside_columns_of_codes():
    x = pd.DataFrame({"zip": pd.Categorical([30, 2**60 + 1, 20]), "code": [0, 0, 0]})
    model = trained(x, [1, 2, 4], 1, categorical=["code"], **FIT_MEANS)
    assert_allclose(model.predict({"zip": [20.0, 30.0], "code": [0, 0]}), [4, 1], atol=1e-6)
    assert_allclose(model.predict({"zip": [2**60 + 1, None], "code": [0, 0]})[0], 2, atol=1e-6)


def test_a_lightgbm_export_finds_the_columns_that_it_renamed():
    x = {"home city": ["a", "b"] * 2, "size": [1, 1, 2, 2]}
    model = fb.Model.from_bytes(trained(x, [1, 2, 4, 8], 1, **FIT_MEANS).to_bytes("lightgbm"))
    assert model.feature_names == ("home_city", "size")
    assert_allclose(model.predict({"size": [2], "home city": ["b"]}), [8], atol=1e-6)


@pytest.mark.parametrize(
    "form", [np.asarray, np.asfortranarray, sp.csr_array, pd.DataFrame, lambda x: pd.DataFrame(x, copy=False)]
)
def test_numbers_are_not_copied(rng, form):
    x = form(rng.random((20_000, 20), np.float32))
    model = trained(x, np.arange(20_000), 1)
    tracemalloc.start()
    try:
        fb.Dataset(x)
        scores = model.predict(x)
        assert tracemalloc.get_traced_memory()[1] < scores.nbytes + 80_000
    finally:
        tracemalloc.stop()


def test_arrow_memory_is_given_back(rng):
    before = pa.total_allocated_bytes()
    table = pa.table({"a": rng.random(10_000).tolist()})
    assert pa.total_allocated_bytes() > before
    trained(table, np.arange(10_000)).predict(OnlyAnArray(table.to_batches()[0]))
    del table
    assert pa.total_allocated_bytes() == before


def failing_reader():
    def batches():
        yield pa.record_batch({"a": [1.0]})
        raise OSError("the disk is on fire")

    return pa.RecordBatchReader.from_batches(pa.schema({"a": pa.float64()}), batches())


@pytest.mark.parametrize(
    ("x", "error", "words"),
    [
        ([1, 2], fb.ShapeError, r"shape \(2,\). Reshape"),
        (pl.Series([1, 2]), fb.ShapeError, r"shape \(2,\)"),
        (np.zeros((2, 0)), fb.DataError, "no columns"),
        ([["a"], ["b"]], fb.DataError, "must hold numbers"),
        (np.array([[1], ["a"]], object), fb.DataError, "must hold numbers: .*'a'; a data frame can hold text"),
        (pl.LazyFrame({"a": [1, 2]}), fb.DataError, "of type LazyFrame"),
        ("train.csv", fb.DataError, "must hold numbers"),
        ([[1j], [2]], fb.DataError, "Complex"),
        ({"a": [1, "n/a"]}, fb.DataError, "column 'a' holds values such as .*'n/a'"),
        (pd.DataFrame({"a": [1, "n/a"]}), fb.DataError, "column 'a' holds values such as .*'n/a'"),
        (pd.DataFrame({"a": [[1], [2]]}), TypeError, "column 'a' can't be a feature"),
        (pl.DataFrame({"a": [[1], [2]]}), TypeError, 'column "a" holds Arrow values'),
        (pd.DataFrame([[1, 2], [3, 4]], columns=["a", "a"]), fb.DataError, 'several columns are named "a"'),
        ({"a": [1, 2], "b": [1]}, fb.ArgumentError, "1 rows can't join a frame of 2"),
        ({"a": 1}, fb.ShapeError, "one value for each row"),
        (failing_reader(), fb.DataError, "the disk is on fire"),
    ],
)
def test_bad_features_are_named(x, error, words):
    with pytest.raises(error, match=words):
        fb.Dataset(x, [1, 2])
