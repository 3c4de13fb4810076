"""Prints how time and memory follow the size of a job and its threads. Needs Linux, and an idle machine."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from compare import measure_alone, median
from jobs import JOBS, Job, features_and_signal

Run = tuple[Job, int]


def graded(rows: int, columns: int = 28, grades: int = 2) -> Job:
    x, signal = features_and_signal(rows * 5 // 4, columns)
    y = np.digitize(signal, np.quantile(signal, np.arange(1, grades) / grades)).astype(np.float32)
    return Job(x, y, 20, leaves=63)


def with_threads(name: str, counts: list[int]) -> list[Run]:
    job = JOBS[name]()
    return [(replace(job, rounds=job.rounds // 2), count) for count in counts]


def with_classes(classes: int) -> Run:
    return replace(graded(100_000, grades=classes), classes=classes, rounds=10), 2


def with_queries_of(rows: int) -> Run:
    return replace(graded(480_000, grades=5), ranking=True, query_rows=rows), 2


CHANGES: dict[str, Callable[[], list[Run]]] = {
    "400,000 rows, ten times": lambda: [(graded(rows), 2) for rows in (400_000, 4_000_000)],
    "28 columns, ten times": lambda: [(graded(300_000, columns), 2) for columns in (28, 280)],
    "5 classes, ten times": lambda: [with_classes(classes) for classes in (5, 50)],
    "Queries of 120 rows, ten times as long and a tenth as many": lambda: [*map(with_queries_of, (120, 1200))],
    "`leaves`, from one thread to two": lambda: with_threads("leaves", [1, 2]),
    "`ranking`, from one thread to two": lambda: with_threads("ranking", [1, 2]),
    "`classes`, from one thread to two": lambda: with_threads("classes", [1, 2]),
    "`leaves`, from two threads to 16": lambda: with_threads("leaves", [2, 16]),
    "`small`, from two threads to 16": lambda: with_threads("small", [2, 16]),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    repeats = parser.parse_args().repeats
    print("| Change | Time | Memory |\n|---|---|---|")
    for name, make in CHANGES.items():
        runs = make()
        laps = [[measure_alone("ferroboost", *run) for run in runs] for _ in range(repeats)]
        before, after = map(median, zip(*laps, strict=True))
        time, memory = after.seconds / before.seconds, after.megabytes / before.megabytes
        print(f"| {name} | {time:.2f} | {memory:.2f} |", flush=True)


if __name__ == "__main__":
    main()
