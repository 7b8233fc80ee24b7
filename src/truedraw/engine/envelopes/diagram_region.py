"""Part of a diagram, for the Gumbel search: the points below some choices of edges."""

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
    """The product of some nodes and leaves of the graph, its `parts`, and of `ranges`.

    Digits that neither mentions are 0.
    """

    weighed: WeightedDiagram
    parts: tuple[int, ...]
    ranges: tuple[Range, ...]
    log_mass: float

    @property
    def rates(self) -> Floats:
        return self.weighed.rates

    @property
    def offset(self) -> float:
        return self.weighed.offset

    def draw(self, rng: np.random.Generator) -> Floats:
        digits = self.weighed.kernel.expand(self.parts, 1, kernel_seed(rng))[0]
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
        parts = list(self.parts)
        ranges = list(self.ranges)
        while parts:
            part = parts.pop()
            if part < 0:  # a leaf
                ranges += graph.ranges_of(part)
            elif len(edges := graph.edges_of(part)) == 1:
                parts += edges[0].tolist()
            else:
                log_sums = self.weighed.log_sums
                masses = self.log_mass - log_sums[part] + log_sums[edges].sum(axis=1)
                return [
                    DiagramRegion(self.weighed, (*parts, *edge), tuple(ranges), mass)
                    for edge, mass in zip(edges.tolist(), masses.tolist(), strict=True)
                ]
        return replace(self, parts=(), ranges=tuple(ranges))._halves()

    def _halves(self) -> list[Region]:
        wide = [k for k, (_, low, high) in enumerate(self.ranges) if low < high]
        if not wide:
            return []
        digit, low, high = self.ranges[wide[0]]
        others = self.ranges[: wide[0]] + self.ranges[wide[0] + 1 :]
        middle = (low + high) // 2
        lower = np.array([low, middle + 1])
        upper = np.array([middle, high])
        masses = geometric.log_mass(self.weighed.digit_rates[[digit, digit]], lower, upper)
        masses += self.log_mass - np.logaddexp(*masses)
        return [
            DiagramRegion(self.weighed, (), (*others, (digit, int(a), int(b))), float(mass))
            for a, b, mass in zip(lower, upper, masses, strict=True)
        ]
