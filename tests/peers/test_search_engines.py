"""Models for search engines, scored by evaluators that do what the engines' parsers and scorers do."""

import json

import numpy as np
import pytest
from ferro import Model
from forests import AWKWARD_NAMES, edge_rows, forest, grades, lightgbm_model, random_tree, table, xgboost_model

X, Y = table()
SLACK = np.float32(1e-6)


def elasticsearch(stored, columns):
    def walk(node):
        if "leaf" in node:
            assert node.keys() == {"nodeid", "leaf"}
            return np.float32(node["leaf"])
        assert node.keys() == {"nodeid", "depth", "split", "split_condition", "yes", "no", "missing", "children"}
        assert [child["nodeid"] for child in node["children"]] == [node["yes"], node["no"]]
        assert node["missing"] in (node["yes"], node["no"]) and node["yes"] != node["no"]
        values = columns[node["split"]]
        yes = np.where(np.isnan(values), node["missing"] == node["yes"], values < np.float32(node["split_condition"]))
        return np.where(yes, *map(walk, node["children"]))

    definition = json.loads(stored)
    total = sum(map(walk, definition.pop("splits")))
    assert definition in ({}, {"objective": "binary:logistic"})
    return 1 / (1 + np.exp(-total)) if definition else total


def solr(stored, columns):
    def walk(node):
        assert all(isinstance(node[key], str) for key in node.keys() - {"left", "right"})
        if "feature" not in node:
            assert node.keys() == {"value"}
            return np.float32(node["value"])
        assert node.keys() == {"feature", "threshold", "missing", "left", "right"}
        values = columns[node["feature"]]
        left = np.where(np.isnan(values), node["missing"] == "left", values <= np.float32(node["threshold"]) + SLACK)
        return np.where(left, walk(node["left"]), walk(node["right"]))

    model = json.loads(stored)
    assert model["class"] == "org.apache.solr.ltr.model.MultipleAdditiveTreesModel"
    assert model["features"] == [{"name": name} for name in columns] and model["params"]["isNullSameAsZero"] is False
    return sum(np.float32(tree["weight"]) * walk(tree["root"]) for tree in model["params"]["trees"])


def check(engine, model, x, expected=None, names=None):
    columns = dict(zip(names or [f"f{at}" for at in range(x.shape[1])], x.T, strict=True))
    expected = model.predict(x) if expected is None else expected
    scores = np.broadcast_to(engine(model.export(engine.__name__), columns), len(x))
    np.testing.assert_allclose(scores, expected.ravel(), rtol=1e-5, atol=1e-5)


engines = pytest.mark.parametrize("engine", [elasticsearch, solr])


@engines
@pytest.mark.parametrize("seed", range(20))
def test_every_rule_and_reading_is_exact_at_its_edges(engine, seed):
    rng = np.random.default_rng(seed)
    model = forest([[random_tree(rng, 2, leaves)] for leaves in (2, 1, 5, 8, 16)], 2)
    x = edge_rows(rng, 5000, 2)
    # The values that the manual says each engine can't tell from their neighbours.
    blurred = x == np.inf if engine is elasticsearch else (x != 0) & (abs(x) < 1e-12) | (-1 < x) & (x < -1 + 1e-6)
    check(engine, model, x[~blurred.any(axis=1)])


@engines
@pytest.mark.parametrize("categorical", [False, True])
@pytest.mark.parametrize(("train", "objective"), [(xgboost_model, "rank:ndcg"), (lightgbm_model, "lambdarank")])
def test_stock_rankers(engine, train, objective, categorical):
    _, model = train(X, grades(Y), categorical, rounds=30, objective=objective)
    check(engine, model, X)


@engines
def test_our_trainer(engine):
    check(engine, Model.train(X, Y, 30, AWKWARD_NAMES[:5], categorical=0), X, names=AWKWARD_NAMES[:5])


@engines
def test_zeros_that_are_missing(engine):
    check(engine, lightgbm_model(X, Y, rounds=30, zero_as_missing=True)[1], X)


@engines
@pytest.mark.parametrize(("link", "slope"), [("identity", 1), ("sigmoid", 1), ("scaled_sigmoid", 0.75), ("exp", 1)])
def test_averages_and_links(engine, link, slope):
    rng = np.random.default_rng(1)
    model = forest([[random_tree(rng, 5, 4, outputs=1)] for _ in range(3)], 5, link=link, averages=True)
    applied = engine is elasticsearch and link != "exp"
    check(engine, model, X, model.predict(X) if applied else model.predict(X, raw="true") * slope / 3)


@engines
def test_no_trees_and_awkward_names(engine):
    x = np.zeros((1, len(AWKWARD_NAMES)), np.float32)
    check(engine, forest([], x.size, names=AWKWARD_NAMES, averages=True), x, names=AWKWARD_NAMES)
