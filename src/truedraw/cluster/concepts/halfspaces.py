"""Halfspaces with integer weights, on the data's leading principal components.

Let R be the resolution, d the number of dimensions, w the weights and b the bias. Each row is
rounded to an integer point z, with 8R steps to the unit, and is inside when w·z + 8R·b ≥ 0. The
prior has w uniform on the faces of the cube [−R, R]ᵈ, and b uniform on a range that lets every
plane clear the data. Rounding the bias, the weights and the rows moves a row by at most 1,
√(d − 1) and d/8 times 1/(2R), so a margin of their sum is always enough.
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

_MAX_OPTIONS = {"dimensions": 6, "resolution": 1024}
_GRID_STEPS = 8  # of the rows' grid to one step of the bias, so rounding rows costs little margin
_HARD_MARGIN = 1e4  # the cost of a row on the wrong side of a plane, against a wider margin
_MIN_RELATIVE_SPREAD = 1e-9  # a component this much smaller than the first is rounding error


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
        for name, limit in _MAX_OPTIONS.items():
            if as_count(getattr(self, name), name, 1) > limit:
                raise ModelError(
                    f"Halfspaces takes {name} of at most {limit}, not {getattr(self, name)}: "
                    "choose less, or use Neighbors()"
                )

    def over(self, X: Floats, init: Ints | None) -> Family:
        resolution = int(self.resolution)
        grid = np.rint(_GRID_STEPS * resolution * _whitened(X, self.dimensions))
        return _Halfspaces(grid.astype(np.int64), resolution)


def _whitened(X: Floats, dimensions: int) -> Floats:
    """The leading principal components, with equal spreads, and the furthest row at distance 1."""
    X = X - X[0]  # a constant column becomes exactly 0, which subtracting its mean may miss
    if not X.any():
        return np.zeros((len(X), 1))
    X -= X.mean(axis=0)
    scores, spread, _ = np.linalg.svd(X, full_matrices=False)
    rank = int(np.count_nonzero(spread > _MIN_RELATIVE_SPREAD * spread[0]))
    scores = scores[:, : min(dimensions, rank)]
    return np.asarray(scores / np.linalg.norm(scores, axis=1).max())


@dataclass(frozen=True, eq=False)
class _Halfspaces:
    """The `Family` of halfspaces over one table, whose rows are rounded to the integers `grid`.

    A halfspace and its complement are convex, so rows are all in it, or all out of it, just when
    the corners of their hull are. Only corners enter the model.
    """

    grid: Ints
    resolution: int
    _hulls: dict[bytes, tuple[Ints, Ints]] = field(default_factory=dict)

    def closure(self, rows: Ints) -> Ints:
        return self._hull(rows)[1]

    def directions(self, rows: Ints, labels: Ints, weights: Floats) -> Floats:
        """The normal of the plane that best parts each label from the others, and the axes."""
        from sklearn.svm import LinearSVC

        points = self.grid[rows] / (_GRID_STEPS * self.resolution)
        if np.ptp(labels) == 0:
            return points
        planes = LinearSVC(C=_HARD_MARGIN, dual=False).fit(points, labels, weights)
        return np.column_stack([points @ planes.coef_.T, points])

    def encode(
        self, together: Sequence[Ints], apart: Sequence[Ints], marked: Ints, coarse: bool
    ) -> Encoding:
        m = len(self.grid)
        unit = _GRID_STEPS * self.resolution
        inputs = np.column_stack([self.grid, np.full(m, unit)])
        program = ProgramBuilder()
        plane, max_abs_plane = self._add_plane(program)
        group = components(m, [self.closure(rows) for rows in together])

        @cache
        def holds(label: int) -> int:
            """A variable that is 1 with all of the group inside, and 0 with all of it outside."""
            rows = np.flatnonzero(group == label)
            x = int(program.variables("holds", 1)[0])
            for z in inputs[self._hull(rows)[0] if len(rows) > 1 else rows]:
                big_m = int(max_abs_plane @ np.abs(z)) + 1
                # One ranged row: z·plane ≥ 0 when x = 1, and z·plane ≤ −1 when x = 0.
                program.rows([*plane, x], [*z, -big_m], lower=-big_m, upper=-1)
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
            return np.asarray(values[:, plane].astype(float) @ inputs.T.astype(float) >= 0)

        return Encoding(program.model(), indicator, members)

    def _add_plane(self, program: ProgramBuilder) -> tuple[Ints, Ints]:
        """New variables for the weights and then the bias, and the largest magnitude of each.

        Multiples of (w, b) are one halfspace, so the weights are kept to the faces of their cube.
        That leaves the sampler one dimension fewer to search.
        """
        d = self.grid.shape[1]
        R = self.resolution
        # At this bias, every plane clears all the rows.
        max_bias = int(np.abs(self.grid).sum(axis=1).max()) // _GRID_STEPS + 1
        w = program.variables("weight", d, lower=-R, upper=R)
        bias = program.variables("bias", 1, lower=-max_bias, upper=max_bias)
        # Exactly one face is chosen, and it pins one weight to R or to −R.
        face = program.variables("face", 2 * d)
        program.rows(face, 1, lower=1, upper=1)
        program.rows(np.column_stack([w, face[:d]]), [1, -2 * R], lower=-R)
        program.rows(np.column_stack([w, face[d:]]), [1, 2 * R], upper=R)
        return np.r_[w, bias], np.array([*[R] * d, max_bias])

    def _hull(self, rows: Ints) -> tuple[Ints, Ints]:
        """The rows at the hull's corners, and all the rows in it."""
        if (key := rows.tobytes()) not in self._hulls:
            hull = convex_hull(self.grid[rows])
            self._hulls[key] = rows[hull.corners], np.flatnonzero(hull.holds(self.grid))
        return self._hulls[key]
