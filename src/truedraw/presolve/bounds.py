"""Find the bounds that the rows imply, for variables that have none or only very wide ones.

Bound propagation goes first, and then optimisation-based bound tightening: an exact LP for each
bound that is still *loose*, which means infinite or huge. A `Reading` is a model with its floats
read as exact numbers, and an *end* is a lower or an upper bound.
"""

import math
from collections import defaultdict

import numpy as np

from truedraw._errors import InfeasibleError, ModelError
from truedraw._limits import Limits
from truedraw.backends.linear import Constraint, ExactBound, System, as_float
from truedraw.backends.lp import Lp
from truedraw.backends.mip import is_feasible
from truedraw.backends.reading import Reading
from truedraw.backends.simplex import Farkas, Unbounded
from truedraw.model import Bools, Floats
from truedraw.model.numbers import SOLVER_INFINITY
from truedraw.model.propagation import fill_bounds
from truedraw.program.scaling import MAX_EXACT_SUM

_LOOSE_BOUND = 2.0**31  # a bound beyond this may only stand for "none", so the rows are asked too
_MAX_HIDDEN_LPS = 100  # if more hidden integers need an LP, they all go without bounds
_FEASIBILITY_NODES = 1000
_FIRST_ROWS = 32  # in the first LP for a bound
_ROWS_GROWTH = 8  # the factor by which each further LP has more rows


def implied_bounds(reading: Reading, sampled: Bools, limits: Limits) -> tuple[Floats, Floats]:
    """Lower and upper bounds on every feasible point, rounded inwards for the integers."""
    model = reading.model
    lower, upper = _propagated(reading, *reading.box, limits)
    needs_lp = _loose(lower, upper).any(axis=0) & model.integer
    if np.sum(needs_lp & ~sampled) > _MAX_HIDDEN_LPS:
        needs_lp &= sampled
    if not needs_lp.any():
        return lower, upper
    solver = _LocalLps(reading.system(limits), limits)
    ends = np.array([lower, upper])
    for j, is_upper in np.argwhere((_loose(lower, upper) & needs_lp).T).tolist():
        ends[is_upper, j] = end = solver.bound(j, sign=1 if is_upper else -1)
        if sampled[j] and abs(end) > MAX_EXACT_SUM:
            # That there is no integer point at all is the more useful thing to report.
            if is_feasible(solver.system, _FEASIBILITY_NODES, limits) is False:
                raise InfeasibleError
            raise too_wide(reading, j, end)
    return _propagated(reading, ends[0], ends[1], limits)


def too_wide(reading: Reading, variable: int, end: float) -> ModelError:
    """The error for a variable to be sampled, which reaches as far as `end`."""
    name = reading.model.names[variable]
    if abs(end) >= SOLVER_INFINITY:
        return ModelError(
            f"variable {name!r} is unbounded, so its values cannot be sampled: give it lower and "
            "upper bounds"
        )
    return ModelError(
        f"variable {name!r} reaches {end:.3g}, and only values within ±2^50 (about 10^15) can be "
        "sampled: narrow its range, or split it in two, such as its high and low 32 bits"
    )


def _loose(lower: Floats, upper: Floats) -> Bools:
    """Which lower bounds (row 0) and upper bounds (row 1) are so wide as to say next to nothing."""
    loose: Bools = (np.array([-lower, upper]) > _LOOSE_BOUND) & (upper - lower > _LOOSE_BOUND)
    return loose


def _propagated(
    reading: Reading, lower: Floats, upper: Floats, limits: Limits
) -> tuple[Floats, Floats]:
    """The bounds, with the loose ones tightened by bound propagation through single rows."""
    model = reading.model
    start = np.where(_loose(lower, upper), [[-np.inf], [np.inf]], [lower, upper])
    # Propagation keeps the first finite bound that it finds, so a side such as 1e30 must give none.
    row_lower = np.where(model.row_lower > -SOLVER_INFINITY, model.row_lower, -np.inf)
    row_upper = np.where(model.row_upper < SOLVER_INFINITY, model.row_upper, np.inf)
    low, high = fill_bounds(model.A, row_lower, row_upper, start[0], start[1], limits)
    lower = np.maximum(lower, np.where(model.integer, np.ceil(low), low))
    upper = np.minimum(upper, np.where(model.integer, np.floor(high), high))
    if (lower > upper).any():
        raise InfeasibleError
    return lower, upper


class _LocalLps:
    """Bounds variables by LPs over the rows nearest to each, which are small and usually enough."""

    def __init__(self, system: System, limits: Limits) -> None:
        self.system = system
        self._limits = limits
        self._lower = list(system.lower)
        self._upper = list(system.upper)
        self._rows_of: dict[int, list[int]] = defaultdict(list)
        for i, row in enumerate(limits.checked(system.rows)):
            for j in row.terms:
                self._rows_of[j].append(i)

    def bound(self, variable: int, sign: int) -> float:
        """An integer variable's upper bound (sign 1) or lower bound (−1). Later LPs use it too.

        Any subset of the rows gives a valid bound. The subset grows until the bound is no longer
        loose, or no connected row is left.
        """
        max_rows = _FIRST_ROWS
        while True:
            system = self._subsystem_around(variable, max_rows)
            cost = {0: -sign}  # to maximise sign·x, where x is the subsystem's variable 0
            try:
                outcome = Lp(system).minimise(cost, system.lower, system.upper, self._limits)
            except Unbounded:
                maximum: ExactBound = math.inf
            else:
                if isinstance(outcome, Farkas):  # a proof of infeasibility
                    raise InfeasibleError
                maximum = math.floor(sign * outcome[0])
            if maximum <= _LOOSE_BOUND or len(system.rows) < max_rows:
                (self._upper if sign > 0 else self._lower)[variable] = sign * maximum
                return as_float(sign * maximum)
            max_rows *= _ROWS_GROWTH

    def _subsystem_around(self, variable: int, max_rows: int) -> System:
        """The first `max_rows` rows of a breadth-first search from a variable.

        The variables are renumbered, and that one becomes variable 0.
        """
        variables = [variable]  # also the search's queue: it grows during the loop
        position = {variable: 0}
        rows: dict[int, Constraint] = {}
        for i in self._limits.checked(i for j in variables for i in self._rows_of[j]):
            if len(rows) == max_rows:
                break
            if i not in rows:
                row = self.system.rows[i]
                for j in row.terms:
                    if j not in position:
                        position[j] = len(variables)
                        variables.append(j)
                rows[i] = row.renumbered(position)
        lower = [self._lower[j] for j in variables]
        upper = [self._upper[j] for j in variables]
        return System(list(rows.values()), lower, upper, self.system.integer[variables])
