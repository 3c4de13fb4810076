"""Learning to rank."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._dataset import unbinned
from .._inputs import Data
from .._model import Model
from ..errors import ArgumentError
from ._base import Callbacks, Estimator, EvalSet


@dataclass(kw_only=True, eq=False, repr=False)
class Ranker(Estimator):
    """Boosted trees that order the rows of each query, for NDCG unless `objective` says otherwise.

    Every parameter of the engine is a keyword. After `fit`, it has `model_`, `curves_` and `best_round_`.
    """

    _EVAL_FIELDS: ClassVar[tuple[str, ...]] = ("labels", "query_ids", "weights")

    def fit(
        self,
        X: Data,
        y: ArrayLike,
        query_ids: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        query_sizes: ArrayLike | None = None,
        positions: ArrayLike | None = None,
        eval_set: EvalSet = (),
        init_model: Model | None = None,
        callbacks: Callbacks = (),
    ) -> Self:
        """Trains on each row's relevance or click.

        Give each row's query, as a number or as text and in any order, or else the `query_sizes` of queries that
        follow each other. `positions` say where rows were shown, for `debias`. `eval_set` holds (X, y, query_ids).
        """
        if query_ids is None and query_sizes is None:
            raise ArgumentError("a Ranker needs `query_ids` or `query_sizes`")
        queries = {"query_ids": query_ids, "query_sizes": query_sizes, "positions": positions}
        given: dict[str, Any] = {"labels": self._target(y), "weights": sample_weight} | queries
        chosen = {"objective": self.objective if isinstance(self.objective, str) else "rank_ndcg"}
        self._fit(X, given, chosen, eval_set, init_model, callbacks)
        return self

    def predict(self, X: Data) -> NDArray[np.float64]:
        """Scores by which to order a query's rows, the highest first."""
        return self._scores(X)

    def score(self, X: Data, y: ArrayLike, query_ids: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The mean NDCG@10 of the queries."""
        rules: dict[str, Any] = {key: getattr(self, key) for key in ("rank_gain", "rank_gains", "empty_queries")}
        return unbinned(y, query_ids=query_ids, weights=sample_weight).evaluate("ndcg@10", self.predict(X), **rules)
