"""The number of a target's points, and their total weight."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TypeVar

import numpy as np

from truedraw._errors import InfeasibleError, LimitError
from truedraw._limits import Limits
from truedraw.engine.envelopes import geometric
from truedraw.engine.envelopes.diagram import sums
from truedraw.engine.envelopes.diagram.build import Join, Leaf
from truedraw.engine.planner import Planner
from truedraw.model import Floats
from truedraw.program.target import Target

T = TypeVar("T")

ANY_EDGES = 2**30
_QUICK_EDGES, _QUICK_NODES = 2**16, 2000
_EDGES_A_BOX = 2**10  # about as much work as asking HiGHS about one box
_MOST_BOXES = 2**18


def count(planner: Planner, limits: Limits, most_edges: int = ANY_EDGES) -> int:
    """Exact, or LimitError."""
    target = planner.target
    if target.extension:
        return sum(map(len, _listed(target, limits, most_edges // _EDGES_A_BOX)))
    if not target.program.A.nnz:
        return math.prod(int(top) + 1 for top in target.program.upper)
    return _fold(planner, sums.count, most_edges, limits)


def log_partition(planner: Planner, limits: Limits, most_edges: int = ANY_EDGES) -> float:
    """Exact, or LimitError."""
    target, upper = planner.target, planner.target.program.upper
    if target.extension:
        weights = np.concatenate(list(_listed(target, limits, most_edges // _EDGES_A_BOX)))
        if not len(weights):
            raise InfeasibleError
        return float(np.logaddexp.reduce(weights))
    if not target.program.A.nnz:
        return float(geometric.log_mass(target.c, 0 * upper, upper).sum())
    rates = planner.compiler.in_digits(target.c)
    return _fold(planner, lambda nodes: sums.log_sum(nodes, rates, limits), most_edges, limits)


def _fold(
    planner: Planner, total: Callable[[Iterator[Leaf | Join]], T], most_edges: int, limits: Limits
) -> T:
    """Before large tables are built, HiGHS may show that there is nothing to sum."""
    if most_edges > _QUICK_EDGES:
        with suppress(LimitError):
            return planner.compiler.fold(total, _QUICK_EDGES, limits)
        planner.check_feasible(_QUICK_NODES, limits)
    return planner.compiler.fold(total, most_edges, limits)


def _listed(target: Target, limits: Limits, most: int) -> Iterator[Floats]:
    """The log weight of every point, by halving the boxes in which HiGHS finds an extension."""
    assert target.extension
    program, asked, most = target.program, 0, min(most, _MOST_BOXES)
    stack = [(np.zeros((program.size, 1)), program.upper[:, None].copy())]
    while stack:
        lower, upper = stack.pop()
        alive = program.inequalities.propagate(lower, upper, rounds=20)
        alive &= (program.inequalities.most_slack(lower, upper) >= 0).all(axis=0)
        lower, upper = lower[:, alive], upper[:, alive]
        if (asked := asked + lower.shape[1]) > most:
            raise LimitError(
                f"the variables outside `over` cannot be summed out, and listing the points one "
                f"by one takes over {most} solves"
            )
        hidden = target.extension.heaviest(lower, upper, limits)
        single, feasible = (lower == upper).all(axis=0), hidden > -np.inf
        yield (target.c @ lower + hidden)[single & feasible]
        wide = np.flatnonzero(feasible & ~single)
        for start in range(0, len(wide), 64):
            boxes = wide[start : start + 64]
            low, high = np.tile(lower[:, boxes], 2), np.tile(upper[:, boxes], 2)
            j, each = (upper - lower)[:, boxes].argmax(axis=0), np.arange(len(boxes))
            middle = (lower[j, boxes] + upper[j, boxes]) // 2
            high[j, each], low[j, each + len(boxes)] = middle, middle + 1
            stack.append((low, high))
