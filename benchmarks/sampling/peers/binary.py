"""An integer program over bits, with integer rows: what BDD and SAT tools need."""

from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
from scipy.sparse import csr_array, eye_array, vstack


@dataclass(frozen=True)
class Binary:
    """x = offset + places @ bits, one to one. A row is (bits, coefficients, lower, upper)."""

    rows: list
    log_weight: np.ndarray
    places: csr_array
    offset: np.ndarray

    @property
    def size(self):
        return self.places.shape[1]

    def decode(self, bits):
        return np.asarray(bits, np.int64) @ self.places.T + self.offset


def binary(model):
    """Write each variable in base 2, high bits first, which keeps partial sums few."""
    width = model.upper - model.lower
    if not (model.integer.all() and np.isfinite(width).all()):
        raise NotImplementedError("needs bounded integers")
    width, offset = width.astype(np.int64), model.lower.astype(np.int64)
    digits = [(-k, j) for j, w in enumerate(width.tolist()) for k in range(w.bit_length())]
    power, owner = np.array(sorted(digits)).T
    places = csr_array((2**-power, (owner, np.arange(len(owner)))), (len(width), len(owner)))
    ragged = np.flatnonzero(width & (width + 1))  # these ranges need a row of their own
    A = vstack([model.A, eye_array(len(width), format="csr")[ragged]], format="csr")
    lower = np.r_[model.row_lower, model.lower[ragged]] - A @ offset
    upper = np.r_[model.row_upper, model.upper[ragged]] - A @ offset
    A = (A @ places).sorted_indices()
    rows = [
        integer_row(A.indices[start:end].tolist(), A.data[start:end].tolist(), low, high)
        for (start, end), low, high in zip(pairwise(A.indptr), lower, upper, strict=True)
    ]
    return Binary(rows, model.log_weight @ places, places, offset)


def integer_row(bits, coefficients, lower, upper):
    """Scale decimals away, and clip the bounds to what the row can reach."""
    scale = 1
    while any(abs(a * scale - round(a * scale)) > 1e-6 for a in coefficients):
        scale *= 10
    coefficients = [round(a * scale) for a in coefficients]
    least, most = reach(coefficients)
    lower, upper = max(least, lower * scale), min(most, upper * scale)
    return bits, coefficients, int(-((1e-6 - lower) // 1)), int((upper + 1e-6) // 1)


def reach(coefficients):
    return sum(a for a in coefficients if a < 0), sum(a for a in coefficients if a > 0)


def fold(row, if_then_else, true, false):
    """A row's decision diagram over its partial sums, built bottom-up by `if_then_else`."""
    bits, coefficients, lower, upper = row
    least = [*accumulate((min(a, 0) for a in reversed(coefficients)), initial=0)][::-1]
    most = [*accumulate((max(a, 0) for a in reversed(coefficients)), initial=0)][::-1]
    # Before bit i, a sum is settled as true inside sure[i], and as false outside alive[i].
    sure = [range(lower - low, upper - high + 1) for low, high in zip(least, most, strict=True)]
    alive = [range(lower - high, upper - low + 1) for low, high in zip(least, most, strict=True)]
    layers, sums = [], {0}
    for i, a in enumerate(coefficients):
        layers.append([s for s in sums if s in alive[i] and s not in sure[i]])
        sums = {s + step for s in layers[i] for step in (0, a)}
    nodes = {}

    def node(s, i):
        return nodes[s] if s in nodes else true if s in sure[i] else false

    for i in reversed(range(len(bits))):
        a = coefficients[i]
        nodes = {s: if_then_else(bits[i], node(s + a, i + 1), node(s, i + 1)) for s in layers[i]}
    return node(0, 0)
