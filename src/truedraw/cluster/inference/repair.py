"""From scores to labels that honour every answer.

This is a colouring problem on *groups*, the sets of rows that must share a label. No *mixed* set
may be all of one colour. A greedy pass comes first, and an integer program only if that needs new
labels.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array

from truedraw.cluster.partition import components
from truedraw.model.core import Floats, Ints

_MAX_MOVABLE = 8  # of a large mixed set, this many of the least certain groups may be moved
_MAX_SEARCH_NODES = 200  # colouring is NP-hard: past this many, the greedy labels stand


def constrained_labels(scores: Floats, together: Sequence[Ints], apart: Sequence[Ints]) -> Ints:
    """Labels near argmax(scores) that keep each `together` set whole and no `apart` set whole.

    `scores` has a row for each point and a column for each label. Labels past its columns are
    opened only when a search finds no way without. The answers must be consistent.
    """
    group = components(len(scores), together)
    group_scores = np.zeros((group.max() + 1, scores.shape[1]))
    np.add.at(group_scores, group, scores)
    best = group_scores.argmax(axis=1)
    ranked = np.sort(group_scores, axis=1)
    margin = ranked[:, -1] - (ranked[:, -2] if group_scores.shape[1] > 1 else 0)
    sets = sorted({_witnesses(np.unique(group[rows]), best, margin) for rows in apart})
    labels = _greedy(group_scores, sets, margin)
    if labels.max() >= group_scores.shape[1]:
        labels = _search(group_scores, sets, labels)
    return labels[group]


def _witnesses(groups: Ints, best: Ints, margin: Floats) -> tuple[int, ...]:
    """A few of a mixed set's groups: if these do not all share a label, nor does the set.

    They are the surest group of each label, and the least sure groups, which are cheapest to move.
    """
    if len(groups) > _MAX_MOVABLE:
        groups = groups[np.argsort(-margin[groups], kind="stable")]
        surest = groups[np.unique(best[groups], return_index=True)[1]]
        groups = np.union1d(surest, groups[-_MAX_MOVABLE:])
    return tuple(groups.tolist())


def _greedy(group_scores: Floats, sets: list[tuple[int, ...]], margin: Floats) -> Ints:
    """A label for each group, by greedy colouring with the surest groups first.

    The last group of a set to choose may not take a label that all its others share.
    """
    within = defaultdict(list)
    for groups in sets:
        for g in groups:
            within[g].append(groups)
    labels: Ints = group_scores.argmax(axis=1)
    chosen: dict[int, int] = {}
    for g in sorted(within, key=lambda g: -margin[g]):
        others = [{chosen.get(h) for h in groups if h != g} for groups in within[g]]
        barred = {label for seen in others if len(seen) == 1 for label in seen}
        spare = range(group_scores.shape[1], group_scores.shape[1] + len(barred) + 1)
        wishes = [*np.argsort(-group_scores[g], kind="stable").tolist(), *spare]
        labels[g] = chosen[g] = next(label for label in wishes if label not in barred)
    return labels


def _search(group_scores: Floats, sets: list[tuple[int, ...]], fallback: Ints) -> Ints:
    """The best labelling within the given labels, as an integer program, or else the fallback."""
    from scipy.optimize import Bounds, LinearConstraint, milp
    from scipy.sparse import eye_array, kron

    groups, column = np.unique(np.concatenate(sets), return_inverse=True)
    sizes = np.array([len(groups) for groups in sets])
    width = group_scores.shape[1]
    holds = coo_array((np.ones(len(column)), (np.repeat(np.arange(len(sets)), sizes), column)))
    one_label = LinearConstraint(kron(eye_array(len(groups)), np.ones((1, width))), 1, 1)
    not_alike = LinearConstraint(kron(holds, eye_array(width)), 0, np.repeat(sizes - 1, width))
    result = milp(
        -group_scores[groups].ravel(),
        integrality=np.ones(len(groups) * width, dtype=int),
        bounds=Bounds(0, 1),
        constraints=[one_label, not_alike],
        options={"node_limit": _MAX_SEARCH_NODES},
    )
    labels = fallback.copy()
    if result.x is not None:
        labels[groups] = result.x.reshape(-1, width).argmax(axis=1)
    return labels
