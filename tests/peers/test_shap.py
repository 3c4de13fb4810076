"""SHAP values and interactions against the stock libraries'."""

import lightgbm as lgb
import numpy as np
import pytest
import scipy.sparse as sp
import xgboost as xgb
from ferro import UNSUPPORTED, Error, Model

FEATURES, ROWS, ROUNDS = 12, 35, 6
SIDE = FEATURES + 1


def table():
    """Column 0 holds category codes, and a tenth of the values are missing and another tenth 0."""
    rng = np.random.default_rng(1)
    x = rng.normal(size=(1500, FEATURES)).astype(np.float32)
    x[:, 0] = rng.integers(0, 9, len(x))
    y = x[:, 0] % 3 + x[:, 1] * x[:, 2] + np.sin(2 * x[:, 3:]).sum(axis=1) / 2 + rng.normal(size=len(x))
    x[rng.random(x.shape) < 0.1] = np.nan
    x[rng.random(x.shape) < 0.1] = 0
    return x, y


X, Y = table()
CLASSES, TARGETS = np.digitize(Y, [0, 2]), np.column_stack([Y, np.cos(Y), Y > 1])
SAMPLES = [X[:ROWS], sp.csr_matrix(X[:ROWS])]


def shap(model, x, **params):
    return model.scored("shap", x, [model.count("outputs"), SIDE], params)


def interactions(model, x, **params):
    return model.scored("shap_interactions", x, [model.count("outputs"), SIDE, SIDE], params)


def assert_close(ours, theirs, tolerance):
    np.testing.assert_allclose(ours, theirs.reshape(ours.shape), rtol=0, atol=tolerance)


XGBOOST = {
    "regression": ({}, Y),
    "logistic": ({"objective": "binary:logistic"}, Y > 1),
    "deep": ({"max_depth": 12}, Y),
    "one leaf": ({"gamma": 1e9}, Y),
    "pruned": ({"tree_method": "exact", "gamma": 20}, Y),
    "categories": ({"max_cat_to_onehot": 1}, Y),
    "multiclass": ({"objective": "multi:softmax", "num_class": 3}, CLASSES),
    "parallel trees": ({"num_parallel_tree": 3, "subsample": 0.6}, TARGETS),
    "vector leaves": ({"multi_strategy": "multi_output_tree"}, TARGETS),
    "dropout": ({"rate_drop": 0.5}, Y),
}


@pytest.mark.parametrize("name", XGBOOST)
def test_xgboost(name):
    params, labels = XGBOOST[name]
    types = ["c" if name == "categories" else "q"] + ["q"] * (FEATURES - 1)
    options = {"feature_types": types, "enable_categorical": True, "nthread": 1}
    stock = xgb.train({"nthread": 1, **params}, xgb.DMatrix(X, labels, **options), ROUNDS)
    model = Model.read(stock.save_raw("json"))
    for x in SAMPLES:
        data = xgb.DMatrix(x, **options)
        # XGBoost works in float32.
        assert_close(shap(model, x), stock.predict(data, pred_contribs=True), 2e-5)
        assert_close(interactions(model, x), stock.predict(data, pred_interactions=True), 2e-5)
        assert_close(shap(model, x, rounds=2), stock.predict(data, pred_contribs=True, iteration_range=(0, 2)), 2e-5)


@pytest.mark.filterwarnings("ignore:.*gblinear")
@pytest.mark.parametrize("params, labels", [XGBOOST["regression"], XGBOOST["multiclass"]])
def test_xgboost_linear(params, labels):
    stock = xgb.train({"booster": "gblinear", "nthread": 1, **params}, xgb.DMatrix(X, labels, nthread=1), ROUNDS)
    model = Model.read(stock.save_raw("json"))
    for x in SAMPLES:
        assert_close(shap(model, x), stock.predict(xgb.DMatrix(x, nthread=1), pred_contribs=True), 1e-6)


LIGHTGBM = {
    "regression": ({}, Y),
    "logistic": ({"objective": "binary"}, Y > 1),
    "deep": ({"num_leaves": 300, "min_data_in_leaf": 1}, Y),
    "one leaf": ({"min_gain_to_split": 1e9}, Y),
    "categories": ({"min_data_per_group": 5}, Y),
    "zero as missing": ({"zero_as_missing": True}, Y),
    "multiclass": ({"objective": "multiclass", "num_class": 3}, CLASSES),
    "random forest": ({"boosting": "rf", "bagging_fraction": 0.6, "bagging_freq": 1}, Y),
    "dropout": ({"boosting": "dart", "drop_rate": 0.5, "skip_drop": 0}, Y),
}


def train_lightgbm(params, labels, categories=()):
    data = lgb.Dataset(X, labels, categorical_feature=list(categories))
    return lgb.train({"num_threads": 1, "verbose": -1, **params}, data, ROUNDS)


@pytest.mark.parametrize("name", LIGHTGBM)
def test_lightgbm(name):
    stock = train_lightgbm(*LIGHTGBM[name], [0] if name == "categories" else [])
    model = Model.read(stock.model_to_string())
    expected = stock.predict(X[:ROWS], pred_contrib=True, num_threads=1)
    for x in SAMPLES:
        assert_close(shap(model, x), expected, 1e-11)
        assert_close(interactions(model, x).sum(axis=-1), expected, 1e-11)
    if model.count("rounds") == ROUNDS:
        expected = stock.predict(X[:ROWS], pred_contrib=True, start_iteration=2, num_iteration=3, num_threads=1)
        assert_close(shap(model, X[:ROWS], first_round=2, rounds=3), expected, 1e-11)


def test_linear_leaves_are_refused():
    model = Model.read(train_lightgbm({"linear_tree": True}, Y).model_to_string())
    with pytest.raises(Error, match="linear leaves") as refusal:
        shap(model, X[:1])
    assert refusal.value.status == UNSUPPORTED
