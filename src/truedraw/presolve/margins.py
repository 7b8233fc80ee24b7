"""Solve the margins of a table of counts for its last cells.

A draw then no longer has to hit each sum, only to stay below it. Margins are known by their
equalities being dependent, as a table's row sums and column sums have the same total.
"""

import numpy as np
from scipy.sparse import csr_array, eye_array

from truedraw._limits import Limits
from truedraw.model import Floats
from truedraw.presolve.components import components
from truedraw.program.inequalities import row_sums, times
from truedraw.program.program import Program, Substitution
from truedraw.program.scaling import LARGEST

_MOST_ENTRIES = 10**5  # of one system's dense matrix, which is reduced in a fraction of a second
_MOST_FILL = 3  # terms of the solution, for each term of the equalities
_LEAST_SUMS = 1.5  # for each variable, on average, since a table's cells are in two or more


def solve_margins(program: Program, limits: Limits) -> Substitution | None:
    """For `Program.rewritten`. Rows of mostly binary variables stay, as they are often choices."""
    A = program.A
    is_sum = (program.row_lower == program.row_upper) & (row_sums(A, np.abs(A.data) != 1) == 0)
    is_sum &= 2 * row_sums(A, program.upper[A.indices] > 1) > np.diff(A.indptr)
    if is_sum.sum() < 2:
        return None
    sums = program.rows(np.flatnonzero(is_sum))
    solved: list[np.ndarray] = []
    entries: list[np.ndarray] = []
    offset = np.zeros(program.size)
    for variables, rows in limits.checked(components(sums.A)):
        if not 1 < len(rows) <= _MOST_ENTRIES / len(variables):
            continue
        if (echelon := _echelon(sums.part(variables, rows))) is None:
            continue
        cells = echelon[:, :-1]
        sides = echelon[:, -1]
        variables = variables[::-1]
        pivots = variables[(cells != 0).argmax(axis=1)]
        row, column = cells.nonzero()
        solved.append(pivots)
        entries.append(np.array([cells[row, column], pivots[row], variables[column]]))
        offset[pivots] = sides
    if not solved:
        return None

    # pivot = side − other terms
    terms, *places = np.concatenate(entries, axis=1)
    pivot_rows = csr_array((terms, np.array(places, dtype=int)), shape=(program.size,) * 2)
    kept = np.delete(np.arange(program.size), np.concatenate(solved))
    matrix = csr_array(eye_array(program.size) - pivot_rows)[:, kept]
    reach = times(abs(matrix), program.upper[kept]) + np.abs(offset)
    if max(reach.max(), times(abs(A), reach).max()) > LARGEST:
        return None
    return Substitution(matrix, offset, program.upper[kept])


def _echelon(system: Program) -> Floats | None:
    """The reduced echelon form of [A, last variable first | b], if the system is one of margins.

    That is: it is dependent and consistent, and the form is sparse and whole.
    """
    if np.bincount(system.A.indices, minlength=system.size).mean() < _LEAST_SUMS:
        return None
    from flint import fmpz_mat

    whole = np.column_stack([system.A.toarray()[:, ::-1], system.row_upper]).astype(np.int64)
    scaled, denominator, rank = fmpz_mat(whole.tolist()).rref()
    numerators = np.array([[int(a) for a in row] for row in scaled.tolist()[:rank]], dtype=object)
    if rank == len(whole) or (numerators % int(denominator)).any():
        return None
    echelon = numerators // int(denominator)
    is_consistent = echelon[:, :-1].any(axis=1).all()
    is_sparse = np.count_nonzero(echelon) <= _MOST_FILL * system.A.nnz
    is_exact = np.abs(echelon).max() <= LARGEST
    return echelon.astype(float) if is_consistent and is_sparse and is_exact else None
