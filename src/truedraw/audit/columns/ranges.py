"""Find generated numbers and dates that lie beyond all the real ones.

Chance puts the k most extreme values of a column in the generated half once in 2^k times. Over many
columns, that takes some 15 rows to be sure. Fewer do where they are *outliers*: a wide gap, or
zero, separates them from the rest. Few columns have such a group, so each gets more of the budget
for false alarms. A "look" is a finding short of an alarm, and a *code* is a value's rank among the
distinct values of both tables.
"""

from dataclasses import dataclass

import numpy as np

from truedraw._text import counted, percent
from truedraw.audit.chance import Budget, all_in_one_set, largest_allowed
from truedraw.audit.columns.column import Numbers
from truedraw.audit.finding import Finding, State
from truedraw.model.core import Floats, Ints

_MIN_GAP_STEPS = 2  # a wide gap is over this many times the median step between distinct values
_LONG_TAIL_RANGES = 10  # beyond a long tail, a value is suspect from this many real ranges out
_MIN_WHOLE_VALUES = 30  # so many real values, all whole, suggest that a fraction is wrong
_MAX_OUTLIER_SHARE = 0.25  # of the rows
_BULK = (0.05, 0.95)  # the quantiles between which no value is in a tail


@dataclass(frozen=True)
class _Tail:
    """One end of a column, of both tables together.

    `values` are the distinct values from that end inwards. At the high end they are negated, so
    they always rise. `outside[i]` rows come before `values[i]`. The most extreme real value is
    `values[first_real]`.
    """

    column: Numbers
    is_low: bool
    values: Floats
    outside: Ints
    first_real: int

    @classmethod
    def of(cls, column: Numbers, is_low: bool) -> "_Tail":
        step = 1 if is_low else -1
        counts = column.counts_by_code[:, ::step]
        outside = np.concatenate([[0], np.cumsum(counts.sum(axis=0))])
        first_real = int(np.argmax(counts[0] > 0))
        return cls(column, is_low, step * column.values[::step], outside, first_real)

    @property
    def beyond(self) -> int:
        """How many generated rows lie beyond every real one."""
        return int(self.outside[self.first_real])

    def chance(self, rows: Ints | int) -> Floats:
        """The chance that so many given rows are all generated, if the sets are alike."""
        real, generated = self.column.totals.tolist()
        return all_in_one_set(rows, generated, real)

    def outliers(self) -> Ints:
        """The size of each group at this end that is set apart from the rest."""
        cuts = np.flatnonzero(self.outside[1:-1] <= _MAX_OUTLIER_SHARE * self.outside[-1]) + 1
        if not len(cuts):
            return cuts
        sizes = self.outside[cuts]
        gaps = self.values[cuts] - self.values[cuts - 1]
        # A long tail has wide gaps too. So the gap after a group of k rows must also exceed the
        # span of the next 2k rows.
        spans = self.values[np.searchsorted(self.outside, 3 * sizes) - 1] - self.values[cuts]
        is_wide = (gaps > spans) & (gaps > _MIN_GAP_STEPS * np.median(np.diff(self.values)))
        crosses_zero = (self.values[cuts - 1] < 0) & (self.values[cuts] >= 0)
        return sizes[is_wide | (crosses_zero & (not self.column.is_date))]

    def is_suspect(self) -> bool:
        """Whether a value has a sign that no real one has, or lies far beyond the real ones.

        Far means by more than their whole range, or by several ranges if they have a long tail.
        """
        column = self.column
        real = np.repeat(column.values, column.counts_by_code[0])
        minimum, low, high, maximum = np.quantile(real, (0, *_BULK, 1))
        has_long_tail = maximum - minimum > 2 * (high - low)
        allowed_ranges = _LONG_TAIL_RANGES if has_long_tail else 1
        edge = self.values[self.first_real]
        has_new_sign = self.values[0] < 0 <= edge and not column.is_date
        return bool(has_new_sign or edge - self.values[0] > allowed_ranges * (maximum - minimum))


def out_of_range(columns: list[Numbers], budget: Budget) -> list[Finding]:
    if not columns:
        return []
    tails = [_Tail.of(column, is_low) for column in columns for is_low in (True, False)]
    groups = [tail.outliers() for tail in tails]
    chances = [tail.chance(sizes) for tail, sizes in zip(tails, groups, strict=True)]
    allowed = largest_allowed(np.concatenate(chances), budget.outliers)
    findings = []
    for tail, sizes, chance in zip(tails, groups, chances, strict=True):
        has_outliers = ((sizes <= tail.beyond) & (chance <= allowed)).any()
        if has_outliers or tail.chance(tail.beyond) * len(tails) <= budget.beyond:
            findings.append(_beyond(tail, "alarm"))
        elif tail.is_suspect():
            findings.append(_beyond(tail, "look"))
    return findings + [found for column in columns if (found := _fractions(column))]


def _beyond(tail: _Tail, state: State) -> Finding:
    column = tail.column
    real_codes = np.flatnonzero(column.counts_by_code[0]).tolist()
    bin = (
        column.bin(0, real_codes[0])
        if tail.is_low
        else column.bin(real_codes[-1] + 1, column.width)
    )
    rows = counted(tail.beyond, "generated row")
    text = f"{column.title} is {bin.label} in {rows}. {_real_range(column, real_codes)}"
    if state == "look":
        text += " Chance is not ruled out."
    evidence = column.evidence(column.within(bin), column.chart(bin))
    size = float(column.shares(bin)[1])
    return Finding("range", state, text, size=size, evidence=(evidence,), columns=(column.name,))


def _real_range(column: Numbers, real_codes: list[int]) -> str:
    if len(real_codes) == 1:
        return f"In the real rows it is always {column.formatted(real_codes[0])}."
    low, high = column.formatted(real_codes[0]), column.formatted(real_codes[-1])
    return f"The real values run from {low} to {high}."


def _fractions(column: Numbers) -> Finding | None:
    """A finding on generated fractions in a column of whole numbers, or None.

    It is never an alarm, since rounding them is often left to the user.
    """
    fractional = column.values != column.values.round()
    real, generated = column.counts_by_code[:, fractional].sum(axis=1).tolist()
    if real or generated < 2 or column.content != "number" or column.totals[0] < _MIN_WHOLE_VALUES:
        return None
    share = generated / int(column.totals[1])
    text = f"{column.title} is a whole number in all real rows, and not in {percent(share)} "
    text += "of the generated."
    evidence = column.evidence(fractional[column.codes] & (column.codes >= 0), bars=())
    return Finding("range", "look", text, size=share, evidence=(evidence,), columns=(column.name,))
