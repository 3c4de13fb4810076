"""XGBoost trains over a grid of its options and we score alike; then it scores what we export."""

import json
import pickle

import ferro
import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import xgboost as xgb

pytestmark = pytest.mark.filterwarnings("ignore:.*is deprecated")

ROWS, ROUNDS = 600, 4
FORMATS = {"json": "xgboost-json", "ubj": "xgboost-ubjson"}
ODD_CODES = [-1, -0.5, -1e-50, -0.0, 0.5, 1.999, 3 - 1e-12, 31, 32, 64, 1000, 2**24, 2**32 + 1, 1e30]

# Three numeric columns, the last often 0, and two of category codes. Being missing says something of the label.
rng = np.random.default_rng(1)
X = np.c_[rng.normal(size=(ROWS, 3)), rng.integers(0, 3, ROWS), rng.integers(0, 40, ROWS)].astype(np.float32)
X[rng.random(ROWS) < 0.4, 2] = 0
Y = X[:, 0] + np.sin(2 * X[:, 1]) + (X[:, 2] == 0) + (X[:, 3] == 1) + 1.5 * (X[:, 4] % 3 == 0)
X[rng.random(X.shape) < [0, 0.2, 0.05, 0.1, 0.1]] = np.nan
Y += 2 * np.isnan(X[:, 1]) - 2
BINARY, CLASSES, POSITIVE, TARGETS = Y > 0, np.digitize(Y, [-1, 0.5]), np.exp(Y / 3), np.c_[Y, -(Y**2) / 4, X[:, 0]]

SOFTPROB = {"objective": "multi:softprob", "num_class": 3}
VECTORS = {"multi_strategy": "multi_output_tree"}
DROPOUT = {"rate_drop": 0.5, "one_drop": 1}
LINEAR = {"booster": "gblinear"}
QUANTILES = {"objective": "reg:quantileerror", "quantile_alpha": [0.48, 0.5, 0.52]}
EXPECTILES = {"objective": "reg:expectileerror", "expectile_alpha": [0.1, 0.5, 0.8]}
OBJECTIVES = [
    ("reg:squarederror reg:absoluteerror", Y),
    ("binary:logistic reg:logistic binary:logitraw binary:hinge rank:map rank:ndcg rank:pairwise", BINARY),
    ("reg:squaredlogerror count:poisson reg:gamma reg:tweedie survival:cox survival:aft", POSITIVE),
]
GRID = {name: ({"objective": name}, y) for names, y in OBJECTIVES for name in names.split()} | {
    "huber": ({"objective": "reg:pseudohubererror", "huber_slope": 2.5}, Y),
    "softprob": (SOFTPROB, CLASSES),
    "softmax": (SOFTPROB | {"objective": "multi:softmax"}, CLASSES),
    "quantile": (QUANTILES | {"quantile_alpha": 0.3}, Y),
    "quantiles": (QUANTILES, Y),
    "expectile": (EXPECTILES | {"expectile_alpha": 0.3}, Y),
    "expectiles": (EXPECTILES, Y),
    "targets": ({}, TARGETS),
    "labels": ({"objective": "binary:logistic"}, TARGETS > 0),
    "base-score": ({"objective": "binary:logistic", "base_score": 0.99999}, BINARY),
    "one-class": ({"objective": "binary:logistic"}, Y > 99),
    "exact": ({"tree_method": "exact"}, Y),
    "pruned": ({"tree_method": "exact", "gamma": 8, "max_depth": 6}, Y),
    "approx": ({"tree_method": "approx"}, Y),
    "lossguide": ({"grow_policy": "lossguide", "max_depth": 0, "max_leaves": 40}, Y),
    "stumps": ({"gamma": 1e9}, Y),
    "monotone": ({"monotone_constraints": "(1,-1)", "max_delta_step": 0.5}, Y),
    "one-hot": ({"max_cat_to_onehot": 64}, Y),
    "partitions": ({"max_cat_to_onehot": 1}, Y),
    "dart": ({"booster": "dart"} | DROPOUT, Y),
    "dropout-classes": (DROPOUT | SOFTPROB | {"normalize_type": "forest"}, CLASSES),
    "forest": ({"num_parallel_tree": 3, "subsample": 0.6}, Y),
    "forest-classes": (SOFTPROB | {"num_parallel_tree": 2, "colsample_bynode": 0.5}, CLASSES),
    "vectors": (VECTORS, TARGETS),
    "vector-classes": (VECTORS | SOFTPROB | {"max_cat_to_onehot": 1}, CLASSES),
    "vector-quantiles": (VECTORS | QUANTILES, Y),
    "vector-forest": (VECTORS | {"num_parallel_tree": 2, "subsample": 0.6, "grow_policy": "lossguide"}, TARGETS),
    "vector-dropout": (VECTORS | DROPOUT, TARGETS),
    "linear": (LINEAR, Y),
    "linear-logistic": (LINEAR | {"objective": "binary:logistic"}, BINARY),
    "linear-classes": (LINEAR | SOFTPROB, CLASSES),
    "linear-expectiles": (LINEAR | EXPECTILES, Y),
}


@pytest.fixture(autouse=True)
def one_thread():
    with xgb.config_context(nthread=1):
        yield


def train(params, y, rounds=ROUNDS, **options):
    types = list("qqqcc" if "max_cat_to_onehot" in params else "qqqqq")
    data = xgb.DMatrix(X, y, feature_types=types, enable_categorical=True)
    if params.get("objective") == "survival:aft":
        data.set_info(label_lower_bound=y, label_upper_bound=y)
    if params.get("objective", "").startswith("rank"):
        data.set_group([20] * (ROWS // 20))
    depth = {} if params.get("booster") == "gblinear" else {"max_depth": 4}
    return xgb.train(depth | params, data, rounds, **options)


def learner(booster):
    return json.loads(booster.save_raw("json"))["learner"]


def probes(booster, odd_codes=ODD_CODES):
    """Training rows, and then more with a value at or next to a threshold, as an f32 and as an f64, or an odd code."""
    cells = {(feature, code) for feature in (3, 4) for code in odd_codes}
    for tree in learner(booster)["gradient_booster"]["model"].get("trees", []):
        fields = (tree[key] for key in ("left_children", "split_type", "split_indices", "split_conditions"))
        for left, categorical, feature, threshold in zip(*fields, strict=True):
            if left != -1 and not categorical and np.isfinite(threshold):
                at = np.float32(threshold)
                below, above = np.nextafter(at, np.float32([-np.inf, np.inf])).tolist()
                halfway = (below + float(at)) / 2
                near = [below, float(at), above, halfway, *np.nextafter(halfway, [-np.inf, np.inf])]
                cells.update((feature, value) for value in near)
    features, values = np.tile(np.transpose(sorted(cells)), 4) if cells else ([], [])
    rows = X[np.random.default_rng(2).integers(0, ROWS, len(values))].astype(np.float64)
    rows[np.arange(len(rows)), np.int64(features)] = values
    return np.r_[X, rows, np.full((1, 5), np.nan), np.zeros((1, 5))]


def stock(booster, x, **options):
    return booster.predict(xgb.DMatrix(x), validate_features=False, **options).reshape(x.shape[0], -1)


def exported(model, spelling="ubj"):
    return xgb.Booster(model_file=bytearray(model.export(FORMATS[spelling])))


def assert_alike(found, expected):
    assert found.shape == expected.shape
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-5)


@pytest.fixture(params=GRID)
def case(request):
    return request.param, train(*GRID[request.param])


@pytest.mark.parametrize("spelling", FORMATS)
def test_we_score_its_models_alike(case, spelling):
    name, booster = case
    model = ferro.Model.read(booster.save_raw(spelling))
    has_trees = not name.startswith("linear")
    wide = probes(booster, ODD_CODES if has_trees else [])
    for x in wide, wide.astype(np.float32), sp.csr_matrix(wide), sp.csr_matrix(wide.astype(np.float32)):
        assert_alike(model.predict(x), stock(booster, x))
        assert_alike(model.predict(x, raw="true"), stock(booster, x, output_margin=True))
        if has_trees:
            np.testing.assert_array_equal(model.leaves(x), stock(booster, x, pred_leaf=True))
    for first, end in [(0, 1), (1, 3), (2, ROUNDS)] * has_trees:
        expected = stock(booster, X, iteration_range=(first, end))
        assert_alike(model.predict(X, first_round=first, rounds=end - first), expected)


@pytest.mark.parametrize("spelling", FORMATS)
def test_its_models_come_back_the_same(case, spelling):
    name, booster = case
    back = exported(ferro.Model.read(booster.save_raw()), spelling)
    has_trees = not name.startswith("linear")
    x = probes(booster, ODD_CODES if has_trees else [])
    assert_alike(stock(back, x), stock(booster, x))
    assert_alike(stock(back, x, output_margin=True), stock(booster, x, output_margin=True))
    assert (learner(back)["objective"], back.attributes()) == (learner(booster)["objective"], {})
    if has_trees:
        assert_alike(stock(back[1:3], x), stock(booster[1:3], x))
        assert_alike(stock(back, X[:50], pred_contribs=True), stock(booster, X[:50], pred_contribs=True))
        assert back.get_score(importance_type="total_gain") == booster.get_score(importance_type="total_gain")
    if has_trees and name != "pruned":
        options = {"pred_leaf": True, "strict_shape": "vector" not in name}
        np.testing.assert_array_equal(
            back.predict(xgb.DMatrix(x), **options), booster.predict(xgb.DMatrix(x), **options)
        )


def test_the_grid_has_what_it_is_meant_to():
    def trees(name):
        return learner(train(*GRID[name]))["gradient_booster"]["model"]["trees"]

    assert any(tree["tree_param"]["num_deleted"] != "0" for tree in trees("pruned"))
    assert {size for tree in trees("one-hot") for size in tree["categories_sizes"]} == {1}
    assert max(size for tree in trees("partitions") for size in tree["categories_sizes"]) > 1
    assert min(learner(train(*GRID["dart"]))["gradient_booster"]["model"]["weight_drop"]) < 1
    assert (np.diff(stock(train(*GRID["quantiles"]), X, output_margin=True)) < 0).any()


@pytest.mark.parametrize("params", [{}, {"base_score": 0.2}])
def test_a_model_without_rounds(params):
    booster = train({"objective": "binary:logistic"} | params, BINARY, 0)
    model = ferro.Model.read(booster.save_raw())
    assert_alike(model.predict(X), stock(booster, X))
    assert_alike(stock(exported(model), X), stock(booster, X))


def test_early_stopping_leaves_all_rounds_and_a_note():
    noise = [(xgb.DMatrix(X, Y * (X[:, 0] > 0)), "noise")]
    booster = train({}, Y, 50, evals=noise, early_stopping_rounds=3, verbose_eval=False)
    model = ferro.Model.read(booster.save_raw())
    assert model.count("rounds") == booster.num_boosted_rounds() == booster.best_iteration + 4
    assert_alike(model.predict(X), stock(booster, X))
    assert exported(model).best_iteration == booster.best_iteration


@pytest.mark.parametrize("spelling", FORMATS)
@pytest.mark.parametrize(
    "integers", [np.int64([7, -3, 2**62 + 1]), np.uint16([7, 3, 60_000]), np.uint32([7, 3, 2**31])]
)
def test_names_survive_both_ways(spelling, integers):
    codes, words = np.nan_to_num(X[:, 3]).astype(int), ["zebra", "één", 'a"\\b']
    frame = pd.DataFrame(
        {
            'grö"ße\n': X[:, 0],
            "C:\\users": pd.Categorical.from_codes(codes, words),
            "距離": pd.Categorical.from_codes(np.roll(codes, 1), integers),
        }
    )
    booster = xgb.train({}, xgb.DMatrix(frame, Y + np.roll(codes, 1), enable_categorical=True), ROUNDS)
    model = ferro.Model.read(booster.save_raw(spelling))
    for feature, names in (1, words), (2, integers):
        for code, name in enumerate(names):
            found = ferro.c.c_double()
            ferro.call("model_category_code", model, ferro.size(feature), str(name).encode(), ferro.c.byref(found))
            assert found.value == code

    back, expected = exported(model, spelling), booster.inplace_predict(frame)
    assert (back.feature_names, back.feature_types, back.attributes()) == (list(frame), ["float", "c", "c"], {})
    for name in list(frame)[1:]:
        frame[name] = frame[name].cat.reorder_categories(frame[name].cat.categories[::-1])
    assert_alike(back.inplace_predict(frame), expected)


def test_any_threshold_keeps_its_bits_through_json():
    document = json.loads(train({"max_depth": 8}, Y, 20).save_raw("json"))
    edges = [np.inf, -np.inf, 0.0, -0.0, 1e-45, -1e-45, 1e-38, 3.4028235e38, -3.4028235e38]
    random = np.random.default_rng(4).integers(0, 2**32, 10_000, np.uint32).view(np.float32)
    thresholds = iter(np.float32([*edges, *random[np.isfinite(random)]]).tolist())
    trees = document["learner"]["gradient_booster"]["model"]["trees"]
    for tree in trees:
        for node in np.flatnonzero(np.array(tree["left_children"]) != -1):
            tree["split_conditions"][node] = next(thresholds)
    model = ferro.Model.read(json.dumps(document, indent=1))
    assert_alike(model.predict(X), stock(xgb.Booster(model_file=bytearray(json.dumps(document), "ascii")), X))
    back = learner(exported(model, "json"))
    for tree, found in zip(trees, back["gradient_booster"]["model"]["trees"], strict=True):
        np.testing.assert_array_equal(np.float32(found["split_conditions"]), np.float32(tree["split_conditions"]))


def test_a_snapshot_loads_and_other_files_are_named(tmp_path):
    booster = train({}, Y)
    assert_alike(ferro.Model.read(booster.__getstate__()["handle"]).predict(X), stock(booster, X))
    booster.dump_model(tmp_path / "text")
    booster.dump_model(tmp_path / "json", dump_format="json")
    for stored, cause in [
        (pickle.dumps(booster), "pickle"),
        (booster.save_config(), "configuration"),
        (booster.get_dump(dump_format="json")[0], "dump of one tree"),
        ((tmp_path / "text").read_bytes(), "text dump"),
        ((tmp_path / "json").read_bytes(), "dump of trees"),
    ]:
        with pytest.raises(ferro.Error, match=cause) as refusal:
            ferro.Model.read(stored)
        assert "save_model" in str(refusal.value)


def assert_exports_alike(model, spelling):
    """Compares them on f32 rows with whole category codes, infinities among them, and returns the export."""
    back = exported(model, spelling)
    x = probes(back, [-1, 1000, 2**32]).astype(np.float32)
    x[:, 3:] = np.round(x[:, 3:])
    x[:40, :3] = np.random.default_rng(3).choice([np.inf, -np.inf, 3e38, 1e-36, -1e-36, np.nan], (40, 3))
    assert_alike(back.inplace_predict(x, validate_features=False).reshape(len(x), -1), model.predict(x))
    return back


@pytest.mark.parametrize("spelling", FORMATS)
@pytest.mark.parametrize(
    "params, y, objective",
    [
        ({}, Y, "reg:squarederror"),
        ({"objective": "logistic"}, BINARY, "binary:logistic"),
        ({"categorical": "3,4", "category_penalty": 0}, Y, "reg:squarederror"),
    ],
)
def test_it_scores_our_models_alike(params, y, objective, spelling):
    # Thresholds between doubles are seldom an f32.
    x = X * [1 + 1e-9, 1 - 1e-9, 1, 1, 1]
    model = ferro.Model.train(x, y, 10, names=list("abcde"), min_leaf_rows=3, **params)
    back = assert_exports_alike(model, spelling)
    assert (learner(back)["objective"]["name"], back.feature_names) == (objective, list("abcde"))
    shares = stock(back, X, pred_contribs=True)
    assert_alike(shares.sum(axis=1, keepdims=True), model.predict(X, raw="true"))
    assert_alike(shares[0, -1], model.predict(x, raw="true").mean())


def train_lightgbm(params, y):
    params = params | {"verbose": -1, "num_threads": 1, "num_leaves": 12, "min_data_in_leaf": 5}
    return lgb.train(params, lgb.Dataset(X, y, categorical_feature=[3, 4]), ROUNDS)


@pytest.mark.parametrize(
    "params, y, scale",
    [
        ({"objective": "binary", "sigmoid": 0.6}, BINARY, 0.6),
        ({"objective": "multiclass", "num_class": 3}, CLASSES, 1),
        ({"objective": "multiclassova", "num_class": 3}, CLASSES, 1),
        ({"objective": "tweedie"}, POSITIVE, 1),
        ({"boosting": "rf", "bagging_fraction": 0.6, "bagging_freq": 1}, Y, 1 / ROUNDS),
        ({"zero_as_missing": True}, Y, 1),
        ({"use_missing": False}, Y, 1),
    ],
)
def test_it_scores_and_explains_lightgbm_s_models_alike(params, y, scale):
    peer = train_lightgbm(params, y)
    back = assert_exports_alike(ferro.Model.read(peer.model_to_string()), "json")
    assert_alike(stock(back, X), peer.predict(X).reshape(ROWS, -1))
    assert_alike(stock(back, X, pred_contribs=True), scale * peer.predict(X, pred_contrib=True))


@pytest.mark.parametrize("params, cause", [({"linear_tree": True}, "linear leaves"), ({"reg_sqrt": True}, "link")])
def test_what_it_can_t_express_is_refused(params, cause):
    model = ferro.Model.read(train_lightgbm(params, Y).model_to_string())
    with pytest.raises(ferro.Error, match=cause) as refusal:
        exported(model)
    assert refusal.value.status == ferro.UNSUPPORTED
