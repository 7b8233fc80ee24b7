"""Convex hulls of grid points, flat ones included.

Rounding cannot cost exactness here. A halfspace with integer weights w keeps the grid points that
it holds 1/‖w‖ from those that it does not, which is far more than Qhull's error or `_SLACK`.
"""

from dataclasses import dataclass

import numpy as np

from truedraw.model.core import Bools, Floats, Ints

_SLACK = 1e-9  # a point this far outside a facet still counts as inside
_MIN_SPREAD = 100 * _SLACK  # a direction with a smaller singular value is flat
_BLOCK_VALUES = 1 << 22  # points × facets that are tested at a time


@dataclass(frozen=True, eq=False)
class Hull:
    """The points z with normals·z ≤ limits. `corners` are positions among those it was made of."""

    corners: Ints
    normals: Floats
    limits: Floats

    def holds(self, points: Ints) -> Bools:
        blocks = np.array_split(points, 1 + len(points) * len(self.limits) // _BLOCK_VALUES)
        return np.concatenate([(z @ self.normals.T <= self.limits).all(axis=1) for z in blocks])


def convex_hull(points: Ints) -> Hull:
    """The hull of the points. Qhull needs a body with volume, so it runs in their affine span."""
    from scipy.spatial import ConvexHull

    centred = points - points[0]
    _, spread, axes = np.linalg.svd(centred, full_matrices=len(points) < points.shape[1])
    rank = np.count_nonzero(spread > _MIN_SPREAD)
    if rank > 1:
        body = ConvexHull(centred @ axes[:rank].T)
        corners = body.vertices
        facets = body.equations[:, :-1] @ axes[:rank]
        walls = axes[rank:]
    else:
        along = centred @ axes[0]
        corners = np.array([along.argmin(), along.argmax()])
        facets = axes[:0]
        walls = axes
    distinct = np.unique(corners).astype(np.int64)
    # Opposite walls bound the hull in each direction that Qhull did not see.
    normals = np.vstack([facets, walls, -walls])
    return Hull(distinct, normals, (points[distinct] @ normals.T).max(axis=0) + _SLACK)
