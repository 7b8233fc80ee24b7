"""Solve a square, sparse system of equations exactly, by Gaussian elimination in integers.

An equation is its `Terms`, which are integer coefficients by variable, and a rational total.
"""

import heapq
import math
from collections import defaultdict

from truedraw._limits import Limits
from truedraw.backends.linear import Number, Terms, ratio


class Singular(ArithmeticError):
    """The equations do not have just one solution."""


def solve(equations: list[Terms], totals: list[Number], limits: Limits) -> dict[int, Number]:
    """The values at which each equation's terms add up to its total. It overwrites both lists.

    The shortest equation is always the next pivot, so a triangular system causes no fill.
    """
    equations_with: dict[int, set[int]] = defaultdict(set)
    for i, terms in enumerate(equations):
        for j in terms:
            equations_with[j].add(i)
    queue = [(len(terms), i) for i, terms in enumerate(equations)]
    heapq.heapify(queue)
    pivots: dict[int, int] = {}  # the variable that each equation gives, in the order taken
    while queue:
        length, i = heapq.heappop(queue)
        pivot = equations[i]
        if i in pivots or length != len(pivot):
            continue  # the entry is out of date
        if not pivot:
            raise Singular
        for j in pivot:
            equations_with[j].discard(i)
        # Solve for the variable in the fewest other equations, which causes the least fill.
        pivots[i] = variable = min(pivot, key=lambda j: len(equations_with[j]))
        if length == 1:
            totals[i] = ratio(totals[i], pivot[variable])
            pivot[variable] = 1
        else:
            limits.check_time()
        for k in equations_with.pop(variable):
            if length == 1:
                totals[k] -= equations[k].pop(variable) * totals[i]
            else:
                equations[k], totals[k] = _cancel(
                    variable, equations[k], totals[k], pivot, totals[i]
                )
                for j in pivot:
                    if j in equations[k]:
                        equations_with[j].add(k)
                    else:
                        equations_with[j].discard(k)
            heapq.heappush(queue, (len(equations[k]), k))

    # Back substitution.
    values: dict[int, Number] = {}
    for i, variable in reversed(pivots.items()):
        coefficient = equations[i].pop(variable)
        rest = sum(a * values[j] for j, a in equations[i].items())
        values[variable] = ratio(totals[i] - rest, coefficient)
    return values


def _cancel(
    variable: int, terms: Terms, total: Number, pivot: Terms, pivot_total: Number
) -> tuple[Terms, Number]:
    """An equation with `variable` taken out, in lowest terms."""
    common = math.gcd(pivot[variable], terms[variable])
    own_factor = pivot[variable] // common
    pivot_factor = terms[variable] // common
    combined = {j: own_factor * a for j, a in terms.items()}
    for j, a in pivot.items():
        combined[j] = combined.get(j, 0) - pivot_factor * a
    divisor = math.gcd(*combined.values()) or 1
    reduced = {j: a // divisor for j, a in combined.items() if a}
    return reduced, ratio(own_factor * total - pivot_factor * pivot_total, divisor)
