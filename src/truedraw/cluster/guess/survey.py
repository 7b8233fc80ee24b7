"""What the default method works out about a table before any answer."""

import warnings
from functools import cached_property

import numpy as np

from truedraw.cluster.guess.graph import Field
from truedraw.cluster.guess.recent import Recent
from truedraw.cluster.partition import clusters_of
from truedraw.model.core import Floats, Ints

_COMPONENTS = 150  # a full covariance is learned on at most this many principal components
_MOST_GUESSED = 12  # without k, the first guess has at most this many clusters
_OUTLIER = 3.0  # deviations from the mean, past which a value counts by its logarithm
_SMOOTHING = 8  # steps of a random walk


class Survey:
    """A sample of rows, two or more, with its graph and a first clustering."""

    def __init__(self, sample: Floats, k: int | None, seed: int) -> None:
        self._k, self._seed = k, seed % 2**32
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
    def first_guess(self) -> list[Ints]:
        """Clusters by k-means on rows smoothed along the graph: the largest first, and in each the
        most central row first. Without k, the number with the best silhouette."""
        from sklearn.cluster import KMeans
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.metrics import silhouette_score

        n = len(self.X)
        smooth = self.field.smooth(self.given, min(_SMOOTHING, n // 16))

        def kmeans(k: int, starts: int) -> Ints:
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                labels = KMeans(k, n_init=starts, random_state=self._seed).fit_predict(smooth)
            return np.unique(labels, return_inverse=True)[1]

        def silhouette(k: int) -> float:
            labels = kmeans(k, 1)[:: 1 + n // 1000]
            some = smooth[:: 1 + n // 1000]
            return (
                float(silhouette_score(some, labels)) if 1 < len(set(labels)) < len(some) else -1.0
            )

        k = self._k or max(range(2, min(_MOST_GUESSED, n // 2) + 1), key=silhouette, default=1)
        labels = kmeans(min(k, n), 5)
        clusters = sorted(clusters_of(labels), key=len, reverse=True)
        return [rows[np.argsort(_offsets(self.given[rows]), kind="stable")] for rows in clusters]


def _offsets(X: Floats) -> Floats:
    squares: Floats = ((X - X.mean(axis=0)) ** 2).sum(axis=1)
    return squares
