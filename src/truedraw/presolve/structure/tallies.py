"""The sums that count how many nodes have given values, and which of them belong together."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from truedraw._limits import Limits
from truedraw.program.network import Node


@dataclass(frozen=True, eq=False)
class Tally:
    """From `least` to `most` of these members have their value. The node counts each as `sign`."""

    node: int
    sign: int
    values: dict[int, int]
    least: int
    most: int


def find_tallies(nodes: Sequence[Node], limits: Limits) -> list[Tally]:
    """Those that fix their count come first, and among them the longest."""
    tallies = []
    for k, node in enumerate(limits.checked(nodes)):
        if not node.is_constraint or node.arguments or len(node.literals) < 2:
            continue
        signs = {a for _, _, a in node.literals}
        values = {member: value for member, value, _ in node.literals}
        if signs in ({1}, {-1}) and len(values) == len(node.literals):
            (sign,) = signs
            ends = (sign * (end - node.parameters[0]) for end in (node.lower, node.upper))
            tallies.append(Tally(k, sign, values, *sorted(ends)))
    return sorted(tallies, key=_is_loose_or_short)


def _is_loose_or_short(tally: Tally) -> tuple[bool, int]:
    return tally.least < tally.most, -len(tally.values)


def by_member(tallies: Iterable[Tally]) -> dict[int, list[Tally]]:
    tallies_of = defaultdict(list)
    for tally in tallies:
        for member in tally.values:
            tallies_of[member].append(tally)
    return tallies_of


def classes_around(
    seed: Tally, tallies_of: dict[int, list[Tally]], taken: set[int], limits: Limits
) -> list[Tally]:
    """The seed, and the tallies of other values that are mostly over the same members."""
    classes = []
    used: set[tuple[int, int]] = set()
    members: set[int] = set()
    overlaps: Counter[Tally] = Counter()
    waiting = [seed]
    for tally in limits.checked(waiting):
        if not used.isdisjoint(tally.values.items()) or not taken.isdisjoint(tally.values):
            continue
        if seed.most > 1 and 2 * len(tally.values) <= len(members):
            continue  # a local rule, such as that two neighbours differ
        classes.append(tally)
        used.update(tally.values.items())
        new = [member for member in tally.values if member not in members]
        members.update(new)
        reached = []
        for other in (other for member in new for other in tallies_of[member]):
            overlaps[other] += 1
            if overlaps[other] == len(other.values) // 2 + 1:
                reached.append(other)
        waiting += sorted(reached, key=lambda other: -len(other.values))
    return classes
