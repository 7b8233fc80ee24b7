import subprocess
import sys

import pytest

INTERRUPTED = """
import signal, threading
import numpy as np, truedraw as td
from truedraw.api.blocks import BlockDrawer

A = np.random.default_rng(0).integers(1, 30, (2, 40))
sampler = td.Sampler(td.Model.from_arrays(A, None, A.sum(axis=1) // 2), n_jobs=2, seed=0)
task, first, running = BlockDrawer._task, threading.Lock(), []

def endless(self, orders, limits):
    running.append(1)
    try:
        if first.acquire(blocking=False):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        while True:
            task(self, orders, limits)
    finally:
        running.pop()

BlockDrawer._task = endless
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    sampler.sample(100_000)
except KeyboardInterrupt:
    print(len(running))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a POSIX signal")
def test_ctrl_c_stops_the_threads_and_python_exits_cleanly():
    command = [sys.executable, "-c", INTERRUPTED]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert (done.returncode, done.stdout.strip()) == (0, "0"), done.stderr
