"""Datasets from iterators, pages on disk, and threads that train as a group."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support import trained

import ferroboost as fb

TOKEN = "sixteen or more bytes"


def spans(*bounds):
    return [slice(start, stop) for start, stop in pairwise(bounds)]


def model_of(data, rounds=5, **params):
    return fb.Booster(data, **params).train(rounds).model().to_bytes()


@pytest.fixture
def towns(rng):
    """No stretch of rows has every town, and the first has none."""
    town = np.array([None] * 100 + ["york", "bath"] * 100 + ["ayr", "york", "été"] * 100, object)
    x = pd.DataFrame({"town": pd.Series(town, dtype=object), "size": rng.normal(size=600), "zone": np.arange(600) % 7})
    return x, (town == "york") + (x["zone"] == 3) + x["size"]


def in_group(size, work):
    """What `work(group)` returns or raises on each of `size` threads."""
    listeners = [fb.Listener("127.0.0.1:0") for _ in range(size)]
    addresses = [listener.address for listener in listeners]

    def run(rank):
        with fb.Group(listeners[rank], rank, addresses, TOKEN, timeout=60) as group:
            return work(group)

    with ThreadPoolExecutor(size) as pool:
        return [it.exception() or it.result() for it in [pool.submit(run, rank) for rank in range(size)]]


def test_pages_on_disk_give_the_same_model_and_leave_no_file(xy, tmp_path):
    x, y = xy
    (folder := tmp_path / "my pages").mkdir()
    params = {"subsample": 0.7, "seed": 5}
    batches = [(x[it], y[it]) for it in spans(0, 0, 170, 171, 600)]
    data = fb.Dataset.from_batches(lambda: iter(batches), page_rows=101, cache_dir=folder, **params)
    booster = fb.Booster(data).train(3)
    assert booster.params["cache_dir"] == str(folder)
    assert pickle.loads(pickle.dumps(booster)).train(2).model().to_bytes() == trained(x, y, **params).to_bytes()
    assert not list(folder.iterdir())
    with pytest.raises(FileNotFoundError, match="absent"):
        fb.Dataset.from_batches(batches, cache_dir=tmp_path / "absent")


def test_batches_carry_every_field(xy, rng):
    x, y = xy
    fields = {"weights": rng.random(600), "base_scores": y / 2, "query_ids": 90 - np.arange(600) // 7}
    fields["positions"] = np.arange(600) % 7
    batches = [fb.Batch(x[it], y[it], **{key: all[it] for key, all in fields.items()}) for it in spans(0, 250, 600)]
    assert fb.Dataset.from_batches(batches).fingerprint == fb.Dataset(x, y, **fields).fingerprint
    lower, upper = np.abs(y), np.where(y > 0, np.inf, 1 - y)
    batches = [fb.Batch(x[it], label_bounds=(lower[it], upper[it])) for it in spans(0, 250, 600)]
    assert fb.Dataset.from_batches(batches).fingerprint == fb.Dataset(x, label_bounds=(lower, upper)).fingerprint


@pytest.mark.parametrize("form", [pd.DataFrame.copy, lambda x: x.astype({"town": "category"}), pa.Table.from_pandas])
def test_frames_share_their_codes(towns, form):
    x, y = towns
    batches = [(form(x[it].reset_index(drop=True)), y[it]) for it in spans(0, 100, 100, 300, 600)]
    data, whole = fb.Dataset.from_batches(batches, categorical=["zone"]), fb.Dataset(x, y, categorical=["zone"])
    assert model_of(data) == model_of(whole)
    later = x[["zone", "size", "town"]].replace("bath", "looe")
    valid = fb.Dataset.from_batches([later[:200], later[200:]], reference=data)
    assert valid.fingerprint == fb.Dataset(later, reference=whole).fingerprint


def test_batches_that_change_are_refused(xy, towns):
    def changing(first, later):
        passes = iter([first])
        return lambda: [next(passes, later)]

    x, frame = xy[0], towns[0]
    for first, later in [(x, x[1:]), (x[1:], x), (x, x + 1), (frame, frame.replace("ayr", "rye")), (frame, frame[1:])]:
        with pytest.raises(fb.DataError, match="the batches changed: pass 2"):
            fb.Dataset.from_batches(changing(first, later))


def test_batches_that_do_not_fit_together_are_refused(xy, towns):
    (x, y), frame = xy, towns[0]
    for batches, error, words in [
        (iter([x]), TypeError, "several times"),
        ([], fb.DataError, "no rows"),
        ([x, x[:, 1:]], fb.DataError, "row 600 has 3 columns"),
        ([(x, y), x], fb.DataError, "row 600 has 0 labels"),
        ([x, fb.Batch(x, weights=y[1:])], fb.ShapeError, "599 rows(.|\n)*batch 1"),
        ([frame, x], fb.DataError, "only one is a data frame"),
        ([frame, frame.rename(columns={"size": "mass"})], fb.DataError, '"mass" where the first has "size"'),
        ([frame, frame.assign(town=1)], fb.DataError, "categories in some batches and numbers in others"),
        ([fb.Batch(x[:2], query_ids=["a", "b"])], fb.DataError, "integer type"),
        ([fb.Batch(x[:2], query_ids=[1, 2])] * 2, fb.DataError, "query 1 is scattered"),
    ]:
        with pytest.raises(error, match=words):
            fb.Dataset.from_batches(batches)
    with pytest.raises(fb.ShapeError, match=r"\(600, 4\), not \(600, 5\)"):
        fb.Dataset.from_batches([x], (600, 5))


def test_an_iterators_exception_comes_out_as_it_is(xy):
    def batches():
        yield xy
        raise KeyError("unread")

    with pytest.raises(KeyError, match="unread"):
        fb.Dataset.from_batches(batches)


def test_a_group_trains_one_machines_model_and_stops_together(towns, tmp_path):
    (x, y), lines, parts = towns, [], spans(0, 100, 300, 600)

    def work(group):
        assert group.gather(b"x" * group.rank) == [b"", b"x", b"xx"]
        shard = fb.Dataset.from_batches([(x[parts[group.rank]], y[parts[group.rank]])], group=group, subsample=0.7)
        callbacks = [fb.callbacks.LogMetrics(2, lines.append), fb.callbacks.SaveCheckpoint(tmp_path / "run", 4)]
        callbacks.append(lambda booster: booster.rank == 1 and booster.rounds == 5)
        return fb.Booster(shard).train(100, callbacks).model().to_bytes()

    expected = trained(x, y, subsample=0.7).to_bytes()
    assert in_group(3, work) == [expected] * 3
    assert lines == ["round 2", "round 4"]
    assert fb.Booster.resume(tmp_path / "run", fb.Dataset(x, y)).train(1).model().to_bytes() == expected


def test_every_worker_learns_of_one_that_differs(towns):
    x, y = towns
    passes = iter([x.replace("ayr", "rye")])

    def unreadable():
        raise KeyError("unread")

    for odd, params, words in [
        ([(x.rename(columns={"size": "mass"}), y)], {}, 'worker 1 has "mass" as column 1'),
        ([(x, y)], {"max_bins": 9}, "worker 1 has max_bins=9"),
        ([(x[:0], y[:0])], {}, "no rows"),
        ([x], {}, "labels"),
        (lambda: [(next(passes, x), y)], {}, "the batches changed"),
        (unreadable, {}, "unread"),
    ]:

        def work(group, odd=odd, params=params):
            batches, own = (odd, params) if group.rank == 1 else ([(x, y)], {})
            return model_of(fb.Dataset.from_batches(batches, group=group, **own))

        assert all(words in str(outcome) for outcome in in_group(3, work)), words


def test_a_worker_with_another_token_is_not_admitted():
    listeners = [fb.Listener("127.0.0.1:0") for _ in range(2)]
    addresses = [listener.address for listener in listeners]
    with ThreadPoolExecutor(2) as pool:
        joins = [
            pool.submit(fb.Group, it, rank, addresses, f"{TOKEN} {rank}", timeout=1)
            for rank, it in enumerate(listeners)
        ]
    assert all(isinstance(join.exception(), fb.GroupError) for join in joins)
    assert any("another token" in str(join.exception()) for join in joins)
