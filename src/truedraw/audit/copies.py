"""Generated items that copy real ones.

An item's *ratio* is its distance to the nearest real item over its distance to the next nearest.
A copy has a small one. So do some real items, left out in turn, and they set the rate of chance.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from truedraw.audit.near import Distinct
from truedraw.model.core import Floats, Ints

# Loose limits catch blurred copies. Tight ones suit few columns, where chance gives low ratios.
_LIMITS = (1 / 2, 1 / 4, 1 / 32)


@dataclass(frozen=True, eq=False)
class Copies:
    """The `pairs` with a ratio below `limit`, of which chance explains about `expected`."""

    pairs: Any
    limit: float
    expected: float
    p_value: float


def find_copies(
    real: Distinct, own: tuple[Floats, Ints], generated: Floats, alpha: float, seed: int
) -> Copies:
    """`own` is `real.nearest(2)`."""
    import pandas as pd
    from scipy.stats import binom

    distance, source = real.nearest(2, generated)
    ratio = distance[:, 0] / distance[:, 1]
    own_ratio = own[0][:, 0] / own[0][:, 1]
    own_ratio[real.count > 1] = 0
    own_pairs = np.sort(np.column_stack([np.arange(len(own_ratio)), own[1][:, 0]]), axis=1)
    # A real item counts once however often it is copied, so a far larger set would only dilute.
    n = len(real.point_of)
    tested = np.random.default_rng(seed).permutation(len(generated))[: 2 * n]
    mixed = len(tested) / (len(tested) + (n - 1) / 2)  # of the pairs with a real item in them

    def p_value(limit: float) -> float:
        across = len(np.unique(source[tested, 0][ratio[tested] < limit]))
        among = len(np.unique(own_pairs[(own_ratio < limit) & (real.count == 1)], axis=0))
        among += n - len(real.points)
        return min(float(binom.sf(across - 1, across + among, mixed)) * len(_LIMITS), 1.0)

    p, limit = min((p_value(limit), limit) for limit in _LIMITS)
    if p > alpha:
        limit = _LIMITS[1]
    rows = np.flatnonzero(ratio < limit)
    rows = rows[ratio[rows].argsort(kind="stable")]
    pairs = {
        "generated": rows,
        "real": real.first[source[rows, 0]],
        "distance": distance[rows, 0],
        "ratio": ratio[rows],
    }
    expected = len(generated) * real.count[own_ratio < limit].sum() / n
    return Copies(pd.DataFrame(pairs), limit, float(expected), p)
