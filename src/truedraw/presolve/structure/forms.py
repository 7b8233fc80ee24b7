"""The expressions and statements from which a network is built.

A `Form` is a sum of functions of single variables, and a `Call` is an operation on forms.
`Relation` and `Bounded` state things about them. A `Domain` is a set of integers, written as sorted
closed intervals, or *runs*.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from truedraw.model.definitions import Operation
from truedraw.program.network import Domain

INT_INFINITY = 2**61  # stands for a missing bound, and no value comes near it


@dataclass(eq=False, slots=True)
class Form:
    """constant + Σ linear[v]·v + Σ tables[v][value of v], where a value not in a table gives 0."""

    linear: dict[int, int] = field(default_factory=dict)
    constant: int = 0
    tables: dict[int, dict[int, int]] = field(default_factory=dict)

    def variables(self) -> Iterator[int]:
        yield from self.linear
        yield from self.tables

    @property
    def length(self) -> int:
        return len(self.linear) + len(self.tables)

    def add(self, other: "Form", factor: int = 1) -> "Form":
        """Add factor·other in place, and return this form."""
        self.constant += factor * other.constant
        for variable, a in other.linear.items():
            add_to(self.linear, variable, factor * a)
        for variable, table in other.tables.items():
            self.add_table(variable, table, factor)
        return self

    def add_table(self, variable: int, table: Mapping[int, int], factor: int = 1) -> None:
        if factor == 1 and table and variable not in self.tables:
            self.tables[variable] = dict(table)
            return
        entries = self.tables.setdefault(variable, {})
        for value, a in table.items():
            add_to(entries, value, factor * a)
        if not entries:
            del self.tables[variable]

    def times(self, factor: int) -> "Form":
        return Form().add(self, factor)


@dataclass(frozen=True, eq=False)
class Call:
    """An operation on forms, or on other calls."""

    operation: Operation
    arguments: Sequence["Form | Call"]
    parameters: Sequence[int] = ()

    def variables(self) -> Iterator[int]:
        for argument in self.arguments:
            yield from argument.variables()


@dataclass(frozen=True, eq=False)
class Relation:
    """target = call."""

    target: Form
    call: Call


@dataclass(frozen=True, eq=False)
class Bounded:
    """low ≤ form ≤ high."""

    form: Form
    low: int
    high: int


def add_to(terms: dict[int, int], key: int, amount: int) -> None:
    """Add to one coefficient, and drop it if that makes it 0."""
    if total := terms.get(key, 0) + amount:
        terms[key] = total
    else:
        terms.pop(key, None)


def scaled(call: Call, factor: int, constant: int = 0) -> Call:
    """factor·call + constant."""
    return Call(Operation.SUM, [call], parameters=[constant, factor])


def in_interval(expression: Form | Call, low: int, high: int) -> Call:
    """1 if low ≤ expression ≤ high, and otherwise 0."""
    return Call(Operation.MEMBER, [expression], parameters=[low, high])


def domain_of(values: Iterable[int]) -> Domain:
    runs: list[tuple[int, int]] = []
    for value in sorted(values):
        if runs and value <= runs[-1][1] + 1:
            runs[-1] = runs[-1][0], value
        else:
            runs.append((value, value))
    return tuple(runs)


def intersection(first: Domain, second: Domain) -> Domain:
    runs = []
    i = j = 0
    while i < len(first) and j < len(second):
        low, high = max(first[i][0], second[j][0]), min(first[i][1], second[j][1])
        if low <= high:
            runs.append((low, high))
        if first[i][1] < second[j][1]:
            i += 1
        else:
            j += 1
    return tuple(runs)


def preimage(domain: Domain, factor: int, constant: int) -> Domain:
    """The values v for which factor·v + constant is in the domain."""
    runs = [(low - constant, high - constant) for low, high in domain]
    if factor < 0:
        runs = [(-high, -low) for low, high in reversed(runs)]
    size = abs(factor)
    merged: list[tuple[int, int]] = []
    for start, end in runs:
        low = (start + size - 1) // size  # rounded up
        high = end // size
        if merged and low <= min(high, merged[-1][1] + 1):
            merged[-1] = merged[-1][0], high
        elif low <= high:
            merged.append((low, high))
    return tuple(merged)
