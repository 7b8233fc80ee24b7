"""The posterior over labellings, as an integer program for the public sampler.

    posterior(z) ∝ Π chance(node has label z) × Π over edges exp(J·[equal labels]) × validity(z)

This is a Potts model, in which z gives each node a label and J is an edge's coupling. A node is a
cell of near rows, or a row that an answer is about. The edges are a spanning tree of the cells,
with each such row attached to its own cell. Each answer has a 0/1 switch, and constrains z only
while that is on. A switch that is off pays the odds of a slip, that is, of a mistaken answer.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

import truedraw as td
from truedraw.cluster.concepts.program import ProgramBuilder
from truedraw.cluster.inference.claims import Claim
from truedraw.cluster.validity import max_strays
from truedraw.model.core import Bools, Floats, Ints

_MAX_CHOICES = 3  # a node's likeliest labels, beside those that an answer claims for it
_MIN_CHANCE = 0.03  # of a label that is offered unclaimed
_MIN_ERROR_RATE = 1e-3  # so that the program has a point, whatever the answers
_DRAWS = 200


@dataclass(frozen=True, eq=False)
class CellTree:
    """Each row's cell, the edges between cells, and each edge's coupling J."""

    cell: Ints
    edges: Ints
    coupling: Floats
    own_coupling: float  # between a row and its cell

    def scaled(self, factor: float) -> "CellTree":
        return CellTree(
            self.cell,
            self.edges,
            coupling=factor * self.coupling,
            own_coupling=factor * self.own_coupling,
        )


class JointPosterior:
    """The Potts model as an integer program, with its marginals and its draws.

    `prior` has the learners' chance of each label for each row, and `claims` what the answers say
    of the labels. `error_rate` is the share of slips, and `options` are keywords for the sampler.
    """

    def __init__(
        self,
        tree: CellTree,
        prior: Floats,
        claims: Sequence[Claim],
        tolerance: float,
        error_rate: float,
        options: dict[str, Any],
    ) -> None:
        cells = len(tree.edges) + 1
        single_rows = np.unique([c.rows[0] for c in claims if len(c.rows) == 1]).astype(np.int64)
        self._node = tree.cell.copy()  # each row's node
        self._node[single_rows] = cells + np.arange(len(single_rows))
        self._prior = prior
        members = csr_array((np.ones(len(prior)), (tree.cell, np.arange(len(prior)))))
        cell_priors = members @ prior / members.sum(axis=1)[:, None]
        self._unary = np.vstack([cell_priors, prior[single_rows]])

        program = ProgramBuilder()
        # _x[node, label] is a 0/1 variable, or −1 if the node is not offered that label.
        self._x = _add_labels(program, self._unary, self._offered(claims))
        _add_edges(program, self._x, tree.edges, tree.coupling)
        row_edges = np.column_stack([tree.cell[single_rows], self._node[single_rows]])
        _add_edges(program, self._x, row_edges, np.full(len(row_edges), tree.own_coupling))
        self._switches = self._add_claims(program, claims, tolerance, error_rate)
        self.model = program.model()
        self._sampler = td.Sampler(self.model, progress=False, **options)

    @cached_property
    def chances(self) -> Floats:
        """Each row's marginals: its prior, times its node's ratio of posterior to prior."""
        is_offered = self._x >= 0
        ratio = np.where(is_offered, self._means[self._x] / self._unary, np.inf)
        # A label that the node was not offered takes the node's lowest ratio.
        ratio = np.where(is_offered, ratio, ratio.min(axis=1, keepdims=True))
        chances: Floats = self._prior * ratio[self._node]
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))

    @cached_property
    def draws(self) -> Ints:
        """Exact draws of every node's label, of shape (draws, nodes)."""
        values = self._sampler.sample(_DRAWS).values
        node, label = np.nonzero(self._x >= 0)
        # One variable of each node is 1, so Σ label·variable over the node is its label.
        to_labels = csr_array((label, (np.arange(len(node)), node)))
        return np.asarray(values[:, self._x[node, label]] @ to_labels)

    def shares(self, rows: Ints) -> Floats:
        """For each draw, the largest share of these rows that has one label."""
        nodes, counts = np.unique(self._node[rows], return_counts=True)
        drawn = self.draws[:, nodes]
        held = [(drawn == label) @ counts for label in np.unique(drawn)]
        return np.asarray(np.max(held, axis=0) / len(rows))

    def slips(self) -> dict[int, float]:
        """For each answer that has a switch, by its position, the chance that it is off."""
        return {position: 1 - float(self._means[on]) for position, on in self._switches.items()}

    @cached_property
    def _means(self) -> Floats:
        return np.asarray(self._sampler.marginals(_DRAWS)["mean"])

    def _offered(self, claims: Sequence[Claim]) -> Bools:
        """Which labels each node may take. One that is refused a label has another to go to."""
        rank = np.argsort(np.argsort(-self._unary, axis=1, kind="stable"), axis=1)
        offered: Bools = (rank == 0) | ((rank < _MAX_CHOICES) & (self._unary >= _MIN_CHANCE))
        for claim in claims:
            nodes = self._node[list(claim.rows)]
            offered[nodes, claim.label] = True
            if not claim.holds:
                offered[nodes] |= rank[nodes] < _MAX_CHOICES
        return offered

    def _add_claims(
        self, program: ProgramBuilder, claims: Sequence[Claim], tolerance: float, error_rate: float
    ) -> dict[int, int]:
        """Add the claims' rows, and return each answer's switch by the answer's position.

        A slip names any of the labels, with equal chances. Below, Q is a claim's rows, s how many
        of them it may overlook, and x their variables for its label.
        """
        error_rate = max(error_rate, _MIN_ERROR_RATE)
        odds = (1 - error_rate) / error_rate * self._x.shape[1]
        positions = list(dict.fromkeys(claim.position for claim in claims))
        columns = program.variables("on", len(positions), log_weight=np.log(odds))
        switches = dict(zip(positions, columns.tolist(), strict=True))
        for claim in claims:
            x = self._x[self._node[list(claim.rows)], claim.label]
            overlooked = max_strays(x, tolerance)
            terms = [*x, switches[claim.position]]
            if claim.holds:  # Σx ≥ (|Q| − s)·on
                program.rows(terms, [*[1] * len(x), overlooked - len(x)], lower=0)
            else:  # Σx ≤ |Q| − (s + 1)·on
                program.rows(terms, [*[1] * len(x), overlooked + 1], upper=len(x))
        return switches


def _add_labels(program: ProgramBuilder, chances: Floats, offered: Bools) -> Ints:
    """Returns the 0/1 variable of each node and label, or −1. A node has exactly one label."""
    x = np.full(offered.shape, -1)
    x[offered] = program.variables("x", offered.sum(), log_weight=np.log(chances[offered]))
    choices = offered.sum(axis=1)
    for count in np.unique(choices):
        alike = choices == count
        program.rows(x[alike][offered[alike]].reshape(-1, count), 1, lower=1, upper=1)
    return x


def _add_edges(program: ProgramBuilder, x: Ints, edges: Ints, coupling: Floats) -> None:
    """Reward equal labels: a product with log weight J for each label that both ends may take."""
    first, second = x[edges[:, 0]], x[edges[:, 1]]
    edge, label = np.nonzero((first >= 0) & (second >= 0))
    ends = np.column_stack([first[edge, label], second[edge, label]])
    program.conjunctions("both", ends, coupling[edge])
