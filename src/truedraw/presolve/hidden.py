"""Get rid of the variables that are not sampled: continuous ones, and those outside `over`.

Three exact steps, in rational arithmetic. A variable that the sampled ones pin to an integer joins
them, which changes no count. One that an equality gives is substituted. One in few rows is
projected out by Fourier–Motzkin. What is left stays hidden, for an LP or a search to decide.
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

_MOST_NEW_ROWS = 8
_MOST_NEW_TERMS = 64  # of unknown variables: a long row of those is never worth copying
_MOST_COMPARED = 12  # rows on one side of a variable, each of which is compared with the others
_MOST_LEFT = 0.9  # of the variables, after a pass, for another to be made
_MOST_REWRITTEN = 100  # more hidden integers than this are left to the search
_CANCELLED = 16 * NOISE  # weights that agree so well are taken to cancel


@dataclass(frozen=True, eq=False)
class Projection:
    """The `untouched` rows of the model and new `rows`, over the `known` and `hidden` variables.

    The other variables left by being `substituted` or `projected`.
    """

    untouched: Bools
    rows: Sequence[Constraint]
    known: Bools
    hidden: Bools
    substituted: tuple[tuple[int, Constraint], ...] = ()
    projected: tuple[int, ...] = ()
    is_left_to_search: bool = False  # whether the hidden ones are plain integers, with no weight

    def fold(self, log_weight: Floats) -> tuple[Floats, float]:
        """Move the weight of substituted variables to the others; and the constant left over."""
        return _fold(self.substituted, log_weight)

    def adopting(self, columns: Ints) -> "Projection":
        """With these hidden variables, which the known ones determine, among the known."""
        moved = np.isin(np.arange(len(self.known)), columns)
        return replace(self, known=self.known | moved, hidden=self.hidden & ~moved)


def _fold(substituted: tuple[tuple[int, Constraint], ...], weight: Floats) -> tuple[Floats, float]:
    weight = weight.copy()
    constant = 0.0
    for j, row in substituted:
        if not (own := weight[j]):
            continue
        for k, a in row.terms.items():
            moved = own * (a / row.terms[j])
            cancels = math.isclose(weight[k], moved, rel_tol=_CANCELLED)
            weight[k] = 0 if cancels else weight[k] - moved
        constant += own * float(row.bound / row.terms[j])
    return weight, constant


def project(
    reading: Reading, sampled: Bools, bounds: tuple[Floats, Floats], weight: Floats, limits: Limits
) -> Projection:
    """`sampled` marks integer variables. Those with `weight` are never projected out."""
    model = reading.model
    untouched = np.ones(model.A.shape[0], dtype=bool)
    if sampled.all():
        return Projection(untouched, [], sampled, ~sampled)
    plain = model.integer.all() and not weight[~sampled].any()
    if plain and (np.sum(~sampled) > _MOST_REWRITTEN or reading.is_cnf):
        return Projection(untouched, [], sampled, ~sampled, is_left_to_search=True)
    touched = reading.row_sums(~sampled[model.A.indices]) > 0
    system = _System(reading, sampled, touched, bounds, limits)
    system.adopt_determined()
    substituted = system.substitute()
    kept = _fold(substituted, weight)[0] != 0
    kept[list(dict(substituted))] = True  # they are in no row now, but have one value each
    projected = system.eliminate(kept)
    known = np.array(system.known)
    hidden = ~known
    hidden[[*projected, *dict(substituted)]] = False
    return Projection(~touched, list(system.rows.values()), known, hidden, substituted, projected)


def _whole(ends: Floats, limits: Limits) -> list[int | float]:
    """Whole floats as ints. The infinite ones stay."""
    return [int(end) if math.isfinite(end) else end for end in limits.checked(ends.tolist())]


def _is_unit(row: Constraint, j: int) -> bool:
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
        self._lower = _whole(np.floor(bounds[0]), limits)
        self._upper = _whole(np.ceil(bounds[1]), limits)
        self._limits = limits
        self._rows_of: dict[int, dict[int, Constraint]] = defaultdict(dict)
        self._added = 0
        for row in limits.checked(reading.linears(np.flatnonzero(touched), limits)):
            self._add(row)
        for row in limits.checked(reading.bound_rows(np.flatnonzero(~sampled), limits)):
            self._add(row)

    def adopt_determined(self) -> None:
        waiting = dict.fromkeys(self._unknown())
        while waiting:
            self._limits.check_time()
            j, _ = waiting.popitem()
            if self._pinned_to_integer(j):
                self.known[j] = True
                for row in self._rows_of[j].values():
                    if len(rest := self._unknown_in(row)) == 1:
                        waiting[rest[0]] = None

    def substitute(self) -> tuple[tuple[int, Constraint], ...]:
        done: dict[int, Constraint] = {}
        # Continuous variables go first: a row that has lost them may then give an integer.
        for j in self._limits.checked(sorted(self._unknown(), key=self._integer.__getitem__)):
            rows = self._rows_of[j].values()
            usable = [row for row in rows if row.equal and self._keeps_type(j, row)]
            if usable:
                done[j] = pivot = min(usable, key=lambda row: len(row.terms))
                self._replace(j, [row.cancel(j, pivot) for row in rows if row is not pivot])
        return tuple(done.items())

    def eliminate(self, kept: Bools) -> tuple[int, ...]:
        """Pass over the variables again and again, while that removes a fair share of them."""
        done: list[int] = []
        waiting = sorted((j for j in self._unknown() if not kept[j]), key=self._integer.__getitem__)
        while waiting:
            left: list[int] = []
            for j in self._limits.checked(waiting):
                (done if self._project_out(j) else left).append(j)
            if len(left) > _MOST_LEFT * len(waiting):
                break
            waiting = left
        return tuple(done)

    def _project_out(self, j: int) -> bool:
        """One step of Fourier–Motzkin, if it is exact and adds few rows."""
        rows = self._rows_of[j].values()
        if any(row.equal for row in rows):
            return False
        above = self._tightest(j, [row for row in rows if row.terms[j] > 0])
        below = self._tightest(j, [row for row in rows if row.terms[j] < 0])
        if len(above) * len(below) > len(rows) + _MOST_NEW_ROWS:
            return False
        new_terms = len(below) * self._unknown_terms(above) + len(above) * self._unknown_terms(
            below
        )
        if new_terms > self._unknown_terms(rows) + _MOST_NEW_TERMS:
            return False
        # For an integer, the real shadow is exact if one side's limits are all integers.
        if not any(all(self._keeps_type(j, row) for row in side) for side in (above, below)):
            return False
        self._replace(j, [high.cancel(j, low) for high, low in product(above, below)])
        return True

    def _tightest(self, j: int, rows: list[Constraint]) -> list[Constraint]:
        """Limits on one side of x[j], less those that another implies, as q ≥ 30·on does q ≥ 0."""
        if len(rows) > _MOST_COMPARED:
            return rows
        kept: list[Constraint] = []
        for row in rows:
            if not any(self._implies(j, other, row) for other in kept):
                kept = [other for other in kept if not self._implies(j, row, other)]
                kept.append(row)
        return kept

    def _implies(self, j: int, first: Constraint, second: Constraint) -> bool:
        """By the bounds of known variables alone, since only those are sure to stay."""
        first_factor, second_factor = abs(second.terms[j]), abs(first.terms[j])
        most = 0
        for k in first.terms.keys() | second.terms.keys():
            excess = second_factor * second.terms.get(k, 0) - first_factor * first.terms.get(k, 0)
            if excess:
                end = self._upper[k] if excess > 0 else self._lower[k]
                if not self.known[k] or isinstance(end, float):
                    return False
                most += excess * end
        return most <= second_factor * second.high - first_factor * first.high

    def _keeps_type(self, j: int, row: Constraint) -> bool:
        if not self._integer[j]:
            return True
        return all(self._integer[k] or self.known[k] for k in row.terms) and _is_unit(row, j)

    def _pinned_to_integer(self, j: int) -> bool:
        rows = [
            row
            for row in self._rows_of[j].values()
            if self._unknown_in(row) == [j] and (self._integer[j] or _is_unit(row, j))
        ]
        if any(row.equal and 2 * row.noise < abs(row.terms[j]) for row in rows):
            return True
        scope = {j, *(k for row in rows for k in row.terms)}
        if any(self._upper[k] - self._lower[k] == math.inf for k in scope):
            return False
        return single_valued(
            j,
            ((tuple(row.terms.items()), math.floor(row.high)) for row in rows),
            lambda k: (int(self._lower[k]), int(self._upper[k])),
        )

    def _unknown(self) -> list[int]:
        return [j for j, known in enumerate(self.known) if not known]

    def _unknown_in(self, row: Constraint) -> list[int]:
        return [j for j in row.terms if not self.known[j]]

    def _unknown_terms(self, rows: Iterable[Constraint]) -> int:
        """Leaving out one in each row, for the variable that is being removed."""
        return sum(len(self._unknown_in(row)) - 1 for row in rows)

    def _add(self, row: Constraint) -> None:
        self._added += 1
        self.rows[self._added] = row
        for j in row.terms:
            self._rows_of[j][self._added] = row

    def _replace(self, j: int, rows: list[Constraint]) -> None:
        """Put new rows in the place of all that mention x[j]."""
        for i in list(self._rows_of[j]):
            for k in self.rows.pop(i).terms:
                del self._rows_of[k][i]
        for row in rows:
            self._add(row)
