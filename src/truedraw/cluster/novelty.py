"""New rows: the nearest old row of each, unless it is unlike them all.

A table of under 14 rows is too small for the test, and refuses none.
"""

import math

import numpy as np

from truedraw.cluster.partition import nearest_rows
from truedraw.model.core import Floats, Ints

ERROR_RATE = 0.07  # the share of rows like the old ones that are taken for new, at most
_JUDGED = 2000  # old rows


def known_neighbours(new: Floats, X: Floats) -> Ints:
    """−1 for a row that is farther from X than nearly all of X's rows are from each other.

    This is a conformal test. It refuses no row of a table that is too small for that error rate.
    """
    from sklearn.neighbors import NearestNeighbors

    nearest = nearest_rows(new, X)
    judged = np.random.default_rng(0).permutation(len(X))[:_JUDGED]
    rank = math.ceil((1 - ERROR_RATE) * (len(judged) + 1))
    if rank > len(judged):
        return nearest
    centred = X - X.mean(axis=0)
    search = NearestNeighbors(n_neighbors=2, algorithm="brute").fit(centred)
    others = search.kneighbors(centred[judged], return_distance=False)[:, 1]
    usual = np.sort(np.linalg.norm(X[judged] - X[others], axis=1))[rank - 1]
    return np.where(np.linalg.norm(new - X[nearest], axis=1) > usual, -1, nearest)
