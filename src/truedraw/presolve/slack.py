"""Remove slack variables: those that only one equality mentions, with a coefficient of ±1.

The equality gives such a variable's value, and its bounds become bounds on the row's other terms.
"""

import numpy as np
from scipy.sparse import diags_array, eye_array

from truedraw.program.inequalities import entry_rows, times
from truedraw.program.program import Program, Substitution


def remove_slack(program: Program) -> Substitution | None:
    """For `Program.rewritten`. Binary variables stay, as their rows are often choices."""
    A = program.A
    equality = program.row_lower == program.row_upper
    if not equality.any():
        return None
    alone = (np.bincount(A.indices, minlength=program.size) == 1) & (program.upper > 1)
    entries = np.flatnonzero(alone[A.indices] & (np.abs(A.data) == 1) & equality[entry_rows(A)])
    if not len(entries):
        return None
    entries = entries[np.argsort(-program.upper[A.indices[entries]], kind="stable")]
    rows, widest = np.unique(entry_rows(A)[entries], return_index=True)
    slack = A.indices[entries[widest]]
    sign = A.data[entries[widest]]

    # slack = sign·(bound − other terms)
    identity = eye_array(program.size, format="csr")
    solved = identity[slack].T @ diags_array(sign)
    kept = np.delete(np.arange(program.size), slack)
    matrix = (identity - solved @ A[rows]).tocsr()[:, kept]
    return Substitution(matrix, times(solved, program.row_upper[rows]), program.upper[kept])
