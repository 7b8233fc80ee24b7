"""Get rid of the variables that are not sampled: continuous ones, and those outside `over`.

Three exact steps, in rational arithmetic. A variable that the sampled ones pin to an integer joins
them, which changes no count. One that an equality gives is substituted. One in few rows is
projected out by Fourier–Motzkin. What is left stays hidden, for an LP or a search to decide.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from truedraw._limits import Limits
from truedraw.backends.linear import Linear
from truedraw.backends.reading import Reading
from truedraw.model import Bools, Floats
from truedraw.model.numbers import NOISE
from truedraw.presolve.proof import single_valued

_MOST_NEW_ROWS = 8
_MOST_REWRITTEN = 100  # more hidden integers than this are left to the search
_CANCELLED = 16 * NOISE  # weights that agree so well are taken to cancel


@dataclass(frozen=True, eq=False)
class Projection:
    """The `untouched` rows of the model and new `rows`, over the `known` and `hidden` variables.

    The other variables left by being `substituted` or `projected`.
    """

    untouched: Bools
    rows: Sequence[Linear]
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
    plain = model.integer.all() and not weight[~sampled].any()
    if sampled.all() or (plain and np.sum(~sampled) > _MOST_REWRITTEN):
        return Projection(np.ones(model.A.shape[0], dtype=bool), [], sampled, ~sampled)
    touched = reading.row_sums(~sampled[model.A.indices]) > 0
    system = _System(reading, sampled, touched, limits)
    system.adopt_determined(*bounds)
    substituted = system.substitute()
    kept = _fold(substituted, weight)[0] != 0
    kept[list(dict(substituted))] = True  # they are in no row now, but have one value each
    projected = system.eliminate(kept)
    known = np.array(system.known)
    hidden = ~known
    hidden[[*projected, *dict(substituted)]] = False
    return Projection(~touched, list(system.rows.values()), known, hidden, substituted, projected)


def _is_unit(row: Linear, j: int) -> bool:
    """Whether the limit that a row sets on x[j] is an integer when the other variables are."""
    divisor = row.terms[j]
    return not (row.noise or row.bound % divisor or any(a % divisor for a in row.terms.values()))


class _System:
    """The rows that mention a variable which is not sampled, with those variables' bounds."""

    def __init__(self, reading: Reading, sampled: Bools, touched: Bools, limits: Limits) -> None:
        self.known: list[bool] = sampled.tolist()
        self.rows: dict[int, Linear] = {}
        self._integer: list[bool] = reading.model.integer.tolist()
        self._limits = limits
        self._rows_of: dict[int, dict[int, Linear]] = defaultdict(dict)
        self._added = 0
        for row in limits.checked(reading.linears(np.flatnonzero(touched), limits)):
            self._add(row)
        for row in limits.checked(reading.bound_rows(np.flatnonzero(~sampled), limits)):
            self._add(row)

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
        for j in self._limits.checked(sorted(self._unknown(), key=self._integer.__getitem__)):
            rows = self._rows_of[j].values()
            usable = [row for row in rows if row.equal and self._keeps_type(j, row)]
            if usable:
                done[j] = pivot = min(usable, key=lambda row: len(row.terms))
                self._replace(j, [row.cancel(j, pivot) for row in rows if row is not pivot])
        return tuple(done.items())

    def eliminate(self, kept: Bools) -> tuple[int, ...]:
        done = []
        for j in self._limits.checked(sorted(self._unknown(), key=self._integer.__getitem__)):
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
        if not self._integer[j]:
            return True
        return all(self._integer[k] or self.known[k] for k in row.terms) and _is_unit(row, j)

    def _pinned_to_integer(self, j: int, lower: Floats, upper: Floats) -> bool:
        rows = [
            row
            for row in self._rows_of[j].values()
            if self._unknown_in(row) == [j] and (self._integer[j] or _is_unit(row, j))
        ]
        if any(row.equal and 2 * row.noise < abs(row.terms[j]) for row in rows):
            return True
        scope = [j, *(k for row in rows for k in row.terms)]
        return bool(np.isfinite(upper[scope] - lower[scope]).all()) and single_valued(
            j,
            ((tuple(row.terms.items()), math.floor(row.high)) for row in rows),
            lambda k: (math.floor(lower[k]), math.ceil(upper[k])),
        )

    def _unknown(self) -> list[int]:
        return [j for j, known in enumerate(self.known) if not known]

    def _unknown_in(self, row: Linear) -> list[int]:
        return [j for j in row.terms if not self.known[j]]

    def _add(self, row: Linear) -> None:
        self._added += 1
        self.rows[self._added] = row
        for j in row.terms:
            self._rows_of[j][self._added] = row

    def _replace(self, j: int, rows: list[Linear]) -> None:
        """Put new rows in the place of all that mention x[j]."""
        for i in list(self._rows_of[j]):
            for k in self.rows.pop(i).terms:
                del self._rows_of[k][i]
        for row in rows:
            self._add(row)
