"""The rows over bounded integers as a program, with each variable counted from its lower bound."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from truedraw._core import kernels
from truedraw._limits import Limits
from truedraw.backends.linear import Constraint, End, Number, ratio
from truedraw.backends.reading import Reading
from truedraw.model import Floats, Ints
from truedraw.presolve.hidden import Projection
from truedraw.program.clauses import simplified
from truedraw.program.extension import Joint
from truedraw.program.inequalities import row_sums, with_data
from truedraw.program.program import Program
from truedraw.program.scaling import LARGEST, WholeRow, as_program, has_same_points, whole_row

_MOST_ADOPTED = 8  # for each known variable


@dataclass(frozen=True, eq=False)
class IntegerForm:
    """`joint` is the model, in the variables x[columns] − origin, of which the known come first.

    `relaxed` is over those alone: their own rows, and what each of the other rows implies of them.
    """

    relaxed: Program
    joint: Joint
    columns: Ints
    origin: Floats

    def simplified(self, limits: Limits) -> "IntegerForm":
        """With fewer hidden integers, if its rows are all in the program. They get no weight."""
        known = self.relaxed.size
        if self.joint.rows or self.joint.lower or self.joint.program.size == known:
            return self
        program, kept = simplified(self.joint.program, known, limits)
        joint = replace(self.joint, program=program)
        return IntegerForm(_leading(program, known), joint, self.columns[kept], self.origin[kept])

    def worth_adopting(self) -> Ints:
        """The hidden integers that the known ones determine, unless they far outnumber those.

        Once known they are open to every compiler, but each sample then has to carry them.
        """
        known = self.relaxed.size
        program = self.joint.program
        if program.size == known:
            return self.columns[:0]
        given = (np.arange(program.size) < known).astype(np.uint8)
        found = np.flatnonzero(kernels.determined(program.compiled(), given))[known:]
        return self.columns[found if len(found) <= _MOST_ADOPTED * known else found[:0]]


def integer_form(
    reading: Reading, rest: Projection, lower: Floats, upper: Floats, limits: Limits
) -> IntegerForm:
    """The known variables must be within ±LARGEST."""
    model = reading.model
    reach = np.maximum(np.abs(lower), np.abs(upper))
    bounded = rest.hidden & model.integer & (reach <= LARGEST)
    known = np.flatnonzero(rest.known)
    others = np.flatnonzero(rest.hidden & ~bounded)
    integers = np.concatenate([known, np.flatnonzero(bounded)])
    columns = np.concatenate([integers, others])
    origin = np.zeros(len(lower))
    origin[integers] = lower[integers]
    tops = (upper - lower)[integers]

    # Most rows are read for all at once, in floats that hold them exactly.
    sizes = np.where(rest.known | bounded, np.maximum(reach, 1), np.inf)
    fits = reading.plain & (
        reading.row_sums(np.abs(reading.data) * sizes[model.A.indices]) <= LARGEST
    )
    quick, slow = np.flatnonzero(rest.untouched & fits), np.flatnonzero(rest.untouched & ~fits)
    A = with_data(model.A, reading.data)
    A = A if len(quick) == A.shape[0] else A[quick]
    moved = A @ origin
    A = A if len(known) == len(lower) else A[:, integers].sorted_indices()
    program = Program(A, reading.low[quick] - moved, reading.high[quick] - moved, tops)
    limits.check_time()

    exact: list[WholeRow] = []
    left: list[Constraint] = []
    implied: list[WholeRow] = []
    if rows := [*rest.rows, *reading.linears(slow, limits)]:
        position = np.zeros(len(lower), dtype=np.int64)
        position[columns] = np.arange(len(columns))
        places = position.tolist()
        starts = _whole(origin)
        whole_tops = _whole(tops)
        ends = (lower - origin)[columns].tolist(), (upper - origin)[columns].tolist()
        for given in limits.checked(rows):
            row = given.shifted(starts).renumbered(places)
            if max(row.terms, default=-1) < len(integers):
                whole = whole_row(row, whole_tops)
                if has_same_points(whole, row, whole_tops):
                    exact.append(whole)
                    continue
            left.append(row)
            implied += [whole_row(side, whole_tops) for side in _implied(row, len(known), *ends)]

    program = _with_rows(program, exact, limits)
    relaxed = _with_rows(_leading(program, len(known)), implied, limits)
    joint = _with_bounds(program, left, reading, others, limits)
    return IntegerForm(relaxed, joint, columns, origin[columns])


def _whole(numbers: Floats) -> list[int]:
    whole: list[int] = numbers.astype(np.int64).tolist()
    return whole


def _implied(
    row: Constraint, known: int, lower: list[float], upper: list[float]
) -> Iterator[Constraint]:
    """Rows on the first `known` variables, whatever the others add."""
    for side in row.sides():
        ends = {j: lower[j] if a > 0 else upper[j] for j, a in side.terms.items() if j >= known}
        if len(ends) < len(side.terms) and all(map(math.isfinite, ends.values())):
            least = sum(side.terms[j] * _number(end) for j, end in ends.items())
            terms = {j: a for j, a in side.terms.items() if j < known}
            yield Constraint(terms, side.high - least)


def _number(end: float) -> Number:
    return int(end) if end.is_integer() else Fraction(end)


def _leading(program: Program, known: int) -> Program:
    """As `_implied`, for every row of a program."""
    if known == program.size:
        return program
    A = program.A
    terms = np.where(A.indices >= known, A.data * program.upper[A.indices], 0)
    low = program.row_lower - row_sums(A, np.maximum(terms, 0))
    high = program.row_upper - row_sums(A, np.minimum(terms, 0))
    return Program(A[:, :known], low, high, program.upper[:known])


def _with_rows(program: Program, rows: list[WholeRow], limits: Limits) -> Program:
    return program.with_rows(as_program(rows, program.upper, limits)) if rows else program


def _with_bounds(
    program: Program, rows: list[Constraint], reading: Reading, others: Ints, limits: Limits
) -> Joint:
    """A row on just one of the `others` becomes its bound."""
    integer = reading.model.integer[others]
    lower, upper = reading.ends(others, limits)
    kept = []
    for row in limits.checked(rows):
        at = min(row.terms, default=-1) - program.size
        if len(row.terms) != 1 or at < 0:
            kept.append(row)
            continue
        for side in row.sides():
            [a] = side.terms.values()
            most: End = side.high // abs(a) if integer[at] else ratio(side.high, abs(a))
            if a > 0:
                upper[at] = min(upper[at], most)
            else:
                lower[at] = max(lower[at], -most)
    return Joint(program, kept, lower, upper, integer)
