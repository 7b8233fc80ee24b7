"""Branch and bound in which no tolerance closes a node.

A node is closed by a bound from weak duality with its rounding errors counted, or by the exact
simplex method. A point is kept only if the exact method gives it. HiGHS's floats choose where to
branch, which can make the search long but not wrong.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from truedraw._limits import Limits
from truedraw.backends.highs import Status
from truedraw.backends.linear import (
    Constraint,
    End,
    Number,
    Terms,
    as_float,
    float_divisor,
    float_ends,
    float_rows,
)
from truedraw.backends.lp import WITH_RAY, Lp, float_cost
from truedraw.backends.simplex import Farkas, Vertex
from truedraw.model import Floats
from truedraw.model.numbers import MOST_STEPS, NOISE
from truedraw.model.propagation import fill_bounds

_FRACTIONAL = 1e-6  # a value nearer than this to an integer is left to the exact method
_EXACT_NODES = 10  # an exact solve costs about as much as this many in floats
_LEAST_GAIN = 1e-9  # so that a branch that gains nothing does not hide its sibling's gain


@dataclass(frozen=True, eq=False)
class _Branch:
    """The decision that made a node, to learn from what it gains."""

    variable: int
    upward: bool
    distance: float
    parent_bound: float


@dataclass(frozen=True, eq=False)
class _Node:
    """A box. Its floats are exact for the integer variables, up to MOST_STEPS."""

    lower: Floats
    upper: Floats
    branch: _Branch | None = None


class TooWide(ArithmeticError):
    """An integer variable would have to be split at a value that floats cannot hold."""


class BranchAndBound:
    """A depth-first search for the least cost in a box, which can be stopped and continued."""

    def __init__(
        self, lp: Lp, cost: Terms, lower: Sequence[End], upper: Sequence[End], limits: Limits
    ) -> None:
        self.best: Vertex | None = None
        self._lp = lp
        self._cost = cost
        self._lower = lower
        self._upper = upper
        self._limits = limits
        size = lp.system.size
        integer = lp.system.integer
        self._integers = np.flatnonzero(integer)
        self._negated_cost = -float_cost(cost, size)
        # With a cost on integers alone, a better point is better by a whole step.
        self._step = math.gcd(*cost.values()) if integer[list(cost)].all() else 0
        self._best_cost: Number = 0
        self._cutoff = math.inf  # in the units of `float_cost`: no better point costs more
        self._root = _Node(float_ends(lower), float_ends(upper))
        self._stack = [self._root]
        self._implied: tuple[Floats, Floats] | None = None
        self._gains = np.zeros((2, size))  # pseudo-costs, downward and upward
        self._tries = np.zeros((2, size))
        self._work = 0

    def run(self, nodes: int) -> bool:
        """Go on for about so many nodes. True once `best` is optimal, or shown not to exist."""
        stop = self._work + nodes
        while self._stack and self._work < stop:
            self._visit(self._stack.pop())
        return not self._stack

    def offer(self, values: Sequence[int]) -> bool:
        """Try a suggested point's integer variables, and say whether they are feasible."""
        lower, upper = list(self._lower), list(self._upper)
        for j in self._integers.tolist():
            lower[j] = max(lower[j], values[j])
            upper[j] = min(upper[j], values[j])
        outcome = self._lp.minimise(self._cost, lower, upper, self._limits)
        if isinstance(outcome, Farkas):
            return False
        if self._improves(outcome.value(self._cost)):
            self._keep(outcome)
        return True

    def _visit(self, node: _Node) -> None:
        if node is self._root or not self._visit_in_floats(node):
            self._visit_exactly(node)

    def _visit_in_floats(self, node: _Node) -> bool:
        """Close or split the node, if HiGHS's answer is enough for that."""
        self._work += 1
        status = self._lp.suggest(self._cost, node.lower, node.upper, self._limits)
        implied_lower, implied_upper = self._implied_bounds()
        lower, upper = np.maximum(node.lower, implied_lower), np.minimum(node.upper, implied_upper)
        if (lower > upper).any():
            return True
        finite = bool(np.isfinite(upper - lower).all())
        if status in WITH_RAY and finite:
            ray = self._lp.ray()
            return ray is not None and self._lp.rows.refutes(ray, lower, upper)
        if status != Status.kOptimal:
            return False

        point, multipliers = self._lp.solution()
        estimate = -float(self._negated_cost @ point)
        self._learn(node.branch, estimate)
        if finite and self._cutoff < math.inf:
            most, rates = self._lp.rows.bound_and_rates(
                self._negated_cost, multipliers, lower, upper
            )
            room = self._cutoff + most
            if room < 0:
                return True
            node = self._narrowed(node, lower, upper, rates, room)
        elif estimate > self._cutoff:
            return False
        return self._split_at_fraction(node, point, estimate)

    def _narrowed(
        self, node: _Node, lower: Floats, upper: Floats, rates: Floats, room: float
    ) -> _Node:
        """Reduced-cost fixing: no integer strays so far as to use up the room below the cutoff."""
        j = self._integers[np.abs(rates[self._integers]) * (upper - lower)[self._integers] > room]
        reach = np.floor(room / np.abs(rates[j]) + _FRACTIONAL)
        high, low = rates[j] > 0, rates[j] < 0
        new_lower, new_upper = node.lower.copy(), node.upper.copy()
        new_lower[j[high]] = np.maximum(upper[j] - reach, node.lower[j])[high]
        new_upper[j[low]] = np.minimum(lower[j] + reach, node.upper[j])[low]
        return _Node(new_lower, new_upper)

    def _split_at_fraction(self, node: _Node, point: Floats, estimate: float) -> bool:
        j = self._integers
        below = point[j] % 1
        inside = (node.lower[j] < point[j]) & (point[j] < node.upper[j])
        fractional = inside & (np.minimum(below, 1 - below) > _FRACTIONAL)
        if not fractional.any():
            return False
        j, below = j[fractional], below[fractional]
        # Each variable starts with one imagined try, at the mean gain of all.
        usual = (self._gains.sum() + _LEAST_GAIN) / (self._tries.sum() + 1)
        down, up = (self._gains[:, j] + usual) / (self._tries[:, j] + 1) * [below, 1 - below]
        chosen = int(j[np.argmax(down * up)])
        self._split(node, chosen, math.floor(point[chosen]), float(point[chosen] % 1), estimate)
        return True

    def _visit_exactly(self, node: _Node) -> None:
        self._work += _EXACT_NODES
        lower, upper = list(self._lower), list(self._upper)
        for j in np.flatnonzero(node.lower != self._root.lower).tolist():
            lower[j] = int(node.lower[j])
        for j in np.flatnonzero(node.upper != self._root.upper).tolist():
            upper[j] = int(node.upper[j])
        outcome = self._lp.minimise(self._cost, lower, upper, self._limits)
        if isinstance(outcome, Farkas) or not self._improves(cost := outcome.value(self._cost)):
            return
        for j in self._integers.tolist():
            floor, fraction = divmod(outcome[j], 1)
            if fraction:
                if not self._indivisible(lower, upper):
                    estimate = as_float(cost, float_divisor(self._cost))
                    self._split(node, j, floor, float(fraction), estimate)
                return
        self._keep(outcome)

    def _indivisible(self, lower: list[End], upper: list[End]) -> bool:
        """Whether an equality on integers asks for what is no multiple of its free terms."""
        integer = self._lp.system.integer
        for row in self._lp.system.rows:
            free = {j: a for j, a in row.terms.items() if lower[j] != upper[j]}
            if row.equal and free and integer[list(free)].all():
                fixed = sum(a * lower[j] for j, a in row.terms.items() if j not in free)
                if (row.high - fixed) % math.gcd(*free.values()) > 2 * row.noise:
                    return True
        return False

    def _split(self, node: _Node, j: int, floor: int, fraction: float, estimate: float) -> None:
        if abs(floor) >= MOST_STEPS:
            raise TooWide
        upper, lower = node.upper.copy(), node.lower.copy()
        upper[j] = floor
        lower[j] = floor + 1
        down = _Node(node.lower, upper, _Branch(j, False, fraction, estimate))
        up = _Node(lower, node.upper, _Branch(j, True, 1 - fraction, estimate))
        self._stack += [down, up] if fraction > 0.5 else [up, down]

    def _learn(self, branch: _Branch | None, estimate: float) -> None:
        if branch is not None and branch.distance > _FRACTIONAL:
            at = int(branch.upward), branch.variable
            self._gains[at] += max(estimate - branch.parent_bound, 0.0) / branch.distance
            self._tries[at] += 1

    def _improves(self, cost: Number) -> bool:
        if self.best is None:
            return True
        return cost < self._best_cost and cost <= self._best_cost - self._step

    def _keep(self, point: Vertex) -> None:
        self.best = point
        self._best_cost = point.value(self._cost)
        cutoff = as_float(self._best_cost - self._step, float_divisor(self._cost))
        self._cutoff = cutoff + NOISE * abs(cutoff)
        if not self._cost:
            self._stack.clear()
        elif self._implied is not None and not np.isfinite(self._implied).all():
            self._implied = None  # the cutoff may give the bounds that are missing

    def _implied_bounds(self) -> tuple[Floats, Floats]:
        """Bounds on every better point. Weak duality needs finite ones."""
        if self._implied is None:
            system = self._lp.system
            lower, upper = self._lp.outer_box(self._limits)
            lower, upper = np.maximum(lower, self._root.lower), np.minimum(upper, self._root.upper)
            if self.best is not None and not np.isfinite(upper - lower).all():
                rows = float_rows(
                    [*system.rows, Constraint(self._cost, self._best_cost)], system.size
                )
                lower, upper = fill_bounds(rows.A, rows.low, rows.high, lower, upper, self._limits)
            lower = np.where(system.integer, np.ceil(lower), lower)
            self._implied = lower, np.where(system.integer, np.floor(upper), upper)
        return self._implied
