"""The master LP of column generation: the means that mixtures of some solutions can have."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.sparse import csc_array, csr_array, eye_array, vstack

from truedraw._errors import LimitError
from truedraw._limits import Limits
from truedraw.backends.duality import Rows
from truedraw.backends.exploring import Explorer
from truedraw.backends.highs import Status, load
from truedraw.backends.lp import TOLERANCE
from truedraw.backends.running import run_lp
from truedraw.model import Floats, Ints

_ITERATION, _BASIS_ENTRY = 2e4, 1.0  # work, in about nanoseconds


class Mixtures:
    """Its first columns are the means, each tied by a row. One more row makes the shares add to 1.

    `spent` counts its work.
    """

    def __init__(self, size: int) -> None:
        self._size = size
        ties = csr_array(vstack([-eye_array(size), csr_array((1, size))]))
        sides = np.append(np.zeros(size), 1)
        free = np.full(size, np.inf)
        self._highs: Any = load(
            Rows(ties, sides, sides),
            -free,
            free,
            np.zeros(size, dtype=bool),
            primal_feasibility_tolerance=TOLERANCE,
            dual_feasibility_tolerance=TOLERANCE,
        )
        self._solutions: list[int] = []  # their columns
        self._cost: Mapping[int, float] = {}
        self.spent = 0.0

    @classmethod
    def relaxed(cls, explorer: Explorer, measures: "csr_array[np.float64]") -> "Mixtures":
        """In place of solutions, any point x of the LP relaxation, with the means measures·x."""
        mixtures = cls(measures.shape[0])
        highs = mixtures._highs
        highs.changeRowBounds(measures.shape[0], -np.inf, np.inf)
        first = mixtures._add_columns(csc_array(measures), explorer.lower, explorer.upper)
        rows = explorer.rows
        A = rows.A
        highs.addRows(
            A.shape[0], rows.lower, rows.upper, A.nnz, A.indptr, A.indices + first, A.data
        )
        return mixtures

    def add(self, values: Floats) -> None:
        """Solutions, by a row of values each."""
        count = len(values)
        columns = csc_array(np.c_[values, np.ones(count)].T)
        first = self._add_columns(columns, np.zeros(count), np.full(count, np.inf))
        self._solutions += range(first, first + count)

    def floor(self, means: Ints) -> int:
        """A new column that is at most each of these means."""
        return self._limit(means, 0, np.inf)

    def ceiling(self, means: Ints) -> int:
        return self._limit(means, -np.inf, 0)

    def hold(self, column: int, lower: float, upper: float) -> None:
        self._highs.changeColBounds(column, lower, upper)

    def minimise(self, cost: Mapping[int, float], limits: Limits) -> float:
        for column in {*self._cost, *cost}:
            self._highs.changeColCost(column, cost.get(column, 0))
        self._cost = cost
        status = run_lp(self._highs, self._size**2, limits)
        if status != Status.kOptimal:
            raise LimitError(f"HiGHS ended an LP with the status {status.name}")
        info = self._highs.getInfo()
        self.spent += (1 + info.simplex_iteration_count) * (
            _ITERATION + _BASIS_ENTRY * self._size**2
        )
        return float(info.objective_function_value)

    def shares(self) -> Floats:
        """Of the solutions, at the last minimum."""
        values: Floats = np.array(self._highs.getSolution().col_value)[self._solutions]
        return values.clip(min=0)

    def prices(self) -> tuple[Floats, float]:
        """A further solution lowers the last minimum only if prices·values passes the number."""
        duals = np.array(self._highs.getSolution().row_dual)
        return duals[: self._size], -float(duals[self._size])

    def _add_columns(self, columns: Any, lower: Floats, upper: Floats) -> int:
        first: int = self._highs.getNumCol()
        count = columns.shape[1]
        entries = columns.nnz, columns.indptr, columns.indices, columns.data
        self._highs.addCols(count, np.zeros(count), lower, upper, *entries)
        return first

    def _limit(self, means: Ints, low: float, high: float) -> int:
        column = self._add_columns(csc_array((self._size, 1)), np.zeros(1), np.ones(1))
        count = len(means)
        indices = np.c_[means, np.full(count, column)].ravel()
        sides = np.full(count, float(low)), np.full(count, float(high))
        entries = 2 * count, 2 * np.arange(count), indices, np.tile([1.0, -1.0], count)
        self._highs.addRows(count, *sides, *entries)
        return column
