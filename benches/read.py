"""Prints the time to read a large CSV file, and to have a first tree from it, beside the peers. Needs an idle machine."""

from __future__ import annotations

import argparse
import os
import statistics
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import lightgbm
import numpy as np
import xgboost
from jobs import features_and_signal

COMMAND = Path(os.environ.get("FERRO_LIB_DIR", Path(__file__).parent.parent / "target/release"), "ferroboost")
COLUMNS = 28


def write_file(path: Path, rows: int, number_format: str, scale: float) -> None:
    """The label comes first, and there is no header, which XGBoost's reader can't skip."""
    x, signal = features_and_signal(rows, COLUMNS)
    table = np.column_stack([signal > np.median(signal), scale * x])
    np.savetxt(path, table, fmt=["%d", *[number_format] * COLUMNS], delimiter=",")


class Moments(NamedTuple):
    """When the rows had been read, and when they had also been binned and a stump had been grown."""

    read: float
    trained: float


def with_ferroboost(path: Path, rows: int, threads: int) -> Moments:
    """The command, which also has to start, to find out what each column holds, and to save the model."""
    options = ["--no-header", "--label=0", "--rounds=1", "max_leaves=2", f"threads={threads}"]
    line = [str(COMMAND), "train", str(path), f"--model={path}.ferro", *options]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as command:
        notes = [(time.perf_counter(), note) for note in command.stderr or []]
    assert command.returncode == 0 and notes[0][1].startswith(f"read {rows} rows"), notes
    return Moments(notes[0][0], time.perf_counter())


def with_xgboost(path: Path, rows: int, threads: int) -> Moments:
    with warnings.catch_warnings(action="ignore"), xgboost.config_context(nthread=threads):
        data = xgboost.DMatrix(f"{path}?format=csv&label_column=0", nthread=threads)
    read = time.perf_counter()
    xgboost.train({"objective": "binary:logistic", "max_depth": 1, "nthread": threads}, data, 1)
    assert data.num_row() == rows
    return Moments(read, time.perf_counter())


def with_lightgbm(path: Path, rows: int, threads: int) -> Moments:
    """It bins as it reads, so its first time has that in it."""
    params = {"objective": "binary", "num_leaves": 2, "num_threads": threads, "verbosity": -1}
    data = lightgbm.Dataset(path, params=params).construct()
    read = time.perf_counter()
    lightgbm.train(params, data, 1)
    assert data.num_data() == rows
    return Moments(read, time.perf_counter())


READERS: dict[str, Callable[[Path, int, int], Moments]] = {
    "ferroboost": with_ferroboost,
    "XGBoost": with_xgboost,
    "LightGBM": with_lightgbm,
}

# Each with its format, and the factor on its values.
FILES = {"Decimals": ("%.7g", 1.0), "Small integers": ("%d", 100.0)}


def median_seconds(path: Path, rows: int, threads: int, repeats: int) -> list[Moments]:
    """The libraries take turns."""
    runs: dict[str, list[list[float]]] = {library: [] for library in READERS}
    for library in list(READERS) * repeats:
        start = time.perf_counter()
        runs[library].append([moment - start for moment in READERS[library](path, rows, threads)])
    return [Moments(*map(statistics.median, zip(*own, strict=True))) for own in runs.values()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()

    print(f"| File | {' | '.join(READERS)} | Speed-up |\n{'|---' * (len(READERS) + 2)}|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.csv")
        for name, (number_format, scale) in FILES.items():
            write_file(path, arguments.rows, number_format, scale)
            medians = median_seconds(path, arguments.rows, arguments.threads, arguments.repeats)
            for stage, (ours, *peers) in zip(["read", "first tree"], zip(*medians, strict=True), strict=True):
                cells = " | ".join(f"{seconds:.2f} s" for seconds in (ours, *peers))
                size = f"{path.stat().st_size / 1e6:.0f} MB"
                print(f"| {name}, {size}: {stage} | {cells} | {min(peers) / ours:.1f} |", flush=True)


if __name__ == "__main__":
    main()
