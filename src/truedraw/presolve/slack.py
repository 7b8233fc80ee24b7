"""Remove slack variables: those that only one equality mentions, with a coefficient of ±1.

The equality gives such a variable's value, and its bounds become bounds on the row's other terms.
"""

import numpy as np
from scipy.sparse import diags_array, eye_array

from truedraw.program.inequalities import entry_rows, row_sums, times
from truedraw.program.program import Program, Substitution


def remove_slack(program: Program) -> Substitution | None:
    """The substitution that removes the slack variables; None if there are none.

    Apply it with `Program.rewritten`, which keeps their bounds as rows. Binary variables stay, as
    their rows are often one-hot choices.
    """
    A = program.A
    is_equality = program.row_lower == program.row_upper
    if not is_equality.any():
        return None
    is_in_one_row = (np.bincount(A.indices, minlength=program.size) == 1) & (program.upper > 1)
    entries = np.flatnonzero(
        is_in_one_row[A.indices] & (np.abs(A.data) == 1) & is_equality[entry_rows(A)]
    )
    if not len(entries):
        return None
    # A row can give only one variable, so take its widest.
    entries = entries[np.argsort(-program.upper[A.indices[entries]], kind="stable")]
    rows, widest = np.unique(entry_rows(A)[entries], return_index=True)
    slack = A.indices[entries[widest]]
    sign = A.data[entries[widest]]

    # slack = sign·(bound − other terms)
    identity = eye_array(program.size, format="csr")
    solved = identity[slack].T @ diags_array(sign)
    kept = np.delete(np.arange(program.size), slack)
    matrix = (identity - solved @ A[rows]).tocsr()[:, kept]
    return Substitution(
        matrix, offset=times(solved, program.row_upper[rows]), upper=program.upper[kept]
    )


def without_rows_implied_by_choices(program: Program) -> Program:
    """Drop each row that holds whichever binary of some choice is 1, as a slack's bounds often do.

    A choice is a row in which exactly one binary is 1.
    """
    A = program.A
    lengths = np.diff(program.A.indptr)
    is_sum_of_binaries = row_sums(A, (A.data != 1) | (program.upper[A.indices] != 1)) == 0
    choices = np.flatnonzero(
        is_sum_of_binaries & (program.row_lower == 1) & (program.row_upper == 1)
    )
    # A candidate holds when all its variables are 0, and when any single one of them is 1.
    rows = entry_rows(A)
    breaks_row = (A.data < program.row_lower[rows]) | (A.data > program.row_upper[rows])
    allows_zero = (program.row_lower <= 0) & (program.row_upper >= 0)
    candidates = np.flatnonzero(~is_sum_of_binaries & allows_zero & (row_sums(A, breaks_row) == 0))
    # It is implied if it shares all its variables with one choice.
    shared = (abs(A[candidates]).sign() @ A[choices].T).tocoo()
    implied = candidates[shared.row[shared.data == lengths[candidates[shared.row]]]]
    return program.rows(np.delete(np.arange(len(lengths)), implied))
