"""Branch and bound in which no tolerance closes a node.

A node is closed by a bound from weak duality with its rounding errors counted, or by the exact
simplex method. A point is kept only if the exact method gives it. HiGHS's floats choose where to
branch, which can make the search long but not wrong.

An exact solve gives a `Vertex`, or a `Farkas` proof that the box has no point. An *estimate* is the
cost of a node's LP optimum in floats. The *cutoff* is the most that a better point can cost.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from truedraw._limits import Limits
from truedraw.backends.highs import Status
from truedraw.backends.linear import (
    Constraint,
    ExactBound,
    Number,
    Terms,
    as_float,
    float_divisor,
    float_ends,
    float_rows,
)
from truedraw.backends.lp import STATUSES_WITH_RAY, Lp, float_cost
from truedraw.backends.simplex import Farkas, Vertex
from truedraw.model import Floats
from truedraw.model.numbers import MAX_STEPS, NOISE
from truedraw.model.propagation import fill_bounds

_INTEGRALITY_TOLERANCE = 1e-6  # values this near an integer are left to the exact method
_NODES_PER_EXACT_SOLVE = 10  # an exact solve costs about as much as this many in floats
_MIN_GAIN = 1e-9  # so that a branch that gains nothing does not hide its sibling's gain


@dataclass(frozen=True, eq=False)
class _Branch:
    """The decision that made a node. Its gain in the LP bound updates the pseudo-costs."""

    variable: int
    upward: bool
    distance: float  # from the variable's value in the parent's LP to its new bound
    parent_estimate: float


@dataclass(frozen=True, eq=False)
class _Node:
    """A box. Its floats are exact for the integer variables, up to MAX_STEPS."""

    lower: Floats
    upper: Floats
    branch: _Branch | None = None


class TooWide(ArithmeticError):
    """An integer variable would have to be split at a value that floats cannot hold."""


class BranchAndBound:
    """A depth-first search for the least cost in a box, which can be stopped and continued."""

    def __init__(
        self,
        lp: Lp,
        cost: Terms,
        lower: Sequence[ExactBound],
        upper: Sequence[ExactBound],
        limits: Limits,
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
        self._negated_cost = -float_cost(cost, size)  # since `lp.rows` bounds a maximum
        # With a cost on integers alone, a better point is better by a whole step.
        self._cost_step = math.gcd(*cost.values()) if integer[list(cost)].all() else 0
        self._best_cost: Number = 0
        self._cutoff = math.inf  # in the units of `float_cost`: no better point costs more
        self._root = _Node(float_ends(lower), float_ends(upper))
        self._stack = [self._root]
        self._implied_box: tuple[Floats, Floats] | None = None
        # A pseudo-cost is gains / tries. Row 0 is for branching down, and row 1 for up.
        self._gains = np.zeros((2, size))
        self._tries = np.zeros((2, size))
        self._nodes_spent = 0

    def run(self, nodes: int) -> bool:
        """Go on for about so many nodes. True once `best` is optimal, or shown not to exist."""
        stop = self._nodes_spent + nodes
        while self._stack and self._nodes_spent < stop:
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
            self._set_incumbent(outcome)
        return True

    def _visit(self, node: _Node) -> None:
        if node is self._root or not self._visit_in_floats(node):
            self._visit_exactly(node)

    def _visit_in_floats(self, node: _Node) -> bool:
        """Close or split the node, if HiGHS's answer is enough for that. False if it is not."""
        self._nodes_spent += 1
        status = self._lp.suggest(self._cost, node.lower, node.upper, self._limits)
        implied_lower, implied_upper = self._implied_bounds()
        lower, upper = np.maximum(node.lower, implied_lower), np.minimum(node.upper, implied_upper)
        if (lower > upper).any():
            return True
        finite = bool(np.isfinite(upper - lower).all())
        if status in STATUSES_WITH_RAY and finite:
            ray = self._lp.ray()
            return ray is not None and self._lp.rows.refutes(ray, lower, upper)
        if status != Status.kOptimal:
            return False

        point, multipliers = self._lp.solution()
        estimate = -float(self._negated_cost @ point)
        self._update_pseudo_costs(node.branch, estimate)
        if finite and self._cutoff < math.inf:
            negated_min_cost, reduced_costs = self._lp.rows.bound_and_reduced_costs(
                self._negated_cost, multipliers, lower, upper
            )
            # No point of the node costs less than −negated_min_cost.
            gap = self._cutoff + negated_min_cost
            if gap < 0:
                return True
            node = self._fixed_by_reduced_costs(node, lower, upper, reduced_costs, gap)
        elif estimate > self._cutoff:
            return False  # it looks closed, but in an infinite box only the exact method proves it
        return self._split_at_fraction(node, point, estimate)

    def _fixed_by_reduced_costs(
        self, node: _Node, lower: Floats, upper: Floats, reduced_costs: Floats, gap: float
    ) -> _Node:
        """The node after reduced-cost fixing.

        The lower bound on the cost rises by |reduced cost| for each unit that a variable moves from
        the end that it prefers. In a better point, no integer moves so far as to use up the `gap`
        between that bound and the cutoff.
        """
        max_rise = np.abs(reduced_costs[self._integers]) * (upper - lower)[self._integers]
        j = self._integers[max_rise > gap]
        max_move = np.floor(gap / np.abs(reduced_costs[j]) + _INTEGRALITY_TOLERANCE)
        prefers_upper, prefers_lower = reduced_costs[j] > 0, reduced_costs[j] < 0
        new_lower, new_upper = node.lower.copy(), node.upper.copy()
        new_lower[j[prefers_upper]] = np.maximum(upper[j] - max_move, node.lower[j])[prefers_upper]
        new_upper[j[prefers_lower]] = np.minimum(lower[j] + max_move, node.upper[j])[prefers_lower]
        return _Node(new_lower, new_upper)

    def _split_at_fraction(self, node: _Node, point: Floats, estimate: float) -> bool:
        """Branch on the fractional integer with the best product of pseudo-costs; False if none."""
        j = self._integers
        fraction = point[j] % 1
        inside = (node.lower[j] < point[j]) & (point[j] < node.upper[j])
        fractional = inside & (np.minimum(fraction, 1 - fraction) > _INTEGRALITY_TOLERANCE)
        if not fractional.any():
            return False
        j, fraction = j[fractional], fraction[fractional]
        # Each variable starts with one imagined try, at the mean gain of all.
        mean_gain = (self._gains.sum() + _MIN_GAIN) / (self._tries.sum() + 1)
        down, up = (
            (self._gains[:, j] + mean_gain) / (self._tries[:, j] + 1) * [fraction, 1 - fraction]
        )
        chosen = int(j[np.argmax(down * up)])
        self._split(node, chosen, math.floor(point[chosen]), float(point[chosen] % 1), estimate)
        return True

    def _visit_exactly(self, node: _Node) -> None:
        """Close or split the node by the exact simplex method."""
        self._nodes_spent += _NODES_PER_EXACT_SOLVE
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
                if not self._fails_gcd_test(lower, upper):
                    estimate = as_float(cost, float_divisor(self._cost))
                    self._split(node, j, floor, float(fraction), estimate)
                return
        self._set_incumbent(outcome)

    def _fails_gcd_test(self, lower: list[ExactBound], upper: list[ExactBound]) -> bool:
        """Whether some equality on integers asks for a sum that its free terms' gcd rules out."""
        integer = self._lp.system.integer
        for row in self._lp.system.rows:
            free = {j: a for j, a in row.terms.items() if lower[j] != upper[j]}
            if row.equal and free and integer[list(free)].all():
                fixed = sum(a * lower[j] for j, a in row.terms.items() if j not in free)
                # The row allows sums from high − 2·noise to high, and one must be a multiple.
                if (row.high - fixed) % math.gcd(*free.values()) > 2 * row.noise:
                    return True
        return False

    def _split(self, node: _Node, j: int, floor: int, fraction: float, estimate: float) -> None:
        """Push the children x[j] ≤ floor and x[j] > floor, so that the nearer is visited first."""
        if abs(floor) >= MAX_STEPS:
            raise TooWide
        upper, lower = node.upper.copy(), node.lower.copy()
        upper[j] = floor
        lower[j] = floor + 1
        down = _Node(
            node.lower, upper, _Branch(j, upward=False, distance=fraction, parent_estimate=estimate)
        )
        up = _Node(
            lower,
            node.upper,
            _Branch(j, upward=True, distance=1 - fraction, parent_estimate=estimate),
        )
        self._stack += [down, up] if fraction > 0.5 else [up, down]

    def _update_pseudo_costs(self, branch: _Branch | None, estimate: float) -> None:
        if branch is not None and branch.distance > _INTEGRALITY_TOLERANCE:
            at = int(branch.upward), branch.variable
            self._gains[at] += max(estimate - branch.parent_estimate, 0.0) / branch.distance
            self._tries[at] += 1

    def _improves(self, cost: Number) -> bool:
        if self.best is None:
            return True
        return cost < self._best_cost and cost <= self._best_cost - self._cost_step

    def _set_incumbent(self, point: Vertex) -> None:
        self.best = point
        self._best_cost = point.value(self._cost)
        cutoff = as_float(self._best_cost - self._cost_step, float_divisor(self._cost))
        self._cutoff = cutoff + NOISE * abs(cutoff)
        if not self._cost:
            self._stack.clear()  # with no cost, any feasible point is optimal
        elif self._implied_box is not None and not np.isfinite(self._implied_box).all():
            self._implied_box = None  # the cutoff may give the bounds that are missing

    def _implied_bounds(self) -> tuple[Floats, Floats]:
        """Bounds on every better point. Weak duality needs finite ones."""
        if self._implied_box is None:
            system = self._lp.system
            lower, upper = self._lp.outer_box(self._limits)
            lower, upper = np.maximum(lower, self._root.lower), np.minimum(upper, self._root.upper)
            if self.best is not None and not np.isfinite(upper - lower).all():
                rows = float_rows(
                    [*system.rows, Constraint(self._cost, self._best_cost)], system.size
                )
                lower, upper = fill_bounds(rows.A, rows.low, rows.high, lower, upper, self._limits)
            lower = np.where(system.integer, np.ceil(lower), lower)
            self._implied_box = lower, np.where(system.integer, np.floor(upper), upper)
        return self._implied_box
