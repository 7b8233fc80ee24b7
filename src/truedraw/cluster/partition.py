"""Partitions of the rows, as labels or as lists of row numbers."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array

from truedraw.model.core import Ints


def clusters_of(labels: Ints) -> list[Ints]:
    """The sorted rows of each label that occurs, in order of label."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)


def labels_of(clusters: Sequence[Ints]) -> Ints:
    """Each row's position in a list of clusters that partition the rows."""
    sizes = [len(rows) for rows in clusters]
    labels = np.empty(sum(sizes), dtype=np.int64)
    labels[np.concatenate(clusters)] = np.repeat(np.arange(len(clusters)), sizes)
    return labels


def renumber(labels: Ints) -> Ints:
    """The same partition, numbered 0, 1, … in order of first appearance."""
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]


def components(m: int, sets: Iterable[Ints], edges: Ints | None = None) -> Ints:
    """Labels of the finest partition that keeps each set, and each edge's two ends, together."""
    from scipy.sparse.csgraph import connected_components

    links = [np.column_stack([rows[:-1], rows[1:]]) for rows in sets]
    ends = np.concatenate([np.empty((0, 2), np.int64) if edges is None else edges, *links])
    graph = coo_array((np.ones(len(ends)), (ends[:, 0], ends[:, 1])), shape=(m, m))
    return connected_components(graph, directed=False)[1].astype(np.int64)


def thinned(labels: Ints, max_rows: int) -> Ints:
    """The rows whose label is not −1, cut down to about `max_rows` if there are more.

    Each label then gets an equal share, filled by evenly spaced rows.
    """
    parts = [np.flatnonzero(labels == label) for label in np.unique(labels[labels >= 0])]
    share = len(labels) if sum(map(len, parts)) <= max_rows else max(2, max_rows // len(parts))
    kept = [rows[:: math.ceil(len(rows) / share)] for rows in parts]
    return np.concatenate([np.arange(0), *kept])


def carry_ids(labels: Ints, previous: Ints | None, unused: int = 0) -> Ints:
    """Renumber so that each cluster takes the id of the previous one that it shares most with.

    Larger overlaps choose first. A cluster left over gets a new id, of at least `unused`.
    """
    labels = renumber(labels)
    if previous is None:
        return labels
    old, before = np.unique(previous, return_inverse=True)
    pairs, overlap = np.unique(labels * len(old) + before, return_counts=True)
    ids = np.full(labels.max() + 1, -1)
    taken = np.zeros(len(old), dtype=bool)
    for pair in pairs[np.argsort(-overlap, kind="stable")].tolist():
        new, match = divmod(pair, len(old))
        if ids[new] < 0 and not taken[match]:
            ids[new] = old[match]
            taken[match] = True
    ids[ids < 0] = max(unused, old.max() + 1) + np.arange(np.count_nonzero(ids < 0))
    return ids[labels]


def nearest_rows(new: NDArray[np.floating], X: NDArray[np.floating]) -> Ints:
    """For each new row, the nearest row of X."""
    from sklearn.metrics import pairwise_distances_argmin

    centre = X.mean(axis=0)  # distances come from dot products, which a far origin would spoil
    nearest: Ints = pairwise_distances_argmin(new - centre, X - centre)
    return nearest
