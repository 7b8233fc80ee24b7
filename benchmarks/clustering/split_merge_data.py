"""The targets of the split/merge benchmarks, and the top-down tree that we are compared with."""

import numpy as np
from scipy.cluster.hierarchy import linkage, to_tree

from truedraw.cluster import Accept, Question, Split


def boxes(m, d, k, seed):
    """Uniform points, cut k − 1 times: the largest cell, at a middling quantile of some axis."""
    rng = np.random.default_rng(seed)
    X, y = rng.random((m, d)), np.zeros(m, dtype=int)
    for label in range(1, k):
        cell, column = y == np.bincount(y).argmax(), X[:, rng.integers(d)]
        y[cell & (column > np.quantile(column[cell], rng.uniform(0.3, 0.7)))] = label
    return X, y


def blobs(m, d, k, seed):
    """Gaussian clusters of unit variance, whose centres are about 7 apart."""
    rng = np.random.default_rng(seed)
    y = rng.integers(k, size=m)
    return rng.standard_normal((m, d)) + rng.normal(0, 5 / np.sqrt(d), (k, d))[y], y


def top_down(X, user, method):
    """The answers that it takes to start from one cluster, and follow a linkage tree on a split.

    A merge gives the union, which is pure and so never needs its tree again. Also returns the
    median number of clusters shown.
    """
    root = to_tree(linkage(X, method))
    shown, sizes = [(root, np.arange(len(X)))], []
    while True:
        sizes.append(len(shown))
        answer = user(Question(tuple(rows for _, rows in shown), tuple(range(len(shown)))))
        if isinstance(answer, Accept):
            return len(sizes) - 1, np.median(sizes)
        if isinstance(answer, Split):
            node, _ = shown.pop(answer.cluster)
            shown += [(child, np.array(child.pre_order())) for child in (node.left, node.right)]
        else:
            _, second = shown.pop(answer.second)
            shown[answer.first] = None, np.r_[shown[answer.first][1], second]
