"""Find good points of a model quickly, by HiGHS searches of bounded effort that prove nothing.

HiGHS's points hold only to its tolerances, until `Explorer.checked` confirms them in exact
arithmetic.
"""

from dataclasses import dataclass
from typing import Any

import highspy
import numpy as np
from scipy.sparse import csr_array, vstack

from truedraw._limits import Limits
from truedraw.backends.duality import Rows
from truedraw.backends.highs import Status, load
from truedraw.backends.linear import float_ends
from truedraw.backends.lp import Lp, scaled_rows
from truedraw.backends.reading import Reading
from truedraw.backends.running import run_lp, run_mip
from truedraw.backends.simplex import Farkas
from truedraw.model import Floats, Model

# HiGHS's options for many short searches. What is turned off here pays only in long ones.
SHORT_SEARCH_OPTIONS: dict[str, Any] = {
    "mip_allow_restart": False,
    "mip_detect_symmetry": False,
    "mip_heuristic_run_feasibility_jump": False,
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_root_reduced_cost": False,
    "mip_pscost_minreliable": 0,
}


@dataclass(frozen=True, eq=False)
class MaxMin:
    """A goal to maximise: the least of gains·x + constants, plus `mean_weight` × their mean."""

    gains: Floats
    constants: Floats
    mean_weight: float


@dataclass(frozen=True, eq=False)
class Outcome:
    """A search's best point, as yet unchecked, and the simplex iterations that it took.

    `is_finished` says that HiGHS claims nothing much better is in the box.
    """

    point: Floats | None
    is_finished: bool
    iterations: int


class Explorer:
    """Short searches over one model, and the exact check of what they find.

    `rows`, `lower` and `upper` are the floats nearest to the model as it is read exactly.
    """

    def __init__(self, model: Model, limits: Limits) -> None:
        self._system = Reading(model, limits).system(limits)
        self._lp = Lp(self._system)
        self.rows = scaled_rows(self._system)
        self.lower = float_ends(self._system.lower)
        self.upper = float_ends(self._system.upper)
        self.integer = model.integer

    def checked(self, point: Floats, limits: Limits) -> Floats | None:
        """An exactly feasible point with this one's integer variables, rounded; None if none is."""
        system = self._system
        whole = np.where(self.integer, np.rint(point), 0)
        if ((whole < self.lower) | (whole > self.upper))[self.integer].any():
            return None
        values = whole.astype(np.int64).tolist()
        if self.integer.all():
            return whole if all(row.holds(values) for row in system.rows) else None
        # Fix the integers, and let an exact LP with no cost find the continuous variables.
        lower, upper = list(system.lower), list(system.upper)
        for j in np.flatnonzero(self.integer).tolist():
            lower[j] = upper[j] = values[j]
        outcome = self._lp.minimise({}, lower, upper, limits)
        return None if isinstance(outcome, Farkas) else outcome.floats()

    def relaxed(self, goal: MaxMin, lower: Floats, upper: Floats, limits: Limits) -> Floats | None:
        """The optimum of the LP relaxation in the box, or None if HiGHS finds none."""
        highs = self._highs_for(goal, lower, upper, integer=np.zeros_like(self.integer))
        if run_lp(highs, self.rows.A.nnz, limits) != Status.kOptimal:
            return None
        return np.array(highs.getSolution().col_value[:-1])

    def improved(
        self, goal: MaxMin, start: Floats, box: tuple[Floats, Floats], nodes: int, limits: Limits
    ) -> Outcome:
        """Search the box for a better point than the feasible `start`, within so many nodes."""
        options = SHORT_SEARCH_OPTIONS | {"mip_max_nodes": nodes, "mip_rel_gap": 1e-3}
        highs = self._highs_for(goal, box[0], box[1], self.integer, **options)
        start_solution: Any = highspy.HighsSolution()
        start_solution.col_value = np.append(start, (goal.gains @ start + goal.constants).min())
        status = run_mip(highs, limits, start_solution)
        solution = highs.getSolution()
        point = np.array(solution.col_value[:-1]) if solution.value_valid else None
        return Outcome(
            point,
            is_finished=status == Status.kOptimal,
            iterations=highs.getInfo().simplex_iteration_count,
        )

    def _highs_for(
        self, goal: MaxMin, lower: Floats, upper: Floats, integer: Any, **options: Any
    ) -> Any:
        """A HiGHS model of the goal, in epigraph form.

        A last column t stands for the least of the goal's functions: t ≤ gains·x + constants.
        HiGHS minimises, so the objective is negated.
        """
        A = self.rows.A
        count = len(goal.constants)
        widened = csr_array((A.data, A.indices, A.indptr), shape=(A.shape[0], A.shape[1] + 1))
        rows = Rows(
            csr_array(vstack([widened, csr_array(np.c_[goal.gains, -np.ones(count)])])),
            np.append(self.rows.lower, -goal.constants),
            np.append(self.rows.upper, np.full(count, np.inf)),
        )
        highs = load(
            rows,
            lower=np.append(lower, -np.inf),
            upper=np.append(upper, np.inf),
            integer=np.append(integer, False),
            **options,
        )
        cost = -np.append(goal.mean_weight * goal.gains.mean(axis=0), 1)
        highs.changeColsCost(len(cost), np.arange(len(cost)), cost)
        highs.changeObjectiveOffset(-goal.mean_weight * goal.constants.mean())
        return highs
