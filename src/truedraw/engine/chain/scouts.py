"""Look for a part of the feasible set that every chain has missed.

Chains that agree may all sit in one well. So *scouts* are started where another is likeliest: at
the box's corners, where the weight is greatest, and with a variable changed that never has been. If
a scout finds its way back, its start was merely rare. If not, it is a stray, and the chains must
agree with it too.
"""

from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np

from truedraw._limits import Limits
from truedraw.engine.chain.agreement import Habitat
from truedraw.engine.chain.solver import point_beyond
from truedraw.engine.chain.space import AnyWalker, Space
from truedraw.engine.chain.starts import anneal, heavy_point, quench
from truedraw.model import Floats, Ints
from truedraw.program.inequalities import entry_rows

_SHARE = 0.15  # of the work so far may go to scouts
_LEAST_WORK = 3e7
_FEWEST_SCOUTS = 4
_HEAVY_SCOUTS = 3
_RECORDS = 16  # within which a scout must come back
_NODES = 50


def stray_scout(
    space: Space,
    habitat: Habitat,
    annealing_work: float,
    next_record: Callable[[AnyWalker], Ints],
    rng: np.random.Generator,
    limits: Limits,
) -> AnyWalker | None:
    """`next_record` walks a scout on, and gives its record in a row, or no row if it is lost."""
    extremes = _from_extremes(space, annealing_work, rng, limits)
    for scout in chain(extremes, _from_constants(space, habitat, annealing_work, rng, limits)):
        records = (record for _ in range(_RECORDS) for record in next_record(scout))
        if not any(map(habitat.holds, records)):
            return scout
    return None


def _from_extremes(
    space: Space, work: float, rng: np.random.Generator, limits: Limits
) -> Iterator[AnyWalker]:
    landscape = space.landscape
    top = landscape.program.upper.astype(np.int64)
    starts = [0 * top, top]
    if landscape.c.any():
        starts += [heavy_point(landscape, rng, limits) for _ in range(_HEAVY_SCOUTS)]
    for start in starts:
        attempt = quench(landscape, start, work, rng, limits)
        space.spent += attempt.work
        if attempt.point is not None and (scout := space.walker(attempt.point, limits)):
            yield scout


def _from_constants(
    space: Space, habitat: Habitat, work: float, rng: np.random.Generator, limits: Limits
) -> Iterator[AnyWalker]:
    variables = habitat.constants
    values = habitat.mean[variables].astype(np.int64)
    upper = space.landscape.program.upper[variables]
    directions = np.where(rng.random(len(values)) < values / upper, -1, 1)
    stop = (1 + _SHARE) * space.spent + _LEAST_WORK
    order = np.lexsort((rng.random(len(values)), -_leverage(space)[variables]))
    unreached = np.zeros(space.landscape.program.size)  # the direction of each that was not
    least = 1
    for sent, k in enumerate(order.tolist()):
        if sent >= _FEWEST_SCOUTS and space.spent > stop:
            break
        held = int(variables[k]), int(values[k] + directions[k])
        attempt = anneal(space.landscape, work, rng, limits, held)
        space.spent += attempt.work
        if attempt.point is not None and (scout := space.walker(attempt.point, limits)):
            yield scout
        else:
            unreached[variables[k]] = directions[k]
            least += directions[k] * values[k]
    if unreached.any():
        point = point_beyond(space, unreached, least, _NODES, rng, limits)
        if point is not None and (scout := space.walker(point, limits)):
            yield scout


def _leverage(space: Space) -> Floats:
    """The breach that changing each variable can cause. A switch between wells has a large one."""
    A = space.landscape.program.A
    units = space.landscape.units
    return np.bincount(A.indices, np.abs(A.data) / units[entry_rows(A)], A.shape[1]).astype(float)
