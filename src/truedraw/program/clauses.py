"""Simplify the rows that are clauses, and eliminate hidden variables from them.

This is SAT preprocessing, done by the kernel `simplified`. Hidden variables go by resolution, which
keeps the set of values of the other variables that extend to a solution.
"""

from functools import partial

import numpy as np

from truedraw._core import kernels
from truedraw._limits import Limits
from truedraw.model import Ints
from truedraw.program.program import Program

# The kernel's budget of steps: so many for each term of the rows, up to a cap.
_QUICK_STEPS_PER_TERM = 500
_MAX_QUICK_STEPS = 10**8
_THOROUGH_STEPS_PER_TERM = 20_000
_MAX_THOROUGH_STEPS = 2 * 10**8


def simplified(
    program: Program, kept: int, limits: Limits, is_thorough: bool = False
) -> tuple[Program, Ints]:
    """The simplified program, and the old index of each variable that is left in it.

    The first `kept` variables stay, and the same values of them extend to a solution. Any other
    variable that only clauses mention may be eliminated.
    """
    if is_thorough:
        work = min(_THOROUGH_STEPS_PER_TERM * program.A.nnz, _MAX_THOROUGH_STEPS)
    else:
        work = min(_QUICK_STEPS_PER_TERM * program.A.nnz, _MAX_QUICK_STEPS)
    simplify = partial(kernels.simplified, program.compiled(), kept, is_thorough, work)
    # The kernel cannot check the clock, so `wait_for` enforces the deadline if the job is large.
    rest = Program.from_compiled(limits.wait_for(simplify, terms=work // _QUICK_STEPS_PER_TERM))
    is_used = np.bincount(rest.A.indices, minlength=rest.size) > 0
    is_used[:kept] = True
    variables = np.flatnonzero(is_used)
    return rest.over(variables), variables
