"""Chains under `over`, where a point counts only if it extends to the hidden variables.

The hidden variables never move, since a point would then be weighted by its number of extensions.
Instead a proposal is a *leap*: some feasible steps (those that end with no row broken) of a chain
that ignores the hidden variables' rows. It is taken back unless its end extends. That chain is
reversible, and so is any fixed number of its feasible steps, so this is a Metropolis step for the
target (the surrogate transitions of Liu, 2001).
"""

import math
from dataclasses import dataclass, field

import numpy as np

from truedraw._limits import Limits
from truedraw.engine.chain.penalties import Penalties
from truedraw.engine.chain.protocol import Moves, PointMap
from truedraw.engine.chain.walker import Stretch, Walker, WalkRequest
from truedraw.model import Ints
from truedraw.program.extension import Extension

EXTENSION_TEST_WORK = 5e5  # of asking whether a point extends
_WANTED_ACCEPTANCE = 0.3  # of the leaps that go anywhere
_LEAP_WORK = EXTENSION_TEST_WORK / 10  # of starting the kernel for a leap
_FIRST_LEAP = 8
_MAX_LEAP_FACTOR = 4  # by which one round of tuning changes the length of a leap


class Hidden:
    """What all chains share: the extension, and the length of a leap in feasible steps."""

    def __init__(self, extension: Extension, coordinates: PointMap) -> None:
        self._extension = extension
        self._coordinates = coordinates
        self.has_weight = bool(extension.weight.any())
        self.leap = _FIRST_LEAP
        self._tried = 0
        self._kept = 0

    def log_weight(self, point: Ints, limits: Limits) -> float:
        """The log weight of the point's extension, or -inf if it has none."""
        column = self._coordinates.originals(point[:, None].astype(float))
        return float(self._extension.heaviest(lower=column, upper=column, limits=limits)[0])

    def tally(self, kept: bool) -> None:
        self._tried += 1
        self._kept += kept

    def tune(self, spacing: int) -> None:
        """Lengthen leaps if most were kept, or shorten them. They never exceed `spacing`."""
        share = (self._kept + _WANTED_ACCEPTANCE) / (self._tried + 1)
        # This gives the wanted share if acceptance falls exponentially with the length.
        factor = math.log(_WANTED_ACCEPTANCE) / math.log(share)
        factor = np.clip(factor, 1 / _MAX_LEAP_FACTOR, _MAX_LEAP_FACTOR)
        self.leap = min(spacing, math.ceil(self.leap * factor))
        self._tried = 0
        self._kept = 0


@dataclass(eq=False)
class HiddenWalker:
    """A chain that moves by leaps. `log_weight` is that of the extension of `point`."""

    hidden: Hidden
    point: Ints
    log_weight: float
    _proposer: Walker = field(init=False)
    _leap: int = field(default=0, init=False)  # the length of the leap under way
    _steps_since_record: int = field(default=0, init=False)

    def __post_init__(self) -> None:
        self._proposer = Walker(self.point)

    def walk(
        self,
        moves: Moves,
        penalties: Penalties,
        request: WalkRequest,
        rng: np.random.Generator,
        limits: Limits,
    ) -> Stretch:
        """As `Walker.walk`. A leap that the budget cuts short goes on in the next call."""
        histogram = np.zeros(penalties.height + 2, dtype=np.int64)
        records: list[Ints] = []
        work = 0.0
        accepted = 0
        while len(records) < request.count and work < request.budget:
            # Lengths vary, so that a corner that only short leaps can leave is no trap.
            self._leap = self._leap or 1 + int(rng.integers(2 * self.hidden.leap))
            leap = WalkRequest(spacing=self._leap, count=1, budget=request.budget - work)
            stretch = self._proposer.walk(moves, penalties, leap, rng, limits)
            histogram += stretch.histogram
            work += stretch.work + _LEAP_WORK
            if not len(stretch.points):
                break
            if (stretch.points[0] != self.point).any():
                work += EXTENSION_TEST_WORK
                if self._accept_or_undo(stretch.points[0], rng, limits):
                    accepted += stretch.accepted
            self._steps_since_record += self._leap
            self._leap = 0
            if self._steps_since_record >= request.spacing:
                self._steps_since_record = 0
                records.append(self.point)
        points = np.array(records, dtype=np.int64).reshape(-1, len(self.point))
        return Stretch(points, histogram, work, accepted)

    def _accept_or_undo(self, end: Ints, rng: np.random.Generator, limits: Limits) -> bool:
        """The Metropolis test on the end of a leap. Returns whether the end was kept."""
        log_weight = self.hidden.log_weight(end, limits)
        kept = bool(self.log_weight - log_weight < rng.standard_exponential())
        self.hidden.tally(kept)
        if kept:
            self.point = end
            self.log_weight = log_weight
        self._proposer.point = self.point
        return kept
