"""An envelope for assignment rows, from Huber and Law's (2008) bound on the permanent.

Each *person* takes exactly one *place*, and no place is taken twice. With weights in [0, 1] and r
their sum at a place, all assignments weigh at most ∏ h(r)/e over the places. That bound is at least
the sum of the bounds left after each choice of the first person. So persons choose in turn, in
proportion to what is left, and the remainder is a rejection. The other rows are tilted.
"""

from dataclasses import dataclass
from math import lgamma

import numpy as np

from truedraw._limits import Limits
from truedraw.engine.envelopes.tilt import minimise, row_units
from truedraw.model import Bools, Floats, Ints
from truedraw.program.inequalities import Inequalities, Matrix, entry_rows, row_sums
from truedraw.program.program import Program
from truedraw.program.target import Target

_MOST_PLACES = 1000


@dataclass(frozen=True, eq=False)
class Assignment:
    """The variable of each person and place: -1 if none, and -2 for a stand-in at a spare place.

    Stand-ins make the table square, and a row that takes exactly k persons becomes k places. Each
    point then has exp(log_copies) assignments. `others` are the inequalities that they may break.
    """

    variable: Ints
    log_copies: float
    others: Inequalities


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
    others = program.inequalities[~np.isin(program.sides, np.r_[persons, places])]
    return Assignment(variable.repeat(copies, axis=1), log_copies, others)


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


class MatchingEnvelope:
    """ln q(x) = c·x + multipliers·slack(x) on the assignments; the rest of its mass is no point."""

    exact = False

    def __init__(self, target: Target, assignment: Assignment, limits: Limits) -> None:
        self._size, self._variable = target.program.size, assignment.variable
        self._rows = rows = assignment.others
        real, n = self._variable >= 0, len(self._variable)

        def balanced(multipliers: Floats) -> tuple[Floats, float]:
            limits.check_time()
            rates = np.r_[target.c - rows.combine(multipliers), 0, -np.inf]
            weights, log_scale = _sinkhorn(rates[self._variable])
            return weights, log_scale + float(multipliers @ rows.h)

        def log_mass(multipliers: Floats) -> tuple[float, Floats]:
            weights, value = balanced(multipliers)
            return value, rows.slack(np.bincount(self._variable[real], weights[real])[:, None])[
                :, 0
            ]

        unit = row_units(rows, target.program.upper)
        self._multipliers = minimise(log_mass, np.zeros(len(rows)), unit, iterations=30)
        weights, log_scale = balanced(self._multipliers)
        most = np.maximum(weights.max(axis=0), 1e-300)
        weights /= most
        # Row k is ln h(r)/e of each place once k persons have chosen.
        r = np.vstack([weights[::-1].cumsum(axis=0)[::-1], np.zeros(n)])
        bounds = log_h(r) - 1
        self._shrinks, self._shares = np.diff(bounds, axis=0), weights * np.exp(-bounds[1:])
        self.log_mass = log_scale + np.log(most).sum() + bounds[0].sum() - assignment.log_copies
        self.work = 4.0 * n * n + 40 * n + self._size + rows.G.nnz
        self.batch = int(np.clip(2**22 // self._size, 32, 2**13))

    def propose(self, size: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        n = len(self._variable)
        free, taken = np.ones((size, n)), np.empty((n, size), dtype=int)
        for person, (shrinks, shares) in enumerate(zip(self._shrinks, self._shares, strict=True)):
            height = rng.random(len(free)) * np.exp(-(free @ shrinks))
            taken[person] = place = ((free * shares).cumsum(axis=1) <= height[:, None]).sum(axis=1)
            if not (alive := place < n).all():
                free, taken = free[alive], taken[:, alive]
            free[np.arange(len(free)), taken[person]] = 0
        points = np.zeros((self._size + 2, len(free)))
        points[self._variable[np.arange(n)[:, None], taken], np.arange(len(free))] = 1
        slack = self._rows.slack(points[:-2])
        feasible = (slack >= 0).all(axis=0)
        return points[:-2, feasible], -self._multipliers @ slack[:, feasible]


def log_h(r: Floats) -> Floats:
    """The bounds nest since ln h(r + a) ≥ ln h(r) + a / h(r) for a in [0, 1], and e·s ≤ exp(s)."""
    return np.log(np.where(r < 1, 1 + (np.e - 1) * r, r + np.log(r.clip(1)) / 2 + np.e - 1))


def _sinkhorn(logs: Floats) -> tuple[Floats, float]:
    """Weights whose sums are all near 1, and ln of the factor that every assignment lost."""
    lost = 0.0
    for axis in (0, 1):
        top = logs.max(axis=axis, keepdims=True)
        logs, lost = logs - top, lost + top.sum()
    weights = np.exp(logs)
    for axis in (0, 1) * 12:
        total = weights.sum(axis=axis, keepdims=True)
        weights, lost = weights / total, lost + np.log(total).sum()
    return weights, float(lost)
