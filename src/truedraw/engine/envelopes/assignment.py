"""Find assignment rows: each *person* takes exactly one *place*, and no place is taken twice."""

from dataclasses import dataclass
from math import lgamma

import numpy as np

from truedraw.model import Bools, Floats, Ints
from truedraw.program.inequalities import Matrix, entry_rows, row_sums
from truedraw.program.program import Program

_MAX_PLACES = 1000
_NO_VARIABLE = -1
_DUMMY = -2


@dataclass(frozen=True, eq=False)
class Assignment:
    """A square table of the variable that puts each person (a row) at each place (a column).

    A constraint that takes exactly k persons becomes k places, and dummy persons fill the spare
    places. So each point has exp(log_copies) assignments. An entry is _NO_VARIABLE where the pair
    is not allowed, and _DUMMY where a dummy may go. The table may be transposed, so that places
    choose persons. `others` are the program's remaining rows, which an assignment may break.
    """

    variable: Ints
    log_copies: float
    others: Program

    def log_weights(self, rates: Floats) -> Floats:
        """The log weight of each entry: its variable's rate, 0 for a dummy, or else −inf."""
        log_weights = np.full(self.variable.shape, -np.inf)
        log_weights[self.variable == _DUMMY] = 0.0
        has_variable = self.variable >= 0
        log_weights[has_variable] = rates[self.variable[has_variable]]
        return log_weights


def find_assignment(program: Program) -> Assignment | None:
    """The assignment in a binary program; None unless rows Σ x = 1 partition its variables."""
    A = program.A
    row_upper = program.row_upper
    if not A.nnz or (program.upper != 1).any():
        return None
    lengths = np.diff(A.indptr)
    is_plain_sum = row_sums(A, A.data != 1) == 0
    is_equality = program.row_lower == row_upper
    takes_one = is_plain_sum & is_equality & (row_upper == 1)
    if lengths[takes_one].sum() < program.size:
        return None
    person_row = _disjoint_rows(A, takes_one)
    if (person_row < 0).any():
        return None

    # A place's row has at most one variable of each person. To test that, count the distinct (row,
    # person) pairs, each coded as one integer.
    pairs = np.unique(entry_rows(A) * len(row_upper) + person_row[A.indices])
    crosses_persons = np.bincount(pairs // len(row_upper), minlength=len(row_upper)) == lengths
    place_row = _disjoint_rows(A, is_plain_sum & crosses_persons & (is_equality | (row_upper == 1)))
    # A variable in no such row is a place of its own.
    place_row = np.where(place_row < 0, len(row_upper) + np.arange(program.size), place_row)
    persons, person = np.unique(person_row, return_inverse=True)
    places, place = np.unique(place_row, return_inverse=True)
    must_fill = np.r_[is_equality, np.zeros(program.size, dtype=bool)][places]
    copies = np.r_[row_upper, np.ones(program.size)][places].astype(int)
    if not copies[must_fill].sum() <= len(persons) <= copies.sum() <= _MAX_PLACES:
        return None

    # The rows after the persons' are dummies, which may take any place that need not be filled.
    variable = np.tile(np.where(must_fill, _NO_VARIABLE, _DUMMY), (copies.sum(), 1))
    variable[: len(persons)] = _NO_VARIABLE
    variable[person, place] = np.arange(program.size)
    # The copies of a place can be permuted, and so can the dummies.
    log_copies = sum(lgamma(k + 1) for k in (*copies, len(variable) - len(persons)))
    others = program.rows(np.setdiff1d(np.arange(len(row_upper)), np.r_[persons, places]))
    table = variable.repeat(copies, axis=1)
    # A draw stops at the first broken row, so let the side choose that completes rows sooner.
    wait_by_places = _choices_awaited(others.A, owner=place, copies=copies)
    wait_by_persons = _choices_awaited(others.A, owner=person, copies=np.ones(len(persons)))
    if wait_by_places < wait_by_persons:
        table = np.ascontiguousarray(table.T)
    return Assignment(table, log_copies, others)


def _choices_awaited(A: Matrix, owner: Ints, copies: np.ndarray) -> float:
    """The number of choices that a row depends on, summed over the rows.

    Each variable is set by its `owner`, who makes `copies[owner]` choices.
    """
    pairs = np.unique(entry_rows(A) * len(copies) + owner[A.indices])
    return float(copies[pairs % len(copies)].sum())


def _disjoint_rows(A: Matrix, usable: Bools) -> Ints:
    """Greedily pick `usable` rows that share no variable. Returns each variable's row, or -1.

    The variable with the fewest usable rows goes first, and takes the longest of them.
    """
    owner = np.full(A.shape[1], -1)
    columns = A.T.tocsr()
    lengths = np.diff(A.indptr)
    for _ in range(_MAX_PLACES):
        if not usable.any():
            break
        row_counts = columns @ usable
        j = np.where(row_counts > 0, row_counts, np.inf).argmin()
        rows = columns.indices[columns.indptr[j] : columns.indptr[j + 1]]
        row = rows[(lengths[rows] * usable[rows]).argmax()]
        owner[A.indices[A.indptr[row] : A.indptr[row + 1]]] = row
        usable = usable & (A @ (owner >= 0) == 0)
    return owner
