"""The truncated geometric: weight exp(rate·x) on the integers from lower to upper, elementwise.

The formulas count *steps* from the heavier end of the range. Each step multiplies the weight by
exp(−a), where a = |rate|.
"""

import numpy as np

from truedraw.model import Floats

_BLOCK = 2.0**20  # values that one uniform number chooses among
_MIN_STEEPNESS = 1e-200  # stands in for 0, at which the formulas are 0/0
_NEARLY_FLAT = 1e-4  # nats over the whole range, below which the mean's closed form loses precision


def _steepness(rates: Floats) -> Floats:
    steepness: Floats = np.maximum(np.abs(rates), _MIN_STEEPNESS)
    return steepness


def log_mass(rates: Floats, lower: Floats, upper: Floats) -> Floats:
    a = _steepness(rates)
    log_series = np.log(np.expm1(-a * (upper - lower + 1)) / np.expm1(-a))
    log_total: Floats = np.maximum(rates * lower, rates * upper) + log_series
    return log_total


def mean(rates: Floats, lower: Floats, upper: Floats) -> Floats:
    a = _steepness(rates)
    count = upper - lower + 1
    steps = count * np.exp(-a * count) / np.expm1(-a * count) - np.exp(-a) / np.expm1(-a)
    nearly_flat = (count - 1) * (0.5 - a * (count + 1) / 12)  # the same, to first order in a
    steps = np.clip(np.where(a * count < _NEARLY_FLAT, nearly_flat, steps), 0, count - 1)
    return np.where(rates > 0, upper - steps, lower + steps)


def draw(rates: Floats, lower: Floats, upper: Floats, rng: np.random.Generator) -> Floats:
    """One draw for each element. The three arrays must have the same shape."""
    a = _steepness(rates)
    count = upper - lower + 1
    steps = _steps(a, count, rng)
    if count.max(initial=0) > _BLOCK:
        # One uniform number cannot resolve a huge range: keep its block, and draw again inside.
        steps -= steps % _BLOCK
        steps += _steps(a, np.minimum(_BLOCK, count - steps), rng)
    return np.where(rates > 0, upper - steps, lower + steps)


def _steps(a: Floats, count: Floats, rng: np.random.Generator) -> Floats:
    """A number of steps below `count`, by inverting the CDF."""
    distance = np.log1p(rng.random(count.shape) * np.expm1(-a * count)) / -a
    steps: Floats = np.minimum(np.floor(distance), count - 1)
    return steps
