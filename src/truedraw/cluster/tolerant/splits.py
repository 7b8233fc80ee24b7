"""Where to split a cluster that a person calls mixed."""

from collections.abc import Sequence

import numpy as np

from truedraw.cluster.answers import Answer, Merge
from truedraw.cluster.evidence import Evidence
from truedraw.cluster.guess.halves import halvings
from truedraw.cluster.guess.sketch import Sketch
from truedraw.model.core import Bools, Ints

_ALIKE = 0.8  # two sets are much the same when this share of their union is in both


def leaving(
    sketch: Sketch, rows: Ints, known: Evidence, earlier: Sequence[Answer], tolerance: float
) -> Ints:
    """The rows that leave for a new cluster: none, only if all are known to be together."""
    group = np.unique(known.group[rows], return_inverse=True)[1]
    if group.max() == 0:
        return rows[:0]
    labelled = np.isin(known.group[rows], known.group[list(known.named.values())])
    merged = _merged_sides(rows, earlier)
    tried = []
    for side in halvings(sketch.points[rows], len(earlier)):
        side = (np.bincount(group, side) > np.bincount(group) / 2)[group]
        if side.any() and not side.all():
            tried.append(side)
            if not any(_are_alike(side, old) or _are_alike(~side, old) for old in merged):
                break
    side = tried[-1] if tried else group == 0
    # The name stays with the labelled rows, and else the id with the larger side.
    stays = side[labelled].all() if labelled.any() else side.mean() > 0.5
    return rows[~side if stays else side]


def _merged_sides(rows: Ints, earlier: Sequence[Answer]) -> list[Bools]:
    """The parts of these rows that were merged twice: to split there again would go in circles."""
    parts = [part for answer in earlier if isinstance(answer, Merge) for part in answer.rows]
    masks = (np.isin(rows, part) for part in parts)
    return [mask for mask in masks if mask.any()]


def _are_alike(first: Bools, second: Bools) -> bool:
    return bool((first & second).sum() >= _ALIKE * (first | second).sum())
