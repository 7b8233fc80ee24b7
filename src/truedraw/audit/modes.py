"""Cluster both sets together, and compare their shares of each cluster.

The clustering never sees which set an item is from. So if both come from one distribution, a
cluster's count of generated items is hypergeometric, and Fisher's test is exact.
"""

from typing import Any

import numpy as np

from truedraw.audit.chance import fisher
from truedraw.cluster.partition import clusters_of, labels_of
from truedraw.model.core import Floats, Ints

_COARSE, _FINE = 10, 50  # clusters at most
_EXPECTED = 20  # items of the smaller set in an average fine cluster: fewer leave no test power
_FITTED = 20_000  # rows that k-means is fitted to
_MISSING, _SKEWED = 5, 1.5  # ratios of the two shares that earn a verdict


def coarse_labels(X: Floats, smaller: int, seed: int) -> Ints:
    """`smaller` is the size of the smaller set."""
    return by_size(_k_means(X, int(np.clip(smaller // (2 * _EXPECTED), 2, _COARSE)), seed))


def fine_labels(X: Floats, coarse: Ints, smaller: int, seed: int) -> Ints:
    """Each coarse cluster in parts, the more the larger it is."""
    total = min(smaller / _EXPECTED, _FINE)
    parts = []
    for rows in clusters_of(coarse):
        labels = by_size(_k_means(X[rows], round(total * len(rows) / len(X)), seed))
        parts += [rows[part] for part in clusters_of(labels)]
    return labels_of(parts)


def by_size(labels: Ints) -> Ints:
    """The same partition, numbered from the largest cluster down."""
    return labels_of(sorted(clusters_of(labels), key=len, reverse=True))


def _k_means(X: Floats, k: int, seed: int) -> Ints:
    from sklearn.cluster import KMeans

    sample = X[np.random.default_rng(seed).permutation(len(X))[:_FITTED]]
    k = min(k, len(np.unique(sample, axis=0)))
    if k < 2:
        return np.zeros(len(X), dtype=np.int64)
    return np.array(KMeans(k, n_init=3, random_state=seed).fit(sample).predict(X), dtype=np.int64)


def shares(coarse: Ints, fine: Ints, real: int, alpha: float) -> Any:
    """A DataFrame with a line for each cluster of both levels. The first `real` items are real."""
    import pandas as pd
    from scipy.stats import beta

    sizes = {"real": real, "generated": len(coarse) - real}
    levels = []
    for level, labels in (("coarse", coarse), ("fine", fine)):
        ids, first, total = np.unique(labels, return_index=True, return_counts=True)
        count = np.bincount(labels[:real], minlength=len(ids))
        columns = {"cluster": ids, "parent": coarse[first], "real": count}
        levels.append(pd.DataFrame({"level": level, **columns, "generated": total - count}))
    table = pd.concat(levels, ignore_index=True)
    for name, n in sizes.items():  # Clopper and Pearson's 95% interval
        k = table[name].to_numpy()
        table[f"{name}_share"] = k / n
        table[f"{name}_low"] = np.where(k > 0, beta.ppf(0.025, k, n - k + 1), 0.0)
        table[f"{name}_high"] = np.where(k < n, beta.ppf(0.975, k + 1, n - k), 1.0)
    p_values = fisher(table.real, real, table.generated, sizes["generated"])
    table["p_value"] = np.minimum(p_values * len(table), 1)  # with Bonferroni's factor
    ours, theirs = table.generated_share, table.real_share
    verdicts = {
        "": table.p_value > alpha,
        "dropped": _MISSING * ours <= theirs,
        "invented": _MISSING * theirs <= ours,
        "too rare": _SKEWED * ours <= theirs,
        "too common": _SKEWED * theirs <= ours,
    }
    table["verdict"] = np.select(list(verdicts.values()), list(verdicts), "")
    return table
