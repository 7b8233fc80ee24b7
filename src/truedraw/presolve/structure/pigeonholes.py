"""What follows from "all different", stated so that a search can use it.

Neither step removes a solution. Together they let a search see that the eleven steps between twelve
different notes take each size from 1 to 11, where the rows only allow each size from 0 to 11 once.

An all-different is a group of nodes, its *members*, with an "at most one" for each *class* of
values. A group's `values[member, class]` is the value by which a member takes a class, or ABSENT.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from truedraw._limits import Limits
from truedraw.model.definitions import Operation
from truedraw.presolve.structure.cardinalities import Cardinality, by_member, classes_around
from truedraw.presolve.structure.forms import INT_INFINITY, intersection
from truedraw.program.network import ABSENT, Group, Node

_MAX_SPARE_SHARE = 0.25  # of the members: with more values to spare, running out of them is rare
_ALWAYS_FEW_SPARE = 2  # so many spare values count as few, however small the group


def without_zero_differences(nodes: Sequence[Node], groups: Sequence[Group]) -> list[Node]:
    """The nodes, with 0 ruled out for each difference between two members of an all-different."""
    # A group is all-different if each class is one value of its own, which at most one member
    # takes.
    group_of = {}
    for at, group in enumerate(groups):
        has_one_value = (group.values == group.values.max(axis=0)) | (group.values == ABSENT)
        class_values = group.values.max(axis=0)
        is_distinct = has_one_value.all() and len(set(class_values.tolist())) == len(class_values)
        if is_distinct and group.class_sizes[1].max() <= 1:  # [1] has each class's upper limit
            group_of.update(dict.fromkeys(group.members, at))
    result = list(nodes)
    for k, node in enumerate(nodes):
        if node.operation != Operation.SUM or node.literals or len(node.arguments) != 2:
            continue
        (first, a), (second, b) = node.arguments
        if a == -b and first in group_of and group_of[first] == group_of.get(second):
            (zero,) = node.parameters  # the sum's constant: its value when the two are equal
            domain = intersection(
                node.domain, ((-INT_INFINITY, zero - 1), (zero + 1, INT_INFINITY))
            )
            # Only a hole is made: the node's bounds stay as they are.
            if domain and (domain[0][0], domain[-1][1]) == (node.lower, node.upper):
                result[k] = node._replace(domain=domain)
    return result


def headcounts(
    nodes: Sequence[Node], cardinalities: Sequence[Cardinality], limits: Limits
) -> Iterator[Node]:
    """An implied constraint for each all-different that has few values to spare.

    It says that the counts of all values add up to the number of members. By the pigeonhole
    principle, propagation then sees when a value that may be taken has to be.
    """
    at_most_ones = [cardinality for cardinality in cardinalities if cardinality.most == 1]
    cardinalities_of = by_member(at_most_ones)
    used: set[Cardinality] = set()
    for seed in limits.checked(at_most_ones):
        if seed in used or seed.least or len(seed.values) < 3:
            continue
        classes = classes_around(seed, cardinalities_of, taken=set(), limits=limits)
        used.update(classes)
        counted = defaultdict(set)
        for cardinality in classes:
            for member, value in cardinality.values.items():
                counted[member].add(value)
        uncounted = sum(nodes[member].size - len(values) for member, values in counted.items())
        spare = len(classes) + uncounted - len(counted)
        if spare > max(_ALWAYS_FEW_SPARE, _MAX_SPARE_SHARE * len(counted)):
            continue
        # The sum has a literal for each value that no class counts, and the count of each class.
        literals = tuple(
            (member, value, 1)
            for member, values in counted.items()
            for value in nodes[member].values()
            if value not in values
        )
        arguments = tuple((cardinality.node, cardinality.sign) for cardinality in classes)
        constant = -sum(
            cardinality.sign * nodes[cardinality.node].parameters[0] for cardinality in classes
        )
        n_members = len(counted)
        yield Node(
            Operation.SUM,
            domain=((n_members, n_members),),
            arguments=arguments,
            literals=literals,
            parameters=(constant,),
        )
