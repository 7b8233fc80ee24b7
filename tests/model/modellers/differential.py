"""Compare truedraw, through its public API, with what a library says of its own model."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from forced import check_networks

import truedraw as td

BETA = 0.125


@dataclass(frozen=True)
class Case:
    """A model, and the library's account of it.

    `solutions` maps the values of `variables` to the objective, signed so that more is better, or
    to None if there is none to compare. `has_others` says that the model has further variables,
    which `over` must leave out. `verdicts` asks the solver in other ways whether one point is a
    solution, since a solver's list can have errors of its own.
    """

    problem: Any
    variables: list
    solutions: dict[tuple, float | None]
    text: str
    has_others: bool = False
    verdicts: Callable[[tuple], list[bool]] | None = None


class MismatchError(Exception):
    """truedraw and the library differ."""


def compare(case):
    """Raise on a mismatch. Return the points on which the library contradicts its own list."""
    over = case.variables if case.has_others else None
    count = td.count(case.problem, over=over)
    found = set()
    if count:
        samples = td.sample(case.problem, count, over=over, replace=False, seed=0)
        found = {tuple(sample[case.variables]) for sample in samples}
    if len(found) != count:
        raise MismatchError(f"{count} solutions are counted, but only {len(found)} differ")

    disputed = sorted(found ^ case.solutions.keys())
    for point in disputed:
        if case.verdicts is None or (point in found) not in case.verdicts(point):
            raise MismatchError(f"truedraw {'allows' if point in found else 'lacks'} {point}")

    gains = case.solutions.values()
    if found and not disputed and None not in gains:
        best = max(gains)
        expected = BETA * best + math.log(sum(math.exp(BETA * (gain - best)) for gain in gains))
        log_z = td.log_partition(case.problem, over=over, beta=BETA, method="compile").value
        if not math.isclose(log_z, expected, abs_tol=1e-6):
            raise MismatchError(f"ln Z is {log_z}, and should be {expected}")
    # On models this small, the planner would seldom get as far as the network.
    check_networks(case.problem, over=over)
    return disputed
