"""The time and memory that one call may use.

The clock only ever stops a run. It never steers one, so a seed stays repeatable.
"""

import math
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from truedraw._errors import LimitError

DEFAULT_MEMORY = 1_500_000_000

T = TypeVar("T")


@dataclass(frozen=True)
class Limits:
    """A deadline on the wall clock, which worker processes share, and a number of bytes."""

    deadline: float = math.inf
    memory: int = DEFAULT_MEMORY

    def seconds_left(self) -> float:
        return self.deadline - time.time()

    def less(self, memory: int) -> "Limits":
        """What is left once `memory` bytes are in use."""
        return Limits(self.deadline, max(0, self.memory - memory))

    def check_time(self) -> None:
        if self.seconds_left() <= 0:
            raise LimitError("time_limit was reached")

    def checked(self, items: Iterable[T]) -> Iterator[T]:
        """The items, with a look at the clock before each: for loops over a model's rows."""
        for item in items:
            if time.time() >= self.deadline:
                self.check_time()
            yield item
