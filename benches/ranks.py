"""Prints how much faster the command is on two MPI ranks of one thread than on one. Needs an idle machine.

Build it first with `cargo build --release -p ferroboost-cli --features mpi`.
"""

from __future__ import annotations

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from jobs import JOBS, Job

COMMAND = Path(os.environ.get("FERRO_LIB_DIR", Path(__file__).parent.parent / "target/release"), "ferroboost")


def train(job: Job, data: Path, ranks: int) -> tuple[float, bytes]:
    """The time from starting `mpirun` until it has ended, and the model."""
    growth = f"max_leaves={job.leaves}" if job.leaves else f"growth=depth max_depth={job.depth}"
    settings = f"objective=logistic {growth} min_leaf_rows={job.min_leaf_rows} min_leaf_hessian=1 threads=1".split()
    model = data.with_suffix(".ferro")
    options = ["--no-header", "--label=0", f"--rounds={job.rounds}", f"--model={model}"]
    start = time.perf_counter()
    line = ["mpirun", "-n", str(ranks), str(COMMAND), "train", str(data), *options, *settings]
    subprocess.run(line, check=True, capture_output=True)
    return time.perf_counter() - start, model.read_bytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("jobs", nargs="*", default=["leaves", "depth"])
    arguments = parser.parse_args()

    print("| Job | One rank | Two ranks | Speed-up |\n|---|---|---|---|")
    speedups = []
    for name in arguments.jobs:
        with tempfile.TemporaryDirectory() as folder:
            job, data = JOBS[name](), Path(folder, "rows.csv")
            np.savetxt(data, np.column_stack([job.y, job.x])[: job.train_rows], fmt="%.7g", delimiter=",")
            runs = [train(job, data, ranks) for ranks in [1, 2] * arguments.repeats]
        assert len({model for _, model in runs}) == 1, "the models differ"
        one, two = (statistics.median(seconds for seconds, _ in runs[first::2]) for first in (0, 1))
        print(f"| `{name}` | {one:.2f} s | {two:.2f} s | {one / two:.2f} |", flush=True)
        speedups.append(one / two)
    sys.exit(min(speedups) < 1.6)


if __name__ == "__main__":
    main()
