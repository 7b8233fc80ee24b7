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
    """An estimate of ln Z. Those of independent parts add up, and so do their variances."""

    value: float
    variance: float

    def __add__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value + other.value, self.variance + other.variance)


def from_maxima(searches: Searches, n: int, rng: np.random.Generator, limits: Limits) -> Estimate:
    """ln Z from the maxima of n Gumbel searches.

    Each maximum M is Gumbel(ln Z), so Z·Σ exp(−M) is Gamma(n). The log of that has mean digamma(n)
    and variance trigamma(n).
    """
    from scipy.special import digamma, polygamma  # slow to import

    maxima = []
    for best in searches.tops(n, k=1, rng=rng, limits=limits, tally=Tally(), stop=math.inf):
        if not best.values:
            raise InfeasibleError
        maxima.append(best.values[0])
    log_z = digamma(n) - np.logaddexp.reduce(-np.array(maxima))
    return Estimate(float(log_z), variance=float(polygamma(1, n)))


def from_acceptance(
    sampler: RejectionSampler, n: int, rng: np.random.Generator, limits: Limits
) -> Estimate:
    """ln Z from the share of proposals that are accepted, whose expectation is Z / mass."""
    if sampler.envelope.exact:
        return Estimate(sampler.envelope.log_mass, variance=0.0)
    tally = Tally()
    sampler.draw(n, rng, limits, tally)
    # Two more of each outcome (Agresti and Coull) keep the error honest when few are rejected.
    rejected_share = (tally.proposed - tally.accepted + 2) / (tally.proposed + 4)
    log_z = sampler.envelope.log_mass + math.log(tally.accepted / tally.proposed)
    return Estimate(log_z, variance=rejected_share / tally.accepted)  # by the delta method
