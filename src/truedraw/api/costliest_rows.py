"""Name the rows of a model that cost exact sampling most, for forecasts and advice.

It draws the variables independently, ignoring the rows, and ranks the rows by how often those
proposals violate them. A row's *activity* is its value A·x at a point.
"""

import numpy as np

from truedraw._limits import Limits
from truedraw.api.distribution import Distribution
from truedraw.engine.chain.annealing import UNIT_PENALTIES
from truedraw.engine.chain.space import RowSpace
from truedraw.model import Floats
from truedraw.program.inequalities import row_sums, times

_MAX_NAMED_ROWS = 10
_MAX_PARTS = 20
_MIN_TIME_SHARE = 0.01  # of the slowest part's time
_MIN_PROPOSALS = 16
_MAX_PROPOSALS = 1000
_MAX_CELLS = 2e7  # proposals times the model's size
_ROUNDING = 1e-9  # of the size of a row's terms


def costliest_rows(
    distribution: Distribution, seconds: list[float], rng: np.random.Generator, limits: Limits
) -> list[str]:
    """The names of the rows that independent draws of the variables violate most, worst first.

    `seconds` has each part's cost, and only the slowest parts are examined. Each variable is tilted
    so that the rows hold on average, as in the simplest envelope. Rows with variables outside
    `over` cannot be judged in this way.
    """
    model = distribution.model
    presolved = distribution.presolved
    parts = distribution.parts
    affordable = _MAX_CELLS / (1 + len(model.names) + model.A.nnz)
    n = int(np.clip(affordable, _MIN_PROPOSALS, _MAX_PROPOSALS))
    points = [np.zeros((part.target.program.size, n)) for part in parts]
    slowest_first = np.argsort(seconds)[::-1]
    for k in slowest_first[:_MAX_PARTS].tolist():
        if parts[k].target.program.A.nnz and seconds[k] >= _MIN_TIME_SHARE * max(seconds):
            points[k] = _proposals(RowSpace(parts[k].target, limits), n, rng)
    # Keep the rows whose variables are all known, as only those have values.
    unknown_terms = row_sums(model.A, ~np.isin(model.A.indices, presolved.known))
    rows = np.flatnonzero(unknown_terms == 0)
    A = model.A[rows][:, presolved.known]
    activity = times(A, presolved.restore(presolved.join(points, n)))
    excess = np.maximum(
        activity - model.row_upper[rows, None], model.row_lower[rows, None] - activity
    )
    rounding = _ROUNDING * (1 + row_sums(A, np.abs(A.data) * presolved.max_abs[A.indices]))
    violation_rate = (excess > rounding[:, None]).mean(axis=1)
    violation_rate[np.ptp(activity, axis=1) == 0] = 0  # a row of a part that was left at zero
    # A minimum and a maximum on the same sum are two rows, but cost as one. Such rows are found by
    # a random projection of their activities, and ranked by their combined rate.
    fingerprints = np.abs(activity @ rng.random(n)).round(6)
    _, same_sum = np.unique(fingerprints, return_inverse=True)
    combined_rate = np.bincount(same_sum, violation_rate)[same_sum] * (violation_rate > 0)
    ranking = np.lexsort((-violation_rate, -combined_rate))
    worst = ranking[: min(_MAX_NAMED_ROWS, np.count_nonzero(violation_rate))]
    return list(dict.fromkeys(model.row_names[i] for i in rows[worst]))


def _proposals(space: RowSpace, n: int, rng: np.random.Generator) -> Floats:
    """n draws from the tilted product measure that chains start from, one in each column.

    They need not satisfy the rows.
    """
    landscape = space.landscape
    points = [landscape.draw_base(rng) for _ in range(n)]
    if landscape.gates:  # a chain computes them as it starts
        points = [landscape.chain(UNIT_PENALTIES, x, rng).point() for x in points]
    return space.coordinates.originals(np.array(points, dtype=float).T)
