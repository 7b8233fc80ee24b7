"""The columns, rows and definitions of a Model, gathered one at a time.

A *helper* is an auxiliary variable that its inputs determine. A *definition* records which function
of them it is, so that the engine can compute it and do without the rows that it implies.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from truedraw._errors import ModelError
from truedraw._limits import Limits
from truedraw.model.core import Model
from truedraw.model.definitions import Definition, Definitions, Operation
from truedraw.model.indicators import Indicator, matrix_of, with_indicators
from truedraw.model.logic.linear import ZERO, Linear, Span, number, total, weighted
from truedraw.model.logic.one_hots import OneHotVariable, rewritten
from truedraw.model.logic.propagator import BoundPropagator, Row
from truedraw.model.numbers import exact, integer_bounds

MAX_HELPERS = 500_000


class Builder:
    """A Model under construction. `propagator` tracks the bounds that its rows imply."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self.propagator = BoundPropagator()
        self._names: list[str] = []
        self._bounds: list[Span] = []
        self._helpers: dict[str, tuple[str, ...]] = {}
        self._rows: list[Row] = []
        self._indicators: list[Indicator] = []
        self._one_hot_columns: dict[int, OneHotVariable] = {}
        self._definitions: list[Definition] = []
        self._rows_are_implied = False
        self._place = "the model"

    @contextmanager
    def named_after(self, place: str) -> Iterator[None]:
        """Name the rows that are added, and any error, after a part of the user's model."""
        outer = self._place
        self._place = place
        try:
            yield
        except ModelError as error:
            raise ModelError(f"{place}: {error}") from None
        except RecursionError:
            raise ModelError(f"{place}: it is nested too deeply: split it up") from None
        finally:
            self._place = outer

    def variable(self, name: str, lower: float, upper: float, integer: bool = True) -> Linear:
        """Add a column, and return it as an expression."""
        self._limits.check_time()
        if math.isnan(lower) or math.isnan(upper):
            raise ModelError(f"a bound of {name!r} is NaN: use a finite number")
        self._names.append(name)
        self._bounds.append((lower, upper))
        lower, upper = number(lower), number(upper)
        if integer and any(isinstance(b, float) and math.isfinite(b) for b in (lower, upper)):
            lowers, uppers = integer_bounds(np.array([float(lower)]), np.array([float(upper)]))
            lower, upper = number(lowers[0]), number(uppers[0])
        self.propagator.add_column(lower, upper, integer)
        return Linear({len(self._names) - 1: 1})

    def helper(self, span: Span, inputs: Iterable[Linear], integer: bool = True) -> Linear:
        """A new variable within `span`, which the caller's rows must determine from `inputs`.

        The rows may leave it several values if some input is continuous, since it is then never
        sampled.
        """
        check_size(len(self._helpers) + 1)
        name = f"(helper {len(self._helpers)})"
        columns = {j for each in inputs for j in self.propagator.resolved(each).terms}
        self._helpers[name] = tuple(self._names[j] for j in sorted(columns))
        return self.variable(name, *span, integer=integer)

    def binary_helper(self, inputs: Iterable[Linear]) -> Linear:
        return self.helper((0, 1), inputs)

    def is_whole(self, expressions: Iterable[Linear]) -> bool:
        """Whether they are whole multiples of integer variables, as a definition needs."""
        integer = self.propagator.integer
        return all(each.is_whole and all(integer[j] for j in each.terms) for each in expressions)

    def define(
        self,
        operation: Operation,
        target: Linear | Sequence[Linear],
        arguments: Sequence[Linear],
        parameters: Sequence[int] = (),
    ) -> None:
        """Record that target = operation(arguments).

        All must pass `is_whole`. This adds no row: the caller's rows must enforce the equation.
        """
        self._definitions.append(Definition(operation, target, arguments, parameters))

    @contextmanager
    def defining(
        self,
        operation: Operation,
        target: Linear | Sequence[Linear],
        arguments: Sequence[Linear],
        parameters: Sequence[int] = (),
    ) -> Iterator[None]:
        """Call `define` if all are whole, and mark the rows added in the block as implied by it.

        Those rows must say no more than the definition does.
        """
        targets = [target] if isinstance(target, Linear) else target
        is_whole = self.is_whole([*targets, *arguments])
        if is_whole:
            self.define(operation, target, arguments, parameters)
        with self._implying(is_whole):
            yield

    @contextmanager
    def _implying(self, rows_are_implied: bool) -> Iterator[None]:
        """Set whether the rows added in the block are marked as implied by the definitions."""
        outer = self._rows_are_implied
        self._rows_are_implied = rows_are_implied
        try:
            yield
        finally:
            self._rows_are_implied = outer

    def add_row(self, expression: Linear, low: float = -math.inf, high: float = math.inf) -> None:
        self._limits.check_time()
        low, high = (_subtract_exactly(side, expression.constant) for side in (low, high))
        row = Row(
            dict(expression.terms), low, high, name=self._place, is_implied=self._rows_are_implied
        )
        for each in (*row.terms.values(), low, high):
            if float(each) != each:
                raise ModelError(
                    f"it needs the number {each}, which a float cannot hold: use smaller "
                    "coefficients, or tighter bounds"
                )
        self._rows.append(row)
        self.propagator.add_row(row)

    def add_one_hot(self, k: Linear, literals: dict[int, Linear]) -> None:
        """Add rows that make `literals` a one-hot encoding of k: literals[v] is 1 just if k = v."""
        least = min(literals, default=0)
        above_least = weighted((value - least, each) for value, each in literals.items())
        with self._implying(False):  # they have no definition: presolve makes them one choice
            self.add_row(total(literals.values()), low=1, high=1)
            self.add_row(k - above_least, low=least, high=least)
        if len(k.terms) == 1:
            (column,) = k.terms
            self._one_hot_columns[column] = OneHotVariable(literals, definition=self._rows[-1])

    def add_indicator(self, switch: int, value: int, expression: Linear, sides: Span) -> None:
        """Where that binary column has the value, the expression lies between the sides."""
        low, high = (_subtract_exactly(side, expression.constant) for side in sides)
        self._indicators.append(Indicator(self._place, switch, value, expression.terms, low, high))

    def require_finite(self, expression: Linear, bound: float) -> float:
        """Return `bound`, a bound of the expression, or raise if it is infinite: big M needs it."""
        if math.isfinite(bound):
            return bound
        spans = self.propagator.spans()
        columns = self.propagator.resolved(expression).terms
        name = next(self._names[j] for j in columns if math.isinf(spans[j][1] - spans[j][0]))
        raise ModelError(f"it needs bounded variables: give {name!r} lower and upper bounds")

    def model(self, objective: Linear = ZERO, maximise: bool = False) -> Model:
        """The finished Model, with rows rewritten in one-hot binaries, and indicators as big-M."""
        size = len(self._names)
        binaries = {
            j for j in range(size) if self.propagator.integer[j] and self._bounds[j] == (0, 1)
        }
        rows = list(self._limits.checked(rewritten(self._rows, self._one_hot_columns, binaries)))
        minimised = -objective if maximise else objective
        costs = np.zeros(size)
        costs[list(minimised.terms)] = list(minimised.terms.values())
        lower, upper = np.array(self._bounds, dtype=np.float64).reshape(size, 2).T
        A = matrix_of([row.terms for row in rows], size)
        sides = np.array([(row.low, row.high) for row in rows], dtype=np.float64).reshape(-1, 2).T
        implied = np.flatnonzero([row.is_implied for row in rows])
        definitions = Definitions(
            all=self._definitions,
            implied_rows=implied,
            A=A,
            sides=sides,
            bounds=np.array([lower, upper]),
        )
        model = Model(
            A=A,
            row_lower=sides[0],
            row_upper=sides[1],
            lower=lower,
            upper=upper,
            integer=np.array(self.propagator.integer, dtype=bool),
            log_weight=np.zeros(size),
            objective=costs,
            objective_constant=minimised.constant,
            maximise=maximise,
            names=tuple(self._names),
            row_names=tuple(row.name for row in rows),
            helpers=self._helpers,
            definitions=definitions if self._definitions else None,
        )
        if not self._indicators:
            return model
        # Big M is taken from the propagated bounds, but the model keeps the declared ones.
        least, most = np.array(self.propagator.spans(), dtype=np.float64).T
        narrowed = replace(model, lower=least, upper=most)
        model = with_indicators(narrowed, self._indicators, self._limits)
        return replace(model, lower=lower, upper=upper)


def check_size(helpers: float) -> None:
    """Refuse an encoding that would take this many helpers, if that is too many."""
    if helpers > MAX_HELPERS:
        raise ModelError(
            f"the model would take more than {MAX_HELPERS:,} helper variables as linear rows: "
            "narrow the variables' ranges, or make it smaller"
        )


def _subtract_exactly(side: float, offset: float) -> float:
    """side − offset, with no rounding error from decimals that nearly cancel."""
    if math.isnan(side) or not math.isfinite(offset):
        raise ModelError("a number in it is NaN or infinite: use a finite number")
    whole = isinstance(side, int) and isinstance(offset, int)
    if whole or not side or not offset or math.isinf(side):
        return side - offset
    return float(exact(side) - exact(offset))
