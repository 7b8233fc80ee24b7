"""What lets threads and processes share a Sampler."""

import os
import threading
from collections.abc import Iterator
from typing import Any, TypeVar

import numpy as np

from truedraw._errors import TruedrawError
from truedraw.api.options import Seed, seed_sequence

T = TypeVar("T")


class Seeds:
    """The randomness of each call."""

    def __init__(self, seed: Seed) -> None:
        self._root = None if seed is None else seed_sequence(seed)

    def next(self) -> np.random.SeedSequence:
        """With no seed nothing is stored, so forked and pickled copies cannot repeat each other."""
        return np.random.SeedSequence() if self._root is None else self._root.spawn(1)[0]


class Turns:
    """A re-entrant lock. A pickled copy is a new lock, which nobody holds."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._busy_process: int | None = None
        self._depth = 0

    def __enter__(self) -> None:
        if self._busy_process not in (None, os.getpid()):
            raise TruedrawError(
                "this process was forked while a thread was using the sampler, whose work is half "
                "done: fork between calls, or make a new Sampler here"
            )
        self._lock.acquire()
        self._busy_process = os.getpid()
        self._depth += 1

    def __exit__(self, *error: object) -> None:
        self._depth -= 1
        if not self._depth:
            self._busy_process = None
        self._lock.release()

    def __reduce__(self) -> tuple[Any, ...]:
        return Turns, ()

    def each(self, items: Iterator[T]) -> Iterator[T]:
        """Make each item under the lock, and leave it free while the caller uses the item."""
        while True:
            with self:
                try:
                    item = next(items)
                except StopIteration:
                    return
            yield item
