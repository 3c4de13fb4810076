"""Importance and summaries beside the stock libraries', and dumps as a JSON parser and Graphviz read them."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from ferro import UNSUPPORTED, Error, size
from forests import (
    AWKWARD_NAMES,
    edge_rows,
    forest,
    grades,
    lightgbm_model,
    random_tree,
    split,
    table,
    tree,
    xgboost_model,
)

X, Y = table()
DOT = shutil.which("dot") or shutil.which("dot", path=Path(sys.executable).parent)


def importance(model, kind):
    return model.filled("importance", kind.encode(), dtype=np.float64)


def text(model, function, *arguments):
    return model.filled(function, *arguments).tobytes().removesuffix(b"\0").decode()


def dump(model, style, index=0):
    return text(model, "dump_tree", size(index), style.encode())


@pytest.mark.parametrize(
    ("y", "params"),
    [
        (Y > 0, {"objective": "binary:logistic", "categorical": True}),
        (grades(Y), {"objective": "multi:softprob", "num_class": 3, "num_parallel_tree": 2}),
        (Y, {"tree_method": "exact", "gamma": 8}),
        (Y, {"booster": "dart", "rate_drop": 0.5}),
        (np.c_[Y, Y * Y], {"multi_strategy": "multi_output_tree"}),
    ],
)
def test_importance_is_xgboosts(y, params):
    booster, model = xgboost_model(X, y, **params)
    kinds = {
        "gain": "total_gain",
        "cover": "total_cover",
        "count": "weight",
        "mean_gain": "gain",
        "mean_cover": "cover",
    }
    for ours, theirs in kinds.items():
        scores = booster.get_score(importance_type=theirs)
        np.testing.assert_allclose(importance(model, ours), [scores.get(f"f{at}", 0) for at in range(5)], rtol=1e-5)


@pytest.mark.parametrize("params", [{"categorical": True}, {"linear_tree": True}, {"objective": "multiclass"}])
def test_importance_is_lightgbms(params):
    booster, model = lightgbm_model(X, grades(Y), num_class=3 if "objective" in params else 1, **params)
    np.testing.assert_array_equal(importance(model, "count"), booster.feature_importance("split"))
    np.testing.assert_allclose(importance(model, "gain"), booster.feature_importance("gain"), rtol=1e-5)
    nodes = booster.trees_to_dataframe()
    rows = [nodes["count"][nodes.split_feature == name].sum() for name in booster.feature_name()]
    np.testing.assert_array_equal(importance(model, "cover"), rows)

    summary = json.loads(text(model, "summary"))
    assert (summary["origin"], summary["rounds"], summary["trees"]) == ("lightgbm", 6, booster.num_trees())
    assert summary["leaves"] == nodes.split_feature.isna().sum()
    assert summary["greatest_depth"] == nodes.node_depth.max() - 1
    assert summary["categorical_features"] == [0] * ("categorical" in params)
    assert summary["leaf_kind"] == ("linear" if "linear_tree" in params else "constant")


def test_a_linear_model_has_no_importance():
    with pytest.raises(Error, match="only coefficients") as refusal:
        importance(xgboost_model(X, Y, booster="gblinear")[1], "gain")
    assert refusal.value.status == UNSUPPORTED


def walk(nodes, row):
    """The leaf that `row` reaches and what it adds, from the JSON alone."""
    node = nodes[0]
    while "rule" in node:
        value, rule = row[node["feature"]], node["rule"]
        value = {"truncated": np.trunc, "floored_f32": np.floor}.get(node["reading"], np.float64)(value)
        if np.isnan(value) or node["reading"] == "zero_as_missing" and abs(value) <= np.float32(1e-35):
            left = node["missing"] == "left"
        elif "codes" in node:
            left = (value in node["codes"]) == (rule == "in")
        else:
            left = value <= float(node["threshold"]) if rule == "<=" else value < np.float32(node["threshold"])
        node = nodes[node["left" if left else "right"]]
    terms = [term["coefficient"] * row[term["feature"]] for term in node.get("terms", [])]
    if "constant" in node and not np.isnan(terms).any():
        return node["id"], [sum(terms, node["constant"])]
    return node["id"], node.get("values") or [node["value"]]


@pytest.mark.parametrize("leaves", [{}, {"outputs": 3}, {"linear": True}])
def test_the_json_says_all_that_scoring_needs(leaves):
    rng = np.random.default_rng(1)
    for _ in range(10):
        model = forest([[random_tree(rng, 3, 12, **leaves)]], 3, [0] * leaves.get("outputs", 1))
        x = edge_rows(rng, 300, 3).astype(np.float64)
        x = x[~np.isinf(x).any(axis=1)] if "linear" in leaves else x
        nodes = json.loads(dump(model, "json"), parse_constant=pytest.fail)["nodes"]
        ids, scores = zip(*(walk(nodes, row) for row in x), strict=True)
        np.testing.assert_array_equal(ids, model.leaves(x).ravel())
        np.testing.assert_allclose(scores, model.predict(x), rtol=1e-14)


def named(name):
    root = split(0, "in", [0, 1], False, [1, 2])
    return forest([[tree({0: root}, [0, 1, 2])]], 1, names=[name], categories={0: [name]})


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_names_stay_text_in_json(name):
    root = json.loads(dump(named(name), "json"))["nodes"][0]
    assert (root["name"], root["categories"]) == (name, [name, None])


@pytest.mark.skipif(not DOT, reason="Graphviz's dot is not installed")
@pytest.mark.parametrize(
    "name", [*AWKWARD_NAMES, '"]; x -> y; //', "\uffff\x1b", "&\\" * 10_000], ids=lambda name: name[:9].encode()
)
def test_graphviz_draws_names_as_the_outline_spells_them(name):
    model = named(name)
    drawn = subprocess.run([DOT, "-Tsvg"], input=dump(model, "dot").encode(), capture_output=True, check=True)
    assert b"label" not in drawn.stderr
    nodes = ElementTree.fromstring(drawn.stdout).findall(".//{*}g[@class='node']")
    lines = [line.text for line in nodes[0].findall("{*}text")]
    assert len(nodes) == 3
    assert dump(model, "text").split("\n")[1] == f"{lines[0]}: {''.join(lines[1:-1])} ({lines[-1]})"
