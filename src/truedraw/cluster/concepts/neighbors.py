"""The default concept class: all subsets, under an Ising prior on a spanning tree of the data.

The tree is a minimum spanning tree of the graph of nearest neighbours, after smoothing. Edge e is
cut with chance 1 − exp(−rₑ). The rates rₑ follow the Ward distance of the groups that e joins,
times how often soft k-means parts its ends. Both factors have a floor, so every subset has weight,
and a cut has a chance of Ω(1/m²), which the bound on answers needs.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from truedraw.cluster.concepts.coarsen import coarsen
from truedraw.cluster.concepts.program import ProgramBuilder, minimal
from truedraw.cluster.concepts.protocol import Encoding, Family
from truedraw.cluster.concepts.tree import nearest, separations, spanning_tree
from truedraw.cluster.partition import components
from truedraw.model.core import Floats, Ints

_EXPECTED_CUTS = 8.0  # the sum of the edges' rates
_MAX_CUT_CHANCE = 0.9
_GROUPS = 60  # questions are chosen on a model of about this many groups
_PULL, _ROUNDS = 0.7, 3  # how far, and how often, each row moves to its neighbours' mean
_KMEANS_SIZES = (2, 3, 4, 6, 8, 12, 16)  # the k of the k-means runs that look for borders
_KMEANS_ROWS = 4000  # rows that those runs are fitted to
_KMEANS_ITERATIONS = 20  # of each run
_SOFTNESS = 0.3  # the softmax temperature, in mean squared distances to the nearest centre
_MIN_SCORE = 0.05  # of the edges' mean
_INSIDE_INIT = 0.25  # a factor on the rate of an edge within a cluster of `init`


@dataclass(frozen=True)
class Neighbors:
    """Near rows tend to share a cluster. Any clustering is reachable.

    The prior cuts each edge of a spanning tree independently, the likelier the more it looks like
    a border, and then takes each piece into the cluster with probability ½.
    """

    def over(self, X: Floats, init: Ints | None) -> Family:
        if len(X) == 1:
            return Tree(spanning_tree(X), np.empty(0))
        X = X - X.mean(axis=0)
        X /= np.abs(X).max() or 1.0
        smooth = _smoothed(X)
        edges = spanning_tree(smooth, init)
        score = _floored(_borders(X, edges)) * _floored(np.sqrt(separations(smooth, edges)))
        rate = _EXPECTED_CUTS * score / score.sum()
        if init is not None:
            rate = np.where(init[edges[:, 0]] == init[edges[:, 1]], _INSIDE_INIT * rate, np.inf)
        return Tree(edges, np.minimum(-np.expm1(-rate), _MAX_CUT_CHANCE))


def _smoothed(X: Floats) -> Floats:
    """Rows pulled to their neighbours: noise across the main directions would tangle the tree."""
    near = nearest(X)
    smooth = X
    shares = np.full(near.size, _PULL / near.shape[1])
    starts = np.arange(len(X) + 1)
    pull = csr_array((shares, near.ravel(), starts * near.shape[1]), shape=(len(X), len(X)))
    for _ in range(_ROUNDS):
        smooth = (1 - _PULL) * X + pull @ smooth
    return smooth


def _borders(X: Floats, edges: Ints) -> Floats:
    """How often soft k-means, over a range of k, parts each edge's two ends."""
    from scipy.special import softmax
    from sklearn.cluster import KMeans

    sample = X[np.random.default_rng(0).permutation(len(X))[:_KMEANS_ROWS]]
    distinct = len(np.unique(sample.round(6), axis=0))
    parted = np.zeros(len(edges))
    for k in (k for k in _KMEANS_SIZES if k < distinct):
        kmeans = KMeans(k, n_init=1, max_iter=_KMEANS_ITERATIONS, random_state=0).fit(sample)
        distance = kmeans.transform(X) ** 2
        share = softmax(-distance / (_SOFTNESS * distance.min(axis=1).mean() or 1.0), axis=1)
        parted += (1 - np.einsum("ij,ij->i", share[edges[:, 0]], share[edges[:, 1]])) / (k - 1)
    return parted


def _floored(score: Floats) -> Floats:
    """The scores plus a floor, so that any edge can be cut, even one between equal rows."""
    return score + (_MIN_SCORE * score.mean() or 1.0)


@dataclass(frozen=True, eq=False)
class Tree:
    """The `Family` of `Neighbors`: a spanning tree's edges, and the chance that each is cut."""

    edges: Ints
    cut: Floats

    def closure(self, rows: Ints) -> Ints:
        return rows

    def encode(
        self, together: Sequence[Ints], apart: Sequence[Ints], marked: Ints, coarse: bool
    ) -> Encoding:
        merged = components(len(self.edges) + 1, together)
        group = merged if coarse else np.arange(len(merged))
        edges = group[self.edges]
        cut = self.cut
        clauses = minimal(np.unique(group[rows]) for rows in apart)
        if coarse and group.max() >= _GROUPS:
            tied, edges, cut = coarsen(edges, self._cut_chances_after(apart), clauses, _GROUPS)
            group = tied[group]
            clauses = minimal(np.unique(tied[nodes]) for nodes in clauses)
        count = int(group.max()) + 1
        program = ProgramBuilder()
        x = _ising(program, count, edges, cut)
        if not coarse:
            program.tie(x, merged)
        for columns in clauses:
            program.not_all(columns)
        return Encoding(program.model(), x[group], lambda values: values[:, :count] > 0, group)

    def _cut_chances_after(self, apart: Sequence[Ints]) -> Floats:
        """Each edge's chance of a cut, with its rate added again for each split set that holds it.

        Cuts tend to lie close together, so a split makes more of them likely within its set.
        """
        times = np.ones(len(self.cut))
        for rows in apart:
            inside = np.zeros(len(self.cut) + 1, dtype=bool)
            inside[rows] = True
            times += inside[self.edges[:, 0]] & inside[self.edges[:, 1]]
        return np.minimum(-np.expm1(times * np.log1p(-self.cut)), _MAX_CUT_CHANCE)


def _ising(program: ProgramBuilder, count: int, edges: Ints, cut: Floats) -> Ints:
    """Add a 0/1 variable x for each node, with an Ising prior, and return them.

    An edge's ends differ with probability cut/2, so its coupling is J = ln(2/cut − 1). The log
    weight falls by J·[xᵢ ≠ xⱼ] = J·(xᵢ + xⱼ − 2xᵢxⱼ). Parallel edges add their couplings.
    """
    proper = edges[:, 0] != edges[:, 1]
    pairs, which = np.unique(np.sort(edges[proper], axis=1), axis=0, return_inverse=True)
    coupling = np.bincount(which.ravel(), np.log(2 / cut[proper] - 1), len(pairs))
    field = -np.bincount(pairs.ravel(), np.repeat(coupling, 2), count)
    x = program.variables("x", count, log_weight=field)
    program.conjunctions("both", pairs, 2 * coupling)
    return x
