"""Ways to split a cluster in two."""

import warnings
from collections.abc import Iterator

import numpy as np

from truedraw.model.core import Bools, Floats

_FITTED = 2000  # rows that k-means is fitted to


def halvings(points: Floats, seed: int) -> Iterator[Bools]:
    """Masks over two or more points, the most natural first. Neither side is ever empty."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    rng = np.random.default_rng(seed)
    sample = points[rng.permutation(len(points))[:_FITTED]]
    for k in (k for k in (2, 3, 4, 6) if k <= len(sample)):
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            parts = KMeans(k, n_init=3, random_state=seed % 2**32).fit(sample).predict(points)
        found = np.unique(parts)
        for part in found[1:] if len(found) <= 2 else found:
            yield parts == part
    yield rng.permutation(len(points)) < len(points) // 2
