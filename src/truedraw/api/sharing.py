"""The seeds and the lock that let threads and processes share a Sampler."""

import os
import threading
from collections.abc import Iterator
from typing import Any, TypeVar

import numpy as np

from truedraw._errors import TruedrawError
from truedraw.api.options import Seed, seed_sequence

T = TypeVar("T")


class Seeds:
    """Gives each call its own SeedSequence."""

    def __init__(self, seed: Seed) -> None:
        self._root = None if seed is None else seed_sequence(seed)

    def next(self) -> np.random.SeedSequence:
        """The next call's seeds.

        With no seed nothing is stored, so forked and pickled copies cannot repeat each other.
        """
        return np.random.SeedSequence() if self._root is None else self._root.spawn(1)[0]


class ForkAwareLock:
    """A re-entrant lock that raises an error in a process that was forked while it was held.

    A pickled copy is a new lock, which nobody holds.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._holder_pid: int | None = None
        self._depth = 0

    def __enter__(self) -> None:
        if self._holder_pid not in (None, os.getpid()):
            raise TruedrawError(
                "this process was forked while a thread was using the sampler, whose work is half "
                "done: fork between calls, or make a new Sampler here"
            )
        self._lock.acquire()
        self._holder_pid = os.getpid()
        self._depth += 1

    def __exit__(self, *error: object) -> None:
        self._depth -= 1
        if not self._depth:
            self._holder_pid = None
        self._lock.release()

    def __reduce__(self) -> tuple[Any, ...]:
        return ForkAwareLock, ()

    def iterate_locked(self, items: Iterator[T]) -> Iterator[T]:
        """Produce each item under the lock, and release it while the caller uses the item."""
        while True:
            with self:
                try:
                    item = next(items)
                except StopIteration:
                    return
            yield item
