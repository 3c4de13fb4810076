"""The declarations of ferroboost.h as ctypes, read from the header that came with the library."""

import ctypes
import re
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

NUMBERS: dict[str, Any] = {
    "int": ctypes.c_int,
    "float": ctypes.c_float,
    "double": ctypes.c_double,
    "size_t": ctypes.c_size_t,
    "ptrdiff_t": ctypes.c_ssize_t,
    **{f"{sign}int{bits}_t": getattr(ctypes, f"c_{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)},
}

_CODE = re.sub(r"//.*", "", Path(__file__).with_name("ferroboost.h").read_text(encoding="utf-8"))
CONSTANTS = {name: int(value) for name, value in re.findall(r"^#define FERRO_(\w+) (\d+)$", _CODE, re.MULTILINE)}
TRAINING_SET = ctypes.c_size_t(-1).value
FUNCTIONS: dict[str, tuple[str, str]] = {
    name: (result, parameters)
    for result, name, parameters in re.findall(r"^([\w *]+?)\b(ferro_\w+)\(([^;]*)\);", _CODE, re.MULTILINE)
}


class Declared(NamedTuple):
    """A parameter or a field: `const double *values` is ("values", "double", 1)."""

    name: str
    base: str
    pointers: int

    @classmethod
    def of(cls, text: str) -> "Declared":
        base, *name = (word for word in re.findall(r"\w+", text) if word not in ("const", "struct"))
        return cls("".join(name), base, text.count("*"))

    @property
    def ctype(self) -> Any:
        """Every pointer but a string is an address."""
        if self.pointers:
            return ctypes.c_char_p if (self.base, self.pointers) == ("char", 1) else ctypes.c_void_p
        return None if self.base == "void" else NUMBERS.get(self.base) or named_type(self.base)


def parameters_in(text: str) -> list[Declared]:
    return [] if text == "void" else [Declared.of(part) for part in text.split(",")]


def prototype(result: str, parameters: str) -> Any:
    return ctypes.CFUNCTYPE(Declared.of(result).ctype, *(it.ctype for it in parameters_in(parameters)))


@cache
def named_type(name: str) -> Any:
    """The structure or the callback that the header calls `name`."""
    if callback := re.search(rf"^typedef ([\w *]+)\(\*{name}\)\(([^;]*)\);", _CODE, re.MULTILINE):
        return prototype(*callback.groups())
    if structure := re.search(rf"^typedef struct {name} \{{(.*?);\s*\}}", _CODE, re.MULTILINE | re.DOTALL):
        return type(name, (ctypes.Structure,), {"_fields_": [_field(text) for text in structure[1].split(";")]})
    raise LookupError(f"ferroboost.h does not define {name}")


def _field(text: str) -> tuple[str, Any]:
    if callback := re.fullmatch(r"(.*)\(\*(\w+)\)\((.*)\)", text, re.DOTALL):
        return callback[2], prototype(callback[1], callback[3])
    declared = Declared.of(text)
    return declared.name, declared.ctype
