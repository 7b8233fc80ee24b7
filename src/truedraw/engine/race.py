"""The accepting form of the Gumbel race, in batches.

The arrivals of an envelope's Gumbel process, taken in order, are independent draws from q. Keeping
each with probability p̃(x)/q(x) leaves the arrivals of the target's process: exact samples.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from truedraw._limits import Limits
from truedraw.engine.envelopes.protocol import Envelope, Tally
from truedraw.program.target import Target

EXTENSION_WORK = 5e5


@dataclass(frozen=True, eq=False)
class Race:
    """A frozen envelope. `rate`, a guess at the share accepted, only sizes the batches."""

    target: Target
    envelope: Envelope
    rate: float

    @property
    def proposal_work(self) -> float:
        return self.envelope.work + (EXTENSION_WORK if self.target.extension else 0)

    @property
    def work(self) -> float:
        """The work of one sample."""
        return self.proposal_work / self.rate

    def accepted(self, size: int, rng: np.random.Generator, limits: Limits) -> NDArray[Any]:
        """Make `size` proposals, and return those accepted, in order."""
        limits.check_time()
        points, excess = self.envelope.propose(size, rng)
        if self.envelope.exact:
            return points
        if extension := self.target.extension:
            excess = excess + extension.heaviest(points * 1.0, points * 1.0, limits)
        return points.compress(rng.standard_exponential(len(excess)) >= -excess, axis=1)

    def draw(self, n: int, rng: np.random.Generator, limits: Limits, tally: Tally) -> NDArray[Any]:
        batches, owed = [], n
        while owed > 0:
            wanted = owed if self.envelope.exact else int(1.1 * owed / self.rate) + 8
            size = min(wanted, self.envelope.batch)
            batches.append(self.accepted(size, rng, limits))
            owed -= batches[-1].shape[1]
            tally.add(Tally(proposed=size, accepted=batches[-1].shape[1]))
        return np.concatenate(batches, axis=1)[:, :n]
