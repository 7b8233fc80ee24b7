"""LP bounds from any PuLP solver.

GLPK and SCIP report no duals through PuLP, so every solver is handed the dual LP, whose variables
are the multipliers. `Rows` turns any multipliers into a bound by weak duality, which holds even if
the solver was wrong.
"""

import copy
import warnings
from typing import Any

import numpy as np
import pulp

from truedraw._errors import ModelError
from truedraw.backends.duality import Bound, Rows
from truedraw.model import Floats
from truedraw.model.pulp_io import add_variable, constraints, linear

# For each backend, PuLP's classes for it, and how to install it.
_SOLVERS = {
    "cbc": (("COIN_CMD", "PULP_CBC_CMD"), 'pip install "pulp[cbc]"'),
    "glpk": (("GLPK_CMD",), "apt install glpk-utils, or conda install glpk"),
    "scip": (("SCIP_PY", "SCIP_CMD"), "pip install pyscipopt"),
    "cplex": (("CPLEX_PY", "CPLEX_CMD"), "pip install cplex"),
}


def pulp_solver(backend: Any) -> Any:
    """A silent solver of our own, from a name or as a copy of the user's."""
    if isinstance(backend, pulp.LpSolver):
        solver = copy.copy(backend)
        solver.msg = False
        solver.options, solver.optionsDict = copy.copy(solver.options), dict(solver.optionsDict)
        if not solver.available():
            raise ModelError(
                f"the PuLP solver {solver.name} is not installed: install it, or use "
                "backend='highs'"
            )
        return solver
    if not isinstance(backend, str) or backend.lower() not in _SOLVERS:
        raise ModelError(
            f"unknown backend {backend!r}: use 'highs', {', '.join(map(repr, _SOLVERS))} "
            "or a PuLP solver object"
        )
    classes, install = _SOLVERS[backend.lower()]
    # PuLP's own choice goes first: an older PuLP cannot drive every CBC that may be on the path.
    default = type(pulp.LpSolverDefault).__name__
    for name in sorted(classes, key=lambda name: name != default):
        # PuLP 3 bundles a CBC, which it has deprecated and PuLP 4 has dropped.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            if hasattr(pulp, name) and (solver := getattr(pulp, name)(msg=False)).available():
                return solver
    raise ModelError(f"backend {backend!r} is not installed; to install it: {install}")


class PulpRelaxation:
    """A `Relaxation` that takes its multipliers from a PuLP solver."""

    def __init__(self, rows: Rows, solver: Any) -> None:
        self.solves = 0
        self._rows = rows
        self._solver = solver
        # One multiplier for each finite side: ≥ 0 on an upper side, ≤ 0 on a lower one.
        above, below = (np.flatnonzero(np.isfinite(side)) for side in (rows.upper, rows.lower))
        self._row_of_side = np.concatenate([above, below])
        self._sign = np.repeat([1.0, -1.0], [len(above), len(below)])
        self._sides = np.concatenate([rows.upper[above], -rows.lower[below]])
        self._columns = (rows.A[self._row_of_side].T * self._sign).tocsr()

    def reset(self) -> None:
        """Every solve is cold already."""

    def maximise(self, cost: Floats, lower: Floats, upper: Floats) -> Bound:
        """An upper bound on cost·x over the rows and the box; −inf if they have no point."""
        rows = self._rows
        self.solves += 1
        if rows.contradictory or (lower > upper).any():
            return Bound(-np.inf)
        # The best corner of the box may settle the matter, and so spare a call to the solver.
        box_bound = rows.box_bound(cost, lower, upper)
        corner = np.where(cost > 0, upper, lower).astype(np.float64)
        activity = rows.A @ corner
        violation = np.maximum(activity - rows.upper, 0) - np.maximum(rows.lower - activity, 0)
        if not violation.any():
            return Bound(box_bound, corner)
        if rows.refutes(violation, lower, upper):
            return Bound(-np.inf)
        if (lower == upper).all():
            return Bound(box_bound, corner)
        if cost.any():
            y, point, optimal = self._solve_dual(cost, lower, upper, max_y=None)
            if optimal:
                return Bound(min(box_bound, rows.bound(cost, y, lower, upper)), point)
        # An unbounded dual suggests infeasibility. With no cost and y capped, it yields the ray.
        ray, point, _ = self._solve_dual(np.zeros(len(cost)), lower, upper, max_y=1.0)
        return Bound(-np.inf) if rows.refutes(ray, lower, upper) else Bound(box_bound, point)

    def _solve_dual(
        self, cost: Floats, lower: Floats, upper: Floats, max_y: float | None
    ) -> tuple[Floats, Floats | None, bool]:
        """Minimise (b − A·lower)·y + (upper − lower)·s, where Aᵀy + s ≥ cost and y, s ≥ 0.

        Here Ax ≤ b has every finite side as an upper bound, and `max_y` limits y. Returns a
        multiplier for each row, the primal point if the solver gives it, and whether the solve was
        optimal.
        """
        scale = float(np.abs(cost).max()) or 1.0
        dual = pulp.LpProblem("dual", pulp.LpMinimize)
        free = np.flatnonzero(lower < upper)
        y = [add_variable(dual, f"y{i}", 0, max_y) for i in range(len(self._row_of_side))]
        s = [add_variable(dual, f"s{j}", 0, None) for j in free]
        dual_costs = np.concatenate([self._sides - lower @ self._columns, (upper - lower)[free]])
        dual += linear(y + s, dual_costs.tolist())
        starts = self._columns.indptr
        indices = self._columns.indices
        data = self._columns.data
        for j, slack in zip(free, s, strict=True):
            span = slice(starts[j], starts[j + 1])
            column = linear([*(y[i] for i in indices[span]), slack], [*data[span].tolist(), 1.0])
            dual += column >= float(cost[j] / scale)
        try:
            outcome = dual.solve(self._solver)
        except pulp.PulpSolverError as error:
            raise ModelError(
                f"the solver {self._solver.name} failed ({error}): try backend='highs'"
            ) from error
        values = self._sign * scale * np.array([v.varValue or 0.0 for v in y])
        multipliers = np.zeros(len(self._rows.lower))
        np.add.at(multipliers, self._row_of_side, values)
        # The duals of the dual, where the solver reports them, are x − lower.
        shifts = [row.pi for row in constraints(dual)]
        point = None
        if None not in shifts:
            point = lower.astype(np.float64)
            point[free] += shifts
        # PuLP returns a status, or an object that has one, by its version. 1 is for optimal.
        is_optimal = int(getattr(outcome, "status", outcome)) == 1
        return multipliers, point, is_optimal
