"""A check on a person's word that rows which cannot be recognised are in their old order."""

from collections.abc import Sequence

import numpy as np

from truedraw.model.core import Floats, Ints

_SAMPLE = 5000  # rows: enough to judge by, and quick to search
_FEWEST = 30  # rows in the sets, below which chance could look like either
_KAPPA = 0.4  # even clusters of pure noise in fifty columns reach more
_SUSPECT_KAPPA = 0.8  # sorting a table that came in classes leaves runs of alike rows


def are_scattered(X: Floats, sets: Sequence[Ints], is_suspect: bool = False) -> bool:
    """Whether sets of rows that were shown as clusters no longer lie together.

    In a cluster, most rows have their nearest neighbour inside. Cohen's kappa for that is near 1,
    and near 0 once the rows are shuffled. A few rows that changed places go unseen. More is asked
    of a table that `is_suspect`, as one is that lies in the order of one of its columns.
    """
    from sklearn.neighbors import NearestNeighbors

    sample = np.arange(len(X))[:: -(-len(X) // _SAMPLE)]
    if len(sample) < _FEWEST or not sets:
        return False
    points = X[sample] - X[sample].mean(axis=0)
    nearest = NearestNeighbors(n_neighbors=1).fit(points).kneighbors(return_distance=False)[:, 0]
    inside = expected = total = 0.0
    for rows in sets:
        is_member = np.isin(sample, rows)
        size = np.count_nonzero(is_member)
        if size > 1:
            inside += np.count_nonzero(is_member[nearest[is_member]])
            expected += size * (size - 1) / (len(sample) - 1)
            total += size
    least = _SUSPECT_KAPPA if is_suspect or _is_sorted(points) else _KAPPA
    return total - expected >= _FEWEST and inside - expected < least * (total - expected)


def _is_sorted(X: Floats) -> bool:
    steps = np.diff(X, axis=0)
    return bool(((steps >= 0).all(axis=0) != (steps <= 0).all(axis=0)).any())
