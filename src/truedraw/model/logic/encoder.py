"""Encode conditions as rows: `require` enforces one, and `reify` gives a literal for it.

A *literal* is a linear expression whose value is 0 or 1. A *helper* is an auxiliary variable that
its inputs determine. An expression in integer variables takes evenly spaced values, which its
`Grid` numbers by an integer k. A condition on it is first restated as *runs*: disjoint intervals of
k. Runs are then encoded by big-M rows, threshold literals [k ≥ t], or a one-hot encoding of k.
"""

import math
from collections.abc import Hashable, Sequence
from itertools import pairwise

from truedraw._errors import ModelError
from truedraw._limits import Limits
from truedraw.model.definitions import Operation
from truedraw.model.logic.builder import Builder, check_size
from truedraw.model.logic.conditions import (
    Condition,
    Every,
    Some,
    TwoEncodings,
    Within,
    at_least,
    at_most,
)
from truedraw.model.logic.grid import Grid, Terms, members
from truedraw.model.logic.linear import (
    FALSE,
    TRUE,
    Linear,
    Span,
    count_of_exclusive,
    total,
)

# Up to this many values, a variable that is compared with single values gets a binary for each.
FEW_VALUES = 32
_UNBOUNDED_END = 2**61  # stands for an interval's missing end


class Encoder(Builder):
    """A Builder that takes conditions. It caches its literals, so each is encoded only once."""

    def __init__(self, limits: Limits) -> None:
        super().__init__(limits)
        self._one_hots: dict[Terms, dict[int, Linear]] = {}
        self._thresholds: dict[tuple[Terms, float], Linear] = {}
        self._conjunctions: dict[Hashable, Linear] = {}

    def require(self, condition: Condition, when: Sequence[Linear] = ()) -> None:
        """The condition must hold wherever all the literals in `when` are 1."""
        if any(_is_constant(literal, 0) for literal in when):
            return
        when = [literal for literal in when if literal.terms]
        match condition:
            case Linear() if not _is_constant(condition, 1):  # a clause: it holds, or `when` fails
                self.add_row(condition + _count_false(when), low=1)
            case Within():
                self._require_within(condition, when)
            case Every(parts):
                for part in parts:
                    self.require(part, when)
            case Some(parts):
                # The last part needs no literal: it must hold where the others do not.
                *others, last = sorted(parts, key=self._cost_to_reify) or [FALSE]
                self.require(last, when=[*when, *(1 - self.reify(part) for part in others)])
            case TwoEncodings(decompose) if when:
                self.require(decompose(), when)
            case TwoEncodings(_, post):
                post()

    def reify(self, condition: Condition) -> Linear:
        """A literal that is 1 exactly where the condition holds."""
        match condition:
            case Linear():
                return condition
            case Within(expression, intervals, outside):
                grid = self.grid(expression)
                return self._reify_runs(grid, grid.runs(intervals, outside))
            case Every(parts):
                return self._conjunction([self.reify(part) for part in parts])
            case Some(parts):
                return 1 - self._conjunction([1 - self.reify(part) for part in parts])
            case TwoEncodings(decompose):
                return self.reify(decompose())

    def either(self, first: Within, second: Within) -> Condition:
        """The disjunction of two mutually exclusive conditions, encoded with a single binary."""

        def post() -> None:
            switch = self.binary_helper(inputs=[first.expression, second.expression])
            # If there is a grid, record that the switch is 1 just where k is in the first's runs.
            if grid := self.propagator.grid(first.expression):
                runs = grid.runs(first.intervals, first.outside)
                ends = [
                    int(min(max(end, -_UNBOUNDED_END), _UNBOUNDED_END))
                    for run in runs
                    for end in run
                ]
                self.define(Operation.MEMBER, switch, [grid.k], parameters=ends)
            self.require(first, when=[switch])
            self.require(second, when=[1 - switch])

        return TwoEncodings(decompose=lambda: Some([first, second]), post=post)

    def grid(self, expression: Linear) -> Grid:
        """The expression's Grid, or ModelError if it has none."""
        if grid := self.propagator.grid(expression):
            return grid
        raise ModelError(
            "it needs integer variables, and coefficients that are whole numbers or short decimals"
        )

    def count_values(self, expression: Linear) -> float:
        """How many values `one_hot` would list."""
        grid = self.grid(expression)
        return min(grid.size, len(self._one_hots.get(grid.terms, ())) or math.inf)

    def one_hot(self, expression: Linear) -> dict[float, Linear]:
        """For each value that the expression may take, the literal that it does."""
        grid = self.grid(expression)
        literals = self._one_hot(grid, [(grid.low, grid.high)])
        return {grid.value(k): each for k, each in literals.items() if grid.low <= k <= grid.high}

    def _one_hot(self, grid: Grid, runs: list[Span]) -> dict[int, Linear]:
        """A literal for each value of k, cached. A new encoding also confines k to the runs."""
        if grid.terms in self._one_hots:
            return self._one_hots[grid.terms]
        k = grid.k
        size = self.require_finite(grid.k, _count_members(runs))
        check_size(size)
        values = members(runs)
        if size == grid.size == 1:
            literals = [TRUE]
        elif size == grid.size == 2:  # k is its own literal, up to a shift
            literals = [values[1] - k, k - values[0]]
        else:
            literals = [self.binary_helper(inputs=[k]) for _ in values]
            self.add_one_hot(k, dict(zip(values, literals, strict=True)))
        self._one_hots[grid.terms] = dict(zip(values, literals, strict=True))
        return self._one_hots[grid.terms]

    def _cost_to_reify(self, condition: Condition) -> int:
        """A rank of how costly the condition is to reify. One with no grid cannot be reified."""
        if isinstance(condition, Within):
            return 1 if self.propagator.grid(condition.expression) else 3
        return 0 if isinstance(condition, Linear) else 2

    def _require_within(self, condition: Within, when: Sequence[Linear]) -> None:
        """Enforce the condition where `when` holds, by the encoding that suits its runs."""
        is_interval = len(condition.intervals) == 1 and not condition.outside
        if is_interval and not self.propagator.grid(condition.expression):
            self._require_continuous(condition.expression, condition.intervals[0], when)
            return
        grid = self.grid(condition.expression)
        runs = grid.runs(condition.intervals, condition.outside)
        if not runs:
            self.require(FALSE, when)
        elif grid.terms in self._one_hots:
            self.require(self._reify_runs(grid, runs), when)
        elif len(runs) == 1:
            self._require_run(grid, runs[0], when)
        elif when and _has_few_values(grid):
            self.require(self._reify_runs(grid, runs), when)
        elif (
            not when
            and len(grid.terms) == 1
            and _count_members(runs) <= max(FEW_VALUES, 2 * len(runs))
        ):
            self._one_hot(grid, runs)
        else:  # keep k within the hull of the runs, and on one side of each gap
            self._require_run(grid, (runs[0][0], runs[-1][1]), when)
            for (_, end), (start, _) in pairwise(runs):
                self.require(self.either(at_most(grid.k, end), at_least(grid.k, start)), when)

    def _require_run(self, grid: Grid, run: Span, when: Sequence[Linear]) -> None:
        """Keep k in the run where `when` holds, by big-M rows.

        Each literal of `when` that is 0 relaxes a side by M, the distance from it to k's own bound.
        """
        k = grid.k
        start, end = run
        if (start, end) == (grid.low, grid.high):
            return
        if not when:
            is_point = start == end
            low = start if is_point or start > grid.low else -math.inf
            high = end if is_point or end < grid.high else math.inf
            self.add_row(k, low, high)
            return
        if start > grid.low:
            big_m = start - self.require_finite(k, grid.low)
            self.add_row(k + _count_false(when) * big_m, low=start)
        if end < grid.high:
            big_m = self.require_finite(k, grid.high) - end
            self.add_row(k - _count_false(when) * big_m, high=end)

    def _require_continuous(self, expression: Linear, sides: Span, when: Sequence[Linear]) -> None:
        """Keep an expression that has no grid between the sides, where `when` holds."""
        if not when:
            self.add_row(expression, *sides)
            return
        literal = self._conjunction(when)
        # An indicator's switch must be one column, so the literal must be x or 1 − x.
        coefficients = list(literal.terms.values())
        is_column = coefficients == [1] and literal.constant == 0
        is_negated_column = coefficients == [-1] and literal.constant == 1
        if not (is_column or is_negated_column):
            copy = self.binary_helper(inputs=[literal])
            self.add_row(copy - literal, low=0, high=0)
            literal = copy
        (switch,) = literal.terms
        value = 0 if literal.constant else 1  # of the switch, where the literal is 1
        self.add_indicator(switch, value, expression, sides)

    def _reify_runs(self, grid: Grid, runs: list[Span]) -> Linear:
        """The literal that k lies in one of the runs."""
        if not runs or runs == [(grid.low, grid.high)]:
            return TRUE if runs else FALSE
        is_threshold = len(runs) == 1 and (runs[0][0] == grid.low or runs[0][1] == grid.high)
        if grid.terms not in self._one_hots and (is_threshold or not _has_few_values(grid)):
            return count_of_exclusive(
                self._threshold(grid, start) - self._threshold(grid, end + 1) for start, end in runs
            )
        literals = self._one_hot(grid, [(grid.low, grid.high)])
        inside = (
            set(members(runs)) if _count_members(runs) <= len(literals) else _inside(literals, runs)
        )
        chosen = [literals[k] for k in sorted(inside) if k in literals]
        # Sum the literals inside the runs, or complement those outside, whichever are fewer.
        if 2 * len(chosen) <= len(literals):
            return count_of_exclusive(chosen)
        return 1 - count_of_exclusive(each for k, each in literals.items() if k not in inside)

    def _threshold(self, grid: Grid, least: float) -> Linear:
        """The literal k ≥ least."""
        if least <= grid.low:
            return TRUE
        if least > grid.high or math.isinf(least):
            return FALSE
        if grid.size == 2:
            return grid.k - grid.low
        if (key := (grid.terms, least)) not in self._thresholds:
            literal = self._thresholds[key] = self.binary_helper(inputs=[grid.k])
            interval = [int(least), _UNBOUNDED_END]
            with self.defining(Operation.MEMBER, literal, [grid.k], parameters=interval):
                self._require_run(grid, (least, grid.high), when=[literal])
                self._require_run(grid, (grid.low, least - 1), when=[1 - literal])
        return self._thresholds[key]

    def _conjunction(self, literals: Sequence[Linear]) -> Linear:
        """The literal that all of these are 1: an AND gate, unless it simplifies."""
        if any(_is_constant(literal, 0) for literal in literals):
            return FALSE
        distinct = {(frozenset(x.terms.items()), x.constant): x for x in literals if x.terms}
        if len(distinct) < 2:
            return next(iter(distinct.values()), TRUE)
        if (key := frozenset(distinct)) not in self._conjunctions:
            parts = list(distinct.values())
            gate = self._conjunctions[key] = self.binary_helper(inputs=parts)
            # The gate is 1 where the number of false parts is in the interval [0, 0].
            with self.defining(Operation.MEMBER, gate, [_count_false(parts)], parameters=[0, 0]):
                for part in parts:
                    self.add_row(gate - part, high=0)
                self.add_row(gate + _count_false(parts), low=1)
        return self._conjunctions[key]


def _is_constant(literal: Linear, value: int) -> bool:
    return not literal.terms and literal.constant == value


def _count_false(literals: Sequence[Linear]) -> Linear:
    """How many of them are 0."""
    return len(literals) - total(literals)


def _count_members(runs: Sequence[Span]) -> float:
    return sum(end - start + 1 for start, end in runs)


def _inside(values: dict[int, Linear], runs: Sequence[Span]) -> set[int]:
    return {k for k in values if any(start <= k <= end for start, end in runs)}


def _has_few_values(grid: Grid) -> bool:
    return len(grid.terms) == 1 and grid.size <= FEW_VALUES
