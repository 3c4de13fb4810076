"""The stock lightgbm package on our library, across machines, against one machine."""

import re
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pytest
import scipy.sparse as sp
from both_lightgbms import CLASSES, HOLED, QUIET, ROWS, WEIGHTS, X, Y, ours

# Where the machines' rows begin and end. Sorted by a feature, each would choose other bins.
BOUNDS, ORDER, GROUP = (0, 200, 750, ROWS), np.argsort(X[:, 0]), 10
TABLES = {
    "real": {"data": HOLED, "label": Y},
    "weighted": {"data": X, "label": Y, "weight": WEIGHTS},
    "counts": {"data": X, "label": CLASSES, "init_score": WEIGHTS},
    "binary": {"data": X, "label": Y > 1},
    "sorted_classes": {"data": HOLED, "label": X[:, 0] > 1},
    "classes": {"data": X, "label": CLASSES, "weight": WEIGHTS},
    "sparse": {"data": sp.csr_matrix(np.where(X > 1, X, 0)), "label": Y},
}


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def on_machines(work):
    """What `work(rank, network)` gives on each, or the message of its error."""
    ports = free_ports(len(BOUNDS) - 1)
    machines = ",".join(f"127.0.0.1:{port}" for port in ports)

    def run(rank):
        network = {"machines": machines, "local_listen_port": ports[rank], "num_machines": len(ports), "time_out": 1}
        try:
            return work(rank, network | {"tree_learner": "data"})
        except ours.basic.LightGBMError as error:
            return str(error)
        finally:
            ours.basic._LIB.LGBM_NetworkFree()

    with ThreadPoolExecutor(len(ports)) as pool:
        return list(pool.map(run, range(len(ports))))


def rows_of(kind, start, end):
    fields = {name: values[ORDER[start:end]] for name, values in TABLES[kind].items()}
    return fields | {"group": [GROUP] * ((end - start) // GROUP)}


def fit(params, fields):
    """The trees, without the parameters that follow them, and the metrics."""
    data, history = ours.Dataset(**fields), {}
    later = data.create_valid(**fields | {"label": np.roll(fields["label"].reshape(-1, GROUP), 1, 1).ravel()})
    recording = [ours.record_evaluation(history)]
    booster = ours.train(QUIET | params, data, 5, [data, later], callbacks=recording)
    return booster.model_to_string().split("end of trees")[0], history


@pytest.mark.parametrize(
    ("kind", "params"),
    [
        ("real", {"bagging_fraction": 0.7, "bagging_freq": 1, "feature_fraction_bynode": 0.6, "metric": "l2,mape"}),
        ("real", {"objective": "l1", "bin_construct_sample_cnt": 300, "max_bin": 15}),
        ("real", {"boosting": "dart", "drop_rate": 0.5, "skip_drop": 0, "extra_trees": True}),
        ("real", {"boosting": "rf", "bagging_fraction": 0.5, "bagging_freq": 1}),
        ("weighted", {"objective": "quantile", "alpha": 0.2, "categorical_column": "2,5", "min_data_per_group": 5}),
        ("weighted", {"data_sample_strategy": "goss", "learning_rate": 0.5, "monotone_constraints": "1,0,0,0,0,0"}),
        ("counts", {"objective": "poisson"}),
        ("counts", {"objective": "lambdarank", "metric": "ndcg,map", "eval_at": 3}),
        ("counts", {"objective": "rank_xendcg", "bagging_by_query": True, "bagging_fraction": 0.5, "bagging_freq": 1}),
        ("binary", {"objective": "binary", "is_unbalance": True, "metric": "auc,average_precision,binary_error"}),
        ("sorted_classes", {"objective": "binary", "metric": "auc,binary_logloss"}),
        ("classes", {"objective": "multiclass", "num_class": 4, "metric": "multi_logloss,auc_mu"}),
        ("classes", {"objective": "multiclassova", "num_class": 4, "is_unbalance": True}),
        ("sparse", {"tree_learner": "voting"}),
    ],
    ids=str,
)
def test_every_machine_gets_one_machines_model_and_metrics(kind, params):
    found = on_machines(lambda rank, network: fit(network | params, rows_of(kind, *BOUNDS[rank : rank + 2])))
    expected = fit(params, rows_of(kind, 0, ROWS))
    assert expected[0].count("split_feature=") >= 5 and len(expected[1]) == 2
    assert found == [expected] * 3


@pytest.mark.parametrize(
    ("params", "on_one", "message"),
    [
        ({}, lambda fields, params: fields.update(data=fields["data"][:, :4]), "columns differ"),
        ({}, lambda fields, params: params.update(learning_rate=0.5), "parameters differ.*learning_rate"),
        ({}, lambda fields, params: params.update(max_bin=15), "parameters differ.*max_bin"),
        ({}, lambda fields, params: fields.pop("init_score"), "init_score"),
        (
            {"objective": "poisson"},
            lambda fields, params: fields.update(label=-fields["label"]),
            "label of row 0 is -2",
        ),
        ({"linear_tree": True}, lambda fields, params: None, "linear_tree=true is not supported on several"),
    ],
    ids=["columns", "rate", "bins", "init_score", "label", "linear_tree"],
)
def test_a_fault_is_an_error_on_every_machine(params, on_one, message):
    def work(rank, network):
        fields, own = rows_of("counts", *BOUNDS[rank : rank + 2]), network | params
        if rank == 1:
            on_one(fields, own)
        return fit(own, fields)

    found = on_machines(work)
    assert all(re.search(message, it) for it in found), found


def test_a_machine_that_leaves_ends_the_others_rounds():
    def work(rank, network):
        params = QUIET | network
        booster = ours.Booster(params, ours.Dataset(**rows_of("real", *BOUNDS[rank : rank + 2]), params=params))
        for _ in range(2 if rank == 1 else 4):
            booster.update()

    first, left, last = on_machines(work)
    assert left is None and "lost touch" in first and "lost touch" in last
