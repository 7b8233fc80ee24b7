"""Solve a system's LP relaxation: HiGHS suggests a basis, and the exact simplex method decides.

An exact solve gives an optimal `Vertex`, or a `Farkas` proof of infeasibility. A *suggestion* is a
solve in floats alone. The *quantities* of a basis are the variables, and then the rows' activities.
"""

from collections.abc import Sequence
from typing import Any

import highspy
import numpy as np

from truedraw._limits import Limits
from truedraw.backends.duality import Rows
from truedraw.backends.highs import Status, load
from truedraw.backends.linear import ExactBound, Number, System, Terms, float_divisor, float_ends
from truedraw.backends.running import run_lp
from truedraw.backends.simplex import Farkas, Simplex, Vertex, first_finite_bound
from truedraw.model import Floats
from truedraw.model.propagation import fill_bounds

TOLERANCE = 1e-9  # HiGHS's. It decides nothing: a tight one only saves exact pivots
_MAX_BOUND = 1e19  # HiGHS takes a number past 10^20 for infinite, and then may refuse it
# The statuses after which HiGHS may have a Farkas ray. It says "unknown" when the ray fails its own
# test, which rounding on an unbounded variable can cause.
STATUSES_WITH_RAY = (Status.kInfeasible, Status.kUnknown)
_BASIC = highspy.HighsBasisStatus.kBasic.value
_AT_UPPER = highspy.HighsBasisStatus.kUpper.value


def float_cost(cost: Terms, size: int) -> Floats:
    """The cost as a dense vector, divided by `float_divisor(cost)`."""
    divisor = float_divisor(cost)
    dense = np.zeros(size)
    dense[list(cost)] = [a / divisor for a in cost.values()]
    return dense


def scaled_rows(system: System) -> Rows:
    """The system's rows in floats, scaled and with sides that HiGHS accepts."""
    floats = system.floats
    return Rows(floats.A, np.minimum(floats.low, _MAX_BOUND), np.maximum(floats.high, -_MAX_BOUND))


class Lp:
    """One warm-started LP, for one thread. Exact values never depend on earlier calls."""

    def __init__(self, system: System) -> None:
        self.system = system
        self.rows = scaled_rows(system)
        self.solves = 0
        self._row_lower = [row.low for row in system.rows]
        self._row_upper = [row.high for row in system.rows]
        self._cost: Terms = {}
        self._outer_box: tuple[Floats, Floats] | None = None
        self._lower, self._upper = np.zeros((2, system.size))
        self._highs = load(
            self.rows,
            self._lower,
            self._upper,
            integer=np.zeros(system.size, dtype=bool),
            presolve="off",
            solver="simplex",
            primal_feasibility_tolerance=TOLERANCE,
            dual_feasibility_tolerance=TOLERANCE,
        )

    def minimise(
        self, cost: Terms, lower: Sequence[ExactBound], upper: Sequence[ExactBound], limits: Limits
    ) -> Vertex | Farkas:
        """An exact optimum in the box, or a proof that it has no point. May raise Unbounded."""
        if any(low > high for low, high in zip(lower, upper, strict=True)):
            return Farkas(multipliers={})  # the box is empty, so the proof needs no row
        status = self.suggest(cost, float_ends(lower), float_ends(upper), limits)
        # From here on, the bounds are those of all quantities.
        lower, upper = [*lower, *self._row_lower], [*upper, *self._row_upper]
        simplex = Simplex(self.system.rows, lower, upper, self._nonbasic(lower, upper), limits)
        suspect = self._infeasible_quantity() if status in STATUSES_WITH_RAY else None
        return simplex.minimise(cost, suspect)

    def suggest(self, cost: Terms, lower: Floats, upper: Floats, limits: Limits) -> Any:
        """Solve in floats, and return HiGHS's status."""
        self.solves += 1
        if cost is not self._cost and cost != self._cost:
            self._cost = cost
            columns = np.arange(self.system.size)
            self._highs.changeColsCost(len(columns), columns, float_cost(cost, len(columns)))
        changed = np.flatnonzero((lower != self._lower) | (upper != self._upper))
        if len(changed):
            self._lower[:] = lower
            self._upper[:] = upper
            ends = np.minimum(lower[changed], _MAX_BOUND), np.maximum(upper[changed], -_MAX_BOUND)
            self._highs.changeColsBounds(len(changed), changed, *ends)
        return run_lp(self._highs, self.rows.A.nnz, limits)

    def refutes(self, cost: Terms, lower: Floats, upper: Floats, limits: Limits) -> bool:
        """Whether floats are enough to prove that the box has no point. Any cost will do."""
        if self.suggest(cost, lower, upper, limits) not in STATUSES_WITH_RAY:
            return False
        outer_lower, outer_upper = self.outer_box(limits)
        lower, upper = np.maximum(lower, outer_lower), np.minimum(upper, outer_upper)
        if not np.isfinite(upper - lower).all() or (ray := self.ray()) is None:
            return False
        return self.rows.refutes(ray, lower, upper)

    def outer_box(self, limits: Limits) -> tuple[Floats, Floats]:
        """Bounds on every feasible point, finite where single rows make them so."""
        if self._outer_box is None:
            system = self.system
            rows = self.system.floats
            ends = float_ends(system.lower), float_ends(system.upper)
            self._outer_box = fill_bounds(rows.A, rows.low, rows.high, *ends, limits)
        return self._outer_box

    def solution(self) -> tuple[Floats, Floats]:
        """The last suggestion's point, and its row multipliers.

        `rows.bound` bounds a maximum, so the multipliers are negated to suit the negated cost.
        """
        solution = self._highs.getSolution()
        return np.array(solution.col_value), -np.array(solution.row_dual)

    def ray(self) -> Floats | None:
        """HiGHS's Farkas ray for the last suggestion, signed for `rows.refutes`; None if none."""
        _, found, ray = self._highs.getDualRay()
        return -ray if found else None

    def _nonbasic(
        self, lower: Sequence[ExactBound], upper: Sequence[ExactBound]
    ) -> dict[int, Number]:
        """HiGHS's last basis as `Simplex` takes it: the value of each nonbasic quantity."""
        basis = self._highs.getBasis()
        if not basis.valid:
            return {}
        nonbasic = {}
        for quantity, status in enumerate(map(int, basis.col_status + basis.row_status)):
            if status == _AT_UPPER:
                nonbasic[quantity] = first_finite_bound(upper[quantity], lower[quantity])
            elif status != _BASIC:
                nonbasic[quantity] = first_finite_bound(lower[quantity], upper[quantity])
        return nonbasic

    def _infeasible_quantity(self) -> int | None:
        """The basic variable or row that HiGHS could not bring within its bounds, if it can tell.

        The ray is a row of the inverse basis, so it gives weight to just that one basic quantity.
        """
        if (ray := self.ray()) is None:
            return None
        status, basic = self._highs.getBasicVariables()
        if status != highspy.HighsStatus.kOk or not len(basic):
            return None
        # HiGHS writes row i as −1 − i, and `Simplex` as size + i.
        quantities = np.where(basic >= 0, basic, self.system.size - 1 - basic)
        weights = np.abs(np.concatenate([self.rows.combine(ray), ray]))
        return int(quantities[np.argmax(weights[quantities])])
