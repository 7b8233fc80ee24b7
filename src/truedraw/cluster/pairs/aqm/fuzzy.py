"""Fuzzy memberships that explain the known pairs."""

import numpy as np

from truedraw.model.core import Bools, Floats

PENALTY = 0.1  # on Σ min(h, 1 − h), which pushes each membership to 0 or 1


def fuzzy_memberships(start: Floats, same: Bools, different: Bools) -> Floats:
    """A local minimum of Σ (yᵢⱼ − hᵢ·hⱼ)² plus the penalty, by projected gradient from `start`."""
    H, asked = start, same | different
    step = 1 / (2 * asked.sum(axis=1, keepdims=True) + 2)  # a row's curvature is at most 2 a pair
    for _ in range(200):
        gradient = 2 * (asked * (H @ H.T - same)) @ H + PENALTY * np.sign(np.round(0.5 - H, 9))
        H, before = onto_simplex(H - step * gradient), H
        if np.abs(H - before).max(initial=0) < 1e-4:
            break
    return H


def onto_simplex(V: Floats) -> Floats:
    """For each row, the nearest vector that is non-negative and sums to 1."""
    excess = (np.cumsum(-np.sort(-V, axis=1), axis=1) - 1) / np.arange(1, V.shape[1] + 1)
    nearest: Floats = np.maximum(V - excess.max(axis=1, keepdims=True), 0)
    return nearest
