"""Find a feasible point for each chain to start from.

Simulated annealing from a fresh random point is tried first, so that starts are independent. Its
budget doubles after each failure. Once that is as much as a call of HiGHS would cost, a failure
falls back on HiGHS, or under `within` on the optimum that HiGHS has already found.

Chains that fall back may therefore share a start, and under `within` they always do. R-hat cannot
then reveal a mode that they all miss. Nothing here makes up for that: the only guard is
`mode_search.py`, which runs trial chains from other points before any chains count as settled.
"""

import numpy as np

from truedraw._limits import Limits
from truedraw.engine.chain.annealing import PENALTY_WEIGHTS
from truedraw.engine.chain.solver import any_point, solver_work
from truedraw.engine.chain.space import AnyWalker, Space

# The first budget is this much work, plus so many sweeps. A sweep is a step for each variable.
_MIN_BUDGET = 1e5
_FIRST_SWEEPS = 10
_FIRST_NODE_LIMIT = 50  # of HiGHS's branch and bound


class Starts:
    """Starts chains one at a time. What it learns from one chain carries over to the next.

    `budget` is the work allowed for the next search. The work actually done is added to
    `space.spent`, the running total for these chains.
    """

    def __init__(self, space: Space) -> None:
        self._space = space
        self.budget = _MIN_BUDGET + _FIRST_SWEEPS * space.moves.sweep_work
        self._node_limit = _FIRST_NODE_LIMIT
        self._successful_weights: list[float] = []

    @property
    def penalty_weight(self) -> float:
        """A penalty for each unit of row violation, in nats, at which chains are often feasible.

        It is the median of those at which annealing reached a feasible point, or the middle of the
        annealing schedule if it never has.
        """
        return float(np.median(self._successful_weights or PENALTY_WEIGHTS))

    def try_start(self, rng: np.random.Generator, limits: Limits) -> AnyWalker | None:
        """A new chain at a feasible point; None if this budget finds none, so call again."""
        space = self._space
        outcome = space.moves.find_feasible(self.budget, rng, limits)
        space.spent += outcome.work_spent
        if outcome.penalty_weight is not None:
            self._successful_weights.append(outcome.penalty_weight)
        if outcome.point is not None:
            # That search ignores hidden variables. If its point does not extend to them, there is
            # no walker, and the search has failed after all.
            walker = space.walker(outcome.point, limits)
            if walker is not None:
                return walker
        if self.budget >= solver_work(space, self._node_limit):
            point = space.optimum
            if point is None:
                point = any_point(space, self._node_limit, rng, limits)
            if point is not None:
                return space.walker(point, limits)
            self._node_limit *= 2
        self.budget *= 2
        return None
