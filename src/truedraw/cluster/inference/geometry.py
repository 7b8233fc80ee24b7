"""The scaled features and the neighbour graph of a table, which depend on no answer.

Matrices of distances are built over the landmarks alone: a fixed random sample of the rows.
"""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from truedraw.cluster.partition import nearest_rows
from truedraw.model.core import Floats, Ints

Singles = NDArray[np.float32]

LANDMARKS = 2000
TINY = 1e-12  # keeps a divisor above 0
_COMPONENTS = 100
_OUTLIER_Z = 3.0  # deviations from the mean, past which a value counts by its logarithm
_BLOCK_VALUES = 2**21  # cells of X that are handled at a time
_NEIGHBOURS = 8
_MIN_WEIGHT = 1e-3  # of an edge


def deviations(X: Floats, constant: float) -> Floats:
    """Each column's standard deviation, or `constant` for a constant column.

    The range stands in if the squares underflow.
    """
    span, deviation = np.ptp(X, axis=0), X.std(axis=0)
    return np.where(span > 0, np.where(deviation > 0, deviation, span), constant)


class Geometry:
    """The views of the feature matrix X that the learners share, each computed on first use.

    `random_ranks` has a fixed random rank for each row, and the lowest are the landmarks.
    """

    def __init__(self, X: Floats, seed: int) -> None:
        self.X = X
        self.seed = seed % 2**32
        self.random_ranks = np.random.default_rng(seed).permutation(len(X))
        self.landmarks = np.flatnonzero(self.random_ranks < LANDMARKS)
        sample = X[self.landmarks]
        self._mean = sample.mean(axis=0)
        self._deviation = deviations(sample, constant=np.inf)  # a constant column's z-scores are 0

    @cached_property
    def columns(self) -> Singles:
        """The z-scores of X, with outliers drawn in by arcsinh."""
        blocks = np.array_split(self.X, 1 + self.X.size // _BLOCK_VALUES)
        scores = ((block - self._mean) / self._deviation / _OUTLIER_Z for block in blocks)
        return np.concatenate([(_OUTLIER_Z * np.arcsinh(z)).astype(np.float32) for z in scores])

    @cached_property
    def proportions(self) -> Singles:
        """The columns' deviations on the user's own scales, normalised so that squares sum to 1."""
        deviation = np.nan_to_num(self._deviation, posinf=0)
        deviation /= deviation.max() or 1
        return np.asarray(deviation / (np.linalg.norm(deviation) or 1), dtype=np.float32)

    @cached_property
    def points(self) -> Singles:
        """The rows in the user's proportions, on their leading principal components."""
        from sklearn.utils.extmath import randomized_svd

        sample = self.columns[self.landmarks] * self.proportions
        axes = randomized_svd(sample - sample.mean(axis=0), _COMPONENTS, random_state=0)[2].T
        points: Singles = self.columns @ (self.proportions[:, None] * axes)
        return np.asarray(points - points[self.landmarks].mean(axis=0))

    @cached_property
    def nearest_landmark(self) -> Ints:
        """For each row, the position of the nearest landmark."""
        if len(self.landmarks) == len(self.X):
            return self.landmarks
        nearest = nearest_rows(self.points, self.points[self.landmarks])
        nearest[self.landmarks] = np.arange(len(self.landmarks))
        return nearest

    @cached_property
    def graph(self) -> "csr_array[np.float64]":
        """The symmetric nearest-neighbour graph of the landmarks.

        Weights are Gaussian with local scaling: a distance counts relative to how far each end's
        own neighbours lie.
        """
        from sklearn.neighbors import NearestNeighbors

        n = len(self.landmarks)
        if n == 1:
            return csr_array([[1.0]])
        count = min(_NEIGHBOURS, max(1, n // 4))
        search = NearestNeighbors(n_neighbors=count, algorithm="brute")
        distance, near = search.fit(self.points[self.landmarks].astype(float)).kneighbors()
        radius = distance[:, -1] + TINY
        weight = np.exp(-2 * distance**2 / (radius[:, None] * radius[near])) + _MIN_WEIGHT
        edges = csr_array((weight.ravel(), near.ravel(), np.arange(n + 1) * count), (n, n))
        return csr_array(edges + edges.T)

    def typical_rows(self, rows: Ints, pieces: Ints) -> Ints:
        """The typical rows among these, the most typical first.

        `pieces` labels every row of the table. The result is the central half of the largest piece
        among `rows`, since a cluster of several pieces may have its mean outside them all.
        """
        ids, sizes = np.unique(pieces[rows], return_counts=True)
        rows = rows[pieces[rows] == ids[sizes.argmax()]]
        offsets = self.points[rows] - self.points[rows].mean(axis=0)
        order = np.argsort(np.einsum("ij,ij->i", offsets, offsets), kind="stable")
        return np.asarray(rows[order[: 1 + len(rows) // 2]])

    def random_subset(self, rows: Ints, count: int) -> Ints:
        """A random few of these rows, the same whenever they are asked for."""
        return rows[np.argsort(self.random_ranks[rows])[:count]]
