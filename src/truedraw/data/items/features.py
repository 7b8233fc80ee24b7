"""Which columns of a table are features, and their values on one scale."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from truedraw._errors import ModelError
from truedraw._text import counted, excerpt, listed
from truedraw.data.items.core import Items, find_column
from truedraw.data.tables.numbers import Column
from truedraw.data.tables.read import Table
from truedraw.model.core import Bools, Floats

_MOST_CATEGORIES = 50
_DONORS = 2000  # rows that missing cells are filled from
_ID = re.compile(
    r"(?i:|#|unnamed: \d+|index|idx|key|row|rowid|rownames|serial|zip|id[\W_].*"
    r"|(.*[\W_])?(id|uuid|code|no\.?|nr\.?)|(row|record|serial|case|sample|phone)[\W_]?number)"
    r"|.*[a-z](Id|ID)"
)
_LABEL = re.compile(r"(?i)label|class|target|cluster(_\d+)?")
_TOTAL = re.compile(r"(?i)\s*((grand )?totals?|sum|average|mean)\s*:?\s*")


@dataclass
class _Parsed:
    name: str
    table: Table
    decimal: str | None

    def __post_init__(self) -> None:
        cells = self.table.cells
        if not len(cells):
            raise ModelError(f"{self.name} has no rows")
        self.names = list(cells.columns)
        self.columns = [Column.of(name, column) for name, column in cells.items()]
        self.marks = {mark for column in self.columns if column.numeric for mark in column.marks}
        self.body: Bools = np.ones(len(cells), dtype=bool)  # all but a last row of totals
        self.body[-1] = not any(
            _TOTAL.fullmatch(str(cell)) and (cells.iloc[:, at] == cell).sum() == 1
            for at, cell in enumerate(cells.iloc[-1])
        )

    def find(self, wanted: Sequence[str]) -> list[int]:
        """Each entry is a name, or several between commas."""
        parts = [
            part
            for entry in ([wanted] if isinstance(wanted, str) else map(str, wanted))
            for part in ([entry] if entry in self.names else entry.split(","))
        ]
        return list(dict.fromkeys(find_column(self.names, part, self.name) for part in parts))

    def numbers(self, at: int) -> Floats:
        try:
            return self.columns[at].values(self.decimal, self.marks, self.table.separator)
        except ModelError as error:
            raise ModelError(f"{self.name}: {error}") from None

    def words(self, at: int) -> list[str]:
        column = self.columns[at]
        words = np.array([str(cell).strip().casefold() for cell in column.cells], dtype=object)
        return list(np.where(column.blank, "", words[column.codes]))


def from_tables(
    tables: Sequence[tuple[str, Table]],
    columns: Sequence[str],
    ignore: Sequence[str],
    scale: bool,
    decimal: str | None,
) -> list[Items]:
    first, *others = (_Parsed(name, table, decimal) for name, table in tables)
    reasons = _reasons(first, first.find(columns), first.find(ignore))
    used = [at for at in range(len(first.names)) if at not in reasons]
    if not used:
        raise ModelError(
            f"{first.name} has no column of numbers to cluster by: {_grouped(first, reasons)}. "
            "Name columns with --columns, or a column of texts with --text"
        )
    levels = [None if first.columns[at].numeric else _levels(first, at) for at in used]
    features = tuple(
        name
        for at, words in zip(used, levels, strict=True)
        for name in (
            [f"{first.names[at]}={word}" for word in words] if words else [first.names[at]]
        )
    )
    summary = [
        f"Using {counted(len(used), 'column')}: {listed((first.names[a] for a in used), 12)}"
    ]
    if reasons:
        summary.append(f"Only shown: {_grouped(first, reasons)}")

    found = []
    for source in (first, *others):
        places = used
        if source.names != first.names:
            places = [find_column(source.names, first.names[at], source.name) for at in used]
        values = np.hstack([_encode(source, *pair) for pair in zip(places, levels, strict=True)])
        kept = source.body & ~np.isnan(values).all(axis=1)
        if not kept.any():
            raise ModelError(f"{source.name} has no row with a value in the columns used")
        notes = [*source.table.notes, *summary * (source is first), *_gaps(source, places, kept)]
        found.append((source, places, values[kept], np.flatnonzero(kept), tuple(notes)))
    matrices = _scaled([values for _, _, values, _, _ in found], scale)
    return [
        Items(
            X,
            source.table.cells,
            rows,
            "table",
            source.name,
            notes,
            features,
            values,
            tuple(places),
            separator=source.table.separator,
        )
        for X, (source, places, values, rows, notes) in zip(matrices, found, strict=True)
    ]


def _reasons(source: _Parsed, chosen: list[int], ignored: list[int]) -> dict[int, str]:
    """Why each column that is no feature is not."""
    reasons = {}
    for at, column in enumerate(source.columns):
        if at in ignored or (chosen and at not in chosen):
            reasons[at] = "as asked"
        elif column.blank[source.body].all():
            reasons[at] = "empty"
        elif chosen:
            continue
        elif not column.numeric:
            reasons[at] = "not numbers"
        elif _LABEL.fullmatch(column.name):
            reasons[at] = "labels"
        elif _ID.fullmatch(column.name):
            reasons[at] = "id"
        elif reason := _by_values(column, source.numbers(at)[source.body]):
            reasons[at] = reason
    return reasons


def _by_values(column: Column, values: Floats) -> str | None:
    values = values[~np.isnan(values)]
    distinct = np.unique(values)
    if len(distinct) < 2:
        return "constant"
    if (distinct != distinct.round()).any():
        return None
    if len(distinct) == len(values) >= 8:
        # Measurements that dense would repeat, and few rise in every row.
        dense = distinct[-1] - distinct[0] < 1.25 * len(values)
        steps = np.diff(values)
        if dense or (steps == steps[0]).all() or (len(values) >= 30 and (steps > 0).all()):
            return "id"
    padded = any(isinstance(cell, str) and re.fullmatch(r"0\d{3,}", cell) for cell in column.cells)
    return "id" if padded else None


def _grouped(source: _Parsed, reasons: dict[int, str]) -> str:
    groups = defaultdict(list)
    for at, reason in reasons.items():
        groups[reason].append(excerpt(source.names[at], 40) or f"column {at + 1}")
    return "; ".join(f"{listed(names)} ({reason})" for reason, names in groups.items())


def _levels(source: _Parsed, at: int) -> list[str]:
    levels = sorted(set(source.words(at)) - {""})
    if len(levels) > _MOST_CATEGORIES:
        raise ModelError(
            f"column {source.names[at]!r} has {len(levels):,} different texts, and a category may "
            f"have {_MOST_CATEGORIES}: leave it out, or embed it with --text"
        )
    return levels


def _encode(source: _Parsed, at: int, levels: list[str] | None) -> Floats:
    if levels is None:
        return source.numbers(at)[:, None]
    words = np.array(source.words(at), dtype=object)[:, None]
    return np.where(words == "", np.nan, words == np.array(levels, dtype=object))


def _gaps(source: _Parsed, places: list[int], kept: Bools) -> list[str]:
    notes = []
    for at in places:
        column = source.columns[at]
        gaps = kept & (np.isnan(source.numbers(at)) if column.numeric else column.blank)
        if gaps.any():
            odd = source.table.cells.iloc[gaps & ~column.blank, at]
            example = f", such as {excerpt(str(odd.iloc[0]), 20)!r}," if len(odd) else ""
            notes.append(
                f"{column.name}: {counted(gaps.sum(), 'missing or unreadable cell')}{example} "
                f"filled in from similar rows: row {listed(np.flatnonzero(gaps) + 1)}"
            )
    if len(notes) > 10:
        notes[10:] = [f"Cells are missing, and filled in, in {len(notes) - 10:,} more columns"]
    if (empty := source.body & ~kept).any():
        notes.append(
            f"{counted(empty.sum(), 'row')} with no value in these columns will get no cluster: "
            f"row {listed(np.flatnonzero(empty) + 1)}"
        )
    if not source.body[-1]:
        notes.append(f"Row {len(kept)} looks like totals, and will get no cluster")
    return notes


def _scaled(sets: list[Floats], scale: bool) -> list[Floats]:
    """Each set with its gaps filled, in the standard units of the first set if `scale`."""
    if max(np.nanmax(np.abs(values)) for values in sets) > 1e150:
        raise ModelError("a value is above 1e150, too large for distances: rescale its column")
    centre, spread = np.nanmean(sets[0], axis=0), np.nanstd(sets[0], axis=0)
    spread[np.nanmin(sets[0], axis=0) == np.nanmax(sets[0], axis=0)] = 1
    matrices = []
    for values in sets:
        standard = (values - centre) / spread
        if (gaps := np.isnan(values)).any():
            from sklearn.impute import KNNImputer

            donors = standard[:: -(-len(values) // _DONORS)]
            standard = KNNImputer(keep_empty_features=True).fit(donors).transform(standard)
        matrices.append(standard if scale else np.where(gaps, standard * spread + centre, values))
    return matrices
