"""Ask a search, or HiGHS, whether a target has any point. Often they soon prove it has none.

Pilots alone cannot tell an infeasible target from a hard one. So while no point has been seen,
checks run at geometrically growing intervals: a finite-domain search of the network first, and then
branch and bound.
"""

import math

import numpy as np

from truedraw._errors import InfeasibleError
from truedraw._limits import Limits
from truedraw.backends.mip import Mip
from truedraw.engine.searching import first_solution
from truedraw.engine.structure import Structure
from truedraw.model import Floats
from truedraw.program.target import Target

_FIRST_CHECK_WORK = 3e8  # work without a feasible point, after which the first check runs
_GROWTH = 8  # of that work, from one check to the next
_NODE_WORK = 1e7  # of one node of HiGHS's branch and bound
_SEARCH_SHARE = 0.25  # the search's budget, as a share of the work so far


class Feasibility:
    """Checks for infeasibility at growing intervals, until a point is known to exist."""

    def __init__(self, target: Target, structure: Structure) -> None:
        self._target = target
        self._structure = structure
        self._is_feasible = False
        network_work = structure.network_work if structure.network_work < math.inf else 0
        self._next_check = max(_FIRST_CHECK_WORK, network_work / _SEARCH_SHARE)

    def check_if_due(self, spent: float, limits: Limits) -> None:
        """Note that `spent` work has found no point, and check feasibility if a check is due.

        The check takes work in proportion to `spent`. Raises InfeasibleError on a proof.
        """
        if self._is_feasible or spent < self._next_check:
            return
        self._next_check = _GROWTH * spent
        self._is_feasible = self._finds_point(_SEARCH_SHARE * spent, limits)
        if self._is_feasible:
            return
        # Helper variables stand in for a modeller's constraints. Even HiGHS's first node takes
        # seconds on their big-M rows, so it waits for a later check.
        if self._structure.has_helpers and spent < _GROWTH * _FIRST_CHECK_WORK:
            return
        max_nodes = int(spent / _NODE_WORK)
        feasible = Mip(self._target.system(limits), limits).feasible(max_nodes)  # None if undecided
        if feasible is False:
            raise InfeasibleError
        self._is_feasible = feasible is True

    def point(self, limits: Limits) -> Floats:
        """Any feasible point, from HiGHS, or InfeasibleError."""
        system = self._target.system(limits)
        if (point := Mip(system, limits).minimise(np.zeros(system.size))) is None:
            raise InfeasibleError
        return point[: self._target.program.size]  # without the hidden variables

    def _finds_point(self, work: float, limits: Limits) -> bool:
        """Whether an optimum is known, or a search of the network finds a point within `work`."""
        target = self._target
        if target.describer and target.describer.optimum() is not None:
            return True
        if target.extension or self._structure.network_work > work:
            return False
        network = self._structure.network(limits)
        rng = np.random.default_rng(0)
        if network is None:
            return False
        solution, _ = first_solution(network, work, rng, limits)
        return solution is not None
