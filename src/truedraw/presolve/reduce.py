"""Apply the reductions on integer rows until none has more to give.

Each reduction is a `Substitution`, x = matrix·y + offset, of new variables 0 ≤ y ≤ upper for the
old ones. A *renaming* makes each old variable a constant, or a constant plus or minus one new
variable. A *rewriting* solves equalities, and so may make it a sum of several.
"""

import numpy as np
from scipy.sparse import csr_array

from truedraw._core import kernels
from truedraw._errors import InfeasibleError
from truedraw._limits import Limits
from truedraw.model import Floats
from truedraw.presolve.equalities import solve_equalities
from truedraw.presolve.margins import solve_margins
from truedraw.presolve.slack import remove_slack, without_rows_implied_by_choices
from truedraw.program.inequalities import Matrix, times
from truedraw.program.program import Program, Substitution

# Each round costs a pass over the rows, and late ones seldom find anything.
_MAX_RENAMING_ROUNDS = 20
_MAX_REWRITING_ROUNDS = 3


def shift(lower: Floats, upper: Floats) -> Substitution:
    """The renaming that measures each variable from its lower bound, and drops the fixed ones."""
    if (lower > upper).any():
        raise InfeasibleError
    free = lower < upper
    matrix = _selection_matrix(columns=free.cumsum() - 1, entries=free.astype(float))
    return Substitution(
        matrix, offset=lower, upper=(upper - lower)[free], is_shift=bool(free.all())
    )


def reduce(
    program: Program, change: Substitution, limits: Limits, rewrite: bool = True
) -> tuple[Program, Substitution]:
    """The program after `change` and all reductions, and the substitution that they add up to.

    Without `rewrite`, that substitution is a renaming.
    """
    program, change = _simplified(program.substitute(change), change, limits)
    for _ in range(_MAX_REWRITING_ROUNDS if rewrite else 0):
        step = (
            solve_equalities(program, limits)
            or solve_margins(program, limits)
            or remove_slack(program)
        )
        if step is None:
            break
        program, change = _simplified(program.rewritten(step), change.then(step), limits)
        program = without_rows_implied_by_choices(program)
    return program, change


def counted_from(
    near: Floats, program: Program, renaming: Substitution
) -> tuple[Program, Substitution]:
    """Replace y by upper − y wherever the point `near` lies in the upper half of y's range.

    `near` is in the variables before `renaming`. Returns the new program and the whole
    substitution.
    """
    # Several old variables may copy one y, and then their mean decides.
    copies: Floats = abs(renaming.matrix).sum(axis=0)
    is_high = times(renaming.matrix.T, near - renaming.offset) > copies * program.upper / 2
    signs = _selection_matrix(np.arange(program.size), np.where(is_high, -1.0, 1.0))
    reflection = Substitution(signs, offset=program.upper * is_high, upper=program.upper)
    return program.substitute(reflection), renaming.then(reflection)


def _simplified(
    program: Program, change: Substitution, limits: Limits
) -> tuple[Program, Substitution]:
    """Tidy the rows, tighten the bounds, and remove variables that are fixed or copy another.

    Returns the new program, and `change` followed by that renaming.
    """
    rows = kernels.tidy(program.compiled())
    total: kernels.Renaming | None = None
    for _ in range(_MAX_RENAMING_ROUNDS):
        limits.check_time()
        step = kernels.merge_copies(rows) or kernels.tighten_bounds(rows)
        if step is None:
            break
        rows = kernels.tidy(step.applied_to(rows))
        total = total.then(step) if total else step
    program = Program.from_compiled(rows)
    if total is None:
        return program, change
    sources = total.sources()  # the new variable that each old one copies; negative if it is fixed
    signs = np.where(sources >= 0, total.signs(), 0.0)
    matrix = _selection_matrix(sources, signs)
    renaming = Substitution(matrix, total.offsets().astype(float), program.upper)
    return program, change.then(renaming)


def _selection_matrix(columns: np.ndarray, entries: Floats) -> Matrix:
    """The matrix whose row i has just entries[i], in columns[i]. An entry of 0 leaves it empty."""
    present = entries != 0
    starts = np.concatenate([[0], present.cumsum()])
    shape = len(entries), int(columns[present].max(initial=-1)) + 1
    return csr_array((entries[present], columns[present], starts), shape=shape)
