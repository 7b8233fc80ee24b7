"""A normalised cut of a graph in two (Shi and Malik, 2000), which spares what was merged."""

import warnings
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, triu
from scipy.sparse.linalg import lobpcg

from truedraw.model.core import Bools, Floats

_BACKGROUND = 0.1  # of the mean degree, spread over all pairs: else a few loose rows are cut off
_BALANCE = 1.5  # the power of the sides' volumes; 1 is the plain normalised cut
_ITERATIONS = 100  # any vector gives some cut, so the eigenvector need not have converged
_TOLERANCE = 1e-4


def weakest_cut(
    graph: "csr_array[np.float64]", degree: Floats, merged: Sequence[tuple[Bools, Bools]]
) -> Bools:
    """One side, neither empty nor all, of a graph with two or more nodes.

    `degree` also counts edges that leave the graph, so nodes tied to others are cheap to cut off.
    Parting two `merged` sets costs as if every edge of the smaller one led to the other.
    """
    n = len(degree)
    mean = float(degree.mean())
    background = _BACKGROUND * mean
    mass = degree + background
    inner = graph.sum(axis=1) + background
    contrasts = np.zeros((len(merged), n))
    for contrast, (first, second) in zip(contrasts, merged, strict=True):
        edges = mean * min(first.sum(), second.sum())
        contrast[:] = np.sqrt(edges) * (first / first.sum() - second / second.sum())
    root = np.sqrt(mass)[:, None]
    constant = root / np.linalg.norm(root)

    def laplacian(vectors: Floats) -> Floats:
        """Normalised, and with the constant vector lifted from eigenvalue 0 out of the way."""
        v = vectors / root
        plain = inner[:, None] * v - graph @ v - background * v.mean(axis=0)
        lifted = (2 + 2 * len(merged)) * constant @ (constant.T @ vectors)
        return np.asarray((plain + contrasts.T @ (contrasts @ v)) / root + lifted)

    start = np.random.default_rng(0).standard_normal((n, 2))
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        solved = lobpcg(laplacian, start, largest=False, tol=_TOLERANCE, maxiter=_ITERATIONS)
    values, vectors = solved[:2]
    order = np.argsort(vectors[:, values.argmin()] / root[:, 0], kind="stable")

    # The cost of cutting after each place in that order.
    links = triu(graph[order][:, order], 1).tocoo()
    crossing = np.bincount(links.row, links.data, n) - np.bincount(links.col, links.data, n)
    before = np.arange(1, n + 1)
    cost = crossing.cumsum() + background * before * (n - before) / n
    cost += (contrasts[:, order].cumsum(axis=1) ** 2).sum(axis=0)
    volume = mass[order].cumsum()[:-1]
    last = (cost[:-1] / (volume * (mass.sum() - volume)) ** _BALANCE).argmin()
    return np.isin(np.arange(n), order[: last + 1])


def leak(graph: "csr_array[np.float64]", side: Bools) -> float:
    """The share of a side's edge weight that crosses to the other, summed over both sides."""
    crossing = side @ (graph @ ~side)
    volumes = np.bincount(side, graph.sum(axis=1))
    return float((crossing / volumes).sum()) if crossing else 0.0
