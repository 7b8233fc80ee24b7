"""Each row's chance of each label, from learners that are pooled by their held-out predictions.

- Gaussian processes on the graph of neighbours, and on the first clusters, suit clumps and curves.
- Radial kernels suit smooth borders, and when whitened, kinds that differ along minor directions.
- Randomised trees, and a kernel on their columns, suit a few columns that matter among many.
- Two discriminants, fitted to all rows by EM, suit Gaussian kinds with few answers.

The *examples* are the training rows, and the *landmarks* a fixed random sample of all rows. An
example is *judged*, or used to weigh the learners, if the person placed it and its cluster has
another example.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from truedraw.cluster.inference import learners
from truedraw.cluster.inference.claims import Examples
from truedraw.cluster.inference.geometry import TINY, Geometry
from truedraw.cluster.inference.learners import FittedLearner, Scorer
from truedraw.model.core import Floats, Ints

# Each learner's weight before any answer.
_PRIOR_WEIGHTS = {
    "graph": 1.2,
    "first": 0.3,
    "radial": 0.6,
    "whitened": 0.4,
    "relevant": 0.5,
    "trees": 0.8,
}
_WEIGHT_PRECISION = 3.0  # of the normal prior on the logarithm of each weight
_SHARPNESS_PRECISION = 0.2  # of the normal prior on the logarithm of their common factor
_SHARPNESS = 3.0  # the sum of the weights that are used, on scores of unit length
_DIAGONAL_WEIGHT, _FULL_WEIGHT = 0.7, 1.0  # the weights of discriminants that fit every example
_WHITENING_FLOOR = 10  # whitening adds this × columns / rows × the mean variance to each
_MAX_RELEVANT_COLUMNS = 64  # that the trees pick for a kernel
_MIN_CHANCE = 1e-4
_BLOCK_ROWS = 10_000  # rows that are scored at a time


@dataclass(frozen=True, eq=False)
class Chances:
    """`by_row[i, l]` is row i's chance of label l. A placed example's is predicted without it.

    `graph_trust` is the share of the pool that went to the learners which follow neighbours.
    """

    by_row: Floats
    graph_trust: float


class Pool:
    """A stacked ensemble of learners. `initial_labels` is the clustering before any answer."""

    def __init__(self, geometry: Geometry, initial_labels: Ints) -> None:
        self._geometry = geometry
        points, landmarks = geometry.points, geometry.landmarks
        variance = points[landmarks].var(axis=0)
        floor = variance.mean() * _WHITENING_FLOOR * len(variance) / len(landmarks)
        white = points / np.sqrt(variance + floor + TINY)
        self.graph = learners.graph_kernel(geometry)
        self.radial = learners.radial_kernel(lambda rows: points[rows], landmarks, width=0.85)
        self._whitened = learners.radial_kernel(lambda rows: white[rows], landmarks, width=3.5)
        self._first = learners.block_kernel(initial_labels)

    def chances(self, examples: Examples) -> Chances:
        """Fit the learners to the examples, weigh them by stacking, and score every row."""
        geometry = self._geometry
        m = len(geometry.X)
        if len(examples.leaders) == 1:  # there is only one cluster
            return Chances(np.ones((m, 1)), graph_trust=1.0)
        sample = np.union1d(geometry.landmarks, examples.rows)
        example_places = np.searchsorted(sample, examples.rows)
        is_judged = examples.is_placed & examples.has_company

        fits = self._fits(examples)
        scores = np.array([fits[name].scores(sample) for name in _PRIOR_WEIGHTS])
        scores[:, example_places[is_judged]] = [
            fits[name].held_out[is_judged] for name in _PRIOR_WEIGHTS
        ]
        norms = np.array([_mean_norm(learner_scores) for learner_scores in scores])
        judged = scores[:, example_places[is_judged]] / norms[:, None, None]
        trust = stack(judged, examples.labels[is_judged], np.array(list(_PRIOR_WEIGHTS.values())))
        weights = _SHARPNESS * trust / norms
        pooled = np.tensordot(weights, scores, 1)

        discriminants = self._discriminants(sample, pooled, examples)
        final = pooled + _summed(discriminants, sample)
        # The discriminants have seen the examples' labels, so they cannot judge them.
        final[example_places] = pooled[example_places] * _mean_norm(final) / _mean_norm(pooled)

        # The sample is scored already. The other rows follow in blocks.
        by_row = np.empty((m, final.shape[1]))
        by_row[sample] = softmax(final, axis=1)
        terms = [
            (weight, fits[name].scores)
            for weight, name in zip(weights, _PRIOR_WEIGHTS, strict=True)
        ]
        rest = np.setdiff1d(np.arange(m), sample)
        for start in range(0, len(rest), _BLOCK_ROWS):
            rows = rest[start : start + _BLOCK_ROWS]
            by_row[rows] = softmax(_summed(terms + discriminants, rows), axis=1)
        by_row += _MIN_CHANCE
        shares = dict(zip(_PRIOR_WEIGHTS, trust.tolist(), strict=True))
        return Chances(
            by_row / by_row.sum(axis=1, keepdims=True),
            graph_trust=shares["graph"] + shares["first"],
        )

    def _fits(self, examples: Examples) -> dict[str, FittedLearner]:
        columns, landmarks = self._geometry.columns, self._geometry.landmarks
        trees, importance = learners.extra_trees(columns, examples.rows, examples.indicators)
        used = np.argsort(-importance, kind="stable")[:_MAX_RELEVANT_COLUMNS]
        scale = np.sqrt(importance[used], dtype=np.float32)
        relevant = learners.radial_kernel(
            lambda rows: columns[rows][:, used] * scale, landmarks, width=1
        )
        on_graph = learners.gaussian_process(self.graph, noise=0.05, examples=examples)
        return {
            "graph": learners.balanced(on_graph, landmarks),
            "first": learners.gaussian_process(self._first, noise=0.3, examples=examples),
            "radial": learners.gaussian_process(self.radial, noise=0.03, examples=examples),
            "whitened": learners.gaussian_process(self._whitened, noise=0.01, examples=examples),
            "relevant": learners.gaussian_process(relevant, noise=0.03, examples=examples),
            "trees": trees,
        }

    def _discriminants(
        self, sample: Ints, pooled: Floats, examples: Examples
    ) -> list[tuple[float, Scorer]]:
        """The two discriminants, each with a weight that falls quickly as it errs on examples."""
        geometry = self._geometry
        k = pooled.shape[1]
        terms = []
        for max_weight, points, full in (
            (_DIAGONAL_WEIGHT, geometry.columns, False),
            (_FULL_WEIGHT, geometry.points, True),
        ):
            scorer = learners.discriminant(points, sample, pooled, examples, full)
            hits = np.mean(scorer(examples.rows).argmax(axis=1) == examples.labels)
            skill = max(0.0, float(k * hits - 1) / (k - 1))  # 0 for guessing
            terms.append((max_weight * skill**3 / _mean_norm(scorer(sample)), scorer))
        return terms


def stack(scores: Floats, labels: Ints, prior: Floats) -> Floats:
    """The shares under which softmax(sharpness · Σ share·scores) best predicts the labels.

    `scores` is indexed by learner, example and label. This is stacking (Wolpert, 1992). Examples
    are asked about for being hard, so the sharpness is free to fall, and leaves the shares alone.
    """
    from scipy.optimize import minimize

    example_range = np.arange(len(labels))
    true_label_scores = scores[:, example_range, labels].sum(axis=1)
    precision = np.r_[_SHARPNESS_PRECISION, np.full(len(prior), _WEIGHT_PRECISION)]

    def loss(log_factors: Floats) -> tuple[float, Floats]:
        """The negative log posterior and its gradient.

        `log_factors` has the log sharpness, and then for each learner the log of a factor on its
        prior weight.
        """
        weights = prior * np.exp(log_factors[0] + log_factors[1:])
        chances = softmax(np.tensordot(weights, scores, 1), axis=1)
        gradient = weights * ((scores * chances).sum(axis=(1, 2)) - true_label_scores)
        value = precision @ log_factors**2 / 2 - np.log(chances[example_range, labels] + TINY).sum()
        return value, precision * log_factors + np.r_[gradient.sum(), gradient]

    log_factors = minimize(loss, np.zeros(len(precision)), jac=True, method="L-BFGS-B", tol=1e-4).x
    return np.asarray(softmax(np.log(prior) + log_factors[1:]))


def _summed(terms: Sequence[tuple[float, Scorer]], rows: Ints) -> Floats:
    return np.asarray(sum(weight * scorer(rows) for weight, scorer in terms))


def _mean_norm(scores: Floats) -> float:
    """The mean Euclidean norm of a row's scores, about their mean."""
    return float(np.sqrt(scores.var(axis=1) * scores.shape[1]).mean()) + TINY
