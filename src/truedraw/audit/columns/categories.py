"""Categories that only one of the tables has.

A category of k rows lies wholly in one of two equal sets once in 2^k times. Categories are admitted
from the largest down, until those chances add up to the test's level.
"""

from itertools import compress

import numpy as np

from truedraw._text import counted, listed, percent
from truedraw.audit.chance import all_in_one_set, largest_allowed
from truedraw.audit.columns.column import Categories, Part
from truedraw.audit.columns.shares import only_value
from truedraw.audit.finding import Finding, State
from truedraw.model.core import Bools, Floats, Ints

_LOOK = 50  # times the level of an alarm
_NAMED = 4  # categories in a sentence
_CHECK_OF_SIDE = ("dropped", "invented")  # for a category that is only real, or only generated


def dropped_and_invented(columns: list[Categories], level: float) -> list[Finding]:
    if not columns:
        return []
    tests = [_chances(column) for column in columns]
    every = np.concatenate([chances.ravel() for _, chances in tests])
    alarm = largest_allowed(every, level)
    look = largest_allowed(every, _LOOK * level)
    findings = []
    for column, (counts, chances) in zip(columns, tests, strict=True):
        # Each part is judged by its own chance, so an alarm takes no rare category along.
        chances = np.where(counts[::-1] == 0, chances, np.inf)
        if (is_alarm := chances <= alarm).any():
            findings.append(_finding(column, "alarm", is_alarm))
        if (is_odd := (chances <= look) & ~is_alarm).any():
            findings.append(_finding(column, "look", is_odd))
    return findings


def _chances(column: Categories) -> tuple[Ints, Floats]:
    """For each set and part: its rows, and the chance that the part lies wholly in that set."""
    counts = np.transpose([column.counts(part) for part in column.tested()])
    real, generated = column.totals.tolist()
    sizes = counts.sum(axis=0)
    chances = [all_in_one_set(sizes, real, generated), all_in_one_set(sizes, generated, real)]
    return counts, np.array(chances)


def _finding(column: Categories, state: State, is_own: Bools) -> Finding:
    """`is_own[side, part]` marks the tested parts to report, which only that set has."""
    counts = np.diff(column.below)
    tested = column.tested()
    sides = np.flatnonzero(is_own.any(axis=1)).tolist()
    sentences = []
    parts = []
    size = 0.0
    flagged = np.zeros(len(column.codes), dtype=bool)
    for side in sides:
        reported = compress(tested, is_own[side])
        codes = [code for part in reported for code in range(part.start, part.stop)]
        own = [column.part(code, code + 1) for code in codes]
        rows = int(counts[side, codes].sum())
        share = rows / int(column.totals[side])
        sentences.append(_sentence(column, side, own, f"{counted(rows, 'row')} ({percent(share)})"))
        parts += own[:_NAMED]
        size = max(size, share)
        flagged |= np.isin(column.codes, codes)
    if state == "look":
        sentences.append("Chance is not ruled out.")
    evidence = column.evidence(flagged, column.chart(*parts))
    also = tuple(_CHECK_OF_SIDE[side] for side in sides)
    text = " ".join(sentences)
    return Finding("categories", state, text, size, (evidence,), (column.name,), also)


def _sentence(column: Categories, side: int, parts: list[Part], rows: str) -> str:
    names = listed((part.label for part in parts), _NAMED)
    if side == 1:
        return f"{column.title} is {names} in {rows} of the generated table, and in no real row."
    only = only_value(column)
    start = f"is always {only.label}, and never" if only else "is never"
    return f"The generated {column.title} {start} {names}, which the real table has in {rows}."
