"""Where to split a cluster that a person calls mixed.

It holds either two clusters of theirs, or one and many *strays*: scattered rows of other kinds. A
first split cuts it where exact draws of `Neighbors` most often do. If much the same rows are split
again, the rows that the posterior takes for strays are split off instead. `board` is the clustering
on show.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

import truedraw as td
from truedraw.cluster.answers import Answer, Merge, Split
from truedraw.cluster.board import Board
from truedraw.cluster.cells import cells_of
from truedraw.cluster.concepts.neighbors import Neighbors
from truedraw.cluster.evidence import Evidence
from truedraw.cluster.inference.calibration import log_odds
from truedraw.cluster.inference.model import LabelModel
from truedraw.cluster.settings import CUTS
from truedraw.cluster.validity import encode_over
from truedraw.model.core import Bools, Ints

_MIN_OVERLAP = 0.85  # two sets are much the same when each has this share of its rows in the other
_SPLIT_CYCLE = 3  # repeated splits of one set cycle through a cut, and then its strays twice
_CELLS = 40  # the draws are over about this many groups of near rows
_DRAWS = 200
_MAX_MERGES_KEPT = 4  # a cut respects this many of the latest merges within the cluster


def rows_to_split_off(
    model: LabelModel, board: Board, id: int, evidence: Evidence, earlier: Sequence[Answer]
) -> Ints:
    """The rows that leave cluster `id` for a new one. Empty only if all are known to be one."""
    rows = board.members(id)
    group = np.unique(evidence.group[rows], return_inverse=True)[1]
    if group.max() == 0:
        return rows[:0]

    def whole_groups(side: Bools) -> Bools:
        """`side`, with each group of tied rows put wholly where most of it is."""
        return np.asarray(np.bincount(group, side) > np.bincount(group) / 2)[group]

    side = np.zeros(len(rows), dtype=bool)
    # Try the strays if it is their turn, then a cut, then the first group, until one divides.
    repeats = sum(isinstance(a, Split) and _are_alike(a.rows[0], rows) for a in earlier)
    if repeats % _SPLIT_CYCLE != 0:
        posterior = model.posterior(board, earlier, evidence)
        label = np.searchsorted(posterior.ids, board.labels[rows])
        own_log_odds = log_odds(posterior.joint.chances[rows], label)
        # The rows that are no likelier here than elsewhere, or else the least likely.
        side = whole_groups(own_log_odds <= max(0, own_log_odds.min()))
    if side.all() or not side.any():
        side = whole_groups(_cut(model, rows, earlier))
    if side.all() or not side.any():
        side = group == 0
    # The name stays with the labelled rows, and else the id with the larger side.
    labelled = np.isin(evidence.group[rows], evidence.group[list(evidence.named.values())])
    stays = side[labelled].all() if labelled.any() else side.mean() > 0.5
    return rows[~side if stays else side]


def _cut(model: LabelModel, rows: Ints, earlier: Sequence[Answer]) -> Bools:
    """Which rows lie on one side of the cut that posterior draws most often make.

    The sides are the signs of the draws' first principal component. The draws respect the earlier
    merges within the cluster, except a merge that made the whole of it.
    """
    merges = [
        replace(answer, rows=tuple(np.flatnonzero(np.isin(rows, part)) for part in answer.rows))
        for answer in earlier
        if isinstance(answer, Merge)
        and all(np.isin(part, rows).mean() > 0.5 for part in answer.rows)
        and not _are_alike(np.concatenate(answer.rows), rows)
    ]
    points = model.geometry.points[rows].astype(float)
    cells = cells_of(points, np.zeros(len(rows), dtype=np.int64), _CELLS)
    family = Neighbors().over(cells.centres, init=None)
    encoding = encode_over(
        family, cells.of_row, merges[-_MAX_MERGES_KEPT:], model.settings.tolerance
    )
    options = model.settings.sampler_options(CUTS, len(earlier)) | {"progress": False}
    draws = td.sample(encoding.model, _DRAWS, **options).values
    holds = draws[:, encoding.indicator[cells.medoids]]  # whether each draw holds each cell
    sizes = np.bincount(cells.of_row)
    centred = holds - np.average(holds, axis=1, weights=sizes)[:, None]
    component = np.linalg.svd(centred * np.sqrt(sizes), full_matrices=False)[2][0]
    return np.asarray(component > 0)[cells.of_row]


def _are_alike(first: Ints, second: Ints) -> bool:
    needed = _MIN_OVERLAP * max(len(first), len(second))
    return min(len(first), len(second)) >= needed and np.isin(first, second).sum() >= needed
