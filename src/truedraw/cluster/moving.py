"""Answers and labels about an earlier table, translated to the rows of the current one.

Row i of the earlier table is now row `places[i]`, or is missing if that is −1.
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
    """The answer about those of its rows that remain, or None if it says nothing about them."""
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
    """A label for each of the m current rows, or −1 for one that the earlier table lacks."""
    moved = np.full(m, -1)
    moved[places[places >= 0]] = labels[places >= 0]
    return moved


def moved_cover(cover: Cover, places: Ints, m: int) -> Cover:
    """The weights that `driver.py` keeps for rows, without those of the rows that are missing."""
    doublings = {int(places[row]): times for row, times in cover.doublings.items()}
    doublings.pop(-1, None)
    return Cover(min(cover.k, m), doublings)
