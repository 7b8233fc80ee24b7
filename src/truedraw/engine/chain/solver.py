"""Points from HiGHS, for where annealing finds none: any, the heaviest, or one in a halfspace."""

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
_WEAK_ROWS_HANDICAP = 20  # times the work, in a space that `has_weak_rows`
_NODES_PER_ROOT = 100  # further nodes that cost as much as the root
_SET_UP_ENTRIES = 1000  # starting the solver costs as much as so many entries
_HEAVY_POINTS = 3
_HEAVY_NODES = 20
_FORM_LEVELS = 64  # to which a direction is rounded, so that its row is whole and well scaled


@dataclass(frozen=True, eq=False)
class Halfspace:
    """The points y, in the chains' coordinates, with form·y ≥ least."""

    form: Floats
    least: float

    def cut(self, system: System, space: Space) -> System:
        """The system with this halfspace added as a row in the target's variables."""
        inverse = space.coordinates.inverse
        terms, scale = read_form(-np.asarray(self.form @ inverse.matrix))
        row = Constraint(terms, scale * exact(float(self.form @ inverse.offset) - self.least))
        return replace(system, rows=[*system.rows, row])


def solver_work(space: Space, nodes: int) -> float:
    """About the most that a question with so many nodes takes."""
    target = space.target
    entries = target.extension.entries if target.extension else target.program.A.nnz
    handicap = _WEAK_ROWS_HANDICAP if space.has_weak_rows else 1
    return handicap * _ROOT_WORK * (_SET_UP_ENTRIES + entries) * (1 + nodes / _NODES_PER_ROOT)


def any_point(space: Space, nodes: int, rng: np.random.Generator, limits: Limits) -> Ints | None:
    """A feasible point, or None if so many nodes find none. InfeasibleError on a proof."""
    return _solve(space, space.target.system(limits), nodes, rng, limits)


def point_in(
    space: Space, halfspace: Halfspace, nodes: int, rng: np.random.Generator, limits: Limits
) -> Ints | None:
    """As `any_point`, within the halfspace."""
    return _solve(space, halfspace.cut(space.target.system(limits), space), nodes, rng, limits)


def heaviest_points(space: Space, visited: VisitedRegion, limits: Limits) -> Iterator[Ints]:
    """Points heavier than any visited: the solver's best, and then its best away from those.

    Proving that none is heavier is out of reach for many models that chains mix well on. Where the
    solver does not get that far, its best point is the last.
    """
    target = space.target
    weight = np.r_[target.c, target.extension.weight if target.extension else []]
    if not weight.any():
        return
    system = target.system(limits)
    for _ in range(_HEAVY_POINTS):
        found, is_best = Mip(system, limits).improve(-weight, _HEAVY_NODES)
        space.spent += solver_work(space, _HEAVY_NODES)
        if found is None:
            return
        point = space.point_at(found)
        if space.log_weights(point[None], limits)[0] <= visited.heaviest:
            return
        yield point
        if not is_best:
            return
        system = _away_from(point, visited, space).cut(system, space)


def _away_from(point: Ints, visited: VisitedRegion, space: Space) -> Halfspace:
    """The points that are nearer to the chains' mean than to this one."""
    toward_mean = (visited.mean - point) * visited.precision
    # Only variables that are linear in the target's can go into a row.
    toward_mean *= np.diff(space.coordinates.inverse.matrix.indptr) > 0
    form = np.rint(toward_mean * _FORM_LEVELS / (np.abs(toward_mean).max() or 1))
    return Halfspace(form, float(np.ceil(form @ (visited.mean + point) / 2)))


def _solve(
    space: Space, system: System, nodes: int, rng: np.random.Generator, limits: Limits
) -> Ints | None:
    """The variables are shuffled, so that each call tends to give another point."""
    order = rng.permutation(system.size)
    found, is_settled = Mip(system.reordered(order), limits).improve(np.zeros(len(order)), nodes)
    space.spent += solver_work(space, 0 if is_settled else nodes)
    if found is not None:
        return space.point_at(found[np.argsort(order)])
    if is_settled:
        raise InfeasibleError
    return None
