"""Find cardinality constraints, which count the nodes that have given values, and relate them.

In a network such a constraint is a sum node with only *literals*: terms (node, value, coefficient)
that count when that node has that value. A *group* is a set of nodes with one such constraint for
each *class* of values, as in an all-different or a global cardinality constraint.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from truedraw._limits import Limits
from truedraw.program.network import Node


@dataclass(frozen=True, eq=False)
class Cardinality:
    """Between `least` and `most` of some nodes, its *members*, take their value in `values`.

    `node` is the sum that says so. Each member's literal has the coefficient `sign` in it.
    """

    node: int
    sign: int
    values: dict[int, int]
    least: int
    most: int


def find_cardinalities(nodes: Sequence[Node], limits: Limits) -> list[Cardinality]:
    """The sums that are cardinality constraints: first those with a fixed count, longest first."""
    cardinalities = []
    for k, node in enumerate(limits.checked(nodes)):
        if not node.is_constraint or node.arguments or len(node.literals) < 2:
            continue
        signs = {a for _, _, a in node.literals}
        values = {member: value for member, value, _ in node.literals}
        if signs in ({1}, {-1}) and len(values) == len(node.literals):
            (sign,) = signs
            # The node's bounds, less its constant, are bounds on sign·count.
            constant = node.parameters[0]
            least, most = sorted(sign * (end - constant) for end in (node.lower, node.upper))
            cardinalities.append(Cardinality(k, sign, values, least, most))
    return sorted(cardinalities, key=_fixed_and_longest_first)


def _fixed_and_longest_first(cardinality: Cardinality) -> tuple[bool, int]:
    return cardinality.least < cardinality.most, -len(cardinality.values)


def by_member(cardinalities: Iterable[Cardinality]) -> dict[int, list[Cardinality]]:
    """For each node, the cardinalities that it is a member of."""
    cardinalities_of = defaultdict(list)
    for cardinality in cardinalities:
        for member in cardinality.values:
            cardinalities_of[member].append(cardinality)
    return cardinalities_of


def classes_around(
    seed: Cardinality,
    cardinalities_of: dict[int, list[Cardinality]],
    taken: set[int],
    limits: Limits,
) -> list[Cardinality]:
    """The seed, and the cardinalities of other values that are mostly over the same members.

    Each is one *class* of a group, as "at most one has the value v" is in an all-different. The
    search is breadth first, and reaches a cardinality once over half of its members have been met.
    No two classes count the same value of a member, and none has a member in `taken`.
    """
    classes = []
    used: set[tuple[int, int]] = set()
    members: set[int] = set()
    overlaps: Counter[Cardinality] = Counter()
    waiting = [seed]  # it grows during the loop
    for cardinality in limits.checked(waiting):
        counts_again = not used.isdisjoint(cardinality.values.items())
        if counts_again or not taken.isdisjoint(cardinality.values):
            continue
        if seed.most > 1 and 2 * len(cardinality.values) <= len(members):
            continue  # a local rule, such as that two neighbours differ
        classes.append(cardinality)
        used.update(cardinality.values.items())
        new = [member for member in cardinality.values if member not in members]
        members.update(new)
        reached = []
        for other in (other for member in new for other in cardinalities_of[member]):
            overlaps[other] += 1
            if overlaps[other] == len(other.values) // 2 + 1:
                reached.append(other)
        waiting += sorted(reached, key=lambda other: -len(other.values))
    return classes
