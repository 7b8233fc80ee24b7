"""Simplify the rows that are clauses, and eliminate hidden variables from them."""

from functools import partial

import numpy as np

from truedraw._core import kernels
from truedraw._limits import Limits
from truedraw.model import Ints
from truedraw.program.program import Program

# The kernel's steps for each term, and at most.
_QUICK = 500, 10**8
_THOROUGH = 20_000, 2 * 10**8


def simplified(
    program: Program, kept: int, limits: Limits, is_thorough: bool = False
) -> tuple[Program, Ints]:
    """A program where the same values of the first `kept` variables extend, and its variables."""
    each_term, most = _THOROUGH if is_thorough else _QUICK
    work = min(each_term * program.A.nnz, most)
    simplify = partial(kernels.simplified, program.compiled(), kept, is_thorough, work)
    rest = Program.from_compiled(limits.wait_for(simplify, work // _QUICK[0]))
    is_used = np.bincount(rest.A.indices, minlength=rest.size) > 0
    is_used[:kept] = True
    variables = np.flatnonzero(is_used)
    return rest.over(variables), variables
