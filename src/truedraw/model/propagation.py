"""Finite bounds for variables that have none, where single rows imply them.

The bounds are rounded outward. They never decide a point, since the rows that imply them stay.
"""

import math
from collections import defaultdict

import numpy as np
from scipy.sparse import csr_array

from truedraw._arrays import Bools, Floats
from truedraw._limits import Limits

# More than summing in floats can lose, and than reading a row's numbers can move it by:
_PAD_OF_ACTIVITY = 1e-12
_PAD_OF_COEFFICIENTS = 1e-8


def fill_bounds(
    A: "csr_array[np.float64]",
    row_lower: Floats,
    row_upper: Floats,
    lower: Floats,
    upper: Floats,
    limits: Limits,
) -> tuple[Floats, Floats]:
    """The bounds, with as many infinite ones made finite as can be, in linear time.

    Write each side of a row as Σ a·x ≤ b. It bounds one variable once every other term has a
    least value, so it is looked at when one term lacks that, and again when none does.
    """
    missing = np.isinf([lower, upper])
    if not missing.any():
        return lower, upper
    ends = np.column_stack([lower, upper]).ravel().tolist()  # end 2j is x[j]'s lower bound
    sides = _sides(A, row_lower, row_upper, missing[0] | missing[1], limits)
    lacking = [0] * len(sides)
    waiting_for = defaultdict(list)
    for at, (terms, _) in enumerate(limits.checked(sides)):
        for end, _ in terms:
            if math.isinf(ends[end]):
                lacking[at] += 1
                waiting_for[end].append(at)

    ready = [at for at, count in enumerate(lacking) if count <= 1]
    while ready:
        found: dict[int, float] = {}
        for at in limits.checked(ready):
            for end, value in _implied(*sides[at], ends):
                tightest = min if end % 2 else max
                found[end] = tightest(found.get(end, value), value)
        affected = []
        for end, value in found.items():
            ends[end] = value
            for at in waiting_for.pop(end, ()):
                lacking[at] -= 1
                affected.append(at)
        ready = [at for at in dict.fromkeys(affected) if lacking[at] <= 1]
    return np.array(ends[0::2]), np.array(ends[1::2])


_Terms = list[tuple[int, float]]  # each coefficient, after the end that makes its term least


def _sides(
    A: "csr_array[np.float64]",
    row_lower: Floats,
    row_upper: Floats,
    unbounded: Bools,
    limits: Limits,
) -> list[tuple[_Terms, float]]:
    """The finite sides of the rows that mention an unbounded variable."""
    mentions = np.concatenate([[0], np.cumsum(unbounded[A.indices])])
    rows = np.flatnonzero(np.diff(mentions[A.indptr])).tolist()
    starts = A.indptr.tolist()
    columns = A.indices.tolist()
    data = A.data.tolist()
    sides = []
    for sign, bounds in ((1, row_upper.tolist()), (-1, row_lower.tolist())):
        for row in limits.checked(rows):
            if math.isfinite(bounds[row]):
                span = range(starts[row], starts[row + 1])
                terms = [(2 * columns[k] + (sign * data[k] < 0), sign * data[k]) for k in span]
                sides.append((terms, sign * bounds[row]))
    return sides


def _implied(terms: _Terms, bound: float, ends: list[float]) -> list[tuple[int, float]]:
    """The infinite ends that one side makes finite, and their values."""
    lacking = [(end, a) for end, a in terms if math.isinf(ends[end])]
    least = [a * ends[end] for end, a in terms if math.isfinite(ends[end])]
    size = abs(bound) + sum(map(abs, least))
    if not math.isfinite(size):
        return []
    pad = _PAD_OF_ACTIVITY * size + _PAD_OF_COEFFICIENTS * sum(abs(a) for _, a in terms)
    room = bound - math.fsum(least) + pad
    implied = [
        (end ^ 1, room / a + (0.0 if lacking else ends[end]))
        for end, a in lacking or terms
        if math.isinf(ends[end ^ 1])
    ]
    return [(end, value) for end, value in implied if math.isfinite(value)]
