"""The ways to boost, beside the peer that has each."""

import lightgbm as lgb
import numpy as np
import pytest
import xgboost as xgb
from ferro import Model


def data(seed, rows=4000):
    rng = np.random.default_rng(seed)
    x = rng.integers(1, 30, (rows, 5)).astype(np.float64)
    y = np.sin(x[:, 0] / 4) + x[:, 1] * x[:, 2] / 300 - x[:, 3] / 20 + rng.normal(0, 0.3, rows)
    return x, y.astype(np.float32)


X, Y = data(0)
TEST_X, TEST_Y = data(1)


def lightgbm(rounds, **params):
    params = {"verbose": -1, "num_threads": 1, "lambda_l2": 1, "min_data_in_bin": 1, **params}
    return lgb.train(params, lgb.Dataset(X, Y, params=params), rounds)


def xgboost(rounds, **params):
    params = {"nthread": 1, "max_depth": 0, "max_leaves": 31, "grow_policy": "lossguide", "eta": 0.1, **params}
    return xgb.train({"min_child_weight": 20, **params}, xgb.DMatrix(X, Y), rounds).inplace_predict(TEST_X)


def rmse(predicted):
    return np.sqrt(np.mean((np.ravel(predicted) - TEST_Y) ** 2))


CASES = {
    "goss": ({"sampling": "goss"}, lambda: lightgbm(60, data_sample_strategy="goss").predict(TEST_X)),
    "gradient": (
        {"sampling": "gradient", "subsample": 0.3},
        lambda: xgboost(60, sampling_method="gradient_based", subsample=0.3),
    ),
    "lightgbm dart": (
        {"dropout": 0.1, "dropout_skip": 0.5, "dropout_weighted": "true", "learning_rate": 0.3},
        lambda: lightgbm(60, boosting="dart", learning_rate=0.3).predict(TEST_X),
    ),
    "xgboost dart": (
        {"dropout": 0.1, "dropout_norm": "tree", "dropout_unit": "tree", "learning_rate": 0.3},
        lambda: xgboost(60, rate_drop=0.1, eta=0.3),
    ),
    "forest": (
        {"average_rounds": "true", "subsample": 0.6},
        lambda: lightgbm(60, boosting="rf", bagging_fraction=0.6, bagging_freq=1).predict(TEST_X),
    ),
    "parallel trees": (
        {"parallel_trees": 3, "subsample": 0.6},
        lambda: xgboost(60, num_parallel_tree=3, subsample=0.6),
    ),
    "linear leaves": (
        {"linear_leaves": "true", "keep_values": "true"},
        lambda: lightgbm(60, linear_tree=True).predict(TEST_X),
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_loss_is_no_worse_than_the_peers(case):
    params, peer = CASES[case]
    assert rmse(Model.train(X, Y, 60, **params).predict(TEST_X)) < 1.03 * rmse(peer())


def test_a_forest_of_one_sample_is_lightgbms():
    ours = Model.train(X, Y, 3, average_rounds="true")
    theirs = lightgbm(3, boosting="rf", feature_fraction=0.999)
    np.testing.assert_allclose(ours.predict(X).ravel(), theirs.predict(X), atol=1e-4)


def test_linear_leaves_are_lightgbms():
    ours = Model.train(X, Y, 1, linear_leaves="true", keep_values="true", linear_l2=50, l2=0, max_leaves=8)
    # LightGBM keeps the leaves of its first round constant, so give that one no weight.
    params = {"verbose": -1, "linear_tree": True, "linear_lambda": 50, "num_leaves": 8, "min_data_in_bin": 1}
    rates = lgb.reset_parameter(learning_rate=[1e-12, 0.1])
    theirs = lgb.train(params, lgb.Dataset(X, Y), 2, callbacks=[rates])
    np.testing.assert_allclose(ours.predict(X).ravel(), theirs.predict(X), atol=1e-4)


@pytest.mark.filterwarnings("ignore:.*gblinear")
@pytest.mark.parametrize(("order", "visits"), [("cyclic", 5), ("greedy", 3), ("thrifty", 3)])
def test_coordinate_descent_takes_xgboosts_steps(order, visits):
    x, rows = (X - 15) / 8, len(X)
    linear = {"booster": "linear", "keep_values": "true", "learning_rate": 0.5, "coordinates": order}
    ours = Model.train(x, Y, 4, l1=0.02 * rows, l2=0.1 * rows, max_coordinates=visits, **linear)
    params = {"booster": "gblinear", "updater": "coord_descent", "feature_selector": order, "nthread": 1}
    params |= {"alpha": 0.02, "lambda": 0.1, "top_k": visits}
    theirs = xgb.train(params, xgb.DMatrix(x, Y), 4).predict(xgb.DMatrix(x))
    np.testing.assert_allclose(ours.predict(x).ravel(), theirs, atol=1e-4)
