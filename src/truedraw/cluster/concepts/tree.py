"""A short spanning tree of the data, built without an m × m matrix."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array

from truedraw.cluster.partition import clusters_of, components
from truedraw.model.core import Floats, Ints

_NEAREST = 8
_EXACT = 10_000  # up to this many rows, the nearest neighbours are found exactly
_MAX_LEAF_ROWS = 400
_PROJECTION_TREES = 4


def nearest(X: Floats) -> Ints:
    """For each of two or more rows, a few other rows that are near it."""
    from sklearn.neighbors import NearestNeighbors

    m = len(X)
    if m <= _EXACT:
        search = NearestNeighbors(n_neighbors=min(_NEAREST, max(1, m // 8))).fit(X)
        return np.asarray(search.kneighbors(return_distance=False), dtype=np.int64)
    # Random projection trees: the rows that share a leaf are compared.
    rng = np.random.default_rng(0)  # the prior must not depend on the run's seed
    near = np.empty((_PROJECTION_TREES, m, _NEAREST), np.int64)
    distance = np.empty((_PROJECTION_TREES, m, _NEAREST))
    rough = X.astype(np.float32)  # halving is bound by memory traffic
    for tree in range(_PROJECTION_TREES):
        for rows in _leaves(rough, rng):
            places, distance[tree, rows] = _nearest_within(X[rows])
            near[tree, rows] = rows[places]
    near, distance = np.hstack(list(near)), np.hstack(list(distance))
    order = near.argsort(axis=1)
    near, distance = np.take_along_axis(near, order, 1), np.take_along_axis(distance, order, 1)
    distance[:, 1:][near[:, 1:] == near[:, :-1]] = np.inf  # none counts twice
    return np.take_along_axis(near, distance.argsort(axis=1)[:, :_NEAREST], axis=1)


def _leaves(X: NDArray[np.float32], rng: np.random.Generator) -> Iterator[Ints]:
    """Halve the rows, across the line through two of them, until the parts are small."""
    pending = [np.arange(len(X))]
    while pending:
        if len(rows := pending.pop()) <= _MAX_LEAF_ROWS:
            yield rows
        else:
            a, b = X[rng.choice(rows, 2, replace=False)]
            pending += np.array_split(rows[np.argsort(X.take(rows, axis=0) @ (a - b))], 2)


def _nearest_within(X: Floats) -> tuple[Ints, Floats]:
    """Each point's nearest others, and their squared distances."""
    points = (X - X[0]).astype(np.float32)
    norms = np.einsum("ij,ij->i", points, points)
    diagonal = np.arange(len(points))
    rank = points @ (-2 * points.T)
    rank += norms
    rank[diagonal, diagonal] = np.inf
    places = []
    lengths = []
    for _ in range(_NEAREST):  # a few passes of argmin are quicker than one of argpartition
        places.append(best := rank.argmin(axis=1))
        lengths.append(rank[diagonal, best] + norms)
        rank[diagonal, best] = np.inf
    return np.column_stack(places), np.column_stack(lengths)


def spanning_tree(X: Floats, init: Ints | None = None) -> Ints:
    """m − 1 short edges, as pairs of rows. Each cluster of `init` is connected in the tree."""
    from scipy.sparse.csgraph import minimum_spanning_tree

    m = len(X)
    if m == 1:
        return np.empty((0, 2), dtype=np.int64)
    if init is not None:
        parts = clusters_of(init)
        return _join(X, np.concatenate([rows[spanning_tree(X[rows])] for rows in parts]))
    near = nearest(X).T
    length = np.concatenate([np.square(X - X[others]).sum(axis=1) for others in near])
    ends = np.tile(np.arange(m), len(near)), near.ravel()
    graph = coo_array((length + 1e-300, ends), shape=(m, m))  # scipy reads 0 as no edge
    return _join(X, np.column_stack(minimum_spanning_tree(graph).nonzero()).astype(np.int64))


def _join(X: Floats, forest: Ints) -> Ints:
    """Complete a forest along the tree of its parts' centres, by edges between facing rows."""
    parts = clusters_of(components(len(X), [], forest))
    centres = np.array([X[rows].mean(axis=0) for rows in parts])

    def facing(part: int, target: Floats) -> int:
        return int(parts[part][np.square(X[parts[part]] - target).sum(axis=1).argmin()])

    bridges = []
    for a, b in spanning_tree(centres).tolist():
        row = facing(a, centres[b])
        bridges.append((row, facing(b, X[row])))
    return np.concatenate([forest, np.array(bridges, dtype=np.int64).reshape(-1, 2)])


def separations(X: Floats, edges: Ints) -> Floats:
    """Ward's h² = 2ab/(a + b)·‖mean A − mean B‖² for the groups that each edge joins.

    Edges join their groups shortest first, as in single linkage.
    """
    from scipy.cluster.hierarchy import DisjointSet

    length = np.square(X[edges[:, 0]] - X[edges[:, 1]]).sum(axis=1)
    groups = DisjointSet(range(len(X)))
    total = X.copy()
    h2 = np.zeros(len(edges))
    for edge in np.argsort(length, kind="stable").tolist():
        i, j = (groups[end] for end in edges[edge].tolist())
        a, b = groups.subset_size(i), groups.subset_size(j)
        gap = total[i] / a - total[j] / b
        h2[edge] = 2 * a * b / (a + b) * (gap @ gap)
        groups.merge(i, j)
        total[groups[i]] = total[i] + total[j]
    return h2
