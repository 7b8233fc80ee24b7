"""What sets a cluster apart from the other rows, in a few words."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from truedraw._text import excerpt
from truedraw.data.items import Items
from truedraw.model.core import Floats, Ints
from truedraw.ui.review.keywords import Keywords

_MOST_LEVELS = 50
_NOTABLE = 0.5  # standard deviations between the cluster's mean and that of the rest


class Traits:
    def __init__(self, items: Items) -> None:
        self._items = items

    def __call__(self, rows: Ints) -> list[str]:
        if len(rows) == len(self._items):
            return self._shares(rows)
        return self._words(rows) + self._shares(rows) + self._features(rows)

    def _features(self, rows: Ints) -> list[str]:
        if not self._items.features:
            return []
        inside = self._items.values[rows]
        counts, sums = (~np.isnan(inside)).sum(axis=0), np.nansum(inside, axis=0)
        all_counts, all_sums, spread = self._totals
        with np.errstate(divide="ignore", invalid="ignore"):
            here, rest = sums / counts, (all_sums - sums) / (all_counts - counts)
            gaps = np.nan_to_num((here - rest) / spread, posinf=0, neginf=0)
        return [
            f"{'high' if gaps[at] > 0 else 'low'} {excerpt(self._items.features[at], 30)} "
            f"({_figure(here[at])} vs {_figure(rest[at])})"
            for at in np.argsort(-np.abs(gaps), kind="stable")[:2]
            if abs(gaps[at]) >= _NOTABLE
        ]

    @cached_property
    def _totals(self) -> tuple[Any, Floats, Floats]:
        values = self._items.values
        return (~np.isnan(values)).sum(axis=0), np.nansum(values, axis=0), np.nanstd(values, axis=0)

    def _shares(self, rows: Ints) -> list[str]:
        """The make-up of the cluster in the shown column where it differs most from the whole."""
        best, phrases = -1.0, []
        for name, codes, levels in self._categories:
            shares = np.bincount(codes[rows], minlength=len(levels)) / len(rows)
            gap = np.abs(shares - np.bincount(codes) / len(codes)).sum()
            if gap > best:
                top = [at for at in np.argsort(-shares, kind="stable")[:2] if shares[at]]
                parts = (
                    f"{excerpt(levels[at], 20) or 'empty'} ({_percent(shares[at])})" for at in top
                )
                best, phrases = gap, [f"{excerpt(name, 20)}: {', '.join(parts)}"]
        return phrases

    @cached_property
    def _categories(self) -> list[tuple[str, Ints, list[str]]]:
        found, used = [], set(self._items.used)
        for at in [at for at in range(self._items.table.shape[1]) if at not in used][:50]:
            column = self._items.table.iloc[self._items.rows, at]
            codes, levels = pd.factorize(np.array([str(c).strip() for c in column], dtype=object))
            if 1 < len(levels) <= min(_MOST_LEVELS, len(column) // 2):
                found.append((column.name, codes, list(levels)))
        return found

    def _words(self, rows: Ints) -> list[str]:
        if self._items.kind != "text" or not (words := self._keywords(rows)):
            return []
        return [f"words: {', '.join(excerpt(word, 30) for word in words)}"]

    @cached_property
    def _keywords(self) -> Keywords:
        return Keywords(self._items.table.iloc[self._items.rows, self._items.used[0]].tolist())


def _figure(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}"


def _percent(share: float) -> str:
    """Never 100% or 0% by rounding: one stray row is a reason to split."""
    return f"{share if share == 1 else min(max(share, 0.01), 0.99):.0%}"
