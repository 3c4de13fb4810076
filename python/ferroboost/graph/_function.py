"""Modules that are written in Python."""

import ctypes
import itertools
import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _border
from .._arrays import array_at, real_numbers, whole_numbers
from .._header import named_type
from ..errors import ShapeError

Array = NDArray[np.float64]


@dataclass(frozen=True, eq=False, kw_only=True)
class Call:
    """What a function is applied to. The arrays are rows by columns, and are copies."""

    inputs: list[Array]
    """In the order of the edges."""
    parameters: list[Array]
    output: Array
    """What `forward` gave. It is empty until then."""


class Function(ABC):
    """A type of module of your own: define `forward` and `backward`, and give an instance to `custom`.

    To train a booster through it, also define `abs_forward` and `abs_backward`, which apply the magnitudes |J| of the
    Jacobian. Its methods run on the thread that called the graph, and their exceptions come out of that call.
    """

    name: ClassVar[str] = ""
    """In messages, pictures and saved graphs. By default, the class's."""
    min_inputs: ClassVar[int] = 1
    max_inputs: ClassVar[int] = 1
    constant_inputs: ClassVar[Sequence[int]] = ()
    """Those of the first 64 that get no gradient, such as indices."""

    def output_shape(self, call: Call) -> tuple[int, int]:
        """By default, that of the first input."""
        rows, cols = call.inputs[0].shape
        return rows, cols

    @abstractmethod
    def forward(self, call: Call) -> ArrayLike: ...

    @abstractmethod
    def backward(self, call: Call, gradient: Array) -> Sequence[ArrayLike | None]:
        """From the output's gradient, that of each input and then of each parameter. None is 0."""

    def abs_forward(self, call: Call, reaches: list[Array]) -> ArrayLike:
        """The sum over the inputs of |J| times the input's reach."""
        raise NotImplementedError(f"{type(self).__name__} has abs_backward, but no abs_forward")

    def abs_backward(self, call: Call, curvature: Array) -> Sequence[ArrayLike | None]:
        """For each input, |J| transposed times `curvature`."""
        raise NotImplementedError(f"{type(self).__name__} has abs_forward, but no abs_backward")

    def save(self) -> bytes:
        """Its state, apart from its parameters. By default, its attributes as JSON."""
        return json.dumps(vars(self)).encode()

    @classmethod
    def load(cls, saved: bytes) -> Self:
        function = cls.__new__(cls)
        vars(function).update(json.loads(saved))
        return function


# The engine owns each function, by the key that is its user data, until it destroys the module.
_living: dict[int, Function] = {}
_keys = itertools.count(1)

# The FerroModuleType of each class that has been used.
_tables: dict[type[Function], Any] = {}


def any_is_living() -> bool:
    return bool(_living)


def hand_over(function: Function) -> int:
    """The user data for `function`."""
    _living[key := next(_keys)] = function
    return key


def type_name(kind: type[Function]) -> str:
    return vars(kind).get("name") or kind.__name__


def types_named(names: set[str]) -> list[type[Function]]:
    """The types of the living functions that have these names."""
    living = {type_name(type(function)): type(function) for function in list(_living.values())}
    return [kind for name, kind in living.items() if name in names]


def table_of(kind: type[Function]) -> int:
    """The address of a FerroModuleType."""
    if not (isinstance(kind, type) and issubclass(kind, Function)):
        raise TypeError(f"{kind!r} is not a subclass of ferroboost.graph.Function")
    return ctypes.addressof(_tables.get(kind) or _tables.setdefault(kind, _make_table(kind)))


def _make_table(kind: type[Function]) -> Any:
    structure = named_type("FerroModuleType")
    prototypes, table = dict(structure._fields_), structure(ctypes.sizeof(structure), type_name(kind).encode())
    limits = whole_numbers([kind.min_inputs, kind.max_inputs], "min_inputs and max_inputs", np.uintp)
    table.min_inputs, table.max_inputs = limits.tolist()
    table.constant_inputs = sum(1 << number for number in set(kind.constant_inputs))
    callbacks: dict[str, Any] = {"output_shape": _output_shape, "forward": _forward, "backward": _backward}
    callbacks |= {"save": _save, "load": partial(_load, kind)}
    if kind.abs_forward is not Function.abs_forward or kind.abs_backward is not Function.abs_backward:
        callbacks |= {"abs_forward": _abs_forward, "abs_backward": _abs_backward}
    for name, function in callbacks.items():
        setattr(table, name, _border.callback(prototypes[name], function))
    table.destroy = prototypes["destroy"](_living.pop)
    # Modules call it until the last is destroyed, which may be while the interpreter clears this file's names.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(table))
    return table


class _Place(NamedTuple):
    """An array of the engine's. Unlike a view, it is harmless in a traceback that outlasts the callback."""

    address: int | None
    shape: tuple[int, ...]

    def read(self) -> Array:
        return array_at(self.address, "float64", self.shape).copy()


def _places(address: int | None, count: int) -> list[_Place]:
    arrays = (named_type("FerroArray") * count).from_address(address) if address and count else []
    return [_Place(it.values, (it.rows, it.cols)) for it in arrays]


def _read(address: int, *, has_output: bool = True) -> tuple[Call, _Place]:
    """The call, and the place of its output."""
    raw = named_type("FerroModuleCall").from_address(address)
    output = _Place(raw.output.values, (raw.output.rows, raw.output.cols))
    inputs = [place.read() for place in _places(raw.inputs, raw.input_count)]
    parameters = [place.read() for place in _places(raw.parameters, raw.parameter_count)]
    given = output.read() if has_output else np.empty((0, 0))
    return Call(inputs=inputs, parameters=parameters, output=given), output


def _write(key: int, method: str, results: Sequence[ArrayLike | None], places: list[_Place]) -> None:
    source = f"{type(_living[key]).__name__}.{method}"
    if not isinstance(results, list | tuple) or len(results) != len(places):
        raise ShapeError(f"{source} must give a list of {len(places)} arrays")
    for result, (address, shape) in zip(results, places, strict=True):
        if result is not None and address:
            array = real_numbers(result, source)
            if array.shape != shape:
                raise ShapeError(f"{source} gave the shape {array.shape} in place of {shape}")
            array_at(address, "float64", shape)[...] = array


def _output_shape(key: int, address: int, out: int) -> None:
    shape = _living[key].output_shape(_read(address, has_output=False)[0])
    array_at(out, np.uintp, (2,))[...] = whole_numbers(shape, "shape", np.uintp).reshape(2)


def _forward(key: int, address: int) -> None:
    call, output = _read(address, has_output=False)
    _write(key, "forward", [np.asarray(_living[key].forward(call))], [output])


def _backward(key: int, address: int, gradient: int, of_inputs: int, of_parameters: int) -> None:
    call, output = _read(address)
    places = _places(of_inputs, len(call.inputs)) + _places(of_parameters, len(call.parameters))
    _write(key, "backward", _living[key].backward(call, _Place(gradient, output.shape).read()), places)


def _abs_forward(key: int, address: int, of_inputs: int, out: int) -> None:
    call, output = _read(address)
    pairs = zip(_places(of_inputs, len(call.inputs)), call.inputs, strict=True)
    reach = _living[key].abs_forward(call, [it.read() if it.address else np.zeros_like(like) for it, like in pairs])
    _write(key, "abs_forward", [np.asarray(reach)], [_Place(out, output.shape)])


def _abs_backward(key: int, address: int, curvature: int, of_inputs: int) -> None:
    call, output = _read(address)
    results = _living[key].abs_backward(call, _Place(curvature, output.shape).read())
    _write(key, "abs_backward", results, _places(of_inputs, len(call.inputs)))


def _save(key: int, out: int | None, capacity: int, needed: int) -> None:
    saved = bytes(_living[key].save())
    ctypes.c_size_t.from_address(needed).value = len(saved)
    if out and len(saved) <= capacity:
        ctypes.memmove(out, saved, len(saved))


def _load(kind: type[Function], _: None, saved: int, length: int, out: int) -> None:
    ctypes.c_void_p.from_address(out).value = hand_over(kind.load(array_at(saved, np.uint8, (length,)).tobytes()))
