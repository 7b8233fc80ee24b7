"""Which row of an earlier table each current row is, and what has changed in between.

Rows are compared by hashes of their *fields*: single cells, or in a wide table runs of adjacent
cells. A field is *steady* if most rows still have their old value in it, and only steady fields are
used. A row's *key* is one hash of those. *Sketches* are SimHashes of texts or images.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from truedraw.cluster.rows.corrections import with_corrections
from truedraw.cluster.rows.fingerprint import Fingerprint, field_columns, fields_of, row_keys
from truedraw.cluster.rows.pairing import (
    counts,
    equal_rows,
    keys_without_each,
    ordered_pairs,
    surprisal,
    unique_pairs,
)
from truedraw.data.hashes import CellHashes, Hashes, alike
from truedraw.data.tables.names import bare
from truedraw.model.core import Bools, Ints

_MIN_BITS_RATIO = 2  # of the information in the steady fields to that in the others
_MIN_BITS_OVER_ID = 1.5  # times the bits of a row number, which unrelated tables may share


@dataclass(frozen=True, eq=False)
class RowMatch:
    """`source` has the old row that each new row is, or −1. It is reliable only if `is_sure`.

    `corrected` has the new rows that differ from their old selves, each with the old columns that
    it may differ in. `places` has the new position of each old column that is still there, and
    `rewritten` those of them in which most rows have another value. `has_moved` says that, sure
    or not, some rows were seen to be in another place.
    """

    source: Ints
    is_sure: bool
    has_moved: bool
    corrected: dict[int, list[int]]
    places: dict[int, int]
    rewritten: list[int]

    def without(self, rows: Ints) -> Self:
        """A copy in which these new rows have no partner."""
        source = self.source.copy()
        source[rows] = -1
        corrected = {row: columns for row, columns in self.corrected.items() if source[row] >= 0}
        return replace(self, source=source, corrected=corrected)


def match(before: Fingerprint, cells: CellHashes) -> RowMatch:
    """The pairing of the rows, under the reading of the columns that leaves the most unchanged.

    An array's column that has another's old values may have moved. But in a table of flags or
    counts, a small edit does that by chance, so the columns are also tried where they stand.
    """
    by_values = before.places(cells, trust_positions=False)
    by_position = before.places(cells, trust_positions=True)
    readings = [by_values] if by_values == by_position else [by_values, by_position]
    return max((_match(before, cells, places) for places in readings), key=_unchanged_cells)


def _unchanged_cells(row_match: RowMatch) -> int:
    rows = int(np.count_nonzero(row_match.source >= 0)) - len(row_match.corrected)
    return rows * (len(row_match.places) - len(row_match.rewritten))


def _match(before: Fingerprint, cells: CellHashes, places: dict[int, int]) -> RowMatch:
    """Pair the equal rows first, and the corrected ones if that shows the table to be the same."""
    columns = field_columns(len(before.names))
    shared = np.array([at for at, run in enumerate(columns) if set(run) <= set(places)], dtype=int)
    old = before.fields[:, shared]
    new = fields_of(cells, [[places[column] for column in columns[at]] for at in shared])
    is_steady = _steady(old, new)
    steady, unsteady = shared[is_steady], shared[~is_steady]
    old, new = old[:, is_steady], new[:, is_steady]
    has_sketches = 0 < before.sketches.shape[1] == cells.sketches.shape[1]
    sketches = (before.sketches, cells.sketches) if has_sketches else None

    old_keys, new_keys = row_keys(old), row_keys(new)
    # Old rows that differed only in a field which is now left out cannot be told apart.
    is_ambiguous = counts(old_keys) > counts(row_keys(before.fields))
    source = equal_rows(old_keys, new_keys, is_ambiguous)
    paired = np.flatnonzero(source >= 0)
    is_sure = len(steady) > 0 and _is_majority(len(paired), old, new)
    if is_sure and len(steady) < len(columns):
        # Some fields were left out, so equal keys may be a coincidence.
        alike_share = sketches and alike(sketches[0][source[paired]], sketches[1][paired]).mean()
        is_sure = (alike_share or 0) > 0.5 or _identify_rows(before.fields, steady, unsteady)
    if is_sure:
        source = with_corrections(old, new, source, sketches)

    edited = np.setdiff1d(np.flatnonzero(source >= 0), paired)
    differing = old[source[edited]] != new[edited]
    corrected = {
        row: [column for at in steady[fields] for column in columns[at]]
        for row, fields in zip(edited.tolist(), differing, strict=True)
    }
    rewritten = [column for at in unsteady for column in columns[at]]
    # A column with both a new name and new values is a different column.
    replaced = {at for at in rewritten if bare(before.names[at]) != bare(cells.names[places[at]])}
    i, j = unique_pairs(old_keys, new_keys)
    return RowMatch(
        source,
        is_sure,
        has_moved=_is_majority(len(i), old, new) and bool((i != j).any()),
        corrected=corrected,
        places={at: place for at, place in places.items() if at not in replaced},
        rewritten=[at for at in rewritten if at not in replaced],
    )


def _steady(old: Hashes, new: Hashes) -> Bools:
    """Which fields are steady: all but those that changed in most rows, as units or ids may."""

    def common(before: Hashes, now: Hashes) -> int:
        return len(ordered_pairs(before, now)[0])

    def most_agree(fields: Bools | list[int]) -> bool:
        return _is_majority(common(row_keys(old[:, fields]), row_keys(new[:, fields])), old, new)

    is_steady = np.ones(old.shape[1], dtype=bool)
    if most_agree(is_steady):
        return is_steady
    is_steady = np.array([most_agree([at]) for at in range(old.shape[1])])
    if not most_agree(is_steady):
        # A column may have its old values in other rows, as a rank has. Drop the field without
        # which the most rows agree.
        without = (keys_without_each(fields[:, is_steady]) for fields in (old, new))
        common_without = list(map(common, *without))
        is_steady[np.flatnonzero(is_steady)[np.argmax(common_without)]] = False
    return is_steady


def _is_majority(count: int, old: Hashes, new: Hashes) -> bool:
    """Whether `count` is over half of the rows of the smaller table."""
    return 2 * count > min(len(old), len(new))


def _identify_rows(fields: Hashes, steady: Ints, unsteady: Ints) -> bool:
    """Whether the steady fields carry enough bits that rows equal on them are the same rows."""
    bits = surprisal(fields).mean(axis=0)
    kept = bits[steady].sum() + 1e-9
    if kept >= _MIN_BITS_RATIO * (bits.sum() - kept):
        return True
    is_beyond_an_id = kept >= _MIN_BITS_OVER_ID * np.log2(len(fields))
    return bool(is_beyond_an_id and kept >= _MIN_BITS_RATIO * bits[unsteady].sum())
