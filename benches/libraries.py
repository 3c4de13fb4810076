"""Each library at the same settings. A trainer bins and boosts, and returns the function that predicts.

A peer is imported when it first trains, as a machine with a GPU may have neither.
"""

from __future__ import annotations

import ctypes
import importlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from jobs import Features, Job, Scores
from numpy.typing import NDArray

Predictor = Callable[[Features], Scores]
Trainer = Callable[[Job, int], Predictor]

FERROBOOST = ctypes.CDLL(str(Path(__file__).parent.parent / "target/release/libferroboost.so"))
FERROBOOST.ferro_last_error.restype = ctypes.c_char_p


def ferro(function: str, *arguments: object) -> None:
    """Calls the C API. An array becomes its address, and an int a size."""

    def convert(argument: object) -> object:
        if isinstance(argument, np.ndarray):
            return ctypes.c_void_p(argument.ctypes.data)
        return ctypes.c_size_t(argument) if isinstance(argument, int) else argument

    if getattr(FERROBOOST, f"ferro_{function}")(*map(convert, arguments)):
        raise RuntimeError(FERROBOOST.ferro_last_error().decode())


def ferro_new(function: str, *arguments: object) -> ctypes.c_void_p:
    """Makes a handle. Runs are short, so only what holds a GPU's memory is freed."""
    handle = ctypes.c_void_p()
    ferro(function, *arguments, ctypes.byref(handle))
    return handle


def matrix_view(x: Features) -> ctypes.c_void_p:
    """It borrows `x`, which the caller keeps alive."""
    ferro_f32, ferro_i32 = ctypes.c_int(1), ctypes.c_int(3)
    if isinstance(x, np.ndarray):
        return ferro_new("matrix_dense_view", x, ferro_f32, *x.shape, x.shape[1], 1)
    return ferro_new("matrix_csr_view", x.indptr, x.indices, ferro_i32, x.data, ferro_f32, *x.shape, int(x.nnz))


def import_peers() -> None:
    """So that their first training does not pay for it."""
    for peer in "xgboost", "lightgbm":
        importlib.import_module(peer)


def objective(job: Job, binary: str, multiclass: str, ranking: str) -> str:
    return ranking if job.ranking else multiclass if job.classes else binary


def train_ferroboost(job: Job, threads: int) -> Predictor:
    params = (
        f"objective={objective(job, 'logistic', 'softmax', 'rank_ndcg')} growth={'leaf' if job.leaves else 'depth'} "
        f"max_leaves={job.leaves} max_depth={job.depth} min_leaf_rows={job.min_leaf_rows} min_leaf_hessian=1 "
        f"learning_rate=0.1 l2=1 max_bins={job.bins} rank_truncation=30 threads={threads} device={job.device}"
    ).encode()
    x = job.x[: job.train_rows]
    data = ferro_new("dataset_new", matrix_view(x), None, params)
    sizes = None if job.query_sizes is None else np.array(job.query_sizes, np.uintp)
    fields: dict[str, NDArray[Any] | None] = {
        "labels": job.y[: job.train_rows],
        "weights": job.weights,
        "query_sizes": sizes,
    }
    for name, values in fields.items():
        if values is not None:
            ferro(f"dataset_set_{name}", data, values, len(values))
    booster = ferro_new("booster_new", data, params)
    ferro("booster_train", booster, job.rounds)
    model = ferro_new("booster_model", booster)
    FERROBOOST.ferro_booster_free(booster)

    def predict(x: Features) -> Scores:
        out = np.empty(x.shape[0] * max(job.classes, 1))
        ferro("model_predict", model, matrix_view(x), f"device={job.device}".encode(), out, len(out))
        return out

    return predict


def train_xgboost(job: Job, threads: int) -> Predictor:
    """XGBoost has no limit on a leaf's rows, so it ignores `min_leaf_rows`."""
    import xgboost

    params = {
        "objective": objective(job, "binary:logistic", "multi:softprob", "rank:ndcg"),
        "num_class": job.classes,
        "grow_policy": "lossguide" if job.leaves else "depthwise",
        "max_leaves": job.leaves,
        "max_depth": job.depth,
        "min_child_weight": 1,
        "eta": 0.1,
        "lambda": 1,
        "max_bin": job.bins,
        "nthread": threads,
        "device": job.device,
    } | ({"lambdarank_num_pair_per_sample": 30} if job.ranking else {})
    x, y = job.x[: job.train_rows], job.y[: job.train_rows]
    data = xgboost.QuantileDMatrix(x, y, weight=job.weights, group=job.query_sizes, max_bin=job.bins, nthread=threads)
    model = xgboost.train(params, data, job.rounds)
    return lambda x: np.asarray(model.inplace_predict(x), np.float64)


def train_lightgbm(job: Job, threads: int) -> Predictor:
    import lightgbm

    params = {
        "objective": objective(job, "binary", "multiclass", "lambdarank"),
        "num_class": max(job.classes, 1),
        "num_leaves": job.leaves or 2**job.depth,
        "max_depth": job.depth,
        "min_data_in_leaf": job.min_leaf_rows,
        "min_sum_hessian_in_leaf": 1,
        "learning_rate": 0.1,
        "lambda_l2": 1,
        "max_bin": job.bins,
        "lambdarank_truncation_level": 30,
        "num_threads": threads,
        "verbosity": -1,
    }
    x, y = job.x[: job.train_rows], job.y[: job.train_rows]
    data = lightgbm.Dataset(x, y, weight=job.weights, group=job.query_sizes)
    model = lightgbm.train(params, data, job.rounds, keep_training_booster=True)
    return lambda x: np.asarray(model.predict(x), np.float64)


TRAINERS: dict[str, Trainer] = {"ferroboost": train_ferroboost, "XGBoost": train_xgboost, "LightGBM": train_lightgbm}
