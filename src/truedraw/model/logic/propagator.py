"""Bound propagation on the rows written so far, which gives the big-M values.

A *span* is a pair of a lower and an upper bound. An *alias* is a continuous variable written in
integer ones, by solving an equality. The *grid* of an expression in integer variables is the
evenly spaced values that it can take.
"""

import math
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, replace

from truedraw.model.logic.grid import Grid, common_denominator, grid_of
from truedraw.model.logic.linear import Linear, Span, weighted

# A wider range may just stand for "no bound". Only such variables are tightened from rows of
# several terms.
_MAX_NARROW_RANGE = 2**16
_MAX_NARROWINGS = 8  # for one variable: two rows can narrow each other by a unit for ever
_MARGIN = 1e-9  # of the size of a row's terms: far more than rounding, or any slack in reading it


@dataclass(frozen=True, eq=False)
class Row:
    """low ≤ Σ terms[j]·x[j] ≤ high."""

    terms: dict[int, float]
    low: float
    high: float
    name: str
    is_implied: bool = False  # by the definitions and the other rows


class BoundPropagator:
    """Tracks each variable's span and alias, as columns and rows are added.

    Propagation is lazy: a row of several terms is read only when an expression is asked about that
    has a continuous or wide variable.
    """

    def __init__(self) -> None:
        self.integer: list[bool] = []
        self._spans: list[Span] = []
        self._aliases: dict[int, Linear] = {}
        self._unread: deque[Row] = deque()
        self._pending: dict[Row, None] = {}  # the rows to propagate again, as an ordered set
        # For each variable, the rows to propagate again when it changes.
        self._watching: dict[int, list[Row]] = defaultdict(list)
        self._narrowings: Counter[int] = Counter()

    def add_column(self, lower: float, upper: float, integer: bool) -> None:
        self.integer.append(integer)
        # Crossed bounds mean that there is no solution, and then any span will do.
        self._spans.append((lower, max(lower, upper)))

    def add_row(self, row: Row) -> None:
        self._unread.append(row)
        if len(row.terms) == 1:
            self._propagate_row(row)

    def spans(self) -> list[Span]:
        self._propagate()
        return self._spans

    def resolved(self, expression: Linear) -> Linear:
        """The same expression, with continuous variables replaced by their aliases, if any."""
        expression = self._substituted(expression)
        if self._unread and any(map(self._may_improve, expression.terms)):
            self._propagate()
        return self._substituted(expression)

    def bounds(self, expression: Linear) -> Span:
        return self._bounds(self.resolved(expression))

    def grid(self, expression: Linear) -> Grid | None:
        """Its Grid, or None if it has a continuous variable, or a coefficient of many digits."""
        expression = self.resolved(expression)
        if not all(self.integer[j] for j in expression.terms) or not (grid := grid_of(expression)):
            return None
        span = self._bounds(grid.k)
        if expression.span and all(isinstance(end, int) for end in expression.span):
            span = _intersection(span, grid.steps_within(*expression.span))
        return Grid(grid.terms, grid.stride, grid.scale, grid.offset, *span)

    def _bounds(self, expression: Linear) -> Span:
        """The expression's range, by interval arithmetic."""
        low = high = expression.constant
        for j, a in expression.terms.items():
            lower, upper = self._spans[j]
            low += a * (upper if a < 0 else lower)
            high += a * (upper if a > 0 else lower)
        return _intersection((low, high), expression.span or (low, high))

    def _substituted(self, expression: Linear) -> Linear:
        if not self._aliases or self._aliases.keys().isdisjoint(expression.terms):
            return expression
        parts = ((a, self._aliases.get(j, Linear({j: 1}))) for j, a in expression.terms.items())
        return replace(weighted(parts) + expression.constant, span=expression.span)

    def _propagate(self) -> None:
        """Propagate the unread rows, and those that they affect, until nothing changes."""
        while self._unread:
            row = self._unread.popleft()
            for j in filter(self._may_improve, row.terms):
                self._watching[j].append(row)
                self._pending[row] = None
        while self._pending:
            rows = self._pending
            self._pending = {}
            for row in rows:
                self._propagate_row(row)

    def _propagate_row(self, row: Row) -> None:
        self._find_alias(row)
        self._narrow(row, sign=1, side=row.high)
        self._narrow(row, sign=-1, side=-row.low)

    def _may_improve(self, j: int) -> bool:
        """Whether rows of several terms could give the variable a narrower range, or an alias."""
        return self._is_wide(j) or not self.integer[j]

    def _is_wide(self, j: int) -> bool:
        return self._spans[j][1] - self._spans[j][0] > _MAX_NARROW_RANGE

    def _find_alias(self, row: Row) -> None:
        """Solve an equality for its continuous variable, if just one still has no alias."""
        if row.low != row.high:
            return
        unknown = [j for j in row.terms if not self.integer[j] and j not in self._aliases]
        if len(unknown) != 1:
            return
        rest = dict(row.terms)
        coefficient = rest.pop(unknown[0])
        alias = self._substituted(row.low - Linear(rest)) * (1 / coefficient)
        if common_denominator([alias.constant, *alias.terms.values()]):
            self._aliases[unknown[0]] = alias
            self._pending.update(dict.fromkeys(self._watching[unknown[0]]))

    def _narrow(self, row: Row, sign: int, side: float) -> None:
        """Tighten bounds from sign·Σ terms ≤ side: a term is at most side − the others' minima."""
        minima = {
            j: sign * a * self._spans[j][1 if sign * a < 0 else 0] for j, a in row.terms.items()
        }
        unbounded = [j for j, term in minima.items() if math.isinf(term)]
        if math.isinf(side) or len(unbounded) > 1:
            return
        finite = [term for term in minima.values() if not math.isinf(term)]
        slack = side - math.fsum(finite) + _MARGIN * (1 + abs(side) + sum(map(abs, finite)))
        # If one term is unbounded below, only its variable can be bounded.
        for j in unbounded or minima:
            if len(minima) > 1 and not (self._is_wide(j) and self._narrowings[j] < _MAX_NARROWINGS):
                continue
            a = sign * row.terms[j]
            # An upper bound on x[j] if a is positive, and on −x[j] otherwise.
            limit = (slack + (0 if unbounded else minima[j])) / abs(a)
            limit = math.floor(limit) if self.integer[j] else math.ceil(limit)
            span = _intersection(
                self._spans[j], (-math.inf, limit) if a > 0 else (-limit, math.inf)
            )
            if span != self._spans[j]:
                self._spans[j] = span
                self._narrowings[j] += 1
                self._pending.update(dict.fromkeys(self._watching.get(j, ())))


def _intersection(span: Span, other: Span) -> Span:
    """Their overlap. If there is none the rows have no solution, and any range will do."""
    low, high = max(span[0], other[0]), min(span[1], other[1])
    return (low, high) if low <= high else span
