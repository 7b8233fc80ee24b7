"""Nearest neighbours among items that may repeat exactly."""

from typing import Any

import numpy as np

from truedraw.model.core import Floats, Ints

_MAX_PAIRS_AT_ONCE = 1 << 23  # bounds the memory of a radius search


class DistinctPoints:
    """The distinct rows of X, as `points`, with an index for finding neighbours.

    Point p first occurs in row `first[p]`, and `count[p]` times in all. Row i is `point_of[i]`.
    """

    def __init__(self, X: Floats) -> None:
        from sklearn.neighbors import NearestNeighbors

        rows_as_bytes = np.ascontiguousarray(X).view(f"V{X.itemsize * X.shape[1]}").ravel()
        _, self.first, self.point_of, self.count = np.unique(
            rows_as_bytes,
            return_index=True,
            return_inverse=True,
            return_counts=True,
        )
        self.points = X[self.first]
        self._index: Any = NearestNeighbors().fit(self.points)

    def nearest(self, k: int, queries: Floats | None = None) -> tuple[Floats, Ints]:
        """For each query, the distances to its k nearest points, and those points.

        By default the queries are the points themselves, and none is its own neighbour.
        """
        found = self._index.kneighbors(queries, k, return_distance=False)
        # The search expands ‖a − b‖², and cancellation ruins the smallest distances. Those are the
        # ones that matter, so they are computed again.
        start = self.points if queries is None else queries
        distance = np.column_stack(
            [np.linalg.norm(start - self.points[column], axis=1) for column in found.T]
        )
        order = distance.argsort(axis=1, kind="stable")
        return np.take_along_axis(distance, order, 1), np.take_along_axis(found, order, 1)

    def within(self, radius: float, gap: Floats) -> Ints:
        """For each row, how many others lie within the radius.

        `gap` is each point's distance to its nearest neighbour.
        """
        others = self.count - 1
        crowded = np.flatnonzero(gap <= radius)
        step = max(1, _MAX_PAIRS_AT_ONCE // len(self.points))
        for start in range(0, len(crowded), step):
            block = crowded[start : start + step]
            found = self._index.radius_neighbors(self.points[block], radius, return_distance=False)
            others[block] = [max(self.count[near].sum() - 1, 1) for near in found]
        return np.asarray(others[self.point_of], dtype=np.int64)
