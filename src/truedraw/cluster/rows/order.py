"""A check on the user's `same_rows` claim: that unrecognised rows are still in their old order."""

import math
from collections.abc import Sequence

import numpy as np

from truedraw.model.core import Floats, Ints

_MAX_SAMPLE_ROWS = 5000  # enough to judge by, and quick to search
_MIN_SAMPLE_ROWS = 30  # a smaller table is not tested
# Kappa's denominator: the misses that a shuffle would cause. With fewer, chance alone could make
# shuffled rows look intact, or intact rows look shuffled.
_MIN_EXPECTED_MISSES = 30
_MIN_KAPPA = 0.4  # intact clusters reach more, even those of pure noise in fifty columns
_MIN_STRICT_KAPPA = 0.8


def are_scattered(X: Floats, clusters: Sequence[Ints], strict: bool = False) -> bool:
    """Whether sets of rows that were shown as clusters no longer lie together in X.

    Call a member of a cluster a hit if its nearest neighbour is in that cluster too, and else a
    miss. Cohen's kappa, (hits − expected hits) / (members − expected hits), compares the hits with
    those expected of shuffled rows. It is near 1 for intact clusters and near 0 after a shuffle. A
    few rows that changed places go unseen, and with too little to judge by the result is False.

    A higher kappa is required if `strict`, or if X is sorted by one of its columns: sorting a table
    that came in classes leaves runs of similar rows, which keeps kappa well above 0.
    """
    from sklearn.neighbors import NearestNeighbors

    stride = math.ceil(len(X) / _MAX_SAMPLE_ROWS)
    sample = np.arange(len(X))[::stride]
    if len(sample) < _MIN_SAMPLE_ROWS or not clusters:
        return False
    # The search may get distances from dot products, which lose precision far from the origin.
    points = X[sample] - X[sample].mean(axis=0)
    nearest = NearestNeighbors(n_neighbors=1).fit(points).kneighbors(return_distance=False)[:, 0]
    hits = expected_hits = members = 0.0
    for rows in clusters:
        is_member = np.isin(sample, rows)
        size = np.count_nonzero(is_member)
        if size > 1:
            hits += np.count_nonzero(is_member[nearest[is_member]])
            expected_hits += size * (size - 1) / (len(sample) - 1)
            members += size
    min_kappa = _MIN_STRICT_KAPPA if strict or _has_sorted_column(points) else _MIN_KAPPA
    expected_misses = members - expected_hits
    if expected_misses < _MIN_EXPECTED_MISSES:
        return False
    return hits - expected_hits < min_kappa * expected_misses  # kappa < min_kappa


def _has_sorted_column(X: Floats) -> bool:
    """Whether some column that is not constant is in ascending or descending order."""
    steps = np.diff(X, axis=0)
    never_falls = (steps >= 0).all(axis=0)
    never_rises = (steps <= 0).all(axis=0)
    is_constant = never_falls & never_rises
    return bool(((never_falls | never_rises) & ~is_constant).any())
