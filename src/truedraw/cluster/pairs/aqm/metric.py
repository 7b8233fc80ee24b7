"""The query-augmented metric of Deng, Yuan, Fu and Qu, learned from known and inferred pairs.

S and D are the pairs known to be similar and dissimilar. S̃ and D̃ are those inferred from the
fuzzy memberships H, each with a certainty w. δ is the difference of a pair's two rows, and A the
matrix of the metric: ‖δ‖²_A = δᵀAδ.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from truedraw.cluster.inference.geometry import TINY
from truedraw.model.core import Bools, Floats

LAMBDA = 1000.0  # the weight of the similar pairs against the scatter about the fuzzy centres
GAMMA = 100.0  # the selective penalty
_ROUNDING = 1e-9
_MAX_STEPS = 1000
_STEPS_PER_CHECK = 10  # since a check takes an eigenvalue


@dataclass(frozen=True, eq=False)
class Pairs:
    """The weight of each pair in the objective, as symmetric matrices over the rows of X.

    For any function f of a pair, half the sum of `similar` × f is the mean of f over S plus the
    mean of w·f over S̃. `dissimilar` does the same for D and D̃. `dissimilar_root` has √w for w, as
    the diagonal form needs.
    """

    X: Floats
    similar: Floats
    dissimilar: Floats
    dissimilar_root: Floats


def weigh_pairs(X: Floats, same: Bools, different: Bools, H: Floats | None) -> Pairs:
    """The known pairs, and with memberships H the inferred ones, each weighted by its certainty."""
    w = np.zeros(same.shape)
    if H is not None and (k := H.shape[1]) > 1:
        # c is how far hᵢ·hⱼ lies above chance, 1/k, and w rescales it to the range −1 to 1.
        c = np.where(same | different | np.eye(len(X), dtype=bool), 0, H @ H.T - 1 / k)
        w = np.where(np.abs(c) < _ROUNDING, 0, c * k / np.where(c > 0, k - 1, 1))
    alike = np.maximum(w, 0)
    unlike = np.maximum(-w, 0)

    def mean(weights: Floats | Bools) -> Floats:
        return np.asarray(2 * weights / max(1, int(np.count_nonzero(weights))), np.float64)

    return Pairs(
        X,
        similar=mean(same) + mean(alike),
        dissimilar=mean(different) + mean(unlike),
        dissimilar_root=mean(different) + mean(np.sqrt(unlike)),
    )


def fuzzy_scatter(X: Floats, H: Floats, *, full: bool) -> Floats:
    """Σᵢₖ hᵢₖ²(xᵢ − μₖ)(xᵢ − μₖ)ᵀ about the h²-weighted centres, or its diagonal."""
    weight = H**2
    sums = weight.T @ X / np.sqrt(weight.sum(axis=0)[:, None] + TINY)
    scaled = X * np.sqrt(weight.sum(axis=1, keepdims=True))
    scatter: Floats = (
        scaled.T @ scaled - sums.T @ sums if full else (scaled**2).sum(0) - (sums**2).sum(0)
    )
    return scatter


def diagonal_metric(pairs: Pairs, extra: Floats) -> Floats:
    """The diagonal a ≥ 0 of A that minimises a·b subject to √a·d ≥ 1: a ∝ (d/b)².

    For each feature, b is the similar pairs' weighted sum of δ², times LAMBDA, plus `extra`, and d
    is the dissimilar pairs' weighted sum of |δ|.
    """
    X = pairs.X
    b = LAMBDA * (X * _laplacian(pairs.similar, X)).sum(axis=0) + extra
    d = sum(w[i:] @ np.abs(X[i:] - X[i]) for i, w in enumerate(pairs.dissimilar_root))
    a: Floats = (d / b / np.sum(d**2 / b)) ** 2
    return a


def full_factor(pairs: Pairs, extra: Floats, tolerance: float = 1e-3) -> Floats:
    """L for the A = LLᵀ that minimises tr(AB) subject to g(A) = Σ dissimilar·‖δ‖_A / 2 ≥ 1.

    B is the similar pairs' weighted sum of δδᵀ, times LAMBDA, plus `extra`. In coordinates that
    whiten B, the task is to maximise g over tr A = 1. g is convex in L, so a step to its normalised
    gradient ML never lowers it. It is concave in A, so the top eigenvalue of M bounds the optimum,
    and the search stops within `tolerance` of that.
    """
    B = LAMBDA * pairs.X.T @ _laplacian(pairs.similar, pairs.X) + extra
    values, vectors = np.linalg.eigh(B)
    whiten = vectors / np.sqrt(values)
    Z = pairs.X @ whiten
    L = np.eye(len(B)) / np.sqrt(len(B))
    for step in range(_MAX_STEPS):
        distance = cdist(Z @ L, Z @ L)
        g = np.sum(pairs.dissimilar * distance) / 2
        M = Z.T @ _laplacian(pairs.dissimilar / np.where(distance > 0, distance, np.inf), Z)
        factor: Floats = whiten @ L / g
        if step % _STEPS_PER_CHECK == 0 and np.linalg.eigvalsh(M)[-1] <= g * (1 + tolerance):
            break
        L = M @ L / np.linalg.norm(M @ L)
    return factor


def _laplacian(W: Floats, X: Floats) -> Floats:
    """(diag(W·1) − W) X. Multiplied by Xᵀ, it is Σ over i < j of Wᵢⱼ δδᵀ."""
    product: Floats = W.sum(axis=1, keepdims=True) * X - W @ X
    return product
