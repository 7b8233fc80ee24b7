"""The evenly spaced values of an expression in integer variables.

On such a grid, a strict inequality, and so the negation of a row, is again an exact row.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from truedraw._errors import ModelError
from truedraw.model.logic.linear import Linear, Span
from truedraw.model.numbers import exact, simple_fraction, steps

Terms = tuple[tuple[int, int], ...]  # pairs of a column and its coefficient

_MAX_SCALE = 10**9  # with a finer grid than this, big-M rows would soon outgrow a float


@dataclass(frozen=True)
class Grid:
    """The expression offset + k·stride/scale, where k = Σ terms lies from `low` to `high`.

    The terms are sorted, have no common factor and start with a positive one. So expressions that
    differ by a factor or a constant have the same terms, and can share their helpers.
    """

    terms: Terms
    stride: int
    scale: int
    offset: float
    low: float = -math.inf
    high: float = math.inf

    @property
    def k(self) -> Linear:
        return Linear(dict(self.terms), 0, (self.low, self.high))

    @property
    def size(self) -> float:
        return self.high - self.low + 1

    def value(self, k: int) -> float:
        return self.offset + (k * self.stride if self.scale == 1 else k * self.stride / self.scale)

    def steps_within(self, low: float, high: float) -> Span:
        """The least and the greatest k that put the expression between these numbers."""
        # The least number of strides is the greatest for the negated expression, negated.
        least = -self._max_strides(-low, -self.offset)
        most = self._max_strides(high, self.offset)
        return (least, most) if self.stride > 0 else (-most, -least)

    def runs(self, intervals: Iterable[Span], outside: bool) -> list[Span]:
        """The possible k inside (or outside) the intervals, as sorted runs with gaps between."""
        runs: list[Span] = []
        for start, end in sorted(self.steps_within(*interval) for interval in intervals):
            start, end = max(start, self.low), min(end, self.high)
            if start > end:
                continue
            if runs and start <= runs[-1][1] + 1:
                runs[-1] = runs[-1][0], max(end, runs[-1][1])
            else:
                runs.append((start, end))
        if not outside:
            return runs
        starts = [self.low, *(end + 1 for _, end in runs)]
        ends = [*(start - 1 for start, _ in runs), self.high]
        gaps = zip(starts, ends, strict=True)
        return [(a, b) for a, b in gaps if a <= b and a != math.inf and b != -math.inf]

    def _max_strides(self, bound: float, offset: float) -> float:
        """The greatest integer m with offset + m·|stride|/scale ≤ bound."""
        if math.isinf(bound):
            return bound
        if isinstance(bound, int) and isinstance(offset, int):
            return (bound - offset) * self.scale // abs(self.stride)
        in_steps = steps(np.array([float(exact(bound) - exact(offset))]), float(self.scale))
        if in_steps.blurred[0]:  # rounding error could change the answer
            raise ModelError(f"the number {bound - offset!r} has too many digits to be exact")
        return int(in_steps.floor[0]) // abs(self.stride)


def common_denominator(numbers: Iterable[float]) -> int | None:
    """Their least common denominator. None if one is inexact, or if it would be too large."""
    scale = 1
    for each in numbers:
        if not isinstance(each, int):
            if (fraction := simple_fraction(each)) is None:
                return None
            scale = math.lcm(scale, fraction.denominator)
    return scale if scale <= _MAX_SCALE else None


def grid_of(expression: Linear) -> Grid | None:
    """The Grid of an expression in integer variables, with no bounds on k yet.

    None if its coefficients have no `common_denominator`.
    """
    if (scale := common_denominator(expression.terms.values())) is None:
        return None
    whole = sorted(
        (j, a * scale if isinstance(a, int) else int(exact(a) * scale))
        for j, a in expression.terms.items()
    )
    stride = math.gcd(*(a for _, a in whole)) or 1
    if whole and whole[0][1] < 0:
        stride = -stride
    terms = tuple((j, a // stride) for j, a in whole)
    return Grid(terms, stride, scale, offset=expression.constant)


def members(runs: Sequence[Span]) -> list[int]:
    """Every integer in these closed intervals."""
    return [k for start, end in runs for k in range(int(start), int(end) + 1)]
