"""What every test may rely on."""

import signal

import pytest


@pytest.fixture(autouse=True)
def ctrl_c_interrupts():
    """A background job starts with Ctrl-C ignored, and CP-SAT leaves it fatal after a solve."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
