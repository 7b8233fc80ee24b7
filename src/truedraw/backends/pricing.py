"""The pricing step of column generation: find feasible points with a high value of prices·x.

HiGHS searches in floats, by LP diving or by a short branch and bound. An `Explorer` supplies the
model's rows and bounds, and its `checked` confirms each point in exact arithmetic.
"""

import numpy as np

from truedraw._limits import Limits
from truedraw.backends.exploring import SHORT_SEARCH_OPTIONS, Explorer
from truedraw.backends.highs import Status, load
from truedraw.backends.lp import TOLERANCE
from truedraw.backends.running import run_lp, run_mip
from truedraw.model import Floats

_INTEGRALITY_TOLERANCE = 1e-6  # a value nearer than this to an integer counts as whole
_MAX_SCALED_PRICE = 1e3  # large, so that HiGHS's tolerances are small beside it
# Work, in about nanoseconds.
_WORK_PER_LP, _WORK_PER_LP_COLUMN = 1.5e5, 300
_WORK_PER_MIP, _WORK_PER_MIP_ITERATION = 2e7, 1e5


class Pricer:
    """Searches one model under prices that keep changing. `spent` counts its work.

    HiGHS minimises, so it is given the negated prices.
    """

    def __init__(self, explorer: Explorer) -> None:
        self._explorer = explorer
        self._integers = np.flatnonzero(explorer.integer)
        no_integers = np.zeros_like(explorer.integer)
        self._lp = load(explorer.rows, explorer.lower, explorer.upper, no_integers, presolve="off")
        self._columns = np.arange(len(no_integers), dtype=np.int32)
        self.spent = 0.0

    def dive(self, prices: Floats, limits: Limits) -> Floats | None:
        """A feasible point by LP diving, which is quick but may find none.

        Each step rounds up the variable with the largest fractional part, or down if the LP then
        has no solution.
        """
        explorer = self._explorer
        size = len(self._columns)
        lower, upper = explorer.lower.copy(), explorer.upper.copy()
        self._lp.changeColsCost(size, self._columns, -prices / (np.abs(prices).max() or 1))
        self._lp.changeColsBounds(size, self._columns, lower, upper)
        point = self._solve_lp(limits)
        for _ in range(2 * len(self._integers) + 1):
            if point is None:
                break
            # The shift makes a value just below an integer count as whole too.
            fractions = (point[self._integers] + _INTEGRALITY_TOLERANCE) % 1
            if fractions.max() <= 2 * _INTEGRALITY_TOLERANCE:
                return explorer.checked(point, limits)
            j = self._integers[fractions.argmax()]
            floor = np.floor(point[j])
            self._lp.changeColBounds(j, floor + 1, upper[j])
            if (point := self._solve_lp(limits)) is not None:
                lower[j] = floor + 1
            else:
                upper[j] = floor
                self._lp.changeColBounds(j, lower[j], floor)
                point = self._solve_lp(limits)
        return None

    def search(self, prices: Floats, nodes: int, limits: Limits) -> tuple[Floats | None, float]:
        """The best point that so many nodes find, if any, and HiGHS's upper bound on prices·x."""
        explorer = self._explorer
        options = SHORT_SEARCH_OPTIONS | {"mip_max_nodes": nodes, "mip_rel_gap": 0.0}
        options["mip_feasibility_tolerance"] = TOLERANCE
        highs = load(explorer.rows, explorer.lower, explorer.upper, explorer.integer, **options)
        unit = (np.abs(prices).max() or 1) / _MAX_SCALED_PRICE
        highs.changeColsCost(len(prices), self._columns, -prices / unit)
        status = run_mip(highs, limits)
        info, solution = highs.getInfo(), highs.getSolution()
        self.spent += _WORK_PER_MIP + _WORK_PER_MIP_ITERATION * info.simplex_iteration_count
        point = None
        if solution.value_valid:
            point = explorer.checked(np.array(solution.col_value), limits)
        has_bound = status in (Status.kOptimal, Status.kSolutionLimit)
        return point, (-unit * info.mip_dual_bound if has_bound else np.inf)

    def _solve_lp(self, limits: Limits) -> Floats | None:
        """The LP's optimum under its present bounds, or None if HiGHS finds none."""
        self.spent += _WORK_PER_LP + _WORK_PER_LP_COLUMN * len(self._columns)
        if run_lp(self._lp, self._explorer.rows.A.nnz, limits) != Status.kOptimal:
            return None
        return np.array(self._lp.getSolution().col_value)
