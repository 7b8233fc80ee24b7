"""Choose the *height* of the penalties: how much total violation chains are tuned to visit.

A tight model mixes only by way of points with many broken rows, and in a loose one those are a
waste. Which holds is found by trial, and only for chains that are slow to agree. A trial tunes
the penalties, and then measures how fast *records*, the points saved along a chain, decorrelate.
"""

from collections.abc import Callable

import numpy as np

from truedraw.engine.chain.penalties import Penalties
from truedraw.engine.chain.walker import Stretch, WalkRequest

_MIN_HEIGHT, _MAX_HEIGHT = 4, 128
_TUNING_ROUNDS = 4
_RECORDS = 8  # of each chain, in a trial
_MIN_SPEEDUP = 1.15  # for a new height to win, so that chance seldom changes it
_MAX_DECORRELATION = 0.9  # 1 − the correlation of successive records; more cannot be measured

# Walks every chain under these penalties.
Walk = Callable[[Penalties, WalkRequest], list[Stretch]]


def best_height(penalties: Penalties, walk: Walk, work: float) -> Penalties:
    """The fastest of these penalties and those half and twice as high. `work` is for each chain."""
    heights = [
        h for h in (penalties.height // 2, 2 * penalties.height) if _MIN_HEIGHT <= h <= _MAX_HEIGHT
    ]
    work /= 1 + len(heights)
    speed, best = _trial(penalties, walk, work)
    speed *= _MIN_SPEEDUP
    for height in heights:
        other_speed, other = _trial(penalties.resized(height), walk, work)
        if other_speed > speed:
            speed = other_speed
            best = other
    return best


def _trial(penalties: Penalties, walk: Walk, work: float) -> tuple[float, Penalties]:
    """The rate at which correlations decay for a unit of work, and the penalties once tuned.

    Half of `work` goes to tuning, and about half to records.
    """
    for _ in range(_TUNING_ROUNDS):
        tuning = Stretch.joined(walk(penalties, WalkRequest.unrecorded(work / 2 / _TUNING_ROUNDS)))
        penalties = penalties.flattened(tuning.histogram)
    feasible_steps_per_work = tuning.histogram[0] / tuning.work
    spacing = 1 + int(feasible_steps_per_work * work / 2 / _RECORDS)
    stretches = walk(penalties, WalkRequest(spacing=spacing, count=_RECORDS, budget=work))
    all_chains = Stretch.joined(stretches)
    jumps = np.concatenate([np.diff(stretch.points, axis=0) for stretch in stretches])
    if not jumps.any():
        return 0, penalties
    # The mean squared difference of independent records is twice the variance.
    variance = all_chains.points.var(axis=0)
    varies = variance > 0
    mean_square_jump = np.square(jumps, dtype=float).mean(axis=0)
    decorrelation = (mean_square_jump[varies] / variance[varies]).mean() / 2
    decay_rate = -np.log1p(-min(decorrelation, _MAX_DECORRELATION))
    return float(decay_rate * len(jumps) / all_chains.work), penalties
