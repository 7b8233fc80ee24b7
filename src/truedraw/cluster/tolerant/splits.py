"""Where to split a cluster that a person calls mixed.

It holds either two clusters of theirs, or one and many strays. The first split of a set of rows
cuts it where the graph is weakest. If much the same set is split again, its likeliest strays are
taken off. Every third split is a cut again, in case the first was in the wrong place.
"""

from collections.abc import Callable, Sequence

import numpy as np

from truedraw.cluster.answers import Answer, Merge, Split
from truedraw.cluster.evidence import Evidence
from truedraw.cluster.guess.communities import shared_neighbours
from truedraw.cluster.guess.cuts import leak, weakest_cut
from truedraw.cluster.guess.opinion import Opinion
from truedraw.cluster.guess.sketch import Sketch
from truedraw.cluster.guess.survey import kmeans
from truedraw.cluster.partition import nearest_rows
from truedraw.model.core import Bools, Ints

_ALIKE = 0.85  # two sets are much the same when each has this share of its rows in the other
_ENOUGH = 40  # sampled rows, below which a cluster of a large table gets a graph of its own
_OWN_GRAPH = 500  # rows of that graph, at most
_SEEN = 8  # a merged set this small was seen whole
_SMALL = 1 / 6  # one with this share of the cluster was seen for itself, and not as its bulk
_VOUCHED = 0.05  # the factor on the chance that a row of such a set is a stray
_LEAKY = 0.4  # past this the graph says little, as among many noisy columns, and 2-means cuts
_ROUND = 3  # splits of one set: a cut, and then its strays twice


def leaving(
    sketch: Sketch,
    rows: Ints,
    known: Evidence,
    earlier: Sequence[Answer],
    opinion: Callable[[], Opinion],
) -> Ints:
    """The rows that leave for a new cluster: none, only if all are known to be together."""
    group = np.unique(known.group[rows], return_inverse=True)[1]
    if group.max() == 0:
        return rows[:0]

    def whole_groups(side: Bools) -> Bools:
        return np.asarray(np.bincount(group, side) > np.bincount(group) / 2)[group]

    merges = [answer for answer in earlier if isinstance(answer, Merge)]
    repeats = sum(isinstance(a, Split) and _are_alike(a.rows[0], rows) for a in earlier)
    side = np.zeros(len(rows), dtype=bool)
    if repeats % _ROUND:
        side = whole_groups(_strays(opinion(), rows, merges))
    if side.all() or not side.any():
        side = whole_groups(_cut(sketch, rows, merges))
    if side.all() or not side.any():
        side = group == 0
    # The name stays with the labelled rows, and else the id with the larger side.
    labelled = np.isin(known.group[rows], known.group[list(known.named.values())])
    stays = side[labelled].all() if labelled.any() else side.mean() > 0.5
    return rows[~side if stays else side]


def _cut(sketch: Sketch, rows: Ints, merges: Sequence[Merge]) -> Bools:
    nodes, places, _ = np.intersect1d(sketch.rows, rows, assume_unique=True, return_indices=True)
    if len(nodes) >= min(_ENOUGH, len(rows)):
        edges = sketch.survey.shared[places]
        graph = edges[:, places]
    else:
        nodes = rows[:: 1 + len(rows) // _OWN_GRAPH]
        graph = edges = shared_neighbours(sketch.points[nodes])
    within = [m.rows for m in merges if all(np.isin(part, rows).mean() > 0.5 for part in m.rows)]
    merged = [(np.isin(nodes, first), np.isin(nodes, second)) for first, second in within]
    side = weakest_cut(graph, edges.sum(axis=1), [(a, b) for a, b in merged if a.any() and b.any()])
    if not within and leak(graph, side) > _LEAKY:
        side = kmeans(sketch.points[nodes], 2, seed=0, starts=2) == 0
    if len(nodes) == len(rows):
        return side
    return side[nearest_rows(sketch.points[rows], sketch.points[nodes])]


def _strays(opinion: Opinion, rows: Ints, merges: Sequence[Merge]) -> Bools:
    """The rows that look more like one other cluster, or else those that come nearest to it."""
    own = opinion.own[rows]
    id = opinion.labels[rows[0]]
    elsewhere = opinion.of(rows, opinion.ids) * (opinion.ids != id)
    for part in (part for merge in merges for part in merge.rows):
        if len(part) <= max(_SEEN, _SMALL * len(rows)):
            elsewhere[np.isin(rows, part)] *= _VOUCHED
    rival = elsewhere.argmax(axis=1)
    chance = elsewhere.max(axis=1)
    is_stray = (chance > own) | (chance == chance.max())
    return np.asarray(is_stray & (rival == np.bincount(rival, chance * is_stray).argmax()))


def _are_alike(first: Ints, second: Ints) -> bool:
    needed = _ALIKE * max(len(first), len(second))
    return min(len(first), len(second)) >= needed and np.isin(first, second).sum() >= needed
