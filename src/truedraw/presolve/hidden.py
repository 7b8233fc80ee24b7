"""Get rid of the variables that are not sampled: continuous ones, and those outside `over`.

Three exact steps, in rational arithmetic. A variable that the sampled ones pin to an integer joins
them, which changes no count. One that an equality gives is substituted. One in few rows is
projected out by Fourier–Motzkin. What is left stays hidden, for HiGHS to decide.
"""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from itertools import product

import numpy as np
from scipy.sparse import csr_array, vstack

from truedraw._limits import Limits
from truedraw.model import Bools, Floats, Model
from truedraw.presolve.proof import Row, single_valued
from truedraw.program.inequalities import Matrix, row_sums
from truedraw.program.scaling import LARGEST, TOLERANCE, exact, simple_fraction

_MOST_NEW_ROWS = 8
_MOST_REWRITTEN = 100  # more hidden integers than this are left to the search


@dataclass(frozen=True)
class Linear:
    """Σ terms ≤ bound, or = bound."""

    terms: dict[int, Fraction]
    bound: Fraction
    equal: bool
    name: str

    def plus(self, factor: Fraction, other: "Linear") -> "Linear":
        terms = self.terms | {j: self.terms.get(j, 0) + factor * a for j, a in other.terms.items()}
        terms = {j: a for j, a in terms.items() if a}
        return Linear(terms, self.bound + factor * other.bound, self.equal, self.name)

    def cancel(self, j: int, other: "Linear") -> "Linear":
        return self.plus(-self.terms[j] / other.terms[j], other)

    def integers(self, reach: Callable[[int], int]) -> Row:
        """The row for integer variables, no tighter than `integer_rows` will make it."""
        scale = math.lcm(*(a.denominator for a in self.terms.values()))
        terms = tuple((j, int(a * scale)) for j, a in self.terms.items())
        bound, largest = self.bound * scale, sum(abs(a) * max(reach(j), 1) for j, a in terms)
        slack = Fraction(TOLERANCE) + abs(bound) / 10**14
        if largest > LARGEST or not all(simple_fraction(float(a)) for a in self.terms.values()):
            slack += Fraction(TOLERANCE) * largest
        return terms, math.floor(bound + slack)

    def is_unit(self, j: int) -> bool:
        """Whether the limit that it sets on x[j] is an integer when the other variables are."""
        numbers = (self.bound, *self.terms.values())
        return all((a / self.terms[j]).denominator == 1 for a in numbers)


@dataclass(frozen=True, eq=False)
class Projection:
    """Rows over the `known` and `hidden` variables, and how the others left."""

    A: Matrix
    row_lower: Floats
    row_upper: Floats
    row_names: tuple[str, ...]
    known: Bools
    hidden: Bools
    substituted: tuple[tuple[int, Linear], ...] = ()
    projected: tuple[int, ...] = ()

    def fold(self, log_weight: Floats) -> tuple[Floats, float]:
        """Move the weight of substituted variables to the others; and the constant left over."""
        return _fold(self.substituted, log_weight)


def _fold(substituted: tuple[tuple[int, Linear], ...], weight: Floats) -> tuple[Floats, float]:
    weight, constant = weight.copy(), 0.0
    for j, row in substituted:
        factor = weight[j] / float(row.terms[j])
        for k, a in row.terms.items():
            moved = factor * float(a)
            weight[k] = 0 if math.isclose(weight[k], moved, rel_tol=1e-14) else weight[k] - moved
        constant += factor * float(row.bound)
    return weight, constant


def project(
    model: Model, sampled: Bools, bounds: tuple[Floats, Floats], weight: Floats, limits: Limits
) -> Projection:
    """`sampled` marks integer variables. Those with `weight` are never projected out."""
    touched = row_sums(model.A, ~sampled[model.A.indices]) > 0
    plain = model.integer.all() and not weight[~sampled].any()
    if sampled.all() or (plain and np.sum(~sampled) > _MOST_REWRITTEN):
        return Projection(
            model.A, model.row_lower, model.row_upper, model.row_names, sampled, ~sampled
        )
    system = _System(model, sampled, touched, limits)
    system.adopt_determined(*bounds)
    substituted = system.substitute()
    kept = _fold(substituted, weight)[0] != 0
    kept[list(dict(substituted))] = True  # they are in no row now, but have one value each
    projected = system.eliminate(kept)
    hidden = ~system.known
    hidden[[*projected, *dict(substituted)]] = False

    rows = list(system.rows.values())
    data = [float(a) for row in rows for a in row.terms.values()]
    columns = np.array([j for row in rows for j in row.terms], dtype=int)
    ends = np.cumsum([0, *(len(row.terms) for row in rows)])
    new = csr_array((data, columns, ends), shape=(len(rows), len(sampled)), dtype=float)
    kept = np.flatnonzero(~touched)
    return Projection(
        csr_array(vstack([model.A[kept], new.sorted_indices()])),
        np.r_[model.row_lower[kept], [float(r.bound) if r.equal else -np.inf for r in rows]],
        np.r_[model.row_upper[kept], [float(row.bound) for row in rows]],
        (*(model.row_names[i] for i in kept), *(row.name for row in rows)),
        system.known,
        hidden,
        substituted,
        projected,
    )


class _System:
    """The rows that mention a variable which is not sampled, with those variables' bounds."""

    def __init__(self, model: Model, sampled: Bools, touched: Bools, limits: Limits) -> None:
        self.known, self._integer, self._limits = sampled.copy(), model.integer, limits
        self.rows: dict[int, Linear] = {}
        self._rows_of: dict[int, dict[int, Linear]] = defaultdict(dict)
        self._added, A = 0, model.A
        for i in np.flatnonzero(touched):
            span = slice(A.indptr[i], A.indptr[i + 1])
            terms = dict(zip(A.indices[span].tolist(), map(exact, A.data[span]), strict=True))
            self._add_range(terms, model.row_lower[i], model.row_upper[i], model.row_names[i])
        for j in self._unknown():
            self._add_range({j: Fraction(1)}, model.lower[j], model.upper[j], model.names[j])

    def adopt_determined(self, lower: Floats, upper: Floats) -> None:
        waiting = dict.fromkeys(self._unknown())
        while waiting:
            self._limits.check_time()
            j, _ = waiting.popitem()
            if self._pinned_to_integer(j, lower, upper):
                self.known[j] = True
                for row in self._rows_of[j].values():
                    if len(rest := self._unknown_in(row)) == 1:
                        waiting[rest[0]] = None

    def substitute(self) -> tuple[tuple[int, Linear], ...]:
        done: dict[int, Linear] = {}
        # Continuous variables go first: a row that has lost them may then give an integer.
        for j in sorted(self._unknown(), key=lambda j: bool(self._integer[j])):
            rows = self._rows_of[j].values()
            usable = [row for row in rows if row.equal and self._keeps_type(j, row)]
            if usable:
                done[j] = pivot = min(usable, key=lambda row: len(row.terms))
                self._replace(j, [row.cancel(j, pivot) for row in rows if row is not pivot])
        return tuple(done.items())

    def eliminate(self, kept: Bools) -> tuple[int, ...]:
        done = []
        for j in sorted(self._unknown(), key=lambda j: bool(self._integer[j])):
            rows = self._rows_of[j].values()
            above, below = ([r for r in rows if s * r.terms[j] > 0] for s in (1, -1))
            # For an integer, the real shadow is exact if one side's limits are all integers.
            if (
                not kept[j]
                and not any(row.equal for row in rows)
                and len(above) * len(below) <= len(rows) + _MOST_NEW_ROWS
                and any(all(self._keeps_type(j, row) for row in side) for side in (above, below))
            ):
                self._replace(j, [high.cancel(j, low) for high, low in product(above, below)])
                done.append(j)
        return tuple(done)

    def _keeps_type(self, j: int, row: Linear) -> bool:
        integral = all(self._integer[k] or self.known[k] for k in row.terms)
        return not self._integer[j] or (integral and row.is_unit(j))

    def _pinned_to_integer(self, j: int, lower: Floats, upper: Floats) -> bool:
        rows = [
            row
            for row in self._rows_of[j].values()
            if self._unknown_in(row) == [j] and (self._integer[j] or row.is_unit(j))
        ]
        if any(row.equal for row in rows):
            return True
        scope = [j, *(k for row in rows for k in row.terms)]
        return bool(np.isfinite(upper[scope] - lower[scope]).all()) and single_valued(
            j,
            (row.integers(lambda k: math.ceil(max(-lower[k], upper[k]))) for row in rows),
            lambda k: (math.floor(lower[k]), math.ceil(upper[k])),
        )

    def _unknown(self) -> list[int]:
        return np.flatnonzero(~self.known).tolist()

    def _unknown_in(self, row: Linear) -> list[int]:
        return [j for j in row.terms if not self.known[j]]

    def _add_range(self, terms: dict[int, Fraction], low: float, high: float, name: str) -> None:
        if high < math.inf:
            self._add(Linear(terms, exact(high), low == high, name))
        if -math.inf < low != high:
            self._add(Linear({j: -a for j, a in terms.items()}, -exact(low), False, name))

    def _add(self, row: Linear) -> None:
        self._added += 1
        self.rows[self._added] = row
        for j in row.terms:
            self._rows_of[j][self._added] = row

    def _replace(self, j: int, rows: list[Linear]) -> None:
        """Put new rows in the place of all that mention x[j]."""
        self._limits.check_time()
        for i in list(self._rows_of[j]):
            for k in self.rows.pop(i).terms:
                del self._rows_of[k][i]
        for row in rows:
            self._add(row)
