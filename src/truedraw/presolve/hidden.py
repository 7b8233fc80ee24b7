"""Get rid of the variables that are not sampled: continuous ones, and those outside `over`.

Three exact steps, in rational arithmetic. A variable that the sampled ones pin to an integer joins
them, which changes no count. One that an equality gives is substituted. One in few rows is
projected out by Fourier–Motzkin. What is left stays hidden, for an LP or a search to decide.

A row is Σ terms ≤ bound, or an equality. One with inexact numbers may miss its bound by its
`noise`, and its `high` is bound + noise. An *unknown* variable is one that is not yet known.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from truedraw._limits import Limits
from truedraw.backends.linear import Constraint
from truedraw.backends.reading import Reading
from truedraw.model import Bools, Floats, Ints
from truedraw.model.numbers import NOISE
from truedraw.presolve.proof import single_valued
from truedraw.program.scaling import MAX_EXACT_SUM

# The most that one step of Fourier–Motzkin may add.
_MAX_NEW_ROWS = 8
_MAX_NEW_TERMS = 64  # of unknown variables: a long row of those is never worth copying
_MAX_COMPARED_ROWS = 12  # rows on one side of a variable, each of which is compared with the others
_MAX_SHARE_LEFT = 0.9  # of the variables, after a pass, for another to be made
_MAX_REWRITTEN = 100  # more hidden integers than this are left to the search
_CANCELLING_TOLERANCE = 16 * NOISE  # weights that agree so well are taken to cancel


@dataclass(frozen=True, eq=False)
class Projection:
    """The model after those steps: its `untouched` rows, and new `rows` in place of the others.

    They are over the `known` and `hidden` variables. The rest are gone: `substituted` has variables
    with the equalities that give them, in order, and `projected` those removed by Fourier–Motzkin.
    """

    untouched: Bools
    rows: Sequence[Constraint]
    known: Bools
    hidden: Bools
    substituted: tuple[tuple[int, Constraint], ...] = ()
    projected: tuple[int, ...] = ()
    # Whether the steps were skipped: the hidden variables are unweighted integers, for the search.
    is_left_to_search: bool = False

    def fold(self, log_weight: Floats) -> tuple[Floats, float]:
        """The log weights after the substitutions, and the constant term that those leave."""
        return _fold(self.substituted, log_weight)

    def adopting(self, columns: Ints) -> "Projection":
        """A copy that counts these hidden variables as known. The known ones determine them."""
        moved = np.isin(np.arange(len(self.known)), columns)
        return replace(self, known=self.known | moved, hidden=self.hidden & ~moved)


def _fold(substituted: tuple[tuple[int, Constraint], ...], weight: Floats) -> tuple[Floats, float]:
    """Substitute each equality into the linear form weight·x. Returns the new form and constant."""
    weight = weight.copy()
    constant = 0.0
    for j, row in substituted:
        if not (weight_j := weight[j]):
            continue
        for k, a in row.terms.items():
            moved = weight_j * (a / row.terms[j])
            cancels = math.isclose(weight[k], moved, rel_tol=_CANCELLING_TOLERANCE)
            weight[k] = 0 if cancels else weight[k] - moved
        constant += weight_j * float(row.bound / row.terms[j])
    return weight, constant


def project(
    reading: Reading, sampled: Bools, bounds: tuple[Floats, Floats], weight: Floats, limits: Limits
) -> Projection:
    """Remove as many of the variables that are not `sampled` as the three steps can.

    `sampled` marks integer variables only. A variable with `weight` is never projected out.
    """
    model = reading.model
    untouched = np.ones(model.A.shape[0], dtype=bool)
    if sampled.all():
        return Projection(untouched, rows=[], known=sampled, hidden=~sampled)
    is_unweighted_integer = model.integer.all() and not weight[~sampled].any()
    if is_unweighted_integer and (np.sum(~sampled) > _MAX_REWRITTEN or reading.is_cnf):
        return Projection(
            untouched, rows=[], known=sampled, hidden=~sampled, is_left_to_search=True
        )
    touched = reading.row_sums(~sampled[model.A.indices]) > 0
    system = _System(reading, sampled, touched, bounds, limits)
    system.adopt_determined()
    substituted = system.substitute()
    substituted_columns = [j for j, _ in substituted]
    folded_weight, _ = _fold(substituted, weight)
    kept = folded_weight != 0
    kept[substituted_columns] = True  # they are in no row now, but have one value each
    projected = system.eliminate(kept)
    known = np.array(system.known)
    hidden = ~known
    hidden[[*projected, *substituted_columns]] = False
    return Projection(
        untouched=~touched,
        rows=list(system.rows.values()),
        known=known,
        hidden=hidden,
        substituted=substituted,
        projected=projected,
    )


def _as_ints(ends: Floats, limits: Limits) -> list[int | float]:
    """Whole floats as ints. The infinite ones stay."""
    return [int(end) if math.isfinite(end) else end for end in limits.checked(ends.tolist())]


def _gives_integer_limit(row: Constraint, j: int) -> bool:
    """Whether the limit that a row sets on x[j] is an integer when the other variables are."""
    divisor = row.terms[j]
    return not (row.noise or row.bound % divisor or any(a % divisor for a in row.terms.values()))


class _System:
    """The rows that mention a variable which is not sampled, with those variables' bounds."""

    def __init__(
        self,
        reading: Reading,
        sampled: Bools,
        touched: Bools,
        bounds: tuple[Floats, Floats],
        limits: Limits,
    ) -> None:
        self.known: list[bool] = sampled.tolist()
        self.rows: dict[int, Constraint] = {}
        self._integer: list[bool] = reading.model.integer.tolist()
        self._lower = _as_ints(np.floor(bounds[0]), limits)
        self._upper = _as_ints(np.ceil(bounds[1]), limits)
        self._limits = limits
        self._rows_of: dict[int, dict[int, Constraint]] = defaultdict(dict)
        self._last_row_id = 0
        for row in limits.checked(reading.constraints(np.flatnonzero(touched), limits)):
            self._add(row)
        for row in limits.checked(reading.bound_rows(np.flatnonzero(~sampled), limits)):
            self._add(row)

    def adopt_determined(self) -> None:
        """Mark as known each variable that the known ones pin to an integer, to a fixed point.

        One that is too large to be sampled stays unknown, for the later steps to remove.
        """
        waiting = dict.fromkeys(self._unknown())  # a stack without duplicates
        while waiting:
            self._limits.check_time()
            j, _ = waiting.popitem()
            fits = max(-self._lower[j], self._upper[j]) <= MAX_EXACT_SUM
            if fits and self._pinned_to_integer(j):
                self.known[j] = True
                for row in self._rows_of[j].values():
                    if len(rest := self._unknown_in(row)) == 1:
                        waiting[rest[0]] = None

    def substitute(self) -> tuple[tuple[int, Constraint], ...]:
        """Remove variables by Gaussian elimination. Returns each with the equality that gave it."""
        done: dict[int, Constraint] = {}
        # Continuous variables go first: a row that has lost them may then give an integer.
        for j in self._limits.checked(sorted(self._unknown(), key=self._integer.__getitem__)):
            rows = self._rows_of[j].values()
            usable = [row for row in rows if row.equal and self._respects_integrality(j, row)]
            if usable:
                done[j] = pivot = min(usable, key=lambda row: len(row.terms))
                self._replace(j, [row.cancel(j, pivot) for row in rows if row is not pivot])
        return tuple(done.items())

    def eliminate(self, kept: Bools) -> tuple[int, ...]:
        """Project out variables that are not `kept`, continuous ones first, and return them.

        Passes repeat while each removes a fair share of those that are left.
        """
        done: list[int] = []
        waiting = sorted((j for j in self._unknown() if not kept[j]), key=self._integer.__getitem__)
        while waiting:
            left: list[int] = []
            for j in self._limits.checked(waiting):
                if self._project_out(j):
                    done.append(j)
                else:
                    left.append(j)
            if len(left) > _MAX_SHARE_LEFT * len(waiting):
                break
            waiting = left
        return tuple(done)

    def _project_out(self, j: int) -> bool:
        """Remove x[j] by one step of Fourier–Motzkin, if that is exact and small. True if done."""
        rows = self._rows_of[j].values()
        if any(row.equal for row in rows):
            return False
        upper_rows = self._tightest(j, [row for row in rows if row.terms[j] > 0])
        lower_rows = self._tightest(j, [row for row in rows if row.terms[j] < 0])
        if len(upper_rows) * len(lower_rows) > len(rows) + _MAX_NEW_ROWS:
            return False
        upper_terms = self._count_unknown_terms(upper_rows)
        lower_terms = self._count_unknown_terms(lower_rows)
        new_terms = len(lower_rows) * upper_terms + len(upper_rows) * lower_terms
        if new_terms > self._count_unknown_terms(rows) + _MAX_NEW_TERMS:
            return False
        # Fourier–Motzkin projects over the reals. That is exact for an integer too if the limits
        # on one side are all integers, since the tightest of them is then a value for it.
        if not any(
            all(self._respects_integrality(j, row) for row in side)
            for side in (upper_rows, lower_rows)
        ):
            return False
        self._replace(j, [high.cancel(j, low) for high, low in product(upper_rows, lower_rows)])
        return True

    def _tightest(self, j: int, rows: list[Constraint]) -> list[Constraint]:
        """Of rows that limit one side of x[j], those that no other implies.

        For example, q ≥ 30·on implies q ≥ 0.
        """
        if len(rows) > _MAX_COMPARED_ROWS:
            return rows
        kept: list[Constraint] = []
        for row in rows:
            if not any(self._implies(j, other, row) for other in kept):
                kept = [other for other in kept if not self._implies(j, row, other)]
                kept.append(row)
        return kept

    def _implies(self, j: int, first: Constraint, second: Constraint) -> bool:
        """Whether `first` implies `second`, where both limit the same side of x[j].

        Scaled to the same coefficient of x[j], the left side of `second` must never exceed that of
        `first` by more than its bound does. Only the bounds of known variables are used, since only
        those are sure to stay.
        """
        first_factor, second_factor = abs(second.terms[j]), abs(first.terms[j])
        max_excess = 0
        for k in first.terms.keys() | second.terms.keys():
            excess = second_factor * second.terms.get(k, 0) - first_factor * first.terms.get(k, 0)
            if excess:
                end = self._upper[k] if excess > 0 else self._lower[k]
                if not self.known[k] or isinstance(end, float):  # a float is infinite
                    return False
                max_excess += excess * end
        return max_excess <= second_factor * second.high - first_factor * first.high

    def _respects_integrality(self, j: int, row: Constraint) -> bool:
        """Whether x[j] is continuous, or the row's limit on it is sure to be an integer."""
        if not self._integer[j]:
            return True
        is_over_integers = all(self._integer[k] or self.known[k] for k in row.terms)
        return is_over_integers and _gives_integer_limit(row, j)

    def _pinned_to_integer(self, j: int) -> bool:
        """Whether the known variables provably leave x[j] at most one value, an integer."""
        rows = [
            row
            for row in self._rows_of[j].values()
            if self._unknown_in(row) == [j] and (self._integer[j] or _gives_integer_limit(row, j))
        ]
        # An equality leaves one integer if its tolerance spans less than one step of x[j].
        if any(row.equal and 2 * row.noise < abs(row.terms[j]) for row in rows):
            return True
        scope = {j, *(k for row in rows for k in row.terms)}
        if any(self._upper[k] - self._lower[k] == math.inf for k in scope):
            return False  # the proof needs finite bounds
        return single_valued(
            j,
            rows=((tuple(row.terms.items()), math.floor(row.high)) for row in rows),
            bounds=lambda k: (int(self._lower[k]), int(self._upper[k])),
        )

    def _unknown(self) -> list[int]:
        return [j for j, known in enumerate(self.known) if not known]

    def _unknown_in(self, row: Constraint) -> list[int]:
        return [j for j in row.terms if not self.known[j]]

    def _count_unknown_terms(self, rows: Iterable[Constraint]) -> int:
        """The number of terms on unknown variables, apart from the one being removed."""
        return sum(len(self._unknown_in(row)) - 1 for row in rows)

    def _add(self, row: Constraint) -> None:
        self._last_row_id += 1
        self.rows[self._last_row_id] = row
        for j in row.terms:
            self._rows_of[j][self._last_row_id] = row

    def _replace(self, j: int, rows: list[Constraint]) -> None:
        """Put new rows in the place of all that mention x[j]."""
        for i in list(self._rows_of[j]):
            for k in self.rows.pop(i).terms:
                del self._rows_of[k][i]
        for row in rows:
            self._add(row)
