"""List a target's points one by one, where its hidden variables cannot be summed out.

It is branch and prune on boxes of the sampled variables, held in arrays with a column for each box.
The target's `extension` says whether any point of a box extends to the hidden variables, and with
what weight.
"""

import numpy as np

from truedraw._limits import Limits
from truedraw.engine import costs
from truedraw.model import Floats
from truedraw.program.target import Target

_BATCH = 64  # boxes that are halved together
_MAX_BOXES = 2**18


class Listing:
    """Bisects boxes, depth first, and drops those with no extension, until only points are left."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._rows = target.program.compiled()
        upper = target.program.upper[:, None].copy()
        self._waiting = [(np.zeros_like(upper), upper)]
        self._log_weight_batches: list[Floats] = []
        self._spent = 0.0
        self.boxes = 0

    @property
    def is_full(self) -> bool:
        """Whether it has tested as many boxes as it may."""
        return self.boxes >= _MAX_BOXES

    @property
    def log_weights(self) -> Floats:
        return np.concatenate(self._log_weight_batches)

    def run(self, work: float, limits: Limits) -> bool:
        """Continue until about `work` is spent in all. True once every point is listed."""
        while self._waiting and self._spent < work and not self.is_full:
            before = costs.extension_work(self._target.extension)
            self._visit(*self._waiting.pop(), limits)
            self._spent += costs.NUMPY_STEP + costs.extension_work(self._target.extension) - before
        return not self._waiting

    def _visit(self, lower: Floats, upper: Floats, limits: Limits) -> None:
        """Record the feasible points among these boxes, and queue the halves of the wider ones."""
        target = self._target
        assert target.extension
        alive = self._rows.propagate(lower, upper).astype(bool)
        lower = lower[:, alive]
        upper = upper[:, alive]
        self.boxes += lower.shape[1]
        hidden_log_weight = target.extension.heaviest(lower, upper, limits)
        is_point = (lower == upper).all(axis=0)
        feasible = hidden_log_weight > -np.inf
        self._log_weight_batches.append((target.c @ lower + hidden_log_weight)[is_point & feasible])
        wide = np.flatnonzero(feasible & ~is_point)
        for start in range(0, len(wide), _BATCH):
            boxes = wide[start : start + _BATCH]
            self._waiting.append(_halves(lower[:, boxes], upper[:, boxes]))


def _halves(lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
    """Each box cut across its longest side: all the lower halves, then all the upper."""
    box = np.arange(lower.shape[1])
    longest = (upper - lower).argmax(axis=0)
    middle = (lower[longest, box] + upper[longest, box]) // 2
    lower = np.tile(lower, 2)
    upper = np.tile(upper, 2)
    upper[longest, box] = middle
    lower[longest, box + len(box)] = middle + 1
    return lower, upper
