"""The concept class of axis-parallel boxes, as an integer program on the ranks of their faces."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from truedraw._errors import ModelError
from truedraw.cluster.concepts.program import ProgramBuilder
from truedraw.cluster.concepts.protocol import Encoding, Family
from truedraw.cluster.concepts.subsets import box_closure
from truedraw.model.core import Bools, Floats, Ints

_MAX_COLUMNS = 64


@dataclass(frozen=True)
class Boxes:
    """Each cluster is the rows in a box, and the clusters' bounding boxes do not overlap.

    The prior draws the 2d faces independently. A face is open, past all the data, with
    probability about 1 − 1/d (½ if d = 1), and otherwise at one of its column's distinct values.
    """

    def over(self, X: Floats, init: Ints | None) -> Family:
        if X.shape[1] > _MAX_COLUMNS:
            raise ModelError(
                f"Boxes takes at most {_MAX_COLUMNS} columns, and suits about 4; X has "
                f"{X.shape[1]}: choose fewer, or use Neighbors()"
            )
        ranks = np.column_stack([np.unique(column, return_inverse=True)[1] for column in X.T])
        return _Boxes(np.asfortranarray(np.hstack([ranks, ranks.max(axis=0) - ranks])))


@dataclass(frozen=True, eq=False)
class _Boxes:
    """The `Family` of boxes over one table.

    `depth[i, f]` counts the distinct values between row i and the data's edge at face f.

    A box is 2d integers, and holds row i when face[f] ≤ depth[i, f] for every f. Faces f and
    f + d are opposite. The bounding box of some rows is the least of their depths.
    """

    depth: Ints

    def closure(self, rows: Ints) -> Ints:
        return box_closure(self.depth, rows)

    def directions(self, rows: Ints, labels: Ints, weights: Floats) -> Floats:
        return self.depth[rows, : self.depth.shape[1] // 2].astype(float)

    def encode(
        self, together: Sequence[Ints], apart: Sequence[Ints], marked: Ints, coarse: bool
    ) -> Encoding:
        m = len(self.depth)
        d = self.depth.shape[1] // 2
        max_depth = self.depth.max(axis=0)
        # A face at 0 or below is open. The range below 0 gives that its prior chance.
        min_face = -(max_depth + 1) * max(d - 1, 1)
        program = ProgramBuilder()
        face = program.variables("face", 2 * d, lower=min_face, upper=max_depth)
        reach_variables: dict[tuple[int, int], int] = {}

        def reaches(box: Ints) -> Ints:
            """Indicators of face[f] ≤ box[f], leaving out those that always hold."""
            wanted = [(f, t) for f, t in enumerate(box.tolist()) if t < max_depth[f]]
            for f, t in wanted:
                if (f, t) not in reach_variables:
                    reach_variables[f, t] = z = int(program.variables("reach", 1)[0])
                    # Big-M rows for z = 1 if and only if face[f] ≤ t.
                    program.rows([face[f], z], [1, max_depth[f] - t], upper=max_depth[f])
                    program.rows([face[f], z], [1, t + 1 - min_face[f]], lower=t + 1)
            return np.array([reach_variables[key] for key in wanted], dtype=np.int64)

        @cache
        def holds(*box: int) -> int:
            """The indicator that the concept contains this box."""
            return int(program.conjunctions("holds", reaches(np.array(box))[None])[0])

        merged = [self.depth[rows].min(axis=0) for rows in together]
        merged = _fuse_overlapping(merged, max_depth) if coarse else _outermost(merged)
        for box in merged:
            # A box that meets this one reaches its far side from every face, and must hold it.
            meets = reaches(_far_side_depth(box, max_depth))
            program.rows([*meets, holds(*box)], [1] * len(meets) + [-1], upper=len(meets) - 1)

        def grown(box: Ints) -> Ints:
            """The bounding box of this box and the merged ones that it meets.

            A valid concept holds one just when it holds the other, and more rows share the grown
            box.
            """
            met = [other for other in merged if (other <= _far_side_depth(box, max_depth)).all()]
            return np.asarray(np.min([box, *met], axis=0))

        for box in _innermost(grown(self.depth[rows].min(axis=0)) for rows in apart):
            program.not_all(reaches(box))
        indicator = np.full(m, -1)
        indicator[marked] = [holds(*grown(self.depth[row])) for row in marked]
        return Encoding(program.model(), indicator, self._members)

    def _members(self, values: Ints) -> Bools:
        """Which rows each sampled box holds. The faces are the model's first variables."""
        members = np.ones((len(values), len(self.depth)), dtype=bool)
        narrow = np.min_scalar_type(len(self.depth))  # comparing is bound by memory traffic
        for f, depth in enumerate(self.depth.T.astype(narrow)):
            closed = np.flatnonzero(values[:, f] > 0)
            members[closed] &= values[closed, f, None].astype(narrow) <= depth
        return members


def _far_side_depth(box: Ints, max_depth: Ints) -> Ints:
    """The depth of the box's far side from each face."""
    return max_depth - np.roll(box, len(box) // 2)


def _fuse_overlapping(boxes: list[Ints], max_depth: Ints) -> list[Ints]:
    """Replace boxes that meet by their bounding box: true clusters' boxes do not overlap."""
    fused: list[Ints] = []
    while boxes:
        box = boxes.pop()
        far = _far_side_depth(box, max_depth)
        met = next((at for at, other in enumerate(fused) if (other <= far).all()), None)
        if met is None:
            fused.append(box)
        else:
            boxes.append(np.minimum(box, fused.pop(met)))
    return fused


def _innermost(boxes: Iterable[Ints]) -> list[Ints]:
    """The boxes that contain no other."""
    kept: list[Ints] = []
    for box in sorted(boxes, key=lambda box: -box.sum()):
        if not any((box <= other).all() for other in kept):
            kept.append(box)
    return kept


def _outermost(boxes: Iterable[Ints]) -> list[Ints]:
    """The boxes that lie in no other. Negating depths reverses containment."""
    return [-box for box in _innermost(-box for box in boxes)]
