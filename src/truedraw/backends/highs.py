"""Load a model into HiGHS, and get safe LP bounds from one that is kept warm between solves."""

import os
from typing import Any

import highspy
import numpy as np

from truedraw._errors import ModelError
from truedraw.backends.duality import Bound, Rows
from truedraw.model import Bools, Floats

Status = highspy.HighsModelStatus

# A solve that takes more simplex iterations than these is given up, for a looser bound.
_BASE_ITERATIONS = 10_000
_ITERATIONS_PER_ROW_OR_COLUMN = 20

# A forked child has none of HiGHS's worker threads, and would wait for them for ever. So they are
# stopped first, and each process starts new ones at its next solve.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=lambda: highspy.Highs.resetGlobalScheduler(True))


def load(rows: Rows, lower: Floats, upper: Floats, integer: Bools, **options: Any) -> Any:
    """A silent HiGHS instance with these rows, bounds and integer variables, and no cost yet."""
    highs: Any = highspy.Highs()  # type: ignore[no-untyped-call]
    # By default HiGHS drops tiny coefficients and refuses huge ones.
    defaults = {"output_flag": False, "small_matrix_value": 1e-12, "large_matrix_value": np.inf}
    for name, value in (defaults | options).items():
        highs.setOptionValue(name, value)
    A = rows.A
    m, n = rows.A.shape
    status = highs.passModel(
        # The sizes, format, sense and objective offset; the costs and bounds; the matrix and types.
        *(n, m, A.nnz, int(highspy.MatrixFormat.kRowwise), int(highspy.ObjSense.kMinimize), 0.0),
        *(np.zeros(n), lower, upper, rows.lower, rows.upper),
        *(A.indptr, A.indices, A.data, integer.astype(np.int32)),
    )
    if status == highspy.HighsStatus.kError:
        raise ModelError("HiGHS cannot load the model: rescale numbers of 1e20 or more")
    return highs


class HighsRelaxation:
    """A `Relaxation` that takes its multipliers from HiGHS.

    `Rows` turns them into a bound by weak duality, which holds even if they are wrong. HiGHS
    minimises −cost, so its duals and rays are negated.
    """

    def __init__(self, rows: Rows) -> None:
        self.solves = 0
        self._rows = rows
        self.reset()

    def reset(self) -> None:
        # A new solver: clearing the old one would keep its scaling and its random state.
        self._highs: Any = None

    def maximise(self, cost: Floats, lower: Floats, upper: Floats) -> Bound:
        """An upper bound on cost·x over the rows and the box; −inf if they have no point."""
        rows = self._rows
        self.solves += 1
        if rows.contradictory or (lower > upper).any():
            return Bound(-np.inf)
        if rows.A.nnz == 0:
            corner = np.where(cost > 0, upper, lower).astype(np.float64)
            return Bound(rows.box_bound(cost, lower, upper), corner)
        # If the warm start proves nothing, try once more with a new solver.
        for _ in ("warm", "cold"):
            self._update(cost, lower, upper)
            self._highs.run()
            status = self._highs.getModelStatus()
            if status == Status.kOptimal:
                solution = self._highs.getSolution()
                value = rows.bound(cost, -np.array(solution.row_dual), lower, upper)
                if value < np.inf:
                    return Bound(value, np.array(solution.col_value))
            elif status == Status.kInfeasible:
                _, found, ray = self._highs.getDualRay()
                if found and rows.refutes(-ray, lower, upper):
                    return Bound(-np.inf)
            self.reset()
        return Bound(rows.box_bound(cost, lower, upper))

    def _update(self, cost: Floats, lower: Floats, upper: Floats) -> None:
        """Pass on only what changed, which keeps the factorisation."""
        if self._highs is None:
            # What HiGHS holds at present.
            self._cost, self._lower, self._upper = np.zeros((3, len(cost)))
            size = sum(self._rows.A.shape)
            self._highs = load(
                self._rows,
                self._lower,
                self._upper,
                integer=np.zeros(len(cost), dtype=bool),
                presolve="off",
                solver="simplex",
                simplex_iteration_limit=_BASE_ITERATIONS + _ITERATIONS_PER_ROW_OR_COLUMN * size,
            )
        changed = (cost != self._cost).nonzero()[0]
        if len(changed):
            self._cost[:] = cost
            self._highs.changeColsCost(len(changed), changed, -self._cost[changed])
        changed = ((lower != self._lower) | (upper != self._upper)).nonzero()[0]
        if len(changed):
            self._lower[:], self._upper[:] = lower, upper
            self._highs.changeColsBounds(len(changed), changed, lower[changed], upper[changed])
