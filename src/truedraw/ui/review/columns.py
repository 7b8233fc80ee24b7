"""Order a table's columns for a screen, by the run's feature importances.

The few *leading* columns, which decide the clusters, come first. A column that is no feature is
*only shown*. `items.used` has the positions of those that are features.
"""

import math
from functools import cached_property
from itertools import takewhile

import numpy as np
from scipy.stats import rankdata

from truedraw._text import excerpt
from truedraw.cluster import InteractiveClustering
from truedraw.cluster.answers import Answer
from truedraw.cluster.run import loop_of
from truedraw.data.items import Items
from truedraw.model.core import Floats, Ints

_MAX_LEADING = 5
_CAPTION_COLUMNS = 2  # so many only-shown columns, such as a row's name, precede lesser features
# Importances waver from one answer to the next, so the order has hysteresis. To overtake another, a
# column needs this many times its importance, and this lead, which is smaller in a wide table.
_OVERTAKING_RATIO, _OVERTAKING_LEAD = 1.25, 0.05
_STAYING_FACTOR = 0.7  # a leading column stays so down to this share of the threshold
_MAX_COMPARED_ROWS = 1000  # to recognise a column that has no name
_MIN_RANK_CORRELATION = 0.99  # Spearman's, for two columns to count as the same
_MAX_NAME_LENGTH = 24


class ColumnOrder:
    """Keeps the order up to date. Columns are given by their positions in the table on screen."""

    def __init__(self, run: InteractiveClustering, items: Items) -> None:
        self._run = run
        self._items = items
        self._answers: list[Answer] | None = None
        self._ranked = list(items.used)
        self._leading: list[int] = []

    def leading(self) -> list[int]:
        """The few that matter most. Texts and images have none."""
        self._refresh()
        return self._leading

    def order(self) -> list[int]:
        """Every column."""
        items = self._items
        first = self.leading() if items.kind == "table" else list(items.used)
        features = [at for at in self._ranked if at not in first]
        shown = sorted(set(range(items.table.shape[1])) - {*first, *features})
        return [*first, *shown[:_CAPTION_COLUMNS], *features, *shown[_CAPTION_COLUMNS:]]

    def sentence(self) -> str:
        names = [excerpt(self._items.table.columns[at], _MAX_NAME_LENGTH) for at in self.leading()]
        return f"Columns that matter most: {', '.join(names)}" if names else ""

    def _refresh(self) -> None:
        """Update the ranking and the leading columns, if the answers have changed."""
        answers = self._run.answers
        if self._items.kind != "table" or answers == self._answers:
            return
        is_first = self._answers is None
        self._answers = answers
        if len(self._run.names_) == 1:  # nothing tells clusters apart
            self._leading = []
            return
        shares = self._run.feature_importances_.to_numpy()
        is_shown = self._table_positions >= 0
        scores = np.zeros(self._items.table.shape[1])
        np.add.at(scores, self._table_positions[is_shown], shares[is_shown])
        equal_share = 1 / max(1, int(np.count_nonzero(shares)))
        self._ranked += [at for at in np.flatnonzero(scores).tolist() if at not in self._ranked]
        if is_first:
            self._ranked.sort(key=lambda at: -scores[at])
        self._ranked = reranked(self._ranked, scores, min(_OVERTAKING_LEAD, equal_share / 2))
        threshold = np.full(len(scores), min(equal_share, shares.max() / 2))
        threshold[self._leading] *= _STAYING_FACTOR
        self._leading = list(takewhile(lambda at: scores[at] > threshold[at], self._ranked))
        del self._leading[_MAX_LEADING:]

    @cached_property
    def _table_positions(self) -> Ints:
        """For each of the run's columns, its position in the table that is shown, or −1."""
        table = self._items.table
        run_items = self._run.items
        if run_items is not None and run_items.table is table:
            return np.arange(table.shape[1])
        names = self._run.feature_importances_.index
        if run_items is None and not all(isinstance(name, str) for name in names):
            return _match_by_ranks(loop_of(self._run).X, self._items)
        position_of = {name: at for at, name in enumerate(table.columns)}
        return np.array([position_of.get(name, -1) for name in names])


def reranked(order: list[int], scores: Floats, lead: float) -> list[int]:
    """Each place stays with the column that had it, unless another is clearly ahead."""
    remaining = list(order)
    ranked = []
    while remaining:
        best = int(scores[remaining].argmax())
        overtakes = scores[remaining[best]] > max(
            _OVERTAKING_RATIO * scores[remaining[0]], scores[remaining[0]] + lead
        )
        ranked.append(remaining.pop(best if overtakes else 0))
    return ranked


def _match_by_ranks(X: Floats, items: Items) -> Ints:
    """For each column of X, the table's column that puts the rows in the same order, or −1."""
    stride = math.ceil(len(X) / _MAX_COMPARED_ROWS)
    correlation = _unit_ranks(X[::stride]).T @ _unit_ranks(items.X[::stride])
    # A tie-break: of two equal columns, each is taken for itself.
    correlation += 1e-9 * np.eye(*correlation.shape)
    return np.where(
        correlation.max(axis=1) > _MIN_RANK_CORRELATION,
        items.owners[correlation.argmax(axis=1)],
        -1,
    )


def _unit_ranks(X: Floats) -> Floats:
    """Each column's ranks, centred and of length 1, so that dot products are correlations."""
    ranks = rankdata(X, axis=0) - (len(X) + 1) / 2
    return np.asarray(ranks / np.maximum(np.linalg.norm(ranks, axis=0), 1e-9))
