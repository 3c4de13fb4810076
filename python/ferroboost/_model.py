"""A trained model."""

import json
import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Literal, Self, TypeAlias, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _border
from ._arrays import floats, real_numbers, selection
from ._dataset import Dataset, names_of
from ._header import CONSTANTS
from ._hooks import Hooks, objective_callback
from ._inputs import Data, Features
from ._library import FilePath, Function, Handle, bytes_of, lib
from ._pace import paced
from ._params import Params
from ._spelling import spell
from .errors import ArgumentError, ShapeError

Format: TypeAlias = Literal["native", "xgboost-json", "xgboost-ubjson", "lightgbm", "onnx", "elasticsearch", "solr"]
Importance: TypeAlias = Literal["gain", "cover", "count", "mean_gain", "mean_cover"]

# The fewest that keep a thread's vector lanes busy with SHAP values.
_ROWS_A_THREAD = 64


class Scoring(TypedDict, total=False):
    """Which trees to use, and how."""

    first_round: int
    rounds: int | None
    threads: int
    engine: Literal["auto", "sliced", "lockstep", "plain"]
    simd: Literal["portable", "avx2", "avx512"] | None
    device: Literal["cpu", "cuda"]


class Model:
    """A trained model. It never changes, so threads may share it.

    Get one from `Booster.model`, an estimator's `model_`, `load` or `from_bytes`. In a data frame, it finds its
    features by name and recodes their categories. `model[10:20]` is the model of those rounds.
    """

    def __init__(self, handle: Handle) -> None:
        if not isinstance(handle, Handle):
            raise TypeError("a model comes from Model.load, Model.from_bytes or Booster.model")
        self._handle = handle

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Reads a model: ours, XGBoost's JSON or UBJSON, or LightGBM's text."""
        return cls(lib.ferro_model_load.create(path))

    @classmethod
    def from_bytes(cls, stored: bytes | bytearray | memoryview) -> Self:
        """Like `load`, from a file's content."""
        return cls(lib.ferro_model_from_buffer.create(*bytes_of(stored)))

    def save(self, path: FilePath, format: Format = "native") -> None:
        """Writes the model atomically. One that the format can't express is an `UnsupportedError`."""
        lib.ferro_model_export(self._handle, format, path)

    def to_bytes(self, format: Format = "native") -> bytes:
        """What `save` would write."""
        return lib.ferro_model_export_to_buffer.collect(self._handle, format).tobytes()

    def predict(self, x: Data, *, raw: bool = False, **scoring: Unpack[Scoring]) -> NDArray[np.float64]:
        """One prediction a row, or rows by outputs. `raw` gives the scores before the link function."""
        params = spell({"raw": raw, **scoring}) if raw or scoring else ""
        width = lib.ferro_model_predict_width.count(self._handle, params) if params else self._width
        return self._score(lib.ferro_model_predict, x, params, _unless_one(width), np.float64)

    def predict_row(self, row: ArrayLike) -> float | NDArray[np.float64]:
        """The prediction for one row of numbers, on this thread and with the least delay."""
        values = np.ascontiguousarray(real_numbers(row, "row"), np.float64)
        if values.ndim != 1:
            raise ShapeError(f"`row` can't have the shape {values.shape}")
        out = np.empty(self._width)
        lib.ferro_model_predict_rows_f64(self._handle, values, 1, values.size, out, out.size)
        return float(out[0]) if out.size == 1 else out

    def predict_leaves(self, x: Data, **scoring: Unpack[Scoring]) -> NDArray[np.uint32]:
        """The leaf that each row reaches in each tree: rows by trees."""
        first_round, rounds = scoring.get("first_round", 0), scoring.get("rounds")
        used = self.narrowed(first_round=first_round, rounds=rounds) if first_round or rounds is not None else self
        return self._score(lib.ferro_model_predict_leaves, x, spell(scoring), (used.trees,), np.uint32)

    def shap(self, x: Data, **scoring: Unpack[Scoring]) -> NDArray[np.float64]:
        """Exact SHAP values: rows by (features + 1), or rows by outputs by (features + 1).

        The last is the expected value, and they add up to the raw score.
        """
        shape = (*_unless_one(self.outputs), self.features + 1)
        return self._explain(lib.ferro_model_shap, x, spell(scoring), shape)

    def shap_interactions(self, x: Data, **scoring: Unpack[Scoring]) -> NDArray[np.float64]:
        """Like `shap`, with a square of interaction values in place of each line."""
        shape = (*_unless_one(self.outputs), self.features + 1, self.features + 1)
        return self._explain(lib.ferro_model_shap_interactions, x, spell(scoring), shape)

    def importance(self, kind: Importance = "gain") -> NDArray[np.float64]:
        """For each feature, the sum or the mean over its splits."""
        return lib.ferro_model_importance.collect(self._handle, kind, length=self.features)

    def dump_tree(self, tree: int, style: Literal["text", "json", "dot"] = "text") -> str:
        return lib.ferro_model_dump_tree.text(self._handle, tree, style)

    def summary(self) -> dict[str, Any]:
        """Its origin, objective, link, size and attributes."""
        return dict(json.loads(lib.ferro_model_summary.text(self._handle)))

    def category_code(self, feature: int, name: str) -> float:
        """What an array holds for a category: its code, or NaN if it has none."""
        return float(lib.ferro_model_category_code.ask(self._handle, feature, name))

    def position_bias(self) -> dict[str, NDArray[np.float64]]:
        """What a debiased ranker has learnt of each position: "clicked" and "unclicked", or "offset"."""
        kinds = {kind: CONSTANTS[f"BIAS_{kind.upper()}"] for kind in ("clicked", "unclicked", "offset")}
        found = {kind: lib.ferro_model_position_bias.collect(self._handle, code) for kind, code in kinds.items()}
        return {kind: values for kind, values in found.items() if values.size}

    def narrowed(self, *, raw: bool = False, first_round: int = 0, rounds: int | None = None) -> Self:
        """The model that by default predicts as this one does under these settings."""
        params = spell({"raw": raw, "first_round": first_round, "rounds": rounds})
        return type(self)(lib.ferro_model_narrowed.create(self._handle, params))

    def __getitem__(self, rounds: slice | Sequence[int]) -> Self:
        """The model of a slice, a list or a mask of rounds, with the starting scores."""
        chosen = range(self.rounds)[rounds] if isinstance(rounds, slice) else rounds
        listed = selection(chosen, "rounds", np.uintp, self.rounds)
        return type(self)(lib.ferro_model_select_rounds.create(self._handle, listed, len(listed)))

    __iter__ = None

    def append(self, later: "Model") -> Self:
        """This model's rounds, and then those of `later`, whose starting scores must be 0 or the same."""
        return type(self)(lib.ferro_model_append.create(self._handle, later._handle))

    @classmethod
    def blend(cls, models: Iterable["Model"], weights: ArrayLike | None = None) -> Self:
        """The model whose raw scores are the weighted sum of theirs; by default, the mean."""
        handles = [model._handle for model in models]
        factors = floats(np.ones(len(handles)) / len(handles) if weights is None else weights, "weights", np.float64)
        if len(factors) != len(handles):
            raise ArgumentError(f"there are {len(factors)} weights for {len(handles)} models")
        return cls(lib.ferro_model_blend.create(handles, factors, len(handles)))

    def refit(self, data: Dataset, *, decay: float = 0.9, **params: Unpack[Params]) -> Self:
        """The same splits, with each leaf `decay` times the old plus the rest of what `data` would give it.

        Make `data` with `reference=model`. `params` give the objective, the learning rate and the penalties.
        """
        hooks = Hooks.among(data._params | dict(params))
        objective = objective_callback(hooks.objective) if hooks.objective else None
        text = data._spell(hooks.for_new_run())
        with _border.calling_back(objective is not None):
            return type(self)(
                lib.ferro_model_refit.create(self._handle, data._handle, None, text, decay, objective, None)
            )

    @property
    def features(self) -> int:
        return lib.ferro_model_features.count(self._handle)

    @cached_property
    def feature_names(self) -> tuple[str, ...] | None:
        return names_of(self._handle, lib.ferro_model_feature_name, self.features)

    @property
    def outputs(self) -> int:
        """The number of raw scores that a row has."""
        return lib.ferro_model_outputs.count(self._handle)

    @property
    def rounds(self) -> int:
        return lib.ferro_model_rounds.count(self._handle)

    @property
    def trees(self) -> int:
        return lib.ferro_model_trees.count(self._handle)

    def __repr__(self) -> str:
        return f"<Model for {self.summary()['objective']} of {self.rounds} rounds and {self.features} features>"

    def __getstate__(self) -> bytes:
        return self.to_bytes()

    def __setstate__(self, stored: bytes) -> None:
        self._handle = lib.ferro_model_from_buffer.create(*bytes_of(stored))

    @cached_property
    def _width(self) -> int:
        return lib.ferro_model_predict_width.count(self._handle, "")

    def _matrix(self, x: Data, params: str = "") -> Handle:
        features = Features.of(x, lambda: self.feature_names)
        if not features.is_frame:
            return features.handle
        matrix = lib.ferro_frame_to_matrix.create(features.handle, self._handle, params)
        matrix.borrowed.append(features)
        return matrix

    def _score(self, score: Function, x: Data, params: str, row_shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
        matrix = self._matrix(x, params)
        out = np.empty((lib.ferro_matrix_rows.count(matrix), *row_shape), dtype)
        score(self._handle, matrix, params, out, out.size)
        return out

    def _explain(self, explain: Function, x: Data, params: str, row_shape: tuple[int, ...]) -> NDArray[np.float64]:
        """Like `_score`, in slices of rows, as it may take minutes. Their copies are smaller than the result."""
        matrix, least = self._matrix(x, params), _ROWS_A_THREAD * (os.cpu_count() or 1)
        rows = lib.ferro_matrix_rows.count(matrix)
        if rows <= least:
            return self._score(explain, Features(matrix), params, row_shape, np.float64)
        if lib.ferro_matrix_format.count(matrix) != CONSTANTS["DENSE"]:
            matrix = lib.ferro_matrix_convert.create(matrix, CONSTANTS["CSR"], None)
        matrix, out, done = lib.ferro_matrix_copy.create(matrix), np.empty((rows, *row_shape)), 0
        for step in paced(rows, least=least, most=rows):
            part = out[done : done + step]
            explain(
                self._handle,
                lib.ferro_matrix_slice_rows.create(matrix, done, done + step, None),
                params,
                part,
                part.size,
            )
            done += step
        return out


def _unless_one(count: int) -> tuple[int, ...]:
    return () if count == 1 else (count,)
