"""The exact simplex method, from HiGHS's basis and from none, against the vertices."""

import itertools
import random
from fractions import Fraction

import numpy as np
import pytest

from truedraw._limits import Limits
from truedraw.backends.linear import Constraint, System
from truedraw.backends.lp import Lp
from truedraw.backends.simplex import Farkas, Simplex

BOX = [-4, -4], [4, 4]


def least_at_vertices(rows, cost):
    lines = [(row.terms[0], row.terms[1], row.bound) for row in rows]
    lines += [(1, 0, -4), (1, 0, 4), (0, 1, -4), (0, 1, 4)]
    costs = []
    for (a, b, e), (c, d, f) in itertools.combinations(lines, 2):
        if determinant := a * d - b * c:
            x = Fraction(e * d - b * f, determinant), Fraction(a * f - e * c, determinant)
            if max(map(abs, x)) <= 4 and all(row.holds(x) for row in rows):
                costs.append(cost[0] * x[0] + cost[1] * x[1])
    return min(costs, default=None)


def with_highs(rows, cost):
    return Lp(System(rows, *BOX, np.zeros(2, dtype=bool))).minimise(cost, *BOX, Limits())


def from_nothing(rows, cost):
    lower, upper = BOX[0] + [row.low for row in rows], BOX[1] + [row.high for row in rows]
    return Simplex(rows, lower, upper, {}, Limits()).minimise(cost)


@pytest.mark.parametrize("solve", [with_highs, from_nothing])
def test_rows_that_differ_far_below_any_tolerance(solve):
    rng, infeasible = random.Random(0), 0

    def number():
        return rng.choice([-2, -1, 1, 2]) * 10**20 + rng.randint(-2, 2)

    for _ in range(300):
        rows = [
            Constraint({0: number(), 1: number()}, number(), rng.random() < 0.2) for _ in range(4)
        ]
        cost = {0: number(), 1: number()}
        outcome = solve(rows, cost)
        if isinstance(outcome, Farkas):
            infeasible += 1
            assert least_at_vertices(rows, cost) is None
            weighed = [(y, rows[i]) for i, y in outcome.multipliers.items()]
            least = -4 * sum(abs(sum(y * row.terms[j] for y, row in weighed)) for j in (0, 1))
            assert least > sum(y * (row.high if y > 0 else row.low) for y, row in weighed)
        else:
            assert outcome.value(cost) == least_at_vertices(rows, cost)
    assert 50 < infeasible < 250
