"""Binned rows."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _border
from ._arrays import floats, per_row, query_numbers, selection, whole_numbers
from ._batches import Batches, Reader
from ._group import Group
from ._inputs import Data, Features
from ._library import FilePath, Function, Handle, bytes_of, lib
from ._params import Params
from ._spelling import listed, spell
from .errors import ArgumentError, ShapeError

if TYPE_CHECKING:
    from ._model import Model

# These keywords concern a run, and may hold functions.
_NOT_FOR_BINS = ("objective", "metrics")

# A stored dataset does not record these.
_HOW_HELD = frozenset(["page_rows", "cache_dir", "storage", "bundle", "threads"])


class Fields(TypedDict, total=False):
    """What a dataset knows besides its bins. None leaves a field as it is."""

    labels: ArrayLike | None
    label_bounds: tuple[ArrayLike, ArrayLike] | None
    weights: ArrayLike | None
    base_scores: ArrayLike | None
    query_ids: ArrayLike | None
    query_sizes: ArrayLike | None
    query_weights: ArrayLike | None
    positions: ArrayLike | None
    feature_names: Sequence[str] | None
    category_names: Mapping[Any, Sequence[str]] | None


class Dataset:
    """Binned rows with their labels, to train or validate on. It never changes, and does not keep `x`.

    Args:
        x: An array, a sparse matrix, a data frame, an Arrow table or stream, or a dict of columns.
        labels: One a row, or rows by outputs.
        reference: For a validation set, the training set, whose bins, codes and parameters it takes. For data on which
            to continue or refit a model, that model, whose columns and codes it takes; the values are then kept.
        label_bounds: The lower and upper bounds of survival times, in place of labels.
        weights: One a row.
        base_scores: The raw scores that each row starts from.
        query_ids: Each row's query, as a number or as text, in any order.
        query_sizes: The lengths of queries that follow each other, in place of ids.
        query_weights: One for each query, in the order of their ids.
        positions: Where each row was shown, from 0.
        feature_names: Names for the columns of an array.
        category_names: For some of its `categorical` columns, the names of the codes 0, 1, 2, ...
        params: Those that choose the bins. A booster starts from its training set's parameters.
    """

    _handle: Handle
    _params: dict[str, Any]

    def __init__(
        self,
        x: Data,
        labels: ArrayLike | None = None,
        *,
        reference: "Dataset | Model | None" = None,
        label_bounds: tuple[ArrayLike, ArrayLike] | None = None,
        weights: ArrayLike | None = None,
        base_scores: ArrayLike | None = None,
        query_ids: ArrayLike | None = None,
        query_sizes: ArrayLike | None = None,
        query_weights: ArrayLike | None = None,
        positions: ArrayLike | None = None,
        feature_names: Sequence[str] | None = None,
        category_names: Mapping[Any, Sequence[str]] | None = None,
        **params: Unpack[Params],
    ) -> None:
        self._handle, self._params = _bin(x, reference, feature_names, dict(params))
        self._set(
            labels=labels,
            label_bounds=label_bounds,
            weights=weights,
            base_scores=base_scores,
            query_ids=query_ids,
            query_sizes=query_sizes,
            query_weights=query_weights,
            positions=positions,
            feature_names=feature_names,
            category_names=category_names,
        )

    @classmethod
    def from_batches(
        cls,
        batches: Batches,
        shape: tuple[int, int] | None = None,
        *,
        reference: "Dataset | None" = None,
        group: Group | None = None,
        **params: Unpack[Params],
    ) -> Self:
        """The dataset that all the rows would make at once, from batches that are never in memory together.

        Args:
            batches: A function that starts an iterator, or a collection. It is read up to four times, and must give the
                same rows each time. An item is a `Batch`, a tuple of features and labels, or only features.
            shape: The rows and the features to expect, if they are known.
            reference: For a validation set, the training set.
            group: Makes this a shard: the rows follow those of the lower ranks, and the bins are those of all the rows.
            params: With `cache_dir`, the bins lie in that folder, in pages of `page_rows`.
        """
        given = (reference._params if reference is not None else {}) | dict(params)
        known = None if reference is None else reference.feature_names
        handles = (None if it is None else it._handle for it in (reference, group))
        with group or nullcontext(), _border.calling_back():
            reader = Reader(batches, known)
            make = lib.ferro_dataset_from_frames if reader.is_frame else lib.ferro_dataset_from_batches
            text = _spell_for_bins(given, lambda: known or reader.names)
            data = cls._adopt(make.create(reader.callback(), None, *handles, text), given)
            if shape is not None and (data.rows, data.features) != tuple(shape):
                raise ShapeError(f"the batches have the shape {data.rows, data.features}, not {shape}")
        return data

    @classmethod
    def load(cls, path: FilePath, **params: Unpack[Params]) -> Self:
        """Reads what `save` wrote. `params` say how to hold it, and may not ask for other bins."""
        return cls._adopt(lib.ferro_dataset_load.create(path, _spell_for_bins(params)), params)

    def save(self, path: FilePath) -> None:
        """Writes the bins, names and fields, atomically."""
        lib.ferro_dataset_save(self._handle, path)

    def replace(self, **fields: Unpack[Fields]) -> Self:
        """A dataset that shares the bins, with other labels, weights or the like."""
        if unknown := fields.keys() - Fields.__annotations__.keys():
            raise TypeError(f"a dataset has no field {min(unknown)!r}")
        copy = self._adopt(lib.ferro_dataset_copy.create(self._handle), self._params)
        copy._set(**fields)
        return copy

    def subset(self, rows: ArrayLike) -> Self:
        """The listed rows, in their order and with any repeats, or those that a mask selects, under the same bins."""
        chosen = selection(rows, "rows", np.uintp, self.rows)
        return self._adopt(lib.ferro_dataset_subset.create(self._handle, chosen, len(chosen)), self._params)

    def to_reference(self) -> Self:
        """Only the bins and the names, to be saved as the reference of later sets."""
        return self._adopt(lib.ferro_dataset_to_reference.create(self._handle), self._params)

    def folds(self, count: int, *, stratified: bool = False, seed: int = 0) -> NDArray[np.intp]:
        """Each row's fold, dealt at random. Queries stay whole."""
        return lib.ferro_dataset_folds.collect(self._handle, count, stratified, seed, length=self.rows).view(np.intp)

    def evaluate(self, metric: str, predictions: ArrayLike, **params: Unpack[Params]) -> float:
        """Measures `predictions` against the labels, by a metric such as "auc" or "ndcg@10"."""
        values = floats(predictions, "predictions", np.float64, self.rows)
        return float(lib.ferro_dataset_evaluate.ask(self._handle, metric, values, values.size, spell(params)))

    @property
    def rows(self) -> int:
        return lib.ferro_dataset_rows.count(self._handle)

    @property
    def features(self) -> int:
        return lib.ferro_dataset_features.count(self._handle)

    @property
    def group(self) -> Group:
        """The workers that hold the other rows, if this is a shard; otherwise a group of one."""
        return Group._adopt(lib.ferro_dataset_group.create(self._handle))

    @cached_property
    def feature_names(self) -> tuple[str, ...] | None:
        return names_of(self._handle, lib.ferro_dataset_feature_name, self.features)

    @property
    def labels(self) -> NDArray[np.float32] | None:
        return self._field(lib.ferro_dataset_labels)

    @property
    def weights(self) -> NDArray[np.float32] | None:
        return self._field(lib.ferro_dataset_weights)

    @property
    def base_scores(self) -> NDArray[np.float64] | None:
        return self._field(lib.ferro_dataset_base_scores)

    @property
    def query_ids(self) -> NDArray[np.uint64] | None:
        return self._field(lib.ferro_dataset_query_ids)

    @property
    def positions(self) -> NDArray[np.uint32] | None:
        return self._field(lib.ferro_dataset_positions)

    @property
    def fingerprint(self) -> int:
        """A hash of the bins and the fields. Names and storage play no part."""
        return lib.ferro_dataset_fingerprint.count(self._handle)

    def __repr__(self) -> str:
        return f"<Dataset of {self.rows} rows and {self.features} features>"

    def __getstate__(self) -> tuple[bytes, dict[str, Any]]:
        return lib.ferro_dataset_to_buffer.collect(self._handle).tobytes(), self._params

    def __setstate__(self, state: tuple[bytes, dict[str, Any]]) -> None:
        stored, self._params = state
        how_held = {key: value for key, value in self._params.items() if key in _HOW_HELD}
        self._handle = lib.ferro_dataset_from_buffer.create(*bytes_of(stored), spell(how_held))

    @classmethod
    def _adopt(cls, handle: Handle, params: Mapping[str, Any]) -> Self:
        dataset = cls.__new__(cls)
        dataset._handle, dataset._params = handle, _inherited(params)
        return dataset

    def _spell(self, params: Mapping[str, Any]) -> str:
        return spell(params, lambda: self.feature_names)

    def _field(self, read: Function) -> NDArray[Any] | None:
        values = read.collect(self._handle)
        return per_row(values, self.rows) if values.size else None

    def _set(self, **fields: Unpack[Fields]) -> None:
        """Only for a dataset that nobody else has yet."""
        given: dict[str, Any] = {key: value for key, value in fields.items() if value is not None}
        for one, other in (("labels", "label_bounds"), ("query_ids", "query_sizes"), ("weights", "query_weights")):
            if one in given and other in given:
                raise ArgumentError(f"give `{one}` or `{other}`, not both")
        # In this order, as the weights of queries need the queries.
        converters: dict[str, Callable[[Any], NDArray[Any]]] = {
            "labels": lambda values: floats(values, "labels", np.float32, self.rows),
            "weights": lambda values: floats(values, "weights", np.float32),
            "base_scores": lambda values: floats(values, "base_scores", np.float64, self.rows),
            "query_ids": query_numbers,
            "query_sizes": lambda values: whole_numbers(values, "query_sizes", np.uintp),
            "query_weights": lambda values: floats(values, "query_weights", np.float32),
            "positions": lambda values: whole_numbers(values, "positions", np.uint32),
        }
        for key, convert in converters.items():
            if key in given:
                values = convert(given[key])
                getattr(lib, f"ferro_dataset_set_{key}")(self._handle, values, values.size)
        if "label_bounds" in given:
            lower, upper = (floats(bounds, "label_bounds", np.float32) for bounds in given["label_bounds"])
            if len(lower) != len(upper):
                raise ShapeError(f"there are {len(lower)} lower bounds, but {len(upper)} upper ones")
            lib.ferro_dataset_set_label_bounds(self._handle, lower, upper, len(lower))
        if "feature_names" in given:
            names = list(given["feature_names"])
            lib.ferro_dataset_set_feature_names(self._handle, names, len(names))
        for column, names in given.get("category_names", {}).items():
            if isinstance(column, str) and column not in (self.feature_names or ()):
                raise ArgumentError(f"`category_names` lists {column!r}, but no column has that name")
            feature = (self.feature_names or ()).index(column) if isinstance(column, str) else column
            lib.ferro_dataset_set_category_names(self._handle, feature, list(names), len(names))


def unbinned(y: ArrayLike, **fields: Unpack[Fields]) -> Dataset:
    """Labels without features, to measure predictions against."""
    return Dataset(np.zeros((len(np.asarray(y)), 1), np.uint8), y).replace(**fields)


def names_of(handle: Handle, name: Function, features: int) -> tuple[str, ...] | None:
    # Names differ, so at most one is empty.
    if not any(name.text(handle, feature) for feature in range(min(features, 2))):
        return None
    return tuple(name.text(handle, feature) for feature in range(features))


def _bin(
    x: Data, reference: "Dataset | Model | None", feature_names: Sequence[str] | None, params: dict[str, Any]
) -> tuple[Handle, dict[str, Any]]:
    features = Features.of(x, lambda: None if reference is None else reference.feature_names)

    def names() -> Sequence[str] | None:
        known = None if reference is None else reference.feature_names
        return known or (features.names() if feature_names is None else list(feature_names))

    make, like = lib.ferro_frame_to_dataset if features.is_frame else lib.ferro_dataset_new, None
    if isinstance(reference, Dataset):
        params, like = reference._params | params, reference._handle
    elif reference is not None:
        params = {"keep_values": True} | params
        if features.is_frame:
            make, like = lib.ferro_frame_to_dataset_for_model, reference._handle
        elif not listed(params.get("categorical", ())):
            params["categorical"] = reference.summary()["categorical_features"]
    return make.create(features.handle, like, _spell_for_bins(params, names)), _inherited(params)


def _spell_for_bins(params: Mapping[str, Any], names: Callable[[], Sequence[str] | None] = lambda: None) -> str:
    return spell({key: value for key, value in params.items() if key not in _NOT_FOR_BINS}, names)


def _inherited(params: Mapping[str, Any]) -> dict[str, Any]:
    """A frame's own categories add to `categorical`, so repeating it would contradict the bins."""
    return {key: value for key, value in params.items() if key != "categorical"}
