"""Refine by drawing a network's choices in blocks, each uniformly.

The first step shuffles each group, and draws every other choice as a single block. The second
merges small sets of those single choices into blocks that take one of their listed solutions. There
is no third.
"""

import math

from truedraw._limits import Limits
from truedraw.engine import costs
from truedraw.engine.envelopes.blocks import Blocks, ChoiceBlock, Kind
from truedraw.engine.envelopes.shuffle import ShuffleEnvelope
from truedraw.engine.structure import Structure
from truedraw.program.target import Target

_LISTING_WORK = 100 * costs.NUMPY_STEP


class Shuffler:
    """A `Refiner` that gives up to two `ShuffleEnvelope`s."""

    phase = "finding the model's structure"
    nbytes = 0

    def __init__(self, structure: Structure, target: Target) -> None:
        self._structure = structure
        self._target = target
        self._first_blocks: list[ChoiceBlock] = []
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
        if not self._first_blocks:
            blocks = self._first_blocks = builder.plain()
            if any(block.kind == Kind.SINGLE for block in blocks):
                self.next_work = _LISTING_WORK + self._structure.network_work
        else:
            blocks = builder.with_listed(self._first_blocks)
        self.spent += builder.spent
        target = self._target
        return ShuffleEnvelope(network, blocks, target.c, target.hidden_log_weight_bound(limits))

    def release(self) -> None:
        """Its blocks are its envelope, so they stay."""
