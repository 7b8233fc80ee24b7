"""Optima and feasibility with integer variables, in exact arithmetic.

HiGHS's MIP solver suggests points. Each is checked exactly, and our own branch and bound proves
that none is better.

A *hint* is HiGHS's answer. It is `finished` if HiGHS claims an optimum or infeasibility, and
`well_scaled` if no number comes near HiGHS's tolerances. A cost of {} asks only for feasibility.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from truedraw._errors import PrecisionError
from truedraw._limits import Limits
from truedraw.backends.branching import BranchAndBound, TooWide
from truedraw.backends.linear import ExactBound, System, Terms
from truedraw.backends.lp import Lp
from truedraw.backends.reading import Reading, read_form
from truedraw.backends.simplex import Unbounded, Vertex
from truedraw.backends.suggestion import UNLIMITED_NODES, suggest
from truedraw.model import Floats, Model

__all__ = ["Mip", "Unbounded", "is_feasible", "optimum"]

_FIRST_NODES = 100  # these cost about as much as starting HiGHS's MIP solver
# Work is counted here in coefficients: a node costs as many as the LP has, plus the overhead.
_NODE_OVERHEAD = 1000
_QUICK_PROOF_WORK = 5 * 10**6  # a second or two
_MAX_WORK = 2 * 10**8  # about a minute


def optimum(
    lp: Lp,
    cost: Terms,
    lower: Sequence[ExactBound],
    upper: Sequence[ExactBound],
    limits: Limits,
) -> Vertex | None:
    """An exactly feasible point of least cost in the box, or None if there is no point.

    Our search has no cutting planes, so HiGHS closes gaps that it never would. HiGHS's claim that
    nothing is better is therefore trusted when a proof is not quick and the system is well scaled.
    Raises Unbounded, or PrecisionError if the question stays open.
    """
    search = BranchAndBound(lp, cost, lower, upper, limits)
    node_work = _NODE_OVERHEAD + lp.rows.A.nnz
    try:
        if search.run(_FIRST_NODES):
            return search.best
        hint = suggest(lp, cost, lower, upper, UNLIMITED_NODES, limits)
        # HiGHS's claim stands only if its point is exactly feasible, or if neither of us has a
        # point, and if our search then finds no better one.
        confirmed = search.best is None if hint.point is None else search.offer(hint.point)
        incumbent = search.best
        if search.run(_QUICK_PROOF_WORK // node_work):
            return search.best
        if hint.too_wide:
            raise TooWide
        is_trusted = hint.finished and hint.well_scaled and confirmed and search.best is incumbent
        if is_trusted or search.run(_MAX_WORK // node_work):
            return search.best
    except Unbounded:
        # With rational numbers, an unbounded relaxation is unbounded if it has one integer point.
        if optimum(lp, {}, lower, upper, limits) is None:
            return None
        raise
    except TooWide:
        pass  # an integer is too large to branch on, which the error below covers
    raise PrecisionError(
        "a search over integer variables could not be finished in exact arithmetic: rescale very "
        "large or very small coefficients, and bound integer variables to ranges under 10^8"
    )


def is_feasible(system: System, nodes: int, limits: Limits) -> bool | None:
    """Whether there is a feasible point; None if about so many nodes do not settle that.

    HiGHS's claim that there is none is trusted as in `optimum`.
    """
    lp = Lp(system)
    search = BranchAndBound(lp, {}, system.lower, system.upper, limits)
    try:
        if not search.run(min(nodes, _FIRST_NODES)):
            hint = suggest(lp, {}, system.lower, system.upper, nodes, limits)
            if hint.point is not None and search.offer(hint.point):
                return True
            if not hint.finished:
                return None
            is_settled = search.run(
                min(nodes, _QUICK_PROOF_WORK // (_NODE_OVERHEAD + lp.rows.A.nnz))
            )
            if not is_settled and (hint.point is not None or not hint.well_scaled):
                return None
    except TooWide:
        return None
    return search.best is not None


class Mip:
    """A mixed-integer program with fixed rows, which is minimised exactly for many costs."""

    def __init__(self, problem: Model | System, limits: Limits) -> None:
        self._system = (
            problem if isinstance(problem, System) else Reading(problem, limits).system(limits)
        )
        self._limits = limits

    def minimise(self, cost: Floats, fixed: Mapping[int, int] | None = None) -> Floats | None:
        """The floats nearest to an optimal point with the `fixed` values; None if there is none."""
        integer_cost, _ = read_form(cost)  # a positive multiple of the cost
        if (best := self.vertex(integer_cost, fixed)) is None:
            return None
        return best.floats()

    def improve(self, cost: Floats, nodes: int) -> tuple[Floats | None, bool]:
        """The best point that about so many nodes find, and whether they show that none is better.

        The point is exactly feasible. HiGHS's claim of optimality is trusted as in `optimum`.
        """
        system = self._system
        terms, _ = read_form(cost)
        lp = Lp(system)
        search = BranchAndBound(lp, terms, system.lower, system.upper, self._limits)
        hint = suggest(lp, terms, system.lower, system.upper, nodes, self._limits)
        is_confirmed = hint.point is None or search.offer(hint.point)
        is_best = hint.finished and hint.well_scaled and is_confirmed
        if not is_best and search.best is None:
            with suppress(TooWide):
                is_best = search.run(nodes)
        return (search.best.floats() if search.best else None), is_best

    def vertex(self, cost: Terms, fixed: Mapping[int, int] | None = None) -> Vertex | None:
        """As `minimise`, with exact numbers. No answer depends on earlier calls."""
        lower, upper = list(self._system.lower), list(self._system.upper)
        for j, value in (fixed or {}).items():
            lower[j] = max(lower[j], value)
            upper[j] = min(upper[j], value)
        return optimum(Lp(self._system), cost, lower, upper, self._limits)

    def feasible(self, node_limit: int) -> bool | None:
        """Whether there is a feasible point; None if `node_limit` nodes do not settle that."""
        return is_feasible(self._system, node_limit, self._limits)
