"""If memory whose size follows the caller's rows is refused, that is an error, not an abort."""

import ctypes as c
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from ferro import Error, Handle, Model, address, call, matrix, size, spell

# So an array of four bytes for each row is refused, and no scratch of a fixed size is.
ROWS, LEAST_REFUSED, RESOURCES = 600_000, 2 << 20, 6
RNG = np.random.default_rng(0)
X = RNG.integers(0, 50, (ROWS, 3)).astype(np.float32)
Y = ((X[:, 0] + RNG.integers(0, 50, ROWS)) // 34).astype(np.float32)


def dataset(x=X, queries=None, labels=Y, **params):
    data = Handle("dataset_new", matrix(x), None, spell(params | {"threads": 1}))
    call("dataset_set_labels", data, address(labels), size(ROWS))
    call("dataset_set_weights", data, address(WEIGHTS), size(ROWS))
    if queries is not None:
        call("dataset_set_query_ids", data, address(queries), size(ROWS))
    return data


def train(data, **params):
    booster = Handle("booster_new", data, spell({"threads": 1, "max_leaves": 3} | params))
    call("booster_add_validation", booster, data)
    call("booster_train", booster, size(2))
    return booster


WEIGHTS = Y + 1


def objectives():
    data = dataset(labels=Y + 1)
    for objective in ["squared_error", "softmax", "one_vs_rest", "poisson", "absolute_error", "quantile", "cox", "aft"]:
        train(data, objective=objective)
    train(data, objective="quantile", leaf_fit="interpolated")
    train(dataset(labels=np.minimum(Y, 1)), objective="logistic", metrics="auc,average_precision")


def boosting():
    data = dataset(keep_values="true")
    for setting in ["sampling=goss", "subsample=0.5", "dropout=1", "parallel_trees=2", "linear_leaves=true"]:
        train(data, **dict([setting.split("=")]))
    train(data, booster="linear", max_leaves="auto")
    train(data, objective="softmax", vector_leaves="true")
    train(data, feature_row_costs="1e-9,0,0")


def ranking():
    rows, binary = np.arange(ROWS, dtype=np.uint64), np.minimum(Y, 1)
    for queries in [rows // 2, rows % 1000, rows * 0]:
        data = dataset(queries=queries, labels=binary)
        train(data, objective="rank_ndcg", debias="pairwise", rank_truncation=2, metrics="ndcg,map")
        train(data, objective="rank_map", rank_pairs="mean")
        train(data, objective="rank_xendcg")


def storage():
    train(dataset(sp.csr_matrix(X * (X > 25))))
    train(dataset(storage="sparse", categorical=0))
    data = dataset(RNG.random((ROWS, 2)), max_bins=1000, bin_sample_rows=ROWS)
    rows = np.arange(ROWS, dtype=np.uintp)
    Handle("dataset_subset", data, address(rows), size(ROWS))
    needed = size()
    call("dataset_to_buffer", data, None, size(0), c.byref(needed))
    stored = np.empty(needed.value, np.uint8)
    call("dataset_to_buffer", data, address(stored), needed, None)
    Handle("dataset_from_buffer", address(stored), needed, b"threads=1")


def life_cycle():
    data = dataset(keep_values="true")
    booster = train(data, dropout=1)
    call(
        "checkpoint_to_buffer", checkpoint := Checkpoint("booster_checkpoint", booster), None, size(0), c.byref(size())
    )
    Handle("booster_resume", checkpoint, data, c.byref(data._as_parameter_), size(1), b"threads=1")
    model = Model("booster_model", booster)
    model.predict(X, threads=1)
    Handle("booster_continuing", model, data, matrix(X), b"threads=1")
    Model("model_refit", model, data, matrix(X), b"threads=1", c.c_double(0.5), None, None)
    folds = np.empty(ROWS, np.uintp)
    call("dataset_folds", data, size(2), 0, c.c_uint64(0), address(folds), size(ROWS), None)
    call(
        "cross_validation_train", Folds("cross_validation_new", data, address(folds), size(ROWS), b"threads=1"), size(1)
    )


class Checkpoint(Handle):
    kind = "checkpoint"


class Folds(Handle):
    kind = "cross_validation"


@pytest.mark.parametrize("job", [objectives, boosting, ranking, storage, life_cycle])
def test_each_refusal_is_an_error(job, tmp_path):
    allocator = tmp_path / "allocator.so"
    subprocess.run(
        ["cc", "-shared", "-fPIC", Path(__file__).with_name("refusing_allocator.c"), "-o", allocator], check=True
    )
    subprocess.run(
        [sys.executable, __file__, job.__name__], env=os.environ | {"LD_PRELOAD": str(allocator)}, check=True
    )


def run(job):
    least, refusals, failures = (size.in_dll(c.CDLL(None), it) for it in ["least_refused", "refusals", "failures"])
    least.value = LEAST_REFUSED
    try:
        job()
    except Error as error:
        if c.c_int.in_dll(c.CDLL(None), "is_child"):
            os._exit(error.status != RESOURCES)
        raise
    if c.c_int.in_dll(c.CDLL(None), "is_child"):
        os._exit(0)
    assert refusals.value > 0 and failures.value == 0, f"{failures.value} of {refusals.value} refusals were not errors"


if __name__ == "__main__":
    run(globals()[sys.argv[1]])
