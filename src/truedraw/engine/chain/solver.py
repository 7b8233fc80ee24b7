"""Feasible points from HiGHS, for where annealing finds none."""

from dataclasses import replace

import numpy as np

from truedraw._errors import InfeasibleError
from truedraw._limits import Limits
from truedraw.backends.linear import Linear, System
from truedraw.backends.mip import Mip
from truedraw.backends.reading import read_form
from truedraw.engine.chain.space import Space
from truedraw.model import Floats, Ints
from truedraw.model.numbers import exact

_ROOT_WORK = 5e3  # for each entry of the matrix; a further node costs about a hundredth of that
_NODES_A_ROOT = 100
_SET_UP_ENTRIES = 1000  # starting the solver costs as much as so many entries


def solver_work(space: Space, nodes: int) -> float:
    """About the most that a question with so many nodes takes."""
    target = space.target
    entries = target.extension.entries if target.extension else target.program.A.nnz
    return _ROOT_WORK * (_SET_UP_ENTRIES + entries) * (1 + nodes / _NODES_A_ROOT)


def any_point(space: Space, nodes: int, rng: np.random.Generator, limits: Limits) -> Ints | None:
    """None if so many nodes find no point, and InfeasibleError if they show that there is none."""
    return _solve(space, space.target.system(limits), nodes, rng, limits)


def point_beyond(
    space: Space, form: Floats, least: float, nodes: int, rng: np.random.Generator, limits: Limits
) -> Ints | None:
    """A feasible point y with form·y ≥ least, if so many nodes find one."""
    system = space.target.system(limits)
    inverse = space.coordinates.inverse
    terms, scale = read_form(-np.asarray(form @ inverse.matrix))
    beyond = Linear(terms, scale * exact(float(form @ inverse.offset) - least))
    narrowed = replace(system, rows=[*system.rows, beyond])
    try:
        return _solve(space, narrowed, nodes, rng, limits)
    except InfeasibleError:
        return None


def _solve(
    space: Space, system: System, nodes: int, rng: np.random.Generator, limits: Limits
) -> Ints | None:
    """The variables are shuffled, so that each call tends to give another point."""
    order = rng.permutation(system.size)
    mip = Mip(system.reordered(order), limits)
    feasible = mip.feasible(nodes)
    space.spent += solver_work(space, nodes if feasible is None else 0)
    if feasible is None:
        return None
    if not feasible or (found := mip.minimise(np.zeros(len(order)))) is None:
        raise InfeasibleError
    point = found[np.argsort(order)[: space.target.program.size]]
    return space.coordinates.from_originals(point[:, None])[:, 0].astype(np.int64)
