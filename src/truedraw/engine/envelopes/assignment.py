"""Find assignment rows: each *person* takes exactly one *place*, and no place is taken twice."""

from dataclasses import dataclass
from math import lgamma

import numpy as np

from truedraw.model import Bools, Ints
from truedraw.program.inequalities import Matrix, entry_rows, row_sums
from truedraw.program.program import Program

_MOST_PLACES = 1000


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


def find_assignment(program: Program) -> Assignment | None:
    A, top = program.A, program.row_upper
    if not A.nnz or (program.upper != 1).any():
        return None
    unit, equal = row_sums(A, A.data != 1) == 0, program.row_lower == top
    if np.diff(A.indptr)[unit & equal & (top == 1)].sum() < program.size:
        return None
    person = _disjoint_rows(A, unit & equal & (top == 1))
    if (person < 0).any():
        return None
    pairs = np.unique(entry_rows(A) * len(top) + person[A.indices])
    crossing = np.bincount(pairs // len(top), minlength=len(top)) == np.diff(A.indptr)
    place = _disjoint_rows(A, unit & crossing & (equal | (top == 1)))
    # A variable in no such row is a place of its own.
    place = np.where(place < 0, len(top) + np.arange(program.size), place)
    (persons, at), (places, to) = (np.unique(rows, return_inverse=True) for rows in (person, place))
    full = np.r_[equal, np.zeros(program.size, dtype=bool)][places]
    copies = np.r_[top, np.ones(program.size)][places].astype(int)
    if not copies[full].sum() <= len(persons) <= copies.sum() <= _MOST_PLACES:
        return None
    variable = np.tile(np.where(full, -1, -2), (copies.sum(), 1))
    variable[: len(persons)] = -1
    variable[at, to] = np.arange(program.size)
    log_copies = sum(lgamma(k + 1) for k in (*copies, len(variable) - len(persons)))
    others = program.rows(np.setdiff1d(np.arange(len(top)), np.r_[persons, places]))
    table = variable.repeat(copies, axis=1)
    # A draw stops at the first broken row. So if rows lie within few places, let those choose.
    by_places = _choosers(others.A, to, copies) < _choosers(others.A, at, np.ones(len(persons)))
    return Assignment(np.ascontiguousarray(table.T) if by_places else table, log_copies, others)


def _choosers(A: Matrix, owner: Ints, copies: np.ndarray) -> float:
    """How many choices the rows wait for, in all, if each variable is its `owner`'s to choose."""
    pairs = np.unique(entry_rows(A) * len(copies) + owner[A.indices])
    return float(copies[pairs % len(copies)].sum())


def _disjoint_rows(A: Matrix, usable: Bools) -> Ints:
    """Each variable's row, or -1. The variable with the fewest rows left chooses first."""
    owner, columns, lengths = np.full(A.shape[1], -1), A.T.tocsr(), np.diff(A.indptr)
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
