"""Rejection sampling from an envelope: the Gumbel search without its branching.

The arrivals of an envelope's Gumbel process, taken in order, are independent draws from the
envelope q. Keeping each with probability p̃(x)/q(x), where p̃ is the target's unnormalised weight,
leaves the arrivals of the target's process: exact samples.
"""

import math
from dataclasses import dataclass

import numpy as np

from truedraw._limits import Limits
from truedraw.engine import costs
from truedraw.engine.envelopes.protocol import Accepted, Envelope, Tally
from truedraw.model import Floats
from truedraw.program.target import Target


@dataclass(frozen=True, eq=False)
class RejectionSampler:
    """Draws exact samples from a frozen envelope.

    The acceptance `rate` and `proposal_work` are estimates, so they affect only speed.
    """

    target: Target
    envelope: Envelope
    rate: float = 1.0
    proposal_work: float = costs.NUMPY_STEP

    @property
    def work(self) -> float:
        """The work of one sample."""
        return self.proposal_work / self.rate

    @property
    def asks_extension(self) -> bool:
        """Whether what the envelope accepts has yet to be tested on the hidden variables."""
        return self.target.extension is not None and not self.envelope.exact

    def accept(self, most: int, wanted: int, rng: np.random.Generator, limits: Limits) -> Accepted:
        """One batch of exact samples: it stops at `wanted` points, or after `most` proposals.

        The test on the hidden variables comes afterwards, and may leave fewer points.
        """
        limits.check_time()
        batch = self.envelope.accept(most, wanted, rng)
        extension = self.target.extension
        if extension is None or self.envelope.exact:
            return batch
        # A second, independent test makes up the hidden variables' factor of p̃/q.
        before = costs.extension_work(extension)
        log_ratio = extension.heaviest(batch.points, batch.points, limits) - batch.hidden
        kept = rng.standard_exponential(len(log_ratio)) >= -log_ratio  # with chance exp(log_ratio)
        work = batch.work + costs.extension_work(extension) - before
        return Accepted(batch.points[:, kept], 0.0, batch.proposed, work)

    def draw(
        self, n: int, rng: np.random.Generator, limits: Limits, tally: Tally, most: float = math.inf
    ) -> Floats:
        """n samples, a column each; fewer if `most` proposals do not give so many."""
        batches: list[Floats] = []
        while n > 0 and most >= 1:
            size = int(min(1 + costs.SLICE / self.proposal_work, most))
            batch = self.accept(size, n, rng, limits)
            accepted = batch.points.shape[1]
            if accepted or not batches:
                batches.append(batch.points)
            n -= accepted
            most -= batch.proposed
            tally.add(Tally(batch.proposed, accepted))
        return batches[0] if len(batches) == 1 else np.concatenate(batches, axis=1)
