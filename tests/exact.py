"""Brute-force truth for small models, and a goodness-of-fit test against it."""

import itertools
from collections import Counter

import numpy as np
from hypothesis import strategies as st
from scipy import stats
from scipy.special import logsumexp

import truedraw as td

INF = np.inf
FITS = 1e-4  # a right sampler falls below this p-value once in 10,000 seeds


def log_weights(model, beta=0.0, within=None, over=None):
    """{point: log weight} by trying every integer point; with `over`, by the chosen columns."""
    ranges = [range(int(a), int(b) + 1) for a, b in zip(model.lower, model.upper, strict=True)]
    points = np.array(list(itertools.product(*ranges))).reshape(-1, len(ranges))
    activity = points @ model.A.toarray().T
    holds = (activity >= model.row_lower - 1e-9) & (activity <= model.row_upper + 1e-9)
    points = points[holds.all(axis=1)]
    if within is not None and len(points):
        points = points[
            points @ model.objective <= (points @ model.objective).min() + within + 1e-9
        ]
    weights = points @ (model.log_weight - beta * model.objective)
    if over is not None:
        points = points[:, [model.names.index(name) for name in over]]
    return dict(zip(map(tuple, points.tolist()), weights.tolist(), strict=True))


def log_z(truth):
    return logsumexp(list(truth.values()))


def p_value(values, truth):
    """Pearson's test, with rare points pooled. 0 if any sample is infeasible."""
    seen = Counter(map(tuple, np.asarray(values).astype(int).tolist()))
    if not seen.keys() <= truth.keys():
        return 0.0
    points = sorted(truth, key=truth.get, reverse=True)
    expected = len(values) * np.exp([truth[point] for point in points] - log_z(truth))
    cell = np.unique(np.maximum(expected[::-1].cumsum()[::-1], 8) // 8, return_inverse=True)[1]
    observed = np.bincount(cell, [seen[point] for point in points])
    return stats.chisquare(observed, np.bincount(cell, expected)).pvalue if cell.any() else 1.0


def _weights(size, seed, scale=0.7):
    return np.random.default_rng(seed).normal(0, scale, size)


def knapsack():
    return td.Model.from_arrays([[7, 3, 9, 4, 2, 6, 5]], None, 12, log_weight=_weights(7, 0) + 0.5)


def signed():
    """Negative ranges, decimals, an equality and a ranged row."""
    A = [[0.1, 0.2, -0.1, 0, 0.1], [3, -2, 0, 1, 0], [0, 1, 1, -2, 1]]
    return td.Model.from_arrays(
        A, [0.3, -4, None], [0.3, 3, 2], [-2, -1, -3, 0, 0], [2, 3, 1, 2, 1], _weights(5, 1, 0.3)
    )


def wide():
    """Ranges that a diagram writes in binary, with a slack that presolve removes."""
    A = [[2, 3, 1], [1, -1, 0]]
    return td.Model.from_arrays(A, [45, -6], [45, None], 0, [21, 18, 40], [0.05, -0.1, 0.03])


def shares():
    """Wide ranges, of which an equality determines one."""
    A = [[1, 1, 1], [1, -1, 0], [0, 1, 2]]
    return td.Model.from_arrays(A, [30, -6, None], [30, None, 40], 0, [21, 18, 25], [0.05, -0.1, 0])


def multiples():
    """x = 8·page + offset and x = 6·word, which presolve solves."""
    A = [[1, -8, -1, 0], [1, 0, 0, -6], [0, 1, 1, 0]]
    return td.Model.from_arrays(A, [0, 0, None], [0, 0, 9], 0, [70, 8, 7, 12], [0.01, 0, -0.2, 0])


def assignment():
    """Four people on four jobs, with one pairing forbidden."""
    A = np.vstack([np.kron(np.eye(4), np.ones(4)), np.kron(np.ones(4), np.eye(4))])
    return td.Model.from_arrays(A, 1, 1, upper=np.arange(16) != 6, log_weight=_weights(16, 2, 0.4))


def products():
    """Four spins with five products, one of which a further row mentions."""
    pairs, rows, bounds = [(0, 1), (1, 2), (2, 3), (0, 3), (0, 2)], [], []
    unit = np.eye(9)
    for y, (i, j) in enumerate(pairs, 4):
        rows += [unit[y] - unit[i], unit[y] - unit[j], unit[i] + unit[j] - unit[y]]
        bounds += [0, 0, 1]
    rows.append(unit[4] + unit[3] + unit[2])
    return td.Model.from_arrays(rows, None, [*bounds, 2], log_weight=_weights(9, 3, 1.0))


def thresholds():
    """a = [x ≥ 7], b = [y ≥ 13] and their AND, over wide x and y."""
    A = [
        [1, 0, -14, 0, 0],
        [-1, 0, 7, 0, 0],
        [0, 1, 0, -5, 0],
        [0, -1, 0, 13, 0],
        [0, 0, -1, 0, 1],
        [0, 0, 0, -1, 1],
        [0, 0, 1, 1, -1],
        [1, -1, 0, 0, 0],
    ]
    bounds = [6, 0, 12, 0, 0, 0, 1, -3]
    return td.Model.from_arrays(A, None, bounds, 0, [20, 17, 1, 1, 1], [0, -0.05, -1, 0.4, 2.2])


def parts():
    """Two components, a copied variable, a fixed one and one in no row."""
    A = [[2, 3, 1, 0, 0, 0, 0, 0], [0, 0, 0, 1, 1, 0, 0, 0], [0, 0, 0, 0, 2, 1, 1, 0]]
    lower, upper = [0, 0, 0, 0, 0, 0, 1, -1], [1, 1, 2, 2, 2, 3, 1, 1]
    return td.Model.from_arrays(A, [None, 2, None], [4, 2, 4], lower, upper, _weights(8, 4, 0.4))


def switched():
    """Two big-M rows: one holds its terms at 0 when its switch is off, one at 1 when it is on."""
    A = [[2, 3, 4, 2, 0, -7, 0], [0, -2, -3, 0, -2, 0, 5], [1, 0, 0, 1, 1, 1, 1]]
    return td.Model.from_arrays(A, None, [0, -2, 3], log_weight=_weights(7, 5))


MODELS = {
    f.__name__: f
    for f in (
        *(knapsack, signed, wide, shares, multiples),
        *(assignment, products, thresholds, parts, switched),
    )
}


@st.composite
def models(draw, most=6):
    """Small models, feasible or not, with every kind of row."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n, m = draw(st.integers(1, most)), draw(st.integers(0, 5))
    lower = rng.integers(-2, 2, n)
    upper = lower + rng.choice([0, 1, 1, 1, 2, 3], n)
    upper[0] += draw(st.sampled_from([0, 0, 20]))
    A = rng.choice([0, 0, 0, 1, 1, -1, -1, 2, -3, 5], (m, n))
    centre = A @ rng.integers(lower, upper + 1) + (rng.random(m) < 0.1)
    low, high = (centre + sign * rng.choice([0, 0, 1, 3, INF, INF], m) for sign in (-1, 1))
    scale = rng.choice([1, 0.1, 1 / 3, 0.07], m)
    weights = rng.normal(0, 0.5, n) / np.maximum(1, (upper - lower) / 3) * draw(st.booleans())
    return td.Model.from_arrays(
        A * scale[:, None], low * scale, high * scale, lower, upper, weights, rng.integers(-3, 4, n)
    )
