"""Turn rows of floats into rows of integers, so that 0.1x + 0.2y = 0.3 holds at x = y = 1."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache

import numpy as np

from truedraw._errors import ModelError
from truedraw.model import Floats
from truedraw.program.inequalities import Matrix, row_sums, with_data

LARGEST = 2.0**50  # of a row's activity: sums of a few such integers are exact in float64
TOLERANCE = 1e-9  # relative to its largest activity, of a row that has no exact integer form
_ROUNDING = 1e-15


@lru_cache(maxsize=4096)
def simple_fraction(number: float) -> Fraction | None:
    """The short decimal or small fraction that a float stands for, if there is one."""
    if number.is_integer():
        return Fraction(int(number))
    for fraction in (Fraction(f"{number:.12g}"), Fraction(number).limit_denominator(10**6)):
        if abs(fraction - number) <= _ROUNDING * abs(number):
            return fraction
    return None


def exact(number: float) -> Fraction:
    return simple_fraction(float(number)) or Fraction(number)


def floor(bounds: Floats) -> Floats:
    """Round down, except where only floating-point error keeps a bound below an integer."""
    nearest = np.rint(bounds)
    close = np.isclose(bounds, nearest, rtol=10 * _ROUNDING, atol=1e-9)
    return np.where(close, nearest, np.floor(bounds))


def integer_rows(
    A: Matrix, row_lower: Floats, row_upper: Floats, reach: Floats, name: Callable[[int], str]
) -> tuple[Matrix, Floats, Floats]:
    """Rows of integers that the same integer points with |x| ≤ reach satisfy."""
    data = A.data.copy()
    largest = row_sums(A, np.abs(data) * np.maximum(reach, 1)[A.indices])
    fractional = row_sums(A, data != np.rint(data)) > 0
    scale, slack = np.ones(len(largest)), np.zeros(len(largest))
    for row in np.flatnonzero(fractional | (largest > LARGEST)).tolist():
        entries = slice(A.indptr[row], A.indptr[row + 1])
        factor = _common_denominator(data[entries], LARGEST / largest[row])
        if factor is None:
            # Round to the finest grid that fits, and widen the row by what rounding can add up to.
            factor, slack[row] = LARGEST / largest[row], reach[A.indices[entries]].sum() / 2 + 8
            if not fractional[row] or 2 * slack[row] > TOLERANCE * LARGEST:
                raise ModelError(
                    f"row {name(row)!r} needs more than 15 digits to be summed exactly: give its "
                    "coefficients fewer digits, or its variables tighter bounds"
                )
        scale[row], data[entries] = factor, np.rint(data[entries] * factor)
    return with_data(A, data), -floor(slack - row_lower * scale), floor(row_upper * scale + slack)


def _common_denominator(numbers: Floats, limit: float) -> float | None:
    common = 1
    for number in numbers.tolist():
        if (fraction := simple_fraction(number)) is None:
            return None
        if (common := math.lcm(common, fraction.denominator)) > limit:
            return None
    return common
