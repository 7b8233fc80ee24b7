"""Change variables by Gauss-Jordan elimination, so that a chain can move wide integers far.

In x + y = 10⁶, neither variable can move far alone. So such a row is solved for its *widest*
variable, the one with the largest range, whose bounds then become a row. A row with a narrow range
is solved likewise, and its slack takes the variable's place. Only coefficients of ±1 are pivots, so
no integer point is lost or gained.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, eye_array, vstack

from truedraw._limits import Limits
from truedraw.model import Floats, Ints
from truedraw.program.inequalities import Matrix, row_sums, times
from truedraw.program.program import Program, Substitution
from truedraw.program.scaling import MAX_EXACT_SUM

_NARROW_RATIO = 4  # a row is narrow if a variable of it has this many times its range
_MAX_FILL_RATIO = 8  # new entries for each old one, since longer columns slow every step
_SPARE_ENTRIES = 50_000  # growth that a small program can always afford

Terms = dict[int, int]


@dataclass(frozen=True, eq=False)
class Coordinates:
    """The `PointMap` of chains on rows.

    `program` has a point y for each point x of the original: x = change(y), y = inverse(x).
    """

    program: Program
    change: Substitution
    inverse: Substitution

    def originals(self, points: Floats) -> Floats:
        """The x of each column y of `points`."""
        return times(self.change.matrix, points) + self.change.offset[:, None]

    def from_originals(self, points: Floats) -> Floats:
        return times(self.inverse.matrix, points) + self.inverse.offset[:, None]

    def sources(self, variables: Ints) -> Ints:
        """For each of these y, the x that it moves most."""
        moved = abs(self.change.matrix[:, variables])
        return np.asarray(moved.argmax(axis=0)) if len(variables) else variables


def free_coordinates(program: Program, limits: Limits) -> Coordinates:
    """Coordinates with the narrow rows solved; the identity if that is no help, or is inexact."""
    A = program.A
    width = program.row_upper - program.row_lower
    has_wide = row_sums(A, program.upper[A.indices] > 1) > 0
    rows = np.flatnonzero(has_wide & (_NARROW_RATIO * width < program.upper.max(initial=0)))
    if len(rows):
        elimination = _Elimination(program)
        lengths = np.diff(A.indptr)
        narrowest_then_shortest = np.lexsort((lengths[rows], width[rows]))
        for row in rows[narrowest_then_shortest].tolist():
            limits.check_time()
            elimination.solve(row)
        if elimination.solved and _is_exact_in_floats(solved := elimination.coordinates()):
            return solved
    identity = Substitution(
        matrix=eye_array(program.size, format="csr"), offset=0 * program.upper, upper=program.upper
    )
    return Coordinates(program, change=identity, inverse=identity)


def _is_exact_in_floats(coordinates: Coordinates) -> bool:
    """Whether all sums stay exact in float64."""
    least, most = coordinates.program.activity
    largest = max((most - least).max(initial=0), np.abs(coordinates.change.offset).max())
    return bool(largest <= MAX_EXACT_SUM)


class _Elimination:
    """Gauss-Jordan steps: x[j] = terms[j]·y + offset[j], where y[j] is at first x[j]."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._terms: list[Terms] = [{j: 1} for j in range(program.size)]
        self._offset = [0] * program.size
        self._appears_in = [{j} for j in range(program.size)]  # the x that each y appears in
        self._upper = program.upper.copy()
        self._column_sizes = np.bincount(program.A.indices, minlength=program.size).tolist()
        self._fill_left = _MAX_FILL_RATIO * program.A.nnz + _SPARE_ENTRIES
        self.solved: dict[int, int] = {}  # the row whose slack has replaced each variable

    def solve(self, row: int) -> None:
        """Replace a wide variable of the row by the row's slack, if that is worth it."""
        low, high = int(self._program.row_lower[row]), int(self._program.row_upper[row])
        terms, constant = self._substituted(row)
        min_range = max(1, _NARROW_RATIO * (high - low))
        pivots = [j for j, a in terms.items() if abs(a) == 1 and self._upper[j] > min_range]
        if not pivots:
            return
        # The widest variable, and among those the one that causes the least fill.
        pivot = min(pivots, key=lambda j: (-self._upper[j], self._entries(j), j))
        fill = len(terms) * self._entries(pivot)
        if pivot in self.solved or fill > self._fill_left:
            return
        self._fill_left -= fill
        sign = terms.pop(pivot)
        replacement = {j: -sign * a for j, a in terms.items()}
        if high > low:
            replacement[pivot] = sign
        self._replace(pivot, replacement, sign * (low - constant))
        self._upper[pivot] = high - low
        self.solved[pivot] = row

    def coordinates(self) -> Coordinates:
        program = self._program
        kept = np.flatnonzero(self._upper > 0)
        pivots = list(self.solved)
        rows = list(self.solved.values())
        matrix = _matrix(self._terms)[:, kept]
        change = Substitution(matrix, np.array(self._offset, dtype=float), self._upper[kept])

        # The inverse: a pivot's y is its row's activity above the lower bound, and any other is x.
        identity = eye_array(program.size, format="csr")
        source = np.arange(program.size)
        source[pivots] = program.size + np.arange(len(pivots))
        offset = np.zeros(program.size)
        offset[pivots] = -program.row_lower[rows]
        slacks = vstack([identity, program.A[rows]], format="csr")[source[kept]]
        inverse = Substitution(slacks, offset[kept], program.upper)

        # The pivots' old bounds become rows. Rows that now always hold are dropped.
        bounded = Program(
            A=vstack([program.A, identity[pivots]], format="csr"),
            row_lower=np.r_[program.row_lower, np.zeros(len(pivots))],
            row_upper=np.r_[program.row_upper, program.upper[pivots]],
            upper=program.upper,
        ).substitute(change)
        least, most = bounded.activity
        binding = (least < bounded.row_lower) | (most > bounded.row_upper)
        return Coordinates(bounded.rows(np.flatnonzero(binding)), change, inverse)

    def _entries(self, variable: int) -> int:
        """About how many entries the column of y[variable] has, in the rows and the bounds."""
        return sum(1 + self._column_sizes[x] for x in self._appears_in[variable])

    def _substituted(self, row: int) -> tuple[Terms, int]:
        """The row's terms in the present y, and its constant."""
        A = self._program.A
        terms = defaultdict[int, int](int)
        constant = 0
        entries = slice(A.indptr[row], A.indptr[row + 1])
        for x, a in zip(A.indices[entries].tolist(), map(int, A.data[entries]), strict=True):
            constant += a * self._offset[x]
            for y, factor in self._terms[x].items():
                terms[y] += a * factor
        return {y: a for y, a in terms.items() if a}, constant

    def _replace(self, pivot: int, replacement: Terms, constant: int) -> None:
        """Substitute replacement·y + constant for y[pivot] in every x."""
        affected = self._appears_in[pivot]
        self._appears_in[pivot] = set()
        for x in affected:
            terms = self._terms[x]
            factor = terms.pop(pivot)
            self._offset[x] += factor * constant
            for y, a in replacement.items():
                terms[y] = terms.get(y, 0) + factor * a
                self._appears_in[y].add(x)
                if not terms[y]:
                    del terms[y]
                    self._appears_in[y].remove(x)


def _matrix(rows: list[Terms]) -> Matrix:
    data = np.array([a for terms in rows for a in terms.values()], dtype=float)
    columns = np.array([j for terms in rows for j in terms], dtype=np.int32)
    starts = np.cumsum([0, *map(len, rows)])
    return csr_array((data, columns, starts), shape=(len(rows), len(rows)))
