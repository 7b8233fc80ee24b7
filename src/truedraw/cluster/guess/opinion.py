"""A second opinion on a whole clustering: where each row would go, judged from all the others."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from truedraw.cluster.guess.belief import metric, thinned
from truedraw.cluster.guess.graph import Propagation
from truedraw.cluster.guess.mixture import fit_mixture, relevance, softmax, tempered
from truedraw.cluster.guess.sketch import Sketch
from truedraw.cluster.guess.stacking import stack
from truedraw.model.core import Floats, Ints

_SOURCES = 600  # labels are propagated from about this many rows at most
_PRIOR_TRUST = (0.1, 0.3, 1.3)  # in the diagonal mixture, the full mixture and the graph
# Platt scaling, fitted on the benchmark's tuned sets. The model shares a row's chance between
# clusters that are in truth one, hence the offset, and is too sure of both ends, hence the slope.
_SLOPE = 0.55
_OFFSET = 1.0


@dataclass(frozen=True, eq=False)
class Opinion:
    """`chances` has a line for each of the sketch's rows, and a column for each of `ids`."""

    sketch: Sketch
    labels: Ints
    ids: Ints
    chances: Floats
    graph: Propagation

    def of(self, rows: Ints, ids: Ints | list[int]) -> Floats:
        """The chance that each of these rows of X lies in each of these clusters."""
        return self.sketch.lift(self.chances[:, np.searchsorted(self.ids, ids)], rows)

    @cached_property
    def own(self) -> Floats:
        """Each row's chance of the cluster that it is in."""
        column = np.searchsorted(self.ids, self.labels)
        return np.asarray(self.chances[self.sketch.proxies, column[:, None]].mean(axis=1))

    def confidence(self) -> Floats:
        """`own`, calibrated as the chance that a row is of its cluster's commonest class."""
        return np.asarray(expit(_SLOPE * logit(self.own.clip(0, 1)) + _OFFSET))


def weigh(sketch: Sketch, labels: Ints, placed: Ints) -> Opinion:
    """Fit to a clustering, of which only the rows `placed` are certain."""
    survey = sketch.survey
    ids, column = np.unique(labels, return_inverse=True)
    shares = sketch.shares(column, len(ids))
    placed = placed[thinned(column[placed], _SOURCES)]
    sources = sketch.proxies[placed, 0]
    targets = np.eye(len(ids))[column[placed]]
    field = survey.field_in(metric(relevance(survey.X, shares)))
    graph = field.propagate(sources, targets, shares)

    barred = np.zeros(shares.shape)
    barred[sources] = np.where(targets > 0, 0, -np.inf)
    start = (softmax(2 * graph.scores + barred) + shares) / 2
    components = survey.X @ survey.basis
    diagonal = fit_mixture(survey.X, start, barred, full=False)
    full = fit_mixture(components, start, barred, full=True)
    held_out = [diagonal.held_out(survey.X, sources), full.held_out(components, sources)]
    scores = np.array([*map(tempered, held_out), graph.scores])
    trust = stack(scores[:, sources], column[placed], np.array(_PRIOR_TRUST))
    return Opinion(sketch, labels, ids, softmax(np.tensordot(trust, scores, 1)), graph)
