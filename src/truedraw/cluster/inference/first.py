"""The clustering before any answer: k-means, or the communities of a graph of neighbours.

It is found on the *landmarks*, a fixed random sample of the rows, and every other row takes the
label of its nearest landmark. Without k, the silhouette score chooses among the candidates.
"""

import warnings

import numpy as np
from scipy.sparse import csr_array, eye_array

from truedraw.cluster.inference.geometry import Geometry
from truedraw.cluster.partition import clusters_of, labels_of
from truedraw.model.core import Floats, Ints

_MAX_K = 12  # without k, k-means is tried with up to this many clusters
_KMEANS_STARTS = 5  # of the k-means that is kept
_HEAD_START = 0.15  # of the graph's communities over k-means, in silhouette
_MAX_ROWS_WITHOUT_COMMUNITIES = 50  # so small a graph has none to speak of
_SILHOUETTE_ROWS = 1000  # a silhouette is measured on at most about this many
_MAX_SMOOTHING_STEPS = 8  # each moves every point to the weighted mean of its neighbours
_ROWS_PER_STEP = 16  # caps the steps, or they would blur a small table into one point
_NEIGHBOUR_RANGE = (12, 16)
_ROWS_PER_NEIGHBOUR = 90  # with too few neighbours, a large table comes apart in small pieces
_MIN_GAIN = 1e-3  # in modularity, for another level of the search


def first_clustering(geometry: Geometry, k: int | None) -> Ints:
    """Labels from 0, the largest cluster first.

    Communities suit texts and images, and cut a plain blob into many. A cluster too many costs one
    merge and a cluster too few costs several answers, so they get a head start.
    """
    smooth = points = geometry.points[geometry.landmarks].astype(float)
    for _ in range(min(_MAX_SMOOTHING_STEPS, len(points) // _ROWS_PER_STEP)):
        smooth = geometry.graph @ smooth / geometry.graph.sum(axis=1)[:, None]
    counts = [] if k else range(2, min(_MAX_K, len(smooth) // 2) + 1)
    silhouettes = {
        n: _silhouette(smooth, _kmeans(smooth, n, geometry.seed, starts=1)) for n in counts
    }
    best = max(silhouettes, key=silhouettes.__getitem__, default=k or 1)
    labels = _kmeans(smooth, best, geometry.seed, _KMEANS_STARTS)
    if not k and len(smooth) > _MAX_ROWS_WITHOUT_COMMUNITIES:
        found = _communities(points, geometry.seed)
        if _silhouette(smooth, found) + _HEAD_START > silhouettes[best] > -1:
            labels = found
    return labels_of(sorted(clusters_of(labels), key=len, reverse=True))[geometry.nearest_landmark]


def _communities(points: Floats, seed: int) -> Ints:
    """Louvain communities of the shared-neighbour graph of Jarvis and Patrick (1973).

    In many dimensions a few rows are near to all, and the Jaccard index takes their pull away.
    """
    import networkx as nx
    from sklearn.neighbors import NearestNeighbors

    count = int(np.clip(len(points) // _ROWS_PER_NEIGHBOUR, *_NEIGHBOUR_RANGE))
    graph = NearestNeighbors(n_neighbors=count, algorithm="brute").fit(points).kneighbors_graph()
    near = csr_array(graph) + eye_array(len(points))
    shared = csr_array((near @ near.T).multiply((graph + graph.T) > 0))
    # From the size of the intersection to the Jaccard index: each set has count + 1 rows.
    shared.data /= 2 * (count + 1) - shared.data
    found = nx.community.louvain_communities(
        nx.from_scipy_sparse_array(shared), threshold=_MIN_GAIN, seed=seed
    )
    return labels_of([np.array(sorted(rows)) for rows in found])


def _kmeans(points: Floats, k: int, seed: int, starts: int) -> Ints:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        labels = KMeans(min(k, len(points)), n_init=starts, random_state=seed).fit_predict(points)
    return np.unique(labels, return_inverse=True)[1]


def _silhouette(points: Floats, labels: Ints) -> float:
    """The silhouette score on an even sample of the points, or −1 where it is undefined."""
    from sklearn.metrics import silhouette_score

    some = slice(None, None, 1 + len(points) // _SILHOUETTE_ROWS)
    if not 1 < len(set(labels[some])) < len(labels[some]):
        return -1.0
    return float(silhouette_score(points[some], labels[some]))
