"""Fuzzy memberships that explain the known pairs."""

import numpy as np

from truedraw.model.core import Bools, Floats

PENALTY = 0.1  # on Σ min(h, 1 − h), which pushes each membership to 0 or 1
_MAX_STEPS = 200
_TOLERANCE = 1e-4  # the descent stops when no membership changes by this much in a step
_DECIMALS = 9  # a membership that is ½ but for rounding is pushed neither way


def fuzzy_memberships(start: Floats, same: Bools, different: Bools) -> Floats:
    """Memberships H at a local minimum of Σ (yᵢⱼ − hᵢ·hⱼ)² plus the penalty.

    hᵢ has row i's share in each cluster. The sum is over the known pairs, with yᵢⱼ = 1 for `same`
    and 0 for `different`. The method is projected gradient descent from `start`.
    """
    H = start
    asked = same | different
    step = 1 / (2 * asked.sum(axis=1, keepdims=True) + 2)  # each pair adds at most 2 to curvature
    for _ in range(_MAX_STEPS):
        penalty_gradient = PENALTY * np.sign(np.round(0.5 - H, _DECIMALS))
        gradient = 2 * (asked * (H @ H.T - same)) @ H + penalty_gradient
        before = H
        H = onto_simplex(H - step * gradient)
        if np.abs(H - before).max(initial=0) < _TOLERANCE:
            break
    return H


def onto_simplex(V: Floats) -> Floats:
    """For each row, the nearest vector that is non-negative and sums to 1."""
    excess = (np.cumsum(-np.sort(-V, axis=1), axis=1) - 1) / np.arange(1, V.shape[1] + 1)
    nearest: Floats = np.maximum(V - excess.max(axis=1, keepdims=True), 0)
    return nearest
