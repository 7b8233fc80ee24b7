"""Notice chains that give the same point twice running.

A few points may be so hard to leave that a chain stays there from one sample to the next. That is
too rare to show in any correlation, but independent samples of a large set never repeat.
"""

import numpy as np

from truedraw.model import Ints

_MIN_EXCESS_REPEATS = 3  # repeats beyond twice those expected by chance, that raise an alarm
_MAX_ALARMS = 3  # each doubles the thinning; a chain that is stuck for good fails R-hat


class Repeats:
    """Counts repeated samples, and raises an *alarm* when they are more than chance explains."""

    def __init__(self) -> None:
        self._last: Ints | None = None
        self._excess = 0
        self._alarms = 0

    def are_too_many(self, points: Ints) -> bool:
        """Count each chain's next sample (a row). True is an alarm, and resets the count."""
        if self._last is not None:
            repeats = (points == self._last).all(axis=1).sum()
            # Matches with another chain's last sample show how often independent samples coincide.
            by_chance = (points == np.roll(self._last, 1, axis=0)).all(axis=1).sum()
            self._excess += int(repeats - 2 * by_chance)
        self._last = points.copy()
        if self._excess < _MIN_EXCESS_REPEATS or self._alarms == _MAX_ALARMS:
            return False
        self._alarms += 1
        self._excess = 0
        return True
