"""Markov chains that move a network's choices, and keep its groups' counts where they can.

A *choice* is a free variable with a finite domain, and every other *node* is computed from the
choices. A *group* is a set of choices whose values fall into *classes*, with limits on how many
members take each, as in a permutation or a split into teams.

A point has the choices, then the user's other variables and those with a weight, and then some of
the nodes between, each counted from its lower bound. All but the choices are only there to be
*watched* by the convergence tests. The kernel is `_core/choice_chain.hpp`.

The moves are symmetric. Any choice may change its value. Choices in a group, or with one domain,
exchange two values or rotate three. A stretch of a sequence is reversed or rotated, and a stretch
of a circuit is walked backwards.

A group of fixed sizes in which every member may take every value only exchanges, and so never
breaks. Where groups overlap, as in a Latin square, one family is kept and the other is a constraint
like any other.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from truedraw._core import kernels
from truedraw._limits import Limits
from truedraw.engine.chain.annealing import PENALTY_WEIGHTS, UNIT_PENALTIES, anneal_to_feasible
from truedraw.engine.chain.penalties import Penalties
from truedraw.engine.chain.protocol import Change, SearchOutcome
from truedraw.engine.envelopes.protocol import kernel_seed
from truedraw.engine.searching import first_solution
from truedraw.model import Floats, Ints
from truedraw.model.definitions import Operation
from truedraw.model.indicators import matrix_of
from truedraw.program.inequalities import Matrix
from truedraw.program.network import ABSENT, Group, Network, Node
from truedraw.program.program import Substitution
from truedraw.program.transient import HasTransients, transient

_MAX_INNER_NODES = 1024  # the most intermediate nodes that are watched
_STEPS_PER_RANGE = 14  # a wide variable's typical step is its range over this
_MAX_NEIGHBOUR_INPUTS = 4  # a node with at most so many inputs may relate neighbours in a sequence
_MAX_EXCHANGED_VALUES = 64  # in a larger domain, exchanging values seldom helps
# The share of moves that change one value: in a group of fixed sizes where some member lacks a
# class, so that exchanges may not reach every point; in any other group; and outside groups.
_CHANGES_IF_FIXED, _CHANGES_IF_LOOSE, _CHANGES_IF_FREE = 0.1, 0.4, 0.8
_CHOICE_WORK, _TERM_WORK = 100, 10  # in a sweep


class ChoiceMoves(HasTransients):
    """The `Moves` of a chain on choices, and also the `PointMap` to the target's variables."""

    def __init__(self, network: Network, c: Floats) -> None:
        self._network = network
        self._weights = network.weights(c)
        # The primary nodes: the choices, the user's own variables, and those with a weight.
        primary = [network.outputs[j] for j in (*network.shown, *np.flatnonzero(c).tolist())]
        primary = list(dict.fromkeys([*network.choices, *primary]))
        inner = sorted(set(network.ancestors(network.constraints)).difference(primary))
        inner = [k for k in inner if network.nodes[k].lower < network.nodes[k].upper]
        stride = 1 + len(inner) // _MAX_INNER_NODES
        self._watched = np.array([*primary, *inner[::stride]])  # the node of each entry of a point
        nodes = [network.nodes[k] for k in self._watched]
        self._lower = np.array([node.lower for node in nodes])
        self.upper = np.array([node.upper - node.lower for node in nodes], dtype=float)
        self.c = self._weights[self._watched]
        self.free = np.arange(len(network.choices))
        self.switches = np.arange(len(primary))
        self.long_sums: Matrix = csr_array((0, len(nodes)))  # they are among the inner nodes
        self.sweep_work = float(_CHOICE_WORK * len(self.free) + _TERM_WORK * network.terms)

    def draw_base(self, rng: np.random.Generator) -> Ints:
        """Random choices. Each group of fixed sizes is dealt those sizes, as far as it can be."""
        network = self._network
        values: dict[int, int] = {}
        for group in network.groups:
            if group.has_fixed_sizes:
                sizes, _ = group.class_sizes
                classes = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
                dealt = group.values[np.arange(len(classes)), classes].tolist()
                values.update(zip(group.members, dealt, strict=True))
        point = np.zeros(len(self.upper), dtype=np.int64)
        for at, choice in enumerate(network.choices):
            value = values.get(choice, ABSENT)
            point[at] = _any_value(network.nodes[choice], rng) if value == ABSENT else value
        point[self.free] -= self._lower[self.free]
        return point

    draw_uniform = draw_base

    def chain(
        self, penalties: Penalties, point: Ints, rng: np.random.Generator, is_weighted: bool = True
    ) -> kernels.MarkovChain:
        return kernels.ChoiceChain(
            self._kernel,
            penalties=penalties.table,
            tail_slope=penalties.tail_slope,
            is_weighted=is_weighted,
            point=point,
            seed=kernel_seed(rng),
        )

    def find_feasible(self, work: float, rng: np.random.Generator, limits: Limits) -> SearchOutcome:
        """Look for a feasible point by annealing, and then by a search of the domains."""
        chain = self.chain(UNIT_PENALTIES, self.draw_base(rng), rng, is_weighted=False)
        annealed = anneal_to_feasible(chain, PENALTY_WEIGHTS, work, limits)
        if annealed.point is not None:
            return annealed
        searched = self._search(requirement=None, hints=None, work=work, rng=rng, limits=limits)
        return searched._replace(work_spent=annealed.work_spent + searched.work_spent)

    def mend(
        self,
        point: Ints,
        change: Change | None,
        work: float,
        rng: np.random.Generator,
        limits: Limits,
    ) -> SearchOutcome:
        """Search the domains, trying the values of `point` first. A change narrows one domain."""
        requirement = None
        if change:
            k = int(self._watched[change.variable])
            node = self._network.nodes[k]
            beyond = node.lower + change.value + change.direction
            requirement = (
                (k, beyond, node.upper) if change.direction > 0 else (k, node.lower, beyond)
            )
        return self._search(requirement, self._values(point), work, rng, limits)

    @cached_property
    def inverse(self) -> Substitution:
        """The linear map from the target's variables to a point. Inner nodes get empty rows."""
        network = self._network
        # A spelling is a node as a linear form in the target's variables: terms and a constant.
        outputs = {node: ({j: 1}, 0) for j, node in enumerate(network.outputs)}
        spellings = {**outputs, **dict(zip(network.choices, network.spellings, strict=True))}
        rows = [spellings[k] for k in self._watched[self.switches].tolist()]
        rows += [({}, 0)] * (len(self.upper) - len(rows))
        matrix = matrix_of([dict(terms) for terms, _ in rows], len(network.outputs))
        return Substitution(
            matrix, np.array([offset for _, offset in rows]) - self._lower, self.upper
        )

    def originals(self, points: Floats) -> Floats:
        outputs = np.array(self._network.outputs)
        values = [self._values(point)[outputs] for point in points.T.astype(np.int64)]
        return np.array(values, dtype=float).reshape(-1, len(outputs)).T

    def from_originals(self, points: Floats) -> Floats:
        linear = (self.inverse.matrix @ points).T + self.inverse.offset
        watched = [self._values(point)[self._watched] for point in linear.astype(np.int64)]
        return np.array(watched - self._lower, dtype=float).T

    def sources(self, variables: Ints) -> Ints:
        """For each entry of a point, a target's variable in the first choice it depends on."""
        network = self._network
        spelling = dict(zip(network.choices, network.spellings, strict=True))
        choices = (network.ancestors([k])[0] for k in self._watched[variables].tolist())
        return np.array([min(spelling[k][0]) for k in choices if k in spelling], dtype=np.int64)

    def _values(self, point: Ints) -> Ints:
        """The value of every node, computed from the point's choices."""
        return self._network.kernel.computed((point + self._lower)[self.free])

    def _search(
        self,
        requirement: tuple[int, int, int] | None,
        hints: Ints | None,
        work: float,
        rng: np.random.Generator,
        limits: Limits,
    ) -> SearchOutcome:
        """Backtracking search for a solution. `requirement` is (node, lower, upper)."""
        values, spent = first_solution(self._network, work, rng, limits, requirement, hints)
        return SearchOutcome(None if values is None else values[self._watched] - self._lower, spent)

    @transient
    def _kernel(self) -> kernels.Neighbourhood:
        network = self._network
        units = np.array([_unit(node, network.nodes) for node in network.nodes])
        watched = self._watched.astype(np.int32)
        exchanges = list(_exchanges(network))
        return kernels.Neighbourhood(network.kernel, exchanges, self._weights, units, watched)


def _any_value(node: Node, rng: np.random.Generator) -> int:
    low, high = node.domain[rng.integers(len(node.domain)) if len(node.domain) > 1 else 0]
    return int(rng.integers(low, high, endpoint=True))


def _unit(node: Node, nodes: Sequence[Node]) -> float:
    """How far a typical move shifts the node."""

    def step(moved: Node) -> float:
        return max(1, (moved.upper - moved.lower) / _STEPS_PER_RANGE)

    if node.operation != Operation.SUM:
        return step(node)
    shifts = [abs(a) * step(nodes[k]) for k, a in node.arguments]
    shifts += [abs(a) for _, _, a in node.literals]
    return sum(shifts) / len(shifts) if shifts else 1


def _exchanges(network: Network) -> Iterator[kernels.Exchange]:
    """The sets of choices that exchange values: each group, and the other choices by domain."""
    all_inputs = (node.inputs() for node in network.nodes if node.operation != Operation.CHOICE)
    short_inputs = (inputs for inputs in all_inputs if len(inputs) <= _MAX_NEIGHBOUR_INPUTS)
    related = {(a, b) for inputs in short_inputs for a in inputs for b in inputs}

    def exchange(
        members: Sequence[int], values: Ints, change_share: float, is_circuit: bool
    ) -> kernels.Exchange:
        # The members are a sequence if most consecutive pairs are inputs of one small node.
        is_sequence = 2 * sum(pair in related for pair in pairwise(members)) > len(members)
        group = kernels.Group(np.array(members, dtype=np.int32), values)
        return kernels.Exchange(group, change_share, is_sequence, is_circuit)

    for group in network.groups:
        yield exchange(group.members, group.values, _change_share(group), group.is_circuit)
    grouped = {choice for group in network.groups for choice in group.members}
    by_domain = defaultdict(list)
    for choice in network.choices:
        if choice not in grouped:
            by_domain[network.nodes[choice].domain].append(choice)
    for members in by_domain.values():
        never_exchanges = (
            len(members) == 1 or network.nodes[members[0]].size > _MAX_EXCHANGED_VALUES
        )
        no_classes = np.zeros(0, dtype=np.int64)
        change_share = 1.0 if never_exchanges else _CHANGES_IF_FREE
        yield exchange(members, no_classes, change_share, is_circuit=False)


def _change_share(group: Group) -> float:
    """The share of the group's moves that change one value, rather than exchange values."""
    if not group.has_fixed_sizes:
        return _CHANGES_IF_LOOSE
    return _CHANGES_IF_FIXED if (group.values == ABSENT).any() else 0.0
