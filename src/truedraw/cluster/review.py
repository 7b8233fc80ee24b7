"""What the posterior says of a question: where to look, what to do next, and how good it is.

`joint` is the posterior over every row's label. A cluster's *position* is its index in the
question, and a *slip* is a mistaken answer.
"""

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
_MAX_SUGGESTED_MERGES = 3
_MIN_MERGE_COSINE = 0.55  # of two clusters' mean chances; past it, most pairs were one cluster
_MIN_SLIP_CHANCE = 0.5  # an answer that is likelier than this to be a mistake is pointed out
_MAX_MISPLACED_WHEN_DONE = 0.01
_MIN_CLUSTERS_FOR_MERGES = 8  # from which merges can be quicker than names
_MAX_SPLITS = 2  # after this many, the advice is to name rows


@dataclass(frozen=True)
class Review:
    """`order` has the clusters' positions, the most doubtful first.

    `merges` has pairs of positions that are likely one cluster. `next` is what is most worth doing
    now. `suspect` is the position in `run.answers` of an answer that looks wrong, if one does.
    """

    order: tuple[int, ...]
    merges: tuple[tuple[int, int], ...]
    next: Step
    misplaced: Misplaced
    suspect: int | None


def by_doubt(
    question: Question, joint: JointPosterior, confidence: Floats, tolerance: float
) -> tuple[int, ...]:
    """The positions of the question's clusters, the most doubtful first.

    Doubt adds the rows' mean chance of being misplaced to the weighted chance that the cluster is
    mixed, which is the share of draws that do not keep it together.
    """
    doubt = [
        1 - confidence[rows].mean() + _MIXED_WEIGHT * np.mean(joint.shares(rows) < 1 - tolerance)
        for rows in question.clusters
    ]
    return tuple(np.argsort(np.negative(doubt), kind="stable").tolist())


def likely_merges(
    question: Question, joint: JointPosterior, apart: Bools
) -> tuple[tuple[int, int], ...]:
    """Pairs of positions of clusters that seem to be one, the likeliest first.

    No cluster is in two pairs. `apart` marks the pairs known to differ.
    """
    means = np.array([joint.chances[rows].mean(axis=0) for rows in question.clusters])
    means /= np.linalg.norm(means, axis=1, keepdims=True)
    cosine = np.triu(means @ means.T, 1) * ~apart
    merges: list[tuple[int, int]] = []
    taken: set[int] = set()
    candidates = np.argwhere(cosine >= _MIN_MERGE_COSINE).tolist()
    for a, b in sorted(candidates, key=lambda at: -cosine[*at]):
        if taken.isdisjoint((a, b)):
            merges.append((a, b))
            taken |= {a, b}
    return tuple(merges[:_MAX_SUGGESTED_MERGES])


def suspect(joint: JointPosterior) -> int | None:
    """The position of the answer that is likeliest to be a mistake, if any is likely."""
    slips = {
        position: chance for position, chance in joint.slips().items() if chance > _MIN_SLIP_CHANCE
    }
    return max(slips, key=slips.__getitem__, default=None)


def next_step(question: Question, answers: Sequence[Answer], misplaced: Misplaced) -> Step:
    """Whether to advise work on clusters, naming rows, or stopping.

    Merges are quicker than names while a table is cut into many pure pieces. Splits show that the
    true clusters overlap, above all as a first answer, and then rows teach more.
    """
    if misplaced.value <= _MAX_MISPLACED_WHEN_DONE:
        return "done"
    if not all(isinstance(answer, Split | Merge | Name) for answer in answers):
        return "rows"
    splits = [isinstance(answer, Split) for answer in answers]
    is_promising = len(question.ids) >= _MIN_CLUSTERS_FOR_MERGES and not any(splits[:1])
    return "clusters" if is_promising and sum(splits) < _MAX_SPLITS else "rows"
