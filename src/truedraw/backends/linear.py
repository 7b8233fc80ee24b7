"""Linear rows and systems in exact arithmetic, and their nearest floats for a solver.

Coefficients are integers of any size, and bounds are rational. A row that was read from inexact
floats has a tolerance, its `noise`.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from truedraw.model import Bools, Floats, Ints

Number = int | Fraction  # an int where possible, which is many times faster
ExactBound = Number | float  # the only floats are ±inf
Terms = dict[int, int]  # coefficients by variable, none of them 0

_FLOAT_BITS = 20  # the size to which long integers are scaled for a solver
_MAX_FLOAT = 10**300


def ratio(numerator: Number, denominator: Number) -> Number:
    """The exact quotient, as an int if it is whole."""
    whole, rest = divmod(numerator, denominator)
    return Fraction(numerator, denominator) if rest else whole


def as_float(number: ExactBound, divisor: int = 1) -> float:
    """The float nearest to number / divisor, or ±inf if there is none."""
    if isinstance(number, float):
        return number
    if abs(number.numerator) > _MAX_FLOAT * divisor * number.denominator:
        return math.inf if number > 0 else -math.inf
    return float(number / divisor)


def float_divisor(terms: Terms) -> int:
    """A power of two that brings the coefficients to a size that solvers like."""
    largest = max(map(abs, terms.values()), default=0)
    return 1 << max(0, largest.bit_length() - _FLOAT_BITS)


def whole_terms(coefficients: Mapping[int, Number]) -> tuple[Terms, int]:
    """The coefficients times their common denominator, and that denominator."""
    scale = math.lcm(*(a.denominator for a in coefficients.values()))
    terms = {j: a.numerator * (scale // a.denominator) for j, a in coefficients.items() if a}
    return terms, scale


@dataclass(frozen=True, slots=True)
class Constraint:
    """Σ terms ≤ bound, or = bound. With inexact numbers, it may miss the bound by `noise`."""

    terms: Terms
    bound: Number
    equal: bool = False
    noise: Number = 0
    name: str = ""

    @property
    def high(self) -> Number:
        """The most that the sum may be."""
        return self.bound + self.noise

    @property
    def low(self) -> ExactBound:
        """The least that the sum may be."""
        return self.bound - self.noise if self.equal else -math.inf

    def holds(self, point: Mapping[int, int] | Sequence[int]) -> bool:
        return self.low <= sum(a * point[j] for j, a in self.terms.items()) <= self.high

    def sides(self) -> list["Constraint"]:
        """The same points, by inequalities alone."""
        if not self.equal:
            return [self]
        opposite = {j: -a for j, a in self.terms.items()}
        return [
            Constraint(self.terms, self.bound, equal=False, noise=self.noise, name=self.name),
            Constraint(opposite, -self.bound, equal=False, noise=self.noise, name=self.name),
        ]

    def cancel(self, variable: int, other: "Constraint") -> "Constraint":
        """A positive multiple of this row, plus the multiple of `other` that removes `variable`.

        `other` must be an equality, or have the opposite sign there.
        """
        coefficient, other_coefficient = self.terms[variable], other.terms[variable]
        common = math.gcd(coefficient, other_coefficient)
        own_factor = abs(other_coefficient) // common
        other_factor = -coefficient // common if other_coefficient > 0 else coefficient // common
        terms = {j: own_factor * a for j, a in self.terms.items()}
        for j, a in other.terms.items():
            terms[j] = terms.get(j, 0) + other_factor * a
        divisor = math.gcd(*terms.values()) or 1
        terms = {j: a // divisor for j, a in terms.items() if a}
        bound = ratio(own_factor * self.bound + other_factor * other.bound, divisor)
        noise = ratio(own_factor * self.noise + abs(other_factor) * other.noise, divisor)
        return Constraint(terms, bound, self.equal, noise, self.name)

    def renumbered(self, position: Mapping[int, int] | Sequence[int]) -> "Constraint":
        """The row with each variable j renamed to position[j]."""
        terms = {position[j]: a for j, a in self.terms.items()}
        return Constraint(terms, self.bound, self.equal, self.noise, self.name)

    def shifted(self, origin: Sequence[int]) -> "Constraint":
        """The row in the variables x − origin."""
        moved = sum(a * origin[j] for j, a in self.terms.items())
        return Constraint(self.terms, self.bound - moved, self.equal, self.noise, self.name)


@dataclass(frozen=True, eq=False)
class FloatRows:
    """The nearest floats to some rows, each row divided by a power of two."""

    A: "csr_array[np.float64]"
    low: Floats
    high: Floats


def float_rows(rows: Iterable[Constraint], size: int) -> FloatRows:
    return divided_rows(((r.terms, r.low, r.high, float_divisor(r.terms)) for r in rows), size)


def divided_rows(rows: Iterable[tuple[Terms, ExactBound, ExactBound, int]], size: int) -> FloatRows:
    """Float rows from tuples of a row's terms, its lower and upper ends, and its divisor."""
    data: list[float] = []
    columns: list[int] = []
    starts = [0]
    low = []
    high = []
    for terms, least, most, divisor in rows:
        data += [a / divisor for a in terms.values()]
        columns += terms
        starts.append(len(columns))
        low.append(as_float(least, divisor))
        high.append(as_float(most, divisor))
    entries = np.array(data, dtype=float), np.array(columns, dtype=int), np.array(starts)
    A = csr_array(entries, shape=(len(low), size))
    A.sort_indices()
    return FloatRows(A, np.array(low, dtype=float), np.array(high, dtype=float))


def float_ends(ends: Sequence[ExactBound]) -> Floats:
    """Exact bounds as the nearest floats, with ±inf for those too large."""
    try:
        return np.array(ends, dtype=float)
    except OverflowError:
        return np.array([as_float(end) for end in ends], dtype=float)


@dataclass(frozen=True, eq=False)
class System:
    """Rows over lower ≤ x ≤ upper. An integer variable has whole or infinite bounds."""

    rows: Sequence[Constraint]
    lower: Sequence[ExactBound]
    upper: Sequence[ExactBound]
    integer: Bools

    @property
    def size(self) -> int:
        return len(self.lower)

    @cached_property
    def floats(self) -> FloatRows:
        return float_rows(self.rows, self.size)

    def reordered(self, order: Ints) -> "System":
        """The system in the variables x[order]."""
        position = np.argsort(order).tolist()
        return System(
            [row.renumbered(position) for row in self.rows],
            [self.lower[j] for j in order],
            [self.upper[j] for j in order],
            self.integer[order],
        )

    def shifted(self, origin: Sequence[int]) -> "System":
        """The system in the variables x − origin."""
        return replace(
            self,
            rows=[row.shifted(origin) for row in self.rows],
            lower=[end - start for end, start in zip(self.lower, origin, strict=True)],
            upper=[end - start for end, start in zip(self.upper, origin, strict=True)],
        )
