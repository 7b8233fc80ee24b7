"""Find shares of rows that differ between the real and generated tables, by Fisher's exact test.

The shares are those of a column's blanks, and of its *bins*: ranges of values, or categories. A
difference that is significant but slight gets the state "look", which is short of an "alarm".
"""

import numpy as np

from truedraw._text import percent
from truedraw.audit.chance import fisher_p_value
from truedraw.audit.columns.column import Bin, PooledColumn
from truedraw.audit.finding import Bar, Finding, State, describe_shares

# In a large table every difference is beyond chance. So for an alarm, two shares must also differ
# by this ratio or this difference.
_MIN_RATIO, _MIN_DIFFERENCE = 1.5, 0.05


def distributions(columns: list[PooledColumn], level: float) -> list[Finding]:
    """A finding for each column with a bin whose share differs, by Fisher with Bonferroni."""
    tested = [(column, column.tested_bins()) for column in columns]
    tests = sum(len(bins) for _, bins in tested)
    findings = []
    for column, bins in tested:
        real, generated = np.transpose([column.counts(bin) for bin in bins])
        p_values = fisher_p_value(real, column.totals[0], generated, column.totals[1])
        if different := [bins[at] for at in np.flatnonzero(p_values * tests <= level)]:
            findings.append(_distribution(column, different))
    return findings


def blanks(columns: list[PooledColumn], level: float) -> list[Finding]:
    """Findings on shares of blank cells, and of unreadable ones such as "abc" among numbers.

    Unreadable cells are reported under the check "range".
    """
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
        real, generated = np.split(cells, [column.n_real])
        p_value = fisher_p_value(real.sum(), len(real), generated.sum(), len(generated))
        if p_value * len(cases) > level:
            continue
        bar = Bar(label, float(real.mean()), float(generated.mean()), flagged=True)
        state = _state(bar.real, bar.generated)
        text = f"{column.title} is {label} in {describe_shares(bar.real, bar.generated)}."
        evidence = column.evidence(cells, (bar,))
        size = abs(bar.real - bar.generated)
        findings.append(
            Finding(
                check,
                state,
                _hedged(text, state),
                size=size,
                evidence=(evidence,),
                columns=(column.name,),
            )
        )
    return findings


def sole_generated_value(column: PooledColumn) -> Bin | None:
    """The value of every generated row that has one, if they all have the same."""
    codes = np.flatnonzero(column.counts_by_code[1]).tolist()
    return column.bin(codes[0], codes[0] + 1) if len(codes) == 1 else None


def _distribution(column: PooledColumn, different: list[Bin]) -> Finding:
    """The finding on the clearest of the bins whose shares are `different`."""

    def rank(bin: Bin) -> tuple[bool, float]:
        real, generated = column.shares(bin).tolist()
        return _state(real, generated) == "alarm", abs(real - generated)

    only = sole_generated_value(column)
    bin = only or max(different, key=rank)
    real, generated = column.shares(bin).tolist()
    if only:
        state: State = "alarm"
        text = f"{column.title} is {bin.label} in every generated row, "
        text += f"and in {percent(real)} of the real ones."
    else:
        state = _state(real, generated)
        text = f"{column.title} is {bin.label} in {describe_shares(real, generated)}."
    evidence = column.evidence(column.within(bin), column.chart(bin))
    size = abs(real - generated)
    return Finding(
        "distribution",
        state,
        _hedged(text, state),
        size=size,
        evidence=(evidence,),
        columns=(column.name,),
    )


def _state(real: float, generated: float) -> State:
    low, high = sorted((real, generated))
    return "alarm" if high >= _MIN_RATIO * low or high - low >= _MIN_DIFFERENCE else "look"


def _hedged(text: str, state: State) -> str:
    return text if state == "alarm" else f"{text} That is beyond chance, but slight."
