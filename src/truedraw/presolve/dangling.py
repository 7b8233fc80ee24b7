"""Remove hidden binaries that can always be set to satisfy their clauses, with those clauses.

Such a variable is most often a gate whose output nothing uses, and then its inputs may follow. Each
clause that wants it true shares an opposite literal with each that wants it false, so no values of
the other variables make both needed at once.
"""

from collections import defaultdict
from itertools import product

import numpy as np

from truedraw._limits import Limits
from truedraw.backends.reading import Reading
from truedraw.model import Bools, Floats
from truedraw.program.inequalities import entry_rows

_MOST_PAIRS = 400  # of one variable's clauses, which is looked at again as they go


def dangling(reading: Reading, hidden: Bools, limits: Limits) -> tuple[list[int], Bools]:
    """The variables that go, and whether each row stays."""
    A = reading.model.A
    signs = _clause_signs(reading)[entry_rows(A)] * reading.data
    removable = hidden & (np.bincount(A.indices, signs == 0, len(hidden)) == 0)
    removable &= _is_binary(reading)
    # Variable j is the literal j + 1, and its negation is −(j + 1).
    literals: list[int] = (signs * (A.indices + 1)).astype(int).tolist()
    starts = A.indptr.tolist()
    clauses_with: dict[int, dict[int, frozenset[int]]] = defaultdict(dict)
    for row in limits.checked(np.flatnonzero(reading.row_sums(removable[A.indices])).tolist()):
        clause = frozenset(literals[starts[row] : starts[row + 1]])
        for literal in clause:
            clauses_with[literal][row] = clause

    is_used = np.bincount(A.indices, minlength=len(hidden)) > 0
    gone: list[int] = np.flatnonzero(removable & ~is_used).tolist()  # a file may declare millions
    stays = np.ones(A.shape[0], dtype=bool)
    waiting = dict.fromkeys(np.flatnonzero(removable & is_used).tolist())
    while waiting:
        limits.check_time()
        j, _ = waiting.popitem()
        positive, negative = clauses_with[j + 1], clauses_with[-j - 1]
        if len(positive) * len(negative) > _MOST_PAIRS:
            continue
        pairs = product(positive.values(), negative.values())
        if not all(sum(-literal in b for literal in a) > 1 for a, b in pairs):
            continue
        gone.append(j)
        removable[j] = False
        for row, clause in (positive | negative).items():
            stays[row] = False
            for literal in clause:
                del clauses_with[literal][row]
                if removable[abs(literal) - 1]:
                    waiting[abs(literal) - 1] = None
    return gone, stays


def _is_binary(reading: Reading) -> Bools:
    model = reading.model
    is_binary: Bools = model.integer & (model.lower == 0) & (model.upper == 1)
    return is_binary


def _clause_signs(reading: Reading) -> Floats:
    """1 for a row that asks for one of its terms to be at its most, −1 at its least; else 0."""
    data = reading.data
    columns = reading.model.A.indices
    is_unit = reading.plain & (
        reading.row_sums((abs(data) != 1) | ~_is_binary(reading)[columns]) == 0
    )
    least, most = -reading.row_sums(data < 0), reading.row_sums(data > 0)
    rises = is_unit & (reading.low == least + 1) & (reading.high >= most)
    falls = is_unit & (reading.high == most - 1) & (reading.low <= least)
    return np.select([rises, falls], [1.0, -1.0])
