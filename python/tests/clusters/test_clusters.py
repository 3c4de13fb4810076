"""Dask and Spark against the Python API on the same rows in the same order."""

import os
import signal
import time

import numpy as np
import pandas as pd
import pytest

import ferroboost as fb

FEATURES = ["town", "size", "zone", "odd name.1"]
SAMPLED = {"subsample": 0.7, "seed": 5}


@pytest.fixture
def rows():
    """No third of the rows has every town, and the first rows have none. Queries are of 7 rows."""
    rng, count = np.random.default_rng(0), 900
    town = np.array([None] * 100 + ["york", "bath"] * 250 + ["ayr", "york", "été"] * 100, object)
    size, zone = rng.normal(size=count), rng.integers(6, size=count)
    effect = (town == "york") + (zone == 3) + size + rng.normal(size=count)
    features = {"town": town, "size": size, "zone": zone, "odd name.1": np.where(size > 1, np.nan, rng.random(count))}
    fields = {"y": np.digitize(effect, [0, 1.5]), "w": rng.random(count), "q": 500 - np.arange(count) // 7}
    return pd.DataFrame(features | fields)


def local(rows, **keywords):
    return fb.Dataset(rows[FEATURES], rows["y"], **keywords)


def test_the_model_and_the_curves_are_one_machines(cluster, rows):
    params = {"objective": "poisson", "categorical": ["zone"], "early_stopping": 2, "learning_rate": 0.8, **SAMPLED}
    held = rows.sample(200, random_state=0).replace("bath", "looe").assign(y=lambda it: np.where(it.w < 0.3, 1, it.y))
    train = local(rows, weights=rows["w"], **params)
    expected = fb.Booster(train, {"held": local(held, reference=train)}).train(50)
    data, valid = cluster.frame(rows.drop(columns="q"), 0, 90, 90, 700), cluster.frame(held[[*FEATURES[::-1], "y"]])
    found = cluster.train(data, "y", weights="w", validation={"held": valid}, rounds=50, **params)
    assert found.model.to_bytes() == expected.model().to_bytes()
    np.testing.assert_equal(found.curves, expected.curves())
    assert (found.best_round, found.stop_reason) == (expected.best_round, "early_stopping")
    assert len(found.shard_rows) == 3 and sum(found.shard_rows) == 900 and min(found.shard_rows) > 280
    assert (cluster.scores(found.model, data) == found.model.predict(rows)).all()


def test_classes_train_from_disk_and_score(cluster, rows, tmp_path):
    params, data = {"objective": "softmax", "classes": 3, **SAMPLED}, cluster.frame(rows, 400, 400)
    found = cluster.train(data, "y", features=FEATURES, rounds=4, cache_dir=tmp_path, page_rows=128, **params)
    assert found.model.to_bytes() == fb.Booster(local(rows, **params)).train(4).model().to_bytes()
    assert not list(tmp_path.iterdir())
    assert (cluster.scores(found.model, data, raw=True) == found.model.predict(rows, raw=True)).all()


@pytest.mark.parametrize("spelled", [int, "q{}".format], ids=["numbers", "text"])
def test_queries_that_straddle_partitions_stay_whole(cluster, rows, spelled):
    rows["q"] = (rows["q"] - 371).map(spelled)
    params = {"objective": "rank_ndcg", "metrics": ["ndcg@3"], **SAMPLED}
    train = local(rows, query_ids=rows["q"], **params)
    expected = fb.Booster(train, local(rows[:30], query_ids=rows["q"][:30], reference=train)).train(4)
    # The second partition lies within one query.
    data, valid = cluster.frame(rows, 296, 299, 600), cluster.frame(rows[:30])
    found = cluster.train(data, "y", features=FEATURES, query_ids="q", validation=valid, rounds=4, **params)
    assert found.model.to_bytes() == expected.model().to_bytes()
    np.testing.assert_equal(found.curves, expected.curves())
    assert len(found.shard_rows) == 3 and not any(count % 7 for count in found.shard_rows[:-1])


def test_no_worker_gets_an_empty_shard(cluster, rows):
    few, params = rows[98:112], {"objective": "rank_ndcg", "min_leaf_rows": 1}
    found = cluster.train(cluster.frame(few, 3), "y", features=FEATURES, query_ids="q", rounds=2, **params)
    assert found.shard_rows == [7, 7]
    assert found.model.to_bytes() == fb.Booster(local(few, query_ids=few["q"], **params)).train(2).model().to_bytes()


def test_bad_input_is_named_on_the_driver(cluster, rows):
    rows["scattered"], rows["gap"] = np.arange(900) // 7 % 100, np.where(np.arange(900) == 899, np.nan, 1)
    data = cluster.frame(rows)
    for keywords, error, words in [
        ({"labels": "label"}, fb.ArgumentError, "no column 'label'"),
        ({"validation": cluster.frame(rows[["y", "town"]])}, fb.ArgumentError, "'valid' has no column 'size'"),
        ({"validation": rows}, TypeError, "must be a (Dask|Spark) data frame"),
        ({"validation": cluster.frame(rows[:0])}, fb.DataError, "'valid' has no rows"),
        ({"workers": 4}, fb.ArgumentError, "from 1 to 3"),
        ({"max_leafs": 3}, fb.ParameterError, "max_leaves"),
        ({"labels": "gap"}, fb.DataError, "label of row .* is NaN"),
        ({"query_ids": "gap"}, fb.DataError, "`query_ids` has a missing value"),
        ({"callbacks": [lambda booster: 1 / (2 - booster.rank)]}, ZeroDivisionError, "On worker 2"),
        ({"query_ids": "scattered", "objective": "rank_ndcg"}, fb.DataError, "query 0 has rows on workers 0 and 2"),
    ]:
        with pytest.raises(error, match=words):
            cluster.train(data, **{"labels": "y", "features": FEATURES} | keywords)


def test_after_a_worker_is_killed_the_checkpoint_resumes_on_fewer(cluster, rows, tmp_path):
    def squared_error(at):
        return at.scores - at.labels, 1

    def fatal(at, calls=[]):  # noqa: B006
        calls.append(None)
        if len(calls) == 6 and at.data.group.rank == 1:
            os.kill(os.getpid(), signal.SIGKILL)
        return squared_error(at)

    data, path = cluster.frame(rows, 450), tmp_path / "run.ckpt"
    given = {"features": FEATURES, "rounds": 9, **SAMPLED}
    with pytest.raises(fb.GroupError, match="was lost"):
        cluster.train(data, "y", objective=fatal, callbacks=[fb.callbacks.SaveCheckpoint(path, 2)], **given)
    cluster.recover()
    assert fb.Checkpoint.load(path).rounds == 4
    found = cluster.train(data, "y", objective=squared_error, resume=path, workers=2, **given)
    expected = fb.Booster(local(rows, objective=squared_error, **SAMPLED)).train(9).model()
    assert found.model.to_bytes() == expected.to_bytes() and len(found.shard_rows) == 2


def test_a_stalled_worker_is_not_waited_for(cluster, rows, tmp_path):
    def stall(booster):
        while booster.rank == 1 and not (tmp_path / "go on").exists():
            time.sleep(0.1)

    try:
        with pytest.raises(fb.GroupError, match="timed out"):
            cluster.train(cluster.frame(rows), "y", features=FEATURES, callbacks=[stall], workers=2, timeout=3)
    finally:
        (tmp_path / "go on").touch()
