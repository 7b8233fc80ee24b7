"""Different plans the usual way: solve again and again for the point farthest from those so far."""

import time

import highspy
import numpy as np

from truedraw.backends.duality import Rows
from truedraw.backends.highs import load


def plans(model, columns, first, n, seconds):
    """Over 0/1 columns, from a first solution. Each solve has an even share of the time left."""
    end = time.perf_counter() + seconds
    highs = load(
        Rows(model.A, model.row_lower, model.row_upper), model.lower, model.upper, model.integer
    )
    highs.addCol(-1, 0, len(columns), 0, [], [])
    with_distance = np.append(columns, len(model.names))
    points = [first]
    while len(points) < n:
        last = np.rint(points[-1][columns])
        highs.addRow(
            -last.sum(), np.inf, len(with_distance), with_distance, np.append(1 - 2 * last, -1)
        )
        start = highspy.HighsSolution()
        start.col_value = np.append(points[-1], 0)
        highs.setSolution(start)
        highs.setOptionValue("time_limit", max(0.01, end - time.perf_counter()) / (n - len(points)))
        highs.run()
        points.append(np.array(highs.getSolution().col_value[:-1]))
    return np.rint(np.array(points)[:, columns])
