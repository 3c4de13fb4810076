"""Data frames as the engine's frames, which match columns by name and recode categories."""

import sys
from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _arrow
from ._arrays import ELEMENT_TYPES, is_missing, real_numbers
from ._library import Handle, lib
from .errors import DataError, ShapeError


def is_frame(x: object) -> bool:
    if isinstance(x, np.ndarray):
        return x.dtype.names is not None
    # A series or an array of Arrow's exports itself too, but has one type.
    is_table = _arrow.is_exporter(x) and not hasattr(type(x), "dtype") and not hasattr(type(x), "type")
    return is_table or is_pandas(x) or isinstance(x, Mapping) and not is_scipy(x)


def is_pandas(x: object) -> bool:
    return (pandas := sys.modules.get("pandas")) is not None and isinstance(x, pandas.DataFrame)


def is_scipy(x: object) -> bool:
    return (sparse := sys.modules.get("scipy.sparse")) is not None and bool(sparse.issparse(x))


def frame_of(x: Any, needed: Sequence[str] | None = None) -> Handle:
    """Where the columns have all the `needed` names, the others are not converted."""
    frame = lib.ferro_frame_new.create()
    if isinstance(x, np.ndarray):
        x = {name: x[name] for name in x.dtype.names or ()}
    if not (isinstance(x, Mapping) or is_pandas(x)):
        _arrow.add_exported(frame, x)
        return frame
    labels = list(x.keys())
    # pandas numbers the columns that have no names.
    has_names = any(isinstance(label, str | tuple) for label in labels)
    names = [str(label) if has_names else "" for label in labels]
    wanted = set(needed) if needed and set(names).issuperset(needed) else set(names)
    for number, (name, (_, values)) in enumerate(zip(names, x.items(), strict=True)):
        if name in wanted:
            _add_column(frame, name, values, repr(name) if name else str(number))
    return frame


def column_names(frame: Handle) -> list[str] | None:
    names = [lib.ferro_frame_column_name.text(frame, col) for col in range(lib.ferro_frame_cols.count(frame))]
    return names if any(names) else None


def _add_column(frame: Handle, name: str, values: Any, label: str) -> None:
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(values, pandas.api.extensions.ExtensionArray):
        values = pandas.Series(values, copy=False)
    if pandas and isinstance(values, pandas.Series):
        values = _from_pandas(pandas, values, label)
    if hasattr(values, "__arrow_array__"):
        _arrow.add_exported(frame, sys.modules["pyarrow"].table({name: values.__arrow_array__()}))
        return
    if not isinstance(values, _arrow.Column):
        # NumPy would turn the numbers in a list into text, if there were any text in it.
        array = np.array(values, object) if isinstance(values, list | tuple) else np.asanyarray(values)
        if array.ndim != 1:
            raise ShapeError(f"column {label} has the shape {array.shape}; it needs one value for each row")
        values = array if array.dtype.kind in "iufc" else _from_numpy(array, label)
    if isinstance(values, _arrow.Column):
        values.add_to(frame, name)
        return
    numbers = real_numbers(values, name)
    if numbers.strides[0] < 0:
        numbers = numbers.copy()
    stride = numbers.strides[0] // numbers.itemsize
    lib.ferro_frame_add_view(frame, name, numbers, ELEMENT_TYPES[numbers.dtype], len(numbers), stride)
    frame.borrowed.append(numbers)


def _from_pandas(pandas: Any, series: Any, label: str) -> Any:
    """The values of a series, as an array of NumPy's or Arrow's."""
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return series.to_numpy()
    if isinstance(series.array, pandas.arrays.ArrowExtensionArray):
        return series.array
    if isinstance(dtype, pandas.CategoricalDtype):
        categories = dtype.categories
        if categories.dtype.kind in "biuf":
            return _arrow.Column.of_codes(series.array.codes, _arrow.Column.of_numbers(categories.to_numpy()))
        return _arrow.Column.of_codes(
            series.array.codes, _arrow.Column.of_texts([str(it) for it in categories.tolist()])
        )
    if isinstance(dtype, pandas.DatetimeTZDtype):
        return series.dt.tz_convert(None).to_numpy()
    if isinstance(dtype, pandas.SparseDtype):
        return series.to_numpy()
    if dtype.kind in "biuf":
        return _arrow.Column.of_numbers(series.to_numpy(dtype.numpy_dtype, na_value=0), series.isna().to_numpy())
    try:
        codes, distinct = pandas.factorize(series)
    except TypeError as cause:
        raise TypeError(f"column {label} can't be a feature: {cause}") from None
    return _from_objects(codes, distinct.tolist(), label)


def _from_numpy(array: NDArray[Any], label: str) -> _arrow.Column:
    if array.dtype.kind == "b":
        return _arrow.Column.of_numbers(np.asarray(array), np.ma.getmaskarray(array))
    if array.dtype.kind in "mM":
        return _arrow.Column.of_times(array)
    places: dict[Any, int] = {}
    codes = [-1 if is_missing(it) else places.setdefault(it, len(places)) for it in array.tolist()]
    return _from_objects(np.array(codes, np.int64), list(places), label)


def _from_objects(codes: NDArray[Any], distinct: list[Any], label: str) -> _arrow.Column:
    """Each row has the object that its code points to, or none if that is -1."""

    def all_are(kinds: Any) -> bool:
        return all(isinstance(it, kinds) for it in distinct)

    if distinct and all_are(str):
        return _arrow.Column.of_codes(codes, _arrow.Column.of_texts(distinct))
    if all_are(bool | np.bool_):
        return _arrow.Column.of_numbers(np.array([*distinct, False])[codes], codes < 0)
    if all_are(Integral) and (wholes := np.array([*distinct, 0])).dtype.kind in "iu":
        return _arrow.Column.of_numbers(wholes[codes], codes < 0)
    if all_are(Real | Decimal):
        return _arrow.Column.of_numbers(np.array([*distinct, np.nan], np.float64)[codes])
    if all_are(date):
        return _arrow.Column.of_times(np.array([*distinct, "NaT"], "datetime64[us]")[codes])
    examples = ", ".join(repr(it) for it in {type(it): it for it in reversed(distinct)}.values())
    raise DataError(f"column {label} holds values such as {examples}; it must hold only numbers, text or dates")
