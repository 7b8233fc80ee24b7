"""A Gaussian field on a nearest-neighbour graph (Zhu, Ghahramani and Lafferty, 2003)."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import splu

from truedraw.model.core import Floats, Ints

NEIGHBOURS = 8
DECAY = 0.01  # a random walk stops with this chance a step, so far rows stay unexplained
NOISE = 0.1  # the variance of a label, which keeps one odd row from claiming its surroundings
SHORTLIST = slice(0, 100, 4)  # of ranked rows; every fourth, as the best are mostly neighbours
# Floors, which keep every weight, chance and divisor above 0.
_LEAST_RADIUS = 1e-9
_LEAST_WEIGHT = 1e-3
_LEAST_MEAN = 1e-4
_LEAST_CHANCE = 3e-3
_LEAST_REACH = 1e-3
_LEAST_NOVELTY = 1e-3


class Field:
    """The field with covariance (Laplacian + DECAY)⁻¹ over the rows of Z, two or more."""

    def __init__(self, Z: Floats) -> None:
        from sklearn.neighbors import NearestNeighbors

        n = len(Z)
        k = min(NEIGHBOURS, max(1, len(Z) // 4))
        distance, near = NearestNeighbors(n_neighbors=k, algorithm="brute").fit(Z).kneighbors()
        radius = distance[:, -1] + _LEAST_RADIUS
        weight = np.exp(-2 * distance**2 / (radius[:, None] * radius[near])) + _LEAST_WEIGHT
        W = csr_array((weight.ravel(), near.ravel(), np.arange(n + 1) * k), (n, n))
        self._W = (W + W.T) * (n / (2 * weight.sum()))
        self._degree: Floats = self._W @ np.ones(n)
        precision = (diags_array(self._degree + DECAY) - self._W).tocsc()
        self._factors = splu(precision, "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True})
        self._kept: dict[int, Floats] = {}

    def spread(self, values: Floats) -> Floats:
        """The covariance times `values`."""
        return np.asarray(self._factors.solve(values), dtype=np.float64)

    def covariance(self, rows: Ints) -> Floats:
        """Those rows of the covariance matrix."""
        for row in set(rows.tolist()) - self._kept.keys():
            self._kept[row] = self.spread(np.eye(1, len(self._degree), row)[0])
        return np.array([self._kept[row] for row in rows.tolist()]).reshape(-1, len(self._degree))

    def smooth(self, values: Floats, steps: int) -> Floats:
        """For each row, the mean of `values` over where a random walk from it ends."""
        for _ in range(steps):
            values = self._W @ values / self._degree[:, None]
        return values

    def propagate(
        self, sources: Ints, targets: Floats, resting: Floats | None = None
    ) -> "Propagation":
        """Condition on one-hot `targets` at the rows `sources`.

        A walk that stops before it meets a source takes the line of `resting` at its last row.
        """
        covariance = self.covariance(sources)
        inverse = np.linalg.inv(covariance[:, sources] + NOISE * np.eye(len(sources)))
        prior = (
            np.zeros((len(self._degree), 1)) if resting is None else DECAY * self.spread(resting)
        )
        dual = inverse @ (targets - prior[sources])
        mean = prior + covariance.T @ dual
        reach = covariance.T @ inverse.sum(axis=1)
        mean[sources] = targets - dual / inverse.diagonal()[:, None]
        mean = np.maximum(mean, 0) + _LEAST_MEAN
        mean /= np.sqrt(mean.mean(axis=0))  # else much-asked clusters swallow the others
        scores = np.log(mean / mean.sum(axis=1, keepdims=True) + _LEAST_CHANCE)
        return Propagation(self, sources, inverse.astype(float), scores, reach)


@dataclass(frozen=True, eq=False)
class Propagation:
    """`scores` are log chances of each label, where each source is predicted from the others.
    `reach` is the chance that a walk from a row meets a source before it stops."""

    field: Field
    sources: Ints
    inverse: Floats
    scores: Floats
    reach: Floats

    @property
    def novelty(self) -> Floats:
        """How far each row is from all the sources: the chance that its walk meets none."""
        return np.maximum(1 - self.reach, _LEAST_NOVELTY)

    def influence(self, rows: Ints) -> Floats:
        """If one of `rows` were labelled too, the share of each row's chances that it would set."""
        prior = self.field.covariance(rows)
        explained = prior[:, self.sources] @ self.inverse @ self.field.covariance(self.sources)
        posterior = np.maximum(prior - explained, 0)
        gain = posterior / (posterior[np.arange(len(rows)), rows, None] + NOISE)
        share: Floats = gain / (self.reach + gain * (1 - self.reach[rows, None]) + _LEAST_REACH)
        return share
