"""Classification."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._inputs import Data
from .._model import Model
from ..errors import DataError, ParameterError, ShapeError
from ._base import Callbacks, Estimator, EvalSet
from ._sklearn import ClassifierMixin, DataConversionWarning, available_if

_FOR_TWO_CLASSES = ("logistic", "hinge")
_FOR_ANY_CLASSES = ("softmax", "one_vs_rest")


@dataclass(kw_only=True, eq=False, repr=False)
class Classifier(ClassifierMixin, Estimator):
    """Boosted trees for classes: `logistic` for two or for several labels a row, and `softmax` for more.

    Every parameter of the engine is a keyword, and `class_weights` may be a dict by class. An objective of your own
    keeps the link of those two. After `fit`, it has `classes_`, `model_`, `curves_` and `best_round_`.
    """

    def fit(
        self,
        X: Data,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        eval_set: EvalSet = (),
        init_model: Model | None = None,
        callbacks: Callbacks = (),
    ) -> Self:
        """Trains on a class for each row, of any type that sorts, or on a 0 or 1 for each row and label.

        `eval_set` holds (X, y) or (X, y, sample_weight) to validate on, and `init_model` is a model to add rounds to.
        """
        target = _flattened(self._target(y))
        is_multi_label = target.ndim == 2
        classes = np.arange(target.shape[1]) if is_multi_label else _classes_in(target)

        def encode(labels: Any) -> NDArray[Any]:
            return (
                _indicators(np.asarray(labels)) if is_multi_label else _codes(_flattened(np.asarray(labels)), classes)
            )

        chosen = self._choose(classes, is_binary=is_multi_label or len(classes) == 2)
        given = {"labels": encode(target), "weights": sample_weight}
        self._fit(X, given, chosen, eval_set, init_model, callbacks, encode)
        self.classes_, self._label_type = classes, target.dtype if is_multi_label else None
        return self

    def predict(self, X: Data) -> NDArray[Any]:
        """Each row's likeliest class, or its 0 or 1 for each label."""
        scores = self._scores(X, raw=True)
        if self._label_type is not None:
            return (scores > 0).astype(self._label_type)
        return self.classes_.take((scores > 0).astype(np.intp) if scores.ndim == 1 else scores.argmax(axis=1))

    @available_if(lambda self: self.objective != "hinge")
    def predict_proba(self, X: Data) -> NDArray[np.float64]:
        """The probability of each of `classes_`, unless the objective is `hinge`."""
        chances = self._scores(X)
        if chances.ndim == 1:
            return np.column_stack([1 - chances, chances])
        return chances / chances.sum(axis=1, keepdims=True) if self.objective == "one_vs_rest" else chances

    @available_if(lambda self: self.objective == "hinge")
    def decision_function(self, X: Data) -> NDArray[np.float64]:
        """The margins of `hinge`. For other objectives, use `model_.predict(X, raw=True)`."""
        return self._scores(X, raw=True)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self.objective not in _FOR_TWO_CLASSES
        tags.classifier_tags.multi_label = self.objective not in _FOR_ANY_CLASSES
        return tags

    def _choose(self, classes: NDArray[Any], *, is_binary: bool) -> dict[str, Any]:
        usual = "logistic" if is_binary else "softmax"
        objective = self.objective if isinstance(self.objective, str) else usual
        if objective not in _FOR_TWO_CLASSES + _FOR_ANY_CLASSES:
            raise ParameterError(f"a Classifier's objective is one of {', '.join(_FOR_TWO_CLASSES + _FOR_ANY_CLASSES)}")
        if objective in _FOR_TWO_CLASSES and not is_binary:
            raise DataError(f"Only binary classification is supported by {objective}, but y has {len(classes)} classes")
        if self.classes not in (None, len(classes)):
            raise ParameterError(f"`classes` is {self.classes}, but y has {len(classes)}")
        chosen: dict[str, Any] = {"objective": objective, "classes": None}
        if objective in _FOR_ANY_CLASSES:
            chosen["classes"] = len(classes)
        if isinstance(self.class_weights, Mapping):
            if unknown := self.class_weights.keys() - set(classes.tolist()):
                raise ParameterError(f"`class_weights` has {unknown.pop()!r}, which is not a class of y")
            chosen["class_weights"] = [self.class_weights.get(name, 1) for name in classes.tolist()]
        return chosen


def _flattened(target: NDArray[Any]) -> NDArray[Any]:
    if target.ndim not in (1, 2):
        raise ShapeError(f"`y` can't have the shape {target.shape}")
    if target.shape[1:] != (1,):
        return target
    message = "A column-vector y was passed when a 1d array was expected; it is read as one class a row"
    warnings.warn(message, DataConversionWarning, stacklevel=3)
    return target[:, 0]


def _classes_in(target: NDArray[Any]) -> NDArray[Any]:
    if target.dtype.kind == "c":
        raise DataError("Complex data not supported: `y` must hold classes")
    try:
        classes = np.unique(target)
    except TypeError:
        raise DataError("Unknown label type: `y` has missing classes, or classes of several types") from None
    for name in classes.tolist():
        if isinstance(name, float) and not name.is_integer():
            raise DataError(f"Unknown label type: `y` holds {name}, but classes can't be continuous or missing")
    if len(classes) < 2:
        raise DataError(f"`y` has {len(classes)} class{'' if len(classes) else 'es'}; a Classifier needs two or more")
    return classes


def _codes(labels: NDArray[Any], classes: NDArray[Any]) -> NDArray[np.intp]:
    codes = np.searchsorted(classes, labels).clip(max=len(classes) - 1)
    if (unseen := np.flatnonzero(classes[codes] != labels)).size:
        raise DataError(f"row {unseen[0]} has the class {labels.tolist()[unseen[0]]!r}, which the training set lacks")
    return codes


def _indicators(labels: NDArray[Any]) -> NDArray[np.bool_]:
    if not np.isin(labels, (0, 1)).all():
        raise DataError("Unknown label type: a `y` of several columns must hold only 0 and 1")
    return labels.astype(np.bool_)
