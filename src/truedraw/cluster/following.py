"""Matching the current data to the table that a journal saw last: its rows and its features.

A journal's `Register` has hashes of every row that it has seen, each under a lasting number, and
its `Recipe` says how the features were made from the columns. Rows are matched by their hashes
where that is sure, and otherwise by position, which the user may have to confirm.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from truedraw._text import counted
from truedraw.cluster.data import Data, digest
from truedraw.cluster.errors import DataMismatchError, UnconfirmedRowsError
from truedraw.cluster.journal import PathLike, Record
from truedraw.cluster.rows.fingerprint import Fingerprint
from truedraw.cluster.rows.matching import RowMatch, match
from truedraw.cluster.rows.order import are_scattered
from truedraw.cluster.rows.register import Register
from truedraw.cluster.rows.wording import column_changes, row_changes
from truedraw.data.encoded import Recipe
from truedraw.data.hashes import CellHashes
from truedraw.data.recipes import columns_used, described
from truedraw.data.tables.names import bare
from truedraw.model.core import Ints

CONFIRMED = "The rows are taken to be the old ones in their old order, as you confirmed."
_REMEDY = "Open it once with its own rows in their old order, and later changes will be followed"


@dataclass(frozen=True, eq=False)
class Followed:
    """The current `data`, with the register's `numbers` for its rows, and the `changes` in words.

    `record` is the journal's line for them, or is empty if nothing changed.
    """

    data: Data
    numbers: Ints
    record: Record
    changes: list[str]
    was_confirmed: bool


@dataclass(frozen=True, eq=False)
class Saved:
    """What the journal at `path` knows of its table. `clusters` are sets of rows that it showed."""

    path: PathLike
    register: Register
    recipe: Recipe | None
    clusters: Sequence[Ints]


def follow(saved: Saved, given: Data, same_rows: bool) -> Followed:
    """Match the given data to the journal's table, or raise `DataMismatchError`.

    `same_rows` is the user's claim that rows which cannot be recognised are the old ones, in their
    old order.
    """
    register = saved.register
    before = register.table
    data, cells, row_match, is_refitted = _with_features(saved, given)
    m = len(register.numbers)
    # If the first m rows have the stored hash of X, they are the old rows, recognised or not.
    needs_confirmation = not row_match.is_sure and digest(data.X[:m]) != register.features
    if needs_confirmation:
        cause = "too few of its rows can be recognised"
        check_count(saved.path, data, m, cause)
        has_moved = row_match.has_moved or are_scattered(data.X, saved.clusters)
        check_same_rows_claim(saved.path, cause, has_moved, same_rows)
    fingerprint = Fingerprint.of(cells)
    if row_match.is_sure:
        # A row that is back unchanged is itself, however like a newly removed row it is.
        unequal = np.array([*np.flatnonzero(row_match.source < 0), *row_match.corrected], dtype=int)
        returned, _ = register.returned(fingerprint, unequal)
        row_match = row_match.without(returned)
        changes = column_changes(row_match, before.names, cells.names)
    else:
        # Match by position: the first m rows are the old ones, and any others are new.
        source = np.where(np.arange(len(data.X)) < m, np.arange(len(data.X)), -1)
        row_match = replace(row_match, source=source, corrected={})
        changes = [CONFIRMED] if needs_confirmation else []
    changes += row_changes(row_match, before.names, m, data.location)

    numbers = register.numbered(fingerprint, row_match.source)
    features = digest(data.X)
    record: Record = {}
    if changes or is_refitted or features != register.features:
        record["data"] = register.record(fingerprint, numbers, features)
    if is_refitted and data.items is not None:
        record["features"] = data.items.recipe
        changes.append(f"Rows are now compared by {described(data.items.recipe)}.")
    elif record and not changes:
        changes.append("The rows are the same, but their features came out differently.")
    return Followed(data, numbers, record, changes, was_confirmed=needs_confirmation)


def check_count(path: PathLike, data: Data, rows: int, cause: str) -> None:
    """Raise unless the data has as many rows as the journal, as matching by position needs."""
    if len(data.X) != rows:
        mismatch = _mismatch_message(path, cause)
        raise DataMismatchError(
            f"{mismatch}, and it knows {counted(rows, 'row')}, not {len(data.X):,}. {_REMEDY}"
        )


def check_same_rows_claim(path: PathLike, cause: str, has_moved: bool, same_rows: bool) -> None:
    """Raise unless rows may be matched by position: none seem to have moved, and `same_rows`."""
    mismatch = _mismatch_message(path, cause)
    if has_moved:
        raise DataMismatchError(
            f"{mismatch}, and these seem to be other rows, or in another order. {_REMEDY}"
        )
    if not same_rows:
        raise UnconfirmedRowsError(
            f"{mismatch}. If these are the same rows in the same order, confirm that once with "
            "--same-rows, or InteractiveClustering.resume(journal, X, same_rows=True) in Python",
            mismatch,
        )


def _mismatch_message(path: PathLike, cause: str) -> str:
    return f"the journal {path} may be about other data: {cause}"


def _with_features(saved: Saved, given: Data) -> tuple[Data, CellHashes, RowMatch, bool]:
    """The data on the journal's features, its hashes, its match, and whether it was refitted.

    It is refitted, and so gets new features, if the user asked for others, or if a column that the
    old ones need is missing or rewritten.
    """
    before = saved.register.table

    def matched(data: Data) -> tuple[Data, CellHashes, RowMatch]:
        cells = data.cells()
        return data, cells, match(before, cells)

    items, recipe = given.items, saved.recipe
    if items is None or recipe is None or items.departs_from(recipe):
        return *matched(given), items is not None
    fits = items.has_columns_of(recipe)
    data, cells, row_match = matched(Data.of(items.encoded_by_recipe(recipe)) if fits else given)
    wanted = set(map(bare, columns_used(recipe)))
    used = {at for at, name in enumerate(before.names) if bare(name) in wanted}
    # Scales that were fitted to a column's old values do not suit its new ones.
    is_stale = recipe["kind"] == "table" and not used.isdisjoint(row_match.rewritten)
    if fits and not is_stale:
        return data, cells, row_match, False
    names = [cells.names[to] for at, to in sorted(row_match.places.items()) if at in used]
    return *matched(Data.of(items.refitted(recipe, names)) if names else given), True
