"""The Arrow C data interface: taking other libraries' arrays, and showing NumPy's as Arrow's."""

import ctypes
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._library import Handle, lib

_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)

# The library never releases an array that it is shown, but one without this callback counts as released.
_RELEASE = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: None)

_FORMATS = {np.dtype(dtype): format for dtype, format in zip("bBhHiIqQfd", "cCsSiIlLfg", strict=True)}


def _structure(fields: str) -> Any:
    """Those that are marked with * are pointers."""
    typed = [(name.lstrip("*"), ctypes.c_void_p if "*" in name else ctypes.c_int64) for name in fields.split()]
    return type("Arrow", (ctypes.Structure,), {"_fields_": typed})


_Schema = _structure("*format *name *metadata flags n_children *children *dictionary *release *private_data")
_Array = _structure(
    "length null_count offset n_buffers n_children *buffers *children *dictionary *release *private_data"
)


def is_exporter(x: object) -> bool:
    return hasattr(x, "__arrow_c_stream__") or hasattr(x, "__arrow_c_array__")


def add_exported(frame: Handle, exporter: Any) -> None:
    """Adds the columns of an object with Arrow's PyCapsule interface."""
    if hasattr(exporter, "__arrow_c_stream__"):
        stream = exporter.__arrow_c_stream__()
        lib.ferro_frame_add_arrow_stream(frame, _capsule_pointer(stream, b"arrow_array_stream"))
    else:
        schema, array = exporter.__arrow_c_array__()
        lib.ferro_frame_add_arrow(
            frame, _capsule_pointer(schema, b"arrow_schema"), _capsule_pointer(array, b"arrow_array")
        )
        frame.borrowed.append(array)


@dataclass
class Column:
    """An Arrow array in NumPy's memory."""

    format: str
    length: int
    buffers: list[NDArray[Any]]
    """Those after the bitmap of nulls."""
    missing: NDArray[np.bool_] | None = None
    dictionary: "Column | None" = None

    @classmethod
    def of_numbers(cls, values: NDArray[Any], missing: NDArray[np.bool_] | None = None) -> "Column":
        if values.dtype == np.bool_:
            return cls("b", len(values), [np.packbits(values, bitorder="little")], missing)
        dtype = values.dtype if values.dtype in _FORMATS else np.dtype(np.float64)
        return cls(_FORMATS[dtype], len(values), [np.ascontiguousarray(values, dtype)], missing)

    @classmethod
    def of_times(cls, values: NDArray[Any]) -> "Column":
        unit, _ = np.datetime_data(values.dtype)
        unit = unit if unit in ("ms", "us", "ns") else "s"
        ticks = np.ascontiguousarray(values, f"{values.dtype.kind}8[{unit}]")
        format = f"ts{unit[0]}:" if values.dtype.kind == "M" else f"tD{unit[0]}"
        return cls(format, len(values), [ticks.view(np.int64)], np.isnat(values))

    @classmethod
    def of_texts(cls, texts: list[str]) -> "Column":
        encoded = [text.encode() for text in texts]
        offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
        return cls("U", len(texts), [offsets, np.frombuffer(b"".join(encoded), np.uint8)])

    @classmethod
    def of_codes(cls, codes: NDArray[Any], dictionary: "Column") -> "Column":
        """A negative code is missing."""
        return cls(_FORMATS[codes.dtype], len(codes), [np.ascontiguousarray(codes)], codes < 0, dictionary)

    def add_to(self, frame: Handle, name: str) -> None:
        lib.ferro_frame_add_arrow(frame, *self._export(name, frame.borrowed))

    def _export(self, name: str, keep: list[object]) -> tuple[int, int]:
        """The addresses of its schema and its array, which last as long as `keep`."""

        def address(memory: Any) -> int:
            keep.append(memory)
            return int(memory.ctypes.data) if isinstance(memory, np.ndarray) else ctypes.addressof(memory)

        schema, array = _Schema(), _Array(length=self.length, n_buffers=1 + len(self.buffers))
        schema.format, schema.name = (address(ctypes.create_string_buffer(it.encode())) for it in (self.format, name))
        schema.release = array.release = ctypes.cast(_RELEASE, ctypes.c_void_p)
        present = None
        if self.missing is not None and self.missing.any():
            array.null_count, present = -1, address(np.packbits(~self.missing, bitorder="little"))
        array.buffers = address((ctypes.c_void_p * array.n_buffers)(present, *map(address, self.buffers)))
        if self.dictionary is not None:
            schema.dictionary, array.dictionary = self.dictionary._export("", keep)
        return address(schema), address(array)
