"""A booster for each fold, trained in step."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import whole_numbers
from ._dataset import Dataset
from ._hooks import Hooks
from ._library import lib
from ._model import Model
from ._params import Params
from ._training import HookedRun


@dataclass(frozen=True, eq=False)
class FoldCurve:
    """A metric over the folds, after each round."""

    mean: NDArray[np.float64]
    spread: NDArray[np.float64]
    """The standard deviation, dividing by the number of folds."""


class CrossValidation(HookedRun):
    """A booster for each fold, validated on the rows that it holds out, as the set "valid".

    Args:
        data: The rows, whose parameters `params` add to.
        folds: Their number, to deal the rows or queries at random by `seed`; or each row's fold, from 0.
        stratified: Whether such a deal shares each class, or range of labels, evenly.
        params: As for a booster. `early_stopping` watches the mean.
    """

    _PREFIX = "ferro_cross_validation"

    def __init__(
        self, data: Dataset, folds: int | ArrayLike = 5, *, stratified: bool = False, **params: Unpack[Params]
    ) -> None:
        given: dict[str, Any] = data._params | dict(params)
        if isinstance(folds, Integral):
            folds = data.folds(int(folds), stratified=stratified, seed=int(given.get("seed", 0)))
        hooks, of_row = Hooks.among(given), whole_numbers(folds, "folds", np.uintp)
        text = data._spell(hooks.for_new_run())
        self._start(lib.ferro_cross_validation_new.create(data._handle, of_row, len(of_row), text), ["valid"])
        self._attach(hooks, is_new=True)

    def curves(self) -> dict[str, dict[str, FoldCurve]]:
        """For each set and each metric, its mean and spread after each round."""
        readers = lib.ferro_cross_validation_curve_mean, lib.ferro_cross_validation_curve_spread
        return self._curves(lambda curve: FoldCurve(*(read.collect(self._handle, curve) for read in readers)))

    def models(self) -> list[Model]:
        """Each fold's model. Under `early_stopping`, they end at the best round of the mean."""
        folds = lib.ferro_cross_validation_folds.count(self._handle)
        return [Model(it) for it in lib.ferro_cross_validation_models.create_several(folds, self._handle) if it]
