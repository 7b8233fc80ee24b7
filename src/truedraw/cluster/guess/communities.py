"""The shared-neighbour graph (Jarvis and Patrick, 1973), and its Louvain communities."""

import numpy as np
from scipy.sparse import csr_array, eye_array

from truedraw.cluster.partition import labels_of
from truedraw.model.core import Floats, Ints

_NEIGHBOURS = (12, 16)  # the fewest and the most
_ROWS_A_NEIGHBOUR = 90  # between those, or a large table would come apart in many small pieces
_LEAST_GAIN = 1e-3  # in modularity, for another level of the search


def shared_neighbours(Z: Floats) -> "csr_array[np.float64]":
    """Near rows, joined by the Jaccard index of their neighbours. Z has two or more rows.

    In many dimensions a few rows are near to all, and this weight takes their pull away.
    """
    from sklearn.neighbors import NearestNeighbors

    n = len(Z)
    k = min(int(np.clip(n // _ROWS_A_NEIGHBOUR, *_NEIGHBOURS)), max(1, n // 4))
    graph = NearestNeighbors(n_neighbors=k, algorithm="brute").fit(Z).kneighbors_graph()
    near = csr_array(graph) + eye_array(n)
    shared = csr_array((near @ near.T).multiply((graph + graph.T) > 0))
    shared.data /= 2 * (k + 1) - shared.data
    return shared


def communities(graph: "csr_array[np.float64]", seed: int) -> Ints:
    """Labels of high modularity. Their number comes from the graph."""
    import networkx as nx

    found = nx.community.louvain_communities(
        nx.from_scipy_sparse_array(graph), threshold=_LEAST_GAIN, seed=seed
    )
    return labels_of([np.array(sorted(rows)) for rows in found])
