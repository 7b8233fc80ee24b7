"""Rejection sampling from an envelope.

Points are drawn independently from the envelope q, and each is kept with probability p̃(x)/q(x),
where p̃ is the target's unnormalised weight. Those kept are exact samples. It is the Gumbel search
without its branching. The envelope tests the rows, and the target's `extension` then tests the
hidden variables.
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
    def tests_hidden_variables(self) -> bool:
        """Whether what the envelope accepts has yet to be tested on the hidden variables."""
        return self.target.extension is not None and not self.envelope.exact

    def accept(
        self, max_proposals: int, wanted: int, rng: np.random.Generator, limits: Limits
    ) -> Accepted:
        """One batch of exact samples, which stops at `wanted` points or after `max_proposals`.

        The test on the hidden variables comes afterwards, and may leave fewer points.
        """
        limits.check_time()
        batch = self.envelope.accept(max_proposals, wanted, rng)
        extension = self.target.extension
        if extension is None or self.envelope.exact:
            return batch
        # A second, independent test makes up the hidden variables' factor of p̃/q.
        before = costs.extension_work(extension)
        hidden_log_weight = extension.heaviest(
            lower=batch.points, upper=batch.points, limits=limits
        )
        log_ratio = hidden_log_weight - batch.hidden_log_bound
        kept = rng.standard_exponential(len(log_ratio)) >= -log_ratio  # with chance exp(log_ratio)
        work = batch.work + costs.extension_work(extension) - before
        return Accepted(
            batch.points[:, kept], hidden_log_bound=0.0, proposed=batch.proposed, work=work
        )

    def draw(
        self,
        n: int,
        rng: np.random.Generator,
        limits: Limits,
        tally: Tally,
        max_proposals: float = math.inf,
    ) -> Floats:
        """n samples, a column each; fewer if `max_proposals` do not give so many."""
        batches: list[Floats] = []
        while n > 0 and max_proposals >= 1:
            size = int(min(1 + costs.SLICE / self.proposal_work, max_proposals))
            batch = self.accept(size, n, rng, limits)
            accepted = batch.points.shape[1]
            if accepted or not batches:  # an empty first batch gives the result its shape
                batches.append(batch.points)
            n -= accepted
            max_proposals -= batch.proposed
            tally.add(Tally(proposed=batch.proposed, accepted=accepted))
        return batches[0] if len(batches) == 1 else np.concatenate(batches, axis=1)
