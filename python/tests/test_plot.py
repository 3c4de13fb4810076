"""What the plots draw."""

import numpy as np
import pytest
from matplotlib import pyplot
from numpy.testing import assert_array_equal
from support import FIT_MEANS, split, trained

import ferroboost as fb

# As a formula, this would fail to draw.
PRICE = r"$price^^\in$"


@pytest.fixture(autouse=True)
def every_figure_draws():
    yield
    for number in pyplot.get_fignums():
        pyplot.figure(number).canvas.draw()
    pyplot.close("all")


@pytest.fixture
def frame(xy):
    return {"city": np.where(xy[0][:, 1] > 0, "north", "south"), PRICE: xy[0][:, 0], "noise": xy[0][:, 2]}


def test_curves_have_a_line_for_each_set(xy):
    curves = fb.Booster(*split(*xy), metrics=["rmse", "mae"], training_metrics=True).train(5).curves()
    ax = fb.plot.curves(curves, "mae")
    assert [text.get_text() for text in ax.get_legend().texts] == ["valid", "train"]
    assert_array_equal(ax.lines[1].get_xydata().T, [range(1, 6), curves["train"]["mae"]])
    folds = fb.CrossValidation(fb.Dataset(*xy), 2).train(3).curves()
    assert_array_equal(fb.plot.curves(folds).lines[0].get_ydata(), folds["valid"]["rmse"].mean)
    with pytest.raises(fb.ArgumentError, match="nothing was measured"):
        fb.plot.curves({})


def test_importance_and_shap_put_the_weightiest_feature_on_top(xy, frame):
    model = trained(frame, xy[1], 30)
    ax = fb.plot.importance(model, top=2)
    assert [bar.get_width() for bar in ax.patches] == list(model.importance()[:2])
    assert ax.get_yticklabels()[0].get_text() == "city"
    effects = model.shap(frame)[:, 1]
    assert_array_equal(fb.plot.shap_summary(model, frame).collections[-1].get_offsets()[:, 0], effects)
    assert_array_equal(
        fb.plot.shap_dependence(model, frame, PRICE).collections[0].get_offsets().T, [frame[PRICE], effects]
    )


def test_a_tree_shows_its_tests_and_leaves():
    model = trained(
        {"city": ["a", "a", "b", "b"], "size": [1, 2, 1, 1]}, [0, 2, 11, 11], 1, starting_score=[0], **FIT_MEANS
    )
    texts = sorted(text.get_text().split("\n")[0] for text in fb.plot.tree(model).texts)
    assert (
        texts[:3] == ["0", "11", "2"] and texts[3] in ("city in {a}", "city not in {b}") and texts[4] == "size <= 1.5"
    )
    assert len(fb.plot.tree(model, max_depth=1).texts) == 3


def test_position_bias_has_a_line_for_each_ratio(xy):
    data = fb.Dataset(xy[0], xy[1] > 1, query_sizes=[5] * 120)
    model = fb.Booster(data, objective="rank_ndcg", debias="pairwise").train(3).model()
    assert_array_equal(
        [line.get_ydata() for line in fb.plot.position_bias(model).lines], [*model.position_bias().values()]
    )
