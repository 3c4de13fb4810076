"""Regression."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._arrays import real_numbers
from .._inputs import Data
from .._model import Model
from ._base import Callbacks, Estimator, EvalSet
from ._sklearn import RegressorMixin


@dataclass(kw_only=True, eq=False, repr=False)
class Regressor(RegressorMixin, Estimator):
    """Boosted trees for numbers, by squared error unless `objective` says otherwise.

    Every parameter of the engine is a keyword. After `fit`, it has `model_`, `curves_` and `best_round_`.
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
        """Trains on one label a row, or on several.

        `eval_set` holds (X, y) or (X, y, sample_weight) to validate on, and `init_model` is a model to add rounds to.
        """
        labels = real_numbers(self._target(y), "y")
        chosen: dict[str, Any] = {"objective": self.objective or "squared_error"}
        if callable(self.objective):
            chosen = {"objective": "custom", "outputs": labels.shape[1] if labels.ndim == 2 else self.outputs}
        self._fit(X, {"labels": labels, "weights": sample_weight}, chosen, eval_set, init_model, callbacks)
        return self

    def predict(self, X: Data) -> NDArray[np.float64]:
        """One prediction a row, or rows by outputs."""
        return self._scores(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = self.objective not in ("quantile", "expectile", "cox", "aft")
        tags.target_tags.positive_only = self.objective in ("poisson", "gamma", "tweedie", "squared_log_error", "aft")
        return tags
