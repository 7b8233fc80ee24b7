"""Which columns to show when there is no room for all."""

from collections.abc import Sequence

import numpy as np

from truedraw.data.items import Items
from truedraw.model.core import Floats
from truedraw.ui.review.summary import Summary

_LEADING = 2  # columns that are only shown, such as a row's name, come before the features


def telling_columns(items: Items, clusters: Sequence[Summary]) -> list[int]:
    """Positions in the table. Features that vary most between the clusters come first."""
    if items.kind != "table" or not clusters:
        return by_interest(items, np.zeros(items.X.shape[1]))
    sizes = np.array([len(summary.rows) for summary in clusters])
    centres = np.array([summary.centre for summary in clusters])
    return by_interest(items, sizes @ (centres - np.average(centres, 0, sizes)) ** 2)


def by_interest(items: Items, scores: Floats) -> list[int]:
    """Positions in the table, given a score for each feature."""
    shown = sorted(set(range(items.table.shape[1])) - set(items.used))
    if items.kind != "table":
        return [*items.used, *shown]
    totals = np.bincount(items.owners, scores, minlength=items.table.shape[1])
    ranked = sorted(items.used, key=lambda at: -totals[at])
    return [*shown[:_LEADING], *ranked, *shown[_LEADING:]]
