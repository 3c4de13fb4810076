"""Modules, and graphs of them."""

import json
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _border
from .._arrays import floats, query_numbers, whole_numbers
from .._library import FilePath, Handle, bytes_of, lib
from .._model import Model
from ._function import Function, any_is_living, table_of, types_named
from ._values import Nested, flatten, rebuild, to_array, to_flags, to_matrix, to_value


class Module:
    """A node of a graph, from one of the functions of `ferroboost.graph`. Two are equal if they are the same node."""

    def __init__(self, handle: Handle) -> None:
        if not isinstance(handle, Handle):
            raise TypeError("a module comes from ferroboost.graph.linear, booster and the like")
        self._shared = handle

    @property
    def kind(self) -> str:
        """Such as "linear", "booster", a loss's objective or the name of a `Function`."""
        return lib.ferro_module_kind.text(self._shared)

    @property
    def name(self) -> str:
        """For messages, pictures and `Graph.find`."""
        return lib.ferro_module_name.text(self._shared)

    def named(self, name: str) -> Self:
        """Gives it a name, and returns it."""
        lib.ferro_module_set_name(self._own(), name)
        return self

    @property
    def is_frozen(self) -> bool:
        return bool(lib.ferro_module_is_frozen.ask(self._shared))

    def freeze(self, frozen: bool = True) -> Self:
        """Keeps training from its trees and parameters, and from those of the modules within it, and returns it."""
        lib.ferro_module_set_frozen(self._own(), frozen)
        return self

    def model(self) -> Model:
        """A booster's trees, as a model that predicts the node's output."""
        return Model(lib.ferro_module_model.create(self._shared))

    def parameters(self) -> list[NDArray[np.float64]]:
        """Copies: of a linear module's weights and bias, or of all that a graph's nodes have."""
        return [to_array(lib.ferro_module_parameter.create(self._shared, number)) for number in self._numbers()]

    def parameter_gradients(self) -> list[NDArray[np.float64]]:
        """What `backward` has added up since `zero_grad`."""
        return [
            to_array(lib.ferro_module_parameter_gradient.create(self._shared, number)) for number in self._numbers()
        ]

    def set_parameter(self, number: int, values: ArrayLike) -> None:
        lib.ferro_module_set_parameter(self._own(), number, to_matrix(values))

    def zero_grad(self) -> None:
        lib.ferro_module_zero_grad(self._own())

    def set_mask(self, mask: ArrayLike | None) -> None:
        """Tells a loss which rows count or, if it ranks, which queries, in the order of their ids.

        Here and in the next three, None removes what was set. A saved graph has none of the four.
        """
        self._set("mask", None if mask is None else to_flags(mask))

    def set_weights(self, weights: ArrayLike | None) -> None:
        self._set("weights", None if weights is None else floats(weights, "weights", np.float32))

    def set_query_ids(self, query_ids: ArrayLike | None) -> None:
        self._set("query_ids", None if query_ids is None else query_numbers(query_ids))

    def set_positions(self, positions: ArrayLike | None) -> None:
        self._set("positions", None if positions is None else whole_numbers(positions, "positions", np.uint32))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Module) and hash(self) == hash(other)

    def __hash__(self) -> int:
        return lib.ferro_module_id.count(self._shared)

    def __repr__(self) -> str:
        return f"<{self.kind} module {self.name!r}>" if self.name else f"<{self.kind} module>"

    def _own(self) -> Handle:
        """A call that changes a module needs a handle to itself. The engine locks what they share."""
        return lib.ferro_module_clone.create(self._shared)

    def _numbers(self) -> range:
        return range(lib.ferro_module_parameter_count.count(self._shared))

    def _set(self, field: str, values: NDArray[Any] | None) -> None:
        getattr(lib, f"ferro_module_set_{field}")(self._own(), values, 0 if values is None else len(values))


class Graph(Module):
    """Modules joined by edges, without cycles. It is a module itself, so graphs nest.

    `print(graph)` lists the nodes in the order that they run in. `threads` limits its threads; 0 is all the cores.
    """

    def __init__(self, *, threads: int = 0) -> None:
        self._shared = lib.ferro_graph_as_module.create(lib.ferro_graph_new.create())
        self.set_threads(threads)

    @classmethod
    def load(cls, path: FilePath, types: Iterable[type[Function]] = ()) -> Self:
        """Reads what `save` wrote. `types` has the class of each `Function` in it."""
        graph = cls.__new__(cls)
        graph._read(lib.ferro_graph_load, [path], types)
        return graph

    @classmethod
    def from_bytes(cls, stored: bytes | bytearray | memoryview, types: Iterable[type[Function]] = ()) -> Self:
        graph = cls.__new__(cls)
        graph._read(lib.ferro_graph_from_buffer, bytes_of(stored), types)
        return graph

    def save(self, path: FilePath) -> None:
        """Writes its nodes, edges, parameters and trees, atomically."""
        with _border.calling_back(any_is_living()):
            lib.ferro_graph_save(self._graph(), path)

    def to_bytes(self) -> bytes:
        with _border.calling_back(any_is_living()):
            return lib.ferro_graph_to_buffer.collect(self._graph()).tobytes()

    def add_edge(self, source: Module, target: Module, *more: Module) -> None:
        """Makes the output of `source` the next input of `target`, and so on along any `more`."""
        for pair in pairwise([handle_of(module) for module in (source, target, *more)]):
            lib.ferro_graph_add_edge(self._graph(), *pair)

    def set_input(self, nodes: Nested) -> None:
        """Says which nodes take the data: one, or lists and dicts of them."""
        lib.ferro_graph_set_input(self._graph(), *flatten(nodes, handle_of))

    def set_output(self, nodes: Nested) -> None:
        """Says which nodes give the result."""
        lib.ferro_graph_set_output(self._graph(), *flatten(nodes, handle_of))

    def set_threads(self, threads: int) -> None:
        lib.ferro_graph_set_threads(self._graph(), threads)

    def nodes(self) -> list[Module]:
        """In the order that they were added in."""
        graph = self._graph()
        return [
            _wrap(lib.ferro_graph_node.create(graph, node)) for node in range(lib.ferro_graph_node_count.count(graph))
        ]

    def order(self) -> list[Module]:
        """The nodes, in the order that they run in."""
        nodes = self.nodes()
        return [nodes[node] for node in lib.ferro_graph_order.collect(self._graph())]

    def find(self, name: str) -> Module:
        """The one module of that name, at any depth."""
        return _wrap(lib.ferro_graph_find.create(self._graph(), name))

    def forward(self, data: Nested) -> Nested:
        """Runs every node, and keeps the values for `backward`."""
        return self._run(lib.ferro_graph_forward, data, "input", "output")

    def backward(self, gradients: Nested) -> Nested:
        """From the outputs' gradients to the inputs', adding to those of the parameters. None is no gradient."""
        return self._run(lib.ferro_graph_backward, gradients, "output", "input")

    def predict(self, data: Nested, node: Module | None = None) -> Nested:
        """The outputs, or the value of one `node`. Data that they don't need, such as labels, may be left out."""
        if node is None:
            return self._run(lib.ferro_graph_predict, data, "input", "output")
        with _border.calling_back(any_is_living()):
            return to_value(lib.ferro_graph_predict_at.create(self._graph(), handle_of(node), *self._flatten(data)))

    def value_at(self, node: Module) -> Nested:
        """The output of `node` in the last `forward`."""
        return to_value(lib.ferro_graph_value_at.create(self._graph(), handle_of(node)))

    def gradient_at(self, node: Module) -> NDArray[np.float64]:
        """The gradient at the output of `node` in the last `backward`."""
        return to_array(lib.ferro_graph_gradient_at.create(self._graph(), handle_of(node)))

    def to_dot(self) -> str:
        """For Graphviz."""
        return lib.ferro_graph_to_dot.text(self._graph())

    def __str__(self) -> str:
        return lib.ferro_graph_print.text(self._graph()).rstrip("\n")

    def __getstate__(self) -> tuple[bytes, list[type[Function]]]:
        return self.to_bytes(), types_named(set(self._kinds()))

    def __setstate__(self, state: tuple[bytes, list[type[Function]]]) -> None:
        self._read(lib.ferro_graph_from_buffer, bytes_of(state[0]), state[1])

    def _graph(self) -> Handle:
        return lib.ferro_module_as_graph.create(self._shared)

    def _kinds(self) -> Iterator[str]:
        for node in self.nodes():
            yield from node._kinds() if isinstance(node, Graph) else [node.kind]

    def _read(self, read: Any, source: Iterable[Any], types: Iterable[type[Function]]) -> None:
        tables = [table_of(kind) for kind in types]
        with _border.calling_back(bool(tables)):
            self._shared = lib.ferro_graph_as_module.create(read.create(*source, tables, len(tables)))

    def _nesting(self, side: str) -> Any:
        return json.loads(getattr(lib, f"ferro_graph_{side}_nesting").text(self._graph()))

    def _flatten(self, data: Nested, side: str = "input") -> tuple[str, list[Handle], int]:
        return flatten(data, to_matrix, self._nesting(side))

    def _run(self, run: Any, data: Nested, given: str, wanted: str) -> Nested:
        graph, nesting = self._graph(), self._nesting(wanted)
        count = getattr(lib, f"ferro_graph_{wanted}_count").count(graph)
        with _border.calling_back(any_is_living()):
            return rebuild(nesting, run.create_several(count, graph, *self._flatten(data, given)))


def handle_of(module: Module) -> Handle:
    if not isinstance(module, Module):
        raise TypeError(f"a module is needed, not {type(module).__name__}")
    return module._shared


def _wrap(handle: Handle) -> Module:
    try:
        lib.ferro_module_as_graph.create(handle)
    except TypeError:
        return Module(handle)
    graph = Graph.__new__(Graph)
    graph._shared = handle
    return graph
