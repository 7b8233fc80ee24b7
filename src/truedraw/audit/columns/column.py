"""One column of both tables, and the parts into which its values are cut.

The cuts depend only on the values of both tables together, which keeps the tests on them exact.
"""

import functools
import itertools
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from truedraw._text import excerpt
from truedraw.audit.finding import Bar, Exhibit
from truedraw.data.tables.dates import written
from truedraw.data.tables.times import written_time
from truedraw.model.core import Bools, Floats, Ints

_TENTHS = tuple(np.arange(1, 10) / 10)
_TAILS = (0.005, 0.01, 0.02, 0.05, 0.95, 0.98, 0.99, 0.995)
_RELATED_AT = (0.1, 0.25, 0.5, 0.75, 0.9)  # the quantiles at which relations are compared
_HEAP = 0.1  # of the rows: a value that common, as 0 often is, is a part of its own
_FEW_VALUES = 20  # up to here, every number is a part of its own
_RARE = 5  # rows: categories with fewer are tested together
_CHARTED = 12  # categories, in a chart and in relations


@dataclass(frozen=True)
class Part:
    """The values whose code is at least `start` and below `stop`."""

    label: str
    start: int
    stop: int


@dataclass(frozen=True, eq=False)
class PooledColumn(ABC):
    """`codes` has the first table's `real` rows, then the generated ones. −1 stands for no value.

    A cell with no value is `blank`, or else unreadable.
    """

    name: str
    real: int
    codes: Ints
    blank: Bools

    @functools.cached_property
    def below(self) -> Ints:
        """`below[side, code]` counts the real (0) or generated (1) rows with a lower code."""
        sides = np.split(self.codes, [self.real])
        width = int(self.codes.max()) + 1
        counts = [np.bincount(codes[codes >= 0], minlength=width) for codes in sides]
        return np.pad(np.cumsum(counts, axis=1), [(0, 0), (1, 0)])

    @property
    def totals(self) -> Ints:
        """The real and generated rows that have a value."""
        return self.below[:, -1]

    @property
    def width(self) -> int:
        """The number of codes."""
        return int(self.below.shape[1]) - 1

    @property
    def title(self) -> str:
        return excerpt(self.name, 40) or "The unnamed column"

    def counts(self, part: Part) -> Ints:
        counts: Ints = self.below[:, part.stop] - self.below[:, part.start]
        return counts

    def shares(self, part: Part) -> Floats:
        """Of the rows that have a value."""
        shares: Floats = self.counts(part) / np.maximum(self.totals, 1)
        return shares

    def within(self, part: Part, rows: slice = slice(None)) -> Bools:
        return (self.codes[rows] >= part.start) & (self.codes[rows] < part.stop)

    def evidence(self, flagged: Bools, bars: tuple[Bar, ...]) -> Exhibit:
        real, generated = map(np.flatnonzero, np.split(flagged, [self.real]))
        return Exhibit(bars=bars, real=real, generated=generated)

    def chart(self, *flagged: Part) -> tuple[Bar, ...]:
        """A bar for each of a few parts that together hold every value."""
        bars = []
        for part in self._charted(flagged):
            real, generated = self.shares(part).tolist()
            is_flagged = any(one.start <= part.start and part.stop <= one.stop for one in flagged)
            bars.append(Bar(part.label, real, generated, is_flagged))
        return tuple(bars)

    @abstractmethod
    def part(self, start: int, stop: int) -> Part: ...

    @abstractmethod
    def tested(self) -> list[Part]:
        """The parts whose shares are compared."""

    @abstractmethod
    def related(self) -> list[Part]:
        """The parts that are set against those of the other columns."""

    @abstractmethod
    def _charted(self, flagged: tuple[Part, ...]) -> list[Part]: ...

    def _between(self, cuts: set[int]) -> list[Part]:
        ends = sorted(cuts | {0, self.width})
        return [self.part(start, stop) for start, stop in itertools.pairwise(ends)]


@dataclass(frozen=True, eq=False)
class Numbers(PooledColumn):
    """A code is a position among the sorted distinct `values`.

    Where the `content` is dates, those are days since 1970, and where it is times, seconds.
    """

    values: Floats
    content: str

    @property
    def is_date(self) -> bool:
        return self.content == "date"

    def spelt(self, code: int) -> str:
        value = float(self.values[code])
        if self.is_date:
            return written(value)
        if self.content == "time":
            return written_time(value)
        return f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.6g}"

    def part(self, start: int, stop: int) -> Part:
        low, high = self.spelt(start), self.spelt(stop - 1)
        return Part(low if low == high else f"{low} to {high}", start, stop)

    def tested(self) -> list[Part]:
        cuts = self._cuts(_TENTHS + _TAILS) | self._own_parts()
        return self._between(cuts) + self._tails(cuts)

    def related(self) -> list[Part]:
        return self._tails(self._cuts(_RELATED_AT))

    def _charted(self, flagged: tuple[Part, ...]) -> list[Part]:
        ends = {end for part in flagged for end in (part.start, part.stop)}
        return self._between(self._cuts(_TENTHS[1::2]) | self._heaps() | ends)

    def _cuts(self, quantiles: tuple[float, ...]) -> set[int]:
        """The codes below which lie the shares that are nearest to these."""
        pooled = self.below.sum(axis=0)
        codes = np.interp(np.multiply(quantiles, pooled[-1]), pooled, np.arange(len(pooled)))
        return set(np.clip(codes.round(), 1, self.width - 1).astype(int).tolist())

    def _heaps(self) -> set[int]:
        counts = np.diff(self.below.sum(axis=0))
        heaps = np.flatnonzero(counts >= _HEAP * counts.sum())
        return {*heaps.tolist(), *(heaps + 1).tolist()}

    def _own_parts(self) -> set[int]:
        return set(range(self.width)) if self.width <= _FEW_VALUES else self._heaps()

    def _tails(self, cuts: set[int]) -> list[Part]:
        """For each cut, its smaller side."""
        less, more = ("earlier", "later") if self.is_date else ("less", "more")
        return [
            Part(f"{self.spelt(cut - 1)} or {less}", 0, cut)
            if 2 * self.below[:, cut].sum() <= self.totals.sum()
            else Part(f"{self.spelt(cut)} or {more}", cut, self.width)
            for cut in sorted(cuts - {0, self.width})
        ]


@dataclass(frozen=True, eq=False)
class Categories(PooledColumn):
    """A code is a position among the `words`, of which the commonest come first."""

    words: Any

    def part(self, start: int, stop: int) -> Part:
        if stop - start == 1:
            return Part(f"“{excerpt(self.words[start], 40)}”", start, stop)
        return Part(f"one of {stop - start:,} rarer values", start, stop)

    def tested(self) -> list[Part]:
        return self._between(set(range(self._common() + 1)))

    def related(self) -> list[Part]:
        count = 1 if self.width == 2 else min(self._common(), _CHARTED)
        return [self.part(code, code + 1) for code in range(count)]

    def _charted(self, flagged: tuple[Part, ...]) -> list[Part]:
        ends = {end for part in flagged[:_CHARTED] for end in (part.start, part.stop)}
        return self._between(set(range(min(self._common(), _CHARTED) + 1)) | ends)

    def _common(self) -> int:
        return int(np.count_nonzero(np.diff(self.below.sum(axis=0)) >= _RARE))
