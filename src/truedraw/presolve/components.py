"""Split variables into parts that no row joins, which can be sampled apart."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from truedraw.model import Ints
from truedraw.program.inequalities import Matrix


def components(A: Matrix) -> list[tuple[Ints, Ints]]:
    """The variables and the rows of each part. Variables in no row form one part together."""
    m, n = A.shape
    ends = np.concatenate([np.zeros(n, dtype=int), A.indptr])
    graph = csr_array((np.ones(A.nnz), A.indices, ends), shape=(n + m, n + m))
    _, label = connected_components(graph, directed=False)
    label[~np.isin(label, label[n:])] = -1
    order = np.argsort(label, kind="stable")
    parts = np.split(order, np.flatnonzero(np.diff(label[order])) + 1)
    return [(nodes[nodes < n], nodes[nodes >= n] - n) for nodes in parts if len(nodes)]
