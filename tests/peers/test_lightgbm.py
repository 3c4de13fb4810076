"""Stock LightGBM trains over a grid of its options. We must score its models alike, and it must score our exports."""

import re
from itertools import chain

import ferro
import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

ROWS, ROUNDS, CATEGORY = 600, 6, 4
ZERO_BAND = float(np.float32(1e-35))
QUIET = {"verbosity": -1, "num_threads": 1}
BASE = QUIET | {"num_leaves": 12, "min_data_in_leaf": 5, "min_data_per_group": 5, "cat_smooth": 1, "learning_rate": 0.3}
BAGGING = {"bagging_freq": 1, "bagging_fraction": 0.7}


def table():
    """Columns that are plain, partly missing, mostly zero, coarse, categorical and constant, and a signal."""
    rng = np.random.default_rng(1)
    x = rng.normal(size=(ROWS, 6))
    x[rng.random(ROWS) < 0.25, 1] = np.nan
    x[rng.random(ROWS) < 0.5, 2] = 0
    x[:, 3] = rng.integers(-2, 3, ROWS)
    x[:, CATEGORY] = rng.choice([0, 1, 2, 3, 5, 8, 31, 32, 33, 64, 200, np.nan], ROWS)
    x[:, 5] = 7
    signal = x[:, 0] + np.where(np.isnan(x[:, 1]), 2, 0.3 * x[:, 1]) + np.sign(x[:, 2]) - (x[:, 3] == 0)
    signal += 1.5 * (np.isin(x[:, CATEGORY], [0, 5, 32, 200]) | np.isnan(x[:, CATEGORY]))
    return x, signal + 0.3 * rng.normal(size=ROWS) - 1


X, SIGNAL = table()
CLASSES = np.digitize(SIGNAL, [-1, 1])
LABELS = {
    **dict.fromkeys(["regression", "regression_l1", "huber", "fair", "quantile", "mape"], SIGNAL),
    **dict.fromkeys(["poisson", "gamma", "tweedie"], np.exp(SIGNAL / 2)),
    **dict.fromkeys(["cross_entropy", "cross_entropy_lambda"], 1 / (1 + np.exp(-SIGNAL))),
    **dict.fromkeys(["multiclass", "multiclassova", "lambdarank", "rank_xendcg"], CLASSES),
    "binary": SIGNAL > 0,
}


def squared_error(scores, data):
    return scores - (data.label if scores.ndim == 1 else np.eye(3)[CLASSES]), np.ones_like(scores)


GRID = {
    **{name: {"objective": name} for name in LABELS},
    **{f"{name} sqrt": {"objective": name, "reg_sqrt": True} for name in list(LABELS)[:7]},
    "slope": {"objective": "binary", "sigmoid": 0.3},
    "slope of classes": {"objective": "multiclassova", "sigmoid": 2.5},
    "custom": {"objective": squared_error},
    "custom classes": {"objective": squared_error, "num_class": 3},
    "no missing": {"use_missing": False},
    "zero as missing": {"zero_as_missing": True},
    "one against rest": {"max_cat_to_onehot": 64},
    "two bins": {"max_bin": 2},
    "dart": {"boosting": "dart", "skip_drop": 0, "drop_rate": 0.5},
    "forest": {"boosting": "rf", **BAGGING},
    "binary forest": {"boosting": "rf", "objective": "binary", **BAGGING},
    "forest of classes": {"boosting": "rf", "objective": "multiclass", **BAGGING},
    "goss": {"data_sample_strategy": "goss"},
    "linear": {"linear_tree": True},
    "linear classes": {"linear_tree": True, "objective": "multiclass", "linear_lambda": 1},
    "linear without splits": {"linear_tree": True, "min_gain_to_split": 1e9},
    "without splits": {"min_gain_to_split": 1e9},
    "an absent class": {"objective": "multiclass", "num_class": 4},
    "deep": {"num_leaves": 500, "min_data_in_leaf": 1, "min_data_in_bin": 1},
    "monotone": {"monotone_constraints": [1, 0, -1, 0, 0, 0]},
    "quantised": {"use_quantized_grad": True},
    "extra trees": {"extra_trees": True},
}


def train(params):
    objective = params.get("objective", "regression")
    classes = {"num_class": 3} if str(objective).startswith("multiclass") else {}
    data = lgb.Dataset(X, LABELS.get(objective, SIGNAL), group=[20] * (ROWS // 20), categorical_feature=[CATEGORY])
    return stock(lgb.train(BASE | classes | params, data, ROUNDS).model_to_string())


def stock(text):
    return lgb.Booster(model_str=text if isinstance(text, str) else text.decode())


def trained(labels, rounds, names=(), **params):
    return ferro.Model.train(X, labels, rounds, names, **params)


def exported(model):
    return stock(model.export("lightgbm"))


def lists(booster, key):
    lines = booster.model_to_string().splitlines()
    return [[float(word) for word in line.split("=")[1].split()] for line in lines if line.startswith(f"{key}=")]


def probes(booster, dtype, odd_codes=(-1, -0.5, 0.5, 5.9, 31.5, 32.999)):
    """Rows with one value replaced: by a threshold, its neighbours, or something odd. Then rows of odd values only."""
    rng = np.random.default_rng(2)
    tiny = [ZERO_BAND, np.nextafter(ZERO_BAND, 1), 1e-36, 5e-324, 0.0]
    odd = [np.nan, *(sign * value for value in [*tiny, 1e30, 1e300, 2e300, np.inf] for sign in (1, -1))]
    codes = [*odd_codes, 4, 63, 65, 201, 2**31, 2**32, 2**32 + 5, -(2**32), np.nan, np.inf, -np.inf, -0.0]
    pools = [codes if column == CATEGORY else odd for column in range(X.shape[1])]
    with np.errstate(over="ignore"):
        cases = [(column, value) for column, pool in enumerate(pools) for value in pool]
        columns, thresholds = (chain(*lists(booster, key)) for key in ["split_feature", "threshold"])
        for column, threshold in sorted(set(zip(columns, thresholds, strict=True))):
            near = [np.nextafter(dtype(threshold), dtype(side)) for side in (-np.inf, threshold, np.inf)]
            cases += [(int(column), value) for value in near if column != CATEGORY]
        rows = X[rng.integers(ROWS, size=3 * len(cases))]
        for row, (column, value) in zip(rows, 3 * cases, strict=True):
            row[column] = value
        return np.vstack([X[:100], rows, np.array([rng.choice(pool, 200) for pool in pools]).T]).astype(dtype)


def without_band(x):
    return np.where(np.abs(x) <= ZERO_BAND, x.dtype.type(0), x)


def predict(booster, x, **params):
    return booster.predict(x, **QUIET, **params).reshape(x.shape[0], -1)


def assert_same(ours, theirs):
    """Sums have the same bits. Links differ in their last digits, as the maths libraries do."""
    np.testing.assert_allclose(ours, theirs, rtol=1e-13, atol=1e-30)


@pytest.fixture(scope="module", params=GRID)
def pair(request):
    booster = train(GRID[request.param])
    return booster, ferro.Model.read(booster.model_to_string())


def inputs(booster, dtype):
    x = probes(booster, dtype)
    # Stock flushes the zero band in dense rows only. We follow those in every layout.
    return x, sp.csr_matrix(without_band(x))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_stock_model_scores_as_at_home(pair, dtype):
    booster, model = pair
    for x in inputs(booster, dtype):
        np.testing.assert_array_equal(model.leaves(x), predict(booster, x, pred_leaf=True))
        np.testing.assert_array_equal(model.predict(x, raw="true"), predict(booster, x, raw_score=True))
        assert_same(model.predict(x), predict(booster, x))


def test_a_range_of_rounds_scores_as_at_home(pair):
    booster, model = pair
    for first, count in [(0, 1), (0, 4), (2, 3), (5, 1)]:
        if first + count <= booster.current_iteration():
            theirs = predict(booster, X[:50], start_iteration=first, num_iteration=count)
            assert_same(model.predict(X[:50], first_round=first, rounds=count), theirs)


def test_a_stock_model_survives_the_trip_back(pair):
    booster, model = pair
    back = exported(model)
    for x in inputs(booster, np.float64):
        for params in [{}, {"pred_leaf": True}, {"start_iteration": 2, "num_iteration": 2, "raw_score": True}]:
            np.testing.assert_array_equal(predict(back, x, **params), predict(booster, x, **params))
    if booster.params.get("linear_tree") and any(map(any, lists(booster, "is_linear"))):
        with pytest.raises(lgb.basic.LightGBMError, match="linear"):
            predict(back, X, pred_contrib=True)
    else:
        np.testing.assert_array_equal(predict(back, X, pred_contrib=True), predict(booster, X, pred_contrib=True))
    for key in ["split_feature", "split_gain", "left_child", "right_child", "internal_value", "internal_count"]:
        assert lists(back, key) == lists(booster, key)
    assert back.dump_model().get("objective") == booster.dump_model().get("objective")


@pytest.mark.parametrize(
    "threshold", [0.0, -0.0, -5e-324, 1e-36, -1e-36, ZERO_BAND, -ZERO_BAND, 1e300, np.inf, -np.inf]
)
@pytest.mark.parametrize("decision", [0, 2, 4, 6, 8, 10])
def test_every_kind_of_missing_value_at_odd_thresholds(threshold, decision):
    text = f"""tree
num_class=1
label_index=0
max_feature_idx=0
feature_names=x
feature_infos=none

Tree=0
num_leaves=2
num_cat=0
split_feature=0
threshold={threshold!r}
decision_type={decision}
left_child=-1
right_child=-2
leaf_value=1 2

end of trees
"""
    booster, model = stock(text), ferro.Model.read(text)
    sizes = np.array([0, 5e-324, 1e-36, ZERO_BAND, 1, 1e300, np.inf, np.nan])
    sizes = np.concatenate([sizes, np.nextafter(sizes, 0), np.nextafter(sizes, np.inf)])
    x = np.concatenate([sizes, -sizes])[:, None]
    np.testing.assert_array_equal(model.predict(x), predict(booster, x))
    np.testing.assert_array_equal(predict(exported(model), x), predict(booster, x))


@pytest.mark.parametrize("objective", ["squared_error", "logistic"])
@pytest.mark.parametrize("params", [{}, {"categorical": CATEGORY}, {"categorical": CATEGORY, "max_leaves": 100}])
def test_stock_scores_our_model(objective, params):
    model = trained(SIGNAL > 0, ROUNDS, objective=objective, min_leaf_rows=2, **params)
    booster = exported(model)
    x = without_band(probes(booster, np.float64, odd_codes=[-1]))
    for rows in [x, sp.csr_matrix(x)]:
        np.testing.assert_array_equal(predict(booster, rows, raw_score=True), model.predict(rows, raw="true"))
        assert_same(model.predict(rows), predict(booster, rows))
    contributions = predict(booster, X, pred_contrib=True)
    np.testing.assert_allclose(contributions.sum(axis=1), model.predict(X, raw="true")[:, 0], atol=1e-7)
    np.testing.assert_allclose(contributions[:, -1], model.predict(X, raw="true").mean(), atol=1e-7)
    assert len(booster.trees_to_dataframe().tree_index.unique()) == ROUNDS
    assert booster.feature_importance("gain")[[0, 5]].astype(bool).tolist() == [True, False]


def test_stock_reads_subnormal_numbers_that_we_write():
    text = train(GRID["linear"]).model_to_string()
    text = re.sub(r"(?m)^(leaf_value|leaf_const|leaf_coeff|leaf_weight|internal_value)= *\S+", r"\1=1e-310", text)
    model = ferro.Model.read(re.sub(r"tree_sizes=.*\n", "", text))
    assert_same(model.predict(X), predict(exported(model), X))


def test_stock_trains_on_from_our_model():
    start = exported(trained(SIGNAL, 2, categorical=CATEGORY))
    longer = lgb.train(BASE, lgb.Dataset(X, SIGNAL, categorical_feature=[CATEGORY]), ROUNDS, init_model=start)
    np.testing.assert_array_equal(predict(longer, X, num_iteration=2), predict(start, X))
    assert np.std(longer.predict(X) - SIGNAL) < np.std(start.predict(X) - SIGNAL)


def test_names_that_stock_cannot_hold_are_changed():
    names = ["a b", "a_b", 'x["k"]:{1,\\}', "größe=€", "two\nlines", "top="]
    booster = exported(trained(SIGNAL, 1, names))
    changed = ["a_b_0", "a_b", "x__k____1___", "größe=€", "two_lines", "top_"]
    assert booster.feature_name() == booster.dump_model()["feature_names"] == changed


def frame():
    rng = np.random.default_rng(3)
    columns = {
        "flag": rng.integers(0, 2, ROWS),
        "city": pd.Categorical(rng.choice(["Köln", 'the "Hub"', "a\nb", "Oslo", None], ROWS)),
        "size": pd.Categorical(rng.choice(["S", "M", "L"], ROWS), ["S", "M", "L"], ordered=True),
        "price": X[:, 0],
        "shop": pd.Categorical(rng.choice([10, 20, 30, 40, 50], ROWS)),
    }
    data = pd.DataFrame(columns)
    return data, data.flag + 2 * (data.city == "Oslo") + data["size"].cat.codes + data.price + (data.shop == 30)


def code(model, feature, name):
    out = ferro.c.c_double()
    ferro.call("model_category_code", model, ferro.size(feature), str(name).encode(), ferro.c.byref(out))
    return out.value


def test_a_data_frame_is_scored_by_its_category_names():
    data, labels = frame()
    booster = lgb.train(BASE, lgb.Dataset(data, labels), ROUNDS)
    model = ferro.Model.read(booster.model_to_string())
    coded = [
        [code(model, feature, name) for name in data[column]] if data[column].dtype == "category" else data[column]
        for feature, column in enumerate(data)
    ]
    assert_same(model.predict(np.array(coded).T), predict(booster, data))

    back = exported(model)
    assert (back.pandas_categorical, back.feature_name()) == (booster.pandas_categorical, list(data))
    reordered = data.assign(city=data.city.cat.reorder_categories(data.city.cat.categories[::-1]))
    np.testing.assert_array_equal(predict(back, reordered), predict(booster, data))
    assert code(ferro.Model.read(model.export("lightgbm")), 2, "L") == 2


def test_names_that_fit_two_columns_are_given_to_neither_but_are_kept():
    data, labels = frame()
    data["size"] = pd.Categorical(data["size"] == "L", ordered=True)
    data = data[["flag", "size", "city"]]
    booster = lgb.train(BASE, lgb.Dataset(data, labels), ROUNDS)
    model = ferro.Model.read(booster.model_to_string())
    assert np.isnan([code(model, 0, "true"), code(model, 1, "true")]).all() and code(model, 2, "Oslo") == 1
    np.testing.assert_array_equal(predict(exported(model), data), predict(booster, data))


@pytest.mark.parametrize("used", [[10, 20, 30], [20, 30, 40], [20, 30]])
def test_ordered_categories_are_named_though_levels_are_unused(used):
    level = pd.Categorical(np.random.default_rng(0).choice(used, ROWS), [10, 20, 30, 40], ordered=True)
    data = pd.DataFrame({"price": X[:, 0], "level": level})
    booster = lgb.train(BASE, lgb.Dataset(data, data.price + level.codes), ROUNDS)
    model = ferro.Model.read(booster.model_to_string())
    coded = np.c_[data.price, [code(model, 1, name) for name in level]]
    assert_same(model.predict(coded), predict(booster, data))
