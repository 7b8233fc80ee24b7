"""A run's data: the features, and the user's own input that they were made from.

`Items` is a loaded table, or a set of texts or images, with its features and their encoding. A
*journal* is the file of a run's saved answers.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from truedraw._errors import ModelError
from truedraw.cluster.table import as_table
from truedraw.data.hashes import CellHashes
from truedraw.data.items import Items, items_of
from truedraw.data.recipes import columns_used
from truedraw.data.tables.names import matching
from truedraw.model.core import Floats


@dataclass(frozen=True, eq=False)
class Data:
    """The feature matrix X, with the `Items` that its rows came from, one set after another.

    An array or DataFrame has no `sets`. For a DataFrame, `columns` has its columns' names.
    """

    X: Floats
    sets: tuple[Items, ...] = ()
    columns: list[Any] | None = None

    @classmethod
    def of(cls, given: Any) -> "Data":
        """From the user's X: an array, a DataFrame or `Items`."""
        if isinstance(given, Data):
            return given
        if (items := items_of(given)) is not None:
            return cls(as_table(items.X), (items,))
        return cls(as_table(given), (), list(given.columns) if hasattr(given, "columns") else None)

    @classmethod
    def joined(cls, sets: Sequence[Items]) -> "Data":
        """Sets with one encoding, stacked: an audit's real and generated items."""
        return cls(as_table(np.vstack([items.X for items in sets])), tuple(sets))

    @property
    def items(self) -> Items | None:
        """The one set of items that all the rows came from, or None if there is not just one."""
        return self.sets[0] if len(self.sets) == 1 else None

    def cells(self) -> CellHashes:
        """The hashes of the input's cells, by which a journal recognises its rows."""
        return (
            CellHashes.of_items(self.sets)
            if self.sets
            else CellHashes.of_numbers(self.X, self.columns)
        )

    def location(self, row: int) -> str:
        """Where to find a row, for messages: an image's file, a table's row number, or X[i]."""
        for items in self.sets:
            if row < len(items):
                if items.kind == "images":
                    return items.caption(row)
                return f"row {items.number(row)}" + ("" if self.items else f" of {items.name}")
            row -= len(items)
        return f"X[{row}]"

    def by_column(self, shares: Floats) -> Any:
        """Sum each feature's share of the importance into the column that it came from."""
        import pandas as pd

        if (items := self.items) is None:
            return pd.Series(shares, self.columns, name="importance")
        # Each feature's column. A text or an image has all its features from the one column used.
        owners = items.owners if items.kind == "table" else np.full(len(shares), items.used[0])
        totals = np.bincount(owners, shares, items.table.shape[1])
        return pd.Series(totals, items.table.columns, name="importance")

    def features_of(self, given: Any) -> Floats:
        """The features of new rows, encoded as those of X were.

        A DataFrame with the columns that the items were made from holds cells, and not features.
        """
        if self.items is not None:
            if _has_columns(given, columns_used(self.items.recipe)):
                given = _every_row(self.items, given)
            given = self.items.features_of(given)
        if self.columns and hasattr(given, "columns") and list(given.columns) != self.columns:
            if missing := [name for name in self.columns if name not in given.columns]:
                raise ModelError(f"X_new lacks the columns {missing}")
            given = given[self.columns]
        new = as_table(given.X if isinstance(given, Items) else given)
        if new.shape[1] != self.X.shape[1]:
            raise ModelError(f"X_new has {new.shape[1]} columns, but X has {self.X.shape[1]}")
        return new


def _has_columns(given: Any, wanted: list[str]) -> bool:
    """Whether it is a DataFrame with these named columns. Positions, as in an array, are none."""
    names = [name for name in getattr(given, "columns", ()) if isinstance(name, str)]
    return bool(wanted) and all(matching(names, name) for name in wanted)


def _every_row(items: Items, frame: Any) -> Items:
    """The DataFrame encoded as the items were. No row may be left out, or the rest would shift."""
    new = items.transform(frame)
    if len(new) != len(frame):
        raise ModelError(
            f"only {len(new):,} of the {len(frame):,} rows of X_new are usable: pass "
            "new = run.items.transform(X_new), and new.rows says which they are"
        )
    return new


def digest(X: Floats) -> str:
    """A checksum by which a journal tells whether the features as a whole have changed.

    It is the SHA-256 of X as little-endian doubles. Adding 0.0 turns −0.0 into 0.0.
    """
    return hashlib.sha256(np.ascontiguousarray(X + 0.0, dtype="<f8").data).hexdigest()
