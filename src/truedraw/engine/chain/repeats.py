"""Notice chains that give the same point twice running.

A few points may be so hard to leave that a chain stays there from one sample to the next. That is
too rare to show in any correlation, but independent samples of a large set never repeat.
"""

import numpy as np

from truedraw.model import Ints

_FEWEST = 3  # repeats, on top of twice those by chance, that are too many
_MOST_ALARMS = 3  # each doubles the work, and a chain that is stuck for good fails to agree


class Repeats:
    def __init__(self) -> None:
        self._last: Ints | None = None
        self._excess = 0
        self._alarms = 0

    def are_too_many(self, points: Ints) -> bool:
        """Take the next sample of each chain. After True, the count starts again."""
        if self._last is not None:
            own = (points == self._last).all(axis=1).sum()
            by_chance = (points == np.roll(self._last, 1, axis=0)).all(axis=1).sum()
            self._excess += int(own - 2 * by_chance)
        self._last = points.copy()
        if self._excess < _FEWEST or self._alarms == _MOST_ALARMS:
            return False
        self._alarms += 1
        self._excess = 0
        return True
