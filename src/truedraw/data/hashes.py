"""Hashes of the cells of the user's input, by which a journal recognises its rows.

A hash stands for what a cell says, not for how it is spelt: 1,250.00 is 1250, and TRUE is yes.
Journals store these, so they are made by integer arithmetic that no library or machine changes.
"""

import hashlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from truedraw._arrays import Bools, Floats, Ints
from truedraw._errors import ModelError
from truedraw.data.items import Items

if TYPE_CHECKING:
    from truedraw.data.tables.parsed import ParsedTable

Hashes = NDArray[np.uint64]
Sketches = NDArray[np.uint8]

# rounded off a non-integer's 52-bit mantissa, since programs differ in the last digits that they
# write
_NOISY_BITS = 16
_MAX_EXACT_INTEGER = 2.0**53  # from here, a float no longer tells whole numbers apart
_SKETCH_BITS = 128
_MAX_DIFFERING_SHARE = 0.25  # of the bits of alike sketches: an angle of about 45 degrees


@dataclass(frozen=True, eq=False)
class CellHashes:
    """`hashes` has a row for each row of X, and a column for each of `names`.

    Texts and images also have `sketches`: locality-sensitive hashes of their embeddings, which stay
    alike where the item changes only a little. For other rows, that array has no columns.
    """

    names: tuple[str, ...]
    hashes: Hashes
    sketches: Sketches

    @classmethod
    def of_numbers(cls, X: Floats, names: Sequence[Any] | None) -> Self:
        hashes = np.empty(X.shape, dtype=np.uint64, order="F")
        for at in range(X.shape[1]):
            hashes[:, at] = _of_numbers(X[:, at])
        return cls(tuple(map(str, names or range(X.shape[1]))), hashes, _no_sketches(len(X)))

    @classmethod
    def of_items(cls, sets: Sequence[Items]) -> Self:
        """The rows of each set in turn, on the columns that all of them have."""
        first = sets[0]
        if first.kind == "images":  # a file's name says nothing: folders are renumbered
            names = ["image"]
            blocks = [_of_bytes(map(_contents, items.images))[:, None] for items in sets]
        else:
            names, places = _shared_columns([items.source.parsed for items in sets])
            blocks = [
                np.column_stack(
                    [_of_column(items.source.parsed, at)[items.rows] for at in positions]
                )
                for items, positions in zip(sets, places, strict=True)
            ]
        hashes = np.vstack(blocks)
        if first.kind == "table":
            return cls(tuple(names), hashes, _no_sketches(len(hashes)))
        return cls(tuple(names), hashes, _sketches(np.vstack([items.X for items in sets])))

    def take(self, rows: Ints) -> "CellHashes":
        return CellHashes(self.names, self.hashes[rows], self.sketches[rows])


def mixed(values: Hashes, salt: int = 0) -> Hashes:
    """The values through SplitMix64's mixing function, a different bijection for each salt."""
    z = values + np.uint64((salt + 1) * 0x9E3779B97F4A7C15 % 2**64)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.asarray(z ^ (z >> np.uint64(31)))


def alike(first: Sketches, second: Sketches) -> Bools:
    """For each pair of rows, whether their embeddings point about the same way."""
    differing = np.unpackbits(first ^ second, axis=1).sum(axis=1)
    return np.asarray(differing <= _MAX_DIFFERING_SHARE * _SKETCH_BITS)


def _sketches(X: Floats) -> Sketches:
    """Charikar's SimHash: a bit for the side of each of some fixed hyperplanes that a row is on.

    The planes pass through the mean row. Their normals are pseudo-random bytes, centred on 0.
    """
    stream = hashlib.shake_128(b"truedraw").digest(X.shape[1] * _SKETCH_BITS)
    normals = np.frombuffer(stream, dtype=np.uint8).reshape(-1, _SKETCH_BITS) - 127.5
    projections = X @ normals
    return np.packbits(projections > projections.mean(axis=0), axis=1)


def _no_sketches(rows: int) -> Sketches:
    return np.empty((rows, 0), dtype=np.uint8)


def _shared_columns(tables: Sequence["ParsedTable"]) -> tuple[list[str], list[list[int]]]:
    """The first table's columns that the others have too, and their places in each table."""
    names = []
    places: list[list[int]] = [[] for _ in tables]
    for at, name in enumerate(tables[0].names):
        with suppress(ModelError):  # a name that another table has twice
            found = [
                place for table in tables if (place := table.position_of(name, at)) is not None
            ]
            if len(found) == len(tables):
                names.append(name)
                for positions, place in zip(places, found, strict=True):
                    positions.append(place)
    return names, places


def _of_column(table: "ParsedTable", at: int) -> Hashes:
    values = _values(table, at)
    hashes = _of_numbers(values)
    # A cell is hashed as text if its value is NaN, or too large for a float to keep every digit.
    is_word = ~(np.abs(values) < _MAX_EXACT_INTEGER) & ~table.columns[at].blank
    if is_word.any():
        words = table.words(at)
        word_hashes = _of_bytes(word.encode(errors="replace") for word in words.normalised)
        hashes[is_word] = word_hashes[words.codes[is_word]]
    return hashes


def _values(table: "ParsedTable", at: int) -> Floats:
    """Each cell as a date, number, time or flag. NaN where it is none, or is ambiguous."""
    # Imported here, since they need pandas.
    from truedraw.data.tables.dates import holds_serials
    from truedraw.data.tables.times import holds_times

    column = table.columns[at]
    try:
        if at in table.date_columns or holds_serials(column):
            return table.days(at)
        if column.numeric:
            return table.numbers(at)
    except ModelError:
        return np.full(len(table.body), np.nan)
    return table.times(at) if holds_times(column) else table.flags(at)


def _of_numbers(values: Floats) -> Hashes:
    bits = (values + 0.0).view(np.uint64)  # −0.0 becomes 0.0
    shift = np.uint64(_NOISY_BITS)
    half = np.uint64(2 ** (_NOISY_BITS - 1))
    rounded = (bits + half) >> shift << shift  # to the nearest multiple of 2**_NOISY_BITS
    is_integer = values == np.round(values)
    canonical = np.where(is_integer, bits, rounded)
    nan_bits = np.uint64(2**64 - 1)  # one pattern for every NaN
    return mixed(np.where(np.isnan(values), nan_bits, canonical))


def _of_bytes(contents: Iterable[bytes]) -> Hashes:
    digests = b"".join(hashlib.sha256(content).digest()[:8] for content in contents)
    return np.frombuffer(digests, dtype="<u8").astype(np.uint64)


def _contents(image: Path) -> bytes:
    try:
        return image.read_bytes()
    except OSError as error:
        raise ModelError(f"{image}: {error.strerror}") from None
