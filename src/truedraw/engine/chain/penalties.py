"""The penalty for each total violation, tuned so that a chain spends about as long at each.

This is multicanonical sampling (Berg and Neuhaus, 1992). A chain then passes freely between the
feasible points, where it is recorded, and violations large enough to get round any obstacle. A
*histogram* counts steps at each total violation from 0 to the table's *height*, and its last entry
counts those beyond.
"""

from dataclasses import dataclass

import numpy as np

from truedraw.model import Floats, Ints

FEASIBLE_SHARE = 0.2  # of a chain's steps; the other levels of violation share the rest
_UNSEEN_SHARE = 0.1  # a level that was never seen counts as having had this much of its share
_EXTRA_TAIL_SLOPE = 1.0  # past the table, so that a chain always comes back
_STEEPENING = 0.25  # of the tail's slope, added when a chain stays past the table
_FAIR_UPPER_SHARE = 0.15  # of the steps, in the upper half of the table


@dataclass(frozen=True, eq=False)
class Penalties:
    """The log weight that a point loses for its total violation v.

    That is `table[v]`, which is 0 at v = 0. Past the table, each further unit costs `tail_slope`.
    """

    table: Floats
    tail_slope: float

    @staticmethod
    def walled(table: Floats) -> "Penalties":
        """These penalties, with a tail that is steeper than the table is on average."""
        return Penalties(table, _EXTRA_TAIL_SLOPE + float(table[-1]) / (len(table) - 1))

    @staticmethod
    def linear(slope: float, height: int) -> "Penalties":
        return Penalties(slope * np.arange(height + 1.0), slope)

    @property
    def height(self) -> int:
        return len(self.table) - 1

    @property
    def are_waived(self) -> bool:
        """Whether rows are broken so seldom that tuning has made it free."""
        return not self.table.any()

    def flattened(self, histogram: Ints) -> "Penalties":
        """New penalties: higher at the levels where chains stayed too long, and lower elsewhere."""
        if 2 * histogram[-1] > histogram.sum():  # mostly past the table, where nothing is learnt
            steeper = _STEEPENING * self.tail_slope * np.arange(self.height + 1)
            return self.walled(self.table + steeper)
        wanted = np.r_[FEASIBLE_SHARE, np.full(self.height, (1 - FEASIBLE_SHARE) / self.height)]
        # The multicanonical update: add the log of each level's share over its wanted share.
        table = self.table + np.log(histogram[:-1] / histogram.sum() / wanted + _UNSEEN_SHARE)
        # A level that few points have must not become a trap, so no violation earns a reward.
        return self.walled(np.maximum.accumulate(table) - table[0])

    def resized(self, height: int) -> "Penalties":
        """The table cut to this height, or extended at the mean slope of its upper half."""
        half = self.height // 2
        slope = (self.table[-1] - self.table[half]) / (self.height - half)
        further = self.table[-1] + slope * np.arange(1, height - self.height + 1)
        return self.walled(np.r_[self.table, further][: height + 1])


def is_flat(histogram: Ints) -> bool:
    """Whether the feasible points, and the upper half of the table, each had a fair share."""
    shares = histogram / histogram.sum()
    upper_half = shares[len(shares) // 2 : -1].sum()
    return bool(shares[0] > FEASIBLE_SHARE / 2 and upper_half > _FAIR_UPPER_SHARE)
