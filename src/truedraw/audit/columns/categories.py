"""Find categories that only the real table has (dropped), or only the generated one (invented).

A category of k rows lies wholly in one of two equal sets once in 2^k times. Categories may raise an
alarm from the largest down, until those chances add up to the test's level. A "look" is a weaker
finding, at a looser level. A *bin* is one category, or all the rare ones together. A column numbers
its categories by *codes*, and a *side* is the real table (0) or the generated one (1).
"""

from itertools import compress

import numpy as np

from truedraw._text import counted, listed, percent
from truedraw.audit.chance import all_in_one_set, largest_allowed
from truedraw.audit.columns.column import Bin, Categories
from truedraw.audit.columns.shares import sole_generated_value
from truedraw.audit.finding import Finding, State
from truedraw.model.core import Bools, Floats, Ints

_LOOK_FACTOR = 50  # the level of a "look", over that of an alarm
_MAX_NAMED = 4  # categories in a sentence
_CHECK_OF_SIDE = ("dropped", "invented")  # for a category that is only real, or only generated


def dropped_and_invented(columns: list[Categories], level: float) -> list[Finding]:
    if not columns:
        return []
    tests = [_chances(column) for column in columns]
    all_chances = np.concatenate([chances.ravel() for _, chances in tests])
    alarm_threshold = largest_allowed(all_chances, level)
    look_threshold = largest_allowed(all_chances, _LOOK_FACTOR * level)
    findings = []
    for column, (counts, chances) in zip(columns, tests, strict=True):
        # Each bin is judged by its own chance, so an alarm takes no rare category along.
        is_absent_from_other_set = counts[::-1] == 0
        chances = np.where(is_absent_from_other_set, chances, np.inf)
        if (is_alarm := chances <= alarm_threshold).any():
            findings.append(_finding(column, "alarm", is_alarm))
        if (is_look := (chances <= look_threshold) & ~is_alarm).any():
            findings.append(_finding(column, "look", is_look))
    return findings


def _chances(column: Categories) -> tuple[Ints, Floats]:
    """For each set and bin: its rows, and the chance that the bin lies wholly in that set."""
    counts = np.transpose([column.counts(bin) for bin in column.tested_bins()])
    real, generated = column.totals.tolist()
    sizes = counts.sum(axis=0)
    chances = [all_in_one_set(sizes, real, generated), all_in_one_set(sizes, generated, real)]
    return counts, np.array(chances)


def _finding(column: Categories, state: State, is_reported: Bools) -> Finding:
    """`is_reported[side, bin]` marks the bins that only the real (0) or generated (1) set has."""
    counts = column.counts_by_code
    tested = column.tested_bins()
    sides = np.flatnonzero(is_reported.any(axis=1)).tolist()
    sentences = []
    bins = []
    size = 0.0
    flagged = np.zeros(len(column.codes), dtype=bool)
    for side in sides:
        reported = compress(tested, is_reported[side])
        codes = [code for bin in reported for code in range(bin.start, bin.stop)]
        side_bins = [column.bin(code, code + 1) for code in codes]
        rows = int(counts[side, codes].sum())
        share = rows / int(column.totals[side])
        sentences.append(
            _sentence(column, side, side_bins, f"{counted(rows, 'row')} ({percent(share)})")
        )
        bins += side_bins[:_MAX_NAMED]
        size = max(size, share)
        flagged |= np.isin(column.codes, codes)
    if state == "look":
        sentences.append("Chance is not ruled out.")
    evidence = column.evidence(flagged, column.chart(*bins))
    also_fails = tuple(_CHECK_OF_SIDE[side] for side in sides)
    text = " ".join(sentences)
    return Finding(
        "categories",
        state,
        text,
        size=size,
        evidence=(evidence,),
        columns=(column.name,),
        also_fails=also_fails,
    )


def _sentence(column: Categories, side: int, bins: list[Bin], rows: str) -> str:
    names = listed((bin.label for bin in bins), _MAX_NAMED)
    if side == 1:
        return f"{column.title} is {names} in {rows} of the generated table, and in no real row."
    only = sole_generated_value(column)
    start = f"is always {only.label}, and never" if only else "is never"
    return f"The generated {column.title} {start} {names}, which the real table has in {rows}."
