"""Find assignment rows: each *person* takes exactly one *place*, and no place is taken twice."""

from dataclasses import dataclass
from math import lgamma

import numpy as np

from truedraw.model import Bools, Floats, Ints
from truedraw.program.inequalities import Matrix, entry_rows, row_sums
from truedraw.program.program import Program

_MOST_PLACES = 1000
_NO_VARIABLE = -1
_STAND_IN = -2


@dataclass(frozen=True, eq=False)
class Assignment:
    """The variable of each person and place: -1 if none, and -2 for a stand-in at a spare place.

    Stand-ins make the table square, and a row that takes exactly k persons becomes k places. Each
    point then has exp(log_copies) assignments. `others` are the rows that they may break. The
    two sides may have changed roles.
    """

    variable: Ints
    log_copies: float
    others: Program

    def log_weights(self, rates: Floats) -> Floats:
        """Of each person at each place: its variable's rate, 0 for a stand-in, or else −inf."""
        logs = np.full(self.variable.shape, -np.inf)
        logs[self.variable == _STAND_IN] = 0.0
        has_variable = self.variable >= 0
        logs[has_variable] = rates[self.variable[has_variable]]
        return logs


def find_assignment(program: Program) -> Assignment | None:
    A = program.A
    top = program.row_upper
    if not A.nnz or (program.upper != 1).any():
        return None
    lengths = np.diff(A.indptr)
    is_count = row_sums(A, A.data != 1) == 0
    is_equality = program.row_lower == top
    takes_one = is_count & is_equality & (top == 1)
    if lengths[takes_one].sum() < program.size:
        return None
    person_row = _disjoint_rows(A, takes_one)
    if (person_row < 0).any():
        return None

    # A place's row has at most one variable of each person.
    pairs = np.unique(entry_rows(A) * len(top) + person_row[A.indices])
    crosses_persons = np.bincount(pairs // len(top), minlength=len(top)) == lengths
    place_row = _disjoint_rows(A, is_count & crosses_persons & (is_equality | (top == 1)))
    # A variable in no such row is a place of its own.
    place_row = np.where(place_row < 0, len(top) + np.arange(program.size), place_row)
    persons, person = np.unique(person_row, return_inverse=True)
    places, place = np.unique(place_row, return_inverse=True)
    must_fill = np.r_[is_equality, np.zeros(program.size, dtype=bool)][places]
    copies = np.r_[top, np.ones(program.size)][places].astype(int)
    if not copies[must_fill].sum() <= len(persons) <= copies.sum() <= _MOST_PLACES:
        return None

    variable = np.tile(np.where(must_fill, _NO_VARIABLE, _STAND_IN), (copies.sum(), 1))
    variable[: len(persons)] = _NO_VARIABLE
    variable[person, place] = np.arange(program.size)
    log_copies = sum(lgamma(k + 1) for k in (*copies, len(variable) - len(persons)))
    others = program.rows(np.setdiff1d(np.arange(len(top)), np.r_[persons, places]))
    table = variable.repeat(copies, axis=1)
    # A draw stops at the first broken row. So if rows lie within few places, let those choose.
    if _choosers(others.A, place, copies) < _choosers(others.A, person, np.ones(len(persons))):
        table = np.ascontiguousarray(table.T)
    return Assignment(table, log_copies, others)


def _choosers(A: Matrix, owner: Ints, copies: np.ndarray) -> float:
    """How many choices the rows wait for, in all, if each variable is its `owner`'s to choose."""
    pairs = np.unique(entry_rows(A) * len(copies) + owner[A.indices])
    return float(copies[pairs % len(copies)].sum())


def _disjoint_rows(A: Matrix, usable: Bools) -> Ints:
    """Each variable's row, or -1. The variable with the fewest rows left chooses first."""
    owner = np.full(A.shape[1], -1)
    columns = A.T.tocsr()
    lengths = np.diff(A.indptr)
    for _ in range(_MOST_PLACES):
        if not usable.any():
            break
        choices = columns @ usable
        j = np.where(choices > 0, choices, np.inf).argmin()
        rows = columns.indices[columns.indptr[j] : columns.indptr[j + 1]]
        row = rows[(lengths[rows] * usable[rows]).argmax()]
        owner[A.indices[A.indptr[row] : A.indptr[row + 1]]] = row
        usable = usable & (A @ (owner >= 0) == 0)
    return owner
