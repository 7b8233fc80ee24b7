"""Neighbourhoods that are presumed to differ.

Proving that k clusters all differ takes k(k − 1)/2 questions, most with an obvious answer. So the
central rows of a first clustering stand in as neighbourhoods at once, and are proved as we go.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, combinations

import numpy as np

from truedraw.cluster.guess.mixture import TINY
from truedraw.cluster.guess.neighbourhoods import Neighbourhoods
from truedraw.cluster.guess.questions import Pair
from truedraw.model.core import Floats, Ints

_REFUSALS = 3  # after which a row is presumed to start a cluster, and is not tried against the rest
_PROOFS_A_CLUSTER = 0.7
_PROOFS_A_ROW = 0.3


def presume(
    known: Neighbourhoods, clusters: list[Ints], k: int | None, skipped: Sequence[Pair]
) -> Neighbourhoods:
    """The knowledge with more anchors, from first-guess `clusters` that list their medoid first."""
    if k is not None and len(known.anchors) >= k:
        return known
    # A row that has drawn nothing but "can't tell" is no example of its cluster.
    unclear = [
        i for i in chain(*skipped) if known.sizes[i] == 1 and known.group[i] not in known.rivals
    ]
    clusters = [rows[np.argsort(np.isin(rows, unclear), kind="stable")] for rows in clusters]
    seeds = list(dict.fromkeys(int(known.group[rows[0]]) for rows in clusters))
    anchors = _extended(known, seeds, k)
    # Our own questions leave one row unplaced at most. More means that the person has volunteered
    # answers, and their neighbourhoods then replace the medoids of the clusters that they touch.
    if np.isin(known.group, list(set(known.anchors) - set(anchors))).sum() > 1:
        anchors = list(known.anchors)
        for rows in clusters:
            group = int(known.group[rows[0]])
            asked = group in known.rivals or known.sizes[rows[0]] > 1
            unmet = (known.labels[rows] < 0).all() and len(anchors) != k
            if group not in anchors and (asked or unmet):
                anchors.append(group)
    return replace(known, anchors=sorted(anchors))


def _extended(known: Neighbourhoods, anchors: list[int], k: int | None) -> list[int]:
    """With each group that all the neighbourhoods have refused, or without k the few likeliest."""
    for group, rivals in known.rivals.items():
        needed = len(anchors) if k else min(_REFUSALS, len(anchors))
        if group not in anchors and len(rivals.intersection(anchors)) >= needed:
            anchors = [*anchors, group]
    return anchors


def proofs_owed(clusters: int, placed: int) -> float:
    """How many pairs of clusters should be known to differ, once so many rows are placed."""
    return _PROOFS_A_CLUSTER * clusters + _PROOFS_A_ROW * placed


def proof_is_due(known: Neighbourhoods, open_pairs: int, k: int | None) -> bool:
    """Whether to compare two neighbourhoods next, and not place a row.

    The closest pairs are proved at once, and the rest at a steady share of the questions. So are
    the last two, which let elimination save a question a row, and all while more than k stand.
    """
    found = len(known.anchors)
    proved = found * (found - 1) // 2 - open_pairs
    placed = int(np.sum(known.labels >= 0)) - found
    return bool(found > (k or found) or open_pairs <= 2 or proved < proofs_owed(found, placed))


def unproved(known: Neighbourhoods, chances: Floats) -> list[tuple[int, int]]:
    """The pairs of labels not known to differ, those that overlap most in `chances` first."""
    pairs = [
        (a, b)
        for a, b in combinations(range(len(known.anchors)), 2)
        if known.anchors[b] not in known.rivals.get(known.anchors[a], ())
    ]
    return by_overlap(pairs, chances)


def by_overlap(pairs: list[Pair], chances: Floats) -> list[Pair]:
    """Pairs of labels by the falling cosine of their columns in `chances`."""
    overlap = chances.T @ chances
    scale = np.sqrt(overlap.diagonal()) + TINY
    return sorted(pairs, key=lambda pair: -overlap[pair] / scale[list(pair)].prod())
