"""Plots, drawn with matplotlib. Each draws on `ax`, or on a new figure, and returns the axes."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._cross_validation import FoldCurve
from ._header import CONSTANTS
from ._inputs import Data, Features, stored_values
from ._library import lib
from ._model import Importance, Model
from .errors import ArgumentError

try:
    from matplotlib import pyplot
    from matplotlib.axes import Axes
except ImportError as cause:
    raise ImportError('ferroboost.plot needs matplotlib: pip install "ferroboost[plot]"') from cause

__all__ = ["curves", "importance", "position_bias", "shap_dependence", "shap_summary", "tree"]


def curves(measured: Mapping[str, Mapping[str, Any]], metric: str | None = None, *, ax: Axes | None = None) -> Axes:
    """One metric, by default the first, round by round on each set: from `curves()` or an estimator's `curves_`."""
    known = list(dict.fromkeys(name for of_set in measured.values() for name in of_set))
    if not known:
        raise ArgumentError("nothing was measured: train with a validation set, or with training_metrics=True")
    if (metric := metric or known[0]) not in known:
        raise ArgumentError(f"{metric!r} was not measured, only {known}")
    ax, lines = _axes(ax), {}
    for name, curve in ((name, of_set[metric]) for name, of_set in measured.items() if metric in of_set):
        values = curve.mean if isinstance(curve, FoldCurve) else curve
        rounds = np.arange(1, len(values) + 1)
        (lines[name],) = ax.plot(rounds, values)
        if isinstance(curve, FoldCurve):
            ax.fill_between(
                rounds, values - curve.spread, values + curve.spread, color=lines[name].get_color(), alpha=0.2
            )
    ax.legend(list(lines.values()), [_literal(name) for name in lines])
    ax.set(xlabel="round", ylabel=_literal(metric))
    return ax


def importance(model: Model, kind: Importance = "gain", *, top: int = 20, ax: Axes | None = None) -> Axes:
    """A bar for each of the `top` features."""
    values, ax = model.importance(kind), _axes(ax)
    shown = _label_lines(ax, model, values, top)
    ax.barh(range(len(shown)), values[shown])
    ax.set_xlabel(kind.replace("_", " "))
    return ax


def shap_summary(model: Model, x: Data, *, output: int = 0, top: int = 20, ax: Axes | None = None) -> Axes:
    """A line for each of the `top` features, with a dot for each row's SHAP value, coloured by the feature's value."""
    (values, effects), ax = _explained(model, x, output), _axes(ax)
    categorical, jitter = model.summary()["categorical_features"], np.random.default_rng(0)
    colours = pyplot.get_cmap("coolwarm").with_extremes(bad="grey")
    for line, feature in enumerate(_label_lines(ax, model, np.abs(effects).mean(axis=0), top)):
        shades = np.full(len(values), np.nan) if feature in categorical else _ranks(values[:, feature])
        heights = line + jitter.uniform(-0.3, 0.3, len(values))
        ax.scatter(effects[:, feature], heights, s=6, linewidths=0, color=colours(shades), rasterized=True)
    bar = ax.figure.colorbar(pyplot.cm.ScalarMappable(cmap=colours), ax=ax, label="value (grey: missing or a category)")
    bar.set_ticks([0, 1], labels=["low", "high"])
    ax.axvline(0, color="black", linewidth=0.5)
    ax.set_xlabel("SHAP value")
    return ax


def shap_dependence(model: Model, x: Data, feature: int | str, *, output: int = 0, ax: Axes | None = None) -> Axes:
    """A dot for each row: one feature's value, or a category's code, against its SHAP value."""
    names = _feature_names(model)
    if feature not in (names if isinstance(feature, str) else range(len(names))):
        raise ArgumentError(f"the model has no feature {feature!r}")
    column = names.index(feature) if isinstance(feature, str) else feature
    (values, effects), ax = _explained(model, x, output), _axes(ax)
    ax.scatter(values[:, column], effects[:, column], s=6, linewidths=0, rasterized=True)
    ax.set(xlabel=_literal(names[column]), ylabel="SHAP value")
    return ax


def position_bias(model: Model, *, ax: Axes | None = None) -> Axes:
    """What a debiased ranker has learnt of each position."""
    if not (learnt := model.position_bias()):
        raise ArgumentError("the model was not trained with `debias`")
    ax = _axes(ax)
    for kind, values in learnt.items():
        ax.plot(values, marker="o", label=kind)
    ax.legend()
    ax.set_xlabel("position")
    return ax


def tree(model: Model, index: int = 0, *, max_depth: int = 4, ax: Axes | None = None) -> Axes:
    """The top of one tree, with its root on the left. Rows that pass a test take the upper branch."""
    nodes, names = json.loads(model.dump_tree(index, "json"))["nodes"], _feature_names(model)
    depths, ends, stack = {0: 0}, [], [0]
    # Parents come before their children, and the ends from top to bottom.
    order = []
    while stack:
        order.append(at := stack.pop())
        if "left" in nodes[at] and depths[at] < max_depth:
            stack += [nodes[at]["right"], nodes[at]["left"]]
            depths |= dict.fromkeys(stack[-2:], depths[at] + 1)
        else:
            ends.append(at)
    ax = _axes(ax, figsize=(2 * max(depths.values()) + 2, 0.4 * len(ends) + 1))
    heights = {at: -float(line) for line, at in enumerate(ends)}
    for at in reversed(order):
        node, is_end = nodes[at], at in heights
        if not is_end:
            children = node["left"], node["right"]
            heights[at] = (heights[children[0]] + heights[children[1]]) / 2
            for child in children:
                ax.plot(
                    [depths[at], depths[at], depths[child]], [heights[at], heights[child], heights[child]], color="grey"
                )
        text = _test(node, names) + (" …" if is_end else "") if "left" in node else _leaf(node)
        box = {"boxstyle": "round", "facecolor": "white" if "left" in node else "aliceblue", "edgecolor": "grey"}
        ax.text(depths[at], heights[at], _literal(text), ha="center", va="center", fontsize=7, bbox=box)
    ax.set(xlim=(-0.5, max(depths.values()) + 0.5), ylim=(0.5 - len(ends), 0.5))
    ax.set_axis_off()
    return ax


def _test(node: dict[str, Any], names: list[str]) -> str:
    if "codes" in node:
        listed = [str(it) for it in node.get("categories", node["codes"])]
        against = "{" + ", ".join(listed[:3] + ["…"] * (len(listed) > 3)) + "}"
    else:
        against = f"{float(node['threshold']):.6g}"
    return f"{names[node['feature']]} {node['rule']} {against}" + ("\nor missing" if node["missing"] == "left" else "")


def _leaf(node: dict[str, Any]) -> str:
    values = [f"{float(it):.4g}" for it in node.get("values") or [node["value"]]]
    return ", ".join(values[:3] + ["…"] * (len(values) > 3)) + (" (linear)" if node.get("terms") else "")


def _axes(ax: Axes | None, **figure: Any) -> Axes:
    return ax or pyplot.figure(layout="constrained", **figure).add_subplot()


def _literal(text: str) -> str:
    """matplotlib reads what lies between dollar signs as a formula."""
    return text.replace("$", r"\$")


def _feature_names(model: Model) -> list[str]:
    return list(model.feature_names or (f"feature {feature}" for feature in range(model.features)))


def _label_lines(ax: Axes, model: Model, weights: NDArray[np.float64], top: int) -> NDArray[np.intp]:
    """The `top` features from the bottom up, with the weightiest last."""
    shown, names = np.argsort(-weights, kind="stable")[:top][::-1], _feature_names(model)
    ax.set_yticks(range(len(shown)), [_literal(names[feature]) for feature in shown])
    return shown


def _explained(model: Model, x: Data, output: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The values as the model reads them, and their SHAP values, both rows by features."""
    if output not in range(model.outputs):
        raise ArgumentError(f"there is no output {output}: the model has {model.outputs}")
    matrix = model._matrix(x)
    effects = model.shap(Features(matrix)).reshape(-1, model.outputs, model.features + 1)[:, output, :-1]
    dense = lib.ferro_matrix_convert.create(matrix, CONSTANTS["DENSE"], None)
    return stored_values(dense, np.dtype(np.float64)).reshape(effects.shape), effects


def _ranks(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """From 0 to 1, so that outliers don't take all the colour. NaN stays."""
    present = np.sort(values[~np.isnan(values)])
    middles = (np.searchsorted(present, values, "left") + np.searchsorted(present, values, "right")) / 2
    return np.where(np.isnan(values), np.nan, middles / max(len(present), 1))
