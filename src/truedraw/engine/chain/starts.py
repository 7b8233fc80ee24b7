"""Feasible points to start from, each found from its own random point."""

import numpy as np

from truedraw._limits import Limits
from truedraw.engine.chain.annealing import SLOPES
from truedraw.engine.chain.solver import any_point, solver_work
from truedraw.engine.chain.space import AnyWalker, Space

_MIN_WORK = 1e5
_FIRST_SWEEPS = 10
_FIRST_NODES = 50


class Starts:
    """Tries for twice as long after each failure, and turns to HiGHS once that costs less.

    Under `within`, HiGHS has given a point already: the optimum.
    """

    def __init__(self, space: Space) -> None:
        self._space = space
        self.work = _MIN_WORK + _FIRST_SWEEPS * space.moves.sweep_work  # of one attempt
        self._nodes = _FIRST_NODES
        self._slopes: list[float] = []

    @property
    def slope(self) -> float:
        """A cost of a violation at which chains are often feasible."""
        return float(np.median(self._slopes or SLOPES))

    def attempt(self, rng: np.random.Generator, limits: Limits) -> AnyWalker | None:
        """A new chain at a feasible point; None if this attempt finds none."""
        space = self._space
        attempt = space.moves.attempt(self.work, rng, limits)
        space.spent += attempt.work
        if attempt.slope is not None:
            self._slopes.append(attempt.slope)
        if attempt.point is not None and (walker := space.walker(attempt.point, limits)):
            return walker
        if self.work >= solver_work(space, self._nodes):
            point = space.optimum
            if point is None:
                point = any_point(space, self._nodes, rng, limits)
            if point is not None:
                return space.walker(point, limits)
            self._nodes *= 2
        self.work *= 2
        return None
