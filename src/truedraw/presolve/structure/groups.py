"""Find the groups among a network's choices, from the sums that count their values.

A *group* is a global cardinality constraint, such as an all-different. Its *members* are choices,
their values fall into *classes*, and a `Cardinality` limits how many members take a class. A
*total* is the count that defines a class, and a *partial count* is a further one on that class. A
*circuit* is a group whose members each choose the next stop of a tour.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from truedraw._limits import Limits
from truedraw.model.definitions import Operation
from truedraw.presolve.structure.cardinalities import Cardinality, by_member, classes_around
from truedraw.program.network import ABSENT, Count, Group, Node

_MIN_MEMBERS = 3
_MAX_CELLS = 4 * 10**6  # of one group's table of values


def find_groups(
    nodes: Sequence[Node], cardinalities: Sequence[Cardinality], limits: Limits
) -> list[Group]:
    """Groups that share no choice. Where they would, as in a Latin square, the first one wins."""
    is_choice = [node.operation == Operation.CHOICE for node in nodes]
    cardinalities = [
        cardinality
        for cardinality in cardinalities
        if all(is_choice[k] for k in cardinality.values)
    ]
    cardinalities_of = by_member(cardinalities)
    groups = []
    taken: set[int] = set()
    for seed in limits.checked(cardinalities):
        if len(seed.values) < _MIN_MEMBERS or not taken.isdisjoint(seed.values):
            continue
        classes = classes_around(seed, cardinalities_of, taken, limits)
        members = sorted({choice for cardinality in classes for choice in cardinality.values})
        if len(members) * max(len(classes), *(nodes[k].size for k in members)) > _MAX_CELLS:
            continue
        taken.update(members)
        # A dict, as an ordered set.
        nearby = {
            cardinality: None for choice in members for cardinality in cardinalities_of[choice]
        }
        groups.append(_group(nodes, members, classes, list(nearby)))
    return _with_circuits(nodes, groups)


def _group(
    nodes: Sequence[Node], members: list[int], classes: list[Cardinality], nearby: list[Cardinality]
) -> Group:
    """The group with a class for each of `classes`.

    A member's values that none of those counts get further classes, in their order. Any other
    cardinality in `nearby` that counts a single class becomes a partial count.
    """
    place = {choice: at for at, choice in enumerate(members)}
    class_of = {
        pair: at for at, cardinality in enumerate(classes) for pair in cardinality.values.items()
    }
    cells = []
    for choice in members:
        next_class = len(classes)
        for value in nodes[choice].values():
            if (choice, value) not in class_of:
                class_of[choice, value] = next_class
                next_class += 1
            cells.append((place[choice], class_of[choice, value], value))
    rows, columns, numbers = np.array(cells).T
    values = np.full((len(members), max(len(classes), columns.max() + 1)), ABSENT)
    values[rows, columns] = numbers

    def count(cardinality: Cardinality, of_class: int) -> Count:
        over = frozenset(map(place.__getitem__, cardinality.values))
        return Count(cardinality.node, of_class, over, cardinality.least, cardinality.most)

    partial_counts = []
    for cardinality in nearby:
        counted = {class_of.get(pair) for pair in cardinality.values.items()}
        if len(counted) == 1 and (of_class := counted.pop()) is not None:
            is_total = of_class < len(classes) and classes[of_class] is cardinality
            if not is_total:
                partial_counts.append(count(cardinality, of_class))
    totals = tuple(count(cardinality, at) for at, cardinality in enumerate(classes))
    return Group(tuple(members), values, totals, partial_counts=tuple(partial_counts))


def _with_circuits(nodes: Sequence[Node], groups: list[Group]) -> list[Group]:
    """The groups, with each marked as a circuit whose members give a circuit's successors."""
    group_of = {choice: at for at, group in enumerate(groups) for choice in group.members}
    for node in nodes:
        if node.operation != Operation.SUBTOURS:  # its inputs are the successors of the stops
            continue
        successors = [_as_function(nodes, k) for k in node.inputs()]
        at = group_of.get(successors[0][0])
        if at is not None and sorted(k for k, _ in successors) == sorted(groups[at].members):
            groups[at] = _in_circuit_order(groups[at], successors) or groups[at]
    return groups


def _as_function(nodes: Sequence[Node], k: int) -> tuple[int, dict[int, int]]:
    """The choice that node k is a simple function of, and that function as a dict by value.

    If there is no such choice, the dict is empty.
    """
    node = nodes[k]
    if node.operation == Operation.CHOICE:
        return k, {value: value for value in node.values()}
    if node.operation not in (Operation.SUM, Operation.LOOKUP) or len(node.inputs()) != 1:
        return k, {}
    choice, inner = _as_function(nodes, node.inputs()[0])
    # `first` is a lookup's first argument value, or a sum's constant.
    first, *results = node.parameters
    if node.operation == Operation.LOOKUP:
        result_of = dict(enumerate(results, first))  # only for what the argument's bounds allow
        return choice, {value: result_of[x] for value, x in inner.items() if x in result_of}
    if node.arguments:
        return choice, {value: first + node.arguments[0][1] * x for value, x in inner.items()}
    ((_, wanted, a),) = node.literals
    return choice, {value: first + a * (x == wanted) for value, x in inner.items()}


def _in_circuit_order(group: Group, successors: list[tuple[int, dict[int, int]]]) -> Group | None:
    """The group with its members and classes in the order of the stops.

    `successors` has each stop's choice, and the next stop for each of its values. None unless
    classes and next stops correspond one to one.
    """
    size = len(successors)
    place = {choice: at for at, choice in enumerate(group.members)}
    order = [place[choice] for choice, _ in successors]
    values = group.values[order]
    class_stop_pairs = {
        (of_class, following.get(value))
        for (_, following), row in zip(successors, values.tolist(), strict=True)
        for of_class, value in enumerate(row)
        if value != ABSENT
    }
    stop_of = {of_class: stop for of_class, stop in class_stop_pairs if stop is not None}
    has_one_stop_per_class = len(class_stop_pairs) == values.shape[1] == size
    if not has_one_stop_per_class or sorted(stop_of.values()) != list(range(size)):
        return None
    stop_of_member = {old: new for new, old in enumerate(order)}

    def renumbered(counts: Sequence[Count]) -> tuple[Count, ...]:
        return tuple(
            replace(
                count,
                of_class=stop_of[count.of_class],
                members=frozenset(stop_of_member[old] for old in count.members),
            )
            for count in counts
        )

    members = tuple(choice for choice, _ in successors)
    columns = sorted(stop_of, key=stop_of.__getitem__)
    return Group(
        members,
        values=values[:, columns],
        totals=renumbered(group.totals),
        partial_counts=renumbered(group.partial_counts),
        is_circuit=True,
    )
