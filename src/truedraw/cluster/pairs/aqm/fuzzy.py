"""Fuzzy memberships that explain the known pairs."""

import numpy as np

from truedraw.model.core import Bools, Floats

PENALTY = 0.1  # on Σ min(h, 1 − h), which pushes each membership to 0 or 1
_MOST_STEPS = 200
_SETTLED = 1e-4  # the largest change of a membership in a step
_PLACES = 9  # a membership that is ½ but for rounding is pushed neither way


def fuzzy_memberships(start: Floats, same: Bools, different: Bools) -> Floats:
    """A local minimum of Σ (yᵢⱼ − hᵢ·hⱼ)² plus the penalty, by projected gradient from `start`."""
    H = start
    asked = same | different
    step = 1 / (2 * asked.sum(axis=1, keepdims=True) + 2)  # a row's curvature is at most 2 a pair
    for _ in range(_MOST_STEPS):
        gradient = 2 * (asked * (H @ H.T - same)) @ H + PENALTY * np.sign(
            np.round(0.5 - H, _PLACES)
        )
        before = H
        H = onto_simplex(H - step * gradient)
        if np.abs(H - before).max(initial=0) < _SETTLED:
            break
    return H


def onto_simplex(V: Floats) -> Floats:
    """For each row, the nearest vector that is non-negative and sums to 1."""
    excess = (np.cumsum(-np.sort(-V, axis=1), axis=1) - 1) / np.arange(1, V.shape[1] + 1)
    nearest: Floats = np.maximum(V - excess.max(axis=1, keepdims=True), 0)
    return nearest
