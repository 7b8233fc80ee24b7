"""The clustering before any answer: k-means, or the communities of a graph of neighbours."""

import warnings

import numpy as np
from scipy.sparse import csr_array, eye_array

from truedraw.cluster.inference.geometry import Geometry
from truedraw.cluster.partition import clusters_of, labels_of
from truedraw.model.core import Floats, Ints

_FEW = 12  # without k, k-means is tried with up to this many clusters
_STARTS = 5  # of the k-means that is kept
_HEAD_START = 0.15  # of the graph's communities over k-means, in silhouette
_SMALL = 50  # rows, up to which a graph has no communities to speak of
_JUDGED = 1000  # rows that a silhouette is measured on
_SMOOTHING = 8  # steps of a random walk
_ROWS_A_STEP = 16  # or the walk would blur a small table into one point
_NEIGHBOURS = (12, 16)  # the fewest and the most
_ROWS_A_NEIGHBOUR = 90  # between those, or a large table would come apart in many small pieces
_LEAST_GAIN = 1e-3  # in modularity, for another level of the search


def first_clustering(geometry: Geometry, k: int | None) -> Ints:
    """Labels from 0, the largest cluster first.

    Communities suit texts and images, and cut a plain blob into many. A cluster too many costs one
    merge and a cluster too few costs several answers, so they get a head start.
    """
    smooth = points = geometry.points[geometry.landmarks].astype(float)
    for _ in range(min(_SMOOTHING, len(points) // _ROWS_A_STEP)):
        smooth = geometry.graph @ smooth / geometry.graph.sum(axis=1)[:, None]
    counts = [] if k else range(2, min(_FEW, len(smooth) // 2) + 1)
    clarity = {n: _silhouette(smooth, _kmeans(smooth, n, geometry.seed, 1)) for n in counts}
    best = max(clarity, key=clarity.__getitem__, default=k or 1)
    labels = _kmeans(smooth, best, geometry.seed, _STARTS)
    if not k and len(smooth) > _SMALL:
        found = _communities(points, geometry.seed)
        if _silhouette(smooth, found) + _HEAD_START > clarity[best] > -1:
            labels = found
    return labels_of(sorted(clusters_of(labels), key=len, reverse=True))[geometry.nearest]


def _communities(points: Floats, seed: int) -> Ints:
    """Louvain's, on the shared-neighbour graph of Jarvis and Patrick (1973).

    In many dimensions a few rows are near to all, and the Jaccard index takes their pull away.
    """
    import networkx as nx
    from sklearn.neighbors import NearestNeighbors

    count = int(np.clip(len(points) // _ROWS_A_NEIGHBOUR, *_NEIGHBOURS))
    graph = NearestNeighbors(n_neighbors=count, algorithm="brute").fit(points).kneighbors_graph()
    near = csr_array(graph) + eye_array(len(points))
    shared = csr_array((near @ near.T).multiply((graph + graph.T) > 0))
    shared.data /= 2 * (count + 1) - shared.data
    found = nx.community.louvain_communities(
        nx.from_scipy_sparse_array(shared), threshold=_LEAST_GAIN, seed=seed
    )
    return labels_of([np.array(sorted(rows)) for rows in found])


def _kmeans(points: Floats, k: int, seed: int, starts: int) -> Ints:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        labels = KMeans(min(k, len(points)), n_init=starts, random_state=seed).fit_predict(points)
    return np.unique(labels, return_inverse=True)[1]


def _silhouette(points: Floats, labels: Ints) -> float:
    from sklearn.metrics import silhouette_score

    some = slice(None, None, 1 + len(points) // _JUDGED)
    if not 1 < len(set(labels[some])) < len(labels[some]):
        return -1.0
    return float(silhouette_score(points[some], labels[some]))
