"""Which points satisfy a model."""

import numpy as np

from truedraw._limits import Limits
from truedraw.backends.mip import Mip
from truedraw.backends.reading import Reading
from truedraw.check.two_sample import point_ids
from truedraw.model import Bools, Ints, Model
from truedraw.model.numbers import MAX_STEPS
from truedraw.program.inequalities import times, with_data

_BATCH_VALUES = 1_000_000


def are_feasible(model: Model, columns: Ints, points: Ints, exact: Ints, limits: Limits) -> Bools:
    """Which `points`, given over `columns`, extend to a feasible point of the model.

    They are judged on the model's own rows, so that nothing rests on presolve. `exact` has points
    that are known to be feasible, which saves asking a solver about them.
    """
    reading = Reading(model, limits)
    lower, upper = (ends[columns] for ends in reading.box)
    feasible = np.asarray(((points >= lower) & (points <= upper)).all(axis=1))

    # Most rows are summed in floats, where that is exact. A variable outside `columns` gets an
    # infinite size, which leaves its rows out.
    sizes = np.full(len(model.names), np.inf)
    sizes[columns] = np.maximum(np.abs(points[feasible]).max(axis=0, initial=0), 1)
    max_activity = reading.row_sums(np.abs(reading.data) * sizes[model.A.indices])
    quick = reading.plain & (max_activity <= MAX_STEPS)
    A = with_data(model.A, reading.data)[np.flatnonzero(quick)][:, columns]
    batch_size = max(1, _BATCH_VALUES // max(*A.shape, 1))
    for start in range(0, len(points), batch_size):
        sums = times(A, points[start : start + batch_size].T).T
        holds = (sums >= reading.low[quick]) & (sums <= reading.high[quick])
        feasible[start : start + batch_size] &= holds.all(axis=1)
    if quick.all():
        return feasible

    # The other rows need exact arithmetic, or a solver, once for each distinct point.
    system = reading.system(limits, np.flatnonzero(~quick))
    mip = Mip(system, limits)
    ids = point_ids(np.concatenate([points, exact]))
    verdicts = dict.fromkeys(ids[len(points) :].tolist(), True)
    for i in limits.checked(np.flatnonzero(feasible)):
        if ids[i] not in verdicts:
            fixed = dict(zip(columns.tolist(), points[i].tolist(), strict=True))
            if len(fixed) == system.size:
                verdicts[ids[i]] = all(row.holds(fixed) for row in system.rows)
            else:
                verdicts[ids[i]] = mip.vertex({}, fixed) is not None
        feasible[i] = verdicts[ids[i]]
    return feasible
