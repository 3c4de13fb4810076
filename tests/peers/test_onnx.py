"""An exported graph passes ONNX's checker and predicts in ONNX Runtime as the model does."""

import json
import threading

import numpy as np
import onnx
import onnxruntime
import pytest
import xgboost
from ferro import Model
from forests import (
    AWKWARD_NAMES,
    LINKS,
    edge_rows,
    forest,
    grades,
    ladder,
    lightgbm_model,
    random_tree,
    split,
    table,
    tree,
    xgboost_model,
)

X, Y = table()


def session(model):
    stored = model.export("onnx")
    onnx.checker.check_model(stored, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(stored, options)


def check(model, x, atol=1e-6):
    running = session(model)
    for rows in x, x[:1]:
        prediction, raw = running.run(["prediction", "raw_scores"], {"input": rows})
        np.testing.assert_allclose(raw, model.predict(rows, raw="true"), rtol=1e-6, atol=atol)
        np.testing.assert_allclose(prediction, model.predict(rows), rtol=2e-6, atol=atol)
    return running


@pytest.mark.parametrize("seed", range(20))
def test_every_rule_and_reading_is_exact_at_its_edges(seed):
    rng = np.random.default_rng(seed)
    check(forest([[random_tree(rng, 3, leaves)] for leaves in (2, 1, 5, 12, 40, 1)], 3), edge_rows(rng, 5000, 3))


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize("outputs", [1, 3])
@pytest.mark.parametrize("vectors", [False, True])
def test_links_of_averaged_rounds(link, outputs, vectors):
    rng = np.random.default_rng(1)
    rounds = [[random_tree(rng, 2, 6, outputs * vectors) for _ in range(1 if vectors else outputs)] for _ in range(3)]
    check(forest(rounds, 2, rng.normal(size=outputs), link, averages=True), edge_rows(rng, 500, 2))


@pytest.mark.parametrize("link", ["sigmoid", "scaled_sigmoid", "softplus", "exp", "softmax"])
def test_links_keep_their_digits_in_the_tails(link):
    x = np.array([*range(-80, 81), -1e4, *[1e4] * (link != "exp")], np.float32)[:, None]
    check(forest([], 1, [0, 0], link, coefficients=[1, 0]), x, atol=0)


def test_argmax_takes_the_first_of_equals():
    check(forest([], 1, [0, 1, 1], "argmax"), X[:, :1])


def test_no_trees_and_a_linear_model():
    assert check(forest([], 5, averages=True), X).run(None, {"input": X[:0]})[0].shape == (0, 1)
    check(forest([], 5, [1, 2], coefficients=np.arange(10) - 4.5), X)


@pytest.mark.parametrize("outputs", [1, 3])
def test_linear_leaves(outputs):
    rng = np.random.default_rng(2)
    rounds = [[random_tree(rng, 5, 9, linear=at > 0) for _ in range(outputs)] for at in range(4)]
    check(forest(rounds, 5, [0.5] * outputs), X, atol=1e-5)


def test_linear_leaves_far_from_zero():
    share = np.random.default_rng(0).random((2000, 1))
    seconds = (1.7e9 + 3600 * share).astype(np.float32)
    check(Model.train(seconds, np.sin(6 * share.ravel()), 50, linear_leaves="true", keep_values="true"), seconds, 1e-4)


def test_an_infinity_counts_only_in_a_formula_that_reads_it():
    formulas = [(0, []), (1, [(1, 2.0)]), (3, [])]
    model = forest([[tree({0: split(0, "<=", 0, True, [1, 2])}, [0, 7, 9], formulas=formulas)]], 2, [0])
    x = np.array([[0, np.inf], [0, -np.inf], [1, np.inf], [0, np.nan], [0, 2]], np.float32)
    assert session(model).run(None, {"input": x})[0].ravel().tolist() == [np.inf, -np.inf, 3, 7, 5]


def test_a_very_deep_tree_loads_on_a_small_stack():
    model, results = forest([[ladder(100_000)]], 1), []
    x = np.array([*range(0, 100_002, 127), 99_999, 100_000, np.nan], np.float32)[:, None]
    assert len(model.export("onnx")) < 150 * 100_000
    usual = threading.stack_size(1 << 20)
    loader = threading.Thread(target=lambda: results.append(session(model).run(None, {"input": x})[0]))
    loader.start()
    threading.stack_size(usual)
    loader.join()
    np.testing.assert_array_equal(results[0], model.predict(x))


def test_nested_sets_share_their_children():
    levels, codes = 300, range(0, 60, 3)
    splits = {2 * at: split(at % 4, "in", codes, at % 2, [2 * at + 2, 2 * at + 1]) for at in range(levels)}
    model = forest([[tree(splits, range(2 * levels + 1))]], 4)
    assert len(model.export("onnx")) < 200 * levels * len(codes)
    check(model, np.random.default_rng(3).choice([*codes, 1, 3.5, np.nan], (500, 4)).astype(np.float32))


def test_names_are_in_the_metadata():
    model = forest([], len(AWKWARD_NAMES), names=AWKWARD_NAMES, categories={2: AWKWARD_NAMES})
    metadata = session(model).get_modelmeta().custom_metadata_map
    assert json.loads(metadata["feature_names"]) == AWKWARD_NAMES
    assert json.loads(metadata["category_names"]) == {"2": AWKWARD_NAMES}


def test_our_trainer():
    check(Model.train(X, Y > 0, 10, objective="logistic", categorical=0), X)


@pytest.mark.parametrize(
    ("train", "y", "params"),
    [
        (xgboost_model, Y > 0, {"objective": "binary:logistic", "categorical": True}),
        (xgboost_model, grades(Y), {"objective": "multi:softprob", "num_class": 3, "num_parallel_tree": 2}),
        (xgboost_model, grades(Y), {"objective": "multi:softmax", "num_class": 3}),
        (xgboost_model, np.c_[Y, Y * Y], {"multi_strategy": "multi_output_tree"}),
        (xgboost_model, Y, {"booster": "gblinear"}),
        (lightgbm_model, grades(Y), {"objective": "multiclass", "num_class": 3, "categorical": True}),
        (lightgbm_model, abs(Y), {"objective": "poisson", "zero_as_missing": True}),
        (lightgbm_model, Y, {"linear_tree": True}),
        (lightgbm_model, Y > 0, {"objective": "binary", "boosting": "rf", "subsample": 0.5, "subsample_freq": 1}),
    ],
)
def test_stock_models(train, y, params):
    booster, model = train(X, y, **params)
    running = check(model, X)
    if train is xgboost_model:
        stock = booster.predict(xgboost.DMatrix(X, feature_types=booster.feature_types, enable_categorical=True))
    else:
        stock = booster.predict(X)
    np.testing.assert_allclose(running.run(None, {"input": X})[0], stock.reshape(len(X), -1), rtol=1e-5, atol=1e-5)
