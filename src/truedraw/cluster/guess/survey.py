"""What the default method works out about a table before any answer."""

import warnings
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from truedraw.cluster.guess.communities import communities, shared_neighbours
from truedraw.cluster.guess.graph import Field
from truedraw.cluster.guess.recent import Recent
from truedraw.cluster.partition import clusters_of
from truedraw.model.core import Floats, Ints

_COMPONENTS = 150  # a full covariance is learned on at most this many principal components
_FEW = 12  # without k, k-means is tried with up to this many clusters
_HEAD_START = 0.15  # of the graph's communities over k-means, in silhouette
_TINY = 50  # rows, up to which a graph has no communities to speak of
_JUDGED = 1000  # rows that a silhouette is measured on
_OUTLIER = 3.0  # deviations from the mean, past which a value counts by its logarithm
_SMOOTHING = 8  # steps of a random walk
_ROWS_A_STEP = 16  # or the walk would blur a small table into one point
_STARTS = 5  # of the k-means that is kept


class Survey:
    """A sample of rows, two or more, with its graph and a first clustering."""

    def __init__(self, sample: Floats, k: int | None, seed: int) -> None:
        self._k = k
        self._seed = seed % 2**32
        self._origin = sample.mean(axis=0)
        spread = sample.std(axis=0)
        varies = np.ptp(sample, axis=0) > 0
        self._spread = np.where(varies, spread, np.inf)
        squashed = self._squash(sample)
        self._shift = squashed.mean(axis=0)
        # Between the deviation and the range: free of units, yet a nearly constant column stays so.
        self._unit = np.sqrt(squashed.std(axis=0) * np.ptp(squashed, axis=0))
        self._unit[~varies] = 1.0
        self.X = self.features(sample)
        self._weight = spread / (((squashed - self._shift) * spread).std() or 1.0)
        self.given = self.as_given(sample)
        self.field = Field(self.given)
        self._fields: Recent[Field] = Recent(2)

    def field_in(self, scales: Floats) -> Field:
        """The graph in the metric that has this factor on each column."""
        return self._fields.get(scales.tobytes(), lambda: Field(self.X * scales))

    def _squash(self, X: Floats) -> Floats:
        squashed: Floats = np.arcsinh((X - self._origin) / self._spread / _OUTLIER)
        return squashed

    def as_given(self, X: Floats) -> Floats:
        """Centred columns in the user's proportions, with outliers drawn in."""
        given: Floats = (self._squash(X) - self._shift) * self._weight
        return given

    def features(self, X: Floats) -> Floats:
        """Centred columns in comparable units, with outliers drawn in."""
        features: Floats = (self._squash(X) - self._shift) / self._unit
        return features

    @cached_property
    def basis(self) -> Floats:
        """The directions, as columns, among which a full covariance is learned."""
        from sklearn.utils.extmath import randomized_svd

        if self.X.shape[1] <= _COMPONENTS:
            return np.eye(self.X.shape[1])
        basis: Floats = randomized_svd(self.X, _COMPONENTS, random_state=self._seed)[2].T
        return basis

    @cached_property
    def shared(self) -> "csr_array[np.float64]":
        return shared_neighbours(self.given)

    @cached_property
    def first_guess(self) -> list[Ints]:
        """A first clustering: the largest cluster first, and in each the most central row first."""
        smooth = self.field.smooth(self.given, min(_SMOOTHING, len(self.X) // _ROWS_A_STEP))
        if self._k:
            labels = kmeans(smooth, self._k, self._seed, starts=_STARTS)
        else:
            labels = self._without_k(smooth)
        clusters = sorted(clusters_of(labels), key=len, reverse=True)
        return [rows[np.argsort(_offsets(self.given[rows]), kind="stable")] for rows in clusters]

    def _without_k(self, smooth: Floats) -> Ints:
        """The graph's communities, unless k-means finds a few clusters that are much clearer.

        Communities suit texts and images, and cut a plain blob into many. A cluster too many
        costs one merge and a cluster too few costs several answers, so they get a head start.
        """
        counts = range(2, min(_FEW, len(smooth) // 2) + 1)
        clarity = {k: _silhouette(smooth, kmeans(smooth, k, self._seed, starts=1)) for k in counts}
        best = max(clarity, key=clarity.__getitem__, default=1)
        found = communities(self.shared, self._seed)
        if len(smooth) > _TINY and _silhouette(smooth, found) + _HEAD_START > clarity[best] > -1:
            return found
        return kmeans(smooth, best, self._seed, starts=_STARTS)


def kmeans(points: Floats, k: int, seed: int, starts: int) -> Ints:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        labels = KMeans(min(k, len(points)), n_init=starts, random_state=seed).fit_predict(points)
    return np.unique(labels, return_inverse=True)[1]


def _silhouette(points: Floats, labels: Ints) -> float:
    from sklearn.metrics import silhouette_score

    some = slice(None, None, 1 + len(points) // _JUDGED)
    if not 1 < len(set(labels[some])) < len(labels[some]):
        return -1.0
    return float(silhouette_score(points[some], labels[some]))


def _offsets(X: Floats) -> Floats:
    squares: Floats = ((X - X.mean(axis=0)) ** 2).sum(axis=1)
    return squares
