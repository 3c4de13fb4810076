"""The module graph against NumPy, finite differences and ordinary training."""

import gc
import os
import pickle
import signal
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from support import run_python, trained

import ferroboost as fb
from ferroboost import graph as fg


class Scale(fg.Function):
    """Its input times a constant and a parameter."""

    def __init__(self, factor=1.0):
        self.factor = factor

    def forward(self, call):
        return call.inputs[0] * self.factor * call.parameters[0]

    def backward(self, call, gradient):
        return [gradient * self.factor * call.parameters[0], [[self.factor * (gradient * call.inputs[0]).sum()]]]

    def abs_forward(self, call, reaches):
        return reaches[0] * abs(self.factor * call.parameters[0])

    def abs_backward(self, call, curvature):
        return [curvature * abs(self.factor * call.parameters[0])]


def chain(*modules):
    graph = fg.Graph()
    graph.add_edge(*modules)
    graph.set_input(modules[0])
    graph.set_output(modules[-1])
    return graph


def supervised(*modules, loss=None):
    """The chain, with a loss on its output. It takes x and y."""
    graph, labels, loss = fg.Graph(), fg.input(), loss or fg.loss()
    graph.add_edge(*modules, loss)
    graph.add_edge(labels, loss)
    graph.set_input({"x": modules[0], "y": labels})
    graph.set_output(modules[-1])
    return graph


def test_data_and_results_are_nested_like_the_nodes():
    a, b, c, joined, graph = fg.input(), fg.activation("relu"), fg.input(), fg.concat().named("joined"), fg.Graph()
    for source in (c, b, a, c):
        graph.add_edge(source, joined)
    graph.set_input({"pair": [a, b], "one": c})
    graph.set_output([joined, {"again": b}])
    wide, named = graph.forward({"one": [5, 6], "pair": ([1, 2], np.array([[-3], [4]]))})
    assert wide.tolist() == [[5, 0, 1, 5], [6, 4, 2, 6]] and named["again"].tolist() == [[0], [4]]
    gradients = graph.backward([np.ones((2, 4)), None])
    assert gradients["one"].tolist() == [[2], [2]] and gradients["pair"][1].tolist() == [[0], [1]]
    assert_array_equal(graph.value_at(joined), wide)
    assert_array_equal(graph.gradient_at(b), [[1], [1]])
    assert graph.nodes() == [c, joined, b, a] and graph.order() == [c, b, a, graph.find("joined")]
    assert str(graph).splitlines()[1] == "#2 -> relu" and "joined" in graph.to_dot()
    with pytest.raises(fb.ShapeError, match="pair"):
        graph.forward({"one": [5], "pair": [[1]]})


def test_each_mistake_has_its_kind_of_error():
    a, b = fg.activation("tanh"), fg.activation("exp")
    graph = chain(a, b)
    with pytest.raises(fb.StateError):
        graph.backward([1])
    with pytest.raises(TypeError):
        a.set_mask([True])
    with pytest.raises(TypeError, match="a module is needed"):
        graph.add_edge(a, Scale())
    with pytest.raises(fb.DataError, match="not the numbers of rows"):
        fg.loss().set_mask([0, 2])
    with pytest.raises(fb.FormatError):
        fg.Graph.from_bytes(graph.to_bytes()[:-1])
    graph.add_edge(b, b)
    with pytest.raises(fb.GraphError):
        graph.forward([1])


def test_forward_matches_numpy_and_backward_finite_differences(rng):
    weights, bias, x, s = rng.normal(size=(3, 2)), rng.normal(size=2), rng.normal(size=(4, 3)), rng.random((4, 4))
    inner = chain(fg.linear(weights, bias), fg.activation("tanh"), fg.custom(Scale(2), [1.5]))
    edges, rows, spread, picked, graph = fg.input(), fg.input(), fg.propagate(1, 0.25), fg.gather(), fg.Graph()
    graph.add_edge(inner, spread, picked)
    graph.add_edge(edges, spread)
    graph.add_edge(rows, picked)
    graph.set_input([inner, edges, rows])
    graph.set_output(picked)
    others = [sp.csr_array(s), [3, 0, 3]]
    hidden = 3 * np.tanh(x @ weights + bias)
    assert_allclose(graph.forward([x, *others]), (0.75 * s @ hidden + 0.25 * hidden)[[3, 0, 3]])
    assert_allclose(graph.predict([x, None, None], inner), hidden)
    of_x, *of_others = graph.backward(np.ones((3, 2)))
    assert of_others == [None, None] and isinstance(graph.nodes()[0], fg.Graph)

    def slope(values, total):
        steps = 1e-6 * np.eye(values.size).reshape(-1, *values.shape)
        return np.reshape([(total(values + step) - total(values - step)) / 2e-6 for step in steps], values.shape)

    assert_allclose(of_x, slope(x, lambda it: graph.predict([it, *others]).sum()), atol=1e-6)
    for number, (values, gradient) in enumerate(zip(graph.parameters(), graph.parameter_gradients(), strict=True)):
        total = lambda it, n=number: graph.set_parameter(n, it) or graph.predict([x, *others]).sum()
        assert_allclose(gradient, slope(values, total), atol=1e-6)
        graph.set_parameter(number, values)
    graph.zero_grad()
    assert [it.any() for it in graph.parameter_gradients()] == [False] * 3


def test_a_booster_under_a_loss_trains_as_it_does_alone(xy):
    x, y = xy[0], xy[1] > 0
    booster = fg.booster(max_leaves=5)
    graph = supervised(booster, loss=fg.loss(objective="logistic"))
    fg.Trainer(graph, {"x": x, "y": y}).train(5)
    alone = trained(x, y, objective="logistic", max_leaves=5, starting_score=[0])
    assert_array_equal(graph.predict({"x": x})[:, 0], alone.predict(x, raw=True))
    assert_array_equal(booster.model().predict(x), alone.predict(x, raw=True))
    assert_allclose(chain(fg.booster(alone).freeze(), fg.activation("sigmoid")).predict(x)[:, 0], alone.predict(x))


def test_derivatives_reach_a_masked_row_through_its_neighbour():
    booster, edges, spread, loss = fg.booster(), fg.input(), fg.propagate(), fg.loss()
    graph, labels = fg.Graph(), fg.input()
    graph.add_edge(booster, spread, loss)
    graph.add_edge(edges, spread)
    graph.add_edge(labels, loss)
    graph.set_input([booster, edges, labels])
    graph.set_output(spread)
    loss.set_mask([True, True, False])
    path = fb.sparse.from_coo([0, 1, 1, 2], [1, 0, 2, 1]).normalise(add_identity=True)
    gradients, hessians = fg.Trainer(graph, [[0, 1, 2], path, [2, 3, np.nan]]).derivatives(booster)
    assert_allclose([gradients[:, 0], hessians[:, 0]], [[-2, -2, -1], [5 / 6, 5 / 6, 1 / 3]], rtol=1e-6)


def test_stopping_early_rolls_back_to_the_best_round(xy):
    (x, y), loss, seen = xy, fg.loss(metrics=["mae"]), []
    graph, held = supervised(fg.booster(learning_rate=0.5), loss=loss), np.arange(600) % 3 == 0
    loss.set_mask(~held)
    trainer = fg.Trainer(graph, {"x": x, "y": y}, {"held": (loss, held)}, early_stopping=3)
    curve = trainer.train(500, [lambda it: seen.append(it.rounds)]).curves()["held"]["mae"]
    assert trainer.stop_reason == "early_stopping" and trainer.rounds == trainer.best_round == curve.argmin() + 1
    assert np.abs(graph.predict({"x": x})[:, 0] - y)[held].mean() == pytest.approx(curve.min()) and seen[:2] == [1, 2]


def test_a_ranking_loss_takes_queries_weights_and_positions(xy):
    x, y = xy[0], xy[1] > 1
    fields = {"query_ids": np.arange(600) % 50, "weights": np.arange(600) % 3 + 1, "positions": np.arange(600) % 7}
    loss = fg.loss(objective="rank_ndcg", debias="pairwise")
    for name, values in fields.items():
        getattr(loss, f"set_{name}")(values)
    graph = supervised(fg.booster(), loss=loss)
    fg.Trainer(graph, {"x": x, "y": y}).train(3)
    assert_array_equal(
        graph.predict({"x": x})[:, 0], trained(x, y, 3, objective="rank_ndcg", debias="pairwise", **fields).predict(x)
    )


def test_a_booster_trains_through_a_function_as_through_the_built_in_module(xy):
    data, graphs = {"x": xy[0], "y": xy[1]}, []
    for double in (fg.custom(Scale(-2), [1]), fg.linear([[-2]])):
        graphs.append(supervised(fg.booster(), double.freeze()))
        fg.Trainer(graphs[-1], data).train(5)
    assert_array_equal(graphs[0].predict(data), graphs[1].predict(data))
    assert np.corrcoef(graphs[0].predict(data)[:, 0], xy[1])[0, 1] > 0.9


def test_a_function_s_parameter_is_trained_saved_and_pickled(tmp_path):
    x = np.linspace(-1, 1, 20)
    graph = supervised(fg.input(), chain(fg.input(), fg.custom(Scale(2), [0]).named("scale")))
    fg.Trainer(graph, {"x": x, "y": 6 * x}, optimizer="sgd", parameter_rate=0.5).train(50)
    assert_allclose(graph.find("scale").parameters(), [[[3]]])
    graph.save(tmp_path / "graph")
    for copy in (fg.Graph.load(tmp_path / "graph", [Scale]), pickle.loads(pickle.dumps(graph))):
        assert copy.find("scale") != graph.find("scale") and copy.find("scale").kind == "Scale"
        assert_array_equal(copy.predict({"x": x}), graph.predict({"x": x}))
    with pytest.raises(fb.Error, match="Scale"):
        fg.Graph.load(tmp_path / "graph")


def test_adam_s_first_step_is_the_rate():
    graph = supervised(fg.linear([[0.0]]))
    adam = {"optimizer": "adam", "adam_beta1": 0.5, "adam_beta2": 0.9, "adam_epsilon": 1e-12}
    fg.Trainer(graph, {"x": [1, 2], "y": [3, 6]}, parameter_rate=0.25, **adam).train(1)
    assert_allclose(graph.parameters(), [[[0.25]], [[0.25]]])


class Faulty(fg.Function):
    def __init__(self, forward=lambda call: call.inputs[0], backward=lambda gradient: [gradient]):
        self._forward, self._backward = forward, backward

    def forward(self, call):
        return self._forward(call)

    def backward(self, call, gradient):
        return self._backward(gradient)


def test_a_function_s_faults_come_out_of_the_call():
    graph_of = lambda **parts: chain(fg.input(), fg.custom(Faulty(**parts)))
    with pytest.raises(ZeroDivisionError):
        graph_of(forward=lambda call: 1 / 0).forward([1, 2])
    with pytest.raises(fb.ShapeError, match=r"Faulty.forward gave the shape \(2,\) in place of \(2, 1\)"):
        graph_of(forward=lambda call: [1, 2]).forward([1, 2])
    graph = graph_of(backward=lambda gradient: gradient)
    graph.forward([1])
    with pytest.raises(fb.ShapeError, match="Faulty.backward must give a list of 1"):
        graph.backward([1])
    with pytest.raises(TypeError, match="not JSON serializable"):
        graph.to_bytes()
    with pytest.raises(fb.GraphError, match="Faulty"):
        fg.Trainer(supervised(fg.booster(), fg.custom(Faulty())), {"x": [1, 2], "y": [1, 2]})


def test_a_function_may_use_its_own_graph_and_threads_may_share_it():
    graph = chain(fg.input(), fg.custom(Faulty(lambda call: call.inputs[0] * len(graph.nodes()))))
    with ThreadPoolExecutor(4) as pool:
        assert [it.item() for it in pool.map(graph.predict, range(50))] == list(range(0, 100, 2))
    assert graph.forward(3).item() == 6


def test_a_function_lives_as_long_as_its_module():
    function = Scale(3)
    graph, watcher = chain(fg.input(), fg.custom(function, [1])), weakref.ref(function)
    del function
    gc.collect()
    assert graph.predict([2]).item() == 6
    del graph
    gc.collect()
    assert watcher() is None


def test_the_interpreter_exits_quietly_with_functions_alive():
    run_python("""
        from ferroboost import graph as fg
        class Same(fg.Function):
            forward = backward = None
        kept = fg.kept = [fg.custom(Same()) for _ in range(3)]
        kept.append(kept)
    """)


def test_ctrl_c_interrupts_training_through_a_function(xy, capfd):
    data = {"x": xy[0], "y": xy[1]}
    graphs = [supervised(fg.booster(), fg.custom(Scale(), [1])) for _ in range(2)]
    trainer = fg.Trainer(graphs[0], data, time_limit=20)
    for _ in range(10):
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.01, os.kill, (os.getpid(), signal.SIGINT)).start()
            trainer.train(10**9)
            time.sleep(1)
    fg.Trainer(graphs[1], data).train(trainer.rounds)
    assert_array_equal(graphs[0].predict(data), graphs[1].predict(data))
    assert capfd.readouterr().err == ""


def test_a_frame_is_not_taken_by_position():
    graph, frame = chain(fg.input(), fg.activation("relu")), pd.DataFrame({"a": [1, -2], "b": [3, 4]})
    with pytest.raises(TypeError, match="to_numpy"):
        graph.predict(frame)
    for column in (frame["a"], frame[["a"]]):
        assert graph.predict(column).tolist() == [[1], [0]]
