"""Python functions that the library calls. An exception can't unwind through C, so it waits until the call returns."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from types import FrameType
from typing import Any

_SIGNALS = sorted(signal.valid_signals())


class _Pending(threading.local):
    exception: BaseException | None = None


_pending = _Pending()


def raise_pending() -> None:
    """Raises what a callback on this thread has raised, if anything."""
    exception, _pending.exception = _pending.exception, None
    if exception is not None:
        raise exception


def callback(prototype: Any, function: Callable[..., object]) -> Any:
    """`function` as a C function that returns a status. Call the library within `calling_back`."""
    return prototype(partial(_enter, function))


def _enter(function: Callable[..., object], *arguments: object) -> int:
    try:
        if _pending.exception is None:
            function(*arguments)
    except BaseException as exception:  # noqa: BLE001
        _pending.exception = exception
    return 0 if _pending.exception is None else 1


@contextmanager
def calling_back(is_possible: bool = True) -> Iterator[None]:
    """Keeps Ctrl-C from being lost.

    A signal that comes while the library works is handled at the first instruction of the next callback, which no
    `try` can cover. ctypes would print the handler's exception and return an arbitrary status.
    """
    on_main_thread = threading.current_thread() is threading.main_thread()
    handlers = {number: signal.getsignal(number) for number in _SIGNALS} if is_possible and on_main_thread else {}
    ours = {number: partial(_handle, handler) for number, handler in handlers.items() if callable(handler)}
    try:
        for number, handler in ours.items():
            signal.signal(number, handler)
        yield
    finally:
        for number, handler in ours.items():
            if signal.getsignal(number) is handler:
                signal.signal(number, handlers[number])
        raise_pending()


def _handle(handler: Callable[[int, FrameType | None], object], number: int, frame: FrameType | None) -> None:
    try:
        handler(number, frame)
    except BaseException as exception:
        if frame is None or frame.f_code is not _enter.__code__:
            raise
        _pending.exception = exception
