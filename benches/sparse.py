"""Times sparse operations beside SciPy, checks that the results are equal, and fails below the targets.

Needs an idle machine.
"""

from __future__ import annotations

import argparse
import ctypes
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from libraries import FERROBOOST, ferro, ferro_new
from numpy.typing import NDArray

ROW_ENTRIES = 10
# The least speed-up over SciPy, which has one thread, for each number of ours.
TARGETS = {1: 1.0, 2: 1.5}
F64, I32, CSR, ADD, MUL = map(ctypes.c_int, (2, 3, 2, 1, 3))

Handle = ctypes.c_void_p


class Case(NamedTuple):
    name: str
    stock: Callable[[], Any]
    # The C function, and its arguments up to `params`.
    call: tuple[Any, ...]


def scattered(side: int, rng: np.random.Generator) -> tuple[sp.csr_array, sp.csr_array]:
    """Two matrices with entries at random positions, half of which they share."""
    half = side * ROW_ENTRIES // 2
    rows, cols = rng.integers(side, size=(2, 3 * half), dtype=np.int32)
    a, b = (
        sp.csr_array((rng.standard_normal(2 * half), (rows[part], cols[part])), shape=(side, side))
        for part in (slice(None, 2 * half), slice(half, None))
    )
    return a, b


def banded(side: int, rng: np.random.Generator) -> tuple[sp.csr_array, sp.csr_array]:
    """Two matrices of full diagonals, half of which they share. Every branch and memory access can be foreseen."""
    diagonals = rng.permutation(np.arange(-2 * ROW_ENTRIES, 2 * ROW_ENTRIES))
    a, b = (
        sp.dia_array((rng.standard_normal((ROW_ENTRIES, side)), np.sort(offsets)), shape=(side, side)).tocsr()
        for offsets in (diagonals[:ROW_ENTRIES], diagonals[ROW_ENTRIES // 2 :][:ROW_ENTRIES])
    )
    return a, b


def copied(form: str, first: NDArray[Any], second: NDArray[Any], matrix: sp.sparray) -> Handle:
    assert first.dtype == second.dtype == np.int32
    positions, values = (first, len(first), second, len(second), I32), (matrix.data, F64, len(matrix.data), 1)
    return ferro_new(f"matrix_from_{form}", *positions, *values, np.array(matrix.shape, np.uintp))


def cases(a: sp.csr_array, b: sp.csr_array, rng: np.random.Generator) -> Iterator[Case]:
    our_a, our_b = (copied("csr", it.indptr, it.indices, it) for it in (a, b))
    yield Case("Add", lambda: a + b, ("elementwise", ADD, our_a, None, our_b, None))
    yield Case("Multiply", lambda: a * b, ("elementwise", MUL, our_a, None, our_b, None))

    listed, order = a.tocoo(), rng.permutation(a.nnz)
    shuffled = sp.coo_array((listed.data[order], (listed.row[order], listed.col[order])), shape=a.shape)
    for name, coo in (("shuffled", shuffled), ("sorted", listed)):
        yield Case(f"COO to CSR, {name}", coo.tocsr, ("convert", copied("coo", coo.row, coo.col, coo), CSR))

    for columns in (1, 16):
        x = rng.standard_normal((a.shape[1], columns))
        view = ferro_new("matrix_dense_view", x, F64, *x.shape, columns, 1)
        yield Case(f"SpMM, k = {columns}", partial(a.dot, x), ("matmul", our_a, view))


def run(case: Case, threads: int) -> Handle:
    function, *arguments = case.call
    return ferro_new(f"matrix_{function}", *arguments, f"threads={threads}".encode())


def run_and_free(case: Case, threads: int) -> None:
    FERROBOOST.ferro_matrix_free(run(case, threads))


def check(result: Handle, expected: sp.csr_array) -> None:
    """Every value must be equal, and so must the pattern."""
    arrays: dict[str, NDArray[Any]] = {"values": expected.data if sp.issparse(expected) else expected.ravel()}
    if sp.issparse(expected):
        arrays |= {"offsets": expected.indptr.astype(np.int64), "col_indices": expected.indices.astype(np.int64)}
    for name, wanted in arrays.items():
        found, needed = np.empty_like(wanted), ctypes.c_size_t()
        ferro(f"matrix_{name}", result, *[F64] * (name == "values"), found, found.size, ctypes.byref(needed))
        if not np.array_equal(found[: needed.value], wanted):
            raise AssertionError(f"the {name} differ from SciPy's")
    FERROBOOST.ferro_matrix_free(result)


def best_seconds(jobs: list[Callable[[], object]], turns: int) -> list[float]:
    """The jobs take turns, so that a change in the machine's speed reaches them all."""

    def once(job: Callable[[], object]) -> float:
        start = time.perf_counter()
        job()
        return time.perf_counter() - start

    return [min(times) for times in zip(*([once(job) for job in jobs] for _ in range(turns)), strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=10_000_000, help="the number in each matrix")
    parser.add_argument("--turns", type=int, default=5, help="how often each is timed; the best counts")
    options = parser.parse_args()
    rng, is_short = np.random.default_rng(1), False
    titles = ["Pattern", "Operation", "SciPy, ms", *(f"`threads={threads}`, ms" for threads in TARGETS)]
    print(f"| {' | '.join(titles)} |\n{'|---' * len(titles)}|")
    for pattern in (scattered, banded):
        for case in cases(*pattern(options.entries // ROW_ENTRIES, rng), rng):
            expected = case.stock()
            for threads in TARGETS:
                check(run(case, threads), expected)
            del expected
            jobs: list[Callable[[], object]] = [
                case.stock,
                *(partial(run_and_free, case, threads) for threads in TARGETS),
            ]
            theirs, *ours = best_seconds(jobs, options.turns)
            cells = " | ".join(f"{1e3 * seconds:.1f} ({theirs / seconds:.1f}×)" for seconds in ours)
            print(f"| {pattern.__name__.title()} | {case.name} | {1e3 * theirs:.1f} | {cells} |", flush=True)
            is_short |= any(theirs < target * seconds for target, seconds in zip(TARGETS.values(), ours, strict=True))
    if is_short:
        sys.exit(f"Some speed-ups are below their targets, which by threads are {TARGETS}.")


if __name__ == "__main__":
    main()
