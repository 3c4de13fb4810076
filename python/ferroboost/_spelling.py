"""From keywords to the engine's `key=value` text, which the engine checks."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from numbers import Integral, Real
from typing import Any

import numpy as np

from ._params import COLUMN_LISTS
from .errors import ParameterError


def spell(params: Mapping[str, Any], feature_names: Callable[[], Sequence[str] | None] = lambda: None) -> str:
    """None is `auto`, and columns may go by the `feature_names`. Any value may be in the engine's own spelling."""

    @cache
    def numbers() -> dict[str, int]:
        return {name: number for number, name in enumerate(feature_names() or ())}

    def column(key: str, given: Any) -> str:
        if not isinstance(given, str):
            return _plain(given)
        if given not in numbers():
            reason = "no column has that name" if numbers() else "the columns have no names"
            raise ParameterError(f"`{key}` lists {given!r}, but {reason}")
        return str(numbers()[given])

    def spelled(key: str, value: Any) -> str:
        if isinstance(value, str) and not (key in COLUMN_LISTS and value in numbers()):
            return value
        if key in COLUMN_LISTS:
            return ",".join(column(key, each) for each in listed(value))
        if key == "interactions":
            return ",".join("+".join(column(key, each) for each in listed(group)) for group in listed(value))
        if isinstance(value, Mapping):
            return ",".join(f"{column(key, each)}:{'/'.join(map(_plain, listed(it)))}" for each, it in value.items())
        return ",".join(map(_plain, listed(value)))

    pairs = [f"{key}={spelled(key, value)}" for key, value in params.items() if key != "cache_dir"]
    for pair in pairs:
        if len(pair.split()) > 1:
            raise ParameterError(f"{pair!r} holds a space; give several values as a list")
    if "cache_dir" in params:
        pairs.append('cache_dir="{}"'.format(os.fspath(params["cache_dir"] or "").replace('"', '""')))
    return " ".join(pairs)


def unspell(text: str) -> dict[str, str]:
    """Each key's value, out of any quotes."""
    pairs = re.findall(r'(\w+)=(?:"((?:[^"]|"")*)"|(\S*))', text)
    return {key: quoted.replace('""', '"') or plain for key, quoted, plain in pairs}


def listed(value: Any) -> list[Any]:
    """The elements of a collection, or else the one value."""
    is_one = isinstance(value, str) or not isinstance(value, Iterable) or getattr(value, "ndim", 1) == 0
    return [value] if is_one else list(value)


def _plain(value: Any) -> str:
    if value is None:
        return "auto"
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, Real) and not isinstance(value, Integral):
        return repr(float(value)).removesuffix(".0")
    return str(value)
