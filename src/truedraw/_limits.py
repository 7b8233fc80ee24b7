"""The time and memory that one call may use.

The clock only ever stops a run. It never steers one, so a seed stays repeatable.
"""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from numbers import Real
from typing import TypeVar

from truedraw._errors import LimitError, ModelError

DEFAULT_MEMORY = 1_500_000_000

_MAX_UNTHREADED_TERMS = 200_000  # a kernel's pass over this many takes a fraction of a second
_POLL_SECONDS = 0.05
_EXPIRY_MARGIN = 0.05  # seconds: a solver may stop this long before the deadline

T = TypeVar("T")


@dataclass(frozen=True)
class Limits:
    """A deadline on the wall clock, which worker processes share, and a number of bytes."""

    deadline: float = math.inf
    memory: int = DEFAULT_MEMORY

    @classmethod
    def of(cls, time_limit: float | None) -> "Limits":
        """The limits of a call that starts now."""
        check_limit(time_limit, "time_limit")
        return cls() if time_limit is None else cls(time.time() + time_limit)

    def seconds_left(self) -> float:
        return self.deadline - time.time()

    @property
    def has_expired(self) -> bool:
        """Whether time is up, or nearly. This tells a LimitError for time from one for memory."""
        return self.seconds_left() <= _EXPIRY_MARGIN

    def with_less_memory(self, memory: int) -> "Limits":
        """The limits that remain once `memory` bytes are in use."""
        return Limits(self.deadline, max(0, self.memory - memory))

    def holding_back_time(self, share: float) -> "Limits":
        """Limits with an earlier deadline, which holds back `share` of the remaining time."""
        return Limits(time.time() + (1 - share) * self.seconds_left(), self.memory)

    def check_time(self) -> None:
        if self.seconds_left() <= 0:
            raise LimitError("time_limit was reached")

    def checked(self, items: Iterable[T]) -> Iterator[T]:
        """Iterate over the items, checking the deadline before each."""
        return iter(items) if self.deadline == math.inf else self._each_checked(items)

    def _each_checked(self, items: Iterable[T]) -> Iterator[T]:
        for item in items:
            if time.time() >= self.deadline:
                self.check_time()
            yield item

    def wait_for(self, job: Callable[[], T], terms: int) -> T:
        """Return `job()`, or raise at the deadline, for a job that cannot check the clock.

        `terms` is the job's size, in matrix entries that a kernel would pass over. A large job runs
        in a thread, which is abandoned at the deadline but runs on to its end. So it must change
        nothing that is used afterwards.
        """
        self.check_time()
        if terms <= _MAX_UNTHREADED_TERMS:
            return job()
        pool = ThreadPoolExecutor(1)
        running = pool.submit(job)
        pool.shutdown(wait=False)
        while not wait([running], _POLL_SECONDS).done:
            self.check_time()
        return running.result()


UNLIMITED = Limits()


def check_limit(value: object, name: str) -> None:
    if value is not None and not (isinstance(value, Real) and float(value) >= 0):
        raise ModelError(f"{name} must be None or a number from 0 up, not {value!r}")
