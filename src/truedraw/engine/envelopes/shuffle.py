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

_MAX_MISSES = 4096  # in one call of the kernel, so that a Gumbel search can check its limits


class ShuffleEnvelope(HasTransients):
    """An `Envelope` that is constant on the blocks' product.

    There ln q is a bound on c·x, plus `hidden_log_bound`, the most that hidden variables can add.
    """

    exact = False
    skips_misses = True

    def __init__(
        self, network: Network, blocks: Sequence[ChoiceBlock], c: Floats, hidden_log_bound: float
    ) -> None:
        self.network = network
        self.c = c
        self.hidden_log_bound = hidden_log_bound
        self._blocks = blocks
        self._requirements: Sequence[Requirement] = ()
        # The envelope that `given` made this one from.
        self._unconditioned: ShuffleEnvelope | None = None
        self._max_log_weight = _log_weight_bound(network, network.weights(c))
        self.log_mass = (
            sum(block.log_size for block in blocks) + self._max_log_weight + hidden_log_bound
        )
        self.nbytes = 2 * sum(block.numbers.nbytes for block in blocks)

    def accept(self, max_proposals: int, wanted: int, rng: np.random.Generator) -> Accepted:
        points, _, proposed, steps = self._kernel.accept(max_proposals, wanted, kernel_seed(rng))
        work = costs.SHUFFLE_STEP * steps + costs.POINT_CELL * points.size
        return Accepted(points.T, self.hidden_log_bound, proposed, work)

    def given(self, requirements: Sequence[Requirement]) -> "ShuffleEnvelope":
        """A copy that draws only points that meet the requirements. Its `log_mass` is a bound."""
        narrowed = copy(self)
        narrowed._unconditioned = self
        narrowed._requirements = requirements
        return narrowed

    @property
    def region_log_masses(self) -> Floats:
        return np.array([self.log_mass])

    def region(self, index: int) -> Region:
        return _WholeRegion(self)

    @transient
    def _kernel(self) -> kernels.Shuffle | kernels.NarrowedShuffle:
        if self._unconditioned is None:
            return self._shuffle
        requirements = [kernels.Requirement(terms, runs) for terms, runs in self._requirements]
        return kernels.NarrowedShuffle(self._unconditioned._shuffle, requirements)

    @transient
    def _shuffle(self) -> kernels.Shuffle:
        network = self.network
        # The kernel tests the constraints that no block enforces.
        checked = np.zeros(len(network.nodes), dtype=np.uint8)
        checked[network.constraints] = 1
        checked[[node for block in self._blocks for node in block.enforced]] = 0
        blocks = [block.compiled() for block in self._blocks]
        weights = network.weights(self.c)
        return kernels.Shuffle(network.kernel, blocks, checked, weights, self._max_log_weight)


@dataclass(frozen=True, eq=False)
class _WholeRegion:
    """The whole envelope as one `Region`, which is also `Skipping`.

    A draw that the kernel rejects is a *miss*: mass that belongs to no point. So on the points that
    it keeps, q is the target's weight times exp(hidden_log_bound).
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
        return self.envelope.hidden_log_bound

    def draw(self, rng: np.random.Generator) -> Floats | None:
        points = self.envelope.accept(max_proposals=1, wanted=1, rng=rng).points
        return points[:, 0] if points.shape[1] else None

    def draw_past_misses(self, rng: np.random.Generator) -> tuple[Floats | None, int]:
        batch = self.envelope.accept(max_proposals=_MAX_MISSES, wanted=1, rng=rng)
        return (batch.points[:, 0] if batch.points.shape[1] else None), batch.proposed - 1

    def bounds(self) -> tuple[Floats, Floats]:
        size = len(self.rates)
        return np.zeros(size), np.full(size, np.inf)

    def split(self, fractional: Floats | None) -> list[Region]:
        return [self]


def _log_weight_bound(network: Network, weights: Floats) -> float:
    """An upper bound on weights·values over the nodes.

    A node has one value, so of the indicators of its values, only the best one counts.
    """
    bound = 0.0
    best_literal: dict[int, dict[int, float]] = defaultdict(lambda: defaultdict(float))
    for k in np.flatnonzero(weights).tolist():
        node, weight = network.nodes[k], float(weights[k])
        if node.operation == Operation.SUM and len(node.literals) == 1 and not node.arguments:
            # The node is a·[choice = value], plus a constant in parameters[0].
            ((choice, value, a),) = node.literals
            best_literal[choice][value] += weight * a
            bound += weight * node.parameters[0]
        else:
            bound += max(weight * node.lower, weight * node.upper)
    for choice, gains in best_literal.items():
        bound += max(gains.get(value, 0.0) for value in network.nodes[choice].values())
    return bound
