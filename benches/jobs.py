"""The jobs that the libraries are compared on: seeded data, settings and test loss."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

Floats = NDArray[np.float32]
Scores = NDArray[np.float64]
Features = Any  # Floats, or a csr_matrix of them, for which scipy has no types

QUERY_ROWS = 120


@dataclass(frozen=True)
class Job:
    """The last fifth of the rows is the test set."""

    x: Features
    y: Floats
    rounds: int
    ranking: bool = False
    query_rows: int = QUERY_ROWS
    classes: int = 0
    leaves: int = 0
    depth: int = 0
    bins: int = 255
    min_leaf_rows: int = 1
    weights: Floats | None = None
    device: str = "cpu"

    @property
    def train_rows(self) -> int:
        return len(self.y) * 4 // 5

    @property
    def query_sizes(self) -> list[int] | None:
        return [self.query_rows] * (self.train_rows // self.query_rows) if self.ranking else None

    def loss(self, predicted: Scores) -> float:
        """Log loss, or 1 - NDCG@10."""
        y = self.y[self.train_rows :]
        if self.classes:
            return float(-np.log(predicted.reshape(len(y), -1)[np.arange(len(y)), y.astype(int)]).mean())
        if not self.ranking:
            return float(-np.log(np.where(y > 0, predicted, 1 - predicted)).mean())
        gains = np.exp2(y).reshape(-1, self.query_rows) - 1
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


def classification(
    leaves: int = 0, depth: int = 0, min_leaf_rows: int = 1, weighted: bool = False, rows: int = 1_000_000
) -> Job:
    x, signal = features_and_signal(rows * 5 // 4, 28)
    y = (signal > np.median(signal)).astype(np.float32)
    weights = np.random.default_rng(0).lognormal(size=rows).astype(np.float32) if weighted else None
    return Job(x, y, 100, leaves=leaves, depth=depth, min_leaf_rows=min_leaf_rows, weights=weights)


def ranking(queries: int = 3_200) -> Job:
    x, signal = features_and_signal(queries * 5 // 4 * QUERY_ROWS, 136)
    grades = np.digitize(signal, np.quantile(signal, [0.5, 0.8, 0.95, 0.99]))
    return Job(x, grades.astype(np.float32), 50, ranking=True, leaves=255)


def many_classes() -> Job:
    x, signal = features_and_signal(500_000, 10)
    codes = np.random.default_rng(0).integers(40, size=len(x))
    signal += np.sin(codes)
    y = np.digitize(signal, np.quantile(signal, np.arange(1, 7) / 7)).astype(np.float32)
    return Job(np.hstack([x, np.eye(40, dtype=np.float32)[codes]]), y, 30, classes=7, depth=8)


def word_counts() -> Job:
    rng, rows, length, words = np.random.default_rng(0), 20_000, 150, 50_000
    drawn = (words ** rng.random(rows * length)).astype(np.int32)
    offsets = np.arange(0, len(drawn) + 1, length, dtype=np.int32)
    x = csr_matrix((np.ones(len(drawn), np.float32), drawn, offsets), shape=(rows, words))
    x.sum_duplicates()
    signal = x @ (rng.standard_normal(words) * (rng.random(words) < 0.1)) + rng.logistic(size=rows)
    return Job(x, (signal > np.median(signal)).astype(np.float32), 30, leaves=63)


def small() -> Job:
    x, signal = features_and_signal(20_000, 8)
    return Job(x, (signal > np.median(signal)).astype(np.float32), 1_000, leaves=31)


JOBS: dict[str, Callable[[], Job]] = {
    "leaves": lambda: classification(leaves=255),
    "depth": lambda: classification(depth=8),
    "min-rows": lambda: classification(leaves=255, min_leaf_rows=20),
    "weights": lambda: classification(leaves=255, weighted=True),
    "bins": lambda: replace(classification(depth=8), bins=1023),
    "ranking": ranking,
    "classes": many_classes,
    "sparse": word_counts,
    "small": small,
}
