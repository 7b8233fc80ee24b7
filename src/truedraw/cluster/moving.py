"""Answers and labels about an earlier table, moved to the rows of today's.

Row i of the earlier table is row `places[i]` today, or is missing if that is −1.
"""

from dataclasses import replace

import numpy as np

from truedraw.cluster.answers import (
    Accept,
    Answer,
    Different,
    Label,
    Move,
    Same,
    Split,
    Unsure,
    frozen,
)
from truedraw.cluster.driver import Cover
from truedraw.model.core import Ints


def moved_answer(answer: Answer, places: Ints) -> Answer | None:
    """What it says of the rows that are left, or None if that is nothing."""
    parts = (places[rows] for rows in answer.rows)
    rows = tuple(frozen(np.sort(part[part >= 0])) for part in parts)
    if isinstance(answer, Accept):
        rows = tuple(part for part in rows if len(part))
    if not rows or min(map(len, rows)) < (2 if isinstance(answer, Split) else 1):
        return None
    if isinstance(answer, Label | Move):
        return replace(answer, row=int(rows[0][0]), rows=rows)
    if isinstance(answer, Same | Different | Unsure):
        return replace(answer, i=int(rows[0][0]), j=int(rows[1][0]), rows=rows)
    return replace(answer, rows=rows)


def moved_labels(labels: Ints, places: Ints, m: int) -> Ints:
    """With −1 for each of today's m rows that the earlier table lacks."""
    moved = np.full(m, -1)
    moved[places[places >= 0]] = labels[places >= 0]
    return moved


def moved_cover(cover: Cover, places: Ints, m: int) -> Cover:
    doublings = {int(places[row]): times for row, times in cover.doublings.items()}
    doublings.pop(-1, None)
    return Cover(min(cover.k, m), doublings)
