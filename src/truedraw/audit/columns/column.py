"""One column of the real and the generated table together, and the bins that it is cut into.

Tests compare the two tables' counts in each bin. The cuts depend only on the pooled values, which
keeps those tests exact. A *heap* is a single value that is common enough for a bin of its own.
"""

import functools
import itertools
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from truedraw._text import excerpt
from truedraw.audit.finding import Bar, Exhibit
from truedraw.data.tables.dates import format_date
from truedraw.data.tables.times import format_time
from truedraw.model.core import Bools, Floats, Ints

_TENTHS = tuple(np.arange(1, 10) / 10)
_TAILS = (0.005, 0.01, 0.02, 0.05, 0.95, 0.98, 0.99, 0.995)
_RELATION_QUANTILES = (0.1, 0.25, 0.5, 0.75, 0.9)  # the cuts at which relations are compared
_MIN_HEAP_SHARE = 0.1  # of the rows: a value that common, as 0 often is, gets its own bin
_MAX_DISCRETE_VALUES = 20  # in a column with no more, every value gets its own bin
_MIN_CATEGORY_ROWS = 5  # categories with fewer are tested together
_MAX_CATEGORIES = 12  # in a chart and in relations


@dataclass(frozen=True)
class Bin:
    """The values whose code is at least `start` and below `stop`. A column's bins may overlap."""

    label: str
    start: int
    stop: int


@dataclass(frozen=True, eq=False)
class PooledColumn(ABC):
    """A column of both tables, with its distinct values numbered by *codes* from 0.

    `codes` has the `n_real` real rows, then the generated ones. −1 stands for a cell with no value,
    which is `blank`, or else unreadable. Counts and shares come in pairs: real, then generated.
    """

    name: str
    n_real: int
    codes: Ints
    blank: Bools

    @functools.cached_property
    def cumulative_counts(self) -> Ints:
        """Entry [side, code] counts the real (0) or generated (1) rows with a lower code."""
        sides = np.split(self.codes, [self.n_real])
        width = int(self.codes.max()) + 1
        counts = [np.bincount(codes[codes >= 0], minlength=width) for codes in sides]
        return np.pad(np.cumsum(counts, axis=1), [(0, 0), (1, 0)])

    @property
    def counts_by_code(self) -> Ints:
        """Entry [side, code] counts the real (0) or generated (1) rows with that code."""
        return np.diff(self.cumulative_counts)

    @property
    def totals(self) -> Ints:
        """The real and generated rows that have a value."""
        return self.cumulative_counts[:, -1]

    @property
    def width(self) -> int:
        """The number of codes."""
        return int(self.cumulative_counts.shape[1]) - 1

    @property
    def title(self) -> str:
        return excerpt(self.name, 40) or "The unnamed column"

    def counts(self, bin: Bin) -> Ints:
        counts: Ints = self.cumulative_counts[:, bin.stop] - self.cumulative_counts[:, bin.start]
        return counts

    def shares(self, bin: Bin) -> Floats:
        """The bin's share of the real and of the generated rows that have a value."""
        shares: Floats = self.counts(bin) / np.maximum(self.totals, 1)
        return shares

    def within(self, bin: Bin, rows: slice = slice(None)) -> Bools:
        """For each of the `rows`, whether its value is in the bin."""
        return (self.codes[rows] >= bin.start) & (self.codes[rows] < bin.stop)

    def evidence(self, flagged: Bools, bars: tuple[Bar, ...]) -> Exhibit:
        """What a report shows for a finding: a chart, and the rows that are `flagged`."""
        real, generated = map(np.flatnonzero, np.split(flagged, [self.n_real]))
        return Exhibit(bars=bars, real=real, generated=generated)

    def chart(self, *flagged: Bin) -> tuple[Bar, ...]:
        """A bar for each of a few bins that together hold every value."""
        bars = []
        for bin in self._charted(flagged):
            real, generated = self.shares(bin).tolist()
            is_flagged = any(one.start <= bin.start and bin.stop <= one.stop for one in flagged)
            bars.append(Bar(bin.label, real, generated, is_flagged))
        return tuple(bars)

    @abstractmethod
    def bin(self, start: int, stop: int) -> Bin: ...

    @abstractmethod
    def tested_bins(self) -> list[Bin]:
        """The bins whose shares are compared."""

    @abstractmethod
    def relation_bins(self) -> list[Bin]:
        """The bins that are tested for a relation with those of the other columns."""

    @abstractmethod
    def _charted(self, flagged: tuple[Bin, ...]) -> list[Bin]: ...

    def _between(self, cuts: set[int]) -> list[Bin]:
        """The bins into which these cuts divide all the codes. A cut lies just below its code."""
        ends = sorted(cuts | {0, self.width})
        return [self.bin(start, stop) for start, stop in itertools.pairwise(ends)]


@dataclass(frozen=True, eq=False)
class Numbers(PooledColumn):
    """A column of numbers, dates or times. A code is a position among the sorted `values`.

    Where the `content` is dates, those are days since 1970, and where it is times, seconds.
    """

    values: Floats
    content: str

    @property
    def is_date(self) -> bool:
        return self.content == "date"

    def formatted(self, code: int) -> str:
        value = float(self.values[code])
        if self.is_date:
            return format_date(value)
        if self.content == "time":
            return format_time(value)
        return f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.6g}"

    def bin(self, start: int, stop: int) -> Bin:
        low, high = self.formatted(start), self.formatted(stop - 1)
        return Bin(low if low == high else f"{low} to {high}", start, stop)

    def tested_bins(self) -> list[Bin]:
        cuts = self._cuts(_TENTHS + _TAILS) | self._single_value_cuts()
        return self._between(cuts) + self._tails(cuts)

    def relation_bins(self) -> list[Bin]:
        return self._tails(self._cuts(_RELATION_QUANTILES))

    def _charted(self, flagged: tuple[Bin, ...]) -> list[Bin]:
        ends = {end for bin in flagged for end in (bin.start, bin.stop)}
        return self._between(self._cuts(_TENTHS[1::2]) | self._heaps() | ends)

    def _cuts(self, quantiles: tuple[float, ...]) -> set[int]:
        """The cuts that come nearest to these quantiles of both tables together."""
        pooled = self.cumulative_counts.sum(axis=0)
        codes = np.interp(np.multiply(quantiles, pooled[-1]), pooled, np.arange(len(pooled)))
        return set(np.clip(codes.round(), 1, self.width - 1).astype(int).tolist())

    def _heaps(self) -> set[int]:
        """The cuts on either side of each very common value."""
        counts = np.diff(self.cumulative_counts.sum(axis=0))
        heaps = np.flatnonzero(counts >= _MIN_HEAP_SHARE * counts.sum())
        return {*heaps.tolist(), *(heaps + 1).tolist()}

    def _single_value_cuts(self) -> set[int]:
        return set(range(self.width)) if self.width <= _MAX_DISCRETE_VALUES else self._heaps()

    def _tails(self, cuts: set[int]) -> list[Bin]:
        """For each cut, a bin of all the values on its smaller side."""
        less, more = ("earlier", "later") if self.is_date else ("less", "more")
        return [
            Bin(f"{self.formatted(cut - 1)} or {less}", 0, cut)
            if 2 * self.cumulative_counts[:, cut].sum() <= self.totals.sum()
            else Bin(f"{self.formatted(cut)} or {more}", cut, self.width)
            for cut in sorted(cuts - {0, self.width})
        ]


@dataclass(frozen=True, eq=False)
class Categories(PooledColumn):
    """A column of categories. A code is a position among the `words`, the commonest first."""

    words: Any

    def bin(self, start: int, stop: int) -> Bin:
        if stop - start == 1:
            return Bin(f"“{excerpt(self.words[start], 40)}”", start, stop)
        return Bin(f"one of {stop - start:,} rarer values", start, stop)

    def tested_bins(self) -> list[Bin]:
        return self._between(set(range(self._common_count() + 1)))

    def relation_bins(self) -> list[Bin]:
        # Of two categories, the second is the complement of the first, and adds nothing.
        count = 1 if self.width == 2 else min(self._common_count(), _MAX_CATEGORIES)
        return [self.bin(code, code + 1) for code in range(count)]

    def _charted(self, flagged: tuple[Bin, ...]) -> list[Bin]:
        ends = {end for bin in flagged[:_MAX_CATEGORIES] for end in (bin.start, bin.stop)}
        return self._between(set(range(min(self._common_count(), _MAX_CATEGORIES) + 1)) | ends)

    def _common_count(self) -> int:
        """How many categories have enough rows to be tested by themselves."""
        return int(
            np.count_nonzero(np.diff(self.cumulative_counts.sum(axis=0)) >= _MIN_CATEGORY_ROWS)
        )
