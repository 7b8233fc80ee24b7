"""Part of a diagram, for the Gumbel search: the points below some choices of edges.

A node of the graph is a union of its edges, an edge is a product of nodes or leaves, and a leaf is
a product of ranges of *digits*: the variables, with wide ones written in binary. On a region,
ln q(x) = rates·x + offset.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from truedraw._core import kernels
from truedraw.engine.envelopes import geometric
from truedraw.engine.envelopes.protocol import Region, kernel_seed
from truedraw.engine.tables.digits import Digits
from truedraw.model import Floats

Range = tuple[int, int, int]  # a digit, and its bounds


@dataclass(frozen=True, eq=False)
class WeightedDiagram:
    """What the regions of one envelope share."""

    graph: kernels.Graph
    digits: Digits
    kernel: kernels.Diagram
    rates: Floats
    offset: float

    @cached_property
    def digit_rates(self) -> Floats:
        return self.digits.rates(self.rates)

    @cached_property
    def log_sums(self) -> Floats:
        """ln of the total weight below each node and leaf, indexed by its number.

        Leaves have negative numbers, so they are rolled to the end of the array.
        """
        return np.roll(self.kernel.log_sums(), -self.graph.leaves)


@dataclass(frozen=True, eq=False)
class DiagramRegion:
    """A `Region` that is the product of some `nodes` of the graph, or leaves, and of `ranges`.

    Digits that neither mentions are 0.
    """

    weighed: WeightedDiagram
    nodes: tuple[int, ...]
    ranges: tuple[Range, ...]
    log_mass: float

    @property
    def rates(self) -> Floats:
        return self.weighed.rates

    @property
    def offset(self) -> float:
        return self.weighed.offset

    def draw(self, rng: np.random.Generator) -> Floats:
        digits = self.weighed.kernel.expand(self.nodes, 1, kernel_seed(rng))[0]
        if self.ranges:
            at, lower, upper = np.array(self.ranges).T
            digits[at] = geometric.draw(self.weighed.digit_rates[at], lower, upper, rng)
        return self.weighed.digits.values(digits)

    def bounds(self) -> tuple[Floats, Floats]:
        digits = self.weighed.digits
        lower = np.zeros_like(digits.upper)
        upper = digits.upper.copy()
        for digit, low, high in self.ranges:
            lower[digit] = low
            upper[digit] = high
        return digits.values(lower), digits.values(upper)

    def split(self, fractional: Floats | None) -> list[Region]:
        """One region for each edge of the next node that has several, or else halves of a range."""
        graph = self.weighed.graph
        nodes = list(self.nodes)
        ranges = list(self.ranges)
        while nodes:
            node = nodes.pop()
            if node < 0:  # a leaf
                ranges += graph.ranges_of(node)
            elif len(edges := graph.edges_of(node)) == 1:
                nodes += edges[0].tolist()
            else:
                log_sums = self.weighed.log_sums
                log_masses = self.log_mass - log_sums[node] + log_sums[edges].sum(axis=1)
                return [
                    DiagramRegion(self.weighed, (*nodes, *edge), tuple(ranges), log_mass)
                    for edge, log_mass in zip(edges.tolist(), log_masses.tolist(), strict=True)
                ]
        return replace(self, nodes=(), ranges=tuple(ranges))._halves()

    def _halves(self) -> list[Region]:
        """The region cut in two across its first range of several values; [] if there is none."""
        wide = [k for k, (_, low, high) in enumerate(self.ranges) if low < high]
        if not wide:
            return []
        digit, low, high = self.ranges[wide[0]]
        others = self.ranges[: wide[0]] + self.ranges[wide[0] + 1 :]
        middle = (low + high) // 2
        lower = np.array([low, middle + 1])
        upper = np.array([middle, high])
        log_masses = geometric.log_mass(self.weighed.digit_rates[[digit, digit]], lower, upper)
        log_masses += self.log_mass - np.logaddexp(*log_masses)
        return [
            DiagramRegion(
                self.weighed,
                nodes=(),
                ranges=(*others, (digit, int(a), int(b))),
                log_mass=float(log_mass),
            )
            for a, b, log_mass in zip(lower, upper, log_masses, strict=True)
        ]
