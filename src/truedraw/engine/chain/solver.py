"""Feasible points from the MIP solver HiGHS, for where simulated annealing finds none.

It gives any point, one in a halfspace, or the *heaviest*: those of the largest log weight. Each
call has a limit on branch-and-bound nodes, and adds its estimated work to `space.spent`. Points are
in the chains' coordinates.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from truedraw._errors import InfeasibleError
from truedraw._limits import Limits
from truedraw.backends.linear import Constraint, System
from truedraw.backends.mip import Mip
from truedraw.backends.reading import read_form
from truedraw.engine.chain.agreement import VisitedRegion
from truedraw.engine.chain.space import Space
from truedraw.model import Floats, Ints
from truedraw.model.numbers import exact

_ROOT_WORK = 5e3  # of the root node, for each entry of the matrix
_WEAK_ROWS_HANDICAP = 20  # times the work, where rows encode constraints on which HiGHS is slow
_NODES_PER_ROOT = 100  # further nodes that cost as much as the root
_SET_UP_ENTRIES = 1000  # starting the solver costs as much as so many entries
_MAX_HEAVY_POINTS = 3
_HEAVY_NODE_LIMIT = 20
_FORM_LEVELS = 64  # to which a direction is rounded, so that its row is whole and well scaled


@dataclass(frozen=True, eq=False)
class Halfspace:
    """The points y, in the chains' coordinates, with form·y ≥ minimum."""

    form: Floats
    minimum: float

    def added_to(self, system: System, space: Space) -> System:
        """The system with this halfspace added as a row in the target's variables."""
        inverse = space.coordinates.inverse
        # Substitute y = inverse(x), and negate both sides, since a Constraint is an upper bound.
        terms, scale = read_form(-np.asarray(self.form @ inverse.matrix))
        row = Constraint(terms, scale * exact(float(self.form @ inverse.offset) - self.minimum))
        return replace(system, rows=[*system.rows, row])


def solver_work(space: Space, node_limit: int) -> float:
    """About the most work that a call of HiGHS with this node limit takes."""
    target = space.target
    entries = target.extension.entries if target.extension else target.program.A.nnz
    handicap = _WEAK_ROWS_HANDICAP if space.has_weak_rows else 1
    return handicap * _ROOT_WORK * (_SET_UP_ENTRIES + entries) * (1 + node_limit / _NODES_PER_ROOT)


def any_point(
    space: Space, node_limit: int, rng: np.random.Generator, limits: Limits
) -> Ints | None:
    """A feasible point, or None if so many nodes find none. InfeasibleError on a proof."""
    return _solve(space, space.target.system(limits), node_limit, rng, limits)


def point_in(
    space: Space, halfspace: Halfspace, node_limit: int, rng: np.random.Generator, limits: Limits
) -> Ints | None:
    """As `any_point`, within the halfspace."""
    return _solve(
        space, halfspace.added_to(space.target.system(limits), space), node_limit, rng, limits
    )


def heaviest_points(space: Space, visited: VisitedRegion, limits: Limits) -> Iterator[Ints]:
    """Points heavier than any visited: the solver's best, and then its best away from those.

    Proving that none is heavier is out of reach for many models that chains mix well on. Where the
    solver does not get that far, its best point is the last.
    """
    target = space.target
    log_weight = np.r_[target.c, target.extension.weight if target.extension else []]
    if not log_weight.any():
        return
    system = target.system(limits)
    for _ in range(_MAX_HEAVY_POINTS):
        found, is_best = Mip(system, limits).improve(-log_weight, _HEAVY_NODE_LIMIT)  # minimises
        space.spent += solver_work(space, _HEAVY_NODE_LIMIT)
        if found is None:
            return
        point = space.point_at(found)
        if space.log_weights(point[None], limits)[0] <= visited.max_log_weight:
            return
        yield point
        if not is_best:
            return
        system = _away_from(point, visited, space).added_to(system, space)


def _away_from(point: Ints, visited: VisitedRegion, space: Space) -> Halfspace:
    """The points that are nearer to the chains' mean than to this one."""
    toward_mean = (visited.mean - point) * visited.precision
    # Only variables that are linear in the target's can go into a row.
    toward_mean *= np.diff(space.coordinates.inverse.matrix.indptr) > 0
    form = np.rint(toward_mean * _FORM_LEVELS / (np.abs(toward_mean).max() or 1))
    return Halfspace(form, float(np.ceil(form @ (visited.mean + point) / 2)))


def _solve(
    space: Space, system: System, node_limit: int, rng: np.random.Generator, limits: Limits
) -> Ints | None:
    """As `any_point`, on this system. Its variables are shuffled, so that the points vary."""
    order = rng.permutation(system.size)
    found, is_conclusive = Mip(system.reordered(order), limits).improve(
        np.zeros(len(order)), node_limit
    )
    space.spent += solver_work(space, 0 if is_conclusive else node_limit)
    if found is not None:
        return space.point_at(found[np.argsort(order)])
    if is_conclusive:
        raise InfeasibleError
    return None
