"""Long work in several calls, as Python sees Ctrl-C only between them."""

import time
from collections.abc import Iterator

# Much shorter calls would spend their time waiting for the GIL, if another thread wants it.
SECONDS_A_CALL = 0.05


def paced(total: int, *, least: int, most: int) -> Iterator[int]:
    """Steps that add up to `total`, each sized by how long the caller took over the last."""
    step = least
    while total > 0:
        step, started = min(step, most, total), time.perf_counter()
        yield step
        total -= step
        fitting = int(step * SECONDS_A_CALL / max(time.perf_counter() - started, 1e-9))
        step = max(least, min(4 * step, fitting))
