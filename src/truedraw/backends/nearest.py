"""The attainable means that are nearest to some targets, in Euclidean distance.

The means that a distribution on the feasible points can have are the points of their convex hull.
These answers only steer a search for weights, so the solver's tolerances cannot bias a sample.
"""

from typing import Any

import highspy
import numpy as np
from scipy.optimize import nnls

from truedraw._limits import Limits
from truedraw.backends.duality import Rows
from truedraw.backends.highs import Status, load
from truedraw.backends.mip import Mip
from truedraw.model import Floats, Ints, Model

_QP_STEPS_A_LINE = 20  # for each row and column; an active-set method that takes more is cycling
_MOST_VERTICES = 200  # each costs an integer program
_GAIN = 1e-9  # a vertex that shortens the distance by a smaller share is not worth adding


def nearest_in_relaxation(model: Model, columns: Ints, targets: Floats, limits: Limits) -> Floats:
    """Nearest within the LP relaxation, which holds the hull; the targets if HiGHS cannot tell."""
    size = len(model.names)
    rows = Rows(model.A, model.row_lower, model.row_upper)
    highs: Any = load(
        rows,
        model.lower,
        model.upper,
        np.zeros(size, dtype=bool),
        time_limit=max(limits.seconds_left(), 0.0),
        qp_iteration_limit=_QP_STEPS_A_LINE * sum(model.A.shape),
        qp_regularization_value=0.0,
    )
    # ½|x − t|² = ½ x·x − t·x + a constant, over the chosen columns.
    ascending = np.sort(columns).astype(np.int32)
    starts = np.searchsorted(ascending, np.arange(size + 1)).astype(np.int32)
    shape = int(highspy.HessianFormat.kTriangular)
    highs.passHessian(size, len(columns), shape, starts, ascending, np.ones(len(columns)))
    highs.changeColsCost(len(columns), columns.astype(np.int32), -targets)
    highs.run()
    limits.check_time()
    solved = highs.getModelStatus() == Status.kOptimal
    nearest = np.array(highs.getSolution().col_value)[columns] if solved else targets
    return np.clip(nearest, model.lower[columns], model.upper[columns])


def nearest_in_hull(
    model: Model, columns: Ints, targets: Floats, start: Floats, limits: Limits
) -> Floats:
    """Nearest within the hull, by Wolfe's method, and never further than `start`, a point of it.

    Each step adds the feasible point that lies furthest towards the targets, and finds the nearest
    mixture of the points so far.
    """
    mip, cost = Mip(model, limits), np.zeros(len(model.names))
    offsets, nearest = [start - targets], start - targets
    for _ in range(_MOST_VERTICES):
        cost[columns] = nearest
        vertex = mip.minimise(cost)
        if vertex is None:
            break
        offset = vertex[columns] - targets
        if nearest @ (nearest - offset) <= _GAIN * (1 + nearest @ nearest):
            break
        points = np.array([*offsets, offset])
        shares = _shortest_mixture(points)
        nearest, offsets = shares @ points, list(points[shares > 0])
    return targets + nearest


def _shortest_mixture(points: Floats) -> Floats:
    """Least squares with u ≥ 0 on |Σ u·point|² + (Σ u − 1)² gives a multiple of the best shares."""
    matrix = np.vstack([points.T / np.abs(points).max(), np.ones(len(points))])
    multiples, _ = nnls(matrix, np.r_[np.zeros(points.shape[1]), 1.0], maxiter=30 * len(points))
    shares: Floats = multiples / multiples.sum()
    return shares
