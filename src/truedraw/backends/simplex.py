"""The simplex method in exact arithmetic, to check and to finish what a solver found.

It starts from the solver's last basis. That is nearly always right, so that no pivot is needed and
the work is one or two sparse eliminations. Pivots follow Bland's rule, which cannot cycle.

The *quantities* are the variables, and after them the rows' activities. As many of them as there
are variables are nonbasic, each at a bound (or at 0, if it has none). They give the basic ones.
Numbers are ints and Fractions, so a bound that is a float is infinite.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from truedraw._errors import ModelError, PrecisionError
from truedraw._limits import Limits
from truedraw.backends.elimination import Singular, solve
from truedraw.backends.linear import Constraint, ExactBound, Number, Terms, ratio
from truedraw.model import Floats

_MAX_PIVOTS_PER_QUANTITY = 50  # far more than the method needs, even from no basis at all


class Unbounded(ModelError):
    """The cost has no minimum."""

    def __init__(
        self, message: str = "the objective is unbounded: give its variables finite bounds"
    ) -> None:
        super().__init__(message)


@dataclass(frozen=True)
class Vertex:
    """A feasible point, as numerators over one denominator."""

    numerators: list[int]
    denominator: int

    def __getitem__(self, variable: int) -> Number:
        return ratio(self.numerators[variable], self.denominator)

    def floats(self) -> Floats:
        return np.array([value / self.denominator for value in self.numerators], dtype=float)

    def value(self, terms: Terms) -> Number:
        """The value of a linear form at this point."""
        return ratio(sum(a * self.numerators[j] for j, a in terms.items()), self.denominator)


@dataclass(frozen=True)
class Farkas:
    """A multiplier for some rows. Their weighted sum cannot hold within the variables' bounds.

    A positive multiplier takes its row's upper bound, and a negative one its lower.
    """

    multipliers: dict[int, Number]


class Simplex:
    """One exact solve from a given basis. If that is singular, it starts with all rows basic.

    `lower` and `upper` bound every quantity. `nonbasic` has the values of the nonbasic ones.
    """

    def __init__(
        self,
        rows: Sequence[Constraint],
        lower: Sequence[ExactBound],
        upper: Sequence[ExactBound],
        nonbasic: dict[int, Number],
        limits: Limits,
    ) -> None:
        self._rows = rows
        self._lower = lower
        self._upper = upper
        self._limits = limits
        self._size = len(lower) - len(rows)
        self._pivots_left = _MAX_PIVOTS_PER_QUANTITY * len(lower)
        self._nonbasic = nonbasic
        try:
            if len(nonbasic) != self._size:
                raise Singular
            self._values = self._evaluate(nonbasic)
        except Singular:
            self._nonbasic = {j: first_finite_bound(lower[j], upper[j]) for j in range(self._size)}
            self._values = self._evaluate(self._nonbasic)

    def minimise(self, cost: Terms, suspect: int | None = None) -> Vertex | Farkas:
        """An optimal vertex, or a proof that no point is feasible. May raise Unbounded.

        It first pivots to a feasible basis, and then lowers the cost. `suspect` is the quantity
        that the solver could not bring within its bounds, and is tried first.
        """
        while violations := self._violations():
            quantity = suspect if suspect is not None and suspect in violations else min(violations)
            suspect = None
            if (proof := self._repair(quantity, violations[quantity])) is not None:
                return proof
        while cost and (move := self._entering(self._reduced_costs(cost))) is not None:
            self._ratio_test_and_pivot(*move)
        return Vertex(self._values.numerators[: self._size], self._values.denominator)

    def _violations(self) -> dict[int, int]:
        """The quantities out of bounds: 1 for one that is too high, −1 for too low."""
        scale = self._values.denominator
        violations = {}
        ends = zip(self._values.numerators, self._lower, self._upper, strict=True)
        # Finite bounds are compared by cross-multiplying.
        for quantity, (value, low, high) in enumerate(ends):
            if not isinstance(high, float) and value * high.denominator > high.numerator * scale:
                violations[quantity] = 1
            elif not isinstance(low, float) and value * low.denominator < low.numerator * scale:
                violations[quantity] = -1
        return violations

    def _repair(self, quantity: int, sign: int) -> Farkas | None:
        """Pivot a violated quantity out of the basis, to its bound. `sign` is as in `_violations`.

        If no quantity can enter in its place, nothing lessens the violation: returns the proof.
        """
        is_row = quantity >= self._size
        terms = self._rows[quantity - self._size].terms if is_row else {quantity: 1}
        reduced_costs = self._reduced_costs({j: sign * a for j, a in terms.items()})
        if (move := self._entering(reduced_costs)) is not None:
            self._pivot(entering=move[0], leaving=quantity, side=sign)
            return None
        multipliers = {
            k - self._size: -rate for k, rate in reduced_costs.items() if k >= self._size
        }
        if is_row:
            multipliers[quantity - self._size] = sign
        return Farkas(multipliers)

    def _entering(self, reduced_costs: dict[int, Number]) -> tuple[int, int] | None:
        """The first nonbasic quantity that can move so as to lower a form, and its direction."""
        for quantity in sorted(reduced_costs):
            if reduced_costs[quantity] < 0 and self._nonbasic[quantity] < self._upper[quantity]:
                return quantity, 1
            if reduced_costs[quantity] > 0 and self._nonbasic[quantity] > self._lower[quantity]:
                return quantity, -1
        return None

    def _ratio_test_and_pivot(self, entering: int, direction: int) -> None:
        """Move `entering` until it or a basic quantity meets a bound, and pivot on that one."""
        change = self._evaluate({k: direction * (k == entering) for k in self._nonbasic})
        stops = []
        for quantity, rate in enumerate(change.numerators):
            end = self._upper[quantity] if rate > 0 else self._lower[quantity]
            if rate and not isinstance(end, float):
                distance = Fraction(end - self._values[quantity]) / rate
                stops.append((distance, quantity, 1 if rate > 0 else -1))
        if not stops:
            raise Unbounded
        # The nearest stop, and by Bland's rule the lowest quantity in a tie.
        _, quantity, side = min(stops)
        self._pivot(entering, leaving=quantity, side=side)

    def _pivot(self, entering: int, leaving: int, side: int) -> None:
        """Make `entering` basic, and `leaving` nonbasic at its upper (side 1) or lower bound."""
        self._limits.check_time()
        self._pivots_left -= 1
        if self._pivots_left < 0:
            raise PrecisionError(
                "an LP could not be solved exactly: rescale very large or very small coefficients"
            )
        end = self._upper[leaving] if side > 0 else self._lower[leaving]
        assert not isinstance(end, float)
        del self._nonbasic[entering]
        self._nonbasic[leaving] = end
        self._values = self._evaluate(self._nonbasic)

    def _evaluate(self, nonbasic: dict[int, Number]) -> Vertex:
        """The value of every quantity, from those of the nonbasic ones."""
        equations: list[Terms] = []
        totals: list[Number] = []
        for quantity, total in nonbasic.items():
            if quantity >= self._size:
                unknown = {}
                for j, a in self._rows[quantity - self._size].terms.items():
                    if j not in nonbasic:
                        unknown[j] = a
                    elif nonbasic[j]:
                        total -= a * nonbasic[j]
                equations.append(unknown)
                totals.append(total)
        values = nonbasic | solve(equations, totals, self._limits)
        point = [values[j] for j in range(self._size)]
        scale = math.lcm(*{value.denominator for value in point})
        numerators = [value.numerator * (scale // value.denominator) for value in point]
        activities = [sum([a * numerators[j] for j, a in row.terms.items()]) for row in self._rows]
        return Vertex(numerators + activities, scale)

    def _reduced_costs(self, form: Terms) -> dict[int, Number]:
        """How a linear form changes with each nonbasic quantity. Zeros are left out."""
        nonbasic_rows = {
            k: self._rows[k - self._size].terms for k in self._nonbasic if k >= self._size
        }
        columns: dict[int, Terms] = {j: {} for j in range(self._size) if j not in self._nonbasic}
        for quantity, terms in nonbasic_rows.items():
            for j, a in terms.items():
                if j in columns:
                    columns[j][quantity] = a
        by_row = solve(list(columns.values()), [form.get(j, 0) for j in columns], self._limits)
        reduced_costs: dict[int, Number] = {j: a for j, a in form.items() if j in self._nonbasic}
        for quantity, rate in by_row.items():
            if rate:
                reduced_costs[quantity] = rate
                for j, a in nonbasic_rows[quantity].items():
                    if j in self._nonbasic:
                        reduced_costs[j] = reduced_costs.get(j, 0) - rate * a
        return {quantity: rate for quantity, rate in reduced_costs.items() if rate}


def first_finite_bound(first: ExactBound, second: ExactBound) -> Number:
    """The first of two bounds that is finite, or else 0."""
    if not isinstance(first, float):
        return first
    return 0 if isinstance(second, float) else second
