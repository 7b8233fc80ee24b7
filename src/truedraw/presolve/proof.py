"""Prove that a few rows leave an integer variable at most one value, whatever the others are.

The proof assumes two neighbouring values, and refutes that by bound propagation and branching.
The kernel `proof.cpp` does so for a whole program, in 64-bit integers. This runs before the rows
are scaled to fit those, so it takes integers of any size.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import product

Terms = tuple[tuple[int, int], ...]
Inequality = tuple[Terms, int]  # Σ coefficient·x[variable] ≤ bound
Range = tuple[int, int]

_MAX_TERMS = 200  # in all the rows; with more, no proof is tried
_MAX_DEPTH = 3  # of branching on binaries
_MAX_PAIRED_ROWS = 8  # with no more rows than this, the sums of pairs of them are used too
_PASSES = 3  # of propagation through the rows


def single_valued(
    variable: int, rows: Iterable[Inequality], bounds: Callable[[int], Range]
) -> bool:
    """Whether the rows, which all mention `variable`, provably leave it at most one value.

    False may only mean that no proof was found.
    """
    # Renumber the variables from 0, so that rows of the same pattern share a cached answer.
    local = {variable: 0}
    renamed = tuple(
        (tuple((local.setdefault(j, len(local)), a) for j, a in terms), bound)
        for terms, bound in rows
    )
    if sum(len(terms) for terms, _ in renamed) > _MAX_TERMS:
        return False
    return _single_valued(renamed, tuple(map(bounds, local)))


@lru_cache(maxsize=4096)
def _single_valued(rows: tuple[Inequality, ...], bounds: tuple[Range, ...]) -> bool:
    """As `single_valued`, for variable 0.

    The values allowed form an interval, so it is enough to refute that v and v + 1 both are. They
    both are if v + 1 satisfies the rows that limit it from above, and v those from below.
    """
    # Variable 0 stands for v. To put v + 1 in a row, move its coefficient into the bound.
    above = [(terms, bound - dict(terms)[0]) for terms, bound in rows if dict(terms)[0] > 0]
    below = [(terms, bound) for terms, bound in rows if dict(terms)[0] < 0]
    sums = [_add(*pair) for pair in product(above, below)] if len(rows) <= _MAX_PAIRED_ROWS else []
    low, high = bounds[0]
    box = [(low, high - 1), *bounds[1:]]  # v + 1 must be in range too
    return _refute(above + below + sums, box, _MAX_DEPTH)


def _add(first: Inequality, second: Inequality) -> Inequality:
    total = Counter(dict(first[0]))
    total.update(dict(second[0]))
    return tuple((j, a) for j, a in total.items() if a), first[1] + second[1]


def _refute(rows: list[Inequality], box: list[Range], depth: int) -> bool:
    """Whether bound propagation, with branching on binaries, shows that the box has no point.

    It narrows `box` in place.
    """
    for terms, bound in rows * _PASSES:
        min_activity = sum(a * (box[j][1] if a < 0 else box[j][0]) for j, a in terms)
        slack = bound - min_activity
        if slack < 0:
            return True
        for j, a in terms:
            low, high = box[j]
            room = slack // abs(a)
            box[j] = (low, min(high, low + room)) if a > 0 else (max(low, high - room), high)
    binary = [j for j, (low, high) in enumerate(box) if high - low == 1]
    if not depth or not binary:
        return False
    j = binary[0]
    return all(_refute(rows, [*box[:j], (x, x), *box[j + 1 :]], depth - 1) for x in box[j])
