"""What the estimators share: from their keywords and arrays to a booster, and from its model to their attributes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import compress
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._arrays import floats
from .._booster import Booster
from .._custom import Objective
from .._dataset import Dataset
from .._frames import is_frame, is_pandas, is_scipy
from .._inputs import Data, Features
from .._model import Model
from .._params import ObjectiveName, Settings
from ..errors import ArgumentError, DataError, ParameterError, ShapeError
from ._sklearn import BaseEstimator, NotFittedError

EvalSet: TypeAlias = tuple[Any, ...] | Sequence[tuple[Any, ...]] | Mapping[str, tuple[Any, ...]]
"""One tuple of `fit`'s own positional arguments, or a list or a dict of them."""

Callbacks: TypeAlias = Sequence[Callable[[Booster], object]]


@dataclass(kw_only=True, eq=False, repr=False)
class Estimator(Settings, BaseEstimator):
    """Every parameter of the engine is a keyword."""

    objective: ObjectiveName | Objective | None = None
    """The loss to minimise, or a function that gives its derivatives. None is the estimator's usual one."""
    rounds: int = 100
    """The most rounds to train."""
    holdout: float = 0.1
    """Under `early_stopping` without an `eval_set`, the share of rows to validate on, rounded to one in n."""

    # The fields that follow the features in a tuple of `eval_set`.
    _EVAL_FIELDS: ClassVar[tuple[str, ...]] = ("labels", "weights")

    @property
    def model_(self) -> Model:
        """The fitted model, which saves, exports and explains."""
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call `fit` first")
        return self._model

    @property
    def n_features_in_(self) -> int:
        return self.model_.features

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        if self.model_.feature_names is None:
            raise AttributeError("the features had no names")
        return np.array(self.model_.feature_names, object)

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each feature's share of the gain."""
        if self.model_.summary()["coefficients"]:
            raise AttributeError("a linear model has no splits to measure")
        gains = self.model_.importance()
        return gains / (float(gains.sum()) or 1.0)

    def apply(self, X: Data) -> NDArray[np.uint32]:
        """The leaf that each row reaches in each tree."""
        return self.model_.predict_leaves(self._checked(X), threads=self.threads)

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in self.__dict__

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.target_tags.required = True
        return tags

    def _scores(self, x: Data, *, raw: bool = False) -> NDArray[np.float64]:
        return self.model_.predict(self._checked(x), raw=raw, threads=self.threads)

    def _checked(self, x: Data) -> Features:
        features, expected = Features.of(x, lambda: self.model_.feature_names), self.n_features_in_
        if not features.is_frame and features.cols != expected:
            name = type(self).__name__
            raise ShapeError(f"X has {features.cols} features, but {name} is expecting {expected} features as input")
        return features

    def _target(self, y: ArrayLike | None) -> NDArray[Any]:
        if y is None:
            raise ArgumentError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        if is_scipy(y):
            raise TypeError("`y` can't be sparse")
        return np.asarray(y)

    def _fit(
        self,
        x: Data,
        given: dict[str, Any],
        chosen: dict[str, Any],
        eval_set: EvalSet,
        init_model: Model | None,
        callbacks: Callbacks,
        encode: Callable[[Any], ArrayLike] = np.asarray,
    ) -> None:
        """Trains on the fields that are `given`, with the `chosen` parameters in place of the estimator's own."""
        params: dict[str, Any] = {field.name: getattr(self, field.name) for field in fields(Settings)} | chosen
        params["keep_values"] = self.keep_values or self.linear_leaves or self.booster == "linear" or bool(init_model)
        if given.get("query_ids") is None and given.get("query_sizes") is None:
            x, given = _without_weightless_rows(x, given)
        features = Features.of(x, lambda: init_model.feature_names if init_model else None)
        if features.cols == 0:
            raise DataError(f"X has 0 feature(s) (shape=({features.rows}, 0)) while a minimum of 1 is required.")
        train = Dataset(features, reference=init_model, **given, **params)
        validation: Any = _each_set(eval_set, lambda parts: self._validation_set(parts, train, encode))
        if self.early_stopping and not validation:
            if not 0 < self.holdout <= 0.5:
                raise ParameterError(f"`holdout` is {self.holdout}; it must be above 0 and at most 0.5")
            stratified = np.size(given["labels"]) == train.rows
            is_held = train.folds(round(1 / self.holdout), stratified=stratified, seed=self.seed) == 0
            train, validation = train.subset(~is_held), train.subset(is_held)
        booster = Booster(train, validation, model=init_model)
        if callable(self.objective):
            booster.set_objective(self.objective)
        booster.train(self.rounds, callbacks)
        self._model = booster.model()
        self.curves_ = booster.curves()
        self.best_round_ = booster.best_round

    def _validation_set(self, parts: tuple[Any, ...], train: Dataset, encode: Callable[[Any], ArrayLike]) -> Dataset:
        if not isinstance(parts, tuple | list) or not 2 <= len(parts) <= 1 + len(self._EVAL_FIELDS):
            raise ArgumentError(
                f"each of `eval_set` must be a tuple of X, {', '.join(self._EVAL_FIELDS)}, or its start"
            )
        given: dict[str, Any] = dict(zip(self._EVAL_FIELDS, (encode(parts[1]), *parts[2:]), strict=False))
        return Dataset(parts[0], reference=train, **given)


def _each_set(eval_set: EvalSet, make: Callable[[Any], Dataset]) -> list[Dataset] | dict[str, Dataset]:
    if isinstance(eval_set, Mapping):
        return {name: make(parts) for name, parts in eval_set.items()}
    is_one = isinstance(eval_set, tuple) and eval_set and not isinstance(eval_set[0], tuple)
    return [make(parts) for parts in ([eval_set] if is_one else eval_set)]


def _without_weightless_rows(x: Any, given: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """They take no part in training, but would in choosing the bins. To scikit-learn, they are not there at all."""
    if given["weights"] is None:
        return x, given
    weights = floats(given["weights"], "sample_weight", np.float32)
    if len(weights) != len(given["labels"]):
        raise ShapeError(f"there are {len(weights)} sample weights for {len(given['labels'])} labels")
    if not weights.any():
        raise DataError("the sample weights are all zero")
    kept = weights != 0
    # The engine's messages must still count the rows as they were given.
    is_faulty = not (np.isfinite(given["labels"]).all() and np.isfinite(weights).all() and weights.min() >= 0)
    taken = None if kept.all() or is_faulty else _rows_of(x, kept)
    return (x, given) if taken is None else (taken, {"labels": given["labels"][kept], "weights": weights[kept]})


def _rows_of(x: Any, kept: NDArray[np.bool_]) -> Any:
    """None for a stream, and for data of another length, which the dataset will refuse."""
    if is_scipy(x):
        return x.tocsr()[kept] if x.shape[0] == len(kept) else None
    if isinstance(x, Mapping):
        if any(len(values) != len(kept) for values in x.values()):
            return None
        return {name: [*compress(it, kept)] if isinstance(it, list | tuple) else it[kept] for name, it in x.items()}
    x = x if is_frame(x) else np.asanyarray(x)
    if getattr(x, "shape", ())[:1] != kept.shape:
        return None
    return x[kept] if isinstance(x, np.ndarray) or is_pandas(x) else x.filter(kept)
