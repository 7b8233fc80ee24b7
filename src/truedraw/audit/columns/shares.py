"""Shares that differ between the tables: of each part of a column, and of its blanks."""

import numpy as np

from truedraw._text import percent
from truedraw.audit.chance import fisher
from truedraw.audit.columns.column import Part, PooledColumn
from truedraw.audit.finding import Bar, Finding, State, both_shares

# In a large table every difference is beyond chance. An alarm also takes one of these.
_RATIO, _DIFFERENCE = 1.5, 0.05


def distributions(columns: list[PooledColumn], level: float) -> list[Finding]:
    tested = [(column, column.tested()) for column in columns]
    tests = sum(len(parts) for _, parts in tested)
    findings = []
    for column, parts in tested:
        real, generated = np.transpose([column.counts(part) for part in parts])
        p_values = fisher(real, column.totals[0], generated, column.totals[1])
        if different := [parts[at] for at in np.flatnonzero(p_values * tests <= level)]:
            findings.append(_distribution(column, different))
    return findings


def blanks(columns: list[PooledColumn], level: float) -> list[Finding]:
    """Also cells such as "abc" among numbers, which are out of range."""
    cases = [
        (column, check, label, cells)
        for column in columns
        for check, label, cells in (
            ("blanks", "blank", column.blank),
            ("range", "unreadable", (column.codes < 0) & ~column.blank),
        )
        if cells.any()
    ]
    findings = []
    for column, check, label, cells in cases:
        real, generated = np.split(cells, [column.real])
        if fisher(real.sum(), len(real), generated.sum(), len(generated)) * len(cases) > level:
            continue
        bar = Bar(label, float(real.mean()), float(generated.mean()), flagged=True)
        state = _state(bar.real, bar.generated)
        text = f"{column.title} is {label} in {both_shares(bar.real, bar.generated)}."
        evidence = column.evidence(cells, (bar,))
        size = abs(bar.real - bar.generated)
        findings.append(
            Finding(check, state, _hedged(text, state), size, (evidence,), (column.name,))
        )
    return findings


def only_value(column: PooledColumn) -> Part | None:
    """The value of every generated row that has one, if they all have the same."""
    codes = np.flatnonzero(np.diff(column.below[1])).tolist()
    return column.part(codes[0], codes[0] + 1) if len(codes) == 1 else None


def _distribution(column: PooledColumn, different: list[Part]) -> Finding:
    def rank(part: Part) -> tuple[bool, float]:
        real, generated = column.shares(part).tolist()
        return _state(real, generated) == "alarm", abs(real - generated)

    only = only_value(column)
    part = only or max(different, key=rank)
    real, generated = column.shares(part).tolist()
    if only:
        state: State = "alarm"
        text = f"{column.title} is {part.label} in every generated row, "
        text += f"and in {percent(real)} of the real ones."
    else:
        state = _state(real, generated)
        text = f"{column.title} is {part.label} in {both_shares(real, generated)}."
    evidence = column.evidence(column.within(part), column.chart(part))
    size = abs(real - generated)
    return Finding("distribution", state, _hedged(text, state), size, (evidence,), (column.name,))


def _state(real: float, generated: float) -> State:
    low, high = sorted((real, generated))
    return "alarm" if high >= _RATIO * low or high - low >= _DIFFERENCE else "look"


def _hedged(text: str, state: State) -> str:
    return text if state == "alarm" else f"{text} That is beyond chance, but slight."
