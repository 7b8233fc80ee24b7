"""How far chains should stray from the feasible points.

A tight model mixes only by way of points with many broken rows, and in a loose one those are a
waste. Which holds is found by trial, and only for chains that are slow to agree.
"""

from collections.abc import Callable

import numpy as np

from truedraw.engine.chain.penalties import Penalties
from truedraw.engine.chain.walker import NEVER, Orders, Stretch

_LOWEST, _HIGHEST = 4, 128
_TUNING_ROUNDS = 4
_RECORDS = 8  # of each chain, in a trial
_CLEARLY = 1.15  # times as fast, so that chance seldom changes the height

# Walks every chain under these penalties.
Walk = Callable[[Penalties, Orders], list[Stretch]]
_MOST_FORGOTTEN = 0.9  # of a record by the next one; more cannot be measured


def best_height(penalties: Penalties, walk: Walk, work: float) -> Penalties:
    """The fastest of these penalties and those half and twice as high. `work` is for each chain."""
    heights = [h for h in (penalties.height // 2, 2 * penalties.height) if _LOWEST <= h <= _HIGHEST]
    work /= 1 + len(heights)
    speed, best = _trial(penalties, walk, work)
    speed *= _CLEARLY
    for height in heights:
        other_speed, other = _trial(penalties.resized(height), walk, work)
        if other_speed > speed:
            speed = other_speed
            best = other
    return best


def _trial(penalties: Penalties, walk: Walk, work: float) -> tuple[float, Penalties]:
    """How fast chains forget, by work, once these penalties are tuned; and the tuned penalties."""
    for _ in range(_TUNING_ROUNDS):
        tuning = Stretch.joined(walk(penalties, Orders(NEVER, 1, work / 2 / _TUNING_ROUNDS)))
        penalties = penalties.flattened(tuning.histogram)
    spacing = 1 + int(tuning.histogram[0] / tuning.work * work / 2 / _RECORDS)
    stretches = walk(penalties, Orders(spacing, _RECORDS, work))
    whole = Stretch.joined(stretches)
    moves = np.concatenate([np.diff(stretch.points, axis=0) for stretch in stretches])
    if not moves.any():
        return 0, penalties
    # Records that have forgotten each other differ by twice the variance, on average.
    variance = whole.points.var(axis=0)
    varies = variance > 0
    forgotten = (np.square(moves, dtype=float).mean(axis=0)[varies] / variance[varies]).mean() / 2
    return float(-np.log1p(-min(forgotten, _MOST_FORGOTTEN)) * len(moves) / whole.work), penalties
