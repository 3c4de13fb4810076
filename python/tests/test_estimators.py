"""The estimators, by scikit-learn's own checks and in use."""

import pickle
from dataclasses import fields

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse as sp
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import ndcg_score
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from support import FIT_MEANS, trained

import ferroboost as fb


# The checks have so few rows that under the default limit many would never see a split.
@pytest.mark.parametrize("params", [{}, {"min_leaf_rows": 1, "rounds": 20}], ids=["defaults", "small leaves"])
@pytest.mark.parametrize("estimator", [fb.Regressor, fb.Classifier])
@pytest.mark.filterwarnings("ignore")
def test_scikit_learn_s_checks_pass(estimator, params):
    results = check_estimator(estimator(**params), on_fail=None)
    faults = [(it["check_name"], it["exception"]) for it in results if it["status"] != "passed"]
    assert [it for it in faults if "does not have a decision_function" not in str(it[1])] == []
    assert "check_sample_weight_equivalence_on_sparse_data" in {it["check_name"] for it in results}


@pytest.mark.parametrize(
    "form", [np.asarray, np.ndarray.tolist, sp.coo_array, pd.DataFrame, pl.DataFrame, "dict", "arrow"]
)
def test_weights_are_repeated_rows(rng, form):
    x, y, times = rng.normal(size=(80, 3)), rng.normal(size=80), rng.integers(0, 4, 80)
    named = dict(zip("abc", x.T, strict=True))
    given = named if form == "dict" else pa.table(named) if form == "arrow" else form(x)
    weighted = fb.Regressor(min_leaf_rows=1, max_leaves=4, rounds=10).fit(given, y, times)
    repeated = sklearn.clone(weighted).fit(x.repeat(times, axis=0), y.repeat(times))
    assert weighted.model_.summary()["leaves"] == 40
    assert_allclose(weighted.predict(x), repeated.predict(x), atol=1e-6)


@pytest.mark.parametrize("classes", [2, 3])
def test_weights_are_repeated_rows_to_a_classifier_s_raw_scores(rng, classes):
    """To the precision of the gradients, which are 32-bit floats."""
    x, y, times = rng.normal(size=(80, 1)), rng.integers(0, classes, 80), rng.integers(0, 4, 80)
    weighted = fb.Classifier(min_leaf_rows=1, max_leaves=4, rounds=10).fit(x, y, times)
    repeated = sklearn.clone(weighted).fit(x.repeat(times, axis=0), y.repeat(times))
    assert_allclose(weighted.model_.predict(x, raw=True), repeated.model_.predict(x, raw=True), atol=1e-6)


def test_the_keywords_and_defaults_are_the_engine_s(xy):
    engine_s = fb.Booster(fb.Dataset(*xy)).params
    seen = []
    fb.Regressor(rounds=1).fit(*xy, callbacks=[lambda booster: seen.append(booster.params)])
    assert seen == [engine_s]
    assert {it.name for it in fields(fb.Regressor)} == {*engine_s, "rounds", "holdout"}
    assert fb.Regressor(rounds=5, l2=3).fit(*xy).model_.to_bytes() == trained(*xy, l2=3).to_bytes()


def test_a_classifier_takes_text_classes_frames_and_an_eval_set(xy):
    x, y = (
        pd.DataFrame(xy[0], columns=list("abcd")),
        pd.Series(np.array(["low", "mid", "top"])[np.digitize(xy[1], [-2, 2])]),
    )
    fitted = fb.Classifier(rounds=500, early_stopping=5, metrics=["log_loss", "error"])
    fitted.fit(x[:400], y[:400], eval_set=(x[400:][list("dcba")], y[400:]))
    fitted = pickle.loads(pickle.dumps(fitted))
    assert fitted.model_.rounds == fitted.best_round_ < 500
    assert list(fitted.feature_names_in_) == list("abcd") and fitted.feature_importances_[0] > 0.7
    accuracy = fitted.score(x[400:], y[400:])
    assert accuracy > 0.85 and 1 - accuracy == pytest.approx(fitted.curves_["valid"]["error"][fitted.best_round_ - 1])
    with pytest.raises(fb.DataError, match="row 0 has the class 'new'"):
        fitted.fit(x, y, eval_set=[(x[:1], ["new"])])
    assert fitted.score(x[400:], y[400:]) == accuracy


@pytest.mark.parametrize("objective", ["logistic", "softmax", "one_vs_rest", "hinge"])
def test_each_objective_tells_two_classes_apart(xy, objective):
    x, y = xy[0], xy[1] > 0
    fitted = fb.Classifier(objective=objective, rounds=20).fit(x, y)
    assert fitted.score(x, y) > 0.9
    assert hasattr(fitted, "predict_proba") == (objective != "hinge")
    if objective == "hinge":
        assert_array_equal(fitted.decision_function(x) > 0, fitted.predict(x))
    else:
        assert_allclose(fitted.predict_proba(x).sum(axis=1), 1)
        assert_array_equal(fitted.predict_proba(x)[:, 1] > 0.5, fitted.predict(x))


@pytest.mark.parametrize("objective", [None, "hinge"])
def test_scorers_and_calibration_find_a_classifier_s_scores(xy, objective):
    x, y = xy[0], np.where(xy[1] > 0, "up", "down")
    classifier = fb.Classifier(objective=objective, rounds=10)
    assert cross_val_score(classifier, x, y, cv=2, scoring="roc_auc", error_score="raise").min() > 0.9
    assert CalibratedClassifierCV(classifier, cv=2).fit(x, y).score(x, y) > 0.9


def test_class_weights_go_by_class():
    fitted = fb.Classifier(class_weights={"b": 3}).fit([[0]] * 4, list("abab"))
    assert_allclose(fitted.predict_proba([[0]]), [[0.25, 0.75]], atol=1e-5)


def test_a_classifier_keeps_its_link_under_an_objective_in_python(xy):
    def log_loss(at):
        chances = 1 / (1 + np.exp(-at.scores))
        return chances - at.labels, chances * (1 - chances)

    x, y = xy[0], xy[1] > 1
    own, usual = (fb.Classifier(objective=it, rounds=3).fit(x, y).predict_proba(x) for it in (log_loss, None))
    assert_allclose(own, usual, atol=1e-3)


def test_early_stopping_holds_out_rows_without_an_eval_set(xy):
    fitted = fb.Regressor(rounds=1000, learning_rate=0.5, early_stopping=3, holdout=0.25).fit(*xy)
    assert len(fitted.curves_["valid"]["rmse"]) == fitted.best_round_ + 3 < 1000
    assert fitted.model_.dump_tree(0, "json").splitlines()[1].endswith('"cover": 450.0},')
    labels = xy[0][:, :2] > 0
    assert fb.Classifier(rounds=20, early_stopping=3).fit(xy[0], labels).score(xy[0], labels) > 0.95


def test_a_regressor_continues_gives_quantiles_and_fits_lines(xy):
    x, y = xy
    first = fb.Regressor(rounds=3).fit(x, y).model_
    assert fb.Regressor(rounds=2).fit(x, y, init_model=first).model_.to_bytes() == trained(x, y, 5).to_bytes()
    bounds = fb.Regressor(objective="quantile", levels=np.array([0.1, 0.9])).fit(x, y).predict(x)
    assert_allclose((y[:, None] < bounds).mean(axis=0), [0.1, 0.9], atol=0.05)
    line = fb.Regressor(booster="linear", learning_rate=1, l2=0).fit(x, 2 * x[:, 0])
    assert line.predict([[50, 0, 0, 0]]) == pytest.approx(100) and not hasattr(line, "feature_importances_")
    own = fb.Regressor(objective=lambda at: (at.scores - at.labels, 1), rounds=1, **FIT_MEANS)
    assert_allclose(own.fit([[0], [1]], [[1, 2], [3, 4]]).predict([[1]]), [[3, 4]], atol=1e-6)


def test_a_search_tunes_a_pipeline(xy):
    pipeline = make_pipeline(StandardScaler(), fb.Regressor(threads=1))
    search = GridSearchCV(pipeline, {"regressor__rounds": np.array([1, 50])}, cv=2).fit(*xy)
    assert search.best_params_ == {"regressor__rounds": 50} and search.best_score_ > 0.9


@pytest.fixture
def queries(xy):
    return xy[0], np.digitize(xy[1], [0, 2, 4]), np.arange(600) // 20


def test_a_ranker_takes_queries_in_any_form(queries):
    x, y, ids = queries
    ranker = fb.Ranker(rounds=20, rank_gain="linear").fit(x, y, ids, eval_set=(x, y, ids))
    expected = ndcg_score(y.reshape(30, 20), ranker.predict(x).reshape(30, 20), k=10)
    assert ranker.score(x, y, ids) == pytest.approx(expected) == ranker.curves_["valid"]["ndcg@10"][-1]
    assert expected > 0.95
    dealt = np.arange(600).reshape(30, 20).T.ravel()
    by_text = sklearn.clone(ranker).fit(x[dealt], y[dealt], [f"query {it:02}" for it in ids[dealt]])
    by_size = sklearn.clone(ranker).fit(x, y, query_sizes=[20] * 30)
    assert by_text.model_.to_bytes() == by_size.model_.to_bytes() == ranker.model_.to_bytes()
    with pytest.raises(fb.ArgumentError, match="needs `query_ids`"):
        ranker.fit(x, y)


def test_a_ranker_is_cross_validated_with_routed_query_ids(queries):
    x, y, ids = queries
    with sklearn.config_context(enable_metadata_routing=True):
        ranker = fb.Ranker(rounds=20).set_fit_request(query_ids=True).set_score_request(query_ids=True)
        assert cross_val_score(ranker, x, y, cv=GroupKFold(2), params={"query_ids": ids, "groups": ids}).min() > 0.9


def test_a_ranker_learns_position_bias(rng):
    x, positions = rng.random((4000, 1)), np.tile([3, 1, 0, 2], 1000)
    clicks = rng.random(4000) < x[:, 0] / (1 + positions)
    ranker = fb.Ranker(debias="additive", max_leaves=4).fit(x, clicks, np.arange(4000) // 4, positions=positions)
    assert np.all(np.diff(ranker.model_.position_bias()["offset"]) < 0)
