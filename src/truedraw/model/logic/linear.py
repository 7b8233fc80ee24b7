"""Linear expressions in a model's columns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

Span = tuple[float, float]  # a lower and an upper bound


@dataclass(frozen=True, eq=False)
class Linear:
    """constant + Σ terms[j]·x[j]. Whole numbers are Python ints, so that they stay exact.

    `span` is a range that the rows written so far hold the value to, where that says more than the
    variables' bounds do. A *literal* is an expression whose value is 0 or 1.
    """

    terms: Mapping[int, float]
    constant: float = 0
    span: Span | None = None

    @property
    def is_whole(self) -> bool:
        return all(isinstance(a, int) for a in (self.constant, *self.terms.values()))

    def __add__(self, other: "Linear | float") -> "Linear":
        if isinstance(other, Linear):
            return total([self, other])
        span = self.span and (self.span[0] + other, self.span[1] + other)
        return Linear(self.terms, self.constant + other, span)

    def __mul__(self, factor: float) -> "Linear":
        if not factor:
            return constant(0)
        ends = self.span and sorted(end * factor for end in self.span)
        terms = {j: a * factor for j, a in self.terms.items()}
        return Linear(terms, self.constant * factor, (ends[0], ends[1]) if ends else None)

    def __neg__(self) -> "Linear":
        return self * -1

    def __sub__(self, other: "Linear | float") -> "Linear":
        return self + -other

    def __rsub__(self, other: float) -> "Linear":
        return -self + other


def number(value: float) -> float:
    """A library's number as a Python int if it is whole, and otherwise as a float."""
    return int(value) if float(value).is_integer() else float(value)


def constant(value: float) -> Linear:
    return Linear({}, number(value))


def total(parts: Iterable[Linear]) -> Linear:
    return weighted((1, part) for part in parts)


def weighted(parts: Iterable[tuple[float, Linear]]) -> Linear:
    """Σ weight·expression over the pairs."""
    terms: dict[int, float] = {}
    offset: float = 0
    for weight, part in parts:
        offset += weight * part.constant
        for j, a in part.terms.items():
            terms[j] = terms.get(j, 0) + weight * a
    return Linear({j: a for j, a in terms.items() if a}, offset)


def count_of_exclusive(literals: Iterable[Linear]) -> Linear:
    """The sum of literals of which at most one is 1, which is a literal too."""
    count = total(literals)
    return Linear(count.terms, count.constant, (0, 1))


# The same two constants, as numbers and as literals.
ZERO = FALSE = constant(0)
ONE = TRUE = constant(1)
