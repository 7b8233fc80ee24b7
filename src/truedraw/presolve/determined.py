"""The variables that others determine, so that they can be computed instead of drawn.

A *gate* is pinned by inequalities: a product, a logical function, a threshold indicator, or the
switch of two big-M rows. Besides those, an equality determines its widest variable.
"""

from dataclasses import dataclass

import numpy as np

from truedraw._core import kernels
from truedraw.program.program import Program


@dataclass(frozen=True)
class RowDefinition:
    """The `rows` of `program.inequalities` that give a variable's value from its `parents`.

    Each parent has a lower `level`, or no definition.
    """

    rows: tuple[int, ...]
    parents: tuple[int, ...]
    is_gate: bool
    level: int


def definitions(
    program: Program, found: kernels.RowDefinitions | None = None
) -> dict[int, RowDefinition]:
    """The definition of each determined variable, with parents before their children.

    `found` is the kernel's result for this program, if the caller has it already.
    """
    if found is None:
        found = kernels.RowDefinitions(program.compiled())
    # The kernel numbers a row's upper side 2·row, and its lower side 2·row + 1.
    # `program.inequalities` has only the finite sides, with all the upper ones first.
    finite = np.isfinite([program.row_upper, program.row_lower])
    inequality_of_side = (finite.cumsum() - 1).reshape(finite.shape).T.ravel().tolist()
    ordered: dict[int, RowDefinition] = {}
    for definition in found.parents_first():
        parents = tuple(definition.parents)
        level = max((ordered[p].level + 1 for p in parents if p in ordered), default=0)
        rows = tuple(inequality_of_side[side] for side in definition.sides)
        ordered[definition.variable] = RowDefinition(rows, parents, definition.is_gate, level)
    return ordered
