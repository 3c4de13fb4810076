"""The stock xgboost package on our library, across workers and from disk, against one worker in memory."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import xgboost as xgb

from dropin import ours

ROWS, GROUP = 1_500, 10
# Where the workers' rows begin and end.
EVEN, LOPSIDED = (0, 400, 1_100, ROWS), (0, 0, 600, ROWS)


def table(kind, seed=0, rows=ROWS):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 5)).astype(np.float32)
    # Each worker sees another range of this one, and so would choose other bins.
    x[:, 0].sort()
    signal = np.sin(x[:, 0]) + x[:, 1] * x[:, 2] + rng.normal(0, 0.3, rows)
    x[rng.random(rows) < 0.2, 1] = np.nan
    weights, grades, times = rng.uniform(0.1, 3, rows), np.digitize(signal, [-0.5, 0.5]), np.exp(signal / 4)
    towns = pd.Categorical.from_codes(np.digitize(x[:, 0], np.linspace(-2, 2, 8)), list("abcdefghi"))
    towns = towns.reorder_categories(np.roll(towns.categories, seed))
    return {"data": x} | {
        "real": {"label": signal},
        "weighted": {"label": signal, "weight": weights},
        "partly_weightless": {"label": signal > 0, "weight": weights * (np.arange(rows) >= 600)},
        "binary": {"label": signal > 0},
        "sorted_classes": {"label": np.arange(rows) >= 1_100},
        "classes": {"label": grades, "weight": weights},
        "targets": {"label": np.c_[signal, weights]},
        "margin": {"label": signal, "base_margin": weights},
        "bounds": {"label_lower_bound": times, "label_upper_bound": times * (1 + weights)},
        "grades": {"label": grades, "qid": np.arange(rows) // GROUP},
        "weighted_clicks": {"label": signal > 0.5, "qid": np.arange(rows) // GROUP, "weight": weights[::GROUP]},
        "towns": {"data": pd.DataFrame({"town": towns, "a": x[:, 1], "b": x[:, 2]}), "label": signal},
        "sparse": {"data": sp.csr_matrix(np.where(x > 1.3, x, 0)), "label": signal},
    }[kind]


def part(fields, start, end):
    """Without rows, it is what xgboost.dask gives such a worker."""
    if start == end:
        return {"data": np.empty((0, 0))}
    rows = fields["data"].shape[0]
    return {name: it[start * it.shape[0] // rows : end * it.shape[0] // rows] for name, it in fields.items()}


def on_workers(work, count):
    """What `work(rank)` gives on each, or the message of its error."""
    tracker = xgb.RabitTracker(count, "127.0.0.1", sortby="task")
    tracker.start()

    def run(rank):
        with xgb.collective.CommunicatorContext(dmlc_task_id=str(rank), dmlc_timeout=60, **tracker.worker_args()):
            try:
                return work(rank)
            except xgb.core.XGBoostError as error:
                return str(error)

    with ThreadPoolExecutor(count) as pool:
        results = list(pool.map(run, range(count)))
    tracker.wait_for()
    return results


def fit(params, train, test, rounds=4, **more):
    params, history = {"max_depth": 3, "max_bin": 32, "nthread": 1} | params, {}
    sets = [(train, "train"), (test, "test")]
    booster = xgb.train(params, train, rounds, evals=sets, evals_result=history, verbose_eval=False, **more)
    # A worker without rows has not heard the features' names.
    booster.feature_names = booster.feature_types = None
    return bytes(booster.save_raw()), [values for curves in history.values() for values in curves.values()]


def assert_same(found, expected):
    """The package averages the workers' equal metrics, which may round the last digit."""
    assert [model for model, _ in found] == [expected[0]] * 3
    np.testing.assert_allclose([curves for _, curves in found], [expected[1]] * 3, rtol=5e-16)


def matrices(is_quantile, train, test):
    if not is_quantile:
        return xgb.DMatrix(**train), xgb.DMatrix(**test)
    binned = xgb.QuantileDMatrix(**train, max_bin=32)
    known = {} if binned.get_categories().empty() or "label" not in test else {"feature_types": binned.get_categories()}
    return binned, xgb.QuantileDMatrix(**test, **known, ref=binned, max_bin=32)


def together_and_alone(kind, params, is_quantile, train_bounds, test_bounds, more=None):
    train, test = table(kind, 0, train_bounds[-1]), table(kind, 1, test_bounds[-1])

    def work(rank):
        parts = part(train, *train_bounds[rank : rank + 2]), part(test, *test_bounds[rank : rank + 2])
        return fit(params, *matrices(is_quantile, *parts), **more or {})

    return on_workers(work, 3), fit(params, *matrices(is_quantile, train, test), **more or {})


CASES = [
    ("real", {"subsample": 0.7, "colsample_bynode": 0.6, "seed": 5, "eval_metric": ["rmse", "mape"]}),
    ("real", {"objective": "reg:absoluteerror", "grow_policy": "lossguide", "max_leaves": 6}),
    ("real", {"objective": "reg:quantileerror", "quantile_alpha": [0.2, 0.8]}),
    ("real", {"rate_drop": 0.5, "num_parallel_tree": 2, "subsample": 0.5, "sampling_method": "gradient_based"}),
    ("weighted", {"monotone_constraints": "(1,0,0,0,0)"}),
    ("weighted", {"booster": "gblinear", "lambda": 0.1, "updater": "coord_descent"}),
    ("partly_weightless", {"objective": "binary:logistic", "eval_metric": ["logloss", "auc"]}),
    ("binary", {"objective": "binary:logistic", "scale_pos_weight": 2, "eval_metric": ["error", "aucpr", "ams@0.15"]}),
    ("sorted_classes", {"objective": "binary:logistic", "eval_metric": "auc"}),
    ("classes", {"objective": "multi:softprob", "num_class": 3, "eval_metric": ["mlogloss", "merror", "auc"]}),
    ("targets", {"multi_strategy": "multi_output_tree"}),
    ("margin", {}),
    ("bounds", {"objective": "survival:aft"}),
    ("grades", {"objective": "rank:ndcg", "lambdarank_pair_method": "mean", "eval_metric": ["ndcg@3", "auc"]}),
    ("weighted_clicks", {"objective": "rank:map", "lambdarank_unbiased": True, "eval_metric": ["map", "pre@2"]}),
    ("towns", {}),
    ("sparse", {}),
]


@pytest.mark.parametrize("is_quantile", [False, True])
@pytest.mark.parametrize("bounds", [(EVEN, EVEN), (LOPSIDED, (0, 700, ROWS, ROWS))], ids=["even", "some_empty"])
@pytest.mark.parametrize(("kind", "params"), CASES, ids=str)
def test_every_worker_gets_one_workers_model_and_metrics(kind, params, bounds, is_quantile):
    found, expected = ours(together_and_alone, kind, params, is_quantile, *bounds)
    assert_same(found, expected)


@pytest.mark.parametrize("kind", ["real", "weighted"])
def test_bins_come_from_one_workers_sample(kind):
    found, expected = ours(together_and_alone, kind, {}, True, (0, 1, 90_000, 250_000), (0, ROWS, ROWS, ROWS))
    assert_same(found, expected)


def squared_error(margins, data):
    return margins.ravel() - data.get_label(), np.ones(data.num_row())


def test_workers_stop_early_together_on_a_custom_objective():
    more = {"obj": squared_error, "rounds": 60, "early_stopping_rounds": 2}
    found, expected = ours(together_and_alone, "real", {"eta": 1}, False, LOPSIDED, EVEN, more)
    assert_same(found, expected)
    assert len(expected[1][-1]) < 60


def with_fault(fault):
    def work(rank):
        kind = "towns" if fault == "categories" else "binary"
        fields, params = part(table(kind, rank), *EVEN[rank : rank + 2]), {"objective": "binary:logistic"}
        fields["label"] = (fields["label"] > 0) * (2 if (fault, rank) == ("label", 1) else 1)
        if (fault, rank) == ("columns", 1):
            fields["data"] = fields["data"][:, :4]
        if (fault, rank) == ("parameters", 1):
            params["eta"] = 0.5
        if (fault, rank) == ("leaves", 1):
            return "lost touch"
        if (fault, rank) == ("label", 0):
            fields = {"data": np.empty((0, 0))}
        data = xgb.DMatrix(**fields)
        return fit(params | (fault if isinstance(fault, dict) else {}), data, data)

    return on_workers(work, 3)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("label", "label"),
        ("columns", "Number of columns does not match"),
        ("parameters", "parameters differ.*learning_rate"),
        ("categories", "categories differ"),
        ("leaves", "lost touch"),
        ({"tree_method": "exact"}, "`exact` tree method doesn't support distributed"),
        ({"objective": "survival:cox"}, "`survival:cox` doesn't support distributed"),
        ({"objective": "rank:ndcg"}, "needs `qid`"),
    ],
    ids=str,
)
def test_a_fault_is_an_error_on_every_worker(fault, message):
    found = ours(with_fault, fault)
    assert all(re.search(message, it) for it in found), found


class Batches(xgb.DataIter):
    def __init__(self, fields, prefix=None, size=30_000):
        self.fields, self.size, self.start = fields, size, 0
        super().__init__(cache_prefix=prefix and str(prefix))

    def reset(self):
        self.start = 0

    def next(self, input_data):
        start, self.start = self.start, min(self.start + self.size, self.fields["data"].shape[0])
        if start < self.start:
            input_data(**part(self.fields, start, self.start))
        return start < self.start


def open_bytes(folder):
    """The size of the files in `folder` that this process has open, which have no names."""
    total = 0
    for link in Path("/proc/self/fd").iterdir():
        with suppress(FileNotFoundError):
            total += link.stat().st_size if os.readlink(link).startswith(f"{folder}/") else 0
    return total


def on_disk_and_in_memory(kind, params, folder):
    """There are rows for three pages."""
    train, test, results = table(kind, 0, 150_000), table(kind, 1, 70_000), []
    for make, prefix in [(xgb.ExtMemQuantileDMatrix, folder / "cache"), (xgb.QuantileDMatrix, None)]:
        data = make(Batches(train, prefix), max_bin=32)
        other = make(Batches(test, prefix), max_bin=32, ref=data)
        filed, (model, history) = open_bytes(folder), fit(params, data, other)
        predict = partial(xgb.Booster(model_file=bytearray(model)).predict, other, validate_features=False)
        ways = [{}, {"iteration_range": (1, 3)}, {"pred_leaf": True}, {"pred_contribs": True}]
        arrays = [*(predict(**way) for way in ways), other.get_data().toarray(), other.num_nonmissing()]
        results.append((filed, (model, history), arrays))
        del data, other, predict
    return results


@pytest.mark.parametrize(("kind", "params"), [CASES[at] for at in (0, 9, 11, 13, 15, 16)], ids=str)
def test_pages_on_disk_give_what_memory_gives(kind, params, tmp_path):
    (filed, found, arrays), (left, expected, in_memory) = ours(on_disk_and_in_memory, kind, params, tmp_path)
    assert filed > 220_000 and left == 0 and not list(tmp_path.iterdir())
    assert found == expected
    for own, other in zip(arrays, in_memory, strict=True):
        np.testing.assert_array_equal(own, other, strict=True)


def on_the_workers_disks(folder):
    fields = table("weighted")

    def work(rank):
        batches = Batches(part(fields, *EVEN[rank : rank + 2]), folder / str(rank), 300)
        data = xgb.ExtMemQuantileDMatrix(batches, max_bin=32)
        return fit({}, data, data)

    return on_workers(work, 3), fit({}, *[xgb.DMatrix(**fields)] * 2)


def test_workers_train_from_their_disks(tmp_path):
    found, expected = ours(on_the_workers_disks, tmp_path)
    assert_same(found, expected)


class Drifting(Batches):
    def reset(self):
        super().reset()
        self.fields["data"][7, 2] += 1


def complaint(batches, prefix):
    with pytest.raises(xgb.core.XGBoostError) as error:
        xgb.ExtMemQuantileDMatrix(batches(table("real"), prefix, 400))
    return str(error.value)


def test_a_missing_folder_and_a_drifting_iterator_are_errors(tmp_path):
    assert str(tmp_path / "absent") in ours(complaint, Batches, tmp_path / "absent/cache")
    assert "other batches than in its first pass" in ours(complaint, Drifting, tmp_path / "cache")
