"""Every row that a journal has seen, under a number that it keeps when the table is edited.

A row is kept only as hashes, in a `Fingerprint`. Each `data` entry of the journal is a change from
the one before.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from truedraw.cluster.journal import Record
from truedraw.cluster.packing import pack, unpack
from truedraw.cluster.rows.fingerprint import FIELD_BYTES, Fingerprint, field_columns, row_keys
from truedraw.cluster.rows.pairing import ordered_pairs
from truedraw.data.hashes import alike
from truedraw.model.core import Ints

_NUMBER_BYTES = 4


@dataclass(frozen=True, eq=False)
class Register:
    """Row i of the latest table is row `numbers[i]` of `seen`, and `features` the hash of its X.

    Rows that left the table stay in `seen`, so that their answers count again if they come back.
    """

    seen: Fingerprint
    numbers: Ints
    features: str

    @classmethod
    def empty(cls) -> Self:
        nothing = Fingerprint(
            names=(),
            sums=(),
            fields=np.empty((0, 0), np.uint64),
            sketches=np.empty((0, 0), np.uint8),
        )
        return cls(seen=nothing, numbers=np.arange(0), features="")

    @property
    def table(self) -> Fingerprint:
        return self.seen.take(self.numbers)

    def numbered(self, table: Fingerprint, source: Ints) -> Ints:
        """The lasting numbers of a table whose row j was row `source[j]` of the latest.

        A row with source −1 gets its old number back if it equals a row that left the table
        earlier, and otherwise a new number.
        """
        numbers = np.full(len(source), -1)
        numbers[source >= 0] = self.numbers[source[source >= 0]]
        rows, old_numbers = self.returned(table, np.flatnonzero(source < 0))
        numbers[rows] = old_numbers
        numbers[numbers < 0] = len(self.seen.fields) + np.arange(np.count_nonzero(numbers < 0))
        return numbers

    def returned(self, table: Fingerprint, rows: Ints) -> tuple[Ints, Ints]:
        """Those of these rows that equal a row which left the table earlier, and their numbers.

        Of equal rows, those that come first in `rows` are taken.
        """
        if table.names != self.seen.names:
            return rows[:0], self.numbers[:0]
        absent = np.setdiff1d(np.arange(len(self.seen.fields)), self.numbers)
        i, j = ordered_pairs(row_keys(self.seen.fields[absent]), row_keys(table.fields[rows]))
        return rows[j], absent[i]

    def record(self, table: Fingerprint, numbers: Ints, features: str) -> Record:
        """The journal's `data` entry for this table, with hashes only for new or changed rows."""
        is_written = np.ones(len(numbers), dtype=bool)
        if self._has_layout(table.names, table.sketches.shape[1]):
            is_seen = numbers < len(self.seen.fields)
            before, now = self.seen.take(numbers[is_seen]), table.take(np.flatnonzero(is_seen))
            is_same = (before.fields == now.fields).all(axis=1)
            is_written[is_seen] = ~(is_same & alike(before.sketches, now.sketches))
        return {
            "rows": len(numbers),
            "columns": list(table.names),
            "sums": list(table.sums),
            "sha256": features,
            "numbers": pack(np.diff(numbers, prepend=0), _NUMBER_BYTES),
            "written": pack(is_written, width=1),
            "hashes": pack(table.fields[is_written], FIELD_BYTES),
            "sketch": table.sketches.shape[1],
            "sketches": pack(table.sketches[is_written], width=1),
        }

    def after(self, record: Record) -> "Register":
        """The register once a `data` entry is applied: the inverse of `record`."""
        names = tuple(map(str, record["columns"]))
        # The numbers are stored as signed differences.
        steps = unpack(record["numbers"], _NUMBER_BYTES).astype(np.uint32).view(np.int32)
        numbers = np.cumsum(steps, dtype=np.int64)
        seen_count = len(self.seen.fields)
        size = seen_count + np.count_nonzero(numbers >= seen_count)
        is_valid = 0 <= numbers.min() <= numbers.max() < size and len(record["sums"]) == len(names)
        if not is_valid or not len(np.unique(numbers)) == len(numbers) == record["rows"]:
            raise ValueError("its rows do not follow from those of the lines before")
        fields = np.zeros((size, len(field_columns(len(names)))), dtype=np.uint64)
        sketches = np.zeros((size, record["sketch"]), dtype=np.uint8)
        if self._has_layout(names, record["sketch"]):
            fields[:seen_count], sketches[:seen_count] = self.seen.fields, self.seen.sketches
        written = numbers[unpack(record["written"], width=1) > 0]
        # `pack` writes column by column, hence the transposes.
        fields[written] = unpack(record["hashes"], FIELD_BYTES).reshape(fields[written].T.shape).T
        sketches[written] = unpack(record["sketches"], width=1).reshape(sketches[written].T.shape).T
        seen = Fingerprint(names, tuple(map(str, record["sums"])), fields, sketches)
        return Register(seen, numbers, record["sha256"])

    def _has_layout(self, names: tuple[str, ...], sketch_bytes: int) -> bool:
        return names == self.seen.names and sketch_bytes == self.seen.sketches.shape[1]
