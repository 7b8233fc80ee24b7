"""Decide exactly which points satisfy a model.

Rows that scale to small integers are summed in floats, for all points at once. The rest take
rational arithmetic, or a MIP solver where the points leave some variables out.
"""

import numpy as np

from truedraw._limits import Limits
from truedraw.backends.mip import Mip
from truedraw.backends.reading import Reading
from truedraw.check.two_sample import point_ids
from truedraw.model import Bools, Ints, Model
from truedraw.model.numbers import MAX_STEPS
from truedraw.program.inequalities import times, with_data

_BATCH_VALUES = 1_000_000  # numbers in one batch of points, or of their row sums


def are_feasible(
    model: Model, columns: Ints, points: Ints, known_feasible: Ints, limits: Limits
) -> Bools:
    """Which `points`, given over `columns`, extend to a feasible point of the model.

    They are judged on the model's own rows, so that nothing rests on presolve. No solver is
    asked about a point that is among `known_feasible`.
    """
    # The model's rows in exact numbers. Its `plain` rows are scaled to integer coefficients `data`,
    # with bounds `low` and `high`.
    reading = Reading(model, limits)
    lower, upper = (ends[columns] for ends in reading.box)
    feasible = np.asarray(((points >= lower) & (points <= upper)).all(axis=1))

    # Most rows are summed in floats, where that is exact. A variable outside `columns` gets an
    # infinite magnitude, which leaves its rows out.
    max_abs_values = np.full(len(model.names), np.inf)
    max_abs_values[columns] = np.maximum(np.abs(points[feasible]).max(axis=0, initial=0), 1)
    max_activity = reading.row_sums(np.abs(reading.data) * max_abs_values[model.A.indices])
    is_float_exact = reading.plain & (max_activity <= MAX_STEPS)
    A = with_data(model.A, reading.data)[np.flatnonzero(is_float_exact)][:, columns]
    batch_size = max(1, _BATCH_VALUES // max(*A.shape, 1))
    for start in range(0, len(points), batch_size):
        sums = times(A, points[start : start + batch_size].T).T
        holds = (sums >= reading.low[is_float_exact]) & (sums <= reading.high[is_float_exact])
        feasible[start : start + batch_size] &= holds.all(axis=1)
    if is_float_exact.all():
        return feasible

    # The other rows need exact arithmetic, or a solver, once for each distinct point.
    system = reading.system(limits, np.flatnonzero(~is_float_exact))
    mip = Mip(system, limits)
    ids = point_ids(np.concatenate([points, known_feasible]))
    verdicts = dict.fromkeys(ids[len(points) :].tolist(), True)
    for i in limits.checked(np.flatnonzero(feasible)):
        if ids[i] not in verdicts:
            fixed = dict(zip(columns.tolist(), points[i].tolist(), strict=True))
            if len(fixed) == system.size:
                verdicts[ids[i]] = all(row.holds(fixed) for row in system.rows)
            else:
                verdicts[ids[i]] = mip.vertex(cost={}, fixed=fixed) is not None
        feasible[i] = verdicts[ids[i]]
    return feasible
