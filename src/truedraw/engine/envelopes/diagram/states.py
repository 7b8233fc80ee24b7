"""Tables of states. A state packs the counters of all open rows into a few 64-bit words.

Each counter has a field with a guard bit above it. Adding 2^bits − t to a field sets its guard
exactly when the counter is at least t, so one addition tests every row in a word.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from truedraw._limits import Limits
from truedraw.model import Ints

Words: TypeAlias = NDArray[np.uint64]  # a row for each word, a column for each state

_CHUNK = 2**16


class Fields:
    """Hands out bit fields, none across two words, and reuses those given back."""

    def __init__(self) -> None:
        self._end = 0
        self._free: dict[int, list[int]] = defaultdict(list)

    @property
    def words(self) -> int:
        return max(1, -(-self._end // 64))

    def take(self, bits: int) -> int:
        if self._free[bits]:
            return self._free[bits].pop()
        if self._end % 64 + bits + 1 > 64:
            self._end = 64 * self.words
        self._end += bits + 1
        return self._end - bits - 1

    def give(self, bits: int, position: int) -> None:
        self._free[bits].append(position)

    def pack(self, numbers: list[int]) -> Words:
        data = b"".join(number.to_bytes(8 * self.words, "little") for number in numbers)
        return np.frombuffer(data, "<u8").reshape(-1, self.words).T

    def pad(self, words: Words) -> Words:
        missing = self.words - len(words)
        return (
            np.vstack([words, np.zeros((missing, words.shape[1]), np.uint64)]) if missing else words
        )


@dataclass(frozen=True)
class Window:
    """Which fields of a sum of two states are below a ceiling and up to a floor; a column each."""

    ceiling: Words
    ceiling_guards: Words
    floor: Words
    floor_guards: Words

    def passed(self, words: Words) -> Words:
        """The guards of the floors reached, less those of the ceilings reached."""
        reached: Words = (words + self.floor) & self.floor_guards
        reached &= ~((words + self.ceiling) & self.ceiling_guards)
        return reached


def feasible_pairs(
    left: Words, right: Words, test: Window, most: int, limits: Limits
) -> tuple[Ints, Ints] | float:
    """The pairs whose sum passes on every field; if over `most`, a guess at their number."""
    high, low = (right + test.ceiling)[:, :, None], (right + test.floor)[:, :, None]
    capped, floored = test.ceiling_guards[:, 0].tolist(), test.floor_guards[:, 0].tolist()
    lefts, rights, found, step = [], [], 0, max(1, _CHUNK // right.shape[1])
    for start in range(0, left.shape[1], step):
        limits.check_time()
        part = left[:, start : start + step]
        good = np.ones((right.shape[1], part.shape[1]), dtype=bool)
        for w, words in enumerate(part):
            if capped[w]:
                good &= (words + high[w]) & capped[w] == 0
            if floored[w]:
                good &= (words + low[w]) & floored[w] == floored[w]
        flat = np.flatnonzero(good).astype(np.int32)
        rights.append(flat // part.shape[1])
        lefts.append(flat - rights[-1] * part.shape[1] + start)
        if (found := found + len(flat)) > most:
            return float(found * left.shape[1] / (start + part.shape[1]))
    return np.concatenate(lefts), np.concatenate(rights)


def merge(words: Words) -> tuple[Words, Ints, Ints]:
    """The distinct states, the order that groups equal ones, and where each group starts.

    Sorting is by hash, but grouping compares whole states: a collision only misses a merge.
    """
    size = words.shape[1]
    index = np.uint64(2 ** size.bit_length() - 1)
    key = np.arange(size, dtype=np.uint64)
    hashes = np.zeros(size, dtype=np.uint64)
    for word, factor in zip(words, _factors(len(words)), strict=True):
        hashes += (word ^ (word >> 31)) * factor
    key |= hashes & ~index
    key.sort()
    order = (key & index).view(np.int64)
    words = words.take(order, axis=1)
    first = np.ones(size + 1, dtype=bool)
    np.any(words[:, 1:] != words[:, :-1], axis=0, out=first[1:-1])
    starts = np.flatnonzero(first)
    return words.take(starts[:-1], axis=1), order, starts


@cache
def _factors(words: int) -> Words:
    return np.random.default_rng(0).integers(2**64, size=words, dtype=np.uint64) | np.uint64(1)
