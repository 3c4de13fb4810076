"""The stock xgboost package on our library, beside the same calls on its own.

Features have fewer values than bins, where XGBoost's cuts are exact, so the two must grow the same trees.
"""

import json
import pickle
import re
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import xgboost as xgb

from dropin import both, ours

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ROWS, GROUPS = 600, [20] * 30
NUMBER = r"-?\d+\.?\d*(?:[eE][-+]?\d+)?"


def table(seed=0):
    rng = np.random.default_rng(seed)
    x = rng.integers(-20, 30, (ROWS, 5)).astype(np.float32) / 7
    signal = np.sin(x[:, 0]) + x[:, 1] * x[:, 2] / 6 + rng.normal(0, 0.3, ROWS)
    x[rng.random(ROWS) < 0.2, 1] = np.nan
    return x, signal, rng.uniform(0.5, 2, ROWS)


def matrix(kind, seed=0, make=xgb.DMatrix):
    x, signal, weights = table(seed)
    grades, times = np.digitize(signal, [-0.5, 0.5]), np.exp(signal / 2)
    fields = {
        "real": {"label": signal, "weight": weights},
        "few": {"label": signal, "weight": np.where(weights > 1.6, np.ceil(weights**3), 0)},
        "positive": {"label": times, "weight": weights},
        "binary": {"label": signal > 0, "weight": weights},
        "classes": {"label": grades, "weight": weights},
        "targets": {"label": np.c_[signal, x[:, 3] + weights]},
        "flags": {"label": np.c_[signal > 0, x[:, 3] > weights]},
        "margin": {"label": signal, "base_margin": weights},
        "grades": {"label": grades, "group": GROUPS, "weight": weights[: len(GROUPS)]},
        "clicks": {"label": signal > 0.5, "group": GROUPS},
        "censored": {"label": np.where(weights > 1, times, -times)},
        "bounds": {"label_lower_bound": times, "label_upper_bound": np.where(weights > 1, times * weights, np.inf)},
    }
    return make(x, **fields[kind])


def trained(kind, params, rounds=4):
    train, test, history = matrix(kind), matrix(kind, 1), {}
    params = {"max_depth": 3, "min_child_weight": 3} | params
    sets = [(train, "train"), (test, "test")]
    booster = xgb.train(params, train, rounds, evals=sets, evals_result=history, verbose_eval=False)
    curves = {f"{name}-{metric}": curve for name, curves in history.items() for metric, curve in curves.items()}
    return curves, booster.predict(test, output_margin=True), booster.predict(test)


SAME_TREES = [
    ("real", {"eval_metric": ["rmse", "mae", "mape", "mphe"]}),
    ("real", {"grow_policy": "lossguide", "max_leaves": 6, "max_depth": 0, "alpha": 2, "lambda": 5, "gamma": 1}),
    ("real", {"max_delta_step": 0.4, "base_score": 3, "num_parallel_tree": 2}),
    ("real", {"monotone_constraints": "(1,0,-1)", "interaction_constraints": "[[0,1],[1,2]]"}),
    ("real", {"objective": "reg:pseudohubererror", "huber_slope": 2}),
    ("real", {"objective": "reg:absoluteerror"}),
    ("few", {"max_depth": 2}),
    ("margin", {"tree_method": "approx"}),
    ("positive", {"objective": "reg:squaredlogerror"}),
    ("positive", {"objective": "count:poisson"}),
    ("positive", {"objective": "reg:gamma", "eval_metric": ["gamma-deviance", "gamma-nloglik"]}),
    ("positive", {"objective": "reg:tweedie", "tweedie_variance_power": 1.2}),
    ("binary", {"objective": "binary:logistic", "eval_metric": ["logloss", "error", "error@0.7", "auc", "aucpr"]}),
    ("binary", {"objective": "binary:logistic", "scale_pos_weight": 3}),
    ("binary", {"objective": "binary:logitraw", "eval_metric": "auc"}),
    ("binary", {"objective": "binary:hinge"}),
    ("real", {"max_depth": 0, "max_leaves": 8, "eta": 0}),
    ("classes", {"objective": "multi:softprob", "num_class": 3, "eval_metric": ["mlogloss", "merror", "auc"]}),
    ("classes", {"num_class": 3, "multi_strategy": "multi_output_tree"}),
    ("targets", {}),
    ("targets", {"multi_strategy": "multi_output_tree", "monotone_constraints": "(1,0,0,-1)"}),
    ("flags", {"objective": "binary:logistic", "scale_pos_weight": 2, "eval_metric": ["logloss", "auc"]}),
    ("censored", {"objective": "survival:cox"}),
    ("bounds", {"objective": "survival:aft", "eval_metric": ["aft-nloglik", "interval-regression-accuracy"]}),
    ("real", {"booster": "gblinear", "updater": "coord_descent", "lambda": 0.1, "alpha": 0.01}),
    ("classes", {"booster": "gblinear", "updater": "coord_descent", "objective": "multi:softprob", "num_class": 3}),
]


@pytest.mark.parametrize(("kind", "params"), SAME_TREES, ids=str)
def test_training_gives_stocks_curves_and_predictions(kind, params):
    (curves, *found), (stock_curves, *expected) = both(trained, kind, params)
    assert list(curves) == list(stock_curves)
    np.testing.assert_allclose(list(curves.values()), list(stock_curves.values()), rtol=1e-3, atol=1e-5)
    np.testing.assert_allclose(found[0], expected[0], rtol=1e-3, atol=1e-3)
    np.testing.assert_allclose(found[1], expected[1], rtol=1e-3, atol=1e-3)


AS_GOOD = [
    ("real", {"tree_method": "exact", "gamma": 2}),
    ("real", {"subsample": 0.7, "colsample_bytree": 0.9, "colsample_bynode": 0.9}),
    ("real", {"subsample": 0.5, "sampling_method": "gradient_based"}),
    ("real", {"rate_drop": 0.2, "one_drop": 1, "sample_type": "weighted"}),
    ("real", {"objective": "reg:quantileerror", "quantile_alpha": np.array([0.2, 0.7])}),
    ("real", {"objective": "reg:expectileerror", "expectile_alpha": np.array([0.2, 0.7])}),
    ("grades", {"objective": "rank:ndcg"}),
    ("grades", {"objective": "rank:pairwise", "lambdarank_pair_method": "mean", "lambdarank_num_pair_per_sample": 4}),
    ("clicks", {"objective": "rank:map", "lambdarank_unbiased": True, "lambdarank_num_pair_per_sample": 8}),
]


@pytest.mark.parametrize(("kind", "params"), AS_GOOD, ids=str)
def test_with_other_draws_or_ties_it_learns_as_well(kind, params):
    (curves, *_), (stock_curves, *_) = both(trained, kind, params, 60)
    (name, curve), sign = list(curves.items())[-1], -1 if "rank" in params.get("objective", "") else 1
    assert sign * curve[-1] < sign * stock_curves[name][-1] * (1 + sign * 0.12)


def frame(seed, names="abcdefg"):
    x, signal, _ = table(seed)
    codes = np.random.default_rng(seed).integers(0, 7, ROWS)
    text = pd.Categorical(np.array(list("abcdefg"))[codes], categories=list(names))
    columns = {"number": x[:, 1], "count": np.int32(x[:, 0] * 7), "flag": x[:, 2] > 0, "text": text}
    return pd.DataFrame(columns | {"id": pd.Categorical(np.int16(codes % 3 * 100))}), signal + codes % 2


def model_of(params, form):
    x, y = frame(0)
    labels = np.c_[y, -y * y] if "multi_strategy" in params else np.digitize(y, [0, 1]) if "num_class" in params else y
    booster = xgb.train({"max_depth": 3} | params, xgb.DMatrix(x, labels), 5)
    booster.set_attr(note='"quoted"')
    return pickle.dumps(booster) if form == "pickle" else booster.save_raw(form)


def all_it_says(stored, form):
    booster = pickle.loads(stored) if form == "pickle" else xgb.Booster(model_file=stored)
    x, _ = frame(1, names="gfedcba")
    data, has_vectors = xgb.DMatrix(x), b"leaf_weights" in stored
    kinds = [{}, {"output_margin": True, "iteration_range": (1, 3)}, {"pred_contribs": True}]
    kinds += [{"pred_interactions": True}, {"pred_leaf": True, "iteration_range": (0, 2)}]
    if not has_vectors:
        kinds += [{"pred_contribs": True, "approx_contribs": True}, {"pred_leaf": True, "strict_shape": True}]
    arrays = [booster.predict(data, **kind) for kind in kinds] + [
        booster.inplace_predict(x),
        booster[1:5:2].predict(data),
    ]
    scores = [booster.get_score(importance_type=kind) for kind in ("weight", "gain", "total_cover")]
    arrays += [list(it.values()) for it in scores]
    dumps = [booster.get_dump(with_stats=stats, dump_format=it) for it in ("text", "json", "dot") for stats in (0, 1)]
    categories = [(name, it and it.to_pylist()) for name, it in booster.get_categories(True).to_arrow()]
    return arrays, (dumps, list(scores[0]), booster.attributes(), booster.feature_types, categories)


@pytest.mark.parametrize("form", ["json", "ubj", "pickle"])
@pytest.mark.parametrize(
    "params",
    [{}, {"rate_drop": 0.5}, {"num_class": 3, "num_parallel_tree": 2}, {"multi_strategy": "multi_output_tree"}],
    ids=str,
)
def test_either_librarys_model_says_the_same_in_both(params, form):
    for stored in both(model_of, params, form):
        (arrays, texts), (stock_arrays, stock_texts) = both(all_it_says, stored, form)
        assert texts == stock_texts
        for found, expected in zip(arrays, stock_arrays, strict=True):
            np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-5, strict=True)


def metrics_of(stored, kind, metrics):
    booster = xgb.Booster({"eval_metric": metrics}, model_file=stored)
    return booster.eval(matrix(kind, 1))


def test_ranking_metrics_are_stocks_where_scores_tie():
    stored = xgb.train({"objective": "rank:ndcg", "max_depth": 2}, matrix("grades"), 2).save_raw()
    for kind, metrics in [("grades", ["ndcg", "ndcg@3-", "auc"]), ("clicks", ["map", "map@2-", "pre@4", "aucpr"])]:
        found, expected = both(metrics_of, stored, kind, metrics)
        assert re.sub(NUMBER, "", found) == re.sub(NUMBER, "", expected)
        np.testing.assert_allclose(*(np.float64(re.findall(NUMBER, it)) for it in (found, expected)), rtol=1e-5)


def configuration(kind, params):
    # Not `xgb.train`, after which stock has forgotten a linear model's penalties.
    booster = xgb.Booster(params, [data := matrix(kind)])
    booster.update(data, 0)
    config = json.loads(booster.save_config())["learner"]
    return config["generic_param"].pop("rng_state") and config


@pytest.mark.parametrize(("kind", "params"), SAME_TREES[::3] + AS_GOOD[:5], ids=str)
def test_the_configuration_is_spelled_as_stocks(kind, params):
    found, expected = both(configuration, kind, params | {"base_score": 0.25})
    assert found == expected


def continued(stored, params, objective):
    def logistic(margins, data):
        chances = 1 / (1 + np.exp(-margins))
        return chances - data.get_label(), chances * (1 - chances)

    start = stored and xgb.Booster(model_file=stored)
    booster = xgb.train({"max_depth": 3} | params, matrix("binary", 2), 3, xgb_model=start, obj=objective and logistic)
    return booster.predict(matrix("binary", 1)), booster.trees_to_dataframe()["Cover"].sum()


@pytest.mark.parametrize(
    ("is_new", "params", "objective"),
    [
        (True, {"objective": "binary:logistic"}, True),
        (False, {}, None),
        (False, {"process_type": "update", "updater": "refresh"}, None),
        (False, {"process_type": "update", "updater": "refresh,prune", "refresh_leaf": 0, "gamma": 5}, None),
    ],
    ids=str,
)
def test_custom_objectives_continuing_and_updating_are_stocks(is_new, params, objective):
    start = xgb.train({"objective": "binary:logistic", "max_depth": 3}, matrix("binary"), 3).save_raw()
    (found, cover), (expected, stock_cover) = both(continued, None if is_new else start, params, objective)
    np.testing.assert_allclose(found, expected, atol=1e-4)
    assert cover == pytest.approx(stock_cover, rel=1e-4)


class Batches(xgb.DataIter):
    def __init__(self, x, y):
        super().__init__()
        self.x, self.y, self.first = x, y, 0

    def next(self, load):
        rows, self.first = slice(self.first, self.first + 250), self.first + 250
        return rows.start < ROWS and load(data=self.x[rows], label=self.y[rows]) is None

    def reset(self):
        self.first = 0


def contents(folder):
    x, y, _ = table()
    sparse, wide = sp.csr_array(np.nan_to_num(x)), sp.random_array((ROWS, 90), density=0.02, format="csr", rng=1)
    (folder / "x.csv").write_text("1,,2.5\r\n0,3,-1\r\n")
    (folder / "x.svm").write_text("1:2 qid:4 0:1 3:2\n0:3 qid:9 1:5 # a note\n")
    matrices = [
        xgb.DMatrix(it, y) for it in (x[::-1, ::-2], np.asfortranarray(x), np.int8(np.nan_to_num(x)), sparse.tocsc())
    ]
    matrices += [xgb.DMatrix(x, y, missing=0), matrices[0].slice([5, 2, 2])]
    matrices += [xgb.DMatrix(f"{folder}/x.csv?format=csv&label_column=0"), xgb.DMatrix(f"{folder}/x.svm?format=libsvm")]
    binned = [xgb.QuantileDMatrix(Batches(np.float64(x), y)), xgb.QuantileDMatrix(wide, y)]
    binned += [xgb.QuantileDMatrix(x * 1.1, y, ref=binned[0])]
    said = [(it.get_data().toarray(), it.get_label(), it.get_weight(), it.get_group()) for it in matrices + binned]
    return [*said, *(it.get_quantile_cut() for it in binned)]


def weighted_cuts():
    x = np.random.default_rng(0).random((4_000, 1))
    data = [make(x, x, weight=x[:, 0] ** 3) for make in (xgb.DMatrix, xgb.QuantileDMatrix)]
    xgb.train({}, data[0], 1)
    return [np.quantile(it.get_quantile_cut()[1][1:-1], [0.25, 0.5, 0.75]) for it in data]


def test_cuts_follow_the_weights():
    np.testing.assert_allclose(*both(weighted_cuts), atol=0.05)


def from_batches():
    x, y, _ = table()
    inputs = [xgb.DMatrix(x, y), *(make(Batches(x, y)) for make in (xgb.DMatrix, xgb.ExtMemQuantileDMatrix))]
    return {bytes(xgb.train({}, data, 3).save_raw()) for data in inputs}


def test_batches_give_the_model_of_all_the_rows():
    assert len(ours(from_batches)) == 1


def test_matrices_hold_what_stocks_do(tmp_path):
    for found, expected in zip(ours(contents, tmp_path), contents(tmp_path), strict=True):
        for own, stocks in zip(found, expected, strict=True):
            np.testing.assert_array_equal(own, stocks, strict=True)


def save_matrix(path):
    x, y = frame(0)
    xgb.DMatrix(x, np.c_[y, y], group=GROUPS, weight=GROUPS, feature_weights=[1, 2, 3, 4, 5]).save_binary(path)


def load_matrix(path):
    data = xgb.DMatrix(path)
    fields = [data.get_float_info(field) for field in ("label", "weight", "feature_weights")]
    arrays = [it.tolist() for it in (*fields, data.get_group(), data.get_data().toarray())]
    return arrays, data.feature_names, data.feature_types, data.get_categories(True).to_arrow()


def test_binary_matrices_travel_both_ways(tmp_path):
    save_matrix(tmp_path / "stocks")
    ours(save_matrix, tmp_path / "ours")
    assert ours(load_matrix, tmp_path / "stocks") == load_matrix(tmp_path / "ours") == load_matrix(tmp_path / "stocks")


def survivors_of_damage(path):
    xgb.DMatrix(frame(0)[0][:3], [0, 1, 2], group=[1, 2]).save_binary(path)
    whole, loaded = path.read_bytes(), 0
    for at in range(len(whole)):
        for damaged in (whole[:at], whole[:at] + b"\xff" + whole[at + 1 :]):
            path.write_bytes(damaged)
            try:
                data = xgb.DMatrix(path)
                loaded += len(damaged) < len(whole)
                xgb.train({"objective": "rank:ndcg"}, data, 1).predict(data)
            except ValueError as error:
                assert "internal error" not in str(error)
    return loaded


def test_a_damaged_binary_matrix_is_an_error_or_usable(tmp_path):
    assert ours(survivors_of_damage, tmp_path / "matrix") == 0


def in_parts(params):
    data = matrix("real", make=xgb.QuantileDMatrix)
    first = pickle.loads(pickle.dumps(xgb.train(params | {"nthread": 1}, data, 3)))
    return xgb.train(params, data, 4, xgb_model=first).save_raw(), xgb.train(
        params | {"nthread": 3}, data, 7
    ).save_raw()


@pytest.mark.parametrize("params", [{"subsample": 0.6, "colsample_bylevel": 0.6}, {"rate_drop": 0.4}], ids=str)
def test_neither_threads_nor_stopping_change_the_model(params):
    parts, whole = ours(in_parts, params)
    assert parts == whole


def from_threads():
    booster, inputs = xgb.train({}, matrix("real"), 20), [table(seed)[0] for seed in range(8)]
    with ThreadPoolExecutor(4) as pool:
        shared = xgb.DMatrix(inputs[0])
        found = list(pool.map(lambda x: (booster.inplace_predict(x), booster.predict(shared)), inputs * 20))
    return found, [(booster.predict(xgb.DMatrix(x)), booster.inplace_predict(inputs[0])) for x in inputs] * 20


def test_threads_predict_at_once():
    np.testing.assert_array_equal(*ours(from_threads))


def complaint(params):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        try:
            xgb.train(params, matrix("real"), 1)
        except xgb.core.XGBoostError as error:
            return str(error)


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"max_depth": 3.0}, "max_depth"),
        ({"subsample": 2}, "subsample"),
        ({"objective": "reg:nothing"}, "reg:nothing"),
        ({"eval_metric": "nothing"}, "nothing"),
        ({"objective": "count:poisson"}, "label"),
        ({"objective": "binary:logistic", "base_score": 2}, "base_score"),
        ({"tree_method": "gpu_hist"}, "gpu_hist"),
        ({"updater": "prune"}, "prune"),
        ({"monotone_constraints": "(1,1,1,1,1,1)"}, "monotone"),
    ],
    ids=str,
)
def test_what_stock_refuses_is_refused(params, cause):
    assert all(cause in message for message in both(complaint, params))


def in_a_cluster():
    tracker = xgb.RabitTracker(3, "127.0.0.1", sortby="task")
    tracker.start()

    def work(task):
        with xgb.collective.CommunicatorContext(dmlc_task_id=str(task), **tracker.worker_args()):
            values = np.arange(5, dtype=np.int16) << task
            results = [xgb.collective.allreduce(values, operation).tolist() for operation in xgb.collective.Op]
            return xgb.collective.get_rank(), xgb.collective.broadcast(task, 1), results

    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(work, range(3)))
    tracker.wait_for()
    return results


def test_workers_reduce_as_stocks_do():
    found, expected = both(in_a_cluster)
    assert found == expected


def with_a_failing_worker():
    tracker = xgb.RabitTracker(2, "127.0.0.1")
    tracker.start()

    def work(_):
        with xgb.collective.CommunicatorContext(**tracker.worker_args()):
            if xgb.collective.get_rank() == 1:
                return xgb.collective.signal_error()
            with pytest.raises(ValueError, match="lost touch"):
                xgb.collective.allreduce(np.ones(3), xgb.collective.Op.SUM)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(work, range(2)))
    with pytest.raises(ValueError) as failure:
        tracker.wait_for(10)
    return str(failure.value)


def test_a_workers_failure_reaches_the_others_and_the_tracker():
    assert "worker 1 failed" in ours(with_a_failing_worker)
