"""Look for a part of the feasible set that every chain has missed.

Chains that agree may all sit in one well. A variable that has never changed hints at another, so a
*scout* is started with that variable changed. If the scout finds its way back, the value is merely
rare. If not, it is a stray, and the chains must agree with it too.
"""

from collections.abc import Callable, Iterator

import numpy as np

from truedraw._limits import Limits
from truedraw.engine.chain.agreement import Constants
from truedraw.engine.chain.solver import point_beyond
from truedraw.engine.chain.space import AnyWalker, Space
from truedraw.engine.chain.starts import anneal
from truedraw.model import Floats, Ints
from truedraw.program.inequalities import entry_rows

_SHARE = 0.15  # of the work so far may go to scouts
_LEAST_WORK = 3e7
_FEWEST_SCOUTS = 4
_RECORDS = 16  # within which a scout must come back
_NODES = 50


def stray_scout(
    space: Space,
    constants: Constants,
    annealing_work: float,
    next_record: Callable[[AnyWalker], Ints],
    rng: np.random.Generator,
    limits: Limits,
) -> AnyWalker | None:
    """`next_record` walks a scout on, and gives its record in a row, or no row if it is lost."""
    for scout in _scouts(space, constants, annealing_work, rng, limits):
        records = (record for _ in range(_RECORDS) for record in next_record(scout))
        if not any(map(constants.fit, records)):
            return scout
    return None


def _scouts(
    space: Space, constants: Constants, work: float, rng: np.random.Generator, limits: Limits
) -> Iterator[AnyWalker]:
    variables, values = constants.variables, constants.values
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
    A, units = space.landscape.program.A, space.landscape.units
    return np.bincount(A.indices, np.abs(A.data) / units[entry_rows(A)], A.shape[1]).astype(float)
