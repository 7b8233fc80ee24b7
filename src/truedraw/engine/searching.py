"""Search a network's finite domains for one solution.

The kernel is a constraint solver's backtracking search. It runs in slices, so that the time limit
is checked.
"""

from functools import partial

import numpy as np

from truedraw._core import kernels
from truedraw._errors import InfeasibleError
from truedraw._limits import Limits
from truedraw.engine import costs
from truedraw.engine.envelopes.protocol import kernel_seed
from truedraw.model import Ints
from truedraw.program.network import Network


def first_solution(
    network: Network,
    work: float,
    rng: np.random.Generator,
    limits: Limits,
    requirement: tuple[int, int, int] | None = None,
    hints: Ints | None = None,
) -> tuple[Ints | None, float]:
    """Each node's value in a solution, or None if `work` finds none; and the work spent.

    `requirement` is (node, lower, upper): further bounds on one node. `hints` are values to try
    first. Raises InfeasibleError if there is no such solution.
    """
    start = partial(kernels.DomainSearch, network.kernel, requirement, kernel_seed(rng), hints)
    search = limits.wait_for(start, network.terms)
    end = search.work + work / costs.ENUMERATION_UNIT  # in the kernel's units
    while search.work < end:
        limits.check_time()
        slice_end = 1 + int(min(end, search.work + costs.SLICE))
        found, is_exhausted = search.solutions(1, slice_end)
        if len(found):
            return search.values(), costs.ENUMERATION_UNIT * search.work
        if is_exhausted:
            raise InfeasibleError
    return None, costs.ENUMERATION_UNIT * search.work
