"""Which of the clusters, or of the rows that were found, are on the screen."""

from truedraw.model.core import Ints
from truedraw.ui.review.search import SearchResult
from truedraw.ui.review.summary import Summary


class Pager:
    """Pages of clusters. A page's size depends on the terminal, so it is given at each showing."""

    def __init__(self) -> None:
        self.start = 0
        self._size = 1
        self._ids: set[int] = set()

    def page(self, clusters: list[Summary], size: int) -> list[Summary]:
        """The clusters to show: the same page as before, unless a new cluster would be missed."""
        ids = [summary.id for summary in clusters]
        new = [at for at, id in enumerate(ids) if id not in self._ids]
        if self._ids and new and not self.start < new[0] < self.start + size:
            self.start = max(0, new[0] - 1)  # a new cluster follows the one that it came from
        if self.start >= len(clusters) or size >= len(clusters):
            self.start = max(0, len(clusters) - size)
        self._size = size
        self._ids = set(ids)
        return clusters[self.start : self.start + size]

    def forward(self) -> bool:
        """Turn to the next page, and return whether there is one."""
        self.start += self._size
        return self.start < len(self._ids)

    def back(self) -> None:
        self.start = max(0, self.start - self._size)

    def rewind(self) -> None:
        self.start = 0
        self._ids = set()


class FoundPager:
    """Pages of the rows that a search found. `listed` has the rows on the screen."""

    def __init__(self, found: SearchResult) -> None:
        self.found = found
        self.start = 0
        self.listed: Ints = found.rows[:0]
        self._size = 1

    def page(self, size: int) -> Ints:
        self._size = size
        self.listed = self.found.rows[self.start : self.start + size]
        return self.listed

    def forward(self) -> bool:
        """Turn to the next page, and return whether there is one. If not, turn to the first."""
        self.start += self._size
        if self.start >= len(self.found.rows):
            self.start = 0
        return self.start > 0

    def back(self) -> None:
        self.start = max(0, self.start - self._size)
