"""Estimates of ln Z, each with its variance."""

import math

import numpy as np

from truedraw._errors import InfeasibleError
from truedraw._limits import Limits
from truedraw.engine.envelopes.protocol import Tally
from truedraw.engine.gumbel.searches import Searches
from truedraw.engine.race import Race


def from_maxima(
    searches: Searches, n: int, rng: np.random.Generator, limits: Limits
) -> tuple[float, float]:
    """A perturbed maximum M is Gumbel(ln Z), so Z·Σ exp(−M) over n of them is Gamma(n)."""
    from scipy.special import digamma, polygamma

    maxima = []
    for top in searches.tops(n, 1, rng, limits, Tally(), math.inf):
        if not top.values:
            raise InfeasibleError
        maxima.append(top.values[0])
    return float(digamma(n) - np.logaddexp.reduce(-np.array(maxima))), float(polygamma(1, n))


def from_acceptance(
    race: Race, n: int, rng: np.random.Generator, limits: Limits
) -> tuple[float, float]:
    """A proposal is accepted with chance Z / mass."""
    if race.envelope.exact:
        return race.envelope.log_mass, 0.0
    tally = Tally()
    race.draw(n, rng, limits, tally)
    # Two more of each outcome (Agresti and Coull) keep the error honest when few are rejected.
    rejected = (tally.proposed - tally.accepted + 2) / (tally.proposed + 4)
    value = race.envelope.log_mass + math.log(tally.accepted / tally.proposed)
    return value, rejected / tally.accepted
