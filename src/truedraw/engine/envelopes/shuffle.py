"""An envelope that draws a network's choices uniformly, block by block, and computes the rest.

Every block is uniform on a set that holds its part of each solution, so the draws are uniform on
the product of those sets, whose size is known.
"""

from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass

import numpy as np

from truedraw._core import kernels
from truedraw.engine import costs
from truedraw.engine.envelopes.blocks import ChoiceBlock
from truedraw.engine.envelopes.protocol import Accepted, Region, kernel_seed
from truedraw.model import Floats
from truedraw.model.definitions import Operation
from truedraw.program.network import Network
from truedraw.program.requirement import Requirement
from truedraw.program.transient import HasTransients, transient

_MOST_MISSES = 4096  # between two looks of a Gumbel search at its limits


class ShuffleEnvelope(HasTransients):
    """ln q is constant on the blocks' product: the most that any point weighs, plus `hidden`."""

    exact = False
    skips_misses = True

    def __init__(
        self, network: Network, blocks: Sequence[ChoiceBlock], c: Floats, hidden: float
    ) -> None:
        self.network = network
        self.c = c
        self.hidden = hidden
        self._blocks = blocks
        self._requirements: Sequence[Requirement] = ()
        self._plain: ShuffleEnvelope | None = None
        self._ceiling = _most_weight(network, network.weights(c))
        self.log_mass = sum(block.log_size for block in blocks) + self._ceiling + hidden
        self.nbytes = 2 * sum(block.numbers.nbytes for block in blocks)

    def accept(self, most: int, wanted: int, rng: np.random.Generator) -> Accepted:
        points, _, proposed, steps = self._kernel.accept(most, wanted, kernel_seed(rng))
        work = costs.SHUFFLE_STEP * steps + costs.POINT_CELL * points.size
        return Accepted(points.T, self.hidden, proposed, work)

    def given(self, requirements: Sequence[Requirement]) -> "ShuffleEnvelope":
        """For drawing only the points that meet them. `log_mass` is then no more than a bound."""
        narrowed = copy(self)
        narrowed._plain = self
        narrowed._requirements = requirements
        return narrowed

    @property
    def region_masses(self) -> Floats:
        return np.array([self.log_mass])

    def region(self, index: int) -> Region:
        return _Whole(self)

    @transient
    def _kernel(self) -> kernels.Shuffle | kernels.NarrowedShuffle:
        if self._plain is None:
            return self._shuffle
        requirements = [kernels.Requirement(*each) for each in self._requirements]
        return kernels.NarrowedShuffle(self._plain._shuffle, requirements)

    @transient
    def _shuffle(self) -> kernels.Shuffle:
        network = self.network
        checked = np.zeros(len(network.nodes), dtype=np.uint8)
        checked[network.constraints] = 1
        checked[[node for block in self._blocks for node in block.enforced]] = 0
        blocks = [block.compiled() for block in self._blocks]
        weights = network.weights(self.c)
        return kernels.Shuffle(network.kernel, blocks, checked, weights, self._ceiling)


@dataclass(frozen=True, eq=False)
class _Whole:
    """All of the envelope. A draw that the kernel rejects stands for no point, so that on those
    that it keeps, q is the target's weight times exp(hidden).
    """

    envelope: ShuffleEnvelope

    @property
    def log_mass(self) -> float:
        return self.envelope.log_mass

    @property
    def rates(self) -> Floats:
        return self.envelope.c

    @property
    def offset(self) -> float:
        return self.envelope.hidden

    def draw(self, rng: np.random.Generator) -> Floats | None:
        points = self.envelope.accept(1, 1, rng).points
        return points[:, 0] if points.shape[1] else None

    def draw_past_misses(self, rng: np.random.Generator) -> tuple[Floats | None, int]:
        batch = self.envelope.accept(_MOST_MISSES, 1, rng)
        return (batch.points[:, 0] if batch.points.shape[1] else None), batch.proposed - 1

    def bounds(self) -> tuple[Floats, Floats]:
        size = len(self.rates)
        return np.zeros(size), np.full(size, np.inf)

    def split(self, fractional: Floats | None) -> list[Region]:
        return [self]


def _most_weight(network: Network, weights: Floats) -> float:
    """At least weights·values. A node has one value, so at most one of its literals counts."""
    most = 0.0
    best_literal: dict[int, dict[int, float]] = defaultdict(lambda: defaultdict(float))
    for k in np.flatnonzero(weights).tolist():
        node, weight = network.nodes[k], float(weights[k])
        if node.operation == Operation.SUM and len(node.literals) == 1 and not node.arguments:
            ((choice, value, a),) = node.literals
            best_literal[choice][value] += weight * a
            most += weight * node.parameters[0]
        else:
            most += max(weight * node.lower, weight * node.upper)
    for choice, gains in best_literal.items():
        most += max(gains.get(value, 0.0) for value in network.nodes[choice].values())
    return most
