"""COBRAS and NPU from their own packages, in the environment of pair_requirements.txt.

The NPU package loops in Python over all pairs of rows. So that its curves finish, the subclasses
here replace those loops with array operations that compute the same thing. Run this file to
compare them with the originals.
"""

import time
import warnings
from contextlib import suppress
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
from active_semi_clustering import exceptions
from active_semi_clustering.active.pairwise_constraints import NPU, ExampleOracle
from active_semi_clustering.semi_supervised import pairwise_constraints as original
from cobras_ts.cobras_kmeans import COBRAS_kmeans
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score
from sklearn.tree import _criterion, _splitter, _tree

from benchmarks.clustering.pair_data import BUDGETS, load

warnings.simplefilter("ignore")
np.seterr(all="ignore")  # the NPU package makes every underflow an exception


def forest_leaves(X, labels):
    """RandomForestClassifier(50).fit(X, labels).apply(X), without its overhead for each tree."""
    leaves, rng, (n, d) = [], np.random.RandomState(), X.shape
    found, y = np.unique(labels, return_inverse=True)
    classes, y = np.array([len(found)]), y[:, None].astype(float)
    for seed in np.random.randint(2**31 - 1, size=50):  # noqa: NPY002
        rng.seed(seed)
        drawn = np.bincount(rng.randint(0, n, n), minlength=n).astype(float)
        rng.seed(seed)
        splitter = _splitter.BestSplitter(_criterion.Gini(1, classes), int(d**0.5), 1, 0, rng, None)
        tree = _tree.Tree(d, classes, 1)
        _tree.DepthFirstTreeBuilder(splitter, 2, 1, 0, 2**31 - 1, 0).build(tree, X, y, drawn)
        leaves.append(tree.apply(X))
    return np.column_stack(leaves)


class QuickNPU(NPU):
    def _most_informative(self, X, clusterer, neighborhoods):
        if len(neighborhoods) <= 1:
            return super()._most_informative(X, clusterer, neighborhoods)
        leaves = forest_leaves(X.astype(np.float32), clusterer.labels_)
        leaves += np.arange(50) * (leaves.max() + 1)
        held = (np.bincount(leaves[n].ravel(), minlength=leaves.max() + 1) for n in neighborhoods)
        p = np.column_stack([count[leaves].sum(1) / count.sum() for count in held])
        p[~p.any(1)] = 1
        p /= p.sum(1, keepdims=True)
        score = -(p * np.log2(p + (p == 0))).sum(1) / (p * (p > 0).cumsum(1)).sum(1)
        score[np.concatenate(neighborhoods)] = 0
        return score.argmax(), p[score.argmax()]


class Quick:
    """Holds the constraints as matrices over the rows `held`. NPU has taken their closure."""

    def fit(self, X, ml, cl):
        self.held, ends = np.unique(np.array(ml + cl, int), return_inverse=True)
        self.same, self.other = np.zeros((2, len(self.held), len(self.held)))
        i, j = ends.reshape(-1, 2).T
        for matrix, part in [(self.same, slice(len(ml))), (self.other, slice(len(ml), None))]:
            matrix[i[part], j[part]] = matrix[j[part], i[part]] = 1
        groups = [self.held[row > 0].tolist() for row in self.same + np.eye(len(self.held))]
        groups = [g for row, g in zip(self.held, groups, strict=True) if g[1:] and g[0] == row]
        name = f"{type(self).__bases__[1].__module__}.preprocess_constraints"
        with patch(name, lambda *_: (None, None, groups)):
            return super().fit(X, ml=ml, cl=cl)

    def assign(self, cost, penalty):
        """The package's pass over shuffled rows. Only held rows depend on the order."""
        order = np.random.permutation(len(cost))  # noqa: NPY002
        labels, given = cost.argmin(1), np.zeros((len(self.held), cost.shape[1]))
        for place in np.argsort(np.argsort(order)[self.held]).tolist():
            total = cost[self.held[place]] + penalty(place, given)
            labels[self.held[place]] = best = total.argmin()
            given[place, best] = 1
            if total[best] == np.inf:
                raise exceptions.ClusteringNotFoundException
        if not np.bincount(labels, minlength=cost.shape[1]).all():
            raise exceptions.EmptyClustersException
        return labels


class PCKMeans(Quick, original.PCKMeans):
    def _assign_clusters(self, X, centres, ml, cl, w):
        sharing = w * (self.other - self.same)
        return self.assign(cdist(X, centres, "sqeuclidean") / 2, lambda i, of: sharing[i] @ of)


class COPKMeans(Quick, original.COPKMeans):
    def _try_assign_clusters(self, X, centres, dist, ml, cl):
        def penalty(i, given):
            same = self.same[i] @ given
            same[0] = 0  # as in the package, which overlooks cluster 0
            return np.where(self.other[i] @ given + same.sum() - same, np.inf, 0)

        return self.assign(cdist(X, centres), penalty)


class MPCKMeans(Quick, original.MPCKMeans):
    def _find_farthest_pairs_of_points(self, X, A):
        Z = (X - X.mean(0)) * np.sqrt(A.diagonal())
        self.near = cdist(Z[self.held], Z[self.held], "sqeuclidean")
        radius = np.linalg.norm(Z, axis=1)
        at_least = np.linalg.norm(Z - Z[radius.argmax()], axis=1).max()
        rows = np.flatnonzero(radius + radius.max() >= at_least * (1 - 1e-9))
        squares = Z[rows] @ (-2 * Z[rows].T)
        squares += radius[rows] ** 2
        squares += radius[rows, None] ** 2
        return *rows[list(divmod(squares.argmax(), len(rows)))], squares.max()

    def _assign_clusters(self, X, y, centres, A, farthest, ml, cl, w):
        sharing = 2 * w * (self.other * (farthest[2] - self.near) - self.same * self.near)
        cost = cdist(X, centres, "sqeuclidean", w=A.diagonal())
        return self.assign(cost, lambda i, given: sharing[i] @ given)

    def _update_metrics(self, X, labels, centres, farthest, ml, cl, w):
        shared = labels[self.held, None] == labels[self.held]
        split, joined = (
            np.subtract(*X[self.held[np.argwhere(broken).T]]) ** 2
            for broken in (self.same * ~shared, self.other * shared)
        )
        widest = (X[farthest[0]] - X[farthest[1]]) ** 2
        total = ((X - centres[labels]) ** 2).sum(0) + w / 2 * split.sum(0)
        total += w * np.maximum(widest - joined, 0).sum(0)
        return np.diag(len(X) / np.maximum(total, 1e-9))


CLUSTERERS = {f"NPU + {kind.__name__}": kind for kind in (PCKMeans, MPCKMeans, COPKMeans)}


def npu(strategy, clusterer, X, y, budget, scores):
    """Run to the budget, scoring the clusterer's labels as each of BUDGETS is passed."""

    class Oracle(ExampleOracle):
        def query(self, i, j):
            if self.queries_cnt in BUDGETS:
                scores[self.queries_cnt] = adjusted_rand_score(y, clusterer.labels_)
            return super().query(i, j)

    return strategy(clusterer).fit(X, Oracle(y, budget)).pairwise_constraints_


def curve(method, X, y, seed, most):
    np.random.seed(seed)  # noqa: NPY002 (the peers draw from the global generator)
    if method == "COBRAS":
        querier = SimpleNamespace(query_points=lambda i, j: y[i] == y[j])
        _, steps, *_ = COBRAS_kmeans(X, querier, most).cluster()
        return {q: adjusted_rand_score(y, steps[:q][-1]) for q in BUDGETS if q <= most}
    scores = {}
    with suppress(exceptions.ClusteringNotFoundException):  # COPKMeans can give up
        npu(QuickNPU, CLUSTERERS[method](y.max() + 1), X, y, most, scores)
    return scores


def cpu_seconds(data, questions):
    """The time that the package's own NPU + PCKMeans, unchanged, takes over these questions."""
    X, y = load(data, 0)
    np.random.seed(0)  # noqa: NPY002
    start = time.process_time()
    npu(NPU, original.PCKMeans(y.max() + 1), X, y, questions, {})
    return time.process_time() - start


if __name__ == "__main__":
    X, y = load("wine", 0)
    for name, quick in CLUSTERERS.items():
        runs = []
        for strategy, clusterer in [(NPU, quick.__bases__[1](3)), (QuickNPU, quick(3))]:
            np.random.seed(0)  # noqa: NPY002
            runs.append((npu(strategy, clusterer, X, y, 12, {}), clusterer.labels_.tolist()))
        print(name, "agrees" if runs[0] == runs[1] else "DIFFERS")
