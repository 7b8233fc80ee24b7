"""What a float in a model stands for. This is the only place that allows for rounding errors.

A float that is a short decimal or a small fraction, give or take its last bits, is that number, so
0.1x + 0.2y = 0.3 holds at x = y = 1. Any other float is *inexact*: it is known to a relative
NOISE. Everything after this reading is exact arithmetic.
"""

from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]

# The error of a few operations on floats. Two decimals of 15 digits differ by more.
NOISE = 2.0**-50
# Up to here, a float tells a whole number from the halves on either side of it.
MOST_STEPS = 2.0**52
# A row with inexact numbers is rounded to about 2^49 steps. It may be widened by so many for each
# term, which is 10^-13 of its range, without a check that this lets no point in.
INEXACT_STEPS_A_TERM = 64

_MOST_PLACES = 18  # 10^18 fits in 64 bits
_SHORT = 1e12  # a decimal with fewer digits than this is recognised through noise
_TYPED = 1e13  # with fewer than this, when it matches to the last bit
_TYPED_LARGE, _TYPED_LARGE_PLACES = 1e15, 9  # likewise 10^9 − 10^-6, but not 9.99999999999998
_PLAINLY_DECIMAL = 10**4  # no fraction is looked for when the decimal's denominator is this small
_MOST_DENOMINATOR = 10**6
# Some p/q lies within NOISE of any x once q²·|x| nears 1 / NOISE. Below this, 1 float in 1,000.
_MOST_COINCIDENCE = 1e12

# A bound is often a sum, or a difference such as 10.1 − 10, so it has more than NOISE in it.
_CANCELLED_STEPS = 1e-9
_SUMMED_NOISE = 1e-14
_MOST_MISS = 1e-3  # of a step: a bound further from its grid is never moved onto it


def fractions(numbers: Floats) -> tuple[Floats, NDArray[np.int64]]:
    """The numerator and denominator, in lowest terms, that each finite number stands for.

    An inexact number is its own numerator, and has the denominator 0.
    """
    numerators = numbers.copy()
    denominators = np.ones(len(numbers), dtype=np.int64)
    broken = np.flatnonzero(numbers != np.rint(numbers))
    if len(broken):
        distinct, position = np.unique(numbers[broken], return_inverse=True)
        found = _denominators(distinct)[position]
        numerators[broken] = np.where(found > 0, np.rint(numbers[broken] * found), numbers[broken])
        denominators[broken] = found
    return numerators, denominators


@lru_cache(maxsize=4096)
def simple_fraction(number: float) -> Fraction | None:
    """The short decimal or small fraction that a float stands for; None if it is inexact."""
    if float(number).is_integer():
        return Fraction(int(number))
    numerators, denominators = fractions(np.array([number], dtype=float))
    return Fraction(int(numerators[0]), int(denominators[0])) if denominators[0] else None


def exact(number: float) -> Fraction:
    """What a float stands for, or its own value if it is inexact."""
    return simple_fraction(float(number)) or Fraction(number)


@dataclass(frozen=True, eq=False)
class GridBounds:
    """Upper bounds on sums that can only be multiples of a step, counted in steps."""

    floor: Floats  # the most steps that each bound allows
    on_grid: Bools  # whether the bound is just that many steps
    blurred: Bools  # whether its last bits would decide `floor`, which then means nothing


def steps(bounds: Floats, scale: Floats | float = 1.0) -> GridBounds:
    """Read upper bounds, which may be infinite, on sums whose step is 1 / `scale`."""
    with np.errstate(over="ignore"):
        nearest = np.rint(bounds * scale)
    grid = nearest / scale
    on_grid = grid == bounds
    size = np.abs(nearest)
    blurred = (size > MOST_STEPS) & np.isfinite(bounds)
    if on_grid.all():
        return GridBounds(nearest, ~blurred, blurred)

    off = ~on_grid & ~blurred
    scales = np.broadcast_to(scale, bounds.shape)[off]
    miss = np.abs(bounds[off] - grid[off]) * scales
    # Sums of integers are exact, so a row of integers has no noise from summing.
    noise = _CANCELLED_STEPS + np.where(scales > 1, _SUMMED_NOISE, NOISE) * size[off]
    snapped = miss <= np.minimum(noise, _MOST_MISS)
    doubtful = ~snapped & (scales > 1) & (miss <= NOISE * size[off])
    near = snapped | doubtful
    if near.any():
        # x ≤ 5 − 10⁻⁹ is meant to leave 5 out, and is known by being a decimal of its own.
        candidates = bounds[off][near]
        apart = (miss > NOISE * size[off])[near]
        near[near] = ~(is_typed(candidates) | (apart & (_powers_of_ten(candidates) > 0)))
    on_grid[off] = snapped & near
    blurred[off] = doubtful & near
    below = ~on_grid & (bounds < grid)
    return GridBounds(nearest - below, on_grid & ~blurred, blurred)


def integer_bounds(lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
    """The least and the greatest integer between each pair of bounds."""
    floors = steps(np.array([-lower, upper])).floor
    return 0.0 - floors[0], floors[1]


def is_typed(numbers: Floats) -> Bools:
    """Whether each number is, to its last bit, a decimal that someone could have written."""
    powers = _powers_of_ten(numbers)
    typed: Bools = (powers > 0) & _matches(numbers, np.maximum(powers, 1))
    return typed


def _denominators(numbers: Floats) -> NDArray[np.int64]:
    """0 for an inexact number. Of a decimal and a fraction, the lesser coincidence is taken."""
    powers = _powers_of_ten(numbers)
    digits = np.rint(numbers * powers).astype(np.int64)
    denominators: NDArray[np.int64] = powers // np.maximum(np.gcd(digits, powers), 1)
    unclear = np.flatnonzero((powers == 0) | (powers > _PLAINLY_DECIMAL))
    if len(unclear):
        numbers, powers = numbers[unclear], powers[unclear]
        small = _small_denominators(numbers)
        # About q² fractions in a unit interval have a denominator up to q.
        simpler = small**2 < powers
        as_close = _matches(numbers, np.maximum(small, 1)) | ~is_typed(numbers)
        chosen = (small > 0) & ((powers == 0) | (simpler & as_close))
        denominators[unclear[chosen]] = small[chosen]
    return denominators


def _matches(numbers: Floats, denominators: NDArray[np.int64]) -> Bools:
    matches: Bools = np.rint(numbers * denominators) / denominators == numbers
    return matches


def _powers_of_ten(numbers: Floats) -> NDArray[np.int64]:
    """The least power of ten that makes each number a short integer, or 0."""
    powers = np.zeros(len(numbers), dtype=np.int64)
    waiting = np.flatnonzero(np.abs(numbers) < _TYPED_LARGE)
    for places in range(_MOST_PLACES + 1):
        if not len(waiting):
            break
        sizes = np.abs(numbers[waiting])
        digits = np.rint(sizes * 10.0**places)
        miss = np.abs(digits / 10.0**places - sizes)
        most_typed = _TYPED_LARGE if places <= _TYPED_LARGE_PLACES else _TYPED
        short = (digits < _SHORT) & (miss <= NOISE * sizes)
        found = short | ((digits < most_typed) & (miss == 0))
        powers[waiting[found]] = 10**places
        waiting = waiting[~found & (digits < most_typed)]
    return powers


def _small_denominators(numbers: Floats) -> NDArray[np.int64]:
    """The denominator of the first convergent of each continued fraction within NOISE, or 0."""
    found = np.zeros(len(numbers), dtype=np.int64)
    sizes = np.abs(numbers)
    most = np.minimum(_MOST_DENOMINATOR, np.sqrt(_MOST_COINCIDENCE / np.maximum(sizes, 1)))
    waiting = np.arange(len(numbers))
    remainder = sizes % 1
    previous, current = np.zeros(len(numbers)), np.ones(len(numbers))
    while len(waiting):
        # A remainder so small gives a denominator past the limit, whatever it is.
        quotient, remainder = np.divmod(1 / np.maximum(remainder, NOISE), 1)
        previous, current = current, quotient * current + previous
        size = sizes[waiting]
        close = np.abs(np.rint(size * current) / current - size) <= NOISE * size
        allowed = current <= most[waiting]
        found[waiting[close & allowed]] = current[close & allowed]
        going = allowed & ~close
        waiting, remainder = waiting[going], remainder[going]
        previous, current = previous[going], current[going]
    return found
