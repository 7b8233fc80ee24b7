"""Hand out samples from Markov chains that have settled (converged), and say how well they mix."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from truedraw._limits import Limits
from truedraw.engine.chain.ensemble import CHAINS, Chains
from truedraw.engine.envelopes.protocol import Tally
from truedraw.model import Floats


@dataclass(frozen=True)
class Mixing:
    """The worst R-hat, and the worst correlation between one chain's successive samples."""

    rhat: float = 1.0
    correlation: float = 0.0

    @staticmethod
    def worst(mixings: Iterable["Mixing | None"]) -> "Mixing | None":
        measured = [mixing for mixing in mixings if mixing]
        if not measured:
            return None
        return Mixing(max(m.rhat for m in measured), max(m.correlation for m in measured))

    def effective(self, n: int) -> float:
        """The number of independent samples that n are worth."""
        return n * (1 - self.correlation) / (1 + self.correlation)


class ChainDraws:
    """Draws for one call of the sampler.

    Every chain gives the same number of samples at a time, and those left over wait for the next
    draw. `work` is that of one sample.
    """

    def __init__(self, chains: Chains) -> None:
        self._chains = chains
        self._waiting = np.empty((0, len(chains.space.moves.upper)), dtype=np.int64)
        self.work = chains.record_work

    @property
    def mixing(self) -> Mixing:
        return Mixing(self._chains.rhat, self._chains.correlation)

    def draw(self, n: int, rng: np.random.Generator, limits: Limits, tally: Tally) -> Floats:
        """n samples of the target's variables, a column each. Steps are counted in `tally`."""
        if n > len(self._waiting):
            samples_per_chain = math.ceil((n - len(self._waiting)) / CHAINS)
            stretch = self._chains.sample(samples_per_chain, rng, limits)
            tally.add(Tally(proposed=int(stretch.histogram.sum()), accepted=stretch.accepted))
            self._waiting = np.concatenate([self._waiting, stretch.points])
        points, self._waiting = np.split(self._waiting, [n])
        return self._chains.space.coordinates.originals(points.T.astype(float))
