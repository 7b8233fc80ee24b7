"""What every test may rely on."""

import os
import signal

import pytest

# Each worker has one core. With a pool of threads in each too, the tests take twice as long.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(autouse=True)
def ctrl_c_interrupts():
    """A background job starts with Ctrl-C ignored, and CP-SAT leaves it fatal after a solve."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
