"""Which clusters of a question to look at first, and which may be one, from posterior draws."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import truedraw as td
from truedraw.cluster.answers import Answer, Merge, Move, Name, Question, Split
from truedraw.cluster.cells import cells_of
from truedraw.cluster.concepts.neighbors import Neighbors
from truedraw.cluster.concepts.protocol import Encoding
from truedraw.cluster.partition import labels_of
from truedraw.cluster.validity import encode_over
from truedraw.model.core import Bools, Floats

_CELLS = 120
_DRAWS = 500
_RECENT = 6  # answers about clusters that the draws heed; the question itself shows the rest
_SECONDS = 2.0  # for the draws, after which they heed none
_POSTERIOR_WEIGHT = 0.5  # of the chance that a cluster is mixed, beside the doubt about its rows
_SUGGESTED = 3  # merges at most
_LIKELY = 0.7  # two clusters may be one if this share of the draws that hold either hold both


@dataclass(frozen=True)
class Review:
    """Positions in a question: all of them in `order` of doubt, and pairs that may be one."""

    order: tuple[int, ...]
    merges: tuple[tuple[int, int], ...]


def review(
    question: Question, measure: Floats, confidence: Floats, apart: Bools, tolerance: float
) -> Review:
    """`measure` is from `measures`, and `apart` marks the pairs of positions known to differ."""
    is_inside = measure >= 1 - tolerance
    mixed = (~is_inside & (measure > tolerance)).mean(axis=0)
    doubt = np.array([1 - confidence[rows].mean() for rows in question.clusters])
    order = np.argsort(-doubt - _POSTERIOR_WEIGHT * mixed, kind="stable")
    return Review(tuple(order.tolist()), _likely_merges(is_inside, apart))


def measures(
    question: Question,
    points: Floats,
    answers: Sequence[Answer],
    tolerance: float,
    options: dict[str, Any],
) -> Floats:
    """For each exact draw, the share μ of each of the question's clusters that it holds."""
    position = labels_of(question.clusters)
    cells = cells_of(points, position, _CELLS)
    family = Neighbors().over(cells.centres, None)
    recent = [a for a in answers if isinstance(a, Split | Merge | Name | Move)][-_RECENT:]

    def draw(encoding: Encoding, time_limit: float | None) -> Bools:
        keywords = options | {"method": "auto", "time_limit": time_limit, "progress": False}
        values = td.sample(encoding.model, _DRAWS, **keywords).values
        return np.asarray(values[:, encoding.indicator[cells.medoids]] > 0)

    try:
        holds = draw(encode_over(family, cells.of_row, recent, tolerance), _SECONDS)
    except td.LimitError:
        holds = draw(encode_over(family, cells.of_row, [], tolerance), None)  # a tree is quick
    sizes = np.zeros((len(cells.medoids), len(question.clusters)))
    np.add.at(sizes, (cells.of_row, position), 1)
    return np.asarray(holds @ sizes / sizes.sum(axis=0))


def _likely_merges(is_inside: Bools, apart: Bools) -> tuple[tuple[int, int], ...]:
    """The likeliest pairs first, with no cluster in two."""
    both = is_inside.T.astype(float) @ is_inside
    either = both.diagonal() + both.diagonal()[:, None] - both
    share = np.triu(both / np.maximum(either, 1), 1) * ~apart
    merges: list[tuple[int, int]] = []
    taken: set[int] = set()
    for a, b in sorted(np.argwhere(share >= _LIKELY).tolist(), key=lambda at: -share[*at]):
        if taken.isdisjoint((a, b)):
            merges.append((a, b))
            taken |= {a, b}
    return tuple(merges[:_SUGGESTED])
