"""How much a row is worth asking about, from r[i, m], the chance that i is in neighbourhood m.

A *neighbourhood* is a group of rows that the answers tie together, and that stands for one cluster.
"""

import numpy as np
from scipy.special import entr

from truedraw.model.core import Floats


def binary_entropy(p: Floats) -> Floats:
    p = np.clip(p, 0, 1)
    bits: Floats = (entr(p) + entr(1 - p)) / np.log(2)
    return bits


def mee(r: Floats) -> Floats:
    """Minimum expected entropy: the expected fall in Σⱼ H(pᵢⱼ) once row i is placed.

    H is the binary entropy, and pᵢⱼ = rᵢ·rⱼ the chance that i shares a cluster with another row j.
    """
    now = binary_entropy(r @ r.T)
    after = binary_entropy(r)
    fall: Floats = now.sum(axis=1) - now.diagonal() - (r * (after.sum(axis=0) - after)).sum(axis=1)
    return fall


def expected_questions(r: Floats) -> Floats:
    """How many comparisons place each row, when the likeliest neighbourhood is tried first."""
    return np.sort(r, axis=1) @ np.arange(r.shape[1], 0.0, -1)


def npu(r: Floats) -> Floats:
    """Normalised point-based uncertainty: entropy per expected question.

    It is from Xiong, Azimi and Fern (2014).
    """
    bits: Floats = entr(r).sum(axis=1) / np.log(2)
    return bits / expected_questions(r)
