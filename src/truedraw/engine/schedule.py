"""Share work and memory among refiners, so that none starves."""

import math
from collections.abc import Callable, Sequence
from typing import TypeVar

from truedraw._limits import Limits
from truedraw.engine.refiners.protocol import Refiner

R = TypeVar("R", bound=Refiner)

# However poor its prospects look, a refiner gets at least 1/256 of the work of any other.
_LEAST_HANDICAP = 0.25
_MOST_HANDICAP = 64.0
_IDLE_SHARE = 0.25  # of the memory, that unfinished work may hold while it waits


def turn(refiner: Refiner, lag: float = 1.0) -> float:
    """Its work after its next step, times its handicap. `lag` is a further one, from its past."""
    handicap = min(max(refiner.handicap * lag, _LEAST_HANDICAP), _MOST_HANDICAP)
    return (refiner.spent + refiner.next_work) * handicap


def next_in_turn(refiners: Sequence[R], lag: Callable[[R], float] = lambda _: 1.0) -> R | None:
    """The one with the earliest turn; None if no refiner has a step left."""
    able = (refiner for refiner in refiners if refiner.next_work < math.inf)
    return min(able, key=lambda refiner: turn(refiner, lag(refiner)), default=None)


def room_for(refiner: Refiner, refiners: Sequence[Refiner], limits: Limits) -> Limits:
    """The limits of its next step. The others give way, largest first, if they hold much."""
    sizes = {other: other.nbytes for other in refiners if other is not refiner}
    for other in sorted(sizes, key=sizes.__getitem__, reverse=True):
        if sum(sizes.values()) <= _IDLE_SHARE * limits.memory:
            break
        other.release()
        sizes[other] = other.nbytes
    return limits.less(sum(sizes.values()))
