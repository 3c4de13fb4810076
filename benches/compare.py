"""Prints training time, memory and test loss beside XGBoost and LightGBM. Needs Linux, and an idle machine."""

from __future__ import annotations

import argparse
import multiprocessing
import statistics
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from jobs import JOBS, Job
from libraries import TRAINERS, import_peers


class Measurement(NamedTuple):
    seconds: float
    megabytes: float
    loss: float


def memory_megabytes(field: str) -> float:
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status[field].split()[0]) / 1024


def measure(library: str, job: Job, threads: int) -> Measurement:
    """Binning and boosting together. Memory is the rise of the resident peak over what the data takes."""
    import_peers()
    reset_the_peak = "5"
    Path("/proc/self/clear_refs").write_text(reset_the_peak)
    before, start = memory_megabytes("VmRSS"), time.perf_counter()
    predict = TRAINERS[library](job, threads)
    seconds, megabytes = time.perf_counter() - start, memory_megabytes("VmHWM") - before
    return Measurement(seconds, megabytes, job.loss(predict(job.x[job.train_rows :])))


def measure_alone(library: str, job: Job, threads: int) -> Measurement:
    with multiprocessing.get_context("spawn").Pool(1) as process:
        return process.apply(measure, (library, job, threads))


def median(runs: Sequence[Measurement]) -> Measurement:
    return Measurement(*map(statistics.median, zip(*runs, strict=True)))


def medians(job: Job, threads: int, repeats: int) -> dict[str, Measurement]:
    """The libraries take turns, each run in a fresh process."""
    runs: dict[str, list[Measurement]] = {library: [] for library in TRAINERS}
    for library in list(TRAINERS) * repeats:
        runs[library].append(measure_alone(library, job, threads))
    return {library: median(own) for library, own in runs.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(JOBS), help=f"any of: {', '.join(JOBS)}")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    if unknown := set(arguments.jobs) - set(JOBS):
        parser.error(f"unknown jobs: {', '.join(sorted(unknown))}")

    print(f"| Job | {' | '.join(TRAINERS)} | Speed-up | Memory |\n{'|---' * (len(TRAINERS) + 3)}|")
    for name in arguments.jobs:
        ours, *peers = medians(JOBS[name](), arguments.threads, arguments.repeats).values()
        cells = [f"{run.seconds:.1f} s, {run.megabytes:.0f} MB, {run.loss:.4f}" for run in (ours, *peers)]
        speed_up = min(peer.seconds for peer in peers) / ours.seconds
        memory = ours.megabytes / min(peer.megabytes for peer in peers)
        print(f"| `{name}` | {' | '.join(cells)} | {speed_up:.1f} | {memory:.2f} |", flush=True)


if __name__ == "__main__":
    main()
