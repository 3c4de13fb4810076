import os
import signal

import numpy as np
import pytest

# scikit-learn skips its array API check without this, and SciPy reads it when it is imported.
os.environ["SCIPY_ARRAY_API"] = "1"
os.environ["MPLBACKEND"] = "agg"

collect_ignore = ["clusters"]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def xy(rng):
    """Noisy labels that depend on the first two of four columns."""
    x = rng.normal(size=(600, 4))
    return x, 3 * x[:, 0] + np.sin(2 * x[:, 1]) + rng.normal(scale=0.3, size=600)


@pytest.fixture(autouse=True, scope="session")
def ctrl_c_raises():
    """A shell starts a background job with SIGINT ignored."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
