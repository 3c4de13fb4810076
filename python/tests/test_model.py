"""Scoring, explaining, combining and storing models."""

import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import trained

import ferroboost as fb


@pytest.fixture
def model(xy):
    return trained(*xy, 6)


@pytest.fixture
def of_classes(xy):
    return trained(xy[0], np.digitize(xy[1], [-1, 1]), 4, objective="softmax")


def test_predictions_are_the_link_of_the_raw_scores(xy, of_classes):
    x = xy[0]
    raised = np.exp(of_classes.predict(x, raw=True))
    assert_allclose(of_classes.predict(x), raised / raised.sum(axis=1, keepdims=True))
    assert_array_equal(of_classes.predict_row(x[7]), of_classes.predict(x)[7])
    assert of_classes.predict(x[:0]).shape == (0, 3)
    with pytest.raises(fb.ArgumentError, match="3 columns, but the model was trained on 4"):
        of_classes.predict(x[:, :3])


def test_leaves_are_those_of_the_dumped_trees(xy, model):
    x, leaves = xy[0], model.predict_leaves(xy[0])
    values = [{it["id"]: it.get("value") for it in json.loads(model.dump_tree(n, "json"))["nodes"]} for n in range(6)]
    sums = [sum(of_tree[leaf] for of_tree, leaf in zip(values, row, strict=True)) for row in leaves]
    assert_allclose(model.predict(x), model.predict(x, rounds=0) + sums)
    assert_array_equal(model.predict_leaves(x, first_round=2, rounds=3), leaves[:, 2:5])


def test_shap_values_add_up(xy, model, of_classes):
    x = xy[0]
    assert (model.shap(x).shape, of_classes.shap(x).shape) == ((600, 5), (600, 3, 5))
    for each in (model, of_classes):
        assert_allclose(each.shap(x, rounds=3).sum(axis=-1), each.predict(x, raw=True, rounds=3), atol=1e-9)
        assert_allclose(each.shap_interactions(x).sum(axis=-1), each.shap(x), atol=1e-9)
    assert model.importance().argmax() == 0
    assert model.importance("count").sum() == model.summary()["leaves"] - model.trees


def test_models_slice_and_merge(xy, model):
    x = xy[0]
    assert_array_equal(model[2:5].predict(x), model.predict(x, first_round=2, rounds=3))
    assert_array_equal(model[np.arange(6) >= 4].predict(x), model[4:].predict(x))
    assert_array_equal(model[:-2].append(model[[4, 5]]).predict(x), model.predict(x))
    assert_allclose(fb.Model.blend([model, model[:1]]).predict(x), (model.predict(x) + model.predict(x, rounds=1)) / 2)


@pytest.mark.parametrize("format", ["native", "xgboost-json", "xgboost-ubjson", "lightgbm"])
def test_formats_go_out_and_come_back(xy, of_classes, tmp_path, format):
    x = xy[0].astype(np.float32)
    of_classes.save(path := tmp_path / "modèle", format)
    assert path.read_bytes() == of_classes.to_bytes(format)
    loaded = pickle.loads(pickle.dumps(fb.Model.load(path)))
    assert loaded.summary()["origin"] == format.split("-")[0].replace("native", "ferroboost")
    assert_allclose(loaded.predict(x), of_classes.predict(x), rtol=1e-5)


def test_bad_files_are_errors(model, tmp_path):
    with pytest.raises(FileNotFoundError, match="absent.ferro"):
        fb.Model.load(tmp_path / "absent.ferro")
    with pytest.raises(fb.FormatError):
        fb.Model.from_bytes(model.to_bytes()[:-1])
    model.save(path := tmp_path / "kept")
    with pytest.raises(ValueError, match="pmml"):
        model.save(path, "pmml")
    assert path.read_bytes() == model.to_bytes()
