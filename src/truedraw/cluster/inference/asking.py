"""The row that is most worth asking about.

That is uncertainty sampling, weighed by variance reduction. A few rows of each round are random,
which tests high odds, and one is far from all that are named, which finds rare kinds.
"""

import numpy as np

from truedraw.cluster.board import Board
from truedraw.cluster.inference.geometry import TINY
from truedraw.cluster.inference.model import LabelModel, LabelPosterior
from truedraw.cluster.partition import nearest_rows
from truedraw.model.core import Bools, Floats, Ints

_ROUND = 36  # answers, of which two are about a random row, and one about a far one
_RANDOM_TURNS, _FAR_TURN = (14, 32), 20
_NEW_KINDS = 0.5  # the weight of the chance that a row is of a kind not yet met
_UNVISITED = 0.4  # the doubt about a first cluster with no example, however sure the learners are
_LEAST_DOUBT = 1e-3  # so that rows can be ranked when all look certain
_SHORTLIST = 150
_DOUBTFUL = 1000  # rows that are considered beside the landmarks
_ON_GRAPH = 0.5  # of the covariance; the rest is radial
_NOISE = 0.05


def row_to_name(
    model: LabelModel, posterior: LabelPosterior, board: Board, is_open: Bools, turn: int
) -> int:
    """First a typical row of each cluster with no name, the largest first."""
    geometry = model.geometry
    unnamed = is_open & ~np.isin(board.labels, list(board.names))
    if unnamed.any():
        ids, sizes = np.unique(board.labels[unnamed], return_counts=True)
        rows = np.flatnonzero(unnamed & (board.labels == ids[sizes.argmax()]))
        return int(geometry.core(rows, model.first)[0])
    if turn % _ROUND in _RANDOM_TURNS:
        return int(geometry.random_subset(np.flatnonzero(is_open), 1)[0])
    if turn % _ROUND == _FAR_TURN and is_open[geometry.landmarks].sum() > 1:
        return _far_row(model, posterior.examples.rows, is_open)
    return int(worth(model, posterior, is_open).argmax())


def worth(model: LabelModel, posterior: LabelPosterior, is_open: Bools) -> Floats:
    """How much of all the rows' doubt each open row's label would settle.

    That is the square of its own doubt, times the fall in doubt-weighted variance of a Gaussian
    process. The fall takes a line of the covariance, so only a shortlist gets it.
    """
    examples = posterior.examples
    chances = np.pad(posterior.joint.chances, [(0, 0), (0, 1)])
    second, first = np.partition(chances, -2, axis=1)[:, -2:].T
    doubt = (1 - first + second) ** 2 + _NEW_KINDS * examples.new_kinds + _LEAST_DOUBT
    doubt[~np.isin(model.first, model.first[examples.rows])] += _UNVISITED
    doubt[~is_open] = 0

    def covariance(rows: Ints, others: Ints) -> Floats:
        graph, radial = model.pool.graph(rows, others), model.pool.radial(rows, others)
        return np.asarray(_ON_GRAPH * graph + (1 - _ON_GRAPH) * radial)

    taught = examples.rows
    rows = np.union1d(model.geometry.landmarks, np.argsort(-doubt)[:_DOUBTFUL])
    root = np.linalg.cholesky(covariance(taught, taught) + _NOISE * np.eye(len(taught)))
    explained = covariance(rows, taught) @ np.linalg.inv(root).T
    variance = np.maximum(1 - (explained**2).sum(axis=1), 0)
    best = np.argsort(-doubt[rows] * variance, kind="stable")[:_SHORTLIST]
    is_landmark = np.isin(rows, model.geometry.landmarks)
    left = covariance(rows[is_landmark], rows[best]) - explained[is_landmark] @ explained[best].T
    fall = doubt[rows[is_landmark]] @ left**2 / (variance[best] + _NOISE)
    ranked = doubt * TINY
    ranked[rows[best]] += doubt[rows[best]] ** 2 * fall
    return np.asarray(ranked)


def _far_row(model: LabelModel, taught: Ints, is_open: Bools) -> int:
    """A row that is far from every example, and yet near another: a rare kind, and no outlier."""
    from sklearn.neighbors import NearestNeighbors

    geometry = model.geometry
    rows = geometry.landmarks[is_open[geometry.landmarks]]
    points, known = geometry.points[rows], geometry.points[taught]
    far = np.linalg.norm(points - known[nearest_rows(points, known)], axis=1)
    near = NearestNeighbors(n_neighbors=1, algorithm="brute").fit(points).kneighbors()[0][:, 0]
    return int(rows[(far - near).argmax()])
