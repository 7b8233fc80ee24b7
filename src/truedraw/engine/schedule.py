"""Share work and memory among refiners, so that none starves.

This is weighted fair queueing: the refiner with the least *virtual time* goes next. Its virtual
time is its work times its *handicap*, so twice the handicap earns half the work.
"""

import math
from collections.abc import Callable, Sequence
from typing import TypeVar

from truedraw._limits import Limits
from truedraw.engine.refiners.protocol import Refiner

R = TypeVar("R", bound=Refiner)

# However poor its prospects look, a refiner gets at least 1/256 of the work of any other.
_MIN_HANDICAP = 0.25
_MAX_HANDICAP = 64.0
_IDLE_SHARE = 0.25  # of the memory, that unfinished work may hold while it waits


def virtual_time(refiner: Refiner, lag: float = 1.0) -> float:
    """The refiner's place in the queue: its work after its next step, times its handicap.

    `lag` is a further factor on the handicap, for how its envelopes have done so far.
    """
    handicap = min(max(refiner.handicap * lag, _MIN_HANDICAP), _MAX_HANDICAP)
    return (refiner.spent + refiner.next_work) * handicap


def next_in_turn(refiners: Sequence[R], lag: Callable[[R], float] = lambda _: 1.0) -> R | None:
    """The refiner with the least virtual time; None if no refiner has a step left."""
    unfinished = (refiner for refiner in refiners if refiner.next_work < math.inf)
    return min(unfinished, key=lambda refiner: virtual_time(refiner, lag(refiner)), default=None)


def room_for(refiner: Refiner, refiners: Sequence[Refiner], limits: Limits) -> Limits:
    """The limits of the refiner's next step, less the memory that the others hold.

    If they hold more than _IDLE_SHARE, they are first asked to release it, largest first.
    """
    sizes = {other: other.nbytes for other in refiners if other is not refiner}
    for other in sorted(sizes, key=sizes.__getitem__, reverse=True):
        if sum(sizes.values()) <= _IDLE_SHARE * limits.memory:
            break
        other.release()
        sizes[other] = other.nbytes
    return limits.with_less_memory(sum(sizes.values()))
