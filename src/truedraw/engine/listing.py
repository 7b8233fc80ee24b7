"""List a target's points one by one, where its hidden variables cannot be summed out."""

import numpy as np

from truedraw._limits import Limits
from truedraw.model import Floats
from truedraw.program.target import Target

_BATCH = 64
_MOST_SOLVES = 2**18


class Listing:
    """Halves the boxes in which HiGHS finds an extension, until they are points."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._rows = target.program.compiled()
        upper = target.program.upper[:, None].copy()
        self._waiting = [(np.zeros_like(upper), upper)]
        self._found: list[Floats] = []
        self.solves = 0

    @property
    def is_full(self) -> bool:
        return self.solves >= _MOST_SOLVES

    @property
    def log_weights(self) -> Floats:
        return np.concatenate(self._found)

    def go_on(self, solves: float, limits: Limits) -> bool:
        """Until about that many solves in all. True once every point is listed."""
        while self._waiting and self.solves < solves and not self.is_full:
            self._visit(*self._waiting.pop(), limits)
        return not self._waiting

    def _visit(self, lower: Floats, upper: Floats, limits: Limits) -> None:
        target = self._target
        assert target.extension
        alive = self._rows.propagate(lower, upper).astype(bool)
        lower = lower[:, alive]
        upper = upper[:, alive]
        self.solves += lower.shape[1]
        hidden = target.extension.heaviest(lower, upper, limits)
        single = (lower == upper).all(axis=0)
        feasible = hidden > -np.inf
        self._found.append((target.c @ lower + hidden)[single & feasible])
        wide = np.flatnonzero(feasible & ~single)
        for start in range(0, len(wide), _BATCH):
            boxes = wide[start : start + _BATCH]
            self._waiting.append(_halves(lower[:, boxes], upper[:, boxes]))


def _halves(lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
    """Each box cut across its longest side: all the lower halves, then all the upper."""
    each = np.arange(lower.shape[1])
    longest = (upper - lower).argmax(axis=0)
    middle = (lower[longest, each] + upper[longest, each]) // 2
    lower = np.tile(lower, 2)
    upper = np.tile(upper, 2)
    upper[longest, each] = middle
    lower[longest, each + len(each)] = middle + 1
    return lower, upper
