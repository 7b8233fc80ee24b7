"""Neighbourhoods: groups of rows that are known to be pure, and to differ from each other.

The term is from active clustering with pair questions: each neighbourhood stands for one cluster,
and a new row is compared with one after another.
"""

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


def find_neighbourhoods(evidence: Evidence, k: int | None) -> Neighbourhoods:
    """The evidence's neighbourhoods, with the rows that k places by elimination.

    Once k neighbourhoods are known, a group that differs from k − 1 of them lies in the last.
    Answers that need more than k clusters overrule k.
    """
    m = len(evidence.group)
    if k == 1 and not evidence.apart:
        return _with_anchors(Evidence(np.zeros(m, dtype=np.int64)))
    current = without_k = _with_anchors(evidence)
    while len(current.anchors) == k:
        anchors = set(current.anchors)
        merged_into = np.arange(m)
        for group in current.rivals.keys() - anchors:
            if len(left := anchors - current.rivals[group]) == 1:
                merged_into[group] = left.pop()
        if np.array_equal(merged_into[current.group], current.group):
            return current
        eliminated = replace(evidence, group=merged_into[current.group])
        if not eliminated.is_consistent():
            break
        current = _with_anchors(eliminated)
    return current if len(current.anchors) < (k or 0) else without_k


def _with_anchors(evidence: Evidence) -> Neighbourhoods:
    """Choose the anchors: a clique of rivals, grown greedily from the group that has most."""
    rivals = evidence.rivals
    size = np.bincount(evidence.group)
    candidates = list(rivals) or ([int(size.argmax())] if size.max() > 1 else [])
    anchors: list[int] = []
    for group in sorted(candidates, key=lambda g: (-len(rivals.get(g, ())), -size[g])):
        if rivals.get(group, set()).issuperset(anchors):
            anchors.append(group)
    return Neighbourhoods(evidence.group, rivals, sorted(anchors))
