"""Training through the stock package on our library, beside the same calls on stock."""

import json

import numpy as np
import pytest
import scipy.sparse as sp
from both_lightgbms import CLASSES, HOLED, QUIET, ROWS, WEIGHTS, X, Y, assert_alike, both, ours, stock, train

COUNTS, CHANCES, GROUPS = np.round(np.exp(Y / 4)), 1 / (1 + np.exp(-Y)), [20] * (ROWS // 20)
REGRESSION_METRICS = "l2,rmse,l1,quantile,huber,fair,mape,r2"
OBJECTIVES = {
    **{name: (Y, REGRESSION_METRICS) for name in ["regression", "regression_l1", "huber", "fair", "quantile", "mape"]},
    **{name: (COUNTS, "poisson,tweedie") for name in ["poisson", "tweedie"]},
    "gamma": (np.exp(Y / 4), "gamma,gamma_deviance"),
    "binary": (CLASSES - 1, "binary_logloss,binary_error,auc,average_precision"),
    "cross_entropy": (CHANCES, "cross_entropy,kullback_leibler"),
    "cross_entropy_lambda": (CHANCES, "cross_entropy_lambda"),
    **{name: (CLASSES, "multi_logloss,multi_error,auc_mu") for name in ["multiclass", "multiclassova"]},
    "lambdarank": (CLASSES, "ndcg,map"),
}


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_objectives_give_the_same_scores_and_metrics(objective):
    y, metric = OBJECTIVES[objective]
    params = {"objective": objective, "metric": metric, "num_class": 4 if "multi" in objective else 1}
    # Under mape, stock takes every row to have the first one's weight when it sums hessians.
    fields = {
        "weight": None if objective == "mape" else WEIGHTS,
        "group": GROUPS if objective == "lambdarank" else None,
    }
    found, expected = both(lambda package: train(package, params, y=y, **fields))
    np.testing.assert_allclose(found.predict(X), expected.predict(X), atol=1e-4)
    assert [it[1] for it in found.eval_train()] == [it[1] for it in expected.eval_train()]
    np.testing.assert_allclose([it[2] for it in found.eval_train()], [it[2] for it in expected.eval_train()], 1e-4)


@pytest.mark.parametrize(
    "params",
    [
        {"lambda_l2": 3, "max_depth": 2, "boost_from_average": False},
        {"reg_sqrt": True},
        {"zero_as_missing": True},
        {"use_missing": False, "max_bin": 700, "min_data_in_bin": 1},
        {"bin_construct_sample_cnt": 300, "max_bin_by_feature": [9, 300, 2, 4, 20, 7], "seed": 11},
        {"categorical_column": "2,5", "min_data_per_group": 30, "cat_l2": 4},
        {"interaction_constraints": [[0, 1], [3, 5]], "feature_contri": [0.5, 1, 1, 1, 1, 0.2]},
        {"monotone_constraints": [1, 0, 0, 1, 0, 0], "monotone_penalty": 0.5},
        {"cegb_penalty_split": 0.01, "cegb_penalty_feature_lazy": [0.1] * 6},
        {"objective": "binary", "is_unbalance": True, "sigmoid": 0.7},
        {"objective": "binary", "scale_pos_weight": 3},
        {"objective": "regression_l1", "boost_from_average": False},
    ],
    ids=str,
)
def test_settings_give_the_same_scores(params):
    assert_alike(lambda package: train(package, params, HOLED, weight=WEIGHTS).predict(HOLED), 1e-5)


def test_smoothing_linear_trees_positions_and_forced_files_give_the_same_scores(tmp_path):
    assert_alike(lambda package: train(package, {"path_smooth": 5}).predict(X))
    assert_alike(lambda package: train(package, {"linear_tree": True, "linear_lambda": 1}).predict(X), 1e-5)
    ranking = {"y": CLASSES, "group": GROUPS, "position": 7 * (np.arange(ROWS) % 20)}
    assert_alike(lambda package: train(package, {"objective": "lambdarank", "sigmoid": 2}, **ranking).predict(X), 1e-4)
    splits, bins = tmp_path / "splits.json", tmp_path / "bins.json"
    splits.write_text(json.dumps({"feature": 3, "threshold": 1, "right": {"feature": 5, "threshold": 2}}))
    bins.write_text(json.dumps([{"feature": 0, "bin_upper_bound": [0.3, -1, 0.35]}]))
    forcing = {"forcedsplits_filename": str(splits), "forcedbins_filename": str(bins), "max_bin": 20}
    assert_alike(lambda package: train(package, forcing, rounds=1).predict(X))


@pytest.mark.parametrize(
    "params",
    [
        {"bagging_freq": 2, "bagging_fraction": 0.6, "feature_fraction": 0.8},
        {"data_sample_strategy": "goss", "learning_rate": 0.3},
        {"boosting": "dart", "drop_rate": 0.2},
        {"boosting": "dart", "xgboost_dart_mode": True, "uniform_drop": True},
        {"boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.5},
        {"extra_trees": True, "feature_fraction_bynode": 0.7},
        {"use_quantized_grad": True},
    ],
    ids=str,
)
def test_other_draws_train_as_well_and_keep_their_scores_true(params):
    def error(package):
        data = package.Dataset(X[:700], Y[:700])
        booster = package.Booster(QUIET | params | {"metric": "l2"}, data)
        booster.add_valid(data.create_valid(X[700:], Y[700:]), "held")
        for _ in range(80):
            booster.update()
        booster.rollback_one_iter()
        errors = (booster.predict(X) - Y) ** 2
        if package is ours:
            assert booster.eval_train()[0][2] == pytest.approx(errors[:700].mean())
            assert booster.eval_valid()[0][2] == pytest.approx(errors[700:].mean())
        return errors[700:].mean()

    found, expected = both(error)
    assert found < 1.2 * expected


def test_continuing_resetting_and_refitting():
    def life(package):
        first = train(package, {"objective": "multiclass", "num_class": 4}, y=CLASSES, rounds=3, weight=WEIGHTS)
        data = package.Dataset(X, CLASSES, weight=WEIGHTS, free_raw_data=False)
        schedule = package.reset_parameter(learning_rate=[0.3, 0.2, 0.1], lambda_l2=[0, 5, 1])
        booster = package.train(first.params | {"num_iterations": 3}, data, init_model=first, callbacks=[schedule])
        refitted = booster.refit(X[:400], CLASSES[::-1][:400], decay_rate=0.5)
        refitted.shuffle_models(1).set_leaf_output(2, 1, 0.25)
        bounds = [refitted.lower_bound(), refitted.upper_bound()]
        return np.r_[booster.predict(X).ravel(), refitted.predict(X, num_iteration=3).ravel(), bounds]

    assert_alike(life, 1e-5)


def test_custom_objectives_and_changes_to_a_live_booster():
    def life(package):
        data = package.Dataset(X, Y, weight=WEIGHTS, init_score=Y / 3)
        booster = package.Booster(QUIET, data)
        booster.update()
        data.set_label(-Y)
        booster.update()
        booster.update(data.create_valid(X[::2], Y[::2]))
        booster.update(fobj=lambda scores, _: (scores - Y[::2], WEIGHTS[::2]))
        return booster.predict(X)

    assert_alike(life)


def test_negative_hessians_count_as_zero_with_a_warning(capsys):
    def trained(least):
        hessians = np.where(np.arange(ROWS) % 9, 1, least)
        return train(ours, {"objective": lambda scores, _: (scores - Y, hessians), "verbose": 0}).predict(X)

    np.testing.assert_array_equal(trained(-0.5), trained(0))
    assert capsys.readouterr().out.count("hessians are negative") == 1


def test_weights_that_are_all_zero_measure_nan():
    for booster in both(lambda package: train(package, weight=np.zeros(ROWS))):
        assert np.isnan(booster.eval_train()[0][2]) and not booster.predict(X).any()


MODELS = [
    ({"categorical_column": "2,5", "min_data_per_group": 9}, Y),
    ({"objective": "multiclassova", "num_class": 4, "sigmoid": 0.5, "zero_as_missing": True}, CLASSES),
    ({"objective": "binary", "boosting": "rf", "feature_fraction": 0.5}, Y),
    ({"objective": "poisson", "boosting": "dart", "monotone_constraints": [1, 0, 0, 0, 0, 0]}, COUNTS),
    ({"linear_tree": True}, Y),
    ({"min_data_in_leaf": ROWS}, Y),
]


@pytest.mark.parametrize("home", [ours, stock], ids=["ours", "stock"])
@pytest.mark.parametrize(("params", "y"), MODELS, ids=[str(params) for params, _ in MODELS])
def test_models_travel_both_ways(home, params, y):
    trained = train(home, params, HOLED, y)
    found, expected = both(lambda package: package.Booster(model_str=trained.model_to_string()))
    x = np.r_[HOLED[:80], HOLED[:40] + 0.5, -HOLED[:40], np.zeros((1, 6))]
    np.testing.assert_allclose(expected.predict(x), trained.predict(x), 1e-12)
    early = {"pred_early_stop": True, "pred_early_stop_freq": 2, "pred_early_stop_margin": 0.4}
    requests = [{}, {"raw_score": True, "start_iteration": 2, "num_iteration": 3}, {"pred_leaf": True}, early]
    for request in requests + [{"pred_contrib": True}] * ("linear_tree" not in params):
        for form in [np.asfortranarray, sp.csr_matrix, sp.csc_matrix]:
            results = [booster.predict(form(x), **request) for booster in (found, expected)]
            results = [sp.hstack(it) if isinstance(it, list) else it for it in results]
            np.testing.assert_allclose(*[it.toarray() if sp.issparse(it) else it for it in results], 1e-9, 1e-12)
    assert found.params == expected.params
    # Stock reads the inner nodes' numbers with an error in the last place.
    dumps = [json.dumps(booster.dump_model(3, 1)) for booster in (found, expected)]
    dumps = [json.loads(dump, parse_float=lambda number: f"{float(number):.14g}") for dump in dumps]
    assert dumps[0] == dumps[1]
    if "linear_tree" not in params:  # Stock pads the lists of a linear tree with spaces.
        assert found.model_to_string(importance_type="gain") == expected.model_to_string(importance_type="gain")


def test_a_trained_models_text_has_stocks_header_trees_and_parameters():
    params = {"categorical_column": "2,5", "seed": 3, "eta": 0.25, "metric": ["mae", "l2"], "label_gain": [0, 0.1]}
    found, expected = both(lambda package: train(package, params, rounds=2).model_to_string().splitlines())
    rounded = ("tree_sizes", "split_gain", "leaf_value", "leaf_weight", "internal_value")
    assert [it for it in found if not it.startswith(rounded)] == [it for it in expected if not it.startswith(rounded)]
    assert ours.basic._ConfigAliases._get_all_param_aliases() == stock.basic._ConfigAliases._get_all_param_aliases()


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"device": "gpu"}, "GPU Tree Learner was not enabled"),
        ({"objective": "regresion"}, "Unknown objective type name: regresion"),
        ({"bagging_fraction": 1.5}, r"\(bagging_fraction\) <= \(1\)"),
        ({"extra_trees": 1}, "extra_trees should be"),
        ({"objective": "multiclass", "num_class": 2}, r"Label must be in \[0, 2\)"),
        ({"objective": "lambdarank"}, "require query information"),
        ({"monotone_constraints": [1]}, "has 1 numbers for 6 features"),
        ({"boosting": "rf"}, "rf needs bagging"),
    ],
)
def test_what_cannot_be_honoured_is_an_error(params, message):
    with pytest.raises(ours.basic.LightGBMError, match=message):
        train(ours, params)


def test_a_cut_model_is_an_error():
    text = train(ours).model_to_string()
    for end in range(0, text.index("end of trees"), 211):
        with pytest.raises(ours.basic.LightGBMError):
            ours.Booster(model_str=text[:end])
