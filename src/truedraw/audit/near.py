"""Nearest neighbours among items that may repeat exactly."""

from typing import Any

import numpy as np

from truedraw.model.core import Floats, Ints

_CELLS = 1 << 23


class Distinct:
    """A set's distinct `points`. Point p is row `first[p]`, and occurs `count[p]` times."""

    def __init__(self, X: Floats) -> None:
        from sklearn.neighbors import NearestNeighbors

        _, self.first, self.point_of, self.count = np.unique(
            np.ascontiguousarray(X).view(f"V{X.itemsize * X.shape[1]}").ravel(),
            return_index=True,
            return_inverse=True,
            return_counts=True,
        )
        self.points = X[self.first]
        self._index: Any = NearestNeighbors().fit(self.points)

    def nearest(self, k: int, queries: Floats | None = None) -> tuple[Floats, Ints]:
        """The distances to the k nearest points, and those points. By default, from each other."""
        found = self._index.kneighbors(queries, k, return_distance=False)
        # The search expands ‖a − b‖², which loses the smallest distances: the ones that matter.
        start = self.points if queries is None else queries
        distance = np.column_stack(
            [np.linalg.norm(start - self.points[column], axis=1) for column in found.T]
        )
        order = distance.argsort(axis=1, kind="stable")
        return np.take_along_axis(distance, order, 1), np.take_along_axis(found, order, 1)

    def within(self, radius: float, gap: Floats) -> Ints:
        """For each row, how many others lie within the radius. `gap` is each point's least."""
        others = self.count - 1
        crowded = np.flatnonzero(gap <= radius)
        step = max(1, _CELLS // len(self.points))
        for start in range(0, len(crowded), step):
            block = crowded[start : start + step]
            found = self._index.radius_neighbors(self.points[block], radius, return_distance=False)
            others[block] = [max(self.count[near].sum() - 1, 1) for near in found]
        return np.asarray(others[self.point_of], dtype=np.int64)
