import subprocess
import sys
import textwrap
from pathlib import Path

import ferroboost as fb

ROOT = Path(__file__).parents[2]

# One round under these gives each leaf the mean of its labels.
FIT_MEANS = {"learning_rate": 1, "l2": 0, "min_leaf_rows": 1, "min_leaf_hessian": 0}


def trained(x, y, rounds=5, **params):
    return fb.Booster(fb.Dataset(x, y, **params)).train(rounds).model()


def split(x, y, **params):
    train = fb.Dataset(x[:400], y[:400], **params)
    return train, fb.Dataset(x[400:], y[400:], reference=train)


def run_python(code):
    """What a fresh interpreter prints. It must succeed, and write no errors."""
    command = [sys.executable, "-c", textwrap.dedent(code)]
    done = subprocess.run(command, check=False, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return done.stdout
