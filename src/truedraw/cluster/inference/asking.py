"""The row that is most worth asking about.

That is uncertainty sampling, weighted by variance reduction. A few questions in each cycle are
about a random row, which tests the model where it is confident. One is about a row far from all the
examples, which finds rare clusters.

The *examples* are the rows that the learners are trained on, the *landmarks* a fixed random sample
of the rows, and `board` the clustering on show.
"""

import numpy as np

from truedraw.cluster.board import Board
from truedraw.cluster.inference.geometry import TINY
from truedraw.cluster.inference.model import LabelModel, LabelPosterior
from truedraw.cluster.partition import nearest_rows
from truedraw.model.core import Bools, Floats, Ints

_CYCLE = 36  # answers, of which two are about a random row, and one about a far one
_RANDOM_TURNS, _FAR_TURN = (14, 32), 20
_NEW_KIND_WEIGHT = 0.5  # the weight of the chance that a row is of a kind not yet met
_UNVISITED_UNCERTAINTY = 0.4  # added in an initial cluster that has no example
_MIN_UNCERTAINTY = 1e-3  # so that rows can be ranked when all look certain
_SHORTLIST = 150  # rows whose variance reduction is computed
_MAX_UNCERTAIN_ROWS = 1000  # rows that are considered beside the landmarks
_GRAPH_SHARE = 0.5  # of the covariance comes from the graph kernel, and the rest from the radial
_NOISE_VARIANCE = 0.05


def row_to_name(
    model: LabelModel, posterior: LabelPosterior, board: Board, is_candidate: Bools, turn: int
) -> int:
    """The next row to ask about, among the candidates, after `turn` answers.

    While some cluster has no name, it is a typical row of the largest such cluster.
    """
    geometry = model.geometry
    unnamed = is_candidate & ~np.isin(board.labels, list(board.names))
    if unnamed.any():
        ids, sizes = np.unique(board.labels[unnamed], return_counts=True)
        rows = np.flatnonzero(unnamed & (board.labels == ids[sizes.argmax()]))
        return int(geometry.typical_rows(rows, model.initial_labels)[0])
    if turn % _CYCLE in _RANDOM_TURNS:
        return int(geometry.random_subset(np.flatnonzero(is_candidate), 1)[0])
    if turn % _CYCLE == _FAR_TURN and is_candidate[geometry.landmarks].sum() > 1:
        return _far_row(model, posterior.examples.rows, is_candidate)
    return int(query_scores(model, posterior, is_candidate).argmax())


def query_scores(model: LabelModel, posterior: LabelPosterior, is_candidate: Bools) -> Floats:
    """For each candidate row, how much of all the rows' uncertainty its label would settle.

    That is the square of its own uncertainty, times the fall in the uncertainty-weighted variance
    of a Gaussian process. The fall needs the row's covariance with every landmark, so only a
    shortlist gets it.
    """
    examples = posterior.examples
    # Uncertainty grows as the margin between the two likeliest labels shrinks. The column of zeros
    # is the runner-up when there is only one label.
    chances = np.pad(posterior.joint.chances, [(0, 0), (0, 1)])
    second, first = np.partition(chances, -2, axis=1)[:, -2:].T
    uncertainty = (
        (1 - first + second) ** 2 + _NEW_KIND_WEIGHT * examples.new_kinds + _MIN_UNCERTAINTY
    )
    is_visited = np.isin(model.initial_labels, model.initial_labels[examples.rows])
    uncertainty[~is_visited] += _UNVISITED_UNCERTAINTY
    uncertainty[~is_candidate] = 0

    def covariance(rows: Ints, others: Ints) -> Floats:
        graph, radial = model.pool.graph(rows, others), model.pool.radial(rows, others)
        return np.asarray(_GRAPH_SHARE * graph + (1 - _GRAPH_SHARE) * radial)

    example_rows = examples.rows
    rows = np.union1d(model.geometry.landmarks, np.argsort(-uncertainty)[:_MAX_UNCERTAIN_ROWS])
    # The process's variance at each candidate, given the examples.
    noise = _NOISE_VARIANCE * np.eye(len(example_rows))
    cholesky = np.linalg.cholesky(covariance(example_rows, example_rows) + noise)
    explained = covariance(rows, example_rows) @ np.linalg.inv(cholesky).T
    variance = np.maximum(1 - (explained**2).sum(axis=1), 0)
    shortlist = np.argsort(-uncertainty[rows] * variance, kind="stable")[:_SHORTLIST]
    is_landmark = np.isin(rows, model.geometry.landmarks)
    posterior_covariance = (
        covariance(rows[is_landmark], rows[shortlist])
        - explained[is_landmark] @ explained[shortlist].T
    )
    answer_variance = variance[shortlist] + _NOISE_VARIANCE
    variance_reduction = uncertainty[rows[is_landmark]] @ posterior_covariance**2 / answer_variance
    ranked = uncertainty * TINY  # rows off the shortlist still rank by their uncertainty
    ranked[rows[shortlist]] += uncertainty[rows[shortlist]] ** 2 * variance_reduction
    return np.asarray(ranked)


def _far_row(model: LabelModel, example_rows: Ints, is_candidate: Bools) -> int:
    """A row that is far from every example, and yet near another: a rare kind, and no outlier."""
    from sklearn.neighbors import NearestNeighbors

    geometry = model.geometry
    rows = geometry.landmarks[is_candidate[geometry.landmarks]]
    points, example_points = geometry.points[rows], geometry.points[example_rows]
    nearest_example = example_points[nearest_rows(points, example_points)]
    to_example = np.linalg.norm(points - nearest_example, axis=1)
    search = NearestNeighbors(n_neighbors=1, algorithm="brute").fit(points)
    to_neighbour = search.kneighbors()[0][:, 0]
    return int(rows[(to_example - to_neighbour).argmax()])
