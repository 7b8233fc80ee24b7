"""Rewrite rows to use a one-hot encoded variable's binaries in place of the variable.

If rows mention both a variable and its binaries, the same choice is represented twice, and a
compiler must track both. Once only its defining row mentions the variable, presolve removes it.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property

from truedraw.model.logic.linear import FALSE, Linear, total, weighted
from truedraw.model.logic.propagator import Row

_MAX_MAGNITUDE = 2**40  # of a rewritten number, so that a float holds it and the sums that it is in
_MAX_ADDED_TERMS = 1000  # a variable that would add more to the rows is left alone


@dataclass(frozen=True, eq=False)
class OneHotVariable:
    """A variable's literal for each value, and the row that ties them to it."""

    literals: Mapping[int, Linear]
    definition: Row

    @cached_property
    def value(self) -> Linear:
        """The variable as a weighted sum of its literals.

        The weights start at 1, not 0, so that a search sees all the literals in the same rows.
        """
        base = min(self.literals, default=0) - 1
        return weighted((value - base, each) for value, each in self.literals.items()) + base

    def among(self, values: Set[int]) -> Linear:
        """The literal that the variable has one of these values.

        A set and its complement are written with the same terms: those of the smaller.
        """
        rest = self.literals.keys() - values
        if _size_then_values(rest) < _size_then_values(values):
            return 1 - self.among(rest)
        return total(self.literals[value] for value in sorted(values))


def _size_then_values(values: Set[int]) -> tuple[int, list[int]]:
    """A key that puts the smaller of two sets first, and breaks a tie the same way every time."""
    return len(values), sorted(values)


def rewritten(
    rows: Sequence[Row], one_hots: Mapping[int, OneHotVariable], binaries: Set[int]
) -> Iterator[Row]:
    """Equivalent rows, in the binaries of `one_hots`, which is keyed by column."""
    uses = Counter(j for row in rows for j in row.terms if j in one_hots)
    one_hots = {j: x for j, x in one_hots.items() if uses[j] * len(x.literals) <= _MAX_ADDED_TERMS}
    definitions = {each.definition for each in one_hots.values()}
    for row in rows:
        encoded = [j for j in row.terms if j in one_hots]
        others = [j for j in row.terms if j not in one_hots]
        if not encoded or row in definitions or not _is_small_and_whole(row):
            yield row
        elif len(encoded) == 1 and len(others) <= 1 and binaries >= set(others):
            yield from _ruling_out(row, encoded[0], one_hots[encoded[0]], switch=others)
        elif len(encoded) == 2 and not others and row.low == row.high:
            yield from _value_by_value(row, one_hots)
        else:
            values = (one_hots[j].value if j in one_hots else Linear({j: 1}) for j in row.terms)
            expression = weighted(zip(row.terms.values(), values, strict=True))
            new = _row(expression, row.low, row.high, original=row)
            yield new if _is_small_and_whole(new) else row


def _ruling_out(row: Row, column: int, one_hot: OneHotVariable, switch: list[int]) -> Iterator[Row]:
    """Rewrite a row in one encoded variable, and at most one binary `switch`.

    For each setting of the switch, a row forbids the values that would violate the original.
    """
    # For each setting: what it adds to the row, and the literal that it does not hold.
    settings: list[tuple[float, Linear]] = [(0, FALSE)]
    for j in switch:
        settings = [(0, Linear({j: 1})), (row.terms[j], 1 - Linear({j: 1}))]
    a = row.terms[column]
    for shift, is_off in settings:
        if barred := {v for v in one_hot.literals if not row.low <= a * v + shift <= row.high}:
            yield _row(one_hot.among(barred) - is_off, low=-math.inf, high=0, original=row)


def _value_by_value(row: Row, one_hots: Mapping[int, OneHotVariable]) -> Iterator[Row]:
    """Rewrite a·x = side − b·y as one equality of literals for each value of the two sides."""
    (x, a), (y, b) = row.terms.items()
    left = {a * value: each for value, each in one_hots[x].literals.items()}
    right = {row.low - b * value: each for value, each in one_hots[y].literals.items()}
    for value in sorted(left.keys() | right.keys()):
        yield _row(left.get(value, FALSE) - right.get(value, FALSE), low=0, high=0, original=row)


def _row(expression: Linear, low: float, high: float, original: Row) -> Row:
    """The row low ≤ expression ≤ high, to stand in for `original`."""
    low, high = low - expression.constant, high - expression.constant
    return Row(dict(expression.terms), low, high, original.name, original.is_implied)


def _is_small_and_whole(row: Row) -> bool:
    sides = filter(math.isfinite, (row.low, row.high))
    return all(
        isinstance(a, int) and abs(a) < _MAX_MAGNITUDE for a in (*row.terms.values(), *sides)
    )
