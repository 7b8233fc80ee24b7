"""The sums that count how many nodes have given values, and which of them belong together."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from truedraw._limits import Limits
from truedraw.program.network import Node


@dataclass(frozen=True, eq=False)
class Cardinality:
    """From `least` to `most` of these members have their value. The node counts each as `sign`."""

    node: int
    sign: int
    values: dict[int, int]
    least: int
    most: int


def find_cardinalities(nodes: Sequence[Node], limits: Limits) -> list[Cardinality]:
    """Those that fix their count come first, and among them the longest."""
    cardinalities = []
    for k, node in enumerate(limits.checked(nodes)):
        if not node.is_constraint or node.arguments or len(node.literals) < 2:
            continue
        signs = {a for _, _, a in node.literals}
        values = {member: value for member, value, _ in node.literals}
        if signs in ({1}, {-1}) and len(values) == len(node.literals):
            (sign,) = signs
            ends = (sign * (end - node.parameters[0]) for end in (node.lower, node.upper))
            cardinalities.append(Cardinality(k, sign, values, *sorted(ends)))
    return sorted(cardinalities, key=_is_loose_or_short)


def _is_loose_or_short(cardinality: Cardinality) -> tuple[bool, int]:
    return cardinality.least < cardinality.most, -len(cardinality.values)


def by_member(cardinalities: Iterable[Cardinality]) -> dict[int, list[Cardinality]]:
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
    """The seed, and the cardinalities of other values that are mostly over the same members."""
    classes = []
    used: set[tuple[int, int]] = set()
    members: set[int] = set()
    overlaps: Counter[Cardinality] = Counter()
    waiting = [seed]
    for cardinality in limits.checked(waiting):
        if not used.isdisjoint(cardinality.values.items()) or not taken.isdisjoint(
            cardinality.values
        ):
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
