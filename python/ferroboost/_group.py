"""Workers that train one model together, over TCP."""

from collections.abc import Sequence
from types import TracebackType
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ._library import Handle, bytes_of, lib

DEFAULT_TIMEOUT = 600.0

_LENGTH_BYTES = 8


class Listener:
    """Where a worker waits for its neighbour: at "host:port", and nowhere else. Port 0 is any that is free."""

    def __init__(self, address: str) -> None:
        self._handle = lib.ferro_listener_new.create(address)

    @property
    def address(self) -> str:
        """With the port that it got."""
        return lib.ferro_listener_address.text(self._handle)


class Group:
    """One worker's end of a group. All must make the same calls on it, on its shards and on their boosters.

    Within `with group:`, an exception on one worker reaches the others as a `GroupError`.

    Args:
        listener: This worker's, which is not needed afterwards.
        rank: This worker's number, from 0.
        addresses: Those of all the workers' listeners, in order of rank.
        token: The job's secret, of 16 bytes or more, such as `secrets.token_hex()` gives. It is never sent.
        timeout: The most seconds for joining, and then for each wait for another worker.
    """

    def __init__(
        self, listener: Listener, rank: int, addresses: Sequence[str], token: str, *, timeout: float = DEFAULT_TIMEOUT
    ) -> None:
        listed = list(addresses)
        self._handle = lib.ferro_group_join.create(listener._handle, rank, listed, len(listed), token, timeout)

    @property
    def rank(self) -> int:
        return lib.ferro_group_rank.count(self._handle)

    @property
    def size(self) -> int:
        return lib.ferro_group_size.count(self._handle)

    def gather(self, own: bytes) -> list[bytes]:
        """Every worker's bytes, in order of rank."""
        lengths = self._joined(len(own).to_bytes(_LENGTH_BYTES, "little"), _LENGTH_BYTES * self.size)
        ends = lengths.view("<u8").cumsum().tolist()
        joined = self._joined(own, ends[-1])
        return [joined[start:end].tobytes() for start, end in zip([0, *ends], ends, strict=False)]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        if kind is not None:
            message = f"{kind.__name__}: {error}".replace("\0", "").encode(errors="replace").decode()
            lib.ferro_group_fail(self._handle, message)

    def __repr__(self) -> str:
        return f"<Group of {self.size} workers, at rank {self.rank}>"

    @classmethod
    def _adopt(cls, handle: Handle) -> Self:
        group = cls.__new__(cls)
        group._handle = handle
        return group

    def _any(self, own: bool) -> bool:
        return bool(self._joined(bytes([own]), self.size).any())

    def _joined(self, own: bytes, length: int) -> NDArray[np.uint8]:
        return lib.ferro_group_gather.collect(self._handle, *bytes_of(own), length=length)
