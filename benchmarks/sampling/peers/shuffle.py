"""Rerandomisation in numpy: shuffle a trial's arms within each sex, and reject imbalance.

Where the women do not divide evenly, the arms that get one more are drawn anew each time. With arms
of equal size, every such table of counts has as many arrangements, so this is unbiased.
"""

import numpy as np

BATCH = 2000


def sample(covariates, is_woman, k, tolerance, n, seed):
    """n rows, each with every patient's arm."""
    rng = np.random.default_rng(seed)
    size, women = len(is_woman), is_woman.sum()
    labels = np.arange(size, dtype=np.int16) % k
    by_sex = np.argsort(~is_woman, kind="stable")
    kept = []
    while sum(map(len, kept)) < n:
        arms = np.tile(labels, (BATCH, 1))
        for sex in (arms[:, :women], arms[:, women:]):
            rng.permuted(sex, axis=1, out=sex)
        for arm in range(k):
            totals = (arms == arm) @ covariates[by_sex]
            arms = arms[(np.abs(totals) <= tolerance * (size // k)).all(axis=1)]
        renamed = rng.permuted(np.tile(np.arange(k), (len(arms), 1)), axis=1)
        kept.append(np.take_along_axis(renamed, arms, axis=1)[:, np.argsort(by_sex)])
    return np.concatenate(kept)[:n]
