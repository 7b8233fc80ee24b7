"""Bounds that the rows imply, for variables that have none or only very wide ones."""

import math
from collections import defaultdict

import numpy as np

from truedraw._errors import InfeasibleError, ModelError
from truedraw._limits import Limits
from truedraw.backends.linear import Constraint, End, System, as_float
from truedraw.backends.lp import Lp
from truedraw.backends.mip import is_feasible
from truedraw.backends.reading import Reading
from truedraw.backends.simplex import Farkas, Unbounded
from truedraw.model import Bools, Floats
from truedraw.model.propagation import fill_bounds
from truedraw.program.scaling import LARGEST

_LOOSE = 2.0**31  # a bound beyond this may only stand for "none", so the rows are asked too
_NO_BOUND = 1e20  # as solvers have it
_MOST_HIDDEN = 100  # hidden integers can do without bounds, so only so many are worth an LP each
_NODES = 1000
_FIRST_ROWS = 32
_GROWTH = 8


def implied_bounds(reading: Reading, sampled: Bools, limits: Limits) -> tuple[Floats, Floats]:
    """Bounds on every feasible point, whole for the integers. Single rows go first, then LPs."""
    model = reading.model
    lower, upper = _propagated(reading, *reading.box, limits)
    asked = _loose(lower, upper).any(axis=0) & model.integer
    if np.sum(asked & ~sampled) > _MOST_HIDDEN:
        asked &= sampled
    if not asked.any():
        return lower, upper
    solver = _NearbyRows(reading.system(limits), limits)
    ends = np.array([lower, upper])
    for j, side in np.argwhere((_loose(lower, upper) & asked).T).tolist():
        ends[side, j] = end = solver.farthest(j, 1 if side else -1)
        if sampled[j] and abs(end) > LARGEST:
            # That there is no integer point at all is the more useful thing to report.
            if is_feasible(solver.system, _NODES, limits) is False:
                raise InfeasibleError
            raise too_wide(reading, j, end)
    return _propagated(reading, ends[0], ends[1], limits)


def too_wide(reading: Reading, variable: int, end: float) -> ModelError:
    """The error for a variable to be sampled, which reaches as far as `end`."""
    name = reading.model.names[variable]
    if abs(end) >= _NO_BOUND:
        return ModelError(
            f"variable {name!r} is unbounded, so its values cannot be sampled: give it lower and "
            "upper bounds"
        )
    return ModelError(
        f"variable {name!r} reaches {end:.3g}, and only values within ±2^50 (about 10^15) can be "
        "sampled: narrow its range, or split it in two, such as its high and low 32 bits"
    )


def _loose(lower: Floats, upper: Floats) -> Bools:
    """Which lower bounds, and which upper bounds, say next to nothing."""
    loose: Bools = (np.array([-lower, upper]) > _LOOSE) & (upper - lower > _LOOSE)
    return loose


def _propagated(
    reading: Reading, lower: Floats, upper: Floats, limits: Limits
) -> tuple[Floats, Floats]:
    model = reading.model
    unknown = np.where(_loose(lower, upper), [[-np.inf], [np.inf]], [lower, upper])
    low, high = fill_bounds(
        model.A, model.row_lower, model.row_upper, unknown[0], unknown[1], limits
    )
    lower = np.maximum(lower, np.where(model.integer, np.ceil(low), low))
    upper = np.minimum(upper, np.where(model.integer, np.floor(high), high))
    if (lower > upper).any():
        raise InfeasibleError
    return lower, upper


class _NearbyRows:
    """LPs over the rows nearest to a variable. Those mostly bound it, and keep each LP small."""

    def __init__(self, system: System, limits: Limits) -> None:
        self.system = system
        self._limits = limits
        self._lower = list(system.lower)
        self._upper = list(system.upper)
        self._rows_of: dict[int, list[int]] = defaultdict(list)
        for i, row in enumerate(limits.checked(system.rows)):
            for j in row.terms:
                self._rows_of[j].append(i)

    def farthest(self, variable: int, sign: int) -> float:
        """An integer variable's upper bound (1) or lower bound (−1), which later LPs then use."""
        most_rows = _FIRST_ROWS
        while True:
            system = self._around(variable, most_rows)
            try:
                outcome = Lp(system).minimise({0: -sign}, system.lower, system.upper, self._limits)
            except Unbounded:
                most: End = math.inf
            else:
                if isinstance(outcome, Farkas):
                    raise InfeasibleError
                most = math.floor(sign * outcome[0])
            if most <= _LOOSE or len(system.rows) < most_rows:
                (self._upper if sign > 0 else self._lower)[variable] = sign * most
                return as_float(sign * most)
            most_rows *= _GROWTH

    def _around(self, variable: int, most_rows: int) -> System:
        """So many rows, breadth first, or all that it is joined to. The variable comes first."""
        variables = [variable]
        position = {variable: 0}
        rows: dict[int, Constraint] = {}
        for i in self._limits.checked(i for j in variables for i in self._rows_of[j]):
            if len(rows) == most_rows:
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
