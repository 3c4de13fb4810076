"""A model of one stock library, converted by us, must score alike in the other."""

import ferro
import numpy as np
import pandas as pd
import pytest
import test_lightgbm as home
import xgboost as xgb
from test_lightgbm import CATEGORY, CLASSES, SIGNAL, X

TYPES = ["c" if column == CATEGORY else "q" for column in range(X.shape[1])]
POSITIVE, TARGETS = np.exp(SIGNAL / 2), np.column_stack([SIGNAL, X[:, 0], -SIGNAL])
THREE = {"objective": "multi:softprob", "num_class": 3}

FROM_XGBOOST = {
    **{name: ({"objective": name}, SIGNAL) for name in ["reg:squarederror", "reg:absoluteerror"]},
    **{name: ({"objective": name}, POSITIVE) for name in ["count:poisson", "reg:gamma", "reg:tweedie"]},
    **{name: ({"objective": name}, SIGNAL > 0) for name in ["binary:logistic", "binary:logitraw", "reg:logistic"]},
    **{name: ({"objective": name}, SIGNAL > 0) for name in ["rank:ndcg", "rank:map", "rank:pairwise"]},
    "survival": ({"objective": "survival:cox"}, POSITIVE),
    "quantile": ({"objective": "reg:quantileerror", "quantile_alpha": 0.3}, SIGNAL),
    "classes": (THREE, CLASSES),
    "vectors of classes": (THREE | {"multi_strategy": "multi_output_tree"}, CLASSES),
    "targets": ({}, TARGETS),
    "vectors of targets": ({"multi_strategy": "multi_output_tree"}, TARGETS),
    "labels": ({"objective": "binary:logistic"}, TARGETS > 0),
    "parallel trees": (THREE | {"num_parallel_tree": 3, "subsample": 0.7}, CLASSES),
    "dart": ({"booster": "dart", "rate_drop": 0.5}, SIGNAL),
    "one against rest": ({"max_cat_to_onehot": 256}, SIGNAL),
    "deep": ({"max_depth": 14, "min_child_weight": 0}, SIGNAL),
    "pruned": ({"tree_method": "exact", "gamma": 5}, SIGNAL),
    "without splits": ({"gamma": 1e9}, SIGNAL),
    "linear": ({"booster": "gblinear"}, SIGNAL),
    "linear classes": (THREE | {"booster": "gblinear"}, CLASSES),
}


def train_xgboost(params, labels):
    numeric = params.get("booster") == "gblinear" or params.get("tree_method") == "exact"
    data = xgb.DMatrix(X, labels, feature_types=None if numeric else TYPES, enable_categorical=True, nthread=1)
    if params.get("objective", "").startswith("rank"):
        data.set_group([20] * (len(X) // 20))
    return xgb.train({"nthread": 1} | params, data, 4)


def to_lightgbm(booster):
    return home.exported(ferro.Model.read(booster.save_raw("ubj")))


def predict_xgboost(booster, x, **params):
    data = xgb.DMatrix(x, feature_types=booster.feature_types, enable_categorical=True, nthread=1)
    return booster.predict(data, **params).reshape(len(x), -1)


def probes(booster, dtype):
    """XGBoost refuses what overflows f32, and the two differ on the zero band and on codes that are not whole."""
    x = home.without_band(home.probes(booster, dtype, odd_codes=[-1]))
    return x[~(np.abs(x) > 1e20).any(axis=1)]


def assert_close(ours, theirs):
    """XGBoost adds in f32."""
    np.testing.assert_allclose(ours, theirs, rtol=2e-5, atol=2e-5)


@pytest.mark.parametrize("name", FROM_XGBOOST)
def test_lightgbm_scores_an_xgboost_model(name):
    source = train_xgboost(*FROM_XGBOOST[name])
    target = to_lightgbm(source)
    for dtype in [np.float32, np.float64]:
        x = probes(target, dtype)
        assert_close(home.predict(target, x), predict_xgboost(source, x))
        assert_close(home.predict(target, x, raw_score=True), predict_xgboost(source, x, output_margin=True))
    assert len(target.dump_model()["tree_info"]) == target.num_trees()
    if not name.startswith(("linear", "vectors")):
        assert_close(home.predict(target, X, pred_contrib=True), predict_xgboost(source, X, pred_contribs=True))


@pytest.mark.parametrize(
    ("params", "labels", "link"),
    [
        (THREE | {"objective": "multi:softmax"}, CLASSES, "argmax"),
        ({"objective": "binary:hinge"}, SIGNAL > 0, "step"),
        ({"objective": "reg:quantileerror", "quantile_alpha": [0.2, 0.8]}, SIGNAL, "sorted"),
    ],
)
def test_a_link_that_lightgbm_lacks_is_refused_by_name(params, labels, link):
    with pytest.raises(ferro.Error, match=link) as refusal:
        to_lightgbm(train_xgboost(params, labels))
    assert refusal.value.status == ferro.UNSUPPORTED


def test_category_names_reach_lightgbm():
    data, labels = home.frame()
    source = xgb.train({"nthread": 1}, xgb.DMatrix(data, labels, enable_categorical=True), 4)
    reordered = data.assign(shop=pd.Categorical(data.shop, [50, 40, 30, 20, 10]))
    assert_close(to_lightgbm(source).predict(reordered), source.inplace_predict(data))


BEYOND_XGBOOST = {
    *(name for name in home.GRID if name.startswith("linear") and name != "linear without splits"),
    *(f"{name} sqrt" for name in ["regression", "regression_l1", "fair", "quantile", "mape"]),
    "cross_entropy_lambda",
}


@pytest.mark.parametrize("name", home.GRID)
def test_xgboost_scores_a_lightgbm_model(name):
    source = home.train(home.GRID[name])
    model = ferro.Model.read(source.model_to_string())
    if name in BEYOND_XGBOOST:
        with pytest.raises(ferro.Error) as refusal:
            model.export("xgboost-json")
        assert refusal.value.status == ferro.UNSUPPORTED
        return
    target = xgb.Booster({"nthread": 1}, model_file=bytearray(model.export("xgboost-json")))
    x = probes(source, np.float32)
    assert_close(predict_xgboost(target, x), home.predict(source, x))
