"""Ask HiGHS whether a target has any point. It often proves at once that there is none."""

import numpy as np

from truedraw._errors import InfeasibleError
from truedraw._limits import Limits
from truedraw.backends.mip import Mip
from truedraw.model import Floats
from truedraw.program.target import Target

_FIRST_DOUBT = 3e8  # of work that has found no point
_GROWTH = 8
_NODE_WORK = 1e7


class Feasibility:
    def __init__(self, target: Target) -> None:
        self._target = target
        self._known = False
        self._next_doubt = _FIRST_DOUBT

    def doubt(self, spent: float, limits: Limits) -> None:
        """After `spent` work with no point seen: InfeasibleError if a like effort finds none."""
        if self._known or spent < self._next_doubt:
            return
        self._next_doubt = _GROWTH * spent
        feasible = Mip(self._target.system(limits), limits).feasible(int(spent / _NODE_WORK))
        if feasible is False:
            raise InfeasibleError
        self._known = feasible is True

    def point(self, limits: Limits) -> Floats:
        system = self._target.system(limits)
        if (point := Mip(system, limits).minimise(np.zeros(system.size))) is None:
            raise InfeasibleError
        return point[: self._target.program.size]
