"""Which columns of a distributed data frame are features, and which are labels or the like."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeAlias, TypedDict

import numpy as np
from numpy.typing import NDArray

from .._batches import Batch
from .._frames import is_pandas
from .._params import Params
from .._spelling import listed
from ..errors import ArgumentError

Piece: TypeAlias = Any
"""Neighbouring rows, as a data frame of pandas or a table of Arrow."""

# A validation set need not have these.
_OPTIONAL = ("weights", "positions")


class Roles(TypedDict, total=False):
    """The columns that hold the fields of a `Dataset`, and its features: by default, all the others."""

    features: Sequence[str]
    label_bounds: tuple[str, str]
    weights: str
    base_scores: str | Sequence[str]
    query_ids: str
    positions: str


class RolesAndParams(Roles, Params, total=False):
    pass


@dataclass(frozen=True)
class Columns:
    """Those of one set."""

    features: list[str]
    fields: dict[str, list[str]]

    @classmethod
    def chosen(cls, present: Sequence[str], roles: Mapping[str, Any]) -> Self:
        fields = {role: listed(names) for role, names in roles.items() if names is not None}
        taken = {name for names in fields.values() for name in names}
        features = fields.pop("features") if "features" in fields else [it for it in present if it not in taken]
        if "labels" not in fields and "label_bounds" not in fields:
            raise ArgumentError("give the name of the column of `labels`")
        for role, count in {"label_bounds": 2, "weights": 1, "query_ids": 1, "positions": 1}.items():
            if role in fields and len(fields[role]) != count:
                raise ArgumentError(f"`{role}` names {len(fields[role])} columns; it needs {count}")
        return cls(features, fields)._checked(present, "the data")

    def of_validation_set(self, present: Sequence[str], name: str) -> Self:
        kept = {role: names for role, names in self.fields.items() if role not in _OPTIONAL or names[0] in present}
        return type(self)(self.features, kept)._checked(present, f"the set {name!r}")

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.features, *(name for names in self.fields.values() for name in names)]))

    def query_ids(self, piece: Piece) -> NDArray[Any] | None:
        return _values(piece, self.fields["query_ids"]) if "query_ids" in self.fields else None

    def batch(self, piece: Piece, number_queries: Callable[[NDArray[Any]], NDArray[Any]]) -> Batch:
        fields: dict[str, Any] = {role: _values(piece, names) for role, names in self.fields.items()}
        if "query_ids" in fields:
            fields["query_ids"] = number_queries(fields["query_ids"])
        if "label_bounds" in fields:
            fields["label_bounds"] = tuple(fields["label_bounds"].T)
        return Batch(piece[self.features] if is_pandas(piece) else piece.select(self.features), **fields)

    def _checked(self, present: Sequence[str], noun: str) -> Self:
        known = set(present)
        for name in self.names:
            if name not in known:
                raise ArgumentError(f"{noun} has no column {name!r}; its columns are {list(present)}")
        return self


def _values(piece: Piece, names: list[str]) -> NDArray[Any]:
    columns = [np.asarray(piece[name]) for name in names]
    return columns[0] if len(columns) == 1 else np.column_stack(columns)
