"""Models that are too large to enumerate."""

import numpy as np
from scipy.sparse import eye_array, kron, vstack

import truedraw as td


def market_split(size=60):
    """A few long equalities with a planted point, which defeat every solver."""
    rng = np.random.default_rng(0)
    A = rng.integers(100, size=(size // 8, size))
    total = A @ rng.integers(2, size=size)
    return td.Model.from_arrays(A, total, total)


def neighbours(size, sign=1):
    """The rows x[k] + sign·x[k + 1]."""
    return eye_array(size - 1, size) + sign * eye_array(size - 1, size, k=1)


def grid(width, length, log_weight=0):
    """The independent sets of a grid."""
    across = kron(eye_array(length), neighbours(width))
    along = kron(neighbours(length), eye_array(width))
    return td.Model.from_arrays(vstack([across, along]), None, 1, log_weight=log_weight)


def grid_sum(width, length, weight=1):
    """Its total weight by the transfer matrix, if each chosen cell multiplies by `weight`."""
    lines = [line for line in range(2**width) if not line & (line >> 1)]
    sums = {0: 1}
    for _ in range(length):
        sums = {
            line: weight ** line.bit_count() * sum(s for last, s in sums.items() if not last & line)
            for line in lines
        }
    return sum(sums.values())
