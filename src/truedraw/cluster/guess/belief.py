"""The default model: two mixtures and a graph in a learned metric, weighed by the answers."""

from dataclasses import dataclass

import numpy as np

from truedraw.cluster.guess.graph import Propagation
from truedraw.cluster.guess.mixture import TINY, Mixture, fit_mixture, relevance, softmax, tempered
from truedraw.cluster.guess.stacking import stack
from truedraw.cluster.guess.survey import Survey
from truedraw.model.core import Floats, Ints

_PRIOR_TRUST = (0.3, 0.3, 1.0)  # in the diagonal mixture, the full mixture and the graph
_SOURCES = 600  # labels are propagated from about this many rows at most
_EXTENDED_FROM = 3  # nearest rows of the survey, for a row outside it
# Factors on scores, before they become memberships.
_GRAPH_SHARPNESS = 2
_MIXTURE_SHARPNESS = 4
# A column's odds are its share of variance between clusters, against the rest.
_LEAST_SHARE = 1e-6
_WHOLE_SHARE = 1.05  # over 1, so that a column that parts the clusters perfectly has finite odds
_LEAST_ODDS = 1e-3  # of the best column's
_STEPS_AN_OCTAVE = 3


@dataclass(frozen=True, eq=False)
class Belief:
    """`chances[i, l]` that the survey's row i lies in neighbourhood l, with i's own label held
    out. `scales` is the learned metric: a factor for each of the survey's columns."""

    survey: Survey
    chances: Floats
    scales: Floats
    diagonal: Mixture
    full: Mixture
    graph: Propagation
    trust: Floats

    @property
    def factor(self) -> Floats:
        """The graph's metric as a factor on each standardised column, 1 in mean square."""
        factor: Floats = self.scales * self.survey.X.std(axis=0) + TINY
        return factor / float(np.sqrt(np.mean(factor**2)))

    def extend(self, X: Floats) -> Floats:
        """The chances for rows outside the survey."""
        from sklearn.neighbors import NearestNeighbors

        sample = self.survey.X
        new = self.survey.features(X)
        index = NearestNeighbors(n_neighbors=min(_EXTENDED_FROM, len(sample)), algorithm="brute")
        near = index.fit(sample * self.scales).kneighbors(new * self.scales, return_distance=False)
        scores = [
            tempered(self.diagonal.scores(new)),
            tempered(self.full.scores(new @ self.survey.basis)),
            self.graph.scores[near].mean(axis=1),
        ]
        return softmax(np.tensordot(self.trust, scores, 1))


def believe(survey: Survey, labels: Ints) -> Belief:
    """Fit the model to the neighbourhood of each of the survey's rows, −1 where unknown."""
    X = survey.X
    width = labels.max() + 1
    sources = thinned(labels, _SOURCES)
    targets = np.eye(width)[labels[sources]]
    barred = np.where((labels[:, None] < 0) | (labels[:, None] == np.arange(width)), 0, -np.inf)

    # The graph of the data as given starts the mixture, whose metric gives a better graph.
    start = softmax(_GRAPH_SHARPNESS * survey.field.propagate(sources, targets).scores + barred)
    diagonal = fit_mixture(X, start, barred, full=False)
    scales = metric(relevance(X, softmax(_MIXTURE_SHARPNESS * diagonal.scores(X) + barred)))
    graph = survey.field_in(scales).propagate(sources, targets)
    start = (softmax(_GRAPH_SHARPNESS * graph.scores + barred) + diagonal.memberships) / 2
    components = X @ survey.basis
    full = fit_mixture(components, start, barred, full=True)

    held_out = [diagonal.held_out(X, sources), full.held_out(components, sources)]
    scores = np.array([*map(tempered, held_out), graph.scores])
    # A neighbourhood's only row cannot be predicted from the others.
    tests = sources[targets.sum(axis=0)[labels[sources]] > 1]
    trust = stack(scores[:, tests], labels[tests], np.array(_PRIOR_TRUST))
    chances = softmax(np.tensordot(trust, scores, 1))
    return Belief(survey, chances, scales, diagonal, full, graph, trust)


def metric(share: Floats) -> Floats:
    """The fourth root of each column's variance between clusters over its variance within.

    It is rounded to a third of an octave, so that most answers leave the graph as it is.
    """
    odds = (share + _LEAST_SHARE) / (_WHOLE_SHARE - share)
    octaves = np.log2(np.maximum(odds / odds.max(), _LEAST_ODDS)) / 4
    scales: Floats = 2 ** (np.round(octaves * _STEPS_AN_OCTAVE) / _STEPS_AN_OCTAVE)
    return scales


def thinned(labels: Ints, most: int) -> Ints:
    """The labelled rows, taking evenly from any label that has more than its share of `most`."""
    parts = [np.flatnonzero(labels == label) for label in np.unique(labels[labels >= 0])]
    share = max(2, most // max(1, len(parts)))
    return np.concatenate([np.arange(0), *(rows[:: 1 + len(rows) // share] for rows in parts)])
