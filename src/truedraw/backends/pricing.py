"""The pricing step of column generation: find feasible points with a high value of prices·x."""

import numpy as np

from truedraw._limits import Limits
from truedraw.backends.exploring import BRIEF, Explorer
from truedraw.backends.highs import Status, load
from truedraw.backends.lp import TOLERANCE
from truedraw.backends.running import run_lp, run_mip
from truedraw.model import Floats

_FRACTIONAL = 1e-6  # a value nearer than this to an integer counts as whole
_LARGEST_PRICE = 1e3  # prices are scaled to this, so that HiGHS's tolerances are small beside it
# Work, in about nanoseconds.
_LP_CALL, _LP_COLUMN = 1.5e5, 300
_MIP_CALL, _MIP_ITERATION = 2e7, 1e5


class Pricer:
    """Searches one model under prices that keep changing. `spent` counts its work."""

    def __init__(self, explorer: Explorer) -> None:
        self._explorer = explorer
        self._integers = np.flatnonzero(explorer.integer)
        relaxed = np.zeros_like(explorer.integer)
        self._lp = load(explorer.rows, explorer.lower, explorer.upper, relaxed, presolve="off")
        self._columns = np.arange(len(relaxed), dtype=np.int32)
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
            fractions = (point[self._integers] + _FRACTIONAL) % 1
            if fractions.max() <= 2 * _FRACTIONAL:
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
        options = BRIEF | {"mip_max_nodes": nodes, "mip_rel_gap": 0.0}
        options["mip_feasibility_tolerance"] = TOLERANCE
        highs = load(explorer.rows, explorer.lower, explorer.upper, explorer.integer, **options)
        unit = (np.abs(prices).max() or 1) / _LARGEST_PRICE
        highs.changeColsCost(len(prices), self._columns, -prices / unit)
        status = run_mip(highs, limits)
        info, solution = highs.getInfo(), highs.getSolution()
        self.spent += _MIP_CALL + _MIP_ITERATION * info.simplex_iteration_count
        point = None
        if solution.value_valid:
            point = explorer.checked(np.array(solution.col_value), limits)
        has_bound = status in (Status.kOptimal, Status.kSolutionLimit)
        return point, (-unit * info.mip_dual_bound if has_bound else np.inf)

    def _solve_lp(self, limits: Limits) -> Floats | None:
        self.spent += _LP_CALL + _LP_COLUMN * len(self._columns)
        if run_lp(self._lp, self._explorer.rows.A.nnz, limits) != Status.kOptimal:
            return None
        return np.array(self._lp.getSolution().col_value)
