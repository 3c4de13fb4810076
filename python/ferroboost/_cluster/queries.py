"""Query ids that are not whole numbers from 0, numbered on all the workers as one machine numbers them."""

import io
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._group import Group
from ..errors import DataError


def shared_numbering(group: Group, own: Iterable[Any]) -> Callable[[NDArray[Any]], NDArray[Any]]:
    """Gives each id its place among the distinct ids of all the workers. `own` has an array for each piece."""
    stored = io.BytesIO()
    np.save(stored, np.unique(np.concatenate([np.unique(_typed(ids)) for ids in own])), allow_pickle=False)
    distinct = np.unique(np.concatenate([np.load(io.BytesIO(part)) for part in group.gather(stored.getvalue())]))
    return lambda ids: np.searchsorted(distinct, _typed(ids))


def _typed(ids: NDArray[Any]) -> NDArray[Any]:
    """Objects could be sent only as pickles, which the link is not trusted with."""
    typed = np.array(ids.tolist()) if ids.dtype == object else ids
    if typed.dtype == object:
        raise DataError(f"on a cluster, query ids are numbers or text, not {type(ids[0]).__name__}")
    return typed
