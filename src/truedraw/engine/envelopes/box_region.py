"""A box with a product measure on it, for the Gumbel search.

The box ranges over the *drawn* variables, each an independent truncated geometric. The others are
*computed* from those by the rows that define them.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from truedraw.engine.envelopes import geometric
from truedraw.engine.envelopes.computed import Computed
from truedraw.engine.envelopes.protocol import Region
from truedraw.model import Floats

_TIE_BREAK = 1e-3  # scales a variable's variance, so that any clearly fractional value outranks it
_DECIMALS = 6  # decimal places of an LP's value; the rest is within its tolerance


@dataclass(frozen=True, eq=False)
class BoxRegion:
    """A `Region` that is a box, on which ln q(x) = rates·x + offset.

    `lower` and `upper` bound only the drawn variables. The rates of the computed ones are 0.
    """

    computed: Computed
    lower: Floats
    upper: Floats
    rates: Floats
    offset: float

    @cached_property
    def log_mass(self) -> float:
        log_masses = geometric.log_mass(self.rates[self.computed.drawn], self.lower, self.upper)
        return float(self.offset + log_masses.sum())

    def draw(self, rng: np.random.Generator) -> Floats:
        drawn = geometric.draw(self.rates[self.computed.drawn], self.lower, self.upper, rng)
        return self.computed.complete(drawn[:, None])[:, 0]

    def bounds(self) -> tuple[Floats, Floats]:
        lower, upper = self.computed.boxes(self.lower[:, None], self.upper[:, None])
        return lower[:, 0], upper[:, 0]

    def split(self, fractional: Floats | None) -> list[Region]:
        """Cut the LP's most fractional variable, or else the most uncertain one, at its mean."""
        wide = self.lower < self.upper
        if not wide.any():
            return []
        drawn = self.computed.drawn
        mean = geometric.mean(self.rates[drawn], self.lower, self.upper)
        variance = (mean - self.lower) * (self.upper - mean)
        score = _TIE_BREAK * variance / (1 + variance)
        if fractional is not None:
            score += np.round(np.abs(fractional - np.rint(fractional)), _DECIMALS)[drawn]
        j = int(np.where(wide, score, -1).argmax())
        below = self.upper.copy()
        below[j] = min(math.floor(mean[j]), self.upper[j] - 1)
        above = self.lower.copy()
        above[j] = below[j] + 1
        return [replace(self, upper=below), replace(self, lower=above)]
