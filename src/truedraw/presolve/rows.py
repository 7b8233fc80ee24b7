"""Reductions that rewrite rows and leave the variables alone."""

import numpy as np

from truedraw._errors import InfeasibleError
from truedraw.program.inequalities import entry_rows, row_sums, with_data
from truedraw.program.program import Program


def tidy_rows(program: Program) -> Program:
    """Equivalent rows: none redundant, no two parallel, with coefficients as small as can be."""
    program = _drop_redundant(_merge_parallel(_divide(_drop_redundant(program))))
    return _divide(_saturate(program))


def _drop_redundant(program: Program) -> Program:
    least, most = program.activity
    low, high = program.row_lower, program.row_upper
    if (np.maximum(low, least) > np.minimum(high, most)).any():
        raise InfeasibleError
    # Both sides of an equality stay, so that it is still seen as one.
    binding = (low > least) | (high < most)
    low, high = (
        np.where((low > least) | (low == high), low, -np.inf),
        np.where((high < most) | (low == high), high, np.inf),
    )
    program = Program(program.A, low, high, program.upper)
    return program if binding.all() else program.rows(np.flatnonzero(binding))


def _divide(program: Program) -> Program:
    """Divide each row by its greatest common divisor, signed to make the first entry positive."""
    A, first = program.A, program.A.indptr[:-1]
    divisor = np.gcd.reduceat(np.abs(A.data).astype(np.int64), first) * np.sign(A.data[first])
    ends = np.array([program.row_lower, program.row_upper]) / divisor
    low, high = np.where(divisor > 0, ends, ends[::-1])
    A = with_data(A, A.data / divisor[entry_rows(A)])
    return Program(A, np.ceil(low), np.floor(high), program.upper)


def _merge_parallel(program: Program) -> Program:
    A, seen = program.A, dict[bytes, int]()
    entries, ends = np.column_stack([A.indices, A.data]).tobytes(), (16 * A.indptr).tolist()
    twin = [seen.setdefault(entries[ends[i] : ends[i + 1]], i) for i in range(A.shape[0])]
    if len(seen) == len(twin):
        return program
    low, high = program.row_lower.copy(), program.row_upper.copy()
    np.maximum.at(low, twin, program.row_lower)
    np.minimum.at(high, twin, program.row_upper)
    return Program(A, low, high, program.upper).rows(np.unique(twin))


def _saturate(program: Program) -> Program:
    """A one-sided row asks its terms to give up `need` in all, so no step counts for more."""
    A, (least, most) = program.A, program.activity
    low, high = program.row_lower, program.row_upper
    need = np.where(np.isinf(low), most - high, np.where(np.isinf(high), low - least, np.inf))
    data = np.sign(A.data) * np.minimum(np.abs(A.data), need[entry_rows(A)])
    change = (data - A.data) * program.upper[A.indices]
    low, high = low + row_sums(A, change * (data < 0)), high + row_sums(A, change * (data > 0))
    return Program(with_data(A, data), low, high, program.upper)
