"""Run HiGHS within the limits, and stay open to Ctrl-C, which Python cannot see inside it.

Most solves are short, and a thread would cost more than they do. Only one that turns out long
goes to a thread, in a way that keeps its answer independent of the clock.
"""

import threading
from typing import Any

from truedraw._errors import LimitError
from truedraw._limits import Limits
from truedraw.backends.highs import Status

# Limits on a *blocking* solve, which runs in the calling thread and cannot be interrupted.
BLOCKING_SECONDS = 0.5
_BLOCKING_ENTRIES = 10**7  # iterations times coefficients: a fraction of a second
_UNLIMITED_ITERATIONS = 2**31 - 1
_POLL_SECONDS = 0.1
_STOP_SECONDS = 0.5  # how long HiGHS is given to notice that it should stop


def run_lp(highs: Any, entries: int, limits: Limits) -> Any:
    """Solve an LP with so many coefficients, and return its status. A long solve gets a thread."""
    limits.check_time()
    highs.setOptionValue("simplex_iteration_limit", _BLOCKING_ENTRIES // (entries + 1))
    highs.run()
    if highs.getModelStatus() == Status.kIterationLimit:
        highs.setOptionValue("simplex_iteration_limit", _UNLIMITED_ITERATIONS)
        _run_in_thread(highs, highs.cbSimplexInterrupt, limits)
    return highs.getModelStatus()


def run_mip(highs: Any, limits: Limits, start: Any = None) -> Any:
    """Solve a MIP, from the solution `start` if given, and return its status.

    A small one with no `start` is first tried in this thread. If that times out, it begins afresh
    in another, so that its answer does not depend on where the clock stopped it.
    """
    limits.check_time()
    if start is not None:
        # Such solves are seldom short, so none is begun twice.
        highs.setSolution(start)
    # HiGHS overruns its own time limit on large models, so they never block.
    elif highs.getNumNz() * highs.getNumCol() < _BLOCKING_ENTRIES:
        highs.setOptionValue("time_limit", BLOCKING_SECONDS)
        highs.run()
        if highs.getModelStatus() != Status.kTimeLimit:
            return highs.getModelStatus()
        limits.check_time()
        highs.clearSolver()
    highs.setOptionValue("time_limit", max(limits.seconds_left(), 0.0))
    _run_in_thread(highs, highs.cbMipInterrupt, limits)
    if highs.getModelStatus() == Status.kTimeLimit:
        raise LimitError("time_limit was reached")
    return highs.getModelStatus()


def _run_in_thread(highs: Any, hook: Any, limits: Limits) -> None:
    """Run HiGHS while this thread watches the limits. `hook` is HiGHS's interrupt callback."""
    stop, done = threading.Event(), threading.Event()

    def poll(event: Any) -> None:
        event.interrupt(stop.is_set())

    def solve() -> None:
        try:
            highs.run()
        finally:
            done.set()

    hook.subscribe(poll)
    threading.Thread(target=solve, daemon=True).start()
    try:
        while not done.wait(_POLL_SECONDS):
            limits.check_time()
    finally:
        stop.set()
        if done.wait(_STOP_SECONDS):
            hook.unsubscribe(poll)
