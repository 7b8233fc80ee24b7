"""Pairing the rows of an old table and a new one, by a key for each row.

A pairing is an array `source`: for each new row, the old row that it is, or −1. A *field* is the
hash of a cell or of a run of cells, and a row's *key* is one hash of its fields.
"""

import numpy as np

from truedraw.cluster.rows.fingerprint import row_keys
from truedraw.data.hashes import Hashes, mixed
from truedraw.model.core import Bools, Floats, Ints


def unique_pairs(old: Hashes, new: Hashes) -> tuple[Ints, Ints]:
    """The old and the new row of each key that both tables have exactly once."""
    old_rows, new_rows = np.flatnonzero(counts(old) == 1), np.flatnonzero(counts(new) == 1)
    _, i, j = np.intersect1d(old[old_rows], new[new_rows], assume_unique=True, return_indices=True)
    return old_rows[i], new_rows[j]


def ordered_pairs(old: Hashes, new: Hashes) -> tuple[Ints, Ints]:
    """The first old and the first new row of each key, then the second of each, and so on."""
    return unique_pairs(_keys_by_occurrence(old), _keys_by_occurrence(new))


def equal_rows(old: Hashes, new: Hashes, is_ambiguous: Bools) -> Ints:
    """The pairing of rows with equal keys, by Heckel's diff.

    Unique keys are paired first, and those pairs are extended forwards and backwards over adjacent
    equal rows. An old row `is_ambiguous` if it shares its key with rows that differed from it in a
    field that the key leaves out. Only an unchanged order can then say which is which.
    """
    source = np.full(len(new), -1)
    i, j = unique_pairs(old, new)
    source[j] = i
    source = _extended(old, new, source)
    backward = np.where(source < 0, -1, len(old) - 1 - source)[::-1]
    backward = _extended(old[::-1], new[::-1], backward)
    source = np.where(backward < 0, -1, len(old) - 1 - backward)[::-1]
    if not is_in_order(source):
        source[(source >= 0) & is_ambiguous[source]] = -1

    def still_unpaired() -> tuple[Ints, Ints]:
        old_rows, new_rows = unpaired(source, len(old))
        return old_rows[~is_ambiguous[old_rows]], new_rows

    # Of the rest, pair equal rows at the same position, and then in order of occurrence.
    both = np.intersect1d(*still_unpaired())
    stayed = both[old[both] == new[both]]
    source[stayed] = stayed
    old_rows, new_rows = still_unpaired()
    i, j = ordered_pairs(old[old_rows], new[new_rows])
    source[new_rows[j]] = old_rows[i]
    return source


def unpaired(source: Ints, old_count: int) -> tuple[Ints, Ints]:
    """The old and the new rows that have no partner."""
    return np.setdiff1d(np.arange(old_count), source), np.flatnonzero(source < 0)


def is_in_order(source: Ints) -> bool:
    return bool((np.diff(source[source >= 0]) > 0).all())


def keys_without_each(fields: Hashes) -> list[Hashes]:
    """For each field, the rows' keys on all the other fields."""
    whole = row_keys(fields)
    return [whole - mixed(fields[:, at], at) for at in range(fields.shape[1])]


def counts(values: Hashes) -> Ints:
    """For each value, how often it occurs."""
    _, inverse, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return sizes[inverse]


def surprisal(fields: Hashes) -> Floats:
    """For each field of each row, −log₂ of the share of rows that have its value."""
    bits = np.empty(fields.shape)
    for at in range(fields.shape[1]):
        bits[:, at] = np.log2(len(fields) / counts(fields[:, at]))
    return bits


def _extended(old: Hashes, new: Hashes, source: Ints) -> Ints:
    """`source`, also pairing equal rows that come right after a pair, or first in both tables."""
    old_keys, new_keys, paired = old.tolist(), new.tolist(), source.tolist()
    taken = set(paired)
    following = 0  # the old row after the previous new row's partner; past the end if it has none
    for j, key in enumerate(new_keys):
        is_free = paired[j] < 0 and following not in taken and following < len(old_keys)
        if is_free and old_keys[following] == key:
            paired[j] = following
            taken.add(following)
        following = paired[j] + 1 if paired[j] >= 0 else len(old_keys)
    return np.array(paired, dtype=np.int64)


def _keys_by_occurrence(values: Hashes) -> Hashes:
    """A key for each value together with the number of times that it came before."""
    order = np.argsort(values, kind="stable")
    before = np.empty(len(values), dtype=np.uint64)
    before[order] = np.arange(len(values)) - np.searchsorted(values[order], values[order])
    return values + mixed(before)
