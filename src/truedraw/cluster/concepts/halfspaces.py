"""A linear last layer: halfspaces with integer weights, on the data's leading components.

Each row is rounded to an integer point z, with 8R steps to the unit, and is inside when w·z + 8R·b
≥ 0. The prior has w uniform on the faces of the cube [−R, R]ᵈ, and b uniform on a range that lets
every plane clear the data. Rounding the bias, the weights and the rows moves a row by at most 1,
√(d − 1) and d/8 times 1/2R, so a margin of their sum is always enough.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from truedraw._errors import ModelError
from truedraw.cluster.concepts.halfspaces_hull import convex_hull
from truedraw.cluster.concepts.program import ProgramBuilder, minimal
from truedraw.cluster.concepts.protocol import Encoding, Family
from truedraw.cluster.partition import components
from truedraw.cluster.table import as_count
from truedraw.model.core import Bools, Floats, Ints

_MOST = {"dimensions": 6, "resolution": 1024}
_FINER = 8  # steps of the rows' grid to one of the bias: rounding rows then costs little margin
_HARD_MARGIN = 1e4  # the cost of a row on the wrong side of a plane, against a wider margin
_FLAT = 1e-9  # a component this much smaller than the first is rounding error


@dataclass(frozen=True)
class Halfspaces:
    """Each cluster is the rows z on one side of a plane: w·z + b ≥ 0.

    z is a row on X's leading `dimensions` principal components, whitened and scaled into the unit
    ball. w and b are integers, and the largest weight is ±`resolution`. Every cluster must be
    separable from the rest; in up to three dimensions a margin of 1.4/`resolution` is enough.
    """

    dimensions: int = 3
    resolution: int = 32

    def __post_init__(self) -> None:
        for name, most in _MOST.items():
            if as_count(getattr(self, name), name, 1) > most:
                raise ModelError(
                    f"Halfspaces takes {name} of at most {most}, not {getattr(self, name)}: "
                    "choose less, or use Neighbors()"
                )

    def over(self, X: Floats, init: Ints | None) -> Family:
        resolution = int(self.resolution)
        grid = np.rint(_FINER * resolution * _whitened(X, self.dimensions))
        return _Halfspaces(grid.astype(np.int64), resolution)


def _whitened(X: Floats, dimensions: int) -> Floats:
    """The leading principal components, with equal spreads, and the furthest row at distance 1."""
    X = X - X[0]  # a constant column becomes exactly 0, which subtracting its mean may miss
    if not X.any():
        return np.zeros((len(X), 1))
    X -= X.mean(axis=0)
    scores, spread, _ = np.linalg.svd(X, full_matrices=False)
    scores = scores[:, : min(dimensions, int(np.count_nonzero(spread > _FLAT * spread[0])))]
    return np.asarray(scores / np.linalg.norm(scores, axis=1).max())


@dataclass(frozen=True, eq=False)
class _Halfspaces:
    """A halfspace and its complement are convex, so rows are all in it, or all out of it, just when
    the corners of their hull are. Only corners enter the model."""

    grid: Ints
    resolution: int
    _hulls: dict[bytes, tuple[Ints, Ints]] = field(default_factory=dict)

    def closure(self, rows: Ints) -> Ints:
        return self._hull(rows)[1]

    def directions(self, rows: Ints, labels: Ints, weights: Floats) -> Floats:
        """The normal of the plane that best parts each label from the others, and the axes."""
        from sklearn.svm import LinearSVC

        points = self.grid[rows] / (_FINER * self.resolution)
        if np.ptp(labels) == 0:
            return points
        planes = LinearSVC(C=_HARD_MARGIN, dual=False).fit(points, labels, weights)
        return np.column_stack([points @ planes.coef_.T, points])

    def encode(
        self, together: Sequence[Ints], apart: Sequence[Ints], marked: Ints, coarse: bool
    ) -> Encoding:
        m = len(self.grid)
        unit = _FINER * self.resolution
        inputs = np.column_stack([self.grid, np.full(m, unit)])
        program = ProgramBuilder()
        layer, most = self._layer(program)
        group = components(m, [self.closure(rows) for rows in together])

        @cache
        def holds(label: int) -> int:
            """A variable that is 1 with all of the group inside, and 0 with all of it outside."""
            rows = np.flatnonzero(group == label)
            x = int(program.variables("holds", 1)[0])
            for z in inputs[self._hull(rows)[0] if len(rows) > 1 else rows]:
                big = int(most @ np.abs(z)) + 1
                program.rows([*layer, x], [*z, -big], -big, -1)
            return x

        for label in np.flatnonzero(np.bincount(group) > 1).tolist():
            holds(label)
        # A valid concept that holds a set holds each group that its hull reaches into.
        grown = (np.flatnonzero(np.isin(group, group[self.closure(rows)])) for rows in apart)
        for rows in minimal(grown):
            corners = np.unique(group[self._hull(rows)[0]])
            program.not_all(np.array([holds(label) for label in corners.tolist()]))
        indicator = np.full(m, -1)
        indicator[marked] = [holds(label) for label in group[marked].tolist()]

        def members(values: Ints) -> Bools:
            return np.asarray(values[:, layer].astype(float) @ inputs.T.astype(float) >= 0)

        return Encoding(program.model(), indicator, members)

    def _layer(self, program: ProgramBuilder) -> tuple[Ints, Ints]:
        """The weights and then the bias, and the largest size of each.

        Multiples of a layer are one halfspace, so the weights are kept to the faces of their cube.
        That leaves the sampler one dimension fewer to search.
        """
        d = self.grid.shape[1]
        R = self.resolution
        beyond = int(np.abs(self.grid).sum(axis=1).max()) // _FINER + 1  # the plane clears all rows
        w = program.variables("weight", d, -R, R)
        bias = program.variables("bias", 1, -beyond, beyond)
        face = program.variables("face", 2 * d)
        program.rows(face, 1, 1, 1)
        program.rows(np.column_stack([w, face[:d]]), [1, -2 * R], lower=-R)
        program.rows(np.column_stack([w, face[d:]]), [1, 2 * R], upper=R)
        return np.r_[w, bias], np.array([*[R] * d, beyond])

    def _hull(self, rows: Ints) -> tuple[Ints, Ints]:
        """The rows at the hull's corners, and all the rows in it."""
        if (key := rows.tobytes()) not in self._hulls:
            hull = convex_hull(self.grid[rows])
            self._hulls[key] = rows[hull.corners], np.flatnonzero(hull.holds(self.grid))
        return self._hulls[key]
