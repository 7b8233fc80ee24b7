"""The master LP of column generation: the means that mixtures of some solutions can have.

A *mixture* is a probability distribution on the solutions found so far, and a solution's *share*
is its probability. The LP is solved in floats, by HiGHS.
"""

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

_WORK_PER_ITERATION, _WORK_PER_BASIS_ENTRY = 2e4, 1.0  # in about nanoseconds


class Mixtures:
    """An LP over the shares of some solutions, each of which has `size` values.

    The first `size` columns are the means of those values, and row k says that mean k is Σ
    share·value. One more row makes the shares add up to 1. `spent` counts the LP's work.
    """

    def __init__(self, size: int) -> None:
        self._size = size
        # The rows start as −mean = 0 and 0 = 1. Each solution's column adds its terms to them.
        mean_rows = csr_array(vstack([-eye_array(size), csr_array((1, size))]))
        sides = np.append(np.zeros(size), 1)
        free = np.full(size, np.inf)
        self._highs: Any = load(
            Rows(mean_rows, lower=sides, upper=sides),
            lower=-free,
            upper=free,
            integer=np.zeros(size, dtype=bool),
            primal_feasibility_tolerance=TOLERANCE,
            dual_feasibility_tolerance=TOLERANCE,
        )
        self._solution_columns: list[int] = []
        self._cost: Mapping[int, float] = {}
        self.spent = 0.0

    @classmethod
    def relaxed(cls, explorer: Explorer, measures: "csr_array[np.float64]") -> "Mixtures":
        """The LP that has any point x of the model's LP relaxation in place of a mixture.

        Its means are measures·x.
        """
        mixtures = cls(measures.shape[0])
        highs = mixtures._highs
        highs.changeRowBounds(measures.shape[0], -np.inf, np.inf)  # there are no shares to add up
        first = mixtures._add_columns(csc_array(measures), explorer.lower, explorer.upper)
        rows = explorer.rows
        A = rows.A
        highs.addRows(
            A.shape[0], rows.lower, rows.upper, A.nnz, A.indptr, A.indices + first, A.data
        )
        return mixtures

    def add(self, values: Floats) -> None:
        """Add solutions to mix, each as a row of `values`."""
        count = len(values)
        columns = csc_array(np.c_[values, np.ones(count)].T)
        first = self._add_columns(columns, lower=np.zeros(count), upper=np.full(count, np.inf))
        self._solution_columns += range(first, first + count)

    def floor(self, means: Ints) -> int:
        """Add a column that is at most each of these means, and return its index."""
        return self._add_bounding_column(means, low=0, high=np.inf)

    def ceiling(self, means: Ints) -> int:
        """Add a column that is at least each of these means, and return its index."""
        return self._add_bounding_column(means, low=-np.inf, high=0)

    def hold(self, column: int, lower: float, upper: float) -> None:
        """Set a column's bounds."""
        self._highs.changeColBounds(column, lower, upper)

    def minimise(self, cost: Mapping[int, float], limits: Limits) -> float:
        """The minimum of a cost, which is given by column."""
        for column in {*self._cost, *cost}:
            self._highs.changeColCost(column, cost.get(column, 0))
        self._cost = cost
        status = run_lp(self._highs, entries=self._size**2, limits=limits)
        if status != Status.kOptimal:
            raise LimitError(f"HiGHS ended an LP with the status {status.name}")
        info = self._highs.getInfo()
        self.spent += (1 + info.simplex_iteration_count) * (
            _WORK_PER_ITERATION + _WORK_PER_BASIS_ENTRY * self._size**2
        )
        return float(info.objective_function_value)

    def shares(self) -> Floats:
        """Each solution's share at the last minimum."""
        values: Floats = np.array(self._highs.getSolution().col_value)[self._solution_columns]
        return values.clip(min=0)

    def prices(self) -> tuple[Floats, float]:
        """The dual prices of the means at the last minimum, and a threshold.

        A further solution lowers that minimum only if prices·values exceeds the threshold.
        """
        duals = np.array(self._highs.getSolution().row_dual)
        return duals[: self._size], -float(duals[self._size])

    def _add_columns(self, columns: Any, lower: Floats, upper: Floats) -> int:
        """Add columns at no cost, and return the index of the first."""
        first: int = self._highs.getNumCol()
        count = columns.shape[1]
        entries = columns.nnz, columns.indptr, columns.indices, columns.data
        self._highs.addCols(count, np.zeros(count), lower, upper, *entries)
        return first

    def _add_bounding_column(self, means: Ints, low: float, high: float) -> int:
        """Add a column in [0, 1], with low ≤ mean − column ≤ high for each of these means."""
        column = self._add_columns(csc_array((self._size, 1)), lower=np.zeros(1), upper=np.ones(1))
        count = len(means)
        indices = np.c_[means, np.full(count, column)].ravel()
        sides = np.full(count, float(low)), np.full(count, float(high))
        entries = 2 * count, 2 * np.arange(count), indices, np.tile([1.0, -1.0], count)
        self._highs.addRows(count, *sides, *entries)
        return column
