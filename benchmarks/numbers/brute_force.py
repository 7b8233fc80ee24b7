"""Small models in fractions, and their points by enumeration, with none of the library's code."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from math import ceil, floor

import numpy as np

import truedraw as td

Inequality = tuple[list[Fraction], Fraction]  # coefficients·x ≤ bound
Point = tuple[int, ...]


@dataclass
class ExactRow:
    coefficients: list[Fraction]
    low: Fraction | None
    high: Fraction | None


@dataclass
class Problem:
    """The first `integers` variables are integers, and the rest are continuous."""

    rows: list[ExactRow]
    lower: list[Fraction]
    upper: list[Fraction]
    integers: int
    cost: list[Fraction]
    bounds_as_rows: bool = False
    to_float: Callable[[Fraction], float] = float

    def model(self) -> td.Model:
        size = len(self.lower)
        rows = self.rows + (self._bound_rows(0) if self.bounds_as_rows else [])
        return td.Model.from_arrays(
            [self._floats(row.coefficients) for row in rows],
            self._floats([row.low for row in rows]),
            self._floats([row.high for row in rows]),
            None if self.bounds_as_rows else self.lower,
            None if self.bounds_as_rows else self.upper,
            objective=self._floats(self.cost),
            integrality=np.arange(size) < self.integers,
        )

    def least_costs(self) -> dict[Point, Fraction]:
        """Each integer point that extends to a feasible one, with the least cost of those."""
        n = self.integers
        # The last variable is a cap on the cost. Only it and the integers outlive the elimination.
        inequalities = [([*self.cost, Fraction(-1)], Fraction(0))]
        for row in self.rows + self._bound_rows(n):
            for sign, bound in ((1, row.high), (-1, row.low)):
                if bound is not None:
                    terms = [sign * a for a in row.coefficients]
                    inequalities.append(([*terms, Fraction(0)], sign * bound))
        for j in range(n, len(self.lower)):
            inequalities = _eliminate(inequalities, j)

        costs = {}
        ranges = [range(ceil(self.lower[j]), floor(self.upper[j]) + 1) for j in range(n)]
        for point in product(*ranges):
            caps = []
            for terms, bound in inequalities:
                excess = sum(terms[j] * point[j] for j in range(n) if terms[j]) - bound
                if terms[-1]:
                    caps.append(excess / -terms[-1])
                elif excess > 0:
                    break
            else:
                costs[point] = max(caps)
        return costs

    def _floats(self, numbers: list) -> list[float | None]:
        return [None if number is None else self.to_float(number) for number in numbers]

    def _bound_rows(self, first: int) -> list[ExactRow]:
        size = len(self.lower)
        return [
            ExactRow([Fraction(k == j) for k in range(size)], self.lower[j], self.upper[j])
            for j in range(first, size)
        ]


def _eliminate(inequalities: list[Inequality], j: int) -> list[Inequality]:
    """Fourier–Motzkin."""
    result = [(terms, bound) for terms, bound in inequalities if not terms[j]]
    for (above, high), (below, low) in product(inequalities, repeat=2):
        if above[j] > 0 > below[j]:
            terms = [a / above[j] - b / below[j] for a, b in zip(above, below, strict=True)]
            result.append((terms, high / above[j] - low / below[j]))
    return result
