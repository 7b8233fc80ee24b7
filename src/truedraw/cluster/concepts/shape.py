"""Recutting a clustering to fit a concept class, by straight cuts as in a decision tree.

A cut parts the rows before it into two regions, and never parts rows known to be together. The
regions that are left are boxes when the cuts follow the axes, and convex in any case.
"""

import numpy as np

from truedraw.cluster.concepts.protocol import Shaped
from truedraw.cluster.evidence import Evidence
from truedraw.cluster.partition import clusters_of
from truedraw.model.core import Bools, Floats, Ints

_PLACED_WEIGHT = 100.0  # of a row that an answer has placed, against one that is only guessed


def recut(family: Shaped, labels: Ints, evidence: Evidence, fresh: int) -> Ints:
    """Labels close to `labels`, in which each cluster is one region of a tree of cuts.

    `labels` honours the evidence, and so does the result. Where the answers allow no straight cut
    through a region, its rows keep their labels. New labels start at `fresh`.
    """
    weights = np.where(np.bincount(evidence.group)[evidence.group] > 1, _PLACED_WEIGHT, 1.0)
    for rows in evidence.apart:
        if len(rows) == 2:
            weights[rows] = _PLACED_WEIGHT
    weights[list(evidence.named.values())] = _PLACED_WEIGHT
    result = labels.copy()
    regions = [(np.arange(len(labels)), np.unique(labels))]  # each with the labels that it owns
    while regions:
        rows, owned = regions.pop()
        mixed = _mixed_within(rows, evidence)
        if len(owned) < 2 and mixed is None:
            if len(owned):
                result[rows] = owned[0]
            else:
                result[rows] = fresh
                fresh += 1
            continue
        positions = family.directions(rows, labels[rows], weights[rows])
        if len(owned) > 1:
            counted = weights[rows] * np.isin(labels[rows], owned)
            is_low = _best_cut(positions, evidence.group[rows], labels[rows], counted, mixed=None)
        else:
            is_low = None
        if is_low is None and mixed is not None:
            is_low = _best_cut(positions, evidence.group[rows], labels[rows], weights[rows], mixed)
        if is_low is not None:
            # Each label goes to the side that has more of its weight.
            goes_low = (np.where(is_low, 1, -1) * weights[rows]) @ (labels[rows, None] == owned) > 0
            regions += [(rows[is_low], owned[goes_low]), (rows[~is_low], owned[~goes_low])]
        elif mixed is None:  # no cut parts the labels, so they are one
            regions.append((rows, owned[:1]))
        else:
            # The region must be divided, and no cut can do it. Its rows keep their clusters, under
            # new labels where another region owns theirs.
            for part in clusters_of(labels[rows]):
                if labels[rows[part[0]]] not in owned:
                    result[rows[part]] = fresh
                    fresh += 1
    return result


def _mixed_within(rows: Ints, evidence: Evidence) -> Bools | None:
    """Which of the rows are in the smallest set among them that must not stay whole."""
    inside = np.zeros(len(evidence.group), dtype=bool)
    inside[rows] = True
    within = [mixed for mixed in evidence.apart if inside[mixed].all()]
    return np.isin(rows, min(within, key=len)) if within else None


def _best_cut(
    positions: Floats, group: Ints, labels: Ints, weights: Floats, mixed: Bools | None
) -> Bools | None:
    """The rows on the low side of the cut with the least weighted misclassification.

    The cut must part the rows `mixed`. If that is None, it must give each side the majority of some
    label. It never parts a `group`. The result is None if no cut qualifies.
    """
    group = np.unique(group, return_inverse=True)[1]
    column = np.unique(labels, return_inverse=True)[1]
    min_misclassified = np.inf
    best = None
    for position in positions.T:
        order = np.argsort(position, kind="stable")
        mass = np.zeros((len(order), column.max() + 1))
        mass[np.arange(len(order)), column[order]] = weights[order]
        below = mass.cumsum(axis=0)[:-1]
        above = mass.sum(axis=0) - below
        allowed = (np.diff(position[order]) > 0) & ~_splits_a_group(group[order])
        if mixed is None:
            allowed &= (below > above).any(axis=1) & (above > below).any(axis=1)
        else:
            # With the mixed rows as one group and every other row alone, a cut must split a group.
            allowed &= _splits_a_group(np.where(mixed[order], 0, 1 + np.arange(len(order))))
        misclassified = np.where(allowed, np.minimum(below, above).sum(axis=1), np.inf)
        if misclassified.min(initial=np.inf) < min_misclassified:
            min_misclassified = misclassified.min()
            best = position <= position[order[misclassified.argmin()]]
    return best


def _splits_a_group(group: Ints) -> Bools:
    """For the gap after each place but the last, whether some group lies on both sides of it."""
    places = np.arange(len(group))
    last = np.zeros(group.max() + 1, dtype=np.int64)
    np.maximum.at(last, group, places)
    return np.asarray(np.maximum.accumulate(last[group]) > places)[:-1]
