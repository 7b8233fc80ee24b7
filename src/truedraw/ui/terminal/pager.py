"""Which of the clusters are on the screen."""

from truedraw.ui.review.summary import Summary


class Pager:
    """A page is as long as the terminal has room for, so it is known only once it is shown."""

    def __init__(self) -> None:
        self.start = 0
        self._size = 1
        self._ids: set[int] = set()

    def page(self, clusters: list[Summary], size: int) -> list[Summary]:
        """The same place as before, unless a cluster has just been cut from one off the page."""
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
        """Whether there was a further page."""
        self.start += self._size
        return self.start < len(self._ids)

    def back(self) -> None:
        self.start = max(0, self.start - self._size)

    def rewind(self) -> None:
        self.start = 0
        self._ids = set()
