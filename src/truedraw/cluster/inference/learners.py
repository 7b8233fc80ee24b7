"""Standard classifiers. Each scores every label for any rows, and for held-out examples.

The *examples* are the training rows, with their labels. `pool.py` combines the classifiers.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from truedraw.cluster.inference.claims import Examples
from truedraw.cluster.inference.geometry import TINY, Geometry, Singles
from truedraw.model.core import Floats, Ints

Kernel = Callable[[Ints, Ints], Singles]  # how alike each of some rows is to each of others
Scorer = Callable[[Ints], Floats]  # for each of some rows, a score for each label

_STOP_CHANCE = 0.01  # the chance that a walk on the graph ends at each step
_TREES = 30
_FOLDS = 5  # each tree leaves one out
_EM_STEPS = 6  # few, since EM starts from a good guess
_GUIDE_WEIGHT = 0.3  # of the other learners' scores in each EM step
_VARIANCE_FLOOR = 0.02  # no variance within clusters counts as less than this share of the whole
_TAIL = 2.0  # a log chance this far below the best starts to count by its logarithm
_SHRINKAGE = 0.2  # of a covariance towards its diagonal, for each column per row
_RIDGE = 1e-3  # of the mean variance


@dataclass(frozen=True, eq=False)
class FittedLearner:
    """`held_out` has the scores of each training example, predicted without that example."""

    scores: Scorer
    held_out: Floats


def radial_kernel(points: Callable[[Ints], Singles], sample: Ints, width: float) -> Kernel:
    """exp(−squared distance / width), where the sample's mean squared distance counts as 1."""
    scale = np.float32(-1 / (2 * width * points(sample).var(axis=0).sum() + TINY))

    def kernel(rows: Ints, others: Ints) -> Singles:
        a, b = points(rows), points(others)
        squares = np.einsum("ij,ij->i", a, a)[:, None] + np.einsum("ij,ij->i", b, b) - 2 * a @ b.T
        return np.asarray(np.exp(np.maximum(squares, 0) * scale))

    return kernel


def graph_kernel(geometry: Geometry) -> Kernel:
    """The correlation of a Gaussian field on the graph (Zhu, Ghahramani and Lafferty, 2003)."""
    weights = geometry.graph.toarray().astype(np.float32)
    root = np.sqrt(weights.sum(axis=1))
    identity = np.eye(len(root), dtype=np.float32)
    covariance = np.linalg.inv((1 + _STOP_CHANCE) * identity - weights / root / root[:, None])
    deviation = np.sqrt(covariance.diagonal())
    correlation = (covariance / deviation / deviation[:, None]).astype(np.float32)
    nearest = geometry.nearest_landmark
    return lambda rows, others: correlation[:, nearest[others]][nearest[rows]]


def block_kernel(labels: Ints) -> Kernel:
    """1 for two rows with the same label, and otherwise 0."""
    return lambda rows, others: (labels[rows, None] == labels[others]).astype(np.float32)


def gaussian_process(kernel: Kernel, noise: float, examples: Examples) -> FittedLearner:
    """Regression on the labels' indicators, which has a closed form for leaving one out.

    A label's examples share its weight, or the label that is asked about most would spread.
    """
    targets = examples.indicators / np.sqrt(examples.indicators.sum(axis=0))
    targets -= targets.mean(axis=1, keepdims=True)
    training = examples.rows
    inverse = np.linalg.inv(kernel(training, training) + noise * np.eye(len(training)))
    dual = inverse @ targets
    held_out = targets - dual / inverse.diagonal()[:, None]
    return FittedLearner(lambda rows: kernel(rows, training) @ dual.astype(np.float32), held_out)


def balanced(fit: FittedLearner, sample: Ints) -> FittedLearner:
    """The learner less half of each label's mean score, so that none swallows a dense region."""
    offset = fit.scores(sample).mean(axis=0) / 2
    return FittedLearner(lambda rows: fit.scores(rows) - offset, fit.held_out - offset)


def extra_trees(columns: Singles, rows: Ints, indicators: Floats) -> tuple[FittedLearner, Floats]:
    """Extremely randomised trees (Geurts, Ernst and Wehenkel, 2006), and each column's importance.

    Every other tree sees all the columns at each split, to find the few that matter among many.
    They are grown one by one, since a forest's own overhead is most of its time at these sizes.
    """
    from sklearn import config_context
    from sklearn.tree import ExtraTreeRegressor

    state = np.random.RandomState(0)
    training = columns[rows]
    trees: list[Any] = []
    held_out = np.zeros(indicators.shape)
    with config_context(skip_parameter_validation=True):
        for _ in range(_TREES // _FOLDS):
            folds = state.permutation(len(rows)) % _FOLDS
            for fold in range(_FOLDS):
                is_out = (folds == fold) & (len(rows) > _FOLDS)
                max_features = "sqrt" if len(trees) % 2 else None
                tree = ExtraTreeRegressor(max_features=max_features, random_state=state)
                tree.fit(training[~is_out], indicators[~is_out], check_input=False)
                trees.append(tree.tree_)
                held_out[is_out] += trees[-1].value[trees[-1].apply(training[is_out]), :, 0]
    leaves = [tree.value[:, :, 0].astype(np.float32) for tree in trees]

    def scores(rows: Ints) -> Floats:
        block = columns[rows]
        votes = sum(
            leaf_values[tree.apply(block)] for tree, leaf_values in zip(trees, leaves, strict=True)
        )
        return np.asarray(np.sqrt(votes / _TREES))

    importance = sum(tree.compute_feature_importances(normalize=False) for tree in trees)
    importance = np.maximum(importance, 0) + TINY
    return FittedLearner(scores, np.sqrt(held_out * _FOLDS / _TREES)), importance / importance.sum()


def discriminant(
    points: Singles, rows: Ints, guide: Floats, examples: Examples, full: bool
) -> Scorer:
    """Linear discriminant analysis, fitted to these rows by semi-supervised EM.

    The Gaussians share one covariance. The examples keep their labels, and the other learners'
    scores, `guide`, start the fit and bias each step.

    Unless it is `full`, the covariance is diagonal, and each column counts by its share of variance
    between the clusters, so that the few that matter are not drowned by the many that do not.
    """
    origin = points[rows].mean(axis=0)
    X = points[rows] - origin
    n, d = X.shape
    example_places = np.searchsorted(rows, examples.rows)
    variance = X.var(axis=0) + TINY
    total = X.T @ X / n if full else variance
    guide = guide.astype(np.float32)
    chances = softmax(2 * guide, axis=1)
    for _ in range(_EM_STEPS):
        chances[example_places] = examples.indicators
        sizes = chances.sum(axis=0)
        means = chances.T @ X / sizes[:, None]
        between_share = np.minimum(sizes @ means**2 / n / variance, 1)
        unexplained = variance * (1 - between_share)
        within = unexplained + _VARIANCE_FLOOR * (variance + np.mean(unexplained))
        if full:
            ridge = _SHRINKAGE * d / n * within + _RIDGE * variance.mean()
            covariance = total - (means.T * sizes) @ means / n + np.diag(ridge)
            directions = np.linalg.solve(covariance, means.T).T
        else:
            directions = means * between_share / (between_share.max() + TINY) / within
        offsets = (directions * means).sum(axis=1) / 2
        chances = softmax(X @ directions.T - offsets + _GUIDE_WEIGHT * guide, axis=1)

    return lambda rows: _heavy_tailed((points[rows] - origin) @ directions.T - offsets)


def _heavy_tailed(scores: Floats) -> Floats:
    """Scores with large gaps to the best shrunk, as real clusters have heavier tails."""
    return np.asarray(-_TAIL * np.log1p((scores.max(axis=1, keepdims=True) - scores) / _TAIL))
