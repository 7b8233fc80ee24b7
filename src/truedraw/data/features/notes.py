"""The notes that tell a person how a table was turned into features.

A *spec* says how one column is read, and a category's *levels* are the words that get a feature. A
column with no spec is *only shown*, and `reasons` says why, by its position `at`. A *serial* is a
spreadsheet's day number, and a table's `body` marks the rows that are data.
"""

from collections import defaultdict

import numpy as np

from truedraw._arrays import Bools, Floats
from truedraw._text import counted, excerpt, listed
from truedraw.data.features.spec import FeatureSpec, has_value
from truedraw.data.tables.dates import format_date, from_serials, may_hold_serials
from truedraw.data.tables.parsed import ParsedTable

_MAX_NAMES = 40  # of columns, in one line
_MAX_NOTES = 10  # of one sort
_MAX_OUTSIDE_SHARE = 0.1  # of the new rows: chance puts a few outside any range
_HEADINGS = {
    "number": "Numbers",
    "amount": "Amounts, on a log scale",
    "category": "Categories",
    "flag": "Flags",
    "date": "Dates",
    "time": "Times",
    "filled": "Mostly blank, so read as filled or not",
}


def summary(
    table: ParsedTable, specs: tuple[FeatureSpec, ...], reasons: dict[int, str]
) -> list[str]:
    """How each column was read, or why it was not."""
    using = f"Using {counted(len(specs), 'column')}"
    if all(spec.kind == "number" for spec in specs):
        notes = [f"{using}: {listed((spec.name for spec in specs), _MAX_NAMES)}"]
    else:
        notes = [f"{using}:"]
        rows = has_value(specs, table)
        for kind, heading in _HEADINGS.items():
            if names := [_described(table, one, rows) for one in specs if one.kind == kind]:
                notes.append(f"{heading}: {listed(names, _MAX_NAMES)}")
    if reasons:
        notes.append(f"Only shown: {grouped(table, reasons)}")
    return notes + ambiguous_dates(table, reasons) + truncated(_possible_dates(table, specs))


def grouped(table: ParsedTable, reasons: dict[int, str]) -> str:
    """The columns that are only shown, grouped by reason: "a, b (id); c (constant)"."""
    groups = defaultdict(list)
    for at, reason in reasons.items():
        groups[reason].append(excerpt(table.names[at], 40) or f"column {at + 1}")
    return "; ".join(f"{listed(names)} ({reason})" for reason, names in groups.items())


def ambiguous_dates(table: ParsedTable, reasons: dict[int, str]) -> list[str]:
    """A note for each column that is left out because its dates are ambiguous."""
    return [
        str(table.date_ambiguity(at)) for at, why in reasons.items() if why == "ambiguous dates"
    ]


def _possible_dates(table: ParsedTable, specs: tuple[FeatureSpec, ...]) -> list[str]:
    notes = []
    for spec in specs:
        if spec.kind == "number" and may_hold_serials(table.columns[spec.at]):
            days = from_serials(table.numbers(spec.at))
            notes.append(
                f"{excerpt(spec.name, 40)} is read as numbers. If they are a spreadsheet's day "
                f'numbers, for {_date_range(days)}, put "date" in its name'
            )
    return notes


def _date_range(days: Floats) -> str:
    return f"{format_date(np.nanmin(days))} to {format_date(np.nanmax(days))}"


def _described(table: ParsedTable, spec: FeatureSpec, rows: Bools) -> str:
    name = excerpt(spec.name, 40)
    if spec.kind == "date":
        scale = ", by the log of how long ago" if spec.knee else ""
        return f"{name} ({_date_range(table.days(spec.at))}{scale})"
    if spec.kind == "category":
        words = np.count_nonzero(table.words(spec.at).counts(rows))
        rare = words - len(spec.levels)
        return f"{name} ({len(spec.levels)}{f' and {rare:,} rare' if rare > 0 else ''})"
    return name


def gaps(table: ParsedTable, at: int, missing: Bools) -> str:
    """A note on the cells of a column that were imputed, which are in the rows `missing`."""
    odd = table.table.cells.iloc[missing & ~table.columns[at].blank, at]
    example = f", such as {excerpt(str(odd.iloc[0]), 20)!r}," if len(odd) else ""
    return (
        f"{table.names[at]}: {counted(missing.sum(), 'missing or unreadable cell')}{example} "
        f"filled in from similar rows: row {listed(np.flatnonzero(missing) + 1)}"
    )


def left_out(table: ParsedTable, kept: Bools) -> list[str]:
    """Notes on the rows that get no cluster: empty ones, and those of units or totals."""
    notes = []
    if (empty := table.body & ~kept).any():
        notes.append(
            f"{counted(empty.sum(), 'row')} with no value in these columns will get no cluster: "
            f"row {listed(np.flatnonzero(empty) + 1)}"
        )
    for row in np.flatnonzero(~table.body[:-1]):
        notes.append(f"Row {row + 1} looks like units, and will get no cluster")
    if not table.body[-1]:
        notes.append(f"Row {len(kept)} looks like totals, and will get no cluster")
    return notes


def unseen(table: ParsedTable, at: int, rows: Bools, seen: set[str]) -> list[str]:
    """A note on the words in `rows` of a column that are not among those `seen`, if any."""
    words = table.words(at)
    new = np.array([word not in seen for word in words.normalised])
    found = rows & new[words.codes]
    if not found.any():
        return []
    spelt = (
        excerpt(words.as_written[word], 30) or "(blank)" for word in np.unique(words.codes[found])
    )
    return [
        f"{table.names[at]}: unseen categories, which count as unlike every known one: "
        f"{listed(spelt)}, in row {listed(np.flatnonzero(found) + 1)}"
    ]


def out_of_range(name: str, new: Floats, training: Floats) -> list[str]:
    """A note if many new values lie outside the old range, as after a change of unit or era."""
    outside = np.count_nonzero((new < np.nanmin(training)) | (new > np.nanmax(training)))
    if outside <= max(_MAX_OUTSIDE_SHARE * len(new), 1):
        return []
    return [f"{name}: {outside:,} of {len(new):,} new values are outside the range seen before"]


def truncated(notes: list[str]) -> list[str]:
    more = len(notes) - _MAX_NOTES
    return notes if more <= 0 else [*notes[:_MAX_NOTES], f"The same in {more:,} more columns"]
