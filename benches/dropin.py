"""Prints the speed of the stock Python packages on the drop-ins, beside the native API's and their own. Needs an idle machine."""

from __future__ import annotations

import argparse
import multiprocessing
import os
import sys
import time
from pathlib import Path

from jobs import JOBS, Job
from libraries import TRAINERS, import_peers

ROOT = Path(__file__).resolve().parent.parent
SITE = str(ROOT / "python/ferroboost/dropin/_site")
LEAST_SHARE = 0.8


def measure(library: str, job: Job, threads: int) -> tuple[float, float, float]:
    """The seconds to bin and boost, the least to score the test set, and the loss there."""
    import_peers()
    start, test, scoring = time.perf_counter(), job.x[job.train_rows :], []
    predict = TRAINERS[library](job, threads)
    training = time.perf_counter() - start
    for _ in range(5):
        start = time.perf_counter()
        scores = predict(test)
        scoring.append(time.perf_counter() - start)
    return training, min(scoring), job.loss(scores)


def in_a_process(library: str, is_swapped: bool, job: Job, threads: int) -> tuple[float, float, float]:
    """A new process starts with this one's path."""
    own_path, sys.path = sys.path, [SITE] * is_swapped + sys.path
    with multiprocessing.get_context("spawn").Pool(1) as process:
        sys.path = own_path
        return process.apply(measure, (library, job, threads))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=["leaves", "ranking"], help=f"any of: {', '.join(JOBS)}")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=3, help="of all but the stock libraries; the best counts")
    options = parser.parse_args()
    os.environ["FERRO_LIB_DIR"] = str(ROOT / "target/release")

    print("| Job | Through | Training | To native | To stock | Scoring | To native | To stock | Loss, and stock's |")
    print(f"{'|---' * 9}|")
    is_short = False
    for name in options.jobs:
        job = JOBS[name]()
        turns = [[in_a_process(it, True, job, options.threads) for it in TRAINERS] for _ in range(options.repeats)]
        native, *swapped = ([min(it) for it in zip(*runs, strict=True)] for runs in zip(*turns, strict=True))
        print(f"| `{name}` | The C API | {native[0]:.2f} s | | | {1e3 * native[1]:.0f} ms | | | {native[2]:.4f} |")
        for library, ours in zip(list(TRAINERS)[1:], swapped, strict=True):
            stock = in_a_process(library, False, job, options.threads)
            training, scoring = (f"{native[at] / ours[at]:.0%} | {stock[at] / ours[at]:.1f}×" for at in (0, 1))
            cells = f"{ours[0]:.2f} s | {training} | {1e3 * ours[1]:.0f} ms | {scoring} | {ours[2]:.4f}, {stock[2]:.4f}"
            print(f"| | `{library.lower()}` | {cells} |", flush=True)
            is_short |= any(native[at] < LEAST_SHARE * ours[at] for at in (0, 1))
    if is_short:
        sys.exit(f"A drop-in keeps less than {LEAST_SHARE:.0%} of the native speed.")


if __name__ == "__main__":
    main()
