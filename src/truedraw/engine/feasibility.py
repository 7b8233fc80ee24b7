"""Ask a search, or HiGHS, whether a target has any point. Often they soon prove it has none."""

import math

import numpy as np

from truedraw._errors import InfeasibleError
from truedraw._limits import Limits
from truedraw.backends.mip import Mip
from truedraw.engine.searching import first_solution
from truedraw.engine.structure import Structure
from truedraw.model import Floats
from truedraw.program.target import Target

_FIRST_DOUBT = 3e8  # of work that has found no point
_GROWTH = 8
_NODE_WORK = 1e7
_SEARCH_SHARE = 0.25  # of that work


class Feasibility:
    def __init__(self, target: Target, structure: Structure) -> None:
        self._target = target
        self._structure = structure
        self._known = False
        finding = structure.network_work if structure.network_work < math.inf else 0
        self._next_doubt = max(_FIRST_DOUBT, finding / _SEARCH_SHARE)

    def doubt(self, spent: float, limits: Limits) -> None:
        """After `spent` work with no point seen: InfeasibleError if a like effort finds none."""
        if self._known or spent < self._next_doubt:
            return
        self._next_doubt = _GROWTH * spent
        self._known = self._is_found(_SEARCH_SHARE * spent, limits)
        # Even HiGHS's first node takes seconds on the big-M rows of helpers.
        if self._known or (self._structure.has_helpers and spent < _GROWTH * _FIRST_DOUBT):
            return
        feasible = Mip(self._target.system(limits), limits).feasible(int(spent / _NODE_WORK))
        if feasible is False:
            raise InfeasibleError
        self._known = feasible is True

    def point(self, limits: Limits) -> Floats:
        system = self._target.system(limits)
        if (point := Mip(system, limits).minimise(np.zeros(system.size))) is None:
            raise InfeasibleError
        return point[: self._target.program.size]

    def _is_found(self, work: float, limits: Limits) -> bool:
        target = self._target
        if target.describer and target.describer.optimum() is not None:
            return True
        if target.extension or self._structure.network_work > work:
            return False
        network = self._structure.network(limits)
        rng = np.random.default_rng(0)
        return network is not None and first_solution(network, work, rng, limits)[0] is not None
