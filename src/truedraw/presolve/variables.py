"""Reductions that remove variables: the fixed ones, and those that copy another."""

import numpy as np
from scipy.sparse import csr_array

from truedraw._errors import InfeasibleError
from truedraw.model import Floats
from truedraw.program.inequalities import Matrix, row_sums
from truedraw.program.program import Program, Substitution


def shift(lower: Floats, upper: Floats) -> Substitution:
    """Count each variable from its lower bound, and drop those with a single value."""
    if (lower > upper).any():
        raise InfeasibleError
    free = lower < upper
    starts = np.concatenate([[0], np.cumsum(free)])
    size = int(starts[-1])
    matrix = csr_array((np.ones(size), np.arange(size), starts), shape=(len(free), size))
    return Substitution(matrix, lower, (upper - lower)[free])


def tighten_bounds(program: Program) -> Substitution | None:
    lower, upper = np.zeros((program.size, 1)), program.upper[:, None].copy()
    if not program.inequalities.propagate(lower, upper, rounds=50)[0]:
        raise InfeasibleError
    return (
        shift(lower[:, 0], upper[:, 0]) if (upper - lower < program.upper[:, None]).any() else None
    )


def merge_copies(program: Program) -> Substitution | None:
    """Where a row says x ± y = b, write one variable in terms of the other."""
    A, n = program.A, program.size
    first = A.indptr[:-1]
    pairs = np.flatnonzero((np.diff(A.indptr) == 2) & (program.row_lower == program.row_upper))
    pairs = pairs[np.abs(A.data[first[pairs]] * A.data[first[pairs] + 1]) == 1]
    # A choice between two of an assignment's places stays, as the engine knows such rows.
    unit = row_sums(A, A.data != 1) == 0
    places = unit & (np.diff(A.indptr) > 2) & (program.row_upper < np.inf)
    pairs = pairs[~(unit & (program.row_upper == 1) & (A @ (places @ A > 0) == 2))[pairs]]
    if not len(pairs):
        return None
    # x[j] = sign[j]·x[root[j]] + offset[j]; the smaller family is the one that is rewritten.
    root, sign, offset = np.arange(n), np.ones(n), np.zeros(n)
    family = {j: [j] for j in range(n)}
    for row in pairs:
        terms = [(A.indices[k], A.data[k]) for k in (first[row], first[row] + 1)]
        (x, a), (y, b) = sorted(terms, key=lambda term: len(family[root[term[0]]]))
        if root[x] != root[y]:
            moved, unit = family.pop(root[x]), a * sign[x]
            rest = program.row_upper[row] - a * offset[x] - b * offset[y]
            offset[moved] += sign[moved] * unit * rest
            sign[moved] *= -unit * b * sign[y]
            root[moved] = root[y]
            family[root[y]] += moved
    ends = sign * (np.array([np.zeros(n), program.upper]) - offset)
    lower, upper = np.zeros(n), np.where(root == np.arange(n), program.upper, 0)
    np.maximum.at(lower, root, ends.min(axis=0))
    np.minimum.at(upper, root, ends.max(axis=0))
    copies: Matrix = csr_array((sign, root, np.arange(n + 1)), shape=(n, n))
    return Substitution(copies, offset, upper).then(shift(lower, upper))
