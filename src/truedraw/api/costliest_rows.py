"""The rows of a model that cost exact sampling most."""

import numpy as np

from truedraw._limits import Limits
from truedraw.api.distribution import Distribution
from truedraw.engine.chain.annealing import UNIT_PENALTIES
from truedraw.engine.chain.space import RowSpace
from truedraw.model import Floats
from truedraw.program.inequalities import row_sums, times

_NAMED = 10
_MOST_PARTS = 20
_NEGLIGIBLE = 0.01  # of the slowest part's time
_FEWEST_PROPOSALS, _MOST_PROPOSALS = 16, 1000
_MOST_CELLS = 2e7
_ROUNDING = 1e-9  # of the size of a row's terms


def costliest_rows(
    distribution: Distribution, seconds: list[float], rng: np.random.Generator, limits: Limits
) -> list[str]:
    """The rows of the slowest parts that are broken most often when variables are drawn apart.

    Each variable is tilted so that the rows hold on average, as in the simplest envelope. Rows with
    variables outside `over` cannot be judged in this way.
    """
    model = distribution.model
    presolved = distribution.presolved
    parts = distribution.parts
    affordable = _MOST_CELLS / (1 + len(model.names) + model.A.nnz)
    n = int(np.clip(affordable, _FEWEST_PROPOSALS, _MOST_PROPOSALS))
    points = [np.zeros((part.target.program.size, n)) for part in parts]
    for k in np.argsort(seconds)[::-1][:_MOST_PARTS].tolist():
        if parts[k].target.program.A.nnz and seconds[k] >= _NEGLIGIBLE * max(seconds):
            points[k] = _proposals(RowSpace(parts[k].target, limits), n, rng)
    rows = np.flatnonzero(row_sums(model.A, ~np.isin(model.A.indices, presolved.known)) == 0)
    A = model.A[rows][:, presolved.known]
    activity = times(A, presolved.restore(presolved.join(points, n)))
    excess = np.maximum(
        activity - model.row_upper[rows, None], model.row_lower[rows, None] - activity
    )
    rounding = _ROUNDING * (1 + row_sums(A, np.abs(A.data) * presolved.reach[A.indices]))
    broken = (excess > rounding[:, None]).mean(axis=1)
    broken[np.ptp(activity, axis=1) == 0] = 0  # a row of a part that was left at zero
    # A minimum and a maximum on the same sum are two rows, but cost as one.
    fingerprints = np.abs(activity @ rng.random(n)).round(6)
    _, same_sum = np.unique(fingerprints, return_inverse=True)
    together = np.bincount(same_sum, broken)[same_sum] * (broken > 0)
    worst = np.lexsort((-broken, -together))[: min(_NAMED, np.count_nonzero(broken))]
    return list(dict.fromkeys(model.row_names[i] for i in rows[worst]))


def _proposals(space: RowSpace, n: int, rng: np.random.Generator) -> Floats:
    landscape = space.landscape
    points = [landscape.draw_base(rng) for _ in range(n)]
    if landscape.gates:  # a chain computes them as it starts
        points = [landscape.chain(UNIT_PENALTIES, x, rng).point() for x in points]
    return space.coordinates.originals(np.array(points, dtype=float).T)
