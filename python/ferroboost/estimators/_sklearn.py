"""scikit-learn's base classes or, where it is not installed, the little of them that is used without it."""

from collections.abc import Callable
from dataclasses import fields
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from .._dataset import unbinned
from .._inputs import Data

__all__ = [
    "BaseEstimator",
    "ClassifierMixin",
    "DataConversionWarning",
    "NotFittedError",
    "RegressorMixin",
    "available_if",
]

Method = TypeVar("Method", bound=Callable[..., Any])

if not TYPE_CHECKING and find_spec("sklearn"):
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.exceptions import DataConversionWarning, NotFittedError
    from sklearn.utils.metaestimators import available_if
else:

    def available_if(check: Callable[[Any], bool]) -> Callable[[Method], Method]:
        def bind(method: Method, estimator: Any) -> Any:
            if not check(estimator):
                raise AttributeError(f"{estimator!r} has no {method.__name__}")
            return partial(method, estimator)

        def guard(method: Method) -> Method:
            return cast(Method, property(partial(bind, method), doc=method.__doc__))

        return guard

    class NotFittedError(ValueError, AttributeError):
        pass

    class DataConversionWarning(UserWarning):
        pass

    class BaseEstimator:
        def get_params(self: Any, deep: bool = True) -> dict[str, Any]:
            return {field.name: getattr(self, field.name) for field in fields(self)}

        def set_params(self, **params: Any) -> Self:
            if unknown := params.keys() - self.get_params().keys():
                raise ValueError(f"{type(self).__name__} has no parameter {min(unknown)!r}")
            self.__dict__.update(params)
            return self

        def __repr__(self) -> str:
            defaults = type(self)().get_params()
            changed = (f"{key}={it!r}" for key, it in self.get_params().items() if repr(it) != repr(defaults[key]))
            return f"{type(self).__name__}({', '.join(changed)})"

        if TYPE_CHECKING:

            def __sklearn_tags__(self) -> Any: ...

    class ClassifierMixin:
        def score(self: Any, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
            """The share of the rows whose classes are all right."""
            predicted = self.predict(X)
            is_right = (predicted == np.reshape(y, predicted.shape)).reshape(len(predicted), -1).all(axis=1)
            return float(np.average(is_right, weights=None if sample_weight is None else np.asarray(sample_weight)))

    class RegressorMixin:
        def score(self: Any, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
            """R², averaged over the outputs."""
            return unbinned(y, weights=sample_weight).evaluate("r2", self.predict(X))
