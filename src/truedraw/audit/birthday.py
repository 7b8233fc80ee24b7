"""How many distinct things a set is drawn from, by the birthday paradox.

Arora and Zhang (2017) look for a batch size s at which a duplicate is likely, and conclude that the
support is about s². Counting the duplicates among all pairs uses every batch at once: if a pair is
a duplicate with probability 1/N, an even chance of one takes s = √(2·ln 2·N) items.

With no duplicate among n items there is only a lower bound, of about n²/7.4.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from truedraw.audit.near import DistinctPoints
from truedraw.model.core import Floats, Ints

_MAX_PAIRS = 12


@dataclass(frozen=True)
class Support:
    """The effective number of distinct things: all pairs over the pairs that are `duplicates`.

    `low` and `high` bound a 95% interval. With no duplicates, only `low` is finite.
    """

    value: float
    low: float
    high: float
    duplicates: int


def support(duplicate_counts: Ints, alpha: float = 0.05) -> Support:
    """The estimate, from each item's number of duplicates in its own set.

    The interval misses with probability about `alpha`. It comes from Garwood's interval for a
    Poisson count of duplicate pairs, widened for overdispersion.
    """
    from scipy.stats import gamma

    n_pairs = len(duplicate_counts) * (len(duplicate_counts) - 1) / 2
    count = int(duplicate_counts.sum()) // 2
    if not count:
        low = float(n_pairs / -np.log(alpha / 2))
        return Support(value=np.inf, low=low, high=np.inf, duplicates=0)
    # Pairs that share an item are dependent. The count is a U-statistic, and this is the ratio of
    # its variance to that of a Poisson count.
    dispersion = max(len(duplicate_counts) * float(duplicate_counts.var()) / count - 1, 1)
    max_count = dispersion * float(gamma.isf(alpha / 2, count / dispersion + 1))
    min_count = dispersion * float(gamma.ppf(alpha / 2, count / dispersion))
    low = max(n_pairs / max_count, 1)
    high = n_pairs / min_count if min_count else np.inf
    return Support(value=n_pairs / count, low=low, high=high, duplicates=count)


def closest_pairs(items: DistinctPoints, gap: Floats, neighbor: Ints) -> Any:
    """A DataFrame of the closest pairs of rows, no two of which share a point.

    A point stands for all the rows that equal it. Its nearest other point is `neighbor`, at the
    distance `gap`. One that repeats is paired with itself, and the most repeated come first.
    """
    import pandas as pd

    gap = np.where(items.count > 1, 0.0, gap)
    pairs: list[tuple[int, int, float]] = []
    used: set[int] = set()
    for point in np.lexsort((-items.count, gap)).tolist():
        other = point if items.count[point] > 1 else int(neighbor[point])
        if used.isdisjoint((point, other)):
            used |= {point, other}
            twin = np.flatnonzero(items.point_of == other)[-1]
            pairs.append((items.first[point], twin, gap[point]))
        if len(pairs) == _MAX_PAIRS:
            break
    return pd.DataFrame(pairs, columns=["first", "second", "distance"])
