"""Prints the time to fit and to predict through each library's Python classifier. Needs an idle machine.

Install ./python, pandas, Polars, PyArrow and scikit-learn first.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import xgboost

import ferroboost

ROWS, NUMERIC, CATEGORICAL, ROUNDS, THREADS = 300_000, 24, 4, 100, 2

CLASSIFIERS: dict[str, Callable[[], Any]] = {
    "ferroboost": lambda: ferroboost.Classifier(rounds=ROUNDS, threads=THREADS),
    "XGBoost": lambda: xgboost.XGBClassifier(
        n_estimators=ROUNDS,
        n_jobs=THREADS,
        learning_rate=0.1,
        grow_policy="lossguide",
        max_leaves=31,
        max_depth=0,
        enable_categorical=True,
    ),
    "LightGBM": lambda: lightgbm.LGBMClassifier(n_estimators=ROUNDS, n_jobs=THREADS, verbose=-1),
}


def seconds(call: Callable[[], object], repeats: int) -> float:
    """The least of `repeats`."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    rng = np.random.default_rng(0)
    numbers, codes = rng.normal(size=(ROWS, NUMERIC)).astype(np.float32), rng.integers(0, 50, (ROWS, CATEGORICAL))
    y = np.sin(2 * numbers).sum(axis=1) + np.cos(codes).sum(axis=1) + rng.normal(size=ROWS) > 0
    frame = pd.DataFrame(numbers).add_prefix("number_")
    for col, values in enumerate(codes.T):
        frame[f"category_{col}"] = pd.Categorical.from_codes(values, [f"name {code}" for code in range(50)])
    inputs = {"NumPy": numbers, "pandas": frame, "Polars": pl.from_pandas(pd.DataFrame(numbers).add_prefix("number_"))}

    print(f"| Input | Call | {' | '.join(CLASSIFIERS)} | Speed-up |\n{'|---' * (len(CLASSIFIERS) + 3)}|")
    for name, x in inputs.items():
        classifiers = [make() for make in CLASSIFIERS.values()]
        for call, method, arguments, repeats in [
            ("`fit`", "fit", (x, y), 1),
            ("`predict_proba`", "predict_proba", (x,), 2),
            ("`predict_proba`, one row", "predict_proba", (x[:1],), 100),
        ]:
            ours, *peers = [seconds(partial(getattr(it, method), *arguments), repeats) for it in classifiers]
            cells = " | ".join(f"{1000 * taken:.4g} ms" for taken in (ours, *peers))
            print(f"| {name} | {call} | {cells} | {min(peers) / ours:.1f} |", flush=True)


if __name__ == "__main__":
    main()
