"""Cells: small groups of near rows, which keep the posterior of a large table a small program.

They are found by principal direction divisive partitioning: the cell with the largest sum of
squares is cut at its mean, across its first principal component.
"""

import heapq
from dataclasses import dataclass

import numpy as np

from truedraw.cluster.partition import clusters_of, labels_of
from truedraw.model.core import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Cells:
    """Each row's cell, and each cell's most central row and its centre."""

    of_row: Ints
    medoids: Ints
    centres: Floats


def cells_of(points: Floats, labels: Ints, count: int) -> Cells:
    """Refine a clustering into about `count` cells, halving the most scattered each time."""

    def entry(rows: Ints) -> tuple[float, int, Ints]:
        # The heap's top has the largest sum of squares. Ties go to the lowest first row.
        return -float(_squared_offsets(points[rows]).sum()), int(rows[0]), rows

    heap = sorted(map(entry, clusters_of(labels)))
    while len(heap) < count and heap[0][0] < 0:
        rows = heap[0][2]
        side = _far_side(points[rows])
        if side.all() or not side.any():  # the rows differ by rounding alone
            break
        heapq.heapreplace(heap, entry(rows[side]))
        heapq.heappush(heap, entry(rows[~side]))
    parts = [rows for _, _, rows in sorted(heap, key=lambda entry: entry[1])]
    medoids = np.array([rows[_squared_offsets(points[rows]).argmin()] for rows in parts])
    return Cells(labels_of(parts), medoids, np.array([points[rows].mean(axis=0) for rows in parts]))


def _squared_offsets(points: Floats) -> Floats:
    """Each point's squared distance from the points' mean."""
    centred = points - points.mean(axis=0)
    return np.asarray(np.einsum("ij,ij->i", centred, centred))


def _far_side(points: Floats) -> Bools:
    """Which points lie past the mean along the first principal component."""
    centred = points - points.mean(axis=0)
    direction = np.linalg.eigh(centred.T @ centred)[1][:, -1]
    return np.asarray(centred @ direction > 0)
