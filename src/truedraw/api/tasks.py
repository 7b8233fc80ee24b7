"""Stop the tasks of a call when it fails or is interrupted, since joblib leaves threads running.

Besides wasting a core, a thread that is in a kernel as Python exits aborts the process.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

from truedraw._limits import Limits

T = TypeVar("T")


@dataclass(frozen=True)
class _Stoppable(Limits):
    """Limits whose time is up as soon as `stop` is set."""

    stop: threading.Event = field(default_factory=threading.Event)

    def seconds_left(self) -> float:
        return 0.0 if self.stop.is_set() else super().seconds_left()


class Tasks:
    """Runs jobs under limits that expire when its `with` block is left.

    Leaving the block waits until no job of `run` is still at work in this process.
    """

    def __init__(self, limits: Limits) -> None:
        self._limits = _Stoppable(limits.deadline, limits.memory)
        self._running = 0
        self._changed = threading.Condition()

    def run(self, job: Callable[[Limits], T]) -> T:
        with self._changed:
            self._limits.check_time()
            self._running += 1
        try:
            return job(self._limits)
        finally:
            with self._changed:
                self._running -= 1
                self._changed.notify_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._limits.stop.set()
        with self._changed:
            self._changed.wait_for(lambda: not self._running)

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker process gets the limits alone. Stopping it is up to joblib."""
        return Tasks, (Limits(self._limits.deadline, self._limits.memory),)
