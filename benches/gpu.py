"""On a machine with a GPU: runs the equality tests, and times device=cuda beside XGBoost's, or else our own CPU path.

That machine needs numpy, scipy and NVRTC, but no network and no Rust. Run `gpu.py --build` on one that has Rust, and
copy the checkout with target/release/libferroboost.so and target/release/cuda-tests.
"""

from __future__ import annotations

import argparse
import importlib.util
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from jobs import Job, Scores, classification, ranking

if TYPE_CHECKING:
    from libraries import Trainer

ROOT = Path(__file__).parent.parent
TESTS = ROOT / "target/release/cuda-tests"

JOBS: dict[str, Callable[[float], Job]] = {
    "leaves": lambda scale: classification(leaves=255, rows=int(10_000_000 * scale)),
    "depth": lambda scale: classification(depth=8, rows=int(10_000_000 * scale)),
    "ranking": lambda scale: ranking(queries=4 * max(int(800 * scale), 1)),
}


class Run(NamedTuple):
    training: float
    scoring: float
    predicted: Scores


def build() -> None:
    cargo = ["cargo", "build", "--release", "--lib", "--test", "cuda", "--message-format=json-render-diagnostics"]
    messages = subprocess.run(cargo, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout.splitlines()
    (executable,) = filter(None, (json.loads(message).get("executable") for message in messages))
    shutil.copy(executable, TESTS)


def xgboost_has_cuda() -> bool:
    return bool(importlib.util.find_spec("xgboost") and importlib.import_module("xgboost").build_info()["USE_CUDA"])


def measure(train: Trainer, job: Job, repeats: int) -> Run:
    """Medians of binning, uploading and boosting together, after one round that starts the GPU and compiles for it."""
    train(replace(job, rounds=1), 0)(job.x[:1])
    runs: list[Run] = []
    for _ in range(repeats):
        start = time.perf_counter()
        predict = train(job, 0)
        trained = time.perf_counter()
        predicted = predict(job.x[job.train_rows :])
        runs.append(Run(trained - start, time.perf_counter() - trained, predicted))
    training, scoring, predictions = zip(*runs, strict=True)
    return Run(statistics.median(training), statistics.median(scoring), predictions[0])


def compare(name: str, job: Job, repeats: int) -> bool:
    """Prints a row for each contender, and says whether our two devices agree."""
    from libraries import train_ferroboost, train_xgboost

    on_gpu = replace(job, device="cuda")
    runs = {"cuda": measure(train_ferroboost, on_gpu, repeats), "cpu": measure(train_ferroboost, job, repeats)}
    if xgboost_has_cuda():
        runs["XGBoost cuda"] = measure(train_xgboost, on_gpu, repeats)
    for contender, run in runs.items():
        cells = f"{run.training:.2f} s | {run.training / runs['cuda'].training:.2f} | {run.scoring:.3f} s"
        print(f"| `{name}` | {contender} | {cells} | {job.loss(run.predicted):.4f} |", flush=True)
    return np.array_equal(runs["cuda"].predicted, runs["cpu"].predicted)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", action="store_true", help="only build what the other machine needs")
    parser.add_argument("--jobs", nargs="*", choices=JOBS, default=list(JOBS))
    parser.add_argument("--scale", type=float, default=1.0, help="the share of each job's rows to use")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    if arguments.build:
        return build()

    # The interpreter's own packages may have NVRTC.
    os.environ.setdefault("VIRTUAL_ENV", sys.prefix)
    if subprocess.call([TESTS, "--skip", "emulated::"], cwd=ROOT, env=os.environ | {"FERRO_TEST_GPU": "1"}):
        sys.exit("The equality tests failed.")
    print(f"{len(os.sched_getaffinity(0))} cores\n\n| Job | On | Training | To ours on cuda | Scoring | Test loss |")
    print("|---" * 6 + "|")
    if differing := [it for it in arguments.jobs if not compare(it, JOBS[it](arguments.scale), arguments.repeats)]:
        sys.exit(f"The two devices predict differently for: {', '.join(differing)}")


if __name__ == "__main__":
    main()
