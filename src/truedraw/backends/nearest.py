"""Find the attainable means that are nearest to some wanted ones, the `targets`.

The means that a distribution on the feasible points can have are the points of their convex hull.
These answers only steer a search for weights, so the solver's tolerances cannot bias a sample.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import nnls

from truedraw._limits import Limits
from truedraw.backends.duality import Rows
from truedraw.backends.highs import Status, load
from truedraw.backends.mip import Mip
from truedraw.backends.running import run_lp
from truedraw.model import Floats, Ints, Model

# Nearer to a bound than this share of the target's distance, the divergence gets no steeper. That
# keeps it finite where the rows hold a variable at its bound.
_MIN_DISTANCE_SHARE = 0.01

_PIECES = 8  # linear pieces that stand for the divergence of one variable
_WINDOW_SHRINKING = 3  # the factor by which the window narrows from one LP to the next
_MIN_WINDOW = 2e-6  # the last window, as a share of the variable's scale
_MAX_LPS = 60

_MAX_VERTICES = 200  # each costs an integer program
_NEWTON_STEPS = 4  # after each new vertex
_MAX_HALVINGS = 30
_MIN_GAIN = 1e-9  # a vertex that can lower the divergence by less is not worth adding
_NNLS_ITERATIONS = 30  # allowed to non-negative least squares, for each point


@dataclass(frozen=True, eq=False)
class Divergence:
    """How far means are from `targets`, which lie between the finite bounds.

    It is the sum over the variables of −a·ln(m − lower) − b·ln(upper − m), where a and b are the
    target's distances from those bounds. For binaries that is relative entropy, up to a constant.
    Unlike Euclidean distance, it grows steeply as a chance nears 0, so nobody is shut out to bring
    the others a little closer.
    """

    targets: Floats
    lower: Floats
    upper: Floats

    def gradient(self, means: Floats) -> Floats:
        (_, below), (_, above) = self._sides(means)
        return above - below

    def hessian_diagonal(self, means: Floats) -> Floats:
        """The Hessian's diagonal at `means`, with 1 for a fixed variable."""
        first, second = (
            steepness**2 / np.where(target_distance, target_distance, 1)
            for target_distance, steepness in self._sides(means)
        )
        return np.where(self.lower < self.upper, first + second, 1.0)

    def _sides(self, means: Floats) -> list[tuple[Floats, Floats]]:
        """For each bound, the target's distance from it, and the slope of its logarithm's term."""
        sides = []
        for bound in (self.lower, self.upper):
            target_distance = np.abs(self.targets - bound)
            distance = np.maximum(np.abs(means - bound), _MIN_DISTANCE_SHARE * target_distance)
            sides.append(
                (target_distance, target_distance / np.where(target_distance, distance, 1))
            )
        return sides


def nearest_in_relaxation(
    model: Model, columns: Ints, divergence: Divergence, limits: Limits
) -> Floats:
    """The nearest means in the LP relaxation, which contains the hull.

    Each LP has a piecewise-linear divergence, over a window around the answer before it. The window
    narrows unless the answer is at its edge. Returns the targets if HiGHS cannot tell.
    """
    nearest = divergence.targets
    lower = divergence.lower
    upper = divergence.upper
    if _minimise_in_window(model, columns, divergence, nearest, nearest, limits) is not None:
        return nearest  # the targets themselves are in the relaxation
    radius = upper - lower
    min_radius = _MIN_WINDOW * np.maximum(1, np.minimum(nearest - lower, upper - nearest))
    for _ in range(_MAX_LPS):
        start, end = np.maximum(lower, nearest - radius), np.minimum(upper, nearest + radius)
        better = _minimise_in_window(model, columns, divergence, start, end, limits)
        if better is None:
            break
        is_at_edge = (np.abs(better - nearest) > (1 - 1 / _PIECES) * radius) & (radius > min_radius)
        nearest = better
        if (radius <= min_radius).all():
            break
        if not is_at_edge.any():
            radius = np.maximum(radius / _WINDOW_SHRINKING, min_radius)
    return nearest


def _minimise_in_window(
    model: Model, columns: Ints, divergence: Divergence, start: Floats, end: Floats, limits: Limits
) -> Floats | None:
    """The means between `start` and `end` of least piecewise-linear divergence, or None.

    Each variable is its `start` plus its pieces. Their slopes rise, so they fill in order.
    """
    size, count = len(model.names), len(columns)
    width = (end - start) / _PIECES
    slopes = [divergence.gradient(start + (k + 0.5) * width) for k in range(_PIECES)]
    chosen = sparse.eye_array(size, format="csr")[columns]
    pieces = sparse.hstack([-sparse.eye_array(count)] * _PIECES)
    blocks: Any = [[model.A, None], [chosen, pieces]]
    A: Any = sparse.block_array(blocks, format="csr")
    highs: Any = load(
        Rows(A, np.r_[model.row_lower, start], np.r_[model.row_upper, start]),
        lower=np.r_[model.lower, np.zeros(count * _PIECES)],
        upper=np.r_[model.upper, np.tile(width, _PIECES)],
        integer=np.zeros(A.shape[1], dtype=bool),
    )
    piece_columns = np.arange(size, A.shape[1], dtype=np.int32)
    highs.changeColsCost(len(piece_columns), piece_columns, np.concatenate(slopes))
    if run_lp(highs, A.nnz, limits) != Status.kOptimal:
        return None
    least: Floats = np.clip(np.array(highs.getSolution().col_value)[columns], start, end)
    return least


def nearest_in_hull(
    model: Model, columns: Ints, divergence: Divergence, start: Floats, limits: Limits
) -> tuple[Floats, bool]:
    """A point of the hull that improves on `start`, which is in it; and whether it is the nearest.

    Simplicial decomposition: each round adds the feasible point that lies furthest downhill, and
    finds the nearest mixture of the points so far.
    """
    mip = Mip(model, limits)
    cost = np.zeros(len(model.names))
    points = start[None]
    shares = np.ones(1)
    for _ in range(_MAX_VERTICES):
        nearest = shares @ points
        cost[columns] = gradient = divergence.gradient(nearest)
        vertex = mip.minimise(cost)
        min_gain = _MIN_GAIN * (1 + abs(gradient).sum())
        if vertex is None or gradient @ (nearest - vertex[columns]) <= min_gain:
            return nearest, True
        points = np.vstack([points[shares > 0], vertex[columns]])
        shares = np.r_[shares[shares > 0], 0.0]
        for _ in range(_NEWTON_STEPS):
            shares = _better_mixture(points, shares, divergence)
    return shares @ points, False


def _better_mixture(points: Floats, shares: Floats, divergence: Divergence) -> Floats:
    """The shares after a Newton step, which is halved until it does not overshoot by much."""
    means = shares @ points
    gradient = divergence.gradient(means)
    hessian = divergence.hessian_diagonal(means)
    # The quadratic model is a weighted distance from its minimum, at means − gradient / hessian.
    step = _min_norm_shares((points - means + gradient / hessian) * np.sqrt(hessian)) - shares
    for _ in range(_MAX_HALVINGS):
        move = step @ points
        if divergence.gradient(means + move) @ move <= abs(gradient @ move) / 2:
            break
        step /= 2
    return shares + step


def _min_norm_shares(points: Floats) -> Floats:
    """The shares of the convex combination of `points` that is nearest to 0.

    Non-negative least squares on |Σ u·point|² + (Σ u − 1)² gives a multiple u of them.
    """
    matrix = np.vstack([points.T / np.abs(points).max(), np.ones(len(points))])
    wanted = np.r_[np.zeros(points.shape[1]), 1.0]
    multiples, _ = nnls(matrix, wanted, maxiter=_NNLS_ITERATIONS * len(points))
    shares: Floats = multiples / multiples.sum()
    return shares
