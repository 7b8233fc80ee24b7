"""Find modes that a generator drops or invents, by clustering real and generated items together.

k-means gives *coarse* clusters, and cuts each into *fine* ones. It never sees which set an item is
from. So if both come from one distribution, a cluster's count of generated items is hypergeometric,
and Fisher's test of the two sets' shares in it is exact.
"""

from typing import Any

import numpy as np

from truedraw.audit.chance import fisher_p_value
from truedraw.cluster.partition import clusters_of, labels_of
from truedraw.model.core import Floats, Ints

_MAX_COARSE, _MAX_FINE = 10, 50  # clusters
# items of the smaller set in an average fine cluster: with fewer, the test has no power
_MIN_EXPECTED = 20
_MAX_FITTED_ROWS = 20_000  # for k-means
_MISSING_RATIO, _SKEWED_RATIO = 5, 1.5  # ratios of the two shares that earn a verdict


def coarse_labels(X: Floats, smaller_size: int, seed: int) -> Ints:
    """Each item's coarse cluster, by k-means. `smaller_size` is that of the smaller set."""
    k = int(np.clip(smaller_size // (2 * _MIN_EXPECTED), 2, _MAX_COARSE))
    return by_size(_k_means(X, k, seed))


def fine_labels(X: Floats, coarse: Ints, smaller_size: int, seed: int) -> Ints:
    """Each item's fine cluster: k-means in each coarse one, with k in proportion to its size."""
    total = min(smaller_size / _MIN_EXPECTED, _MAX_FINE)
    fine_clusters = []
    for rows in clusters_of(coarse):
        labels = by_size(_k_means(X[rows], round(total * len(rows) / len(X)), seed))
        fine_clusters += [rows[members] for members in clusters_of(labels)]
    return labels_of(fine_clusters)


def by_size(labels: Ints) -> Ints:
    """The same partition, numbered from the largest cluster down."""
    return labels_of(sorted(clusters_of(labels), key=len, reverse=True))


def _k_means(X: Floats, k: int, seed: int) -> Ints:
    from sklearn.cluster import KMeans

    sample = X[np.random.default_rng(seed).permutation(len(X))[:_MAX_FITTED_ROWS]]
    k = min(k, len(np.unique(sample, axis=0)))
    if k < 2:
        return np.zeros(len(X), dtype=np.int64)
    return np.array(KMeans(k, n_init=3, random_state=seed).fit(sample).predict(X), dtype=np.int64)


def shares(coarse: Ints, fine: Ints, n_real: int, alpha: float) -> Any:
    """A DataFrame with a line for each cluster of both levels. The real items come first."""
    import pandas as pd
    from scipy.stats import beta

    sizes = {"real": n_real, "generated": len(coarse) - n_real}
    levels = []
    for level, labels in (("coarse", coarse), ("fine", fine)):
        ids, first, total = np.unique(labels, return_index=True, return_counts=True)
        count = np.bincount(labels[:n_real], minlength=len(ids))
        columns = {"cluster": ids, "parent": coarse[first], "real": count}
        levels.append(pd.DataFrame({"level": level, **columns, "generated": total - count}))
    table = pd.concat(levels, ignore_index=True)
    for name, n in sizes.items():  # Clopper and Pearson's 95% interval
        k = table[name].to_numpy()
        table[f"{name}_share"] = k / n
        table[f"{name}_low"] = np.where(k > 0, beta.ppf(0.025, k, n - k + 1), 0.0)
        table[f"{name}_high"] = np.where(k < n, beta.ppf(0.975, k + 1, n - k), 1.0)
    p_values = fisher_p_value(table.real, n_real, table.generated, sizes["generated"])
    table["p_value"] = np.minimum(p_values * len(table), 1)  # with Bonferroni's factor
    generated_share, real_share = table.generated_share, table.real_share
    verdicts = {  # the first that holds is given
        "": table.p_value > alpha,
        "dropped": _MISSING_RATIO * generated_share <= real_share,
        "invented": _MISSING_RATIO * real_share <= generated_share,
        "too rare": _SKEWED_RATIO * generated_share <= real_share,
        "too common": _SKEWED_RATIO * real_share <= generated_share,
    }
    table["verdict"] = np.select(list(verdicts.values()), list(verdicts), "")
    return table
