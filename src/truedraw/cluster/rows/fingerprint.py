"""What a journal keeps of its table: the columns' names, and a few hashes for each row."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from truedraw.data.hashes import CellHashes, Hashes, Sketches, mixed
from truedraw.data.tables.names import bare
from truedraw.model.core import Ints

FIELD_BYTES = 5  # among 200,000 different values, two share a hash in one table of fifty
_MAX_FIELDS = 32


@dataclass(frozen=True, eq=False)
class Fingerprint:
    """Hashes of a table, from which its rows and columns can be recognised later.

    `fields` has a hash for each cell, or in a wide table for each run of adjacent cells. `sums` has
    an order-free hash of each column's values, by which a renamed column is recognised. `sketches`
    has the SimHash of each text or image, as in `CellHashes`.
    """

    names: tuple[str, ...]
    sums: tuple[str, ...]
    fields: Hashes
    sketches: Sketches

    @classmethod
    def of(cls, cells: CellHashes) -> Self:
        fields = fields_of(cells, field_columns(len(cells.names)))
        return cls(cells.names, _sums(cells), fields, cells.sketches)

    def take(self, rows: Ints) -> Self:
        return replace(self, fields=self.fields[rows], sketches=self.sketches[rows])

    def places(self, cells: CellHashes, trust_positions: bool) -> dict[int, int]:
        """For each old column that is still there, its position in `cells`.

        An array's columns are named by their positions. Unless `trust_positions`, those count for
        less than their values.
        """
        old = list(zip(map(bare, self.names), self.sums, strict=True))
        new = list(zip(map(bare, cells.names), _sums(cells), strict=True))
        # Columns are matched by each of these keys in turn, the most reliable first.
        match_keys: list[Callable[[str, str], Hashable]] = [
            lambda name, total: (name, total),
            lambda name, total: total if name.isdigit() and not trust_positions else name,
            lambda name, total: name,
            lambda name, total: total,
        ]
        places: dict[int, int] = {}
        free = set(range(len(new)))
        for key in match_keys:
            waiting = defaultdict(list)
            for place in sorted(free, reverse=True):
                waiting[key(*new[place])].append(place)
            for at, column in enumerate(old):
                if at not in places and (same := waiting[key(*column)]):
                    places[at] = same.pop()
            free -= set(places.values())
        lost = [at for at in range(len(old)) if at not in places]
        if len(lost) == len(free):  # perhaps renamed and edited at once: the rows will tell
            places |= zip(lost, sorted(free), strict=True)
        return places


def field_columns(columns: int) -> list[list[int]]:
    """The columns that make up each field."""
    return [run.tolist() for run in np.array_split(np.arange(columns), min(columns, _MAX_FIELDS))]


def fields_of(cells: CellHashes, columns: Sequence[Sequence[int]]) -> Hashes:
    """For each row, a hash of FIELD_BYTES bytes for each of these runs of columns."""
    fields = np.empty((len(cells.hashes), len(columns)), dtype=np.uint64, order="F")
    for at, run in enumerate(columns):
        fields[:, at] = row_keys(cells.hashes[:, run]) >> np.uint64(64 - 8 * FIELD_BYTES)
    return fields


def row_keys(hashes: Hashes) -> Hashes:
    """One hash for each row. It is a sum, so one column's term can be taken out again."""
    total = np.zeros(len(hashes), dtype=np.uint64)
    for at in range(hashes.shape[1]):
        total += mixed(hashes[:, at], at)
    return total


def _sums(cells: CellHashes) -> tuple[str, ...]:
    return tuple(f"{total:016x}" for total in cells.hashes.sum(axis=0).tolist())
