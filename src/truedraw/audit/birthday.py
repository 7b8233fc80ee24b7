"""How many distinct things a set is drawn from, by the birthday paradox.

Arora and Zhang (2017) look for a batch size s at which a duplicate is likely, and conclude that the
support is about s². Counting the duplicates among all pairs uses every batch at once: if a pair is
a duplicate with probability 1/N, an even chance of one takes s = √(2·ln 2·N) items.

With no duplicate among n items there is only a lower bound, of about n²/7.4.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from truedraw.audit.near import Distinct
from truedraw.model.core import Floats, Ints

_PAIRS = 12


@dataclass(frozen=True)
class Support:
    """The effective number of distinct things: all pairs over the pairs that are `duplicates`.

    `low` and `high` bound a 95% interval. With no duplicates, only `low` is finite.
    """

    value: float
    low: float
    high: float
    duplicates: int


def support(others: Ints, miss: float = 0.05) -> Support:
    """From each item's number of duplicates. The interval misses with probability about `miss`."""
    from scipy.stats import gamma

    pairs = len(others) * (len(others) - 1) / 2
    count = int(others.sum()) // 2
    if not count:
        return Support(np.inf, float(pairs / -np.log(miss / 2)), np.inf, 0)
    # Pairs that share an item are dependent. This is the U-statistic's variance over Poisson's.
    dispersion = max(len(others) * float(others.var()) / count - 1, 1)
    most = dispersion * float(gamma.isf(miss / 2, count / dispersion + 1))
    least = dispersion * float(gamma.ppf(miss / 2, count / dispersion))
    return Support(pairs / count, max(pairs / most, 1), pairs / least if least else np.inf, count)


def closest_pairs(items: Distinct, gap: Floats, neighbor: Ints) -> Any:
    """A DataFrame of the closest pairs, no two of which share a point. The most repeated lead."""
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
        if len(pairs) == _PAIRS:
            break
    return pd.DataFrame(pairs, columns=["first", "second", "distance"])
