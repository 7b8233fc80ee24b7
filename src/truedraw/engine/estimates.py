"""Estimates of ln Z, each with its variance."""

import math
from dataclasses import dataclass

import numpy as np

from truedraw._errors import InfeasibleError
from truedraw._limits import Limits
from truedraw.engine.envelopes.protocol import Tally
from truedraw.engine.gumbel.searches import Searches
from truedraw.engine.rejection import RejectionSampler


@dataclass(frozen=True)
class Estimate:
    value: float
    variance: float

    def __add__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value + other.value, self.variance + other.variance)


def from_maxima(searches: Searches, n: int, rng: np.random.Generator, limits: Limits) -> Estimate:
    """ln Z from the maxima of n Gumbel searches.

    Each maximum M is Gumbel(ln Z), so Z·Σ exp(−M) is Gamma(n). The log of that has mean digamma(n)
    and variance trigamma(n).
    """
    from scipy.special import digamma, polygamma

    maxima = []
    for top in searches.tops(n, 1, rng, limits, Tally(), math.inf):
        if not top.values:
            raise InfeasibleError
        maxima.append(top.values[0])
    value = digamma(n) - np.logaddexp.reduce(-np.array(maxima))
    return Estimate(float(value), float(polygamma(1, n)))


def from_acceptance(
    sampler: RejectionSampler, n: int, rng: np.random.Generator, limits: Limits
) -> Estimate:
    """ln Z from the share of proposals that are accepted, whose expectation is Z / mass."""
    if sampler.envelope.exact:
        return Estimate(sampler.envelope.log_mass, 0.0)
    tally = Tally()
    sampler.draw(n, rng, limits, tally)
    # Two more of each outcome (Agresti and Coull) keep the error honest when few are rejected.
    rejected = (tally.proposed - tally.accepted + 2) / (tally.proposed + 4)
    value = sampler.envelope.log_mass + math.log(tally.accepted / tally.proposed)
    return Estimate(value, rejected / tally.accepted)
