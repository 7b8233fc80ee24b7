"""The k best distinct points of a search."""

import heapq
import math

from truedraw.model import Floats


class Leaders:
    """Keeps the k distinct points of highest value. A point offered again keeps its best value."""

    def __init__(self, k: int) -> None:
        self._k = k
        self._best: dict[bytes, tuple[float, Floats]] = {}
        # A min-heap of (value, key). An entry is stale once its point has had a better offer.
        self._offers: list[tuple[float, bytes]] = []

    @property
    def threshold(self) -> float:
        """The k-th best value, which an offer must beat; −inf while there are fewer points."""
        return self._offers[0][0] if len(self._best) == self._k else -math.inf

    def offer(self, point: Floats, value: float) -> None:
        key = (point + 0.0).tobytes()  # adding turns −0 into 0
        if value <= self.threshold or (key in self._best and value <= self._best[key][0]):
            return
        self._best[key] = value, point
        heapq.heappush(self._offers, (value, key))
        # Pop stale entries, and evict the worst point if there are more than k.
        while True:
            least, key = self._offers[0]
            is_current = self._best[key][0] == least
            if is_current and len(self._best) <= self._k:
                return
            heapq.heappop(self._offers)
            if is_current:
                del self._best[key]

    def ranked(self) -> list[tuple[float, Floats]]:
        return sorted(self._best.values(), key=lambda entry: -entry[0])
