"""Bound propagation in floats, to give finite bounds to variables that have none.

The bounds are padded outward. They never decide whether a point is feasible, since the rows that
imply them stay in the model.

Both bounds of all variables are kept in one list, `ends`: end 2j is the lower bound of x[j], and
end 2j + 1 its upper bound. So `end ^ 1` is the same variable's other bound.
"""

import math
from collections import defaultdict

import numpy as np
from scipy.sparse import csr_array

from truedraw._arrays import Bools, Floats
from truedraw._limits import Limits

# Relative padding. It exceeds the error of summing in floats, and the amount by which `numbers.py`
# may move a row when it reads its floats.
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

    Write each side of a row as Σ a·x ≤ b. It bounds a variable once every other term has a finite
    minimum. So it is visited when just one term is unbounded below, and again when none is.
    """
    missing = np.isinf([lower, upper])
    if not missing.any():
        return lower, upper
    ends = np.column_stack([lower, upper]).ravel().tolist()
    sides = _sides(A, row_lower, row_upper, missing[0] | missing[1], limits)
    unbounded_terms = [0] * len(sides)
    waiting_for = defaultdict(list)  # for each infinite end, the sides that need it
    for side, (terms, _) in enumerate(limits.checked(sides)):
        for end, _ in terms:
            if math.isinf(ends[end]):
                unbounded_terms[side] += 1
                waiting_for[end].append(side)

    ready = [side for side, count in enumerate(unbounded_terms) if count <= 1]
    while ready:
        found: dict[int, float] = {}
        for side in limits.checked(ready):
            for end, value in _implied(*sides[side], ends):
                is_upper = end % 2
                tightest = min if is_upper else max
                found[end] = tightest(found.get(end, value), value)
        affected = []
        for end, value in found.items():
            ends[end] = value
            for side in waiting_for.pop(end, ()):
                unbounded_terms[side] -= 1
                affected.append(side)
        ready = [side for side in dict.fromkeys(affected) if unbounded_terms[side] <= 1]
    return np.array(ends[0::2]), np.array(ends[1::2])


_Terms = list[tuple[int, float]]  # for each term: the end that minimises it, and its coefficient


def _sides(
    A: "csr_array[np.float64]",
    row_lower: Floats,
    row_upper: Floats,
    unbounded: Bools,
    limits: Limits,
) -> list[tuple[_Terms, float]]:
    """The finite sides of the rows that mention an unbounded variable, each as Σ a·x ≤ b."""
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
                # A term is least at its upper bound if its coefficient is negative.
                terms = [(2 * columns[k] + (sign * data[k] < 0), sign * data[k]) for k in span]
                sides.append((terms, sign * bounds[row]))
    return sides


def _implied(terms: _Terms, bound: float, ends: list[float]) -> list[tuple[int, float]]:
    """The infinite ends that one side makes finite, and their values."""
    unbounded = [(end, a) for end, a in terms if math.isinf(ends[end])]
    minima = [a * ends[end] for end, a in terms if math.isfinite(ends[end])]
    size = abs(bound) + sum(map(abs, minima))
    if not math.isfinite(size):
        return []
    pad = _PAD_OF_ACTIVITY * size + _PAD_OF_COEFFICIENTS * sum(abs(a) for _, a in terms)
    slack = bound - math.fsum(minima) + pad
    # If one term is unbounded below, only its variable can be bounded. Otherwise any can, and the
    # slack counts from the end that minimises its term.
    implied = [
        (end ^ 1, slack / a + (0.0 if unbounded else ends[end]))
        for end, a in unbounded or terms
        if math.isinf(ends[end ^ 1])
    ]
    return [(end, value) for end, value in implied if math.isfinite(value)]
