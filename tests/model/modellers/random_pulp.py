"""Random PuLP models, judged by solving them through PuLP with the integers fixed at each point."""

import itertools
import operator
import random

import pulp
from differential import Case

# PuLP takes any category, and solves all of these as continuous.
CATEGORIES = [pulp.LpContinuous, "continuous", "integer", "binary", "Int", None]
OPTIMAL = 1
COMPARISONS = [operator.le, operator.ge, operator.le, operator.ge, operator.eq]


def random_problem(seed, point=()):
    """The same problem for the same seed, with its integers held to the point if one is given."""
    rng = random.Random(seed)
    problem = pulp.LpProblem("random", rng.choice([pulp.LpMinimize, pulp.LpMaximize]))
    add_variable = getattr(problem, "add_variable", pulp.LpVariable)
    integers = [
        add_variable("x", rng.choice([-1, -0.5, 0]), rng.choice([0, 1.5, 2]), pulp.LpInteger),
        add_variable("b", cat=pulp.LpBinary),
    ]
    others = [add_variable("u", -1, 1.5, rng.choice(CATEGORIES))] if seed % 2 else []

    def constant():
        return rng.choice([-2, -1, -0.5, 0, 0.25, 1, 1, 2])

    def linear(variables):
        return pulp.lpSum(constant() * x for x in rng.choices(variables, k=3)) + constant()

    problem += linear(integers)
    problem += pulp.lpSum(integers + others) <= 9  # so that every variable is in the problem
    for _ in range(rng.randint(1, 2)):
        problem += rng.choice(COMPARISONS)(linear(integers + others), linear(integers + others))
    for x, value in zip(integers, point, strict=False):
        problem += x == value
    return problem, integers, others


def random_case(seed):
    gains = {}
    for point in itertools.product(range(-1, 3), range(2)):
        fixed, _, _ = random_problem(seed, point)
        outcome = fixed.solve(pulp.HiGHS(msg=False))
        if int(getattr(outcome, "status", outcome)) == OPTIMAL:  # PuLP 4 returns more than a status
            gains[point] = -fixed.sense * fixed.objective.valueOrDefault()
    problem, integers, others = random_problem(seed)
    return Case(problem, integers, gains, str(problem.toDict()), has_others=bool(others))
