"""From a batch of sampled clusters to a partition that makes a good question.

This is the bucket step of docs/clustering-method.md. Each *sample* is one candidate cluster, drawn
from the posterior. It is a set of *columns*, each of which stands for a row of the table, or for
rows that the answers put together. A *bucket* is a set of columns grown around one of them, its
*anchor*. Its *purity* is the share of the samples holding the anchor that hold it all.
"""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from truedraw.cluster.partition import labels_of
from truedraw.model.core import Bools, Ints

Bits = NDArray[np.uint64]

# The bound on the number of questions needs a purity from 1/4 to 3/4.
_PURITIES = (3 / 4, 2 / 3, 3 / 5, 1 / 2, 1 / 3, 1 / 4)
_MAX_BUCKETS_PER_CLUSTER = 5  # buckets for each true cluster that a person should have to look over
_THINNED_COLUMNS = 2048  # columns, about, on which most of a bucket is grown


def partition(members: Bools, group: Ints, k: int | None) -> Ints:
    """Each row's bucket, at the highest purity that leaves few enough, or else at the lowest.

    `members` says which columns each sample holds, and `group` has each row's column. Purer buckets
    are smaller, so the person merges more often. A merge ties rows together, while a split says
    only that some pair differs. `k` is the number of true clusters, or None to estimate it.
    """
    holders = pack(members)
    if k is None:
        share = np.bincount(labels_of(list(buckets(holders, _PURITIES[-1])))[group]) / len(group)
        k = max(2, int(1 / (share @ share)))  # the inverse Simpson index of the coarsest buckets
    for purity in _PURITIES[:-1]:
        found = list(islice(buckets(holders, purity), _MAX_BUCKETS_PER_CLUSTER * k + 1))
        if len(found) <= _MAX_BUCKETS_PER_CLUSTER * k:
            return labels_of(found)[group]
    return labels_of(list(buckets(holders, _PURITIES[-1])))[group]


def pack(members: Bools) -> Bits:
    """The same columns, with 64 samples to a word."""
    words = np.zeros((math.ceil(len(members) / 64), members.shape[1]), dtype=np.uint64)
    for bit in range(64):
        words[: len(members[bit::64])] |= members[bit::64].astype(np.uint64) << np.uint64(bit)
    return words


def buckets(holders: Bits, purity: float) -> Iterator[Ints]:
    """The buckets as sets of columns, each anchored at the most often held column that is left.

    `holders` has a bit for each sample that holds a column, as `pack` writes it.

    Of the samples that hold a bucket's anchor, a share of at least `purity` holds all of it, and
    adding any column of a later bucket would break that. If the person splits the bucket, that
    share is ruled out. If they merge it, the rest are.
    """
    coverage = _count(holders)
    unplaced = np.argsort(-coverage, kind="stable")
    holders = holders.take(unplaced, axis=1)
    while len(unplaced):
        taken = _grow(holders, purity * coverage[unplaced[0]])
        yield unplaced[taken]
        unplaced = unplaced[~taken]
        holders = holders.compress(~taken, axis=1)


def _grow(holders: Bits, needed: float) -> Bools:
    """Which columns are in the bucket of column 0.

    The column that keeps the most samples is added, for as long as `needed` hold the whole bucket.
    Most of the steps are taken on a thinned set of columns, and only the last few on all of them.
    """
    alive = holders[:, :1]  # the samples that hold the whole bucket so far
    stride = 1 + holders.shape[1] // _THINNED_COLUMNS
    for rest in (holders[:, ::stride], holders):
        while True:
            survivors = _count(rest & alive)
            # A column that every live sample holds costs nothing, and joins at the end.
            fits = (survivors >= needed) & (survivors < _count(alive))
            if not fits.any():
                break
            alive = alive & rest[:, np.where(fits, survivors, -1).argmax(), None]
            rest = rest.compress(fits, axis=1)
    return np.asarray(((holders & alive) == alive).all(axis=0))


def _count(words: Bits) -> Ints:
    """For each column, the number of samples whose bit is set."""
    return np.asarray(np.bitwise_count(words).sum(axis=0, dtype=np.int32))
