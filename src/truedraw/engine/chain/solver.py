"""Feasible points from HiGHS, for where annealing finds none."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, vstack

from truedraw._errors import InfeasibleError
from truedraw._limits import Limits
from truedraw.backends.mip import Mip
from truedraw.engine.chain.space import Space
from truedraw.model import Floats, Ints, Model

_ROOT_WORK = 5e3  # for each entry of the matrix; a further node costs about a hundredth of that
_NODES_A_ROOT = 100


def solver_work(space: Space, nodes: int) -> float:
    """About the most that a question with so many nodes takes."""
    return _ROOT_WORK * (1000 + _as_model(space).A.nnz) * (1 + nodes / _NODES_A_ROOT)


def any_point(space: Space, nodes: int, rng: np.random.Generator, limits: Limits) -> Ints | None:
    """None if so many nodes find no point, and InfeasibleError if they show that there is none."""
    return _solve(space, _as_model(space), nodes, rng, limits)


def point_beyond(
    space: Space, form: Floats, least: float, nodes: int, rng: np.random.Generator, limits: Limits
) -> Ints | None:
    """A feasible point y with form·y ≥ least, if so many nodes find one."""
    model, inverse = _as_model(space), space.coordinates.inverse
    row = np.zeros(len(model.names))
    row[: space.target.program.size] = np.asarray(form @ inverse.matrix)
    narrowed = replace(
        model,
        A=vstack([model.A, csr_array(row[None])], format="csr"),
        row_lower=np.r_[model.row_lower, least - form @ inverse.offset],
        row_upper=np.r_[model.row_upper, np.inf],
        row_names=(*model.row_names, "beyond"),
    )
    try:
        return _solve(space, narrowed, nodes, rng, limits)
    except InfeasibleError:
        return None


def _solve(
    space: Space, model: Model, nodes: int, rng: np.random.Generator, limits: Limits
) -> Ints | None:
    """The variables are shuffled, so that each call tends to give another point."""
    order = rng.permutation(len(model.names))
    shuffled = Model.from_arrays(
        model.A[:, order],
        model.row_lower,
        model.row_upper,
        model.lower[order],
        model.upper[order],
        integrality=model.integer[order],
    )
    mip = Mip(shuffled, limits)
    feasible = mip.feasible(nodes)
    space.spent += solver_work(space, nodes if feasible is None else 0)
    if feasible is None:
        return None
    if not feasible or (found := mip.minimise(np.zeros(len(order)))) is None:
        raise InfeasibleError
    point = found[np.argsort(order)[: space.target.program.size]]
    return space.coordinates.from_originals(point[:, None])[:, 0].astype(np.int64)


def _as_model(space: Space) -> Model:
    if space.target.extension:
        return space.target.extension.model
    program = space.target.program
    return Model.from_arrays(program.A, program.row_lower, program.row_upper, 0, program.upper)
