"""What the published algorithms share: Balcan and Blum's buckets, and one round of feedback."""

from collections.abc import Callable
from dataclasses import dataclass

from truedraw._errors import ModelError
from truedraw.cluster.answers import Accept, Answer, Merge, Question, Split, frozen, resolve
from truedraw.model.core import Ints

User = Callable[[Question], Answer]


@dataclass(frozen=True, eq=False)
class Result:
    """The clustering found, and the splits and merges that it took."""

    labels: Ints
    answers: list[Answer]


def buckets(
    points: list[list[int]], k: int, consistency: Callable[[list[int]], float], epsilon: float = 0.0
) -> list[list[int]]:
    """Balcan and Blum's partition of the points, each a list of rows that go together.

    A set is α-consistent if `consistency`, the share of candidates that keep it in one cluster, is
    at least α. Each point goes in the first of k buckets that stays 1/k²-consistent with it, and a
    bucket is output once it is at most (1 − 1/k²)-consistent.

    The pseudocode loses the buckets left open and the points that fit none; they are output too.
    """
    alpha = 1 / k**2 + epsilon
    filling: list[list[int]] = [[] for _ in range(k)]
    output = []
    for point in points:
        at = next((at for at in range(k) if consistency(filling[at] + point) >= alpha), None)
        if at is None:
            output.append(point)
            continue
        filling[at] += point
        if consistency(filling[at]) <= 1 - alpha:
            output.append(filling.pop(at))
            filling.append([])
    return output + [rows for rows in filling if rows]


def consult(user: User, clusters: list[list[int]]) -> Answer:
    """The user's answer to this partition, with its rows."""
    question = Question(tuple(frozen(sorted(c)) for c in clusters), tuple(range(len(clusters))))
    answer = resolve(user(question), question, sum(map(len, clusters)))
    if not isinstance(answer, Split | Merge | Accept):
        raise ModelError(f"the published algorithms take Split, Merge and Accept, not {answer}")
    return answer
