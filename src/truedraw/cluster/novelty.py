"""New rows: the nearest old row of each, unless it is unlike them all.

A table of under 14 rows is too small for the test, and refuses none.
"""

import math

import numpy as np

from truedraw.cluster.partition import nearest_rows
from truedraw.model.core import Floats, Ints

ERROR_RATE = 0.07  # the share of rows like the old ones that are taken for new, at most
_MAX_CALIBRATION_ROWS = 2000  # old rows, whose distances to their nearest set the threshold


def known_neighbours(new: Floats, X: Floats) -> Ints:
    """For each new row, the nearest row of X, or −1 if that is unusually far.

    This is a conformal test: a distance is unusual if it exceeds that of nearly all of X's rows to
    their own nearest. It refuses no row if X is too small for the error rate.
    """
    from sklearn.neighbors import NearestNeighbors

    nearest = nearest_rows(new, X)
    calibration = np.random.default_rng(0).permutation(len(X))[:_MAX_CALIBRATION_ROWS]
    rank = math.ceil((1 - ERROR_RATE) * (len(calibration) + 1))
    if rank > len(calibration):
        return nearest
    centred = X - X.mean(axis=0)
    search = NearestNeighbors(n_neighbors=2, algorithm="brute").fit(centred)
    # A row's nearest is itself, so the second is taken.
    others = search.kneighbors(centred[calibration], return_distance=False)[:, 1]
    threshold = np.sort(np.linalg.norm(X[calibration] - X[others], axis=1))[rank - 1]
    return np.where(np.linalg.norm(new - X[nearest], axis=1) > threshold, -1, nearest)
