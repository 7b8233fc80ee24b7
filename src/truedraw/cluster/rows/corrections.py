"""Telling a corrected row from one that was removed, and another that was added.

As in Fellegi and Sunter's record linkage, each field is evidence for a pair of rows if it agrees,
and against it if not, weighted by how rare its value is, in bits. A doubtful pair is left apart:
its answers are then set aside, and never given to the wrong row.

`old` and `new` have a hash for each *field* (a cell, or a run of cells) of each row, and `sketches`
the SimHashes of texts or images. `source` has the old row that each new row is, or −1.
"""

import numpy as np

from truedraw.cluster.rows.pairing import (
    is_in_order,
    keys_without_each,
    surprisal,
    unique_pairs,
    unpaired,
)
from truedraw.data.hashes import Hashes, Sketches, alike
from truedraw.model.core import Bools, Floats, Ints

_MARGIN_BITS = 5  # beyond the bits that the best of all the unpaired pairs would get by chance
_MAX_DIFFERING_SHARE = 0.1  # of the fields of a row that is recognised by its position
_ROUNDING = 1e-9


def with_corrections(
    old: Hashes, new: Hashes, source: Ints, sketches: tuple[Sketches, Sketches] | None
) -> Ints:
    """The pairing, extended to the rows that differ in a small part of what identifies them."""
    old_rows, new_rows = unpaired(source, len(old))
    if not len(old_rows) or not len(new_rows):
        return source
    in_place, run_lengths = _in_place(source, old_rows, new_rows)
    i, j = _candidates(old, new, old_rows, new_rows, in_place)

    # Candidate pair p is old row i[p] and new row j[p]. A typing error makes a rare value by
    # accident, so a field counts by the commoner of its two values.
    agrees = old[i] == new[j]
    bits = np.minimum(surprisal(old)[i], surprisal(new)[j])
    support = (bits * agrees).sum(axis=1)
    against = (bits * ~agrees).sum(axis=1)
    unique_bits = np.log2(len(old))  # the bits of a value that only one row has
    if sketches is not None:
        is_alike = alike(sketches[0][i], sketches[1][j])
        support += unique_bits * is_alike
        against += unique_bits * ~is_alike

    # Correlated columns overstate the bits. So one rare value has to agree as well, unless
    # the rows differ very little, and in a place where a correction would have left the row.
    shares_rare_value = (agrees & (bits + _ROUNDING >= unique_bits - 1)).any(axis=1)
    differing = (~agrees).sum(axis=1)
    has_stayed = (in_place[j] == i) & (differing <= max(1, _MAX_DIFFERING_SHARE * old.shape[1]))
    may_have_moved = (differing <= 1) & (not is_in_order(source))
    bits_if_moved = max(unique_bits, np.log2(len(old_rows) * len(new_rows)) + _MARGIN_BITS)
    # A row that stayed competes only with the pairs within its run of unpaired rows.
    bits_if_stayed = np.minimum(2 * np.log2(run_lengths[j]), bits_if_moved)
    has_one_edit = may_have_moved | (shares_rare_value & (differing <= 1))
    needed = np.select(
        [has_stayed, has_one_edit, shares_rare_value],
        [bits_if_stayed, bits_if_moved, max(2 * unique_bits, bits_if_moved)],
        default=np.inf,
    )
    is_likely = support + _ROUNDING >= np.maximum(against, needed)
    i, j, lead = i[is_likely], j[is_likely], (support - against)[is_likely]
    is_best = _is_sole_best(i, lead) & _is_sole_best(j, lead)
    extended = source.copy()
    extended[j[is_best]] = i[is_best]
    return extended


def _in_place(source: Ints, old_rows: Ints, new_rows: Ints) -> tuple[Ints, Ints]:
    """For each unpaired new row, the unpaired old one that stood in its place, or −1.

    A place is counted from the nearest pair above. Also gives the length of each row's run of
    unpaired rows, any of which could have stood there.
    """
    places = np.full(len(source), -1)
    run_lengths = np.ones(len(source), dtype=np.int64)
    free = set(old_rows.tolist())
    for run in np.split(new_rows, np.flatnonzero(np.diff(new_rows) > 1) + 1):
        start = int(source[run[0] - 1]) + 1 if run[0] else 0
        length = 0
        while length < len(run) and start + length in free:
            length += 1
        places[run[:length]] = start + np.arange(length)
        run_lengths[run] = max(length, 1)
    return places, run_lengths


def _candidates(
    old: Hashes, new: Hashes, old_rows: Ints, new_rows: Ints, in_place: Ints
) -> tuple[Ints, Ints]:
    """The old and the new row of each pair that is worth scoring.

    Those are unpaired rows that stand in the same place, or are the only two to share one field, or
    to share all fields but one.
    """
    placed = np.flatnonzero(in_place >= 0)
    # The pair (i, j) is coded as i·len(new) + j, so that np.unique drops repeats.
    found = [in_place[placed] * len(new) + placed]
    old_keys, new_keys = (
        [*left.T, *keys_without_each(left)] for left in (old[old_rows], new[new_rows])
    )
    for before, now in zip(old_keys, new_keys, strict=True):
        i, j = unique_pairs(before, now)
        found.append(old_rows[i] * len(new) + new_rows[j])
    return np.divmod(np.unique(np.concatenate(found)), len(new))


def _is_sole_best(rows: Ints, lead: Floats) -> Bools:
    """For each pair, whether its `lead` beats that of every other pair with the same row."""
    best = np.full(rows.max(initial=0) + 1, -np.inf)
    np.maximum.at(best, rows, lead)
    is_best = lead + _ROUNDING >= best[rows]
    return np.asarray(is_best & (np.bincount(rows[is_best], minlength=len(best))[rows] == 1))
