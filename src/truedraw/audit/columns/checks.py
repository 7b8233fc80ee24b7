"""Run every check on the columns of a real and a generated table, and gather the findings.

Each family of tests gets its own part of the chance of a false alarm, from a `Budget`.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from truedraw.audit.chance import Budget
from truedraw.audit.columns.categories import dropped_and_invented
from truedraw.audit.columns.column import Categories, Numbers, PooledColumn
from truedraw.audit.columns.joint import joint_relation
from truedraw.audit.columns.matched import match
from truedraw.audit.columns.ranges import out_of_range
from truedraw.audit.columns.relations import MAX_COLUMNS, relations
from truedraw.audit.columns.shares import blanks, distributions
from truedraw.audit.finding import Finding
from truedraw.data.tables.parsed import ParsedTable
from truedraw.model.core import Ints

_CHECKS = ("distribution", "categories", "range", "blanks", "relations")


@dataclass(frozen=True)
class ColumnComparison:
    """The result of `compare`. `untested` says why each column was left out, wholly or in part."""

    columns: list[PooledColumn]
    untested: dict[str, str]
    findings: list[Finding]


def compare(
    real: ParsedTable,
    generated: ParsedTable,
    excluded: Collection[int],
    budget: Budget,
    items: Ints | None = None,
) -> ColumnComparison:
    """Test each column that both tables have, but for those at the positions `excluded`.

    `items` are the real rows that decide what each column holds, or None if all do.
    """
    columns, untested = match(real, generated, excluded, items)
    nonempty = [column for column in columns if column.totals.all()]
    fully_tested = [column for column in nonempty if column.name not in untested]
    for column in fully_tested[MAX_COLUMNS:]:
        untested[column.name] = f"relations only: past the first {MAX_COLUMNS} columns"

    specific = [
        *dropped_and_invented(
            [c for c in nonempty if isinstance(c, Categories)], budget.categories
        ),
        *out_of_range([column for column in nonempty if isinstance(column, Numbers)], budget),
    ]
    shifts = distributions(nonempty, budget.distribution)
    findings = [
        *specific,
        *_unexplained(shifts, specific),
        *blanks(columns, budget.blanks),
        *relations(fully_tested[:MAX_COLUMNS], budget.relations),
    ]
    # The joint test leaves out each column that is the main subject of an alarm already.
    blamed = {name for found in findings if found.state == "alarm" for name in found.columns[:1]}
    unblamed = [column for column in fully_tested[:MAX_COLUMNS] if column.name not in blamed]
    findings += joint_relation(unblamed, budget.joint)
    failed = {found.check for found in findings + shifts}  # a shift that is explained is no pass
    findings += [Finding(check, "ok", "Nothing found.") for check in _CHECKS if check not in failed]
    # `body` marks the rows that are data, and not units or totals.
    rows = [np.flatnonzero(table.body) for table in (real, generated)]
    return ColumnComparison(columns, untested, [_by_input_rows(found, *rows) for found in findings])


def _by_input_rows(finding: Finding, real: Ints, generated: Ints) -> Finding:
    """The finding with its rows numbered as in the input. The checks skip any row of units."""
    evidence = (
        replace(one, real=real[one.real], generated=generated[one.generated])
        for one in finding.evidence
    )
    return replace(finding, evidence=tuple(evidence))


def _unexplained(shifts: list[Finding], specific: list[Finding]) -> list[Finding]:
    """The shifts in a column's shares that are over twice the size of its `specific` alarms.

    A new category or a value out of range shifts the shares too, which is not reported twice.
    """
    explained: dict[tuple[str, ...], float] = {}
    for found in specific:
        if found.state == "alarm":
            explained[found.columns] = explained.get(found.columns, 0) + found.size
    return [shift for shift in shifts if shift.size > 2 * explained.get(shift.columns, 0)]
