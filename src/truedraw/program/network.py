"""A program's points, described by their structure: choices, what they define, and their groups.

This is the program as a constraint network. A *node* is a *choice*, which is a free variable, or an
operation on earlier nodes. Every node has a domain, and a solution is a value for each choice such
that each computed node is in its own domain. So a row is a sum with a narrow domain. Solutions are
one to one with the program's points. A *group* is a global cardinality constraint on some choices.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple, Protocol

import numpy as np

from truedraw._core import kernels
from truedraw._limits import Limits
from truedraw.model import Floats, Ints
from truedraw.model.definitions import Operation
from truedraw.program.transient import HasTransients, transient

Domain = tuple[tuple[int, int], ...]  # sorted closed intervals, with gaps between
ABSENT = -(2**63)  # in a group's values, where a member has none for a class


class Node(NamedTuple):
    """A choice, or an operation on earlier nodes.

    `arguments` are (node, coefficient). `literals` are (node, value, coefficient), and add the
    coefficient to a sum when that node has that value. `is_constraint` says that the operation can
    give a value outside the domain.
    """

    operation: Operation
    domain: Domain
    arguments: tuple[tuple[int, int], ...] = ()
    literals: tuple[tuple[int, int, int], ...] = ()
    parameters: tuple[int, ...] = ()
    is_constraint: bool = False

    @property
    def lower(self) -> int:
        return self.domain[0][0]

    @property
    def upper(self) -> int:
        return self.domain[-1][1]

    @property
    def size(self) -> int:
        return sum(high - low + 1 for low, high in self.domain)

    def values(self) -> Iterator[int]:
        return chain.from_iterable(range(low, high + 1) for low, high in self.domain)

    def inputs(self) -> list[int]:
        return [term[0] for term in (*self.arguments, *self.literals)]


@dataclass(frozen=True)
class Count:
    """The constraint at `node`: from `least` to `most` of these `members` take `of_class`."""

    node: int
    of_class: int
    members: frozenset[int]  # by their position in the group
    least: int
    most: int


@dataclass(frozen=True, eq=False)
class Group:
    """Choices whose values fall into classes, with limits on how many take each.

    `values[m, k]` is the value by which member m takes class k, or ABSENT. `totals` are the counts
    over all members that have the class, and `partial_counts` those over fewer. In a circuit, class
    k says that member k comes next.
    """

    members: tuple[int, ...]
    values: Ints
    totals: tuple[Count, ...]
    partial_counts: tuple[Count, ...]
    is_circuit: bool = False

    @cached_property
    def class_sizes(self) -> tuple[Ints, Ints]:
        """The least and the most members of each class."""
        most = (self.values != ABSENT).sum(axis=0)
        least = np.zeros_like(most)
        for count in self.totals:
            least[count.of_class] = count.least
            most[count.of_class] = min(count.most, most[count.of_class])
        # Each member takes one class, so a class gets whatever the others leave.
        size = len(self.members)
        return (
            np.maximum(least, size - (most.sum() - most)),
            np.minimum(most, size - (least.sum() - least)),
        )

    @property
    def has_fixed_sizes(self) -> bool:
        return np.array_equal(*self.class_sizes)


@dataclass(frozen=True, eq=False)
class Network(HasTransients):
    """Nodes in topological order, and how they map to the program's variables.

    `outputs` has the node of each variable, and `shown` lists the variables that are the user's
    own. `spellings` give each choice as a linear form in the variables: terms and a constant. The
    last `implied` nodes follow from the others, and serve only the search. `has_structure` is False
    if the network says no more than the rows do.
    """

    nodes: Sequence[Node]
    outputs: Sequence[int]
    groups: Sequence[Group] = ()
    shown: Sequence[int] = ()
    spellings: Sequence[tuple[Mapping[int, int], int]] = ()
    implied: int = 0
    has_structure: bool = False

    @cached_property
    def choices(self) -> list[int]:
        return [k for k, node in enumerate(self.nodes) if node.operation == Operation.CHOICE]

    @cached_property
    def constraints(self) -> list[int]:
        return [k for k, node in enumerate(self.nodes) if node.is_constraint]

    @cached_property
    def terms(self) -> int:
        """The network's size: its nodes, and all their inputs."""
        return sum(1 + len(node.arguments) + len(node.literals) for node in self.nodes)

    def weights(self, c: Floats) -> Floats:
        """The log weight of a unit of each node, from the weights `c` of the variables."""
        return np.bincount(self.outputs, c, len(self.nodes)).astype(float)

    def ancestors(self, nodes: Iterable[int]) -> list[int]:
        """These nodes and all that they depend on, in order."""
        found = set(nodes)
        waiting = list(found)
        while waiting:
            new = set(self.nodes[waiting.pop()].inputs()) - found
            found |= new
            waiting += new
        return sorted(found)

    def restricted(self, constraints: Iterable[int], outputs: Sequence[int]) -> "Network":
        """The network of these constraints and outputs, and of the nodes that they depend on."""
        kept = self.ancestors([*constraints, *outputs])
        number = {old: new for new, old in enumerate(kept)}
        nodes = [
            node._replace(
                arguments=tuple((number[k], a) for k, a in node.arguments),
                literals=tuple((number[k], value, a) for k, value, a in node.literals),
            )
            for node in map(self.nodes.__getitem__, kept)
        ]
        return Network(nodes, [number[k] for k in outputs])

    @transient
    def kernel(self) -> kernels.Network:
        """A copy in flat arrays, for the C++ kernels."""
        nodes = self.nodes
        parameters = [node.parameters for node in nodes]
        is_constraint = np.array([node.is_constraint for node in nodes], dtype=np.uint8)
        is_implied = np.arange(len(nodes)) >= len(nodes) - self.implied
        return kernels.Network(
            np.array([node.operation for node in nodes], dtype=np.int32),
            *_flat([node.arguments for node in nodes]),
            *_flat([node.literals for node in nodes]),
            _starts(parameters),
            np.fromiter(chain.from_iterable(parameters), dtype=np.int64),
            *_flat([node.domain for node in nodes]),
            is_constraint,
            is_implied.astype(np.uint8),
            np.array(self.outputs, dtype=np.int32),
        )


class Describer(Protocol):
    """Finds a program's network. That takes time, so it waits until it is asked."""

    @property
    def has_helpers(self) -> bool:
        """Whether the rows have variables that only stand in for a modeller's constraints."""

    def network(self, limits: Limits) -> Network | None:
        """The network; None if its numbers would be too large."""

    def optimum(self) -> Floats | None:
        """The program's point at the model's optimum, if `within` has found one."""


def _starts(lists: Sequence[Sequence[object]]) -> Ints:
    """Where each list starts in their concatenation, and then its length, as in a CSR matrix."""
    return np.cumsum([0, *map(len, lists)], dtype=np.int64)


def _flat(lists: Sequence[Sequence[tuple[int, ...]]]) -> tuple[Ints, Ints]:
    """Lists of tuples as the kernels take them: where each list starts, and all the numbers."""
    numbers = chain.from_iterable(chain.from_iterable(lists))
    return _starts(lists), np.fromiter(numbers, dtype=np.int64)
