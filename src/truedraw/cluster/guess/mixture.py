"""Gaussian mixtures with one shared metric, learned by EM from labelled and unlabelled rows."""

from dataclasses import dataclass

import numpy as np

from truedraw.model.core import Floats, Ints

STEPS = 8  # of EM at most; it starts from a good guess
SHRINK = 0.15  # towards the diagonal, for each column per row
TAIL = 2.0  # a log chance this far below the best starts to count by its logarithm
FLOOR = 0.02  # no variance within clusters counts as less than this share of the whole
TINY = 1e-12  # keeps a divisor above 0
_LEAST_SIZE = 1e-9  # of a cluster, in rows
_RIDGE = 1e-3  # of the mean variance
_SETTLED = 0.02  # EM stops when no membership changes by this much
# Floors under the factors that leave a row out, which near 0 in a cluster of very few rows.
_LEAST_DOWNDATE = 0.3
_LEAST_SHIFT = 0.1


@dataclass(frozen=True, eq=False)
class Mixture:
    """Equally likely clusters about `centres`. `precision` is a matrix, or its diagonal."""

    centres: Floats
    precision: Floats
    memberships: Floats

    def times(self, vectors: Floats) -> Floats:
        return vectors * self.precision if self.precision.ndim == 1 else vectors @ self.precision

    def scores(self, X: Floats) -> Floats:
        """Log chances of each cluster, up to a constant for each row."""
        directions = self.times(self.centres)
        scores: Floats = X @ directions.T - (directions * self.centres).sum(axis=1) / 2
        return scores

    def held_out(self, X: Floats, rows: Ints) -> Floats:
        """`scores` for the training rows, with each of `rows` left out of its own cluster."""
        scores = self.scores(X)
        own = self.memberships[rows]
        distance = (self.times(X[rows]) * X[rows]).sum(axis=1, keepdims=True) - 2 * scores[rows]
        shift = (1 - own / (self.memberships.sum(axis=0) + _LEAST_SIZE)) ** 2
        if self.precision.ndim == 2:  # Sherman–Morrison: the row also shaped the covariance
            shift *= np.maximum(1 - own * distance / len(X), _LEAST_DOWNDATE)
        scores[rows] = -distance / np.maximum(shift, _LEAST_SHIFT) / 2
        return scores


def tempered(scores: Floats) -> Floats:
    """Scores with heavy tails, since real clusters are not Gaussian far from their centres."""
    result: Floats = -TAIL * np.log1p((scores.max(axis=1, keepdims=True) - scores) / TAIL)
    return result


def softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    chances: Floats = odds / odds.sum(axis=1, keepdims=True)
    return chances


def relevance(X: Floats, memberships: Floats) -> Floats:
    """The share of each centred column's variance that lies between the clusters."""
    between = ((memberships.T @ X) ** 2 / (memberships.sum(axis=0)[:, None] + _LEAST_SIZE)).sum(
        axis=0
    )
    share: Floats = between / (np.einsum("if,if->f", X, X) + TINY)
    return share


def fit_mixture(X: Floats, H: Floats, barred: Floats, *, full: bool) -> Mixture:
    """EM from memberships H, on centred X. `barred` is −∞ where a row cannot have a label.

    The diagonal form also weighs each column by its relevance, so that the few columns that
    matter are not drowned by the many that do not.
    """
    n, d = X.shape
    variance = X.var(axis=0) + TINY
    total = X.T @ X / n if full else variance
    for _ in range(STEPS):
        sizes = H.sum(axis=0) + _LEAST_SIZE
        centres = H.T @ X / sizes[:, None]
        share = sizes @ centres**2 / n / variance
        within = variance * (1 + FLOOR - share) + FLOOR * np.mean(variance * (1 - share))
        if full:
            ridge = SHRINK * d / n * within + _RIDGE * variance.mean()
            precision = np.linalg.inv(total - (centres.T * sizes) @ centres / n + np.diag(ridge))
        else:
            precision = share / (share.max() + TINY) / within
        mixture = Mixture(centres, precision, H)
        H = softmax(mixture.scores(X) + barred)
        if np.abs(H - mixture.memberships).max() < _SETTLED:
            break
    return mixture
