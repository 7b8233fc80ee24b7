"""Say what sets a cluster apart from the other rows, in a few phrases called *traits*.

They come from the keywords of its texts, from a column of categories that is *only shown* (is no
feature), and from the features whose means differ most.
"""

from functools import cached_property

import numpy as np
import pandas as pd

from truedraw._text import excerpt, percent
from truedraw.data.items import Items
from truedraw.model.core import Ints
from truedraw.ui.review.columns import ColumnOrder
from truedraw.ui.review.keywords import Keywords

KEYWORDS_PREFIX = "words: "  # what a list of keywords begins with

_MAX_LEVELS = 50  # distinct values, for a column to count as categories
_MAX_COLUMNS = 50  # only-shown ones that are looked at


class TraitDescriber:
    def __init__(self, items: Items, columns: ColumnOrder) -> None:
        self._items = items
        self._columns = columns

    def __call__(self, rows: Ints, against: Ints | None = None) -> list[str]:
        """Phrases on these rows, compared with those in `against`, or else with all the rest."""
        if len(rows) == len(self._items):
            return self._shares(rows)
        features = self._items.traits(rows, against=against, first=self._columns.leading())
        return self._words(rows) + self._shares(rows, against) + features

    def _shares(self, rows: Ints, against: Ints | None = None) -> list[str]:
        """The make-up of the cluster in the shown column where it differs most from the whole.

        A column whose commonest value is also that of the rows in `against` is passed over.
        """
        best_gap = -1.0
        phrases = []
        for name, codes, levels in self._categories:
            shares = np.bincount(codes[rows], minlength=len(levels)) / len(rows)
            if against is not None and np.bincount(codes[against]).argmax() == shares.argmax():
                continue
            gap = np.abs(shares - np.bincount(codes) / len(codes)).sum()
            if gap > best_gap:
                top = [at for at in np.argsort(-shares, kind="stable")[:2] if shares[at]]
                parts = (
                    f"{excerpt(levels[at], 20) or 'empty'} ({percent(shares[at])})" for at in top
                )
                best_gap = gap
                phrases = [f"{excerpt(name, 20)}: {', '.join(parts)}"]
        return phrases

    @cached_property
    def _categories(self) -> list[tuple[str, Ints, list[str]]]:
        """The columns that are only shown and have few values: name, codes and levels of each."""
        found = []
        used = set(self._items.used)
        only_shown = [at for at in range(self._items.table.shape[1]) if at not in used]
        for at in only_shown[:_MAX_COLUMNS]:
            column = self._items.table.iloc[self._items.rows, at]
            codes, levels = pd.factorize(np.array([str(c).strip() for c in column], dtype=object))
            if 1 < len(levels) <= min(_MAX_LEVELS, len(column) // 2):
                found.append((column.name, codes, list(levels)))
        return found

    def _words(self, rows: Ints) -> list[str]:
        if self._items.kind != "text" or not (words := self._keywords(rows)):
            return []
        return [f"{KEYWORDS_PREFIX}{', '.join(excerpt(word, 30) for word in words)}"]

    @cached_property
    def _keywords(self) -> Keywords:
        return Keywords(self._items.table.iloc[self._items.rows, self._items.used[0]].tolist())
