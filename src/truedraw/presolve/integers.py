"""Write a model in integer rows, with each variable measured from its lower bound.

The input is a `Reading`, the model with its floats read as exact numbers, and a `Projection`, what
remains after eliminating hidden variables: the model's `untouched` rows, and some new `rows`.

The engine's `Program` holds only bounded integers, in rows whose sums are exact in floats. A
`Joint` is such a program plus what does not fit: the *leftover* rows, and the *other* variables,
which are hidden and either continuous or too wide. An `IntegerRow` is a row scaled to fit, which
rounding may have relaxed.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from truedraw._core import kernels
from truedraw._limits import Limits
from truedraw.backends.linear import Constraint, ExactBound, Number, ratio
from truedraw.backends.reading import Reading
from truedraw.model import Floats, Ints
from truedraw.presolve.hidden import Projection
from truedraw.program.clauses import simplified
from truedraw.program.extension import Joint
from truedraw.program.inequalities import row_sums, with_data
from truedraw.program.program import Program
from truedraw.program.scaling import (
    MAX_EXACT_SUM,
    IntegerRow,
    as_program,
    has_same_points,
    integer_row,
)

_MAX_ADOPTED_RATIO = 8  # hidden integers that may become known, per known variable


@dataclass(frozen=True, eq=False)
class IntegerForm:
    """A model in integer rows, over the variables x[columns] − origin. The known ones come first.

    `joint` is the whole model. `relaxed` is a relaxation over the known variables alone: their own
    rows, and what each of the other rows implies for them.
    """

    relaxed: Program
    joint: Joint
    columns: Ints
    origin: Floats

    def simplified(self, limits: Limits) -> "IntegerForm":
        """The form with hidden integers eliminated from its clauses, by resolution.

        The caller ensures that they have no weight. The form is unchanged unless `joint.program`
        holds the whole model and has hidden integers.
        """
        n_known = self.relaxed.size
        if self.joint.has_leftovers or self.joint.program.size == n_known:
            return self
        program, kept = simplified(self.joint.program, n_known, limits)
        joint = replace(self.joint, program=program)
        return IntegerForm(
            relaxed=_relaxed_program(program, n_known),
            joint=joint,
            columns=self.columns[kept],
            origin=self.origin[kept],
        )

    def worth_adopting(self) -> Ints:
        """The columns of the hidden integers that should become known.

        They are those that the known ones determine, or none if they far outnumber the known ones.
        Once known they are open to every compiler, but each sample then has to carry them.
        """
        n_known = self.relaxed.size
        program = self.joint.program
        if program.size == n_known:
            return self.columns[:0]
        given = (np.arange(program.size) < n_known).astype(np.uint8)
        is_determined = kernels.determined(program.compiled(), given)
        found = n_known + np.flatnonzero(is_determined[n_known:])
        if len(found) > _MAX_ADOPTED_RATIO * n_known:
            return self.columns[:0]
        return self.columns[found]


def integer_form(
    reading: Reading, projection: Projection, lower: Floats, upper: Floats, limits: Limits
) -> IntegerForm:
    """Write the projected model in integer rows. The known variables must be within ±MAX_EXACT_SUM.

    `lower` and `upper` are exact for integers, and rounded outward for continuous variables.
    The variables are ordered as `Joint` has them: known, hidden bounded integers, and the others.
    """
    model = reading.model
    max_abs_x = np.maximum(np.abs(lower), np.abs(upper))
    bounded = projection.hidden & model.integer & (max_abs_x <= MAX_EXACT_SUM)
    known = np.flatnonzero(projection.known)
    others = np.flatnonzero(projection.hidden & ~bounded)
    integers = np.concatenate([known, np.flatnonzero(bounded)])
    columns = np.concatenate([integers, others])
    origin = np.zeros(len(lower))
    origin[integers] = lower[integers]
    ranges = (upper - lower)[integers]

    # Most rows are converted together, in floats that hold them exactly. They must be `plain`,
    # which means read as low ≤ data·x ≤ high with integer `data`. A row with one of the `others`
    # gets an infinite magnitude, and so is not among them.
    magnitudes = np.where(projection.known | bounded, np.maximum(max_abs_x, 1), np.inf)
    max_activity = reading.row_sums(np.abs(reading.data) * magnitudes[model.A.indices])
    fits = reading.plain & (max_activity <= MAX_EXACT_SUM)
    bulk_rows = np.flatnonzero(projection.untouched & fits)
    single_rows = np.flatnonzero(projection.untouched & ~fits)
    A = with_data(model.A, reading.data)
    A = A if len(bulk_rows) == A.shape[0] else A[bulk_rows]
    activity_at_origin = A @ origin
    A = A if len(known) == len(lower) else A[:, integers].sorted_indices()
    program = Program(
        A,
        row_lower=reading.low[bulk_rows] - activity_at_origin,
        row_upper=reading.high[bulk_rows] - activity_at_origin,
        upper=ranges,
    )
    limits.check_time()

    # The rest go one by one. A row joins the program if it has an equivalent in small integers.
    # Otherwise the joint keeps it as it is, and the relaxation gets what it implies.
    exact: list[IntegerRow] = []
    leftover: list[Constraint] = []
    implied: list[IntegerRow] = []
    if rows := [*projection.rows, *reading.constraints(single_rows, limits)]:
        position = np.zeros(len(lower), dtype=np.int64)
        position[columns] = np.arange(len(columns))
        position_list = position.tolist()
        int_origin = _as_ints(origin)
        int_ranges = _as_ints(ranges)
        bounds = (lower - origin)[columns].tolist(), (upper - origin)[columns].tolist()
        for given in limits.checked(rows):
            row = given.shifted(int_origin).renumbered(position_list)
            has_no_others = max(row.terms, default=-1) < len(integers)
            if has_no_others:
                scaled = integer_row(row, int_ranges)
                if has_same_points(scaled, row, int_ranges):
                    exact.append(scaled)
                    continue
            leftover.append(row)
            implied += [
                integer_row(side, int_ranges) for side in _relaxed_row(row, len(known), *bounds)
            ]

    program = _with_rows(program, exact, limits)
    relaxed = _with_rows(_relaxed_program(program, len(known)), implied, limits)
    joint = _as_joint(program, leftover, reading, others, limits)
    return IntegerForm(relaxed, joint, columns, origin[columns])


def _as_ints(numbers: Floats) -> list[int]:
    integers: list[int] = numbers.astype(np.int64).tolist()
    return integers


def _relaxed_row(
    row: Constraint, n_known: int, lower: list[float], upper: list[float]
) -> Iterator[Constraint]:
    """What a row implies for the first `n_known` variables, whatever values the others take."""
    for side in row.sides():  # each is Σ terms ≤ high
        # The values of the hidden variables that make the sum least.
        least = {j: lower[j] if a > 0 else upper[j] for j, a in side.terms.items() if j >= n_known}
        if len(least) < len(side.terms) and all(map(math.isfinite, least.values())):
            min_hidden_sum = sum(side.terms[j] * _exact_number(x) for j, x in least.items())
            terms = {j: a for j, a in side.terms.items() if j < n_known}
            yield Constraint(terms, side.high - min_hidden_sum)


def _exact_number(bound: float) -> Number:
    return int(bound) if bound.is_integer() else Fraction(bound)


def _relaxed_program(program: Program, n_known: int) -> Program:
    """As `_relaxed_row`, for every row of a program."""
    if n_known == program.size:
        return program
    A = program.A
    terms = np.where(A.indices >= n_known, A.data * program.upper[A.indices], 0)
    low = program.row_lower - row_sums(A, np.maximum(terms, 0))
    high = program.row_upper - row_sums(A, np.minimum(terms, 0))
    return Program(A[:, :n_known], low, high, program.upper[:n_known])


def _with_rows(program: Program, rows: list[IntegerRow], limits: Limits) -> Program:
    return program.with_rows(as_program(rows, program.upper, limits)) if rows else program


def _as_joint(
    program: Program, rows: list[Constraint], reading: Reading, others: Ints, limits: Limits
) -> Joint:
    """The program with the leftover `rows`, and with the variables `others` that it cannot hold.

    A row on just one of those variables becomes a bound on it.
    """
    integer = reading.model.integer[others]
    lower, upper = reading.exact_bounds(others, limits)
    kept = []
    for row in limits.checked(rows):
        other = min(row.terms, default=-1) - program.size  # its position among the `others`
        if len(row.terms) != 1 or other < 0:
            kept.append(row)
            continue
        for side in row.sides():
            [a] = side.terms.values()
            limit: ExactBound = side.high // abs(a) if integer[other] else ratio(side.high, abs(a))
            if a > 0:
                upper[other] = min(upper[other], limit)
            else:
                lower[other] = max(lower[other], -limit)
    return Joint(program, kept, lower, upper, integer)
