"""Refine by Huber and Law's bound on the permanent, where rows say that persons take places.

The first step looks for such assignment rows. The second balances their weights by Sinkhorn scaling
and gives the envelope. There is no third.
"""

import math

from truedraw._limits import Limits
from truedraw.engine import costs
from truedraw.engine.envelopes.assignment import Assignment, find_assignment
from truedraw.engine.envelopes.matching import MatchingEnvelope
from truedraw.program.target import Target

_FINDING_WORK = 20 * costs.NUMPY_STEP
_BALANCING_WORK = 10 * costs.NUMPY_STEP
_CELL_WORK = 1000.0  # for each person at each place


class Matcher:
    """A `Refiner` that gives at most one `MatchingEnvelope`."""

    phase = "balancing an assignment"
    handicap = 0.5  # favoured, since its one envelope settles whether it helps
    nbytes = 0

    def __init__(self, target: Target) -> None:
        self._target = target
        self.spent = 0.0
        self._assignment: Assignment | None = None
        self.next_work = _FINDING_WORK + costs.SHAPE_TERM * target.program.A.nnz

    def refine(self, limits: Limits) -> MatchingEnvelope | None:
        target = self._target
        self.spent += self.next_work
        self.next_work = math.inf
        if self._assignment:
            hidden_log_bound = target.hidden_log_weight_bound(limits)
            return MatchingEnvelope(self._assignment, target.c, hidden_log_bound, limits)
        self._assignment = find_assignment(target.program)
        if self._assignment:
            self.next_work = _BALANCING_WORK + _CELL_WORK * self._assignment.variable.size
        return None

    def release(self) -> None:
        """It holds nothing."""
