"""Which clusters of a question to look at first, and which may be one, from posterior draws."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from truedraw.cluster.answers import Answer, Question
from truedraw.cluster.guess.sketch import Sketch


@dataclass(frozen=True)
class Review:
    """Positions in a question: all of them in `order` of doubt, and pairs that may be one."""

    order: tuple[int, ...]
    merges: tuple[tuple[int, int], ...]


def review(
    question: Question,
    sketch: Sketch,
    answers: Sequence[Answer],
    tolerance: float,
    options: dict[str, Any],
) -> Review:
    sizes = np.array([len(rows) for rows in question.clusters])
    return Review(tuple(np.argsort(-sizes, kind="stable").tolist()), ())
