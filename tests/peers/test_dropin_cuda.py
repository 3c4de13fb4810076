"""`device=cuda` through both drop-ins, on the emulated GPU. Each case has a process of its own, which loads it."""

import ctypes
import os
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest

from dropin import LIBRARIES, swap

RNG = np.random.default_rng(0)
X = RNG.integers(0, 12, (600, 4)).astype(np.float32)
Y = np.digitize(np.sin(X[:, 0]) + X[:, 1] / 6 + RNG.normal(0, 0.3, 600), [0.5, 1.5])


def launches():
    gauges = ctypes.CDLL("libcuda.so").emulator_gauges
    gauges.restype = ctypes.POINTER(ctypes.c_int64)
    return gauges()[0]


def assert_same_on_both(train, cases):
    for case in cases:
        before = launches()
        expected = train("cpu", case)
        assert launches() == before
        assert train("cuda", case) == expected, case
        assert launches() > before


def train_xgboost(device, params):
    import xgboost as xgb

    data, curves = xgb.DMatrix(X, Y, group=[20] * 30), {}
    params = params | {"device": device, "max_depth": 3}
    booster = xgb.train(params, data, 3, evals=[(data, "train")], evals_result=curves, verbose_eval=False)
    return booster.save_raw(), curves


def xgboost_trains_on_the_gpu():
    swap()
    cases = [
        {"objective": "rank:ndcg", "lambdarank_unbiased": True},
        {"objective": "multi:softprob", "num_class": 3, "colsample_bynode": 0.5, "subsample": 0.7},
        {"objective": "count:poisson", "booster": "dart", "rate_drop": 0.5},
    ]
    assert_same_on_both(train_xgboost, cases)
    with pytest.raises(ValueError, match="device=cuda does not support objective="):
        train_xgboost("cuda", {"objective": "reg:absoluteerror"})
    with pytest.raises(ValueError, match="CUDA_VISIBLE_DEVICES"):
        train_xgboost("cuda:1", {})


def xgboost_warns_without_a_gpu():
    swap()
    with warnings.catch_warnings(record=True) as caught:
        assert train_xgboost("cuda", {}) == train_xgboost("cpu", {})
    assert any("no CUDA device" in str(warning.message) for warning in caught)


def train_lightgbm(device, params):
    from both_lightgbms import ours as lgb

    data = lgb.Dataset(X, Y, group=[20] * 30, categorical_feature=[0])
    booster = lgb.train(params | {"device": device, "num_leaves": 6, "min_data_per_group": 20, "verbose": -1}, data, 3)
    return booster.model_to_string().split("parameters:")[0]


def lightgbm_trains_on_the_gpu():
    cases = [
        {"objective": "lambdarank"},
        {"objective": "multiclass", "num_class": 3, "feature_fraction": 0.7},
        {"boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.7},
    ]
    assert_same_on_both(train_lightgbm, cases)


def lightgbm_fails_without_a_gpu():
    with pytest.raises(Exception, match="no CUDA device"):
        train_lightgbm("cuda", {})


@pytest.mark.parametrize(
    ("case", "devices"),
    [
        (xgboost_trains_on_the_gpu, 1),
        (xgboost_warns_without_a_gpu, 0),
        (lightgbm_trains_on_the_gpu, 1),
        (lightgbm_fails_without_a_gpu, 0),
    ],
)
def test_device_cuda(case, devices):
    emulator = LIBRARIES.parent / "tmp/cuda-emulator"
    subprocess.run([Path(__file__).parents[1] / "cuda/emulator/build", emulator], check=True)
    environment = os.environ | {"LD_LIBRARY_PATH": str(emulator), "EMULATED_DEVICES": str(devices)}
    subprocess.run([sys.executable, __file__, case.__name__], env=environment, check=True)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
