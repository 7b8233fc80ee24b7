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


def next_in_turn(refiners: Sequence[R], lag: Callable[[R], float] = lambda _: 1.0) -> R | None:
    """The one that will have had the least work after its step, for what it deserves.

    `lag` is a further handicap, from how it has done. None if no refiner has a step left.
    """

    def turn(refiner: R) -> float:
        handicap = min(max(refiner.handicap * lag(refiner), _LEAST_HANDICAP), _MOST_HANDICAP)
        return (refiner.spent + refiner.next_work) * handicap

    return min((r for r in refiners if r.next_work < math.inf), key=turn, default=None)


def room_for(refiner: Refiner, refiners: Sequence[Refiner], limits: Limits) -> Limits:
    """The limits of its next step. The others give way, largest first, if they hold much."""
    others = sorted((r for r in refiners if r is not refiner), key=lambda r: -r.nbytes)
    for other in others:
        if sum(r.nbytes for r in others) > _IDLE_SHARE * limits.memory:
            other.release()
    return limits.less(sum(r.nbytes for r in others))
