"""Generated items that equal a real one in every feature.

If both sets have one distribution, two equal items lie in different sets at most half of the
time. So the items that are repeated within one set show how many chance puts across the two.
"""

from dataclasses import dataclass

import numpy as np

from truedraw.audit.near import Distinct
from truedraw.model.core import Bools, Floats, Ints

_MOST_REPEATS = 2  # times the real rate: a generator that repeats itself must not hide its copies


@dataclass(frozen=True, eq=False)
class Matches:
    """The generated `rows` equal `copied` real items, each of which is in the real set once.

    `repeats` other items occur more than once in one set. Chance gives about `expected` rows.
    """

    rows: Ints
    copied: int
    repeats: int
    expected: float
    p_value: float


def exact_matches(
    real: Distinct, generated: Distinct, twin: Ints, columns: list[slice]
) -> tuple[Matches, Matches]:
    """Among all items, and among those whose values are too rare to meet by coincidence.

    `twin` is the real point that each generated point equals, or −1. Each of the `columns` spans
    the features of one number or one category.
    """
    is_copy = twin >= 0
    size = real.count.copy()  # in both sets together
    np.add.at(size, twin[is_copy], generated.count[is_copy])
    is_new_repeat = ~is_copy & (generated.count > 1)
    points = np.vstack([real.points[size > 1], generated.points[is_new_repeat]])
    sizes = np.concatenate([size[size > 1], generated.count[is_new_repeat]])
    in_real = np.concatenate([real.count[size > 1], np.zeros(is_new_repeat.sum(), dtype=int)])
    sources = np.flatnonzero(size > 1)
    n, m = len(real.point_of), len(generated.point_of)

    def among(chosen: Bools) -> Matches:
        copied = sources[(chosen & (in_real == 1))[: len(sources)]]
        rows = np.flatnonzero(np.isin(twin, copied)[generated.point_of])
        real_repeats = int(np.sum(chosen & (in_real > 1)))
        allowed = np.ceil(_MOST_REPEATS * (real_repeats + 1) * (m / n) ** 2)
        repeats = real_repeats + int(min(np.sum(chosen & (in_real == 0)), allowed))
        p_value = _p_value(len(copied), repeats, n / (n + m))
        return Matches(rows, len(copied), repeats, 2 * real_repeats * m / n, p_value)

    is_rare = _are_rare(points, sizes, (real, generated), columns)
    return among(np.ones(len(points), dtype=bool)), among(is_rare)


def _p_value(copied: int, repeats: int, real_share: float) -> float:
    """Of any number of equal items, exactly one is real with a chance of at most 2q(1 − q).

    q is the real share of the items, or a half if that is more.
    """
    from scipy.stats import binom

    q = max(real_share, 0.5)
    return float(binom.sf(copied - 1, copied + repeats, 2 * q * (1 - q)))


def _are_rare(
    points: Floats, sizes: Ints, sets: tuple[Distinct, Distinct], columns: list[slice]
) -> Bools:
    """Whether no two items would be equal if all were as unlikely, with independent columns.

    Each point stands for `sizes` items. Both sets count alike, which keeps the test exact.
    """
    counts = np.concatenate([items.count for items in sets])
    total = counts.sum()
    coincidences = np.full(len(points), float(total) ** 2)
    for span in columns:
        if (coincidences < 1).all():
            break
        held = np.concatenate([_value(items.points[:, span]) for items in sets])
        values, codes = np.unique(held, return_inverse=True)
        sharing = np.bincount(codes, counts)[values.searchsorted(_value(points[:, span]))]
        coincidences *= (sharing - sizes + 0.5) / total  # the other items, and never quite none
    return coincidences < 1


def _value(features: Floats) -> Floats:
    """A number as it is, and a different number for each category."""
    values: Floats = (features * np.arange(1, features.shape[1] + 1)).sum(axis=1)
    return values
