"""xgboost.dask and lightgbm.dask on our libraries, on a cluster of three processes, against one machine."""

from functools import cache

import dask.array as da
import dask.dataframe as dd
import distributed
import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
import xgboost as xgb
import xgboost.dask

from dropin import ours

LOOPBACK, ROWS, GROUP = "127.0.0.1", 1_800, 10
TRACKER = xgb.collective.Config(tracker_host_ip=LOOPBACK, timeout=60)

random = np.random.default_rng(0)
X = random.normal(size=(ROWS, 5))
X[:, 0].sort()
SIGNAL = np.sin(X[:, 0]) + X[:, 1] * X[:, 2] + random.normal(0, 0.3, ROWS)
LABELS = {"Regressor": SIGNAL, "Classifier": np.digitize(SIGNAL, [-0.5, 0.5])}
QUERIES = np.arange(ROWS) // GROUP


@cache
def client():
    # Without a dashboard, the scheduler still serves its health over HTTP.
    quiet = {"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"}
    sizes = {"n_workers": 3, "threads_per_worker": 1}
    return distributed.Client(
        host=LOOPBACK, dashboard_address=None, worker_dashboard_address=None, scheduler_kwargs=quiet, **sizes
    )


def libraries():
    return "FERROBOOST_VERSION" in xgb.build_info(), hasattr(lgb.basic._LIB, "ferro_last_error")


def start():
    return list(client().run(libraries).values())


def stop():
    client().close()


@pytest.fixture(scope="module", autouse=True)
def cluster():
    assert ours(start) == [(True, True)] * 3
    yield
    ours(stop)


def spread(values, workers=3):
    """A chunk on each worker. Nothing below is sampled, so the order of the workers does not matter."""
    homes, chunks = sorted(client().nthreads()), np.array_split(values, workers)
    placed = [client().scatter(chunk, workers=[home], hash=False) for chunk, home in zip(chunks, homes, strict=False)]
    return da.concatenate([da.from_delayed(it, own.shape, own.dtype) for it, own in zip(placed, chunks, strict=True)])


def spread_all(arrays, workers=3):
    return {name: spread(values, workers) for name, values in arrays.items()}


def xgboost_train(matrix, objective, held_workers):
    params, y, history = {"objective": objective, "max_depth": 3, "eval_metric": "auc"}, SIGNAL > 0, {}
    more = {"qid": QUERIES} if objective.startswith("rank") else {}
    data = getattr(xgboost.dask, f"Dask{matrix}")(client(), spread(X), spread(y), **spread_all(more))
    held = xgboost.dask.DaskDMatrix(client(), **spread_all({"data": -X, "label": y, **more}, held_workers))
    found = xgboost.dask.train(client(), params, data, 5, evals=[(held, "held")], coll_cfg=TRACKER, verbose_eval=False)
    sets, local = [(xgb.DMatrix(-X, y, **more), "held")], getattr(xgb, matrix)(X, y, **more)
    expected = xgb.train(params, local, 5, evals=sets, evals_result=history, verbose_eval=False)
    scores = xgboost.dask.predict(client(), found, spread(X)).compute(), expected.predict(local)
    curves = [it["held"]["auc"] for it in (found["history"], history)]
    return (found["booster"].save_raw(), expected.save_raw()), curves, scores


@pytest.mark.parametrize(
    "case",
    [("DMatrix", "binary:logistic", 3), ("QuantileDMatrix", "binary:logistic", 1), ("DMatrix", "rank:ndcg", 2)],
    ids=str,
)
def test_xgboost_trains_one_machines_model(case):
    (found, expected), curves, scores = ours(xgboost_train, *case)
    assert found == expected
    # The package averages the workers' equal metrics, which may round the last digit.
    np.testing.assert_allclose(*curves, rtol=5e-16)
    np.testing.assert_array_equal(*scores)


def xgboost_estimator(kind):
    x, y, settings = pd.DataFrame(X).add_prefix("x"), pd.Series(LABELS[kind]), {"n_estimators": 4, "max_depth": 3}
    found = getattr(xgboost.dask, f"DaskXGB{kind}")(coll_cfg=TRACKER, **settings)
    found.fit(dd.from_pandas(x, npartitions=3), dd.from_pandas(y, npartitions=3))
    return [it.get_booster().save_raw() for it in (found, getattr(xgb, f"XGB{kind}")(**settings).fit(x, y))]


@pytest.mark.parametrize("kind", LABELS)
def test_xgboost_estimators_fit_one_machines_model(kind):
    found, expected = ours(xgboost_estimator, kind)
    assert found == expected


def lightgbm_estimator(kind):
    settings, y = {"n_estimators": 4, "num_leaves": 6, "verbose": -1}, LABELS.get(kind, LABELS["Classifier"])
    more = {"group": np.bincount(QUERIES)} if kind == "Ranker" else {}
    found = getattr(lgb, f"DaskLGBM{kind}")(client=client(), time_out=1, **settings)
    found.fit(spread(X), spread(y), **spread_all(more))
    expected = getattr(lgb, f"LGBM{kind}")(**settings).fit(X, y, **more)
    trees = [it.booster_.model_to_string().split("end of trees")[0] for it in (found, expected)]
    return found.booster_.params["num_machines"], trees, (found.predict(spread(X)).compute(), expected.predict(X))


@pytest.mark.parametrize("kind", ["Regressor", "Classifier", "Ranker"])
def test_lightgbm_estimators_fit_one_machines_model(kind):
    machines, (found, expected), scores = ours(lightgbm_estimator, kind)
    assert machines == 3 and found == expected
    np.testing.assert_array_equal(*scores)
