"""The model of one table that every guess and every question about a row comes from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from truedraw.cluster.evidence import Evidence
from truedraw.cluster.guess.belief import Belief, believe
from truedraw.cluster.guess.neighbourhoods import Neighbourhoods, neighbourhoods
from truedraw.cluster.guess.opinion import Opinion, weigh
from truedraw.cluster.guess.presume import presume, unproved
from truedraw.cluster.guess.questions import Pair
from truedraw.cluster.guess.recent import Recent
from truedraw.cluster.guess.sketch import Sketch
from truedraw.cluster.guess.survey import Survey
from truedraw.model.core import Floats, Ints

SAMPLE = 2500  # rows that the model is fitted to; the rest are labelled from these
_OUTSIDERS = 50  # of each neighbourhood's rows outside the sample, this many join it
_BLOCK = 2**21  # cells of X that are labelled at a time


@dataclass(frozen=True, eq=False)
class View:
    """The presumed neighbourhoods, the sampled rows, and the belief about those rows."""

    known: Neighbourhoods
    rows: Ints
    belief: Belief


class Guesser:
    """Fits to the table X, which never changes. The latest are kept, so asking twice is free."""

    def __init__(self, X: Floats, k: int | None, seed: int) -> None:
        self.X = X
        self.k = k
        self.seed = seed
        self._surveys: Recent[Survey] = Recent(2)
        self._beliefs: Recent[Belief] = Recent(2)
        self._opinions: Recent[Opinion] = Recent(3)

    def __reduce__(self) -> tuple[type, tuple[Floats, int | None, int]]:
        """A pickle leaves the fits out: they hold factorisations that cannot be pickled."""
        return Guesser, (self.X, self.k, self.seed)

    @cached_property
    def sketch(self) -> Sketch:
        rows = _fixed_sample(len(self.X), self.seed)
        return Sketch(self.X, rows, self._survey(rows, self.k))

    def opinion(self, labels: Ints, placed: Ints) -> Opinion:
        """The model fitted to a whole clustering, of which the rows `placed` are certain."""
        key = labels.tobytes(), placed.tobytes()
        return self._opinions.get(key, lambda: weigh(self.sketch, labels, placed))

    def view(self, evidence: Evidence, k: int | None, skipped: Sequence[Pair] = ()) -> View:
        """The model fitted to the evidence alone. X has two or more rows."""
        known = neighbourhoods(evidence, k)
        rows = sample_rows(known, self.seed)
        survey = self._survey(rows, k)
        known = presume(known, [rows[cluster] for cluster in survey.first_guess], k, skipped)
        labels = known.labels[rows]
        belief = self._beliefs.get((survey, labels.tobytes()), lambda: believe(survey, labels))
        return View(known, rows, belief)

    def memberships(self, evidence: Evidence, k: int | None) -> Floats:
        """The chance that each row lies in each cluster: an array (rows, clusters)."""
        X = self.X
        if len(X) == 1:
            return np.ones((1, 1))
        seen = self.view(evidence, k)
        chances = np.empty((len(X), len(seen.known.anchors)))
        chances[seen.rows] = seen.belief.chances
        rest = np.setdiff1d(np.arange(len(X)), seen.rows)
        step = 1 + _BLOCK // X.shape[1]
        for start in range(0, len(rest), step):
            block = rest[start : start + step]
            chances[block] = seen.belief.extend(X[block])
        return _at_most(k, seen.known, seen.known.condition(chances))

    def _survey(self, rows: Ints, k: int | None) -> Survey:
        return self._surveys.get((rows.tobytes(), k), lambda: Survey(self.X[rows], k, self.seed))


def _at_most(k: int | None, known: Neighbourhoods, chances: Floats) -> Floats:
    """Join the presumed neighbourhoods that overlap most, until k are left or all are proved."""
    width = chances.shape[1]
    if k is None or width <= k:
        return chances
    open_pairs = unproved(known, chances)
    label = np.arange(width)
    joinable = np.eye(width, dtype=bool)
    for a, b in open_pairs:
        joinable[a, b] = joinable[b, a] = True
    for a, b in open_pairs:
        if len(set(label)) > k and joinable[np.ix_(label == label[a], label == label[b])].all():
            label[label == label[b]] = label[a]
    joined: Floats = chances @ (label[:, None] == np.unique(label))
    return joined


def sample_rows(known: Neighbourhoods, seed: int) -> Ints:
    """A fixed random sample of the rows, with some of every neighbourhood."""
    rows = _fixed_sample(len(known.group), seed)
    outsiders = [np.setdiff1d(known.members(g), rows)[:_OUTSIDERS] for g in known.anchors]
    return np.sort(np.concatenate([rows, *outsiders]))


def _fixed_sample(m: int, seed: int) -> Ints:
    if m <= SAMPLE:
        return np.arange(m)
    return np.sort(np.random.default_rng(seed).choice(m, SAMPLE, replace=False))
