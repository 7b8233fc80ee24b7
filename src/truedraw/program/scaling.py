"""Fit exact rows into integers that float64 holds, so that the engine's sums are exact too.

A row whose range is too large first has its coefficients reduced in ways that keep its points. If
that is not enough it is rounded outward, and is then only a relaxation unless it is shown to keep
its points. A row's *activity* is the sum of its terms.
"""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate

from truedraw._limits import Limits
from truedraw.backends.linear import Constraint, Terms, divided_rows
from truedraw.backends.reading import too_many_digits
from truedraw.model import Floats
from truedraw.model.numbers import INEXACT_STEPS_PER_TERM
from truedraw.program.program import Program

MAX_EXACT_SUM = 2.0**50  # of a row's activity: sums of a few such integers are exact in float64

_BITS = 50  # log2 of MAX_EXACT_SUM
_COARSE_BITS = 12  # of precision for each unit of a variable, in a row that is only a relaxation
_MAX_WIDENING = 2**30  # a millionth of MAX_EXACT_SUM; looser rows would waste most proposals
_MAX_SUMS = 2**14  # distinct sums in each half of a row, when its points are counted


@dataclass(frozen=True, slots=True)
class IntegerRow:
    """low ≤ Σ terms ≤ high in integers, over 0 ≤ x ≤ upper.

    Neither bound is more than 1 outside the range of the sum.
    """

    terms: Terms
    low: int
    high: int
    # The most by which a point of the rounded row can violate the original, in the new units.
    widening: int = 0


def integer_row(row: Constraint, upper: Sequence[int]) -> IntegerRow:
    """A row whose range is at most MAX_EXACT_SUM, and that every point of `row` satisfies."""
    exact = _with_integer_bounds(row, upper)
    if _span(exact.terms, upper) <= MAX_EXACT_SUM:
        return exact
    return _rounded(_shortened(exact, upper), upper, _BITS)


def coarse_row(row: Constraint, upper: Sequence[int]) -> IntegerRow:
    """A row with short coefficients that every point of `row` satisfies, and few others."""
    short = _shortened(_with_integer_bounds(row, upper), upper)
    bits = _COARSE_BITS + sum(upper[j] for j in short.terms).bit_length()
    return _rounded(short, upper, min(bits, _BITS))


def has_same_points(scaled: IntegerRow, row: Constraint, upper: Sequence[int]) -> bool:
    """Whether `scaled` can stand for `row`. False also when that is too much work to prove.

    Raises an error if it cannot, and is too loose even to serve as a relaxation.
    """
    if not scaled.widening:
        return True
    # `noise` marks a row of inexact numbers, which may be widened by a tiny share of its range
    # without a check.
    if row.noise and scaled.widening <= INEXACT_STEPS_PER_TERM * len(row.terms):
        return True
    exact = _with_integer_bounds(row, upper)
    # `scaled` has every point of the row, so equal counts mean equal sets.
    points = _count_points(exact, list(exact.terms), upper)
    if points is not None and points == _count_points(scaled, list(exact.terms), upper):
        return True
    if scaled.widening > _MAX_WIDENING:
        raise too_many_digits(row.name)
    return False


def as_program(rows: Iterable[IntegerRow], upper: Floats, limits: Limits) -> Program:
    """The rows as a `Program` over 0 ≤ x ≤ upper."""
    # Each row gets a divisor of 1, since it fits in floats already.
    undivided = ((row.terms, row.low, row.high, 1) for row in limits.checked(rows))
    floats = divided_rows(undivided, len(upper))
    return Program(floats.A, floats.low, floats.high, upper)


def _with_integer_bounds(row: Constraint, upper: Sequence[int]) -> IntegerRow:
    """The same points, with integer bounds that are clipped to the range of the sum."""
    terms = {j: a for j, a in row.terms.items() if upper[j]}
    least, most = _activity(terms, upper)
    low = math.ceil(row.low) if row.equal else least
    high = math.floor(row.high)
    return IntegerRow(terms, min(max(low, least), most + 1), max(min(high, most), least - 1))


def _activity(terms: Terms, upper: Sequence[int]) -> tuple[int, int]:
    """The least and the most that the terms can add up to."""
    least = most = 0
    for j, a in terms.items():
        if a > 0:
            most += a * upper[j]
        else:
            least += a * upper[j]
    return least, most


def _span(terms: Terms, upper: Sequence[int]) -> int:
    least, most = _activity(terms, upper)
    return most - least


def _shortened(row: IntegerRow, upper: Sequence[int]) -> IntegerRow:
    """The same points, after coefficient tightening (of a big M, say) and division by the gcd."""
    terms = row.terms
    low = row.low
    high = row.high
    if low > high:
        return IntegerRow(terms={}, low=1, high=0)  # no point satisfies it
    least, most = _activity(terms, upper)
    one_sided = low == least
    if one_sided:
        # From the greatest sum, a fall of `most − high` satisfies the row. From the least sum, a
        # rise past the slack breaks it. Larger coefficients than those change nothing.
        terms, high = _capped(terms, high, cap=most - high, sign=1, upper=upper)
        max_slack = high - _activity(terms, upper)[0]
        terms, high = _capped(terms, high, cap=max_slack + 1, sign=-1, upper=upper)
        low = _activity(terms, upper)[0]
    divisor = math.gcd(*terms.values()) or 1
    divided = {j: a // divisor for j, a in terms.items()}
    return IntegerRow(divided, _ceil_div(low, divisor), high // divisor)


def _ceil_div(numerator: int, divisor: int) -> int:
    return -(-numerator // divisor)


def _capped(
    terms: Terms, high: int, cap: int, sign: int, upper: Sequence[int]
) -> tuple[Terms, int]:
    """The terms with coefficients clipped to ±cap, and the new upper bound.

    The bound keeps the slack at the greatest sum if `sign` is 1, and at the least if it is −1.
    """
    capped = {j: max(-cap, min(a, cap)) for j, a in terms.items()}
    high += sum((capped[j] - a) * upper[j] for j, a in terms.items() if sign * a > 0)
    return {j: a for j, a in capped.items() if a}, high


def _rounded(row: IntegerRow, upper: Sequence[int], bits: int) -> IntegerRow:
    """A relaxation of the row whose range fits in `bits` bits."""
    span = _span(row.terms, upper)
    if span <= 1 << bits:
        return row
    # Rounding to the nearest at most doubles a coefficient, so one bit is kept spare.
    unit = 1 << (span.bit_length() - bits + 1)
    terms = {j: (a + unit // 2) // unit for j, a in row.terms.items()}
    # The bounds move outward by the range of the total rounding error.
    least_error, most_error = _activity(
        {j: terms[j] * unit - a for j, a in row.terms.items()}, upper
    )
    terms = {j: a for j, a in terms.items() if a}
    low = math.ceil(Fraction(row.low + least_error, unit))
    high = (row.high + most_error) // unit
    return IntegerRow(terms, low, high, widening=_ceil_div(most_error - least_error, unit))


def _count_points(row: IntegerRow, variables: list[int], upper: Sequence[int]) -> int | None:
    """The number of points, by meeting in the middle; None if either half has too many sums."""
    halves = [Counter({0: 1}), Counter({0: 1})]
    for j in sorted(variables, key=lambda j: -upper[j]):
        halves.sort(key=len)
        if len(halves[0]) * (upper[j] + 1) > _MAX_SUMS:
            return None
        coefficient = row.terms.get(j, 0)
        grown: Counter[int] = Counter()
        for total, ways in halves[0].items():
            for value in range(upper[j] + 1):
                grown[total + coefficient * value] += ways
        halves[0] = grown
    sums = sorted(halves[1])
    before = [0, *accumulate(halves[1][total] for total in sums)]  # cumulative counts
    points = 0
    for total, ways in halves[0].items():
        first, last = bisect_left(sums, row.low - total), bisect_right(sums, row.high - total)
        points += ways * max(before[last] - before[first], 0)
    return points
