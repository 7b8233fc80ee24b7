"""The pairs of rows that can still be asked about, best first.

A *neighbourhood* is a group of rows that the answers tie together, and that stands for one cluster.
A row is *placed* by comparing it with one neighbourhood after another. A *proof* compares two
neighbourhoods. A group's *rivals* are the groups known to differ from it.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, product

import numpy as np

from truedraw.cluster.neighbourhoods import Neighbourhoods
from truedraw.model.core import Floats, Ints

Pair = tuple[int, int]


def by_overlap(pairs: list[Pair], chances: Floats) -> list[Pair]:
    """Pairs of labels by the falling cosine of their columns in `chances`."""
    overlap = chances.T @ chances
    scale = np.sqrt(overlap.diagonal())
    cosine = (overlap / scale / scale[:, None]).tolist()
    return sorted(pairs, key=lambda pair: -cosine[pair[0]][pair[1]])


class Questions:
    """Lists the pairs that can still be asked, given the neighbourhoods and the skipped pairs.

    `chances[i, l]` is the chance that `rows[i]` belongs to neighbourhood l.

    A row that drew "can't tell" comes after those that have not, in either role, since it is often
    the row and not the pair that is unclear.
    """

    def __init__(
        self, neighbourhoods: Neighbourhoods, skipped: Sequence[Pair], rows: Ints, chances: Floats
    ) -> None:
        self._neighbourhoods = neighbourhoods
        self._rows = rows
        self._chances = chances
        self._refused = {frozenset(pair) for pair in skipped}
        ends = np.fromiter(chain.from_iterable(self._refused), np.int64)
        self._skips = np.bincount(ends, minlength=len(neighbourhoods.group))
        compared = [h for g in neighbourhoods.anchors for h in neighbourhoods.rivals.get(g, ())]
        self._is_partly_placed = np.isin(neighbourhoods.group, compared) & (
            neighbourhoods.labels < 0
        )

    @property
    def is_midway(self) -> bool:
        """Whether a row is partly placed. It is finished first, while the person has it in mind."""
        return bool((self._is_partly_placed & (self._skips == 0)).any())

    def members(self, label: int) -> list[int]:
        """The rows of a neighbourhood, the clearest examples first."""
        members = self._neighbourhoods.members(self._neighbourhoods.anchors[label])
        typical = self._everywhere(self._chances[:, label])[members]
        ranked: list[int] = members[np.lexsort((-typical, self._skips[members]))].tolist()
        return ranked

    def is_refused(self, i: int, j: int) -> bool:
        return frozenset((i, j)) in self._refused

    def placings(self, worth: Floats) -> Iterator[Pair]:
        """Unplaced rows by falling `worth`, each with its likeliest neighbourhoods first."""
        neighbourhoods = self._neighbourhoods
        # lexsort's last key leads: fewest skips, then partly placed, then largest group, then
        # worth.
        keys = -self._everywhere(worth), -neighbourhoods.sizes, ~self._is_partly_placed, self._skips
        unplaced = np.lexsort(keys)
        unplaced = unplaced[neighbourhoods.labels[unplaced] < 0]
        for i in map(int, unplaced):
            settled = {
                neighbourhoods.group[i],
                *neighbourhoods.rivals.get(neighbourhoods.group[i], ()),
            }
            likeliest = np.argsort(-self._chances[self._rows == i].sum(axis=0), kind="stable")
            partners = chain.from_iterable(self.members(label) for label in likeliest.tolist())
            for j in chain(partners, map(int, unplaced)):
                if neighbourhoods.group[j] not in settled and not self.is_refused(i, j):
                    yield i, j

    def proofs(self, unproved: Sequence[Pair]) -> Iterator[Pair]:
        """Pairs of rows that would tell whether each pair of neighbourhoods differs."""
        for labels in unproved:
            for i, j in product(*sorted(map(self.members, labels), key=len)):
                if not self.is_refused(i, j):
                    yield i, j

    def _everywhere(self, values: Floats) -> Floats:
        """Values given for `rows`, spread over the whole table, with −∞ for the other rows."""
        spread = np.full(len(self._neighbourhoods.group), -np.inf)
        spread[self._rows] = values
        return spread
