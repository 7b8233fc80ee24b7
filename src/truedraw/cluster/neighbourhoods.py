"""Neighbourhoods: groups of rows that are known to be pure, and to differ from each other."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from truedraw.cluster.evidence import Evidence
from truedraw.model.core import Bools, Ints


@dataclass(frozen=True, eq=False)
class Neighbourhoods:
    """The groups of rows that answers tie together, and those of them that stand for clusters.

    Rows with one `group` label share a cluster, and `rivals[g]` are the groups known to differ from
    g. The `anchors` are groups that all differ from each other: the neighbourhoods.
    """

    group: Ints
    rivals: dict[int, set[int]]
    anchors: list[int]

    @cached_property
    def sizes(self) -> Ints:
        """For each row, the size of its group."""
        return np.bincount(self.group)[self.group]

    @cached_property
    def labels(self) -> Ints:
        """For each row, its neighbourhood, or −1."""
        place = np.full(len(self.group), -1)
        place[self.anchors] = np.arange(len(self.anchors))
        return place[self.group]

    def members(self, group: int) -> Ints:
        return np.flatnonzero(self.group == group)

    def allowed(self, width: int) -> Bools:
        """Whether each row may have each label. Labels past the neighbourhoods are new clusters."""
        allowed = np.ones((len(self.group), width), dtype=bool)
        allowed[self.anchors] = False
        for label, anchor in enumerate(self.anchors):
            allowed[list(self.rivals.get(anchor, ())), label] = False
            allowed[anchor, label] = True
        return allowed[self.group]

    def is_open(self, first: int, second: int) -> bool:
        """Whether no answer says if these two neighbourhoods differ."""
        a, b = self.anchors[first], self.anchors[second]
        return a != b and b not in self.rivals.get(a, ())


def neighbourhoods(evidence: Evidence, k: int | None) -> Neighbourhoods:
    """The evidence's neighbourhoods, with the rows that k places by elimination.

    Once k neighbourhoods are known, a group that differs from k − 1 of them lies in the last.
    Answers that need more than k clusters overrule k.
    """
    m = len(evidence.group)
    if k == 1 and not evidence.apart:
        return _organise(Evidence(np.zeros(m, dtype=np.int64)))
    known = without_k = _organise(evidence)
    while len(known.anchors) == k:
        anchors = set(known.anchors)
        target = np.arange(m)
        for group in known.rivals.keys() - anchors:
            if len(left := anchors - known.rivals[group]) == 1:
                target[group] = left.pop()
        if np.array_equal(target[known.group], known.group):
            return known
        eliminated = replace(evidence, group=target[known.group])
        if not eliminated.is_consistent():
            break
        known = _organise(eliminated)
    return known if len(known.anchors) < (k or 0) else without_k


def _organise(evidence: Evidence) -> Neighbourhoods:
    """Choose the anchors: a clique of rivals, grown greedily from the group that has most."""
    rivals = evidence.rivals
    size = np.bincount(evidence.group)
    candidates = list(rivals) or ([int(size.argmax())] if size.max() > 1 else [])
    anchors: list[int] = []
    for group in sorted(candidates, key=lambda g: (-len(rivals.get(g, ())), -size[g])):
        if rivals.get(group, set()).issuperset(anchors):
            anchors.append(group)
    return Neighbourhoods(evidence.group, rivals, sorted(anchors))
