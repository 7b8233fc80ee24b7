"""Exact tests of which set some rows fell in, and the one budget for false alarms.

Every test looks at a group of rows that was chosen from both sets together, blind to where a row is
from. If the sets have one distribution, the group's count of generated rows is hypergeometric.

The tests of copies and support, and the rank-sum test, are approximate. A table's features and the
kinds of its columns come from the real set alone, which departs slightly from that blindness.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from truedraw.model.core import Floats


@dataclass(frozen=True)
class Budget:
    """The chance of a false alarm that each family of tests is allowed. They add up to alpha.

    `beyond` is for generated values outside the real range, and `outliers` for those that a gap
    also sets apart. `relations` is for pairs of columns, and `joint` for one against all the rest.
    """

    clusters: float
    copies: float
    support: float
    distribution: float = 0
    categories: float = 0
    beyond: float = 0
    outliers: float = 0
    blanks: float = 0
    relations: float = 0
    joint: float = 0

    @classmethod
    def of(cls, alpha: float, has_columns: bool) -> "Budget":
        if not has_columns:
            return cls(clusters=alpha / 3, copies=alpha / 3, support=alpha / 3)
        # The most goes to the tests that must decide from a handful of rows.
        return cls(
            clusters=0.10 * alpha,
            copies=0.10 * alpha,
            support=0.05 * alpha,
            distribution=0.10 * alpha,
            categories=0.15 * alpha,
            beyond=0.05 * alpha,
            outliers=0.20 * alpha,
            blanks=0.05 * alpha,
            relations=0.15 * alpha,
            joint=0.05 * alpha,
        )


def fisher_p_value(real: Any, of_real: Any, generated: Any, of_generated: Any) -> Floats:
    """The two-sided p-value of Fisher's exact test that two shares are equal, elementwise.

    The shares are `real` out of `of_real`, and `generated` out of `of_generated`.
    """
    from scipy.stats import hypergeom

    null = (of_real + of_generated, real + generated, of_generated)
    tail = np.minimum(hypergeom.cdf(generated, *null), hypergeom.sf(generated - 1, *null))
    p_values: Floats = np.minimum(2 * np.nan_to_num(tail, nan=1), 1)
    return p_values


def all_in_one_set(group: Any, set_size: int, other_size: int) -> Floats:
    """The chance that `group` random rows all fall in one given set, and none in the other."""
    from scipy.special import gammaln

    possible = np.minimum(group, set_size)
    log_ways = gammaln(set_size + 1) - gammaln(set_size - possible + 1)
    log_all_ways = gammaln(set_size + other_size + 1) - gammaln(
        set_size + other_size - possible + 1
    )
    return np.where(group <= set_size, np.exp(log_ways - log_all_ways), 0.0)


def largest_allowed(chances: Floats, level: float) -> float:
    """A threshold for p-values: the largest c whose `chances` up to c sum to at most `level`.

    Each chance is that of an event which would raise an alarm. Admitting those up to c keeps the
    level, by the union bound. Unlike Bonferroni's equal parts, this spends next to nothing on a
    large group of rows, and nothing on one too small to tell.
    """
    distinct, counts = np.unique(chances, return_counts=True)
    allowed = distinct[np.cumsum(distinct * counts) <= level]
    return float(allowed.max(initial=0))
