"""Generated items that copy real ones.

An item's *ratio* is its distance to the nearest real item over its distance to the next nearest.
A copy has a small one. So do some real items, left out in turn, and they set the rate of chance.
Exact copies are also judged by themselves, where chance gives far fewer.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from truedraw.audit.exact import Matches, exact_matches
from truedraw.audit.near import Distinct
from truedraw.model.core import Floats, Ints

# Loose limits catch blurred copies. Tight ones suit few columns, where chance gives low ratios.
_LIMITS = (1 / 2, 1 / 4, 1 / 32)
_TESTS = len(_LIMITS) + 2  # with those of exact copies
_HANDFUL = 5
_HANDFUL_LEVEL = 4  # times alpha: chance parts all of five pairs once in 32 times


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
    real: Distinct,
    own: tuple[Floats, Ints],
    generated: Distinct,
    columns: list[slice],
    share: float,
    alpha: float,
    seed: int,
) -> Copies:
    """`own` is `real.nearest(2)`. Each of the `columns` spans the features that one column gave.

    `share` is this check's part of `alpha`, the whole audit's chance of a false alarm.
    """
    import pandas as pd
    from scipy.stats import binom

    distance, source = real.nearest(2, generated.points)
    twin = np.where(distance[:, 0] == 0, source[:, 0], -1)
    distance, source = distance[generated.point_of], source[generated.point_of]
    ratio = distance[:, 0] / distance[:, 1]
    own_ratio = own[0][:, 0] / own[0][:, 1]
    own_ratio[real.count > 1] = 0
    own_pairs = np.sort(np.column_stack([np.arange(len(own_ratio)), own[1][:, 0]]), axis=1)
    # A real item counts once however often it is copied, so a far larger set would only dilute.
    n = len(real.point_of)
    tested = np.random.default_rng(seed).permutation(len(ratio))[: 2 * n]
    mixed = len(tested) / (len(tested) + (n - 1) / 2)  # of the pairs with a real item in them

    def p_value(limit: float) -> float:
        across = len(np.unique(source[tested, 0][ratio[tested] < limit]))
        among = len(np.unique(own_pairs[(own_ratio < limit) & (real.count == 1)], axis=0))
        among += n - len(real.points)
        return float(binom.sf(across - 1, across + among, mixed))

    level = share / _TESTS
    p, limit = min((p_value(limit), limit) for limit in _LIMITS)
    limit = limit if p <= level else _LIMITS[1]
    rows = np.flatnonzero(ratio < limit)
    rows = rows[ratio[rows].argsort(kind="stable")]
    expected = len(ratio) * real.count[own_ratio < limit].sum() / n
    is_alarm = p <= level

    every, rare = exact_matches(real, generated, twin, columns)
    clearest = min(every, rare, key=lambda matches: matches.p_value)
    if not is_alarm and (clearest.p_value <= level or _is_handful(rare, alpha)):
        rows, limit, expected, is_alarm = clearest.rows, 0.0, clearest.expected, True
    pairs = {
        "generated": rows,
        "real": real.first[source[rows, 0]],
        "distance": distance[rows, 0],
        "ratio": ratio[rows],
    }
    return Copies(pd.DataFrame(pairs), limit, float(expected), is_alarm, rare.copied > rare.repeats)


def _is_handful(rare: Matches, alpha: float) -> bool:
    """Only stray duplicates could explain these, and the fewer are seen, the less they explain.

    This goes beyond the check's share of alpha, but only for data with five or more strays.

    With equal sets and an alpha of 0.01, the binomial distribution gives no false alarm up to 4
    strays, 3.1% at 5, 2.0% at 9, 1.1% at 13 and 0.4% at 30. Each duplicate within one set raises
    the copies that an alarm needs: from 5 to 8 for one, and to 11 for two.
    """
    level = _HANDFUL_LEVEL * alpha / (1 + rare.repeats)
    return rare.copied >= _HANDFUL and rare.p_value <= level
