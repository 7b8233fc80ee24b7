"""Trial draws from envelopes, which tell what a sample from each would cost.

They use their own fixed random numbers, and are thrown away.
"""

import math
from dataclasses import dataclass

import numpy as np

from truedraw._limits import Limits
from truedraw.engine import costs
from truedraw.engine.envelopes.protocol import Envelope
from truedraw.engine.rejection import RejectionSampler
from truedraw.program.target import Target

_FIRST_PROPOSALS = 64
_GROWTH = 8  # a batch has at most this many times the trial's proposals so far
_ENOUGH_HITS = 24  # accepted proposals, after which the pilots stop
_MIN_WANTED = 4  # hits that a batch asks for
_MIN_LOG_RATE = -600.0  # keeps the acceptance rate from underflowing to 0
_BATCH_WORK = costs.NUMPY_STEP / 4  # the overhead of one batch


@dataclass
class Trial:
    """An envelope, and the work that its proposals have taken."""

    envelope: Envelope
    proposed: int = 0
    work: float = 0.0

    @property
    def proposal_work(self) -> float:
        return 1 + self.work / self.proposed

    def charged_work(self, surcharge: float) -> float:
        """The work of a proposal, plus the `surcharge` that a Gumbel search spends on it.

        An envelope that `skips_misses` rejects inside its kernel, where the search pays nothing.
        """
        return self.proposal_work + (0 if self.envelope.skips_misses else surcharge)

    def log_cost(self, surcharge: float) -> float:
        """ln of the work of a sample, plus ln Z, if each proposal cost `surcharge` more.

        A sample takes mass / Z proposals. Z is unknown, but is the same for every envelope.
        """
        return self.envelope.log_mass + math.log(self.charged_work(surcharge))


class Pilots:
    """Estimates acceptance rates from *hits*, which are accepted proposals.

    A proposal is a hit with chance Z / mass. So the hits under all envelopes are pooled: Z is about
    hits / exposure, where the *exposure* is the sum of 1 / mass over all proposals.
    """

    def __init__(self, target: Target) -> None:
        self._target = target
        self._rng = np.random.default_rng(0)
        self._log_exposure = -math.inf
        self.hits = 0
        self.spent = 0.0

    def begin(self, envelope: Envelope, limits: Limits) -> Trial:
        """A new trial of the envelope, after a first small batch of proposals."""
        trial = Trial(envelope)
        self._propose(trial, _FIRST_PROPOSALS, limits)
        return trial

    def run(self, trial: Trial, work: float, limits: Limits) -> None:
        """Make more proposals for up to about `work`, while the hits are too few to judge by."""
        end = self.spent + work
        while self.hits < _ENOUGH_HITS and self.spent < end and not trial.envelope.exact:
            affordable = min(end - self.spent, costs.SLICE) / trial.proposal_work
            self._propose(trial, 1 + int(min(affordable, _GROWTH * trial.proposed)), limits)

    def sampler(self, trial: Trial) -> RejectionSampler:
        """A sampler for the trial's envelope, with the estimated acceptance rate."""
        envelope = trial.envelope
        # The half keeps the estimate positive when there is no hit yet.
        log_rate = math.log(self.hits + 0.5) - self._log_exposure - envelope.log_mass
        rate = 1.0 if envelope.exact else math.exp(min(max(log_rate, _MIN_LOG_RATE), 0))
        return RejectionSampler(self._target, envelope, rate, trial.proposal_work)

    def _propose(self, trial: Trial, max_proposals: int, limits: Limits) -> None:
        wanted = 1 if trial.envelope.exact else max(_ENOUGH_HITS - self.hits, _MIN_WANTED)
        batch = RejectionSampler(self._target, trial.envelope).accept(
            max_proposals, wanted, self._rng, limits
        )
        trial.proposed += batch.proposed
        trial.work += batch.work
        self.spent += batch.work + _BATCH_WORK
        self.hits += batch.points.shape[1]
        log_exposure = math.log(batch.proposed) - trial.envelope.log_mass
        self._log_exposure = float(np.logaddexp(self._log_exposure, log_exposure))
