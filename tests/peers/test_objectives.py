"""Each objective beside the peer that has it: test loss, metrics, and what the exports predict."""

import ctypes as c

import lightgbm
import numpy as np
import onnxruntime
import pytest
import xgboost
from ferro import UNSUPPORTED, Error, Handle, Model, address, call, matrix, size

ROWS, ROUNDS = 6000, 80
OURS = "growth=depth max_depth=4 max_bins=63 min_leaf_rows=20 threads=1"
XGBOOST = {"eta": 0.1, "max_depth": 4, "max_bin": 63, "nthread": 1}
LIGHTGBM = {"max_depth": 4, "num_leaves": 16, "max_bin": 63, "lambda_l2": 1, "num_threads": 1, "verbose": -1}

X = np.random.default_rng(0).standard_normal((2 * ROWS, 5), np.float32)
SIGNAL = np.sin(2 * X[:, 0]) + 0.7 * np.tanh(X[:, 1] * X[:, 2]) + 0.5 * (X[:, 3] > 0.3)
TRAIN, TEST = slice(ROWS), slice(ROWS, None)


def make_labels():
    rng, n = np.random.default_rng(1), len(X)
    time, censor = np.exp(SIGNAL + rng.normal(size=n)), rng.exponential(6, n)
    scores = np.stack([SIGNAL, X[:, 1], -SIGNAL, X[:, 4] - 2], 1)
    labels = {
        "real": SIGNAL + 0.5 * rng.standard_t(3, n),
        "reals": scores[:, :2] + rng.normal(size=(n, 2)),
        "binary": rng.logistic(size=n) < 2 * SIGNAL - 1,
        "tags": rng.logistic(size=(n, 3)) < 2 * scores[:, :3],
        "share": rng.binomial(5, 1 / (1 + np.exp(-SIGNAL))) / 5,
        "class": np.argmax(2 * scores + rng.gumbel(size=(n, 4)), 1),
        "count": rng.poisson(np.exp(SIGNAL)),
        "amount": rng.gamma(3, np.exp(SIGNAL)),
        "claims": rng.gamma(2 * rng.poisson(np.exp(SIGNAL - 1))),
        "time": np.where(time < censor, time, -censor),
    }
    return {kind: values.astype(np.float32) for kind, values in labels.items()}


LABELS = make_labels()
WEIGHTS = np.random.default_rng(2).uniform(0.3, 2, len(X)).astype(np.float32)


def train(kind, params, metrics, rounds=ROUNDS, weights=None):
    """The model, and the values of `metrics` on the test rows."""
    text = f"{OURS} objective={params} metrics={','.join(metrics)}".encode()

    def dataset(rows, reference):
        data, labels = Handle("dataset_new", matrix(X[rows]), reference, text), LABELS[kind][rows]
        call("dataset_set_labels", data, address(labels), size(labels.size))
        if weights is not None:
            call("dataset_set_weights", data, address(weights[rows]), size(ROWS))
        return data

    def value(metric):
        out = c.c_double()
        call("booster_metric", booster, size(0), metric.encode(), c.byref(out))
        return out.value

    data = dataset(TRAIN, None)
    booster = Handle("booster_new", data, text)
    call("booster_add_validation", booster, dataset(TEST, data))
    call("booster_train", booster, size(rounds))
    return Model("booster_model", booster), [value(metric) for metric in metrics]


def xgboost_rows(kind, rows, params, weights=None):
    labels, weights = LABELS[kind][rows], None if weights is None else weights[rows]
    if params["objective"] != "survival:aft":
        return xgboost.DMatrix(X[rows], labels, weight=weights)
    upper = np.where(labels > 0, labels, np.inf)
    return xgboost.DMatrix(X[rows], label_lower_bound=abs(labels), label_upper_bound=upper, weight=weights)


def xgboost_loss(kind, metric, params):
    data, test = (xgboost_rows(kind, rows, params) for rows in (TRAIN, TEST))
    params, log = XGBOOST | params | {"eval_metric": metric}, {}
    xgboost.train(params, data, ROUNDS, evals=[(test, "test")], evals_result=log, verbose_eval=False)
    return log["test"][metric][-1]


def lightgbm_loss(kind, metric, params, weights=None):
    data, test = (
        lightgbm.Dataset(X[rows], LABELS[kind][rows], weight=None if weights is None else weights[rows])
        for rows in (TRAIN, TEST)
    )
    booster = lightgbm.train(LIGHTGBM | params | {"metric": metric}, data, ROUNDS, valid_sets=[test])
    return booster.best_score["valid_0"][metric]


def named(objective, **params):
    return {"objective": objective} | params


def aft(distribution):
    ours = f"aft aft_distribution={distribution} aft_scale=1.2"
    theirs = named("survival:aft", aft_loss_distribution=distribution, aft_loss_distribution_scale=1.2)
    return "time", ours, "aft_nll", theirs, "aft-nloglik"


# The labels, our objective and metric, and the peer's.
IN_XGBOOST = [
    ("reals", "squared_error", "rmse", named("reg:squarederror"), "rmse"),
    ("tags", "logistic", "log_loss", named("binary:logistic"), "logloss"),
    ("binary", "logistic class_weights=1,3", "log_loss", named("binary:logistic", scale_pos_weight=3), "logloss"),
    ("binary", "hinge", "error", named("binary:hinge"), "error"),
    ("class", "softmax", "log_loss", named("multi:softprob", num_class=4), "mlogloss"),
    ("count", "poisson", "poisson_nll", named("count:poisson"), "poisson-nloglik"),
    ("amount", "gamma", "gamma_deviance", named("reg:gamma"), "gamma-deviance"),
    ("claims", "tweedie", "tweedie_nll", named("reg:tweedie"), "tweedie-nloglik@1.5"),
    ("real", "absolute_error", "mae", named("reg:absoluteerror"), "mae"),
    ("real", "absolute_error leaf_fit=newton", "mae", named("reg:absoluteerror"), "mae"),
    ("real", "pseudo_huber", "pseudo_huber", named("reg:pseudohubererror"), "mphe"),
    ("real", "pseudo_huber leaf_fit=newton hessian=exact", "pseudo_huber", named("reg:pseudohubererror"), "mphe"),
    ("amount", "squared_log_error", "rmsle", named("reg:squaredlogerror"), "rmsle"),
    ("amount", "squared_error label_transform=log1p", "rmsle", named("reg:squaredlogerror"), "rmsle"),
    ("real", "quantile levels=0.2,0.8", "pinball", named("reg:quantileerror", quantile_alpha=[0.2, 0.8]), "quantile"),
    (
        "real",
        "quantile levels=0.8 leaf_fit=newton",
        "pinball",
        named("reg:quantileerror", quantile_alpha=0.8),
        "quantile",
    ),
    (
        "real",
        "expectile levels=0.2,0.8",
        "expectile",
        named("reg:expectileerror", expectile_alpha=[0.2, 0.8]),
        "expectile",
    ),
    ("time", "cox", "cox_nll", named("survival:cox"), "cox-nloglik"),
    *map(aft, ["normal", "logistic", "extreme"]),
]
IN_LIGHTGBM = [
    ("amount", "squared_error label_transform=sqrt", "rmse", named("regression", reg_sqrt=True), "rmse"),
    ("binary", "logistic sigmoid_slope=2", "log_loss", named("binary", sigmoid=2), "binary_logloss"),
    ("binary", "logistic balance_classes=true", "log_loss", named("binary", is_unbalance=True), "binary_logloss"),
    ("share", "logistic", "kl_divergence", named("cross_entropy"), "kullback_leibler"),
    ("class", "softmax", "log_loss", named("multiclass", num_class=4), "multi_logloss"),
    ("class", "one_vs_rest", "log_loss", named("multiclassova", num_class=4), "multi_logloss"),
    ("count", "poisson", "rmse", named("poisson"), "rmse"),
    ("amount", "gamma", "tweedie_nll@2", named("gamma"), "gamma"),
    ("claims", "tweedie tweedie_power=1.3", "tweedie_nll", named("tweedie", tweedie_variance_power=1.3), "tweedie"),
    ("real", "absolute_error", "mae", named("regression_l1"), "l1"),
    ("real", "huber residual_scale=0.9", "huber", named("huber"), "huber"),
    ("real", "fair", "fair", named("fair"), "fair"),
    ("amount", "mape", "mape", named("mape"), "mape"),
    ("real", "quantile levels=0.9", "pinball", named("quantile"), "quantile"),
]
EXPOSURE = "binary", "exposure_logistic", "exposure_log_loss", named("cross_entropy_lambda"), "cross_entropy_lambda"


def cases(rows):
    return pytest.mark.parametrize(("kind", "ours", "metric", "theirs", "their_metric"), rows, ids=[r[1] for r in rows])


def assert_as_good(loss, peer):
    """A loss far below the peer's would not be the same measure."""
    print(f"{loss:.5f} beside {peer:.5f}")
    assert 0.85 * peer < loss < 1.02 * peer


@cases(IN_XGBOOST)
def test_loss_beside_xgboost(kind, ours, metric, theirs, their_metric):
    assert_as_good(*train(kind, ours, [metric])[1], xgboost_loss(kind, their_metric, theirs))


@cases([*IN_LIGHTGBM, EXPOSURE])
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
def test_loss_beside_lightgbm(kind, ours, metric, theirs, their_metric, weights):
    assert_as_good(*train(kind, ours, [metric], weights=weights)[1], lightgbm_loss(kind, their_metric, theirs, weights))


def exported(model, name):
    try:
        return model.export(name)
    except Error as error:
        assert error.status == UNSUPPORTED
        return None


@cases([*IN_XGBOOST, *IN_LIGHTGBM, EXPOSURE])
def test_exports_predict_alike(kind, ours, metric, theirs, their_metric):
    model, x = train(kind, ours, [metric], rounds=5)[0], X[TEST][:500]
    found = onnxruntime.InferenceSession(model.export("onnx")).run(["prediction"], {"input": x})
    if stored := exported(model, "xgboost-json"):
        found.append(xgboost.Booster(model_file=bytearray(stored)).predict(xgboost.DMatrix(x)))
    assert bool(stored) != any(word in ours for word in ["exposure", "label_transform"])
    if stored := exported(model, "lightgbm"):
        found.append(lightgbm.Booster(model_str=stored.decode()).predict(x))
    assert bool(stored) != any(word in ours for word in ["hinge", "log1p", "0.2,0.8"])
    for predictions in found:
        np.testing.assert_allclose(predictions.reshape(len(x), -1), model.predict(x), rtol=1e-5, atol=1e-5)


@cases(
    [
        *(row for row in IN_XGBOOST if "log1p" not in row[1] and "expectile" not in row[1]),
        ("binary", "logistic", "pr_auc", named("binary:logistic"), "aucpr"),
        ("binary", "logistic", "error@0.7", named("binary:logistic"), "error@0.7"),
        ("tags", "logistic", "auc", named("binary:logistic"), "auc"),
        ("class", "softmax", "error", named("multi:softprob"), "merror"),
        ("amount", "gamma mape_floor=0", "mape", named("reg:gamma"), "mape"),
        ("time", "aft", "interval_accuracy", named("survival:aft"), "interval-regression-accuracy"),
    ]
)
def test_xgboost_measures_an_export_alike(kind, ours, metric, theirs, their_metric):
    weights = None if ours == "cox" else WEIGHTS  # XGBoost's risk sets ignore them.
    model, [value] = train(kind, ours, [metric], rounds=5, weights=weights)
    booster = xgboost.Booster(model_file=bytearray(model.export("xgboost-json")))
    booster.set_param(theirs | {"eval_metric": their_metric})
    expected = float(booster.eval(xgboost_rows(kind, TEST, theirs, weights)).rpartition(":")[2])
    assert value == pytest.approx(expected, rel=1e-4)


@cases(
    [
        *(row for row in [*IN_LIGHTGBM, EXPOSURE] if "sqrt" not in row[1]),
        ("real", "squared_error", "r2", named("regression"), "r2"),
        ("count", "poisson", "tweedie_nll@1", named("poisson"), "poisson"),
        ("binary", "logistic", "average_precision", named("binary"), "average_precision"),
        ("class", "softmax", "top_error@2", named("multiclass", num_class=4, multi_error_top_k=2), "multi_error"),
    ]
)
def test_lightgbm_measures_the_scores_alike(kind, ours, metric, theirs, their_metric):
    model, [value] = train(kind, ours, [metric], rounds=5, weights=WEIGHTS)
    scores = model.predict(X[TEST], raw="true").squeeze()
    data = lightgbm.Dataset(X[TEST], LABELS[kind][TEST], weight=WEIGHTS[TEST], init_score=scores)
    [(_, _, expected, _)] = lightgbm.Booster(LIGHTGBM | theirs | {"metric": their_metric}, data).eval_train()
    assert value == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    "kind, ours, theirs, metric",
    [
        ("reals", "squared_error", {"objective": "reg:squarederror"}, ("rmse", "rmse")),
        ("tags", "logistic", {"objective": "binary:logistic"}, ("log_loss", "logloss")),
        ("class", "softmax", {"objective": "multi:softprob", "num_class": 4}, ("log_loss", "mlogloss")),
    ],
)
def test_vector_leaves_do_as_well_as_xgboosts_and_load_there(kind, ours, theirs, metric):
    model, [loss] = train(kind, f"{ours} vector_leaves=true", metric[:1])
    params = {**XGBOOST, **theirs, "multi_strategy": "multi_output_tree", "eval_metric": metric[1]}
    peer = xgboost.train(params, xgboost_rows(kind, TRAIN, params), ROUNDS)
    assert loss < 1.02 * float(peer.eval(xgboost_rows(kind, TEST, params)).split(":")[-1])
    exported = xgboost.Booster(model_file=bytearray(model.export("xgboost-ubjson")))
    assert len(exported.get_dump()) == ROUNDS
    np.testing.assert_allclose(exported.inplace_predict(X[TEST]), model.predict(X[TEST]), atol=1e-5)
