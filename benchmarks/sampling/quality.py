"""Whether samples are feasible, and how far they are from the exact distribution."""

from collections import Counter

import numpy as np
from scipy.special import bdtr, softmax

TOLERANCE = 1e-6
SIMULATIONS = 999


def feasible(model, points):
    activity = points @ model.A.T
    rows = (model.row_lower - TOLERANCE <= activity) & (activity <= model.row_upper + TOLERANCE)
    return rows.all(axis=1) & ((model.lower <= points) & (points <= model.upper)).all(axis=1)


def all_points(model):
    """Every feasible point of a small model: grow the prefixes that no row rules out."""
    A = model.A.toarray()
    least, most = np.sort([A * model.lower, A * model.upper], axis=0)
    points = np.zeros((1, 0), np.int64)
    for j in range(A.shape[1]):
        values = np.arange(model.lower[j], model.upper[j] + 1, dtype=np.int64)
        points = np.c_[points.repeat(len(values), axis=0), np.tile(values, len(points))]
        activity = points @ A[:, : j + 1].T
        low = activity + least[:, j + 1 :].sum(axis=1) <= model.row_upper + TOLERANCE
        high = activity + most[:, j + 1 :].sum(axis=1) >= model.row_lower - TOLERANCE
        points = points[(low & high).all(axis=1)]
    return points


def bias(model, samples):
    """Total variation from the truth, its mean for as many exact samples, and a p-value.

    The p-value is Bonferroni's over two tests: total variation by simulation, and the worst
    marginal, which has power even when the samples are few.
    """
    points, n = all_points(model), len(samples)
    chance = softmax(points @ model.log_weight)
    seen = Counter(map(bytes, samples.astype(np.int64, order="C")))
    counts = np.array([seen[bytes(point)] for point in points])
    distance = 1 - np.minimum(counts / n, chance).sum()  # infeasible samples count against it
    exact = np.random.default_rng(0).multinomial(n, chance, SIMULATIONS)
    floor = 1 - np.minimum(exact / n, chance).sum(axis=1)
    joint = (1 + (floor >= distance - 1e-12).sum()) / (1 + SIMULATIONS)

    hits = (samples > model.lower).sum(axis=0)
    rate = np.clip(chance @ (points > model.lower), 0, 1)
    tail = np.minimum(bdtr(hits, n, rate), bdtr(n - hits, n, 1 - rate))
    p_value = min(1.0, 2 * joint, 4 * len(tail) * tail.min())
    return {"total_variation": distance, "noise_floor": floor.mean(), "p_value": p_value}


def assess(model, samples, *, enumerable):
    result = {
        "infeasible": int((~feasible(model, samples)).sum()),
        "distinct": len(set(map(bytes, np.ascontiguousarray(samples)))),
    }
    return result | bias(model, samples) if enumerable else result
