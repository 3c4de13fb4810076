"""The types of your own objective and metrics."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    from ._dataset import Dataset


@dataclass(frozen=True, eq=False, kw_only=True)
class Scored:
    """A set's raw scores, as an objective or a metric is given them. They are copies, so they may be kept."""

    scores: NDArray[np.float64]
    """Before the link function: one a row, or rows by outputs."""
    labels: NDArray[np.float32]
    """One a row, or rows by labels."""
    weights: NDArray[np.float32] | None
    data: "Dataset"
    """The set, for its query ids and the like."""


Objective: TypeAlias = Callable[[Scored], tuple[ArrayLike, ArrayLike]]
"""Gives the gradients and the hessians, each shaped like the scores. They are used as given, so apply any weights."""


@dataclass(frozen=True)
class Metric:
    """A metric of your own, to list in `metrics`."""

    name: str
    function: Callable[[Scored], float]
    _: KW_ONLY
    higher_is_better: bool = False
