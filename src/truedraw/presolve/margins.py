"""Solve the margins of a contingency table for its last cells, by Gaussian elimination.

A draw then no longer has to hit each sum, only to stay below it. Margins are recognised by their
equalities being linearly dependent, as a table's row sums and column sums have the same total.
"""

import numpy as np
from scipy.sparse import csr_array, eye_array

from truedraw._limits import Limits
from truedraw.model import Floats
from truedraw.presolve.components import components
from truedraw.program.inequalities import row_sums, times
from truedraw.program.program import Program, Substitution
from truedraw.program.scaling import MAX_EXACT_SUM

_MAX_ENTRIES = 10**5  # of one system's dense matrix, which is reduced in a fraction of a second
_MAX_FILL_RATIO = 3  # nonzeros of the solution, per nonzero of the equalities
_MIN_SUMS_PER_VARIABLE = 1.5  # on average, since a table's cells are in two or more


def solve_margins(program: Program, limits: Limits) -> Substitution | None:
    """The substitution that removes the cells which margins give; None if there are none.

    Apply it with `Program.rewritten`, which keeps those cells' bounds as rows. Rows of mostly
    binary variables stay, as they are often one-hot choices.
    """
    A = program.A
    is_sum = (program.row_lower == program.row_upper) & (row_sums(A, np.abs(A.data) != 1) == 0)
    non_binaries = row_sums(A, program.upper[A.indices] > 1)
    is_sum &= 2 * non_binaries > np.diff(A.indptr)
    if is_sum.sum() < 2:
        return None
    sums = program.rows(np.flatnonzero(is_sum))
    solved: list[np.ndarray] = []
    entries: list[np.ndarray] = []  # for each system: coefficients, their pivots, their variables
    offset = np.zeros(program.size)
    for variables, rows in limits.checked(components(sums.A)):
        if not 1 < len(rows) <= _MAX_ENTRIES / len(variables):
            continue
        if (echelon := _echelon(sums.part(variables, rows))) is None:
            continue
        coefficients = echelon[:, :-1]
        right_sides = echelon[:, -1]
        variables = variables[::-1]  # as the echelon form's columns are
        pivots = variables[(coefficients != 0).argmax(axis=1)]
        row, column = coefficients.nonzero()
        solved.append(pivots)
        entries.append(np.array([coefficients[row, column], pivots[row], variables[column]]))
        offset[pivots] = right_sides
    if not solved:
        return None

    # pivot = right side − other terms
    terms, *places = np.concatenate(entries, axis=1)
    pivot_rows = csr_array((terms, np.array(places, dtype=int)), shape=(program.size,) * 2)
    kept = np.delete(np.arange(program.size), np.concatenate(solved))
    matrix = csr_array(eye_array(program.size) - pivot_rows)[:, kept]
    max_abs_x = times(abs(matrix), program.upper[kept]) + np.abs(offset)
    if max(max_abs_x.max(), times(abs(A), max_abs_x).max()) > MAX_EXACT_SUM:
        return None  # floats would no longer be exact
    return Substitution(matrix, offset, program.upper[kept])


def _echelon(system: Program) -> Floats | None:
    """The reduced row echelon form of [A | b], or None if the system is not one of margins.

    A's columns are reversed, so that the pivots are the last variables. A system of margins is
    linearly dependent and consistent, and its echelon form is sparse and integer.
    """
    if np.bincount(system.A.indices, minlength=system.size).mean() < _MIN_SUMS_PER_VARIABLE:
        return None
    from flint import fmpz_mat  # here, since most models never need it

    augmented = np.column_stack([system.A.toarray()[:, ::-1], system.row_upper]).astype(np.int64)
    scaled, denominator, rank = fmpz_mat(augmented.tolist()).rref()
    numerators = np.array([[int(a) for a in row] for row in scaled.tolist()[:rank]], dtype=object)
    is_independent = rank == len(augmented)
    if is_independent or (numerators % int(denominator)).any():
        return None
    echelon = numerators // int(denominator)
    is_consistent = echelon[:, :-1].any(axis=1).all()
    is_sparse = np.count_nonzero(echelon) <= _MAX_FILL_RATIO * system.A.nnz
    is_exact = np.abs(echelon).max() <= MAX_EXACT_SUM
    return echelon.astype(float) if is_consistent and is_sparse and is_exact else None
