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
# A *step* is the spacing of the values that a sum of integer variables can take. Up to this many
# steps, a float tells a whole number from the halves on either side of it.
MAX_STEPS = 2.0**52
# A row with inexact numbers is scaled to a range of about 2^49 steps and rounded. It may be widened
# by this many steps for each term, 10^-13 of its range, without proof that no new point gets in.
INEXACT_STEPS_PER_TERM = 64
SOLVER_INFINITY = 1e20  # CPLEX, SCIP and HiGHS take a bound of this size for infinite

_MAX_PLACES = 18  # 10^18 fits in 64 bits
# Limits on a decimal's digits, read as one integer. Up to 12 digits are recognised within NOISE,
# and 13 if the float matches to the last bit. So are 15 if at most 9 follow the point, which takes
# in 10^9 − 10^-6 but not 9.99999999999998.
_MAX_NOISY_SIGNIFICAND = 1e12
_MAX_TYPED_SIGNIFICAND = 1e13
_MAX_LARGE_SIGNIFICAND = 1e15
_MAX_LARGE_PLACES = 9
_PLAINLY_DECIMAL = 10**4  # no fraction is looked for when the decimal's denominator is this small
_MAX_DENOMINATOR = 10**6
# A limit on q²·|x|. As that nears 1 / NOISE, every x has some p/q within NOISE of it. Below this
# limit, only 1 float in 1,000 matches a fraction by chance.
_MAX_COINCIDENCE = 1e12

# A bound is often a sum, or a difference such as 10.1 − 10, so it has more than NOISE in it.
_CANCELLATION_NOISE = 1e-9  # in steps
_SUMMATION_NOISE = 1e-14  # relative to the bound
_MAX_SNAP_DISTANCE = 1e-3  # in steps: a bound further from its grid is never moved onto it


def fractions(numbers: Floats) -> tuple[Floats, NDArray[np.int64]]:
    """The numerator and denominator, in lowest terms, that each finite number stands for.

    An inexact number is its own numerator, and has the denominator 0.
    """
    numerators = numbers.copy()
    denominators = np.ones(len(numbers), dtype=np.int64)
    non_integers = np.flatnonzero(numbers != np.rint(numbers))
    if len(non_integers):
        distinct, position = np.unique(numbers[non_integers], return_inverse=True)
        found = _denominators(distinct)[position]
        numerators[non_integers] = np.where(
            found > 0, np.rint(numbers[non_integers] * found), numbers[non_integers]
        )
        denominators[non_integers] = found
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

    floor: Floats  # the greatest whole number of steps that each bound allows
    on_grid: Bools  # whether the bound stands for exactly that many steps
    blurred: Bools  # whether rounding error could change `floor`, which is then unreliable


def steps(bounds: Floats, scale: Floats | float = 1.0) -> GridBounds:
    """Round upper bounds, which may be infinite, down to whole steps of size 1 / `scale`.

    A bound that misses a multiple of the step only by rounding error is snapped to that multiple.
    """
    with np.errstate(over="ignore"):
        nearest = np.rint(bounds * scale)
    nearest_value = nearest / scale
    on_grid = nearest_value == bounds
    size = np.abs(nearest)
    blurred = (size > MAX_STEPS) & np.isfinite(bounds)
    if on_grid.all():
        return GridBounds(nearest, ~blurred, blurred)

    # The next arrays have an entry only for each bound that is off the grid.
    off_grid = ~on_grid & ~blurred
    scales = np.broadcast_to(scale, bounds.shape)[off_grid]
    distance = np.abs(bounds[off_grid] - nearest_value[off_grid]) * scales
    # Sums of integers are exact, so a row of integers has no noise from summing.
    noise = _CANCELLATION_NOISE + np.where(scales > 1, _SUMMATION_NOISE, NOISE) * size[off_grid]
    snapped = distance <= np.minimum(noise, _MAX_SNAP_DISTANCE)
    # Too far to snap, yet the bound is so large that its own rounding error could explain that.
    doubtful = ~snapped & (scales > 1) & (distance <= NOISE * size[off_grid])
    is_noise = snapped | doubtful
    if is_noise.any():
        # x ≤ 5 − 10⁻⁹ is meant to exclude 5. Such a bound is recognised by being a short decimal.
        candidates = bounds[off_grid][is_noise]
        beyond_noise = (distance > NOISE * size[off_grid])[is_noise]
        is_deliberate = is_typed(candidates) | (beyond_noise & (_powers_of_ten(candidates) > 0))
        is_noise[is_noise] = ~is_deliberate
    on_grid[off_grid] = snapped & is_noise
    blurred[off_grid] = doubtful & is_noise
    below = ~on_grid & (bounds < nearest_value)
    return GridBounds(nearest - below, on_grid & ~blurred, blurred)


def integer_bounds(lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
    """The least and the greatest integer between each pair of bounds."""
    floors = steps(np.array([-lower, upper])).floor
    return 0.0 - floors[0], floors[1]  # plain negation would give −0.0


def is_typed(numbers: Floats) -> Bools:
    """Whether each number is, to its last bit, a decimal that someone could have written."""
    powers = _powers_of_ten(numbers)
    typed: Bools = (powers > 0) & _matches(numbers, np.maximum(powers, 1))
    return typed


def _denominators(numbers: Floats) -> NDArray[np.int64]:
    """The denominator of the fraction that each number stands for, or 0 if it is inexact.

    Where both a decimal and a small fraction match, the one less likely to match by chance wins.
    """
    powers = _powers_of_ten(numbers)
    digits = np.rint(numbers * powers).astype(np.int64)
    denominators: NDArray[np.int64] = powers // np.maximum(np.gcd(digits, powers), 1)
    unclear = np.flatnonzero((powers == 0) | (powers > _PLAINLY_DECIMAL))
    if len(unclear):
        numbers, powers = numbers[unclear], powers[unclear]
        fraction_denominators = _small_denominators(numbers)
        # About q² fractions in a unit interval have a denominator up to q.
        simpler = fraction_denominators**2 < powers
        as_close = _matches(numbers, np.maximum(fraction_denominators, 1)) | ~is_typed(numbers)
        chosen = (fraction_denominators > 0) & ((powers == 0) | (simpler & as_close))
        denominators[unclear[chosen]] = fraction_denominators[chosen]
    return denominators


def _matches(numbers: Floats, denominators: NDArray[np.int64]) -> Bools:
    """Whether each number is, to its last bit, a fraction with that denominator."""
    matches: Bools = np.rint(numbers * denominators) / denominators == numbers
    return matches


def _powers_of_ten(numbers: Floats) -> NDArray[np.int64]:
    """The least power of ten that turns each number into an integer of few digits, or 0."""
    powers = np.zeros(len(numbers), dtype=np.int64)
    pending = np.flatnonzero(np.abs(numbers) < _MAX_LARGE_SIGNIFICAND)
    for places in range(_MAX_PLACES + 1):
        if not len(pending):
            break
        sizes = np.abs(numbers[pending])
        digits = np.rint(sizes * 10.0**places)
        error = np.abs(digits / 10.0**places - sizes)
        limit = _MAX_LARGE_SIGNIFICAND if places <= _MAX_LARGE_PLACES else _MAX_TYPED_SIGNIFICAND
        short = (digits < _MAX_NOISY_SIGNIFICAND) & (error <= NOISE * sizes)
        found = short | ((digits < limit) & (error == 0))
        powers[pending[found]] = 10**places
        pending = pending[~found & (digits < limit)]
    return powers


def _small_denominators(numbers: Floats) -> NDArray[np.int64]:
    """The denominator of the first convergent of each continued fraction within NOISE, or 0."""
    found = np.zeros(len(numbers), dtype=np.int64)
    sizes = np.abs(numbers)
    max_denominators = np.minimum(
        _MAX_DENOMINATOR, np.sqrt(_MAX_COINCIDENCE / np.maximum(sizes, 1))
    )
    pending = np.arange(len(numbers))
    remainder = sizes % 1
    # The denominators of the last two convergents.
    previous, current = np.zeros(len(numbers)), np.ones(len(numbers))
    while len(pending):
        # A remainder so small gives a denominator past the limit, whatever it is.
        quotient, remainder = np.divmod(1 / np.maximum(remainder, NOISE), 1)
        previous, current = current, quotient * current + previous
        size = sizes[pending]
        close = np.abs(np.rint(size * current) / current - size) <= NOISE * size
        allowed = current <= max_denominators[pending]
        found[pending[close & allowed]] = current[close & allowed]
        continuing = allowed & ~close
        pending, remainder = pending[continuing], remainder[continuing]
        previous, current = previous[continuing], current[continuing]
    return found
