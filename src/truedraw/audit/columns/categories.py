"""Categories that only one of the tables has."""

import numpy as np

from truedraw._text import counted, listed, percent
from truedraw.audit.chance import all_in_one_set, largest_allowed
from truedraw.audit.columns.column import Categories, Part
from truedraw.audit.columns.shares import only_value
from truedraw.audit.finding import Finding, State
from truedraw.model.core import Floats, Ints

_LOOK = 50  # times the level of an alarm
_MENTIONED = 0.01  # the chance below which a second fact about a column is worth a sentence
_NAMED = 4  # categories in a sentence


def dropped_and_invented(columns: list[Categories], level: float) -> list[Finding]:
    if not columns:
        return []
    tests = [_chances(column) for column in columns]
    every = np.concatenate([chances.ravel() for _, chances in tests])
    alarm = largest_allowed(every, level)
    look = largest_allowed(every, _LOOK * level)
    findings = []
    for column, (counts, chances) in zip(columns, tests, strict=True):
        # For each set, the least chance of a part that the other set lacks.
        least = np.where(counts[::-1] == 0, chances, np.inf).min(axis=1)
        if least.min() <= look:
            findings.append(_finding(column, "alarm" if least.min() <= alarm else "look", least))
    return findings


def _chances(column: Categories) -> tuple[Ints, Floats]:
    """For each set and part: its rows, and the chance that the part lies wholly in that set."""
    counts = np.transpose([column.counts(part) for part in column.tested()])
    real, generated = column.totals.tolist()
    sizes = counts.sum(axis=0)
    chances = [all_in_one_set(sizes, real, generated), all_in_one_set(sizes, generated, real)]
    return counts, np.array(chances)


def _finding(column: Categories, state: State, least: Floats) -> Finding:
    counts = np.diff(column.below)
    sentences = []
    parts = []
    size = 0.0
    flagged = np.zeros(len(column.codes), dtype=bool)
    for side in np.flatnonzero(least <= max(least.min(), _MENTIONED)).tolist():
        codes = np.flatnonzero(counts[1 - side] == 0)
        own = [column.part(code, code + 1) for code in codes.tolist()]
        rows = int(counts[side, codes].sum())
        share = rows / int(column.totals[side])
        sentences.append(_sentence(column, side, own, f"{counted(rows, 'row')} ({percent(share)})"))
        parts += own[:_NAMED]
        size = max(size, share)
        flagged |= np.isin(column.codes, codes)
    if state == "look":
        sentences.append("Chance is not ruled out.")
    evidence = column.evidence(flagged, column.chart(*parts))
    return Finding("categories", state, " ".join(sentences), size, (evidence,), (column.name,))


def _sentence(column: Categories, side: int, parts: list[Part], rows: str) -> str:
    names = listed((part.label for part in parts), _NAMED)
    if side == 1:
        return f"{column.title} is {names} in {rows} of the generated table, and in no real row."
    only = only_value(column)
    start = f"is always {only.label}, and never" if only else "is never"
    return f"The generated {column.title} {start} {names}, which the real table has in {rows}."
