"""The envelope for assignment rows, as a refiner of one step."""

import math

from truedraw._limits import Limits
from truedraw.engine import costs
from truedraw.engine.envelopes.assignment import find_assignment
from truedraw.engine.envelopes.matching import MatchingEnvelope
from truedraw.program.target import Target

_BALANCING_WORK = 30 * costs.NUMPY_STEP


class Matcher:
    phase = "balancing an assignment"
    handicap = 0.5  # its one step settles whether it helps
    nbytes = 0

    def __init__(self, target: Target) -> None:
        self._target = target
        self.spent = 0.0
        self.next_work = _BALANCING_WORK + costs.SHAPE_TERM * target.program.A.nnz

    def refine(self, limits: Limits) -> MatchingEnvelope | None:
        target = self._target
        envelope = None
        if assignment := find_assignment(target.program):
            envelope = MatchingEnvelope(assignment, target.c, target.hidden_bound(limits), limits)
            self.spent = self.next_work
        self.next_work = math.inf
        return envelope

    def release(self) -> None:
        """It holds nothing."""
