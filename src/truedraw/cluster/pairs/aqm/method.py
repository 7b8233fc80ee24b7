"""Query-augmented active metric learning (Deng, Yuan, Fu and Qu).

- Augmentation fits fuzzy memberships to the known pairs, and infers further pairs from them.
- The metric minimises the distance of similar pairs, with that of dissimilar ones held at 1 or
  more.
- The selective penalty shrinks the features whose weights rank lowest, on average over the refits.
- PCKMeans clusters in that metric, from the neighbourhoods' centres.
- The next row leaves the least expected entropy over all pairs (MEE), by a random forest's chances.

A *group* is a must-link component of the rows, and its *rivals* are the groups that it has a
cannot-link with. The *neighbourhoods* (`anchors`) are groups that all differ from each other, so
each stands for one cluster. A row is *placed* once its neighbourhood is known, and has the label −1
until then. Its *worth* is the strategy's score for asking about it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax

from truedraw.cluster.answers import Answer
from truedraw.cluster.evidence import Evidence
from truedraw.cluster.inference.geometry import TINY
from truedraw.cluster.neighbourhoods import Neighbourhoods, find_neighbourhoods
from truedraw.cluster.pairs.aqm import metric
from truedraw.cluster.pairs.aqm.forest import forest_chances
from truedraw.cluster.pairs.aqm.fuzzy import fuzzy_memberships
from truedraw.cluster.pairs.aqm.pckmeans import pckmeans
from truedraw.cluster.pairs.questions import Pair, Questions
from truedraw.cluster.pairs.strategies import mee, npu
from truedraw.cluster.partition import thinned
from truedraw.model.core import Bools, Floats, Ints

SAMPLE = 2500  # random rows that the method is fitted to, beside those asked about
_MAX_ASKED_ROWS = 1000  # pairs are formed among about this many rows at most
_MAX_RANKINGS = 300  # features are ranked after no more than this many of the answers
_RIDGE = 1e-3  # keeps the metric finite on a constant column


@dataclass(frozen=True, eq=False)
class Constraints:
    """The pairs known to be the same or different, closed under transitivity.

    `rows` is the sample of the table that the method is fitted to, and `asked` the positions in it
    of the rows that answers mention. `same` and `different` are matrices over those.
    """

    neighbourhoods: Neighbourhoods
    rows: Ints
    asked: Ints
    same: Bools
    different: Bools


def constraints(neighbourhoods: Neighbourhoods, seed: int) -> Constraints:
    """The known pairs, on a random sample of the rows together with those that were asked about."""
    answered = (neighbourhoods.sizes > 1) | np.isin(
        neighbourhoods.group, list(neighbourhoods.rivals)
    )
    asked = thinned(np.where(answered, neighbourhoods.group, -1), _MAX_ASKED_ROWS)
    m = len(neighbourhoods.group)
    rows = np.union1d(np.random.default_rng(seed).choice(m, min(m, SAMPLE), replace=False), asked)
    groups, place = np.unique(neighbourhoods.group[asked], return_inverse=True)
    different = np.array(
        [np.isin(groups, list(neighbourhoods.rivals.get(g, ()))) for g in groups], bool
    )
    different = different.reshape(len(groups), len(groups))[np.ix_(place, place)]
    same = (place[:, None] == place) & ~np.eye(len(asked), dtype=bool)
    return Constraints(
        neighbourhoods, rows, asked=np.searchsorted(rows, asked), same=same, different=different
    )


def project(X: Floats, factor: Floats) -> Floats:
    """X in the metric whose square root is `factor`: a matrix, or its diagonal."""
    return X * factor if factor.ndim == 1 else X @ factor


@dataclass(eq=False)
class AQM:
    """The method on a standardised table X, for k clusters.

    `strategy` is "mee", "npu" (normalised point-based uncertainty) or "random". `full` learns a
    whole matrix in place of a diagonal, and `augment` uses inferred pairs too.
    """

    X: Floats
    k: int
    seed: int
    strategy: str = "mee"
    full: bool = False
    augment: bool = True
    n_penalized: int = 10

    def next_pair(self, evidence: Evidence, skipped: Sequence[Pair]) -> Pair | None:
        neighbourhoods = find_neighbourhoods(evidence, k=None)
        if not neighbourhoods.anchors:  # any row will do as the first neighbourhood
            first = np.random.default_rng([self.seed, len(skipped)]).integers(len(self.X))
            neighbourhoods = Neighbourhoods(neighbourhoods.group, rivals={}, anchors=[int(first)])
        # The model is refitted once a row is placed, and not between its comparisons.
        if (key := neighbourhoods.labels.tobytes()) not in self._latest_fit:
            self._latest_fit.clear()
            self._latest_fit[key] = self._refit(constraints(neighbourhoods, self.seed))
        rows, r, worth = self._latest_fit[key]
        return next(Questions(neighbourhoods, skipped, rows, r).placings(worth), None)

    def catch_up(self, answers: Sequence[Answer], skipped: Sequence[Pair]) -> None:
        """Refit as of the last answer that placed a row, as a run that never stopped would have."""

        def placed(count: int) -> Ints:
            return find_neighbourhoods(Evidence.of(len(self.X), answers[:count]), k=None).labels

        count = len(answers)
        now = placed(count)
        while count and np.array_equal(placed(count - 1), now):
            count -= 1
        if count < len(answers):
            self.next_pair(Evidence.of(len(self.X), answers[:count]), skipped)

    def result(self, answers: Sequence[Answer]) -> tuple[Floats, Floats]:
        """Each row's memberships, and the metric's factor, after the selective penalty."""
        neighbourhoods = find_neighbourhoods(Evidence.of(len(self.X), answers), k=None)
        given = constraints(neighbourhoods, self.seed)
        factor = self.learn(given, self._least_useful(answers))
        centres, labels = self._cluster(given, factor)
        chances = softmax(-cdist(project(self.X, factor), centres, "sqeuclidean") / 2, axis=1)
        # An asked row gets half its membership from PCKMeans, so that answers outweigh distance.
        chances[given.rows[given.asked]] += np.eye(len(centres))[labels[given.asked]]
        return chances / chances.sum(axis=1, keepdims=True), factor

    def learn(self, given: Constraints, penalized: Ints) -> Floats:
        """The square root of the learned metric, scaled so that a feature's mean weight is 1.

        The metric A minimises the similar pairs' squared distances plus tr(A·extra). `extra` adds
        up a ridge, the penalty on the `penalized` features, and the scatter of the rows about the
        centres of the fuzzy memberships H.
        """
        X = self.X[given.rows]
        extra = np.full(X.shape[1], _RIDGE)
        extra[penalized] += metric.GAMMA
        extra = np.diag(extra) if self.full else extra
        H = self._memberships(given) if self.augment else None
        if H is not None:
            extra += metric.fuzzy_scatter(X, H, full=self.full)
            H = H[given.asked]
        pairs = metric.weigh_pairs(X[given.asked], given.same, given.different, H)
        if not np.any(pairs.dissimilar * cdist(pairs.X, pairs.X)):
            return np.ones(X.shape[1])  # no metric meets the constraint yet
        if self.full:
            # The symmetric root, under which a projected column still corresponds to its feature.
            U, root, _ = np.linalg.svd(metric.full_factor(pairs, extra))
            factor = (U * root) @ U.T
        else:
            factor = np.sqrt(metric.diagonal_metric(pairs, extra))
        scaled: Floats = factor * np.sqrt(X.shape[1]) / np.linalg.norm(factor)
        return scaled

    @cached_property
    def _latest_fit(self) -> dict[bytes, tuple[Ints, Floats, Floats]]:
        """A cache of one result of `_refit`, keyed by the rows' neighbourhoods."""
        return {}

    def _memberships(self, given: Constraints) -> Floats:
        """The fuzzy memberships H. Rows that no answer mentions stay uniform, and infer no pair."""
        neighbourhoods = given.neighbourhoods
        asked = given.rows[given.asked]
        width = max(self.k, len(neighbourhoods.anchors))
        # Rows known to be alike must agree on a label, so their tie between labels is broken.
        jitter = np.random.default_rng(self.seed).random((len(asked), width)) / 100
        is_tied = neighbourhoods.sizes[asked, None] > 1
        start = neighbourhoods.allowed(width)[asked] * (1 + jitter * is_tied)
        start /= start.sum(axis=1, keepdims=True)
        H = np.full((len(given.rows), width), 1 / width)
        H[given.asked] = fuzzy_memberships(start, given.same, given.different)
        return H

    def _cluster(self, given: Constraints, factor: Floats) -> tuple[Floats, Ints]:
        """PCKMeans from the neighbourhoods' centres, and k-means++ draws for those not yet met."""
        Z = project(self.X[given.rows], factor)
        labels = given.neighbourhoods.labels[given.rows]
        centres = [Z[labels == label].mean(axis=0) for label in range(labels.max() + 1)]
        rng = np.random.default_rng(self.seed)
        while len(centres) < min(self.k, len(Z)):
            gap = cdist(Z, centres or Z[:1], "sqeuclidean").min(axis=1) + TINY
            centres.append(Z[rng.choice(len(Z), p=gap / gap.sum())])
        return pckmeans(Z, np.array(centres), given.asked, given.same, given.different)

    def _refit(self, given: Constraints) -> tuple[Ints, Floats, Floats]:
        """The sampled rows, their chances r of each neighbourhood, and their worth."""
        placed = given.neighbourhoods.labels[given.rows]
        rng = np.random.default_rng([self.seed, int(np.sum(placed >= 0))])
        r = np.ones((len(placed), 1))
        if placed.max() > 0:
            factor = self.learn(given, penalized=np.arange(0))
            labels = self._cluster(given, factor)[1]
            r = forest_chances(project(self.X[given.rows], factor), labels, placed, rng)
        if self.strategy == "random" or placed.max() <= 0:
            return given.rows, r, rng.random(len(r))
        return given.rows, r, mee(r) if self.strategy == "mee" else npu(r)

    def _least_useful(self, answers: Sequence[Answer]) -> Ints:
        """The features to penalise: those of lowest mean rank over the refits, at most half."""
        from scipy.stats import rankdata

        ranks = np.zeros(self.X.shape[1])
        n_placed = 0
        count = min(self.n_penalized, len(ranks) // 2)
        evidence = Evidence.of(len(self.X), [])
        step = 1 + len(answers) // _MAX_RANKINGS
        for start in range(0, len(answers) if count else 0, step):
            evidence = evidence.given(answers[start : start + step])
            neighbourhoods = find_neighbourhoods(evidence, k=None)
            if np.count_nonzero(neighbourhoods.labels >= 0) > n_placed:
                n_placed = int(np.count_nonzero(neighbourhoods.labels >= 0))
                factor = self.learn(constraints(neighbourhoods, self.seed), penalized=np.arange(0))
                ranks += rankdata(weights(factor))
        return np.argsort(ranks, kind="stable")[: count if np.ptp(ranks) else 0]


def weights(factor: Floats) -> Floats:
    """The diagonal of the metric."""
    diagonal: Floats = (factor.reshape(len(factor), -1) ** 2).sum(axis=1)
    return diagonal
