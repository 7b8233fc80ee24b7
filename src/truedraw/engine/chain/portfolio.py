"""Run the two kinds of Markov chain in turn, until one *settles*: its chains agree.

Chains on rows change one variable at a time, and are quick on plain rows. Chains on a network's
choices are needed where *helper* variables, which only encode a modeller's constraints, stand
between those and the user's variables. One kind leads, and the other shares the work only while the
leader is slow and shows no sign of settling.
"""

import numpy as np

from truedraw._limits import Limits
from truedraw.engine.chain.ensemble import Chains
from truedraw.engine.chain.space import RowSpace, choice_space
from truedraw.engine.structure import Structure
from truedraw.model.definitions import Operation
from truedraw.program.network import Network
from truedraw.program.target import Target

_HEAD_START = 5e8  # the leader's work before the second kind starts
_SECOND_SHARE = 1 / 3  # the second kind's work, as a share of the leader's
# Operations that rows express well.
_PLAIN_OPERATIONS = Operation.CHOICE, Operation.SUM, Operation.MEMBER, Operation.LOOKUP


class ChainPortfolio:
    """The chains of one part: the leading kind, and later perhaps the second."""

    def __init__(
        self, target: Target, structure: Structure, rng: np.random.Generator, limits: Limits
    ) -> None:
        self._target = target
        self._structure = structure
        self._rng = rng
        network = structure.network(limits) if structure.has_helpers else None
        self._choices_lead = network is not None and _needs_choices(network, target)
        if network and self._choices_lead:
            space = choice_space(target, network)
        else:
            space = RowSpace(target, limits)
        space.has_weak_rows = self._choices_lead
        self._kinds = [Chains(space, rng, limits)]
        self._may_add_second = True

    @property
    def best(self) -> Chains:
        """Chains that have settled, or else that look as if they will, or else the leader."""
        return max(self._kinds, key=lambda chains: (chains.settled, chains.is_converging))

    @property
    def spent(self) -> float:
        return sum(chains.space.spent for chains in self._kinds)

    @property
    def is_out_of_patience(self) -> bool:
        return self.spent > self.best.patience

    def use_threads(self, threads: int) -> None:
        for chains in self._kinds:
            chains.threads = threads

    def advance(self, limits: Limits) -> None:
        """Do the next piece of settling, for the kind whose turn it is."""
        chains = self.best
        if not chains.is_converging and chains.space.spent > _HEAD_START:
            if self._may_add_second:
                self._add_second(limits)
            leader, second = self._kinds[0], self._kinds[-1]
            chains = second if second.space.spent < _SECOND_SHARE * leader.space.spent else leader
        chains.advance(limits)

    def _add_second(self, limits: Limits) -> None:
        """Add the kind that does not lead, unless it is on choices and the network offers none."""
        if self._choices_lead:
            space = RowSpace(self._target, limits)
            space.has_weak_rows = True
            self._kinds.append(Chains(space, self._rng, limits))
        elif (
            (network := self._structure.network(limits))
            and network.has_structure
            and network.choices
        ):
            self._kinds.append(Chains(choice_space(self._target, network), self._rng, limits))
        self.use_threads(self._kinds[0].threads)
        self._may_add_second = False


def _needs_choices(network: Network, target: Target) -> bool:
    """Whether there are groups, weights on thresholds, or definitions that rows hold badly."""
    nodes = network.nodes
    constrained_nodes = [nodes[k] for k in network.ancestors(network.constraints)]
    value_tested_nodes = (nodes[k] for node in constrained_nodes for k, _, _ in node.literals)
    weighted = np.flatnonzero(target.c).tolist()
    return bool(network.choices) and (
        bool(network.groups)
        or any(nodes[network.outputs[j]].operation == Operation.MEMBER for j in weighted)
        or any(node.operation not in _PLAIN_OPERATIONS for node in constrained_nodes)
        or any(node.operation != Operation.CHOICE for node in value_tested_nodes)
    )
