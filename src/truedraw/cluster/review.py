"""What the posterior says of a question: where to look, what to do next, and how good it is."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from truedraw.cluster.answers import Answer, Merge, Name, Question, Split
from truedraw.cluster.inference.calibration import Misplaced
from truedraw.cluster.inference.joint import JointPosterior
from truedraw.model.core import Bools, Floats

Step = Literal["clusters", "rows", "done"]

_MIXED_WEIGHT = 0.5  # of the chance that a cluster is mixed, beside the doubt about its rows
_SUGGESTED = 3  # merges at most
_ALIKE = 0.55  # the cosine of two clusters' mean chances, past which most such pairs were one kind
_SUSPECT = 0.5  # the chance of a slip, from which an answer is pointed out
_FEW_MISPLACED = 0.01
_MANY_CLUSTERS = 8  # from which merges can be quicker than names
_MOST_SPLITS = 2


@dataclass(frozen=True)
class Review:
    """`order` has every position in the question, by doubt, and `merges` pairs that are likely one.

    `next` is what is most worth doing now. `suspect` is the position in `run.answers` of an answer
    that looks wrong, if one does.
    """

    order: tuple[int, ...]
    merges: tuple[tuple[int, int], ...]
    next: Step
    misplaced: Misplaced
    suspect: int | None


def by_doubt(
    question: Question, joint: JointPosterior, confidence: Floats, tolerance: float
) -> tuple[int, ...]:
    """A cluster is mixed in a draw that does not hold it together."""
    doubt = [
        1 - confidence[rows].mean() + _MIXED_WEIGHT * np.mean(joint.shares(rows) < 1 - tolerance)
        for rows in question.clusters
    ]
    return tuple(np.argsort(np.negative(doubt), kind="stable").tolist())


def likely_merges(
    question: Question, joint: JointPosterior, apart: Bools
) -> tuple[tuple[int, int], ...]:
    """The likeliest first, with no cluster in two. `apart` marks the pairs known to differ."""
    means = np.array([joint.chances[rows].mean(axis=0) for rows in question.clusters])
    means /= np.linalg.norm(means, axis=1, keepdims=True)
    cosine = np.triu(means @ means.T, 1) * ~apart
    merges: list[tuple[int, int]] = []
    taken: set[int] = set()
    for a, b in sorted(np.argwhere(cosine >= _ALIKE).tolist(), key=lambda at: -cosine[*at]):
        if taken.isdisjoint((a, b)):
            merges.append((a, b))
            taken |= {a, b}
    return tuple(merges[:_SUGGESTED])


def suspect(joint: JointPosterior) -> int | None:
    slips = {position: chance for position, chance in joint.slips().items() if chance > _SUSPECT}
    return max(slips, key=slips.__getitem__, default=None)


def next_step(question: Question, answers: Sequence[Answer], misplaced: Misplaced) -> Step:
    """Merges are quicker than names while a table is cut into many pure pieces.

    Splits show that its kinds overlap, above all as a first answer, and then rows teach more.
    """
    if misplaced.value <= _FEW_MISPLACED:
        return "done"
    if not all(isinstance(answer, Split | Merge | Name) for answer in answers):
        return "rows"
    splits = [isinstance(answer, Split) for answer in answers]
    is_promising = len(question.ids) >= _MANY_CLUSTERS and not any(splits[:1])
    return "clusters" if is_promising and sum(splits) < _MOST_SPLITS else "rows"
