"""Prints the time to train from disk under a cap on memory, beside XGBoost's external memory.

It needs Linux, the right to make a control group, an idle machine, and the Python package. The cap covers the whole
process and the system's cache of what it reads and writes.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Predictor = Callable[[Floats], Any]

BATCH_ROWS = 50_000
GROWTH = {"depth": {"max_depth": 6, "max_leaves": 0}, "leaves": {"max_depth": 0, "max_leaves": 63}}


def write_batches(folder: Path, rows: int, columns: int) -> None:
    """The label is the first column. One more batch is for testing."""
    from jobs import features_and_signal

    x, signal = features_and_signal(rows + BATCH_ROWS, columns)
    labels = signal > np.median(signal)
    for start in range(0, rows + BATCH_ROWS, BATCH_ROWS):
        part = slice(start, start + BATCH_ROWS)
        name = f"train-{start:012}.npy" if start < rows else "test.npy"
        np.save(folder / name, np.column_stack([labels[part], x[part]]))


def read(path: Path) -> tuple[Floats, Floats]:
    table = np.load(path)
    return table[:, 1:], table[:, 0]


def train_ferroboost(files: list[Path], growth: str, rounds: int, threads: int) -> tuple[float, Predictor]:
    """Returns when its dataset was ready."""
    import ferroboost as fb

    params: dict[str, Any] = {"objective": "logistic", "learning_rate": 0.1, "l2": 1, "threads": threads}
    params |= {"growth": "depth" if growth == "depth" else "leaf", "min_leaf_rows": 1, "min_leaf_hessian": 1}
    params |= GROWTH[growth]
    data = fb.Dataset.from_batches(lambda: map(read, files), cache_dir=str(files[0].parent), **params)
    return time.perf_counter(), fb.Booster(data).train(rounds).model().predict


def train_xgboost(files: list[Path], growth: str, rounds: int, threads: int) -> tuple[float, Predictor]:
    import xgboost

    class Files(xgboost.DataIter):  # type: ignore[misc]
        def reset(self) -> None:
            self.left = iter(files)

        def next(self, input_data: Callable[..., None]) -> bool:
            if (path := next(self.left, None)) is None:
                return False
            x, y = read(path)
            input_data(data=x, label=y)
            return True

    source = Files(cache_prefix=str(files[0].parent / "cache"))
    source.reset()
    data = xgboost.ExtMemQuantileDMatrix(source, max_bin=255, nthread=threads)
    params: dict[str, Any] = {"objective": "binary:logistic", "eta": 0.1, "max_bin": 255, "nthread": threads}
    params |= {"grow_policy": "depthwise" if growth == "depth" else "lossguide", **GROWTH[growth]}
    return time.perf_counter(), xgboost.train(params, data, rounds).inplace_predict


TRAINERS = {"ferroboost": train_ferroboost, "XGBoost": train_xgboost}


def run_here(library: str, folder: str, growth: str, rounds: int, threads: int) -> dict[str, float]:
    start = time.perf_counter()
    ready, predict = TRAINERS[library](sorted(Path(folder).glob("train-*")), growth, rounds, threads)
    seconds = time.perf_counter() - start
    x, y = read(Path(folder, "test.npy"))
    chances = np.asarray(predict(x)).ravel()
    return {"binning": ready - start, "all": seconds, "loss": -float(np.log(np.where(y, chances, 1 - chances)).mean())}


@contextmanager
def control_group(cap: int) -> Iterator[Path]:
    """Gives the file that a process enters by."""
    root = Path("/sys/fs/cgroup")
    parent, limit = (root / "memory", "memory.limit_in_bytes") if (root / "memory").is_dir() else (root, "memory.max")
    group = parent / f"ferroboost-bench-{os.getpid()}"
    group.mkdir()
    try:
        (group / limit).write_text(str(cap))
        yield group / "cgroup.procs"
    finally:
        group.rmdir()


def forget_cached(folder: Path) -> None:
    """So that each library pays for reading the batches."""
    for path in folder.iterdir():
        with path.open("rb") as file:
            os.fsync(file)
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def run_capped(cap: int, job: dict[str, Any]) -> dict[str, float] | None:
    """`None` if the cap killed it."""
    forget_cached(Path(job["folder"]))
    with control_group(cap) as entrance:
        line = ["sh", "-c", 'echo $$ > "$0" && exec "$@"', str(entrance), sys.executable, __file__, "--job"]
        child = subprocess.run([*line, json.dumps(job)], stdout=subprocess.PIPE, check=False)
    if child.returncode == -9:
        return None
    child.check_returncode()
    return dict(json.loads(child.stdout))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=4_000_000)
    parser.add_argument("--columns", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--growth", choices=GROWTH, default="depth")
    parser.add_argument("--folder", help="on the disk to measure; by default, the temporary folder")
    parser.add_argument("--job", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.job:
        print(json.dumps(run_here(**json.loads(arguments.job))))
        return

    cap, totals = arguments.rows * arguments.columns, []
    print(f"{4 * cap / 1e6:.0f} MB of features under a cap of {cap / 1e6:.0f} MB\n")
    print("| Library | Binning | In all | Test loss |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        write_batches(Path(folder), arguments.rows, arguments.columns)
        job = {"folder": folder, "growth": arguments.growth, "rounds": arguments.rounds, "threads": arguments.threads}
        for library in TRAINERS:
            if found := run_capped(cap, {"library": library, **job}):
                print(
                    f"| {library} | {found['binning']:.1f} s | {found['all']:.1f} s | {found['loss']:.4f} |", flush=True
                )
                totals.append(found["all"])
            else:
                print(f"| {library} | out of memory | | |", flush=True)
    if len(totals) < len(TRAINERS):
        sys.exit("there is no ratio, as a library did not finish")
    print(f"\nSpeed-up: {totals[1] / totals[0]:.1f}")
    sys.exit(totals[1] < 2 * totals[0])


if __name__ == "__main__":
    main()
