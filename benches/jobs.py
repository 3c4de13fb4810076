"""The jobs that the libraries are compared on: seeded data, settings and test loss."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Scores = NDArray[np.float64]

QUERY_ROWS = 120


@dataclass(frozen=True)
class Job:
    """The last fifth of the rows is the test set. A ranking job has queries of QUERY_ROWS rows."""

    x: Floats
    y: Floats
    rounds: int
    ranking: bool = False
    leaves: int = 0
    depth: int = 0
    min_leaf_rows: int = 1
    weights: Floats | None = None

    @property
    def train_rows(self) -> int:
        return len(self.y) * 4 // 5

    @property
    def query_sizes(self) -> list[int] | None:
        return [QUERY_ROWS] * (self.train_rows // QUERY_ROWS) if self.ranking else None

    def loss(self, predicted: Scores) -> float:
        """Log loss, or 1 - NDCG@10."""
        y = self.y[self.train_rows :]
        if not self.ranking:
            return float(-np.log(np.where(y > 0, predicted, 1 - predicted)).mean())
        gains = np.exp2(y).reshape(-1, QUERY_ROWS) - 1
        discounts = 1 / np.log2(np.arange(2, 12))

        def dcg(keys: Scores) -> Scores:
            top = np.argsort(-keys.reshape(gains.shape), axis=1, kind="stable")[:, :10]
            return np.asarray(np.take_along_axis(gains, top, axis=1) @ discounts, np.float64)

        return float(1 - (dcg(predicted) / dcg(y.astype(np.float64))).mean())


def features_and_signal(rows: int, columns: int) -> tuple[Floats, Floats]:
    """Normal features, and a noisy sum of products and steps of them, which takes deep trees to fit."""
    rng = np.random.default_rng(columns)
    x = rng.standard_normal((rows, columns), dtype=np.float32)
    signal = rng.logistic(size=rows).astype(np.float32)
    for a, b, c in rng.integers(columns, size=(24, 3)):
        signal += 0.3 * x[:, a] * x[:, b] + 0.5 * np.cos(x[:, c]) * np.sign(x[:, a] - 0.5)
    return x, signal


def classification(leaves: int = 0, depth: int = 0, min_leaf_rows: int = 1, weighted: bool = False) -> Job:
    x, signal = features_and_signal(1_250_000, 28)
    y = (signal > np.median(signal)).astype(np.float32)
    weights = np.random.default_rng(0).lognormal(size=1_000_000).astype(np.float32) if weighted else None
    return Job(x, y, 100, leaves=leaves, depth=depth, min_leaf_rows=min_leaf_rows, weights=weights)


def ranking() -> Job:
    x, signal = features_and_signal(4_000 * QUERY_ROWS, 136)
    grades = np.digitize(signal, np.quantile(signal, [0.5, 0.8, 0.95, 0.99]))
    return Job(x, grades.astype(np.float32), 50, ranking=True, leaves=255)


JOBS: dict[str, Callable[[], Job]] = {
    "leaves": lambda: classification(leaves=255),
    "depth": lambda: classification(depth=8),
    "min-rows": lambda: classification(leaves=255, min_leaf_rows=20),
    "weights": lambda: classification(leaves=255, weighted=True),
    "ranking": ranking,
}
