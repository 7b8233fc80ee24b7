"""Split a network's choices into blocks that can each be drawn uniformly.

A group in which each value comes a fixed number of times is a random arrangement. With further
counts on some members, such as the women in a trial, a table of counts for the strata is drawn
first, in proportion to its number of arrangements: fixed counts would be biased where a stratum
does not divide evenly. A few choices that constraints tie together take one of their listed
solutions, and any other choice takes one of its values.

A group's *members* are choices, and their values fall into *classes*, such as the arms of a trial.
A *count* limits how many members take a class: a *total* is over all of them, and a *partial count*
over some. A *stratum* is the members that lie in the same partial counts.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from truedraw._core import kernels
from truedraw._errors import InfeasibleError
from truedraw._limits import Limits
from truedraw.engine import costs
from truedraw.model import Floats, Ints
from truedraw.model.definitions import Operation
from truedraw.program.network import Count, Group, Network, Node

_MAX_TABLES = 20_000  # of counts, for one group
_MAX_CELLS = 400  # of such a table
_MAX_STRATIFICATIONS = 8  # sets of partial counts by which a group is stratified
_MAX_LISTED = 2**17  # combinations of values in a block that is listed
_WORK_PER_SOLUTION = 3000
_MEMORY_SHARE = 0.1


class Kind(IntEnum):
    """How a block is drawn, numbered as in `_core/shuffle.hpp`."""

    SINGLE = 0  # one choice takes any of its values
    LISTED = 1  # the members take a row of `numbers`
    BY_MEMBERS = 2  # each member in turn takes a class from the pool `numbers`
    BY_CLASSES = 3  # each class in turn takes members from each stratum


def _no_numbers() -> Ints:
    return np.zeros(0, dtype=np.int64)


@dataclass(frozen=True, eq=False)
class ChoiceBlock:
    """Choices that are drawn together, uniformly from exp(log_size) outcomes.

    Every outcome meets the `enforced` constraints. Member m takes class k by the value
    `values[m, k]`. For BY_CLASSES, `numbers` has the tables of counts by class and stratum,
    `chances` has their cumulative probabilities, and the members are sorted by stratum.
    """

    kind: Kind
    members: Sequence[int]
    log_size: float
    enforced: Sequence[int] = ()
    numbers: Ints = field(default_factory=_no_numbers)
    values: Ints = field(default_factory=_no_numbers)
    chances: Floats = field(default_factory=lambda: np.ones(1))
    stratum_starts: Ints = field(default_factory=_no_numbers)

    def compiled(self) -> kernels.ChoiceBlock:
        group = kernels.Group(np.array(self.members, dtype=np.int32), self.values)
        return kernels.ChoiceBlock(
            self.kind, group, self.numbers, self.chances, self.stratum_starts
        )


class Blocks:
    """Builds the blocks of a network. `spent` counts the work of listing solutions."""

    def __init__(self, network: Network, limits: Limits) -> None:
        self.spent = 0.0
        self._network = network
        self._limits = limits
        self._listings: dict[tuple[object, ...], Ints | None] = {}
        self._bytes_left = _MEMORY_SHARE * limits.memory

    def plain(self) -> list[ChoiceBlock]:
        """A shuffle for each group that has one, and each other choice by itself."""
        shuffles = filter(None, map(self._shuffle, self._limits.checked(self._network.groups)))
        return self._with_singles(list(shuffles))

    def with_listed(self, blocks: Sequence[ChoiceBlock]) -> list[ChoiceBlock]:
        """These blocks, with small sets of single choices merged into LISTED blocks."""
        shuffles = [block for block in blocks if block.kind != Kind.SINGLE]
        singles = {block.members[0] for block in blocks if block.kind == Kind.SINGLE}
        listed = []
        for members, constraints in self._limits.checked(_small_sets(self._network, singles)):
            solutions = self._solutions(self._network.restricted(constraints, members), _MAX_LISTED)
            if solutions is not None and solutions.nbytes <= self._bytes_left:
                self._bytes_left -= solutions.nbytes
                listed.append(
                    ChoiceBlock(
                        Kind.LISTED,
                        members,
                        log_size=math.log(len(solutions)),
                        enforced=constraints,
                        numbers=solutions,
                    )
                )
        return self._with_singles(shuffles + listed)

    def _with_singles(self, blocks: list[ChoiceBlock]) -> list[ChoiceBlock]:
        """These blocks, and a SINGLE block for each choice that is in none of them."""
        taken = {choice for block in blocks for choice in block.members}
        nodes = self._network.nodes
        free = (choice for choice in self._network.choices if choice not in taken)
        singles = [
            ChoiceBlock(Kind.SINGLE, [choice], log_size=math.log(nodes[choice].size))
            for choice in free
        ]
        return sorted([*blocks, *singles], key=lambda block: min(block.members))

    def _solutions(self, network: Network, max_solutions: int) -> Ints | None:
        """All solutions; None if there are more than `max_solutions`, or listing takes too long.

        Equal networks are solved once.
        """
        key = *network.nodes, *network.outputs
        if key not in self._listings:
            self._limits.check_time()
            search = kernels.DomainSearch(network.kernel)
            solutions, is_all = search.solutions(
                max_solutions + 1, max_solutions * _WORK_PER_SOLUTION
            )
            self.spent += search.work + costs.NUMPY_STEP
            if is_all and not len(solutions):
                raise InfeasibleError
            self._listings[key] = solutions if is_all else None
        return self._listings[key]

    def _shuffle(self, group: Group) -> ChoiceBlock | None:
        """The block that arranges a group; None if it would need too many tables of counts."""
        from scipy.special import gammaln  # slow to import

        least, most = group.class_sizes
        if (least > most).any():
            raise InfeasibleError
        size = len(group.members)
        if most.max() <= 1 or (group.has_fixed_sizes and not self._suits_classes(group)):
            # Members draw from a pool of classes without replacement. The pool is larger than the
            # group only if no class comes twice, so every outcome has the same chance.
            pool = np.repeat(np.arange(len(most)), most)
            log_size = gammaln(len(pool) + 1) - gammaln(len(pool) - size + 1)
            log_size -= gammaln(most + 1).sum()
            # A lower limit on a class is sure to hold only if the whole pool is dealt.
            met = [c for c in group.totals if len(pool) == size or not c.least]
            enforced = self._without_holes(met)
            return ChoiceBlock(
                Kind.BY_MEMBERS,
                group.members,
                log_size,
                enforced,
                numbers=pool,
                values=group.values,
            )
        return self._stratified(group)

    def _suits_classes(self, group: Group) -> bool:
        """Whether to deal class by class, which lets a sum over one class be checked early.

        That helps if the group has partial counts, or if a constraint has literals on most of its
        members, with unequal coefficients.
        """
        members = set(group.members)
        nodes = map(self._network.nodes.__getitem__, self._network.constraints)
        return bool(group.partial_counts) or any(
            2 * sum(choice in members for choice, _, _ in node.literals) > len(members)
            and len({a for _, _, a in node.literals}) > 1
            for node in nodes
        )

    def _stratified(self, group: Group) -> ChoiceBlock | None:
        """A block that draws a table of counts by class and stratum, and then an arrangement.

        The tightest partial counts are enforced first, for as long as their tables can be listed.
        """
        from scipy.special import gammaln, logsumexp  # slow to import

        counts: list[Count] = []
        found = self._tables(group, counts)
        by_members = defaultdict(list)
        for count in group.partial_counts:
            by_members[count.members].append(count)
        for further in sorted(by_members.values(), key=_looseness)[:_MAX_STRATIFICATIONS]:
            if finer := self._tables(group, counts + further):
                counts += further
                found = finer
            else:
                break
        if found is None:
            return None
        strata, tables = found
        sizes = np.array([len(stratum) for stratum in strata])
        # A table's arrangements are a product of multinomial coefficients, one for each stratum.
        log_sizes = gammaln(sizes + 1).sum() - gammaln(tables + 1).sum(axis=(1, 2))
        log_size = float(logsumexp(log_sizes))
        order = [member for stratum in strata for member in stratum]
        classes = self._class_order(group)
        return ChoiceBlock(
            Kind.BY_CLASSES,
            members=[group.members[member] for member in order],
            log_size=log_size,
            enforced=self._without_holes([*group.totals, *counts]),
            numbers=np.ascontiguousarray(tables[:, classes]),
            values=np.ascontiguousarray(group.values[order][:, classes]),
            chances=np.exp(log_sizes - log_size).cumsum(),
            stratum_starts=np.cumsum([0, *sizes]),
        )

    def _class_order(self, group: Group) -> list[int]:
        """The classes, with those that no total counts last."""
        counted = {count.of_class for count in group.totals}
        return sorted(range(group.values.shape[1]), key=lambda at: at not in counted)

    def _tables(self, group: Group, counts: list[Count]) -> tuple[list[list[int]], Ints] | None:
        """The members in each stratum, and all tables of counts by class and stratum.

        The tables are the solutions of a small network with a choice for each cell, whose sums are
        the strata's sizes, the classes' sizes and the `counts`. None if there are too many cells
        or tables.
        """
        by_signature = defaultdict(list)
        for member in range(len(group.members)):
            by_signature[tuple(member in count.members for count in counts)].append(member)
        strata = list(by_signature.values())
        least, most = (sizes.tolist() for sizes in group.class_sizes)
        cells = np.arange(len(least) * len(strata)).reshape(len(least), len(strata))
        if cells.size > _MAX_CELLS:
            return None
        nodes = [
            Node(Operation.CHOICE, domain=((0, len(stratum)),)) for _ in least for stratum in strata
        ]
        nodes += [
            _sum_constraint(cells[:, at], len(members), len(members))
            for at, members in enumerate(strata)
        ]
        nodes += [
            _sum_constraint(*row_and_limits)
            for row_and_limits in zip(cells, least, most, strict=True)
        ]
        for count in counts:
            is_inside = [stratum[0] in count.members for stratum in strata]
            nodes.append(_sum_constraint(cells[count.of_class, is_inside], count.least, count.most))
        tables = self._solutions(Network(nodes, outputs=range(cells.size)), _MAX_TABLES)
        return None if tables is None else (strata, tables.reshape(-1, *cells.shape))

    def _without_holes(self, counts: Sequence[Count]) -> list[int]:
        """The nodes of those counts whose domain is one interval, so that its limits enforce it."""
        nodes = self._network.nodes
        return [count.node for count in counts if len(nodes[count.node].domain) == 1]


def _sum_constraint(cells: Ints, least: int, most: int) -> Node:
    """The constraint that these cells add up to between `least` and `most`."""
    terms = tuple((cell, 1) for cell in cells.tolist())
    return Node(
        Operation.SUM, domain=((least, most),), arguments=terms, parameters=(0,), is_constraint=True
    )


def _looseness(counts: list[Count]) -> float:
    """About the chance that a random shuffle meets these counts."""
    return math.prod((c.most - c.least + 1) / math.sqrt(len(c.members)) for c in counts)


def _small_sets(network: Network, choices: set[int]) -> Iterator[tuple[list[int], list[int]]]:
    """Disjoint sets of these choices with few combinations, and the constraints inside each."""
    from networkx.utils import UnionFind  # slow to import

    def combinations(scope: frozenset[int] | set[int]) -> int:
        return math.prod(network.nodes[choice].size for choice in scope)

    # A node's scope is the choices that it depends on. Nodes with large scopes get no entry.
    scopes: dict[int, frozenset[int]] = {choice: frozenset([choice]) for choice in choices}
    for k, node in enumerate(network.nodes):
        inputs = node.inputs()
        if node.operation != Operation.CHOICE and all(source in scopes for source in inputs):
            scope = frozenset().union(*(scopes[source] for source in inputs))
            if combinations(scope) <= _MAX_LISTED:
                scopes[k] = scope
    small = [k for k in network.constraints if scopes.get(k)]
    # Merge the constraints' scopes, smallest first, while the sets stay small enough to list.
    sets = UnionFind()
    members = {choice: {choice} for choice in choices}
    for k in sorted(small, key=lambda k: combinations(scopes[k])):
        roots = {sets[choice] for choice in scopes[k]}
        joined = set().union(*(members[root] for root in roots))
        if combinations(joined) <= _MAX_LISTED:
            sets.union(*sorted(roots))
            members[sets[min(joined)]] = joined
    inside = defaultdict(list)
    for k in small:
        if len(roots := {sets[choice] for choice in scopes[k]}) == 1:
            inside[roots.pop()].append(k)
    for root, constraints in inside.items():
        yield sorted(members[root]), constraints
