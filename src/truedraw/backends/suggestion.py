"""What HiGHS's MIP solver makes of a system. It works to a tolerance, so this is only a hint."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from truedraw._limits import Limits
from truedraw.backends.highs import Status, load
from truedraw.backends.linear import ExactBound, System, Terms, float_ends
from truedraw.backends.lp import TOLERANCE, Lp, float_cost, scaled_rows
from truedraw.backends.running import run_mip

UNLIMITED_NODES = 2**31 - 1
_MAX_UNSHIFTED = 1000  # larger values are measured from the LP's point, or HiGHS loses points
MAX_BRANCHING_RANGE = 1e8  # branching on wider integers, HiGHS loses points or never returns
# Limits on a well scaled system, in which the smallest step stays far above TOLERANCE.
_MAX_COEFFICIENT_RATIO = 1e6  # within a row
_MIN_COST_GAP = 1e-8  # between two sizes of cost, as a share of the largest


@dataclass(frozen=True)
class Suggestion:
    """`finished` says that HiGHS claims an optimum, or with no `point`, that there is none."""

    point: list[int] | None = None
    finished: bool = False
    well_scaled: bool = False  # whether no number comes near HiGHS's tolerances
    too_wide: bool = False  # whether an integer has too many values for branching to end


def suggest(
    lp: Lp,
    cost: Terms,
    lower: Sequence[ExactBound],
    upper: Sequence[ExactBound],
    nodes: int,
    limits: Limits,
) -> Suggestion:
    """HiGHS's best point in the box within so many nodes, and how far its claims can be trusted."""
    low, high = float_ends(lower), float_ends(upper)
    if lp.suggest(cost, low, high, limits) != Status.kOptimal:
        return Suggestion()
    lp_point, _ = lp.solution()
    if (np.minimum(np.abs(lp_point), high - low)[lp.system.integer] > MAX_BRANCHING_RANGE).any():
        return Suggestion(too_wide=True)
    origin = [round(value) if abs(value) > _MAX_UNSHIFTED else 0 for value in lp_point.tolist()]
    system = replace(lp.system, lower=lower, upper=upper).shifted(origin)
    well_scaled = _is_well_scaled(system, cost)
    if not well_scaled and np.isinf(high - low)[system.integer].any():
        return Suggestion()  # on these HiGHS can run for ever, past its own time limit

    highs = load(
        scaled_rows(system),
        float_ends(system.lower),
        float_ends(system.upper),
        system.integer,
        mip_rel_gap=0.0,
        mip_abs_gap=0.0,
        mip_max_nodes=min(nodes, UNLIMITED_NODES),
        mip_heuristic_run_feasibility_jump=False,  # 10 ms a call, most of a small solve
        mip_feasibility_tolerance=TOLERANCE,
        primal_feasibility_tolerance=TOLERANCE,
        dual_feasibility_tolerance=TOLERANCE,
    )
    if nodes < UNLIMITED_NODES:  # strong branching would cost far more than so few nodes
        highs.setOptionValue("mip_pscost_minreliable", 0)
    highs.changeColsCost(system.size, np.arange(system.size), float_cost(cost, system.size))
    status = run_mip(highs, limits)
    point = None
    if highs.getSolution().value_valid and status in (Status.kOptimal, Status.kSolutionLimit):
        values = highs.getSolution().col_value
        point = [round(value) + start for value, start in zip(values, origin, strict=True)]
    finished = status in (Status.kOptimal, Status.kInfeasible)
    return Suggestion(point, finished, well_scaled)


def _is_well_scaled(system: System, cost: Terms) -> bool:
    """Whether no row's coefficients differ hugely in size, and no two costs nearly tie."""
    rows = system.floats
    starts = rows.A.indptr[:-1][np.diff(rows.A.indptr) > 0]
    sizes = np.abs(rows.A.data)
    spread = np.maximum.reduceat(sizes, starts) / np.minimum.reduceat(sizes, starts)
    costs = np.unique(np.abs(np.append(float_cost(cost, system.size), 0.0)))
    return bool(
        (spread <= _MAX_COEFFICIENT_RATIO).all()
        and (np.diff(costs) >= _MIN_COST_GAP * costs[-1]).all()
    )
