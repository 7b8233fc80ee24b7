"""Gumbel-perturbed MAP search by branch and bound (Kim, Sabharwal and Ermon, 2016).

Every point x has its own Gumbel noise, and the point with the largest ln p̃(x) + noise is an exact
sample, where p̃ is the target's unnormalised weight. The noise is drawn lazily under one envelope
q, as in A* sampling (Maddison, Tarlow and Minka, 2014). An *arrival* is the largest value g of ln q
+ noise in a region, at a point drawn from q there. That point is worth g + excess(x), where excess
= ln p̃ − ln q ≤ 0. An LP bounds the excess over a region.

A *miss* is a draw from mass of q that belongs to no point. A `Skipping` region is never split or
bounded: its kernel draws past a run of misses in one call, and counts them.
"""

import heapq
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from truedraw._errors import LimitError
from truedraw._limits import Limits
from truedraw.backends import relaxation
from truedraw.engine.envelopes.protocol import Region, Searchable, Skipping, Tally
from truedraw.engine.gumbel.leaders import Leaders
from truedraw.model import Floats
from truedraw.program.target import Target, refuse_steep

_MAX_KEPT_NODES = 200_000  # nodes that are kept for later searches
_NODE_BYTES = 1600
_NODE_BYTES_PER_VARIABLE = 64


def truncated_gumbel(location: float, ceiling: float, rng: np.random.Generator) -> float:
    """A draw from Gumbel(location), conditioned to be below `ceiling`."""
    return -float(np.logaddexp(-ceiling, -rng.gumbel(location)))


@dataclass(eq=False, slots=True)
class SearchNode:
    """A region, and what is known of it. Nothing here depends on the noise."""

    region: Region
    max_excess: float = 0.0  # an upper bound, over its feasible points
    is_solved: bool = False  # whether `max_excess` is final
    fractional: Floats | None = None  # the LP's optimum
    children: "list[SearchNode] | None" = None


class Arrival(NamedTuple):
    """A node's largest ln q + noise, as `noise`. Its `point` is None until drawn and valued."""

    node: SearchNode
    noise: float
    point: Floats | None = None


class Top(NamedTuple):
    """The best points, best first. No unseen point is worth more than the last plus `gap`."""

    points: list[Floats]
    values: list[float]
    gap: float


class Search:
    """Searches under one envelope. They share the tree and its LP bounds, but no noise.

    The `plain` form is that of Kim et al. It needs regions that are boxes, with no variable
    computed from others. `backend` names the LP solver.
    """

    def __init__(
        self,
        target: Target,
        envelope: Searchable,
        backend: Any,
        plain: bool,
        limits: Limits,
        tally: Tally,
    ) -> None:
        self._target = target
        self._envelope = envelope
        self._plain = plain
        self._limits = limits
        self._tally = tally
        program = target.program
        self._lp = relaxation(backend, program.A, program.row_lower, program.row_upper)
        self._roots: dict[int, SearchNode] = {}
        self._max_nodes = limits.memory // (_NODE_BYTES + _NODE_BYTES_PER_VARIABLE * program.size)
        self._kept_nodes = 0

    def top(self, k: int, rng: np.random.Generator, stop: float = math.inf) -> Top:
        """The k best perturbed points, or all if there are fewer; at time `stop`, those seen.

        `Skipping` regions suit only k = 1, since they offer the same heavy points again and again.
        """
        target = self._target
        # In floats, a huge log weight swallows the noise of the values that are compared, and the
        # other weights in a graph's sums. Neither arises in one exact draw with no rows.
        if k > 1 or not self._envelope.exact or target.program.A.nnz or target.extension:
            refuse_steep(float(np.maximum(target.c, 0) @ target.program.upper))
        leaders = Leaders(k)
        waiting: list[tuple[float, int, Arrival]] = []  # a min-heap, so ceilings are negated
        tie_breaker = count()
        gap = 0.0
        roots = self._root_arrivals(rng)
        root = next(roots, None)

        def best_possible() -> float:
            """The highest ceiling that is waiting, or the k-th best value if that is higher."""
            return max(-waiting[0][0] if waiting else -math.inf, leaders.threshold)

        while True:
            # Roots come in falling order of noise, so each is opened only when it could lead.
            while root and root.noise > best_possible():
                heapq.heappush(waiting, (-self.ceiling(root), next(tie_breaker), root))
                root = next(roots, None)
            if best_possible() <= leaders.threshold:
                break
            if stop < math.inf and (time.time() >= stop or len(waiting) > self._max_nodes):
                gap = best_possible() - leaders.threshold
                break
            self._check_limits(len(waiting))
            _, _, highest = heapq.heappop(waiting)
            for arrival in self._visit(highest, leaders, rng):
                if (ceiling := self.ceiling(arrival)) > leaders.threshold:
                    heapq.heappush(waiting, (-ceiling, next(tie_breaker), arrival))
        ranked = leaders.ranked()
        return Top([point for _, point in ranked], [value for value, _ in ranked], gap)

    def ceiling(self, arrival: Arrival) -> float:
        """An upper bound on the worth of the feasible points in the arrival's node."""
        return arrival.noise + arrival.node.max_excess

    def branch(self, arrival: Arrival, rng: np.random.Generator) -> list[Arrival]:
        """The next arrival in each child.

        In the plain form, the child with the point inherits it and its noise. Otherwise that
        arrival counts as spent and all children draw their next, which saves walking down to it.
        """
        node, noise, point = arrival
        return [
            Arrival(child, noise, point)
            if self._plain and _contains(child.region, point)
            else Arrival(child, truncated_gumbel(child.region.log_mass, noise, rng))
            for child in self._children(node)
        ]

    def _visit(self, arrival: Arrival, leaders: Leaders, rng: np.random.Generator) -> list[Arrival]:
        """Bound the node, or else value its point and branch. Returns what is left to visit."""
        node, _, point = arrival
        if not node.is_solved:
            self._solve(node)
            return [arrival]
        self._tally.nodes += 1
        if point is None:
            arrival = self._drawn(arrival, rng)
            if arrival.point is not None:
                value = arrival.noise + self._excess(node.region, arrival.point)
                leaders.offer(arrival.point, value)
        if self.ceiling(arrival) <= leaders.threshold:
            return []
        return self.branch(arrival, rng)

    def _drawn(self, arrival: Arrival, rng: np.random.Generator) -> Arrival:
        """The arrival with its point drawn.

        A `Skipping` region passes over misses, and so gives a later arrival. The times exp(−noise)
        of a region's arrivals are a Poisson process with its mass as rate, so m misses delay it by
        Gamma(m) / mass.
        """
        node, noise, _ = arrival
        self._tally.proposed += 1
        if not isinstance(node.region, Skipping):
            return Arrival(node, noise, node.region.draw(rng))
        point, misses = node.region.draw_past_misses(rng)
        self._tally.proposed += misses
        if misses:
            log_delay = math.log(rng.gamma(misses)) - node.region.log_mass
            noise = -float(np.logaddexp(-noise, log_delay))
        return Arrival(node, noise, point)

    def _root_arrivals(self, rng: np.random.Generator) -> Iterator[Arrival]:
        """The first arrival in each of the envelope's regions, largest first."""
        noise = rng.gumbel(self._envelope.region_log_masses)
        for index in map(int, np.argsort(-noise)):
            if index not in self._roots:
                self._roots[index] = SearchNode(self._envelope.region(index))
            yield Arrival(self._roots[index], float(noise[index]))

    def _excess(self, region: Region, point: Floats) -> float:
        """ln p̃ − ln q at a point of the region; −inf if the point is infeasible."""
        if self._envelope.exact:
            return 0.0
        program = self._target.program
        column = point[:, None]
        if (point > program.upper).any() or (program.inequalities.slack(column) < 0).any():
            return -math.inf
        linear = (self._target.c - region.rates) @ point - region.offset
        return float(linear) + self._hidden_log_weight(point, point)

    def _solve(self, node: SearchNode) -> None:
        """Bound the excess, which is linear in a region, by the LP."""
        node.is_solved = True
        region = node.region
        if isinstance(region, Skipping):  # the excess is 0 at its points, but for hidden variables
            return
        lower, upper = region.bounds()
        upper = np.minimum(upper, self._target.program.upper)
        if (lower > upper).any():
            node.max_excess = -math.inf
            return
        if (lower == upper).all():  # a single point is simply valued
            return
        solves = self._lp.solves
        optimum = self._lp.maximise(self._target.c - region.rates, lower, upper)
        self._tally.lp_solves += self._lp.solves - solves
        max_excess = optimum.value - region.offset
        if max_excess > -math.inf:
            max_excess += self._hidden_log_weight(lower, upper)
        node.max_excess = min(node.max_excess, max_excess)
        node.fractional = optimum.point

    def _hidden_log_weight(self, lower: Floats, upper: Floats) -> float:
        """The largest log weight of an extension in the box, or 0 if none has to be tested."""
        extension = self._target.extension
        if extension is None or self._envelope.exact:
            return 0.0
        return float(extension.heaviest(lower[:, None], upper[:, None], self._limits)[0])

    def _children(self, node: SearchNode) -> list[SearchNode]:
        if node.children is not None:
            return node.children
        if isinstance(node.region, Skipping):
            return [node]
        # Under an exact envelope the excess is 0 throughout, so no further LP can lower a bound.
        children = [
            SearchNode(child, node.max_excess, is_solved=self._envelope.exact)
            for child in node.region.split(node.fractional)
        ]
        if self._kept_nodes < min(self._max_nodes, _MAX_KEPT_NODES):
            node.children = children
            self._kept_nodes += len(children)
        return children

    def _check_limits(self, waiting: int) -> None:
        # Dropping or restarting a slow search would bias the samples, so a limit ends the run.
        self._limits.check_time()
        if waiting > self._max_nodes:
            raise LimitError(f"the search's {waiting} open nodes fill memory_limit")


def _contains(region: Region, point: Floats | None) -> bool:
    lower, upper = region.bounds()
    return point is not None and bool(((lower <= point) & (point <= upper)).all())
