"""The model of one table, from which every label, confidence and question about a row comes.

It pools classifiers that are trained on the answers (`pool.py`), and couples near rows in a Potts
model (`joint.py`). The labels are the clusters of a *board*, the clustering on show.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from truedraw.cluster.answers import Answer
from truedraw.cluster.board import Board
from truedraw.cluster.cells import cells_of
from truedraw.cluster.concepts.tree import spanning_tree
from truedraw.cluster.evidence import Evidence
from truedraw.cluster.inference.claims import Examples, claims_of, examples_of
from truedraw.cluster.inference.first import first_clustering
from truedraw.cluster.inference.geometry import TINY, Geometry
from truedraw.cluster.inference.joint import CellTree, JointPosterior
from truedraw.cluster.inference.pool import Pool
from truedraw.cluster.neighbourhoods import find_neighbourhoods
from truedraw.cluster.partition import clusters_of
from truedraw.cluster.settings import LABELLINGS, Settings
from truedraw.model.core import Bools, Floats, Ints

ERROR_RATE = 0.05  # the share of answers that are taken for mistakes, by default
_CELLS = 100  # nodes of the tree that couples near rows
_COUPLING = 0.5  # J of an edge of length 0, if all the pool's weight is on the graph learners


@dataclass(frozen=True, eq=False)
class LabelPosterior:
    """`prior`, the learners' chances, and `joint.chances` have a column for each of `ids`."""

    ids: Ints
    examples: Examples
    prior: Floats
    joint: JointPosterior


class LabelModel:
    """A table's geometry and learners, which give a posterior for any board and answers.

    `error_rate` is the share of answers that are expected to be mistakes.
    """

    def __init__(self, X: Floats, settings: Settings) -> None:
        self.X = X
        self.settings = settings
        self.error_rate = ERROR_RATE
        self._latest: tuple[object, LabelPosterior] | None = None

    def __getstate__(self) -> dict[str, Any]:
        """Without kernels and samplers, which cannot be pickled."""
        return {name: value for name, value in vars(self).items() if name != "pool"} | {
            "_latest": None
        }

    @cached_property
    def geometry(self) -> Geometry:
        return Geometry(self.X, self.settings.seed)

    @cached_property
    def initial_labels(self) -> Ints:
        """The user's clustering to start from, or else our own."""
        if (init := self.settings.init) is not None:
            return Board(init).extended(self.X).labels
        return first_clustering(self.geometry, self.settings.k)

    @cached_property
    def is_typical(self) -> Bools:
        """Whether each row lies in the central half of its initial cluster."""
        cores = [
            self.geometry.typical_rows(rows, self.initial_labels)
            for rows in clusters_of(self.initial_labels)
        ]
        return np.isin(np.arange(len(self.X)), np.concatenate(cores))

    @cached_property
    def pool(self) -> Pool:
        return Pool(self.geometry, self.initial_labels)

    def posterior(
        self, board: Board, answers: Sequence[Answer], evidence: Evidence
    ) -> LabelPosterior:
        """The posterior over labellings by the board's clusters.

        It depends on the board only through the ids, examples and claims. So the latest one is
        reused after a relabelling that moved only other rows.
        """
        ids = np.unique(board.labels)
        group = find_neighbourhoods(evidence, self.settings.k).group
        examples = examples_of(self.geometry, self.initial_labels, board, answers, group)
        claims = claims_of(self.geometry, board, answers)
        arrays = [ids, *vars(examples).values()]
        key = [array.tobytes() for array in arrays], claims, len(answers), self.error_rate
        if self._latest is None or self._latest[0] != key:
            chances = self.pool.chances(examples)
            tree = self._tree.scaled(_COUPLING * chances.graph_trust)
            options = self.settings.sampler_options(LABELLINGS, len(answers))
            tolerance = self.settings.tolerance
            joint = JointPosterior(
                tree,
                prior=chances.by_row,
                claims=claims,
                tolerance=tolerance,
                error_rate=self.error_rate,
                options=options,
            )
            self._latest = key, LabelPosterior(ids, examples, prior=chances.by_row, joint=joint)
        return self._latest[1]

    @cached_property
    def _tree(self) -> CellTree:
        """The spanning tree that `Neighbors` has. The longer an edge, the weaker its coupling."""
        geometry = self.geometry
        points = geometry.points[geometry.landmarks].astype(float)
        cells = cells_of(points, self.initial_labels[geometry.landmarks], _CELLS)
        edges = spanning_tree(cells.centres)
        length = np.linalg.norm(cells.centres[edges[:, 0]] - cells.centres[edges[:, 1]], axis=1)
        coupling = np.exp(-length / (2 * length.sum() / max(1, len(length)) + TINY))
        return CellTree(
            cell=cells.of_row[geometry.nearest_landmark],
            edges=edges,
            coupling=coupling,
            own_coupling=1.0,
        )
