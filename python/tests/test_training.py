"""Datasets, boosters and cross-validation."""

import copy
import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import ndcg_score, roc_auc_score
from support import FIT_MEANS, split, trained

import ferroboost as fb


def squared_error(at):
    weights = 1 if at.weights is None else at.weights
    return weights * (at.scores - at.labels), weights


def worst_error(at):
    return np.abs(at.scores - at.labels).max()


WORST = fb.Metric("worst", worst_error)


def test_fields_come_back_and_replacing_them_leaves_the_original():
    fields = {"weights": [1, 2, 3], "base_scores": [[1, 2]] * 3, "query_ids": [2**63, 1, 2**63], "positions": [0, 0, 1]}
    fields["query_ids"] = np.array(fields["query_ids"], np.uint64)
    data = fb.Dataset([[1], [2], [3]], [[0, 1], [1, 0], [1, 1]], **fields)
    for name, values in fields.items():
        assert_array_equal(getattr(data, name), values)
    other = data.replace(labels=[4, 5, 6], query_ids=["b", "a", "b"], query_weights=[7, 9])
    assert [it.tolist() for it in (other.labels, other.query_ids, other.weights)] == [[4, 5, 6], [1, 0, 1], [9, 7, 9]]
    assert data.labels.shape == (3, 2) and fb.Dataset([[1]]).labels is None
    assert data.subset([2, 2, 0]).weights.tolist() == [3, 3, 1]
    assert data.subset([False, True, True]).weights.tolist() == [2, 3]


@pytest.mark.parametrize(
    ("keywords", "error", "words"),
    [
        ({"labels": [1, np.nan]}, fb.DataError, "label of row 1"),
        ({"labels": [1, 1e300]}, fb.DataError, "label of row 1"),
        ({"labels": [1, 2, 3, 4]}, fb.ShapeError, "4 rows, but the data has 2"),
        ({"weights": [1, -1]}, fb.DataError, "weight of row 1"),
        ({"positions": [0, -1]}, fb.DataError, "element 1 of `positions` is -1"),
        ({"query_sizes": [0.5, 1.5]}, fb.DataError, "element 0 of `query_sizes` is 0.5"),
        ({"query_ids": ["a", None]}, fb.DataError, "query id of row 1 is missing"),
        ({"query_ids": [1, 1], "query_sizes": [2]}, fb.ArgumentError, "not both"),
        ({"max_bin": 3}, fb.ParameterError, "`max_bin`; the nearest name is `max_bins`"),
        ({"max_bins": 1}, fb.ParameterError, "whole number from 2 to"),
        ({"missing": "nan l2=5"}, fb.ParameterError, "holds a space"),
    ],
)
def test_bad_fields_and_parameters_are_named(keywords, error, words):
    with pytest.raises(error, match=words):
        fb.Dataset([[1], [2]], **keywords)


def test_a_dataset_is_the_same_from_batches_a_file_or_a_pickle(xy, tmp_path):
    x, y = xy
    data = fb.Dataset(x, y, max_bins=20, learning_rate=0.5)
    batches = fb.Dataset.from_batches(lambda: [x[:100], sp.csr_array(x[100:])], x.shape, max_bins=20)
    data.save(tmp_path / "data")
    referred = fb.Dataset.from_batches(lambda: [x], x.shape, reference=data.to_reference())
    copies = [fb.Dataset.load(tmp_path / "data"), batches.replace(labels=y), referred.replace(labels=y)]
    assert {it.fingerprint for it in copies} == {data.fingerprint} != {fb.Dataset(x, y).fingerprint}
    assert fb.Booster(pickle.loads(pickle.dumps(data))).params["learning_rate"] == "0.5"


def test_metrics_agree_with_scikit_learn(rng):
    labels, scores = rng.integers(0, 2, 40), rng.random(40)
    data = fb.Dataset(np.zeros((40, 1)), labels, query_sizes=[20, 20])
    assert data.evaluate("auc", scores) == pytest.approx(roc_auc_score(labels, scores))
    assert data.evaluate("ndcg@5", scores) == pytest.approx(
        ndcg_score(labels.reshape(2, 20), scores.reshape(2, 20), k=5)
    )


def test_survival_bounds_train():
    data = fb.Dataset([[0], [1]] * 30, label_bounds=([2, 8] * 30, [2, 8] * 29 + [2, np.inf]))
    assert_allclose(fb.Booster(data, objective="aft").train(100).model().predict([[0], [1]]), [2, 8], rtol=0.1)


def test_early_stopping_keeps_the_best_round_of_the_curve(xy):
    x, y = xy
    train, valid = split(x, y)
    booster = fb.Booster(train, {"held": valid}, learning_rate=0.5, early_stopping=5, training_metrics=True).train(500)
    curves, model = booster.curves(), booster.model()
    assert list(curves) == ["held", "train"] and booster.stop_reason == "early_stopping"
    assert (
        model.rounds == booster.best_round == curves["held"]["rmse"].argmin() + 1 == booster.latest_model().rounds - 5
    )
    assert curves["held"]["rmse"].min() == pytest.approx(np.sqrt(np.mean((model.predict(x[400:]) - y[400:]) ** 2)))


def test_callbacks_see_each_round_and_may_change_stop_or_fail(xy):
    data, seen = fb.Dataset(*xy), []
    booster = fb.Booster(data)
    halve = lambda it: it.set_params(learning_rate=0.1 / 2**it.rounds)
    booster.train(10, [lambda it: it.rounds == 3, lambda it: seen.append(it.rounds), halve])
    assert seen == [1, 2, 3]
    assert_array_equal(booster.scores(), fb.Booster(data, learning_rates=[0.1, 0.05, 0.025]).train(3).scores())
    with pytest.raises(ZeroDivisionError):
        booster.train(10, [lambda it: 1 / (it.rounds - 5)])
    assert booster.rounds == 5


def test_the_log_has_each_metric(xy):
    lines = []
    booster = fb.Booster(*split(*xy), metrics=["mae", WORST]).train(5, [fb.callbacks.LogMetrics(2, lines.append)])
    mae, worst = (curve[3] for curve in booster.curves()["valid"].values())
    assert lines[1:] == [f"round 4  valid mae {mae:.6g}  valid worst {worst:.6g}"]


def test_an_objective_in_python_trains_as_the_built_in_one(xy, rng):
    x, y = xy
    data = fb.Dataset(x, y, weights=rng.uniform(0.5, 2, len(y)))
    expected = fb.Booster(data, starting_score=[0]).train(5).scores()
    assert_allclose(fb.Booster(data, objective=squared_error).train(5).scores(), expected, atol=1e-3)
    by_hand = fb.Booster(data, objective="custom")
    for _ in range(5):
        assert by_hand.train_on(data.weights * (by_hand.scores_to_correct() - data.labels), data.weights)
    assert_allclose(by_hand.scores(), expected, atol=1e-3)


def test_an_objective_has_several_outputs_and_may_keep_what_it_is_given():
    kept, labels = [], [[1, 10], [2, 20]]

    def objective(at):
        kept.append(at)
        return squared_error(at)

    data = fb.Dataset([[0], [1]], labels, query_ids=[7, 8])
    model = fb.Booster(data, objective=objective, outputs=2, **FIT_MEANS).train(2).model()
    del data
    assert_allclose(model.predict([[0], [1]]), labels, atol=1e-6)
    assert kept[0].scores.tolist() == [[0, 0], [0, 0]] and kept[0].data.query_ids.tolist() == [7, 8]


def test_a_metric_in_python_is_watched_when_it_is_listed_first(xy):
    rising = fb.Metric("rising", lambda at: at.scores.std())
    assert fb.Booster(*split(*xy), metrics=[rising, "rmse"], early_stopping=2).train(20).best_round == 1
    assert fb.Booster(*split(*xy), metrics=["rmse", rising], early_stopping=2).train(20).best_round == 20


@pytest.mark.parametrize("run", [lambda data, **it: fb.Booster(data, training_metrics=True, **it), fb.CrossValidation])
@pytest.mark.parametrize("role", ["objective", "metrics"])
def test_an_exception_comes_out_as_it_is_and_training_can_go_on(xy, run, role):
    failures = []

    def function(at):
        if failures:
            raise failures.pop()
        return squared_error(at) if role == "objective" else 1.0

    running = run(fb.Dataset(*xy), **{role: function if role == "objective" else fb.Metric("one", function)}).train(2)
    failures.append(failure := KeyError("mine"))
    with pytest.raises(KeyError) as raised:
        running.train(3)
    assert raised.value is failure and raised.traceback[-1].name == "function"
    assert (running.rounds, running.train(1).rounds) == (2, 3)


def test_a_faulty_objective_is_refused(xy):
    booster = fb.Booster(fb.Dataset(*xy))
    for objective, error, words in [
        (lambda at: (at.scores[:, None], 1), fb.ShapeError, r"gradients have the shape \(600, 1\)"),
        (lambda at: (at.scores * np.nan, 1), ValueError, "row 0"),
        (lambda at: booster.model(), fb.StateError, "can't use the object that is calling it"),
    ]:
        booster.set_objective(objective)
        with pytest.raises(error, match=words):
            booster.train(1)
    assert booster.rounds == 0


@pytest.mark.parametrize("own", [{}, {"objective": squared_error, "metrics": [WORST, "mae"]}])
def test_resuming_and_pickling_equal_never_stopping(xy, tmp_path, own):
    train, valid = split(*xy)
    start = lambda: fb.Booster(train, valid, subsample=0.5, dropout=0.2, threads=1, **own)
    whole, half = start().train(10), start().train(5, [fb.callbacks.SaveCheckpoint(tmp_path / "run", every=4)])
    assert fb.Checkpoint.load(tmp_path / "run").params["subsample"] == "0.5"
    resumed = [
        fb.Booster.resume(tmp_path / "run", train, valid, **own),
        pickle.loads(pickle.dumps(half)),
        copy.copy(half),
    ]
    assert [it.rounds for it in resumed] == [4, 5, 5] and resumed[1].params["threads"] == "1"
    for booster in resumed:
        assert booster.train(10 - booster.rounds).model().to_bytes() == whole.model().to_bytes()
        assert booster.best_round == whole.best_round
    whole.roll_back(5)
    assert whole.model().to_bytes() == half.model().to_bytes()


def test_continuing_equals_never_stopping(xy):
    x, y = xy
    model = trained(x, y, 3)
    more = fb.Booster(fb.Dataset(x, y, reference=model), model=model).train(2).model()
    assert more.to_bytes() == trained(x, y, 5).to_bytes()


def test_continuing_keeps_the_codes_of_categories_and_learns_new_ones():
    old, new = {"city": ["b", "c"], "size": [0, 0]}, {"size": [5, 5], "city": ["a", "c"]}
    model = trained(old, [1, 2], 1, **FIT_MEANS)
    train = fb.Dataset(new, [9, 2], reference=model)
    booster = fb.Booster(train, fb.Dataset(old, [1, 2], reference=train), model=model, **FIT_MEANS).train(1)
    assert [booster.model().category_code(0, name) for name in "abc"] == [2, 0, 1]
    assert_allclose(booster.model().predict(new), [9, 2], atol=1e-6)
    assert_array_equal(booster.scores("valid"), booster.model().predict(old))


@pytest.mark.parametrize("objective", ["squared_error", squared_error])
def test_refitting_moves_the_leaves_to_new_labels(objective):
    model = trained([[0], [1]], [0, 4], 1, **FIT_MEANS)
    refitted = model.refit(fb.Dataset([[0], [1]], [10, 0], reference=model), decay=0, objective=objective, **FIT_MEANS)
    assert_allclose(refitted.predict([[0], [1]]), [10, 0], atol=1e-6)


def test_cross_validation_is_a_booster_for_each_fold(xy):
    data = fb.Dataset(*xy)
    folds = data.folds(3, seed=4)
    run = fb.CrossValidation(data, 3, seed=4, metrics=["mae", WORST]).train(4)
    alone = [
        fb.Booster(data.subset(folds != fold), data.subset(folds == fold), seed=4, metrics=WORST).train(4)
        for fold in range(3)
    ]
    values = [booster.curves()["valid"]["worst"] for booster in alone]
    curve = run.curves()["valid"]["worst"]
    assert_allclose([curve.mean, curve.spread], [np.mean(values, axis=0), np.std(values, axis=0)])
    assert [model.to_bytes() for model in run.models()] == [booster.model().to_bytes() for booster in alone]
    stopped = fb.CrossValidation(data, folds, learning_rate=0.5, early_stopping=3).train(500)
    assert stopped.best_round == stopped.curves()["valid"]["rmse"].mean.argmin() + 1 == stopped.rounds - 3
