"""Shuffle envelopes, as a refiner of two steps."""

import math

from truedraw._limits import Limits
from truedraw.engine import costs
from truedraw.engine.envelopes.blocks import Blocks, ChoiceBlock, Kind
from truedraw.engine.envelopes.shuffle import ShuffleEnvelope
from truedraw.engine.structure import Structure
from truedraw.program.target import Target

_LISTING_WORK = 100 * costs.NUMPY_STEP


class Shuffler:
    """Shuffles the network's groups. A second step lists the solutions of small sets of choices."""

    phase = "finding the model's structure"
    nbytes = 0

    def __init__(self, structure: Structure, target: Target) -> None:
        self._structure = structure
        self._target = target
        self._plain: list[ChoiceBlock] = []
        self.spent = 0.0
        self.next_work = structure.network_work
        self.handicap = structure.network_handicap

    def refine(self, limits: Limits) -> ShuffleEnvelope | None:
        self.spent += self.next_work
        self.next_work = math.inf
        network = self._structure.network(limits)
        if network is None or not network.has_structure or not network.choices:
            return None
        builder = Blocks(network, limits)
        if not self._plain:
            blocks = self._plain = builder.plain()
            if any(block.kind == Kind.SINGLE for block in blocks):
                self.next_work = _LISTING_WORK + self._structure.network_work
        else:
            blocks = builder.with_listed(self._plain)
        self.spent += builder.spent
        target = self._target
        return ShuffleEnvelope(network, blocks, target.c, target.hidden_log_weight_bound(limits))

    def release(self) -> None:
        """Its blocks are its envelope, so they stay."""
