"""Find generated items that copy real ones, by the ratio of distances to the two nearest.

An item's *ratio* is its distance to the nearest real item over its distance to the next nearest. A
copy has a small one. So do some real items, each measured against the other real ones, and they
show how often that happens by chance. Exact copies get tests of their own (`exact.py`), since
chance gives far fewer of them. A *point* stands for all the items of a set that are equal, and an
item is *rare* if it is too unlikely to occur twice by coincidence.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from truedraw.audit.exact import Matches, exact_matches
from truedraw.audit.near import DistinctPoints
from truedraw.model.core import Floats, Ints

# Loose limits catch blurred copies. Tight ones suit few columns, where chance gives low ratios.
_RATIO_LIMITS = (1 / 2, 1 / 4, 1 / 32)
_TESTS = len(_RATIO_LIMITS) + 2  # with the two on exact copies
_MIN_RARE_COPIES = 5
# times alpha: chance splits five pairs of equal items between the sets once in 32 times
_RARE_COPIES_LEVEL = 4


@dataclass(frozen=True, eq=False)
class Copies:
    """The `pairs` with a ratio below `limit`, of which chance explains about `expected`.

    With a `limit` of 0 they are exact copies. `has_rare_copies` says that more rare items are
    copied than are repeated within one set, which is worth a look even with no alarm.
    """

    pairs: Any
    limit: float
    expected: float
    is_alarm: bool
    has_rare_copies: bool


def find_copies(
    real: DistinctPoints,
    real_nearest: tuple[Floats, Ints],
    generated: DistinctPoints,
    columns: list[slice],
    check_alpha: float,
    alpha: float,
    seed: int,
) -> Copies:
    """Test whether close pairs of items lie across the two sets more often than chance allows.

    `real_nearest` is `real.nearest(2)`. Each of the `columns` spans the features that one column
    gave. `check_alpha` is this check's part of `alpha`, the whole audit's chance of a false alarm.
    """
    import pandas as pd
    from scipy.stats import binom

    distance, nearest_real = real.nearest(2, generated.points)
    equal_real_point = np.where(distance[:, 0] == 0, nearest_real[:, 0], -1)
    distance, nearest_real = distance[generated.point_of], nearest_real[generated.point_of]
    ratio = distance[:, 0] / distance[:, 1]
    real_distance, real_neighbor = real_nearest
    real_ratio = real_distance[:, 0] / real_distance[:, 1]
    real_ratio[real.count > 1] = 0
    real_pairs = np.sort(np.column_stack([np.arange(len(real_ratio)), real_neighbor[:, 0]]), axis=1)
    # A real item counts once however often it is copied, so a far larger set would only dilute.
    n_real = len(real.point_of)
    tested = np.random.default_rng(seed).permutation(len(ratio))[: 2 * n_real]
    # Of all pairs with a real item in them, the share whose other item is generated.
    cross_share = len(tested) / (len(tested) + (n_real - 1) / 2)

    def p_value(limit: float) -> float:
        """A binomial test of the close pairs `across` the sets against those `among` real items."""
        across = len(np.unique(nearest_real[tested, 0][ratio[tested] < limit]))
        among = len(np.unique(real_pairs[(real_ratio < limit) & (real.count == 1)], axis=0))
        among += n_real - len(real.points)  # exact repeats
        return float(binom.sf(across - 1, across + among, cross_share))

    level = check_alpha / _TESTS
    p, limit = min((p_value(limit), limit) for limit in _RATIO_LIMITS)
    limit = limit if p <= level else _RATIO_LIMITS[1]  # with no alarm, report at the middle limit
    rows = np.flatnonzero(ratio < limit)
    rows = rows[ratio[rows].argsort(kind="stable")]
    expected = len(ratio) * real.count[real_ratio < limit].sum() / n_real
    is_alarm = p <= level

    all_matches, rare_matches = exact_matches(real, generated, equal_real_point, columns)
    clearest = min(all_matches, rare_matches, key=lambda matches: matches.p_value)
    if not is_alarm and (clearest.p_value <= level or _has_enough_rare_copies(rare_matches, alpha)):
        rows, limit, expected, is_alarm = clearest.rows, 0.0, clearest.expected, True
    pairs = {
        "generated": rows,
        "real": real.first[nearest_real[rows, 0]],
        "distance": distance[rows, 0],
        "ratio": ratio[rows],
    }
    return Copies(
        pairs=pd.DataFrame(pairs),
        limit=limit,
        expected=float(expected),
        is_alarm=is_alarm,
        has_rare_copies=rare_matches.copied > rare_matches.repeats,
    )


def _has_enough_rare_copies(rare: Matches, alpha: float) -> bool:
    """Whether a handful of exact copies of rare items raises an alarm, at a looser level.

    The only innocent cause is *stray* duplicates: rare items that the data happens to hold twice.
    The fewer of those are seen within one set, the less they can explain. This spends more than the
    check's share of alpha, but only on data with five or more strays.

    With equal sets and an alpha of 0.01, the binomial distribution gives no false alarm up to 4
    strays, 3.1% at 5, 2.0% at 9, 1.1% at 13 and 0.4% at 30. Each duplicate within one set raises
    the copies that an alarm needs: from 5 to 8 for one, and to 11 for two.
    """
    level = _RARE_COPIES_LEVEL * alpha / (1 + rare.repeats)
    return rare.copied >= _MIN_RARE_COPIES and rare.p_value <= level
