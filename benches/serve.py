"""Prints the cost of scoring by batch size, of loading and of SHAP values, on one thread. Needs an idle machine."""

from __future__ import annotations

import argparse
import ctypes
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import lightgbm
import numpy as np
import xgboost
from jobs import Floats, Scores, features_and_signal
from libraries import FERROBOOST, ferro, ferro_new, matrix_view

BATCH_SIZES = (1, 10, 100, 1_000, 100_000)
ROUNDS, TRAIN_ROWS, EXPLAINED_ROWS, TURNS = 300, 100_000, 256, 5


class Stock(NamedTuple):
    load: Callable[[], object]
    predict: Callable[[Floats], Scores]
    explain: Callable[[Floats], Scores]


def stock_xgboost(depth: int, x: Floats, y: Floats, path: Path) -> Stock:
    params = {"objective": "binary:logistic", "eta": 0.1, "max_depth": depth}
    path.write_bytes(xgboost.train(params, xgboost.DMatrix(x, y), ROUNDS).save_raw("ubj"))
    load = partial(xgboost.Booster, {"nthread": 1}, model_file=path)
    model = load()
    return Stock(load, model.inplace_predict, lambda x: model.predict(xgboost.DMatrix(x), pred_contribs=True))


def stock_lightgbm(leaves: int, x: Floats, y: Floats, path: Path) -> Stock:
    params = {"objective": "binary", "num_leaves": leaves, "verbosity": -1}
    lightgbm.train(params, lightgbm.Dataset(x, y), ROUNDS).save_model(path)
    load = partial(lightgbm.Booster, model_file=path)
    predict = partial(load().predict, num_threads=1)
    return Stock(load, predict, partial(predict, pred_contrib=True))


MODELS: dict[str, Callable[[Floats, Floats, Path], Stock]] = {
    "XGBoost, depth 6": partial(stock_xgboost, 6),
    "XGBoost, depth 8": partial(stock_xgboost, 8),
    "LightGBM, 31 leaves": partial(stock_lightgbm, 31),
    "LightGBM, 255 leaves": partial(stock_lightgbm, 255),
}


def best_seconds(job: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        job()
        return time.perf_counter() - start

    return min(once() for _ in range(TURNS))


def seconds_a_row(model: ctypes.c_void_p, x: Floats, size: int, expected: Scores) -> float:
    """Every call gets new rows. Its arguments are converted beforehand, so Python adds a few tenths of a microsecond."""
    x = x[: 2_000 * size]
    out, (rows, columns) = np.empty(len(x)), map(ctypes.c_size_t, (size, x.shape[1]))
    calls = [
        (model, ctypes.c_void_p(x[first:].ctypes.data), rows, columns, ctypes.c_void_p(out[first:].ctypes.data), rows)
        for first in range(0, len(x), size)
    ]
    seconds = best_seconds(lambda: [FERROBOOST.ferro_model_predict_rows(*arguments) for arguments in calls])
    np.testing.assert_allclose(out, expected[: len(x)], atol=1e-5)
    return seconds / len(x)


def measure(stock: Stock, path: Path, x: Floats) -> list[str]:
    load = partial(ferro_new, "model_load", bytes(path))
    model, expected = load(), stock.predict(x)
    cells = [f"{1e9 * seconds_a_row(model, x, size, expected):,.0f}" for size in BATCH_SIZES]
    cells.append(f"{1e9 * best_seconds(lambda: stock.predict(x)) / len(x):,.0f}")
    cells.append(f"{1e3 * best_seconds(load):.0f} / {1e3 * best_seconds(stock.load):.0f}")

    few, values = x[:EXPLAINED_ROWS], np.empty((EXPLAINED_ROWS, x.shape[1] + 1))
    ours = best_seconds(partial(ferro, "model_shap", model, matrix_view(few), b"threads=1", values, values.size))
    np.testing.assert_allclose(values, stock.explain(few), atol=1e-4)
    theirs = best_seconds(lambda: stock.explain(few[:32])) * len(few) / 32
    return [*cells, f"{1e6 * ours / len(few):,.0f} / {1e6 * theirs / len(few):,.0f}"]


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    x, signal = features_and_signal(TRAIN_ROWS + max(BATCH_SIZES), 28)
    y = (signal > np.median(signal)).astype(np.float32)
    titles = ["Model", *(f"{size:,}" for size in BATCH_SIZES), "Stock", "Load, ms", "SHAP, µs"]
    print(f"| {' | '.join(titles)} |\n{'|---' * len(titles)}|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.ubj")
        for name, train in MODELS.items():
            stock = train(x[:TRAIN_ROWS], y[:TRAIN_ROWS], path)
            print(f"| {name} | {' | '.join(measure(stock, path, x[TRAIN_ROWS:]))} |", flush=True)


if __name__ == "__main__":
    main()
