"""Bounds that the rows imply, for variables that have none or only very wide ones."""

import math
from contextlib import suppress

import numpy as np

from truedraw._errors import InfeasibleError, ModelError
from truedraw._limits import Limits
from truedraw.backends.linear import Linear, System, as_float
from truedraw.backends.lp import Lp
from truedraw.backends.mip import is_feasible
from truedraw.backends.propagation import fill_bounds
from truedraw.backends.reading import Reading
from truedraw.backends.simplex import Farkas, Unbounded
from truedraw.model import Bools, Floats, Ints
from truedraw.presolve.components import components
from truedraw.program.scaling import LARGEST

_LOOSE = 2.0**31  # a bound beyond this may only stand for "none", so the rows are asked too
_NO_BOUND = 1e20  # as solvers have it
_MOST_HIDDEN = 100  # hidden integers can do without bounds, so only so many are worth an LP each
_NODES = 1000


def implied_bounds(reading: Reading, sampled: Bools, limits: Limits) -> tuple[Floats, Floats]:
    """Bounds on every feasible point, whole for the integers. Single rows go first, then LPs."""
    model = reading.model
    lower, upper = _propagated(reading, *reading.box, limits)
    asked = _loose(lower, upper).any(axis=0) & model.integer
    if np.sum(asked & ~sampled) > _MOST_HIDDEN:
        asked &= sampled
    if not asked.any():
        return lower, upper
    loose = _loose(lower, upper) & asked
    ends = np.array([lower, upper])
    for variables, system in _parts(reading, asked, limits):
        lp = Lp(system)
        for side, at in np.argwhere(loose[:, variables]).tolist():
            sign = -1 if side else 1
            with suppress(Unbounded):
                outcome = lp.minimise({at: sign}, system.lower, system.upper, limits)
                if isinstance(outcome, Farkas):
                    raise InfeasibleError
                ends[side, variables[at]] = as_float(sign * math.ceil(sign * outcome[at]))
            if sampled[variables[at]] and abs(ends[side, variables[at]]) > LARGEST:
                raise _unsampled(reading, variables[at], ends[side, variables[at]], system, limits)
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


def _unsampled(
    reading: Reading, variable: int, end: float, system: System, limits: Limits
) -> Exception:
    """That there is no integer point at all is the more useful thing to report."""
    if is_feasible(system, _NODES, limits) is False:
        return InfeasibleError()
    return too_wide(reading, variable, end)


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


def _parts(reading: Reading, asked: Bools, limits: Limits) -> list[tuple[Ints, System]]:
    """The independent parts that have an `asked` variable, so that each LP is a small one."""
    model = reading.model
    parts = [part for part in limits.checked(components(model.A)) if asked[part[0]].any()]
    part_of = np.zeros(len(asked), dtype=int)
    position = np.zeros(len(asked), dtype=int)
    for number, (variables, _) in enumerate(limits.checked(parts)):
        part_of[variables] = number
        position[variables] = np.arange(len(variables))
    whole = reading.system(limits, np.concatenate([rows for _, rows in parts]))
    places = position.tolist()
    rows_of: list[list[Linear]] = [[] for _ in parts]
    for row in limits.checked(whole.rows):
        if row.terms:
            rows_of[part_of[next(iter(row.terms))]].append(row.renumbered(places))
    systems = []
    for (variables, _), rows in zip(limits.checked(parts), rows_of, strict=True):
        lower = [whole.lower[j] for j in variables]
        upper = [whole.upper[j] for j in variables]
        systems.append((variables, System(rows, lower, upper, model.integer[variables])))
    return systems
