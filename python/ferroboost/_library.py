"""Calling the library. Arguments are checked against the header, the GIL is released, and a status is raised."""

import ctypes
import operator
import os
import re
import sys
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NoReturn, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _border, errors
from ._header import CONSTANTS, FUNCTIONS, NUMBERS, Declared, named_type, parameters_in, prototype

FilePath: TypeAlias = str | os.PathLike[str]

_FILE = {"darwin": "libferroboost.dylib", "win32": "ferroboost.dll"}.get(sys.platform, "libferroboost.so")
_LIBRARY = ctypes.CDLL(str(Path(__file__).with_name(_FILE)))

_EXCEPTIONS: dict[int, type[Exception]] = {
    CONSTANTS[f"ERROR_{name}"]: exception
    for name, exception in {
        "ARGUMENT": errors.ArgumentError,
        "PARAMETER": errors.ParameterError,
        "DATA": errors.DataError,
        "VALUE": errors.DataError,
        "FORMAT": errors.FormatError,
        "UNSUPPORTED": errors.UnsupportedError,
        "SHAPE": errors.ShapeError,
        "PATTERN": errors.PatternError,
        "GRAPH": errors.GraphError,
        "STATE": errors.StateError,
        "GROUP": errors.GroupError,
        "TYPE": TypeError,
        "RESOURCES": MemoryError,
        "IO": OSError,
    }.items()
}


class Gate:
    """Lets one call at a time use a handle that changes. Other threads wait, and the call's callbacks are refused."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._is_busy = False

    def call(self, function: Callable[..., int], arguments: list[Any]) -> int:
        with self._lock:
            if self._is_busy:
                raise errors.StateError("a callback can't use the object that is calling it")
            try:
                self._is_busy = True
                return function(*arguments)
            finally:
                self._is_busy = False


class Handle:
    """Owns a C handle, and keeps alive all that the handle borrows."""

    __slots__ = ("_free", "address", "borrowed", "gate", "kind")

    def __init__(self, kind: str, address: int) -> None:
        self._free = _destructor(kind)
        self.kind, self.address = kind, address
        self.borrowed: list[object] = []
        self.gate: Gate | None = None

    def __del__(self) -> None:
        # An interrupt may have cut __init__ short.
        if address := getattr(self, "address", None):
            self.address = 0
            self._free(address)

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a {self.kind} can't be copied or pickled")


class Function:
    """One C function. Calling it passes every argument; the methods supply those that receive the result."""

    def __init__(self, name: str) -> None:
        result, parameters = FUNCTIONS[name]
        self.raw = prototype(result, parameters)((name, _LIBRARY))
        self._parameters = parameters_in(parameters)
        self._converters = [_converter(parameter) for parameter in self._parameters]

    def __call__(self, *arguments: Any) -> None:
        converted = [convert(argument) for convert, argument in zip(self._converters, arguments, strict=True)]
        gate = arguments[0].gate if isinstance(arguments[0], Handle) else None
        if status := gate.call(self.raw, converted) if gate else self.raw(*converted):
            _raise(status)

    def ask(self, *arguments: Any) -> Any:
        """The number or the structure that goes to the last parameter."""
        base = self._parameters[-1].base
        out = (NUMBERS.get(base) or named_type(base))()
        self(*arguments, ctypes.byref(out))
        return out.value if base in NUMBERS else out

    def count(self, *arguments: Any) -> int:
        return int(self.ask(*arguments))

    def create(self, *arguments: Any) -> Handle:
        """The handle that goes to the last parameter."""
        out = ctypes.c_void_p()
        self(*arguments, ctypes.byref(out))
        return Handle(self._parameters[-1].base, out.value or 0)

    def create_several(self, count: int, *arguments: Any) -> list[Handle | None]:
        """The handles that go to (out, capacity)."""
        out = (ctypes.c_void_p * count)()
        self(*arguments, out, count)
        return [Handle(self._parameters[-2].base, address) if address else None for address in out]

    def collect(self, *arguments: Any, length: int | None = None) -> NDArray[Any]:
        """The elements that go to (out, capacity, needed). A known `length` saves a call."""
        if length is None:
            needed = ctypes.c_size_t()
            self(*arguments, None, 0, ctypes.byref(needed))
            length = needed.value
        out = np.empty(length, NUMBERS.get(self._parameters[-3].base, np.uint8))
        needed = ctypes.c_size_t()
        self(*arguments, out, length, ctypes.byref(needed))
        return out[: needed.value]

    def text(self, *arguments: Any) -> str:
        return self.collect(*arguments)[:-1].tobytes().decode()


class _Library:
    """The functions, each bound when it is first used."""

    def __getattr__(self, name: str) -> Function:
        if name not in FUNCTIONS:
            raise AttributeError(f"ferroboost.h does not declare {name}")
        function = self.__dict__[name] = Function(name)
        return function


lib = _Library()


def bytes_of(buffer: bytes | bytearray | memoryview) -> tuple[NDArray[np.uint8], int]:
    """The arguments (bytes, len)."""
    array = np.frombuffer(buffer, np.uint8)
    return array, array.size


def _raise(status: int) -> NoReturn:
    _border.raise_pending()
    exception, message = _EXCEPTIONS.get(status, errors.Error), lib.ferro_last_error.raw().decode()
    # With its number, OSError becomes FileNotFoundError and the like.
    if exception is OSError and (numbered := re.fullmatch(r"(.*) \(os error (\d+)\)(.*)", message, re.DOTALL)):
        raise OSError(int(numbered[2]), numbered[1] + numbered[3])
    raise exception(message)


@cache
def _destructor(kind: str) -> Callable[[int], None]:
    words = "_".join(re.findall("[A-Z][a-z]*", kind)).lower()
    destructor: Callable[[int], None] = getattr(lib, f"{words}_free").raw
    return destructor


def _converter(parameter: Declared) -> Callable[[Any], Any]:
    """What turns an argument into the value that ctypes passes for `parameter`."""
    name, base, pointers = parameter

    def whole(value: Any) -> int:
        number = operator.index(value)
        if ctype(number).value != number:
            raise errors.ArgumentError(f"`{name}` is {number}, which is out of range")
        return number

    def string(value: Any) -> Any:
        if isinstance(value, np.ndarray) and value.dtype == np.uint8:
            return ctypes.c_char_p(value.ctypes.data)
        if value is None:
            return None
        if not isinstance(text := os.fspath(value) if isinstance(value, os.PathLike) else value, str):
            raise TypeError(f"`{name}` must be text, not {type(value).__name__}")
        if "\0" in text:
            raise errors.ArgumentError(f"`{name}` holds a NUL character: {text!r}")
        return text.encode()

    def pointer(value: Any) -> Any:
        if isinstance(value, Handle):
            if value.kind != base:
                raise TypeError(f"`{name}` must be a {base}, not a {value.kind}")
            return value.address
        if isinstance(value, np.ndarray):
            if element is not None and not (
                value.dtype == element and value.flags.c_contiguous and value.flags.aligned
            ):
                raise TypeError(f"`{name}` must be a contiguous array of {element}")
            return value.ctypes.data
        return value

    def several(value: Any) -> Any:
        if not isinstance(value, list | tuple):
            return value
        each_type, each = (ctypes.c_char_p, string) if base == "char" else (ctypes.c_void_p, pointer)
        return (each_type * len(value))(*map(each, value))

    ctype, element = parameter.ctype, np.dtype(NUMBERS[base]) if base in NUMBERS else None
    if pointers:
        return several if pointers > 1 else string if base == "char" else pointer
    if base not in NUMBERS:
        return lambda callback: ctype() if callback is None else callback
    return float if base in ("float", "double") else whole
