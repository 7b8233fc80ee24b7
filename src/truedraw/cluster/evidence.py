"""What the answers say, whatever the concept class, and which of them contradict each other.

`Evidence` holds them as hard constraints on a table of m rows: must-link *groups*, closed under
transitivity, and sets of rows that cannot all lie in one cluster.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from truedraw.cluster.answers import (
    Accept,
    Answer,
    Different,
    Label,
    Merge,
    Move,
    Name,
    Same,
    Split,
    name_key,
)
from truedraw.cluster.partition import clusters_of, components, labels_of
from truedraw.model.core import Ints

Joining = Merge | Name | Label | Move | Same  # the answers that put all their rows in one cluster


@dataclass(frozen=True, eq=False)
class Evidence:
    """The constraints that answers put on a clustering.

    Rows with one `group` label share a cluster, and no `mixed` set lies within a cluster. Each
    `accepted` set has one row from each cluster of an `Accept`, so its rows all lie in different
    clusters. So do those of `named`, which has one row for each name's key.
    """

    group: Ints
    mixed: tuple[Ints, ...] = ()
    accepted: tuple[Ints, ...] = ()
    named: dict[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, m: int, answers: Sequence[Answer]) -> "Evidence":
        """What these answers say about a table of m rows."""
        return cls(np.arange(m)).given(answers)

    def given(self, answers: Sequence[Answer]) -> "Evidence":
        """This evidence and the answers'. Each group is labelled by its first row."""
        group = self.group.copy()
        mixed = list(self.mixed)
        accepted = list(self.accepted)
        named = dict(self.named)
        for answer in answers:
            rows = np.concatenate(answer.rows)
            if isinstance(answer, Name | Label):
                rows = np.append(rows, named.setdefault(name_key(answer.name), int(rows[0])))
            if isinstance(answer, Joining):
                joined = np.zeros(len(group), dtype=bool)
                joined[group[rows]] = True
                group[joined[group]] = joined.argmax()  # the lowest of the joined labels
            elif isinstance(answer, Split | Different):
                mixed.append(rows)
            elif isinstance(answer, Accept):
                links = np.column_stack([np.arange(len(group)), group])
                labels = components(len(group), answer.rows, links)
                group = np.unique(labels, return_index=True)[1][labels]
                accepted.append(np.array([cluster[0] for cluster in answer.rows]))
        return Evidence(group, tuple(mixed), tuple(accepted), named)

    @cached_property
    def distinct(self) -> list[Ints]:
        """Sets of rows that all lie in different clusters."""
        return [*self.accepted, np.array(list(self.named.values()), dtype=np.int64)]

    @cached_property
    def together(self) -> list[Ints]:
        """Disjoint sets of two or more rows, each known to lie in one cluster."""
        rows = np.flatnonzero(np.bincount(self.group)[self.group] > 1)
        return [rows[part] for part in clusters_of(self.group[rows]) if len(part)]

    @cached_property
    def apart(self) -> list[Ints]:
        """Sets of rows, each known not to lie wholly in one cluster."""
        pairs = [np.array(pair) for rows in self.distinct for pair in combinations(rows, 2)]
        return [*self.mixed, *pairs]

    @cached_property
    def rivals(self) -> dict[int, set[int]]:
        """For each group that has any, the groups known to differ from it."""
        rivals: dict[int, set[int]] = defaultdict(set)
        for rows in self.apart:
            groups = set(self.group[rows].tolist())
            if len(groups) == 2:  # a set over more groups does not say which of them differ
                for group in groups:
                    rivals[group] |= groups - {group}
        return dict(rivals)

    def tied_to(self, row: int) -> Ints:
        """The rows known to share a cluster with this one, itself among them."""
        return np.flatnonzero(self.group == self.group[row])

    def rival_rows(self, row: int) -> Ints:
        """The rows known to lie in another cluster than this one."""
        return np.flatnonzero(np.isin(self.group, list(self.rivals.get(self.group[row], ()))))

    def allows(self, labels: Ints) -> bool:
        """Whether the clustering with these labels meets every constraint."""
        is_whole = np.array_equal(labels, labels[self.group])
        return is_whole and replace(self, group=labels).is_consistent()

    def is_consistent(self) -> bool:
        """Whether some clustering fits. If any does, the groups themselves do."""
        if any(len(np.unique(self.group[rows])) < len(rows) for rows in self.distinct):
            return False
        if not self.mixed:
            return True
        # Each mixed set must span two groups: its lowest label must be below its highest.
        labels = self.group[np.concatenate(self.mixed)]
        starts = np.cumsum([0, *map(len, self.mixed[:-1])])
        return bool(
            np.all(np.minimum.reduceat(labels, starts) < np.maximum.reduceat(labels, starts))
        )


def merges(answers: Sequence[Answer]) -> list[Ints]:
    """The sets of rows that one answer or name puts in a cluster.

    Sets that overlap are not united, since a concept class's closure of their union may be larger
    than their two closures.
    """
    joined = [np.concatenate(a.rows) for a in answers if isinstance(a, Merge | Move | Same)]
    named: dict[str, list[Ints]] = defaultdict(list)
    for answer in answers:
        if isinstance(answer, Name | Label):
            named[name_key(answer.name)] += answer.rows
    joined += [np.unique(np.concatenate(parts)) for parts in named.values()]
    return joined + [rows for a in answers if isinstance(a, Accept) for rows in a.rows]


def placed_rows(answers: Sequence[Answer]) -> Ints:
    """The rows that an answer has put in a cluster one by one."""
    rows = [answer.rows[0] for answer in answers if isinstance(answer, Label | Move | Same)]
    rows += [answer.rows[1] for answer in answers if isinstance(answer, Same)]
    return np.unique(np.concatenate([np.arange(0), *rows]))


def accepted_rows(answers: Sequence[Answer]) -> Ints:
    """The rows that were in the table at an `Accept`."""
    rows = [part for answer in answers if isinstance(answer, Accept) for part in answer.rows]
    return np.unique(np.concatenate([np.arange(0), *rows]))


def conflicts(m: int, earlier: Sequence[Answer], new: Sequence[Answer]) -> list[int]:
    """Positions of earlier answers that contradict the new ones; without them, none is left.

    Each of the two lists must be consistent in itself. The result is a union of disjoint
    contradictions, none of which has an answer to spare.
    """
    m, answers = _compress(m, [*earlier, *new])
    base = Evidence.of(m, answers[len(earlier) :])

    def quickxplain(evidence: Evidence, candidates: list[int]) -> list[int]:
        """Junker's QuickXplain: a minimal subset of the candidates that contradicts `evidence`."""
        if not evidence.is_consistent():
            return []
        if len(candidates) == 1:
            return candidates
        head = candidates[: len(candidates) // 2]
        tail = candidates[len(candidates) // 2 :]
        from_tail = quickxplain(evidence.given([answers[a] for a in head]), tail)
        return quickxplain(evidence.given([answers[a] for a in from_tail]), head) + from_tail

    # QuickXplain prefers the front of its list, and a pair costs least to give up.
    standing = sorted(range(len(earlier)), key=lambda a: sum(map(len, answers[a].rows)))
    found: set[int] = set()
    while not base.given([answers[a] for a in standing]).is_consistent():
        found.update(quickxplain(base, standing))
        standing = [a for a in standing if a not in found]
    return sorted(found)


def _compress(m: int, answers: list[Answer]) -> tuple[int, list[Answer]]:
    """An equivalent smaller problem, for a quick search: its number of rows, and its answers.

    Rows that lie in exactly the same sets of the answers are of one kind. Two of each kind are
    kept, so that a split set can still be parted.
    """
    kind = np.zeros(m, dtype=np.int64)
    fresh = 1
    for answer in answers:
        for rows in answer.rows:
            seen, inverse = np.unique(kind[rows], return_inverse=True)
            kind[rows] = fresh + inverse
            fresh += len(seen)
    kept = np.concatenate([rows[:2] for rows in clusters_of(kind)])
    # The kept rows are renumbered from 0, and all others get len(kept).
    place = labels_of([*kept[:, None], np.setdiff1d(np.arange(m), kept)])
    return len(kept), [
        replace(a, rows=tuple(place[rows][place[rows] < len(kept)] for rows in a.rows))
        for a in answers
    ]
