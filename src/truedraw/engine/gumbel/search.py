"""Gumbel-perturbed MAP search by branch and bound (Kim, Sabharwal and Ermon, 2016).

Every point x has its own noise, and the point with the largest ln p̃(x) + noise is an exact sample.
The noise is drawn lazily, as in A* sampling (Maddison, Tarlow and Minka, 2014): a node holds the
largest ln q + noise in its box, g, and a point that has it. That point is worth g + excess(x),
where excess = ln p̃ − ln q ≤ 0. One envelope q serves the whole search.
"""

import heapq
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from truedraw._errors import InfeasibleError, LimitError
from truedraw._limits import Limits
from truedraw.backends import relaxation
from truedraw.engine.envelopes import geometric
from truedraw.engine.envelopes.boxes import BoxEnvelope, Boxes
from truedraw.engine.envelopes.computed import Computed
from truedraw.engine.envelopes.protocol import Tally
from truedraw.model import Floats
from truedraw.program.target import Target


def truncated_gumbel(location: float, ceiling: float, rng: np.random.Generator) -> float:
    return -float(np.logaddexp(-ceiling, -rng.gumbel(location)))


def flat_envelope(target: Target, limits: Limits) -> BoxEnvelope:
    """The paper's measure: uniform on the whole domain, here raised to the largest weight."""
    upper = target.program.upper[:, None]
    zero, top = np.zeros_like(upper), np.maximum(target.c, 0) @ upper
    if target.extension:
        top += target.extension.heaviest(zero, upper, limits)
    if top[0] == -np.inf:
        raise InfeasibleError
    mass, unused = top + np.log1p(upper).sum(), np.zeros(1, dtype=int)
    box = Boxes(zero, upper, zero, upper / 2, upper / 2, top, mass, mass, unused, 1.0 * unused)
    return BoxEnvelope(target, Computed(target.program, {}), box)


@dataclass(eq=False, slots=True)
class Node:
    """Part of a box, with ln q = rates·x + offset. Nothing here depends on the noise."""

    lower: Floats
    upper: Floats
    rates: Floats
    offset: float
    log_mass: float
    bound: float = 0.0  # of the excess, over its feasible points
    solved: bool = False
    relaxed: Floats | None = None  # the LP's optimum
    halves: "tuple[Node, Node] | None" = None

    def contains(self, point: Floats) -> bool:
        return bool(((self.lower <= point) & (point <= self.upper)).all())


class Arrival(NamedTuple):
    """The largest noise in a node. `point` is given if it has been drawn and valued already."""

    node: Node
    noise: float
    point: Floats | None = None


class Top(NamedTuple):
    """The best points, best first. No unseen point is worth more than the last plus `gap`."""

    points: list[Floats]
    values: list[float]
    gap: float


class Search:
    """Searches under one envelope. They share the tree and its LP bounds, but no noise."""

    def __init__(
        self, envelope: BoxEnvelope, backend: Any, plain: bool, limits: Limits, tally: Tally
    ) -> None:
        self._envelope, self._plain, self._limits, self._tally = envelope, plain, limits, tally
        program = envelope.target.program
        self._lp = relaxation(backend, program.A, program.row_lower, program.row_upper)
        self._roots: dict[int, Node] = {}
        self._most_nodes = limits.memory // (2 * (32 * program.size + 800))
        self._kept = 0

    def top(self, k: int, rng: np.random.Generator, stop: float = math.inf) -> Top:
        """The k best perturbed points, or all if there are fewer; at time `stop`, those seen."""
        best: list[tuple[float, int, Floats]] = []
        waiting: list[tuple[float, int, Arrival]] = []
        seen, ticket, threshold, gap = set(), count(), -math.inf, 0.0
        roots = self._root_arrivals(rng)
        root = next(roots, None)
        while True:
            while root and (not waiting or root.noise > -waiting[0][0]) and root.noise > threshold:
                heapq.heappush(waiting, (-self.ceiling(root), next(ticket), root))
                root = next(roots, None)
            if not waiting or -waiting[0][0] <= threshold:
                break
            if stop < math.inf and (time.time() >= stop or len(waiting) > self._most_nodes):
                gap = -waiting[0][0] - threshold
                break
            self._check_limits(len(waiting))
            node, noise, point = arrival = heapq.heappop(waiting)[2]
            following = [arrival]
            if not node.solved:
                self._solve(node)
            else:
                self._tally.nodes += 1
                if point is None:
                    point = geometric.draw(node.rates, node.lower, node.upper, rng)
                    whole, excess = self._value(node, point)
                    # A point's first arrival has its largest noise; later ones do not count.
                    if noise + excess > threshold and (key := point.tobytes()) not in seen:
                        seen.add(key)
                        push = heapq.heappush if len(best) < k else heapq.heappushpop
                        push(best, (noise + excess, next(ticket), whole))
                        threshold = best[0][0] if len(best) == k else threshold
                is_open = self.ceiling(arrival) > threshold and (node.lower < node.upper).any()
                following = self.branch(Arrival(node, noise, point), rng) if is_open else []
            for arrival in following:
                if (ceiling := self.ceiling(arrival)) > threshold:
                    heapq.heappush(waiting, (-ceiling, next(ticket), arrival))
        best.sort(reverse=True)
        return Top([point for *_, point in best], [value for value, *_ in best], gap)

    def ceiling(self, arrival: Arrival) -> float:
        """No feasible point of the node is worth more."""
        return arrival.noise + arrival.node.bound

    def branch(self, arrival: Arrival, rng: np.random.Generator) -> list[Arrival]:
        """The next arrival in each half.

        In the plain form, the half with the point inherits it and its noise. Otherwise that arrival
        counts as spent and both halves draw their next, which saves walking down to the point.
        """
        node, noise, point = arrival
        assert point is not None
        return [
            Arrival(half, noise, point)
            if self._plain and half.contains(point)
            else Arrival(half, truncated_gumbel(half.log_mass, noise, rng))
            for half in node.halves or self._halve(node)
        ]

    def _root_arrivals(self, rng: np.random.Generator) -> Iterator[Arrival]:
        boxes = self._envelope.boxes
        noise = rng.gumbel(boxes.log_mass)
        for b in np.argsort(-noise):
            if b not in self._roots:
                columns = boxes.lower[:, b], boxes.upper[:, b], boxes.rates[:, b]
                self._roots[b] = Node(*columns, boxes.offset[b], boxes.log_mass[b])
            yield Arrival(self._roots[b], noise[b])

    def _value(self, node: Node, point: Floats) -> tuple[Floats, float]:
        """The whole point, and its excess: -inf if it is infeasible."""
        target, whole = self._envelope.target, self._envelope.computed.complete(point[:, None])
        self._tally.proposed += 1
        if (target.program.inequalities.slack(whole) < 0).any():
            return whole[:, 0], -math.inf
        excess = target.c @ whole[:, 0] - node.rates @ point - node.offset
        if target.extension:
            excess += target.extension.heaviest(whole, whole, self._limits)[0]
        return whole[:, 0], float(excess)

    def _solve(self, node: Node) -> None:
        """Bound the excess, which is linear in a node, by the LP."""
        target, computed = self._envelope.target, self._envelope.computed
        node.solved = True
        lower, upper = computed.boxes(node.lower[:, None], node.upper[:, None])
        cost, solves = target.c.copy(), self._lp.solves
        cost[computed.drawn] -= node.rates
        bound = self._lp.maximise(cost, lower[:, 0], upper[:, 0])
        self._tally.lp_solves += self._lp.solves - solves
        most = bound.value - node.offset
        if target.extension and most > -math.inf:
            most += target.extension.heaviest(lower, upper, self._limits)[0]
        node.bound = min(node.bound, most)
        node.relaxed = None if bound.point is None else bound.point[computed.drawn]

    def _halve(self, node: Node) -> tuple[Node, Node]:
        """Cut the LP's most fractional variable, or else the most uncertain one, at its mean."""
        mean = geometric.mean(node.rates, node.lower, node.upper)
        variance = (mean - node.lower) * (node.upper - mean)
        score = 1e-3 * variance / (1 + variance)
        if node.relaxed is not None:
            score += np.round(np.abs(node.relaxed - np.rint(node.relaxed)), 6)
        j = int(np.where(node.lower < node.upper, score, -1).argmax())
        cut = min(math.floor(mean[j]), node.upper[j] - 1)
        below, above = node.upper.copy(), node.lower.copy()
        below[j], above[j] = cut, cut + 1
        left, right = (
            Node(
                lower,
                upper,
                node.rates,
                node.offset,
                node.offset + geometric.log_mass(node.rates, lower, upper).sum(),
                node.bound,
                solved=bool((lower == upper).all()),  # a single point is simply valued
            )
            for lower, upper in ((node.lower, below), (above, node.upper))
        )
        if self._kept < min(self._most_nodes, 200_000):
            node.halves, self._kept = (left, right), self._kept + 2
        return left, right

    def _check_limits(self, waiting: int) -> None:
        # Dropping or restarting a slow search would bias the samples, so a limit ends the run.
        self._limits.check_time()
        if waiting > self._most_nodes:
            raise LimitError(f"the search's {waiting} open nodes fill memory_limit")
