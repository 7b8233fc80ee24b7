"""Find generated items that equal a real one in every feature, and test whether chance did it.

If both sets have one distribution, two equal items lie in different sets at most half of the time.
So the items that are repeated within one set show how many chance puts across the two. A *point*
stands for all the items of a set that are equal, and `point_of` gives each item's point.
"""

from dataclasses import dataclass

import numpy as np

from truedraw.audit.near import DistinctPoints
from truedraw.model.core import Bools, Floats, Ints

# Repeats within the generated set count up to this many times the real rate. Otherwise a generator
# that repeats itself could hide its copies.
_MAX_REPEAT_RATIO = 2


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
    real: DistinctPoints, generated: DistinctPoints, equal_real_point: Ints, columns: list[slice]
) -> tuple[Matches, Matches]:
    """The matches among all items, and among those too rare to be equal by coincidence.

    `equal_real_point` has the real point that each generated point equals, or −1. Each of the
    `columns` spans the features of one number or one category.
    """
    is_copy = equal_real_point >= 0
    pooled_count = real.count.copy()  # in both sets together
    np.add.at(pooled_count, equal_real_point[is_copy], generated.count[is_copy])
    is_new_repeat = ~is_copy & (generated.count > 1)
    # The points that occur more than once: first the real ones, then those that are only generated.
    points = np.vstack([real.points[pooled_count > 1], generated.points[is_new_repeat]])
    sizes = np.concatenate([pooled_count[pooled_count > 1], generated.count[is_new_repeat]])
    in_real = np.concatenate(
        [real.count[pooled_count > 1], np.zeros(is_new_repeat.sum(), dtype=int)]
    )
    repeated_real = np.flatnonzero(pooled_count > 1)
    n_real, n_generated = len(real.point_of), len(generated.point_of)

    def matches_among(chosen: Bools) -> Matches:
        copied = repeated_real[(chosen & (in_real == 1))[: len(repeated_real)]]
        rows = np.flatnonzero(np.isin(equal_real_point, copied)[generated.point_of])
        real_repeats = int(np.sum(chosen & (in_real > 1)))
        max_generated_repeats = np.ceil(
            _MAX_REPEAT_RATIO * (real_repeats + 1) * (n_generated / n_real) ** 2
        )
        generated_repeats = int(min(np.sum(chosen & (in_real == 0)), max_generated_repeats))
        repeats = real_repeats + generated_repeats
        p_value = _p_value(len(copied), repeats, n_real / (n_real + n_generated))
        expected = 2 * real_repeats * n_generated / n_real
        return Matches(
            rows, copied=len(copied), repeats=repeats, expected=expected, p_value=p_value
        )

    is_rare = _are_rare(points, sizes, (real, generated), columns)
    return matches_among(np.ones(len(points), dtype=bool)), matches_among(is_rare)


def _p_value(copied: int, repeats: int, real_share: float) -> float:
    """A one-sided binomial test of the `copied` items against the `repeats`.

    In a group of equal items of any size, exactly one is real with a chance of at most 2q(1 − q). q
    is the real share of the items, or a half if that is more.
    """
    from scipy.stats import binom

    q = max(real_share, 0.5)
    return float(binom.sf(copied - 1, copied + repeats, 2 * q * (1 - q)))


def _are_rare(
    points: Floats, sizes: Ints, sets: tuple[DistinctPoints, DistinctPoints], columns: list[slice]
) -> Bools:
    """For each point, whether it is too unlikely to occur twice by coincidence.

    Its probability is estimated from the other items, as if the columns were independent. It is
    rare if that times the squared number of items is below 1. Each point stands for `sizes` items.
    Both sets count alike, which keeps the test exact.
    """
    counts = np.concatenate([items.count for items in sets])
    total = counts.sum()
    coincidences = np.full(len(points), float(total) ** 2)
    for span in columns:
        if (coincidences < 1).all():
            break
        column = np.concatenate([_column_value(items.points[:, span]) for items in sets])
        values, codes = np.unique(column, return_inverse=True)
        sharing = np.bincount(codes, counts)[values.searchsorted(_column_value(points[:, span]))]
        coincidences *= (sharing - sizes + 0.5) / total  # the half keeps it above zero
    return coincidences < 1


def _column_value(features: Floats) -> Floats:
    """One column's features as a single value: the number itself, or a code for the category."""
    values: Floats = (features * np.arange(1, features.shape[1] + 1)).sum(axis=1)
    return values
