"""Which clusters fit the answers, with a tolerance η, as the linear rows of an integer program.

μ(Q) is the share of the rows Q that a cluster holds. It holds Q "mostly" when μ(Q) ≥ 1 − η, and
"hardly" when μ(Q) ≤ η. A valid cluster holds every set of a merge, or of a name, mostly, or every
one hardly. It does not mostly hold any set that was split, nor the sets of two different names. A
single row is a set like any other, so answers about rows come out exact. At η = 0 all answers do.

Let xᵢ be 1 if the cluster holds row i, and s = ⌊η·|Q|⌋ the *strays* allowed: rows of another
kind that an answer may overlook. A merge has one 0/1 switch z, and 0 ≤ Σ xᵢ − (|Q| − s)·z ≤ s for
each set. A split has Σ xᵢ ≤ |Q| − s − 1. Each name has a switch, and at most one of those is on.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from truedraw.cluster.answers import (
    Accept,
    Answer,
    Different,
    Label,
    Merge,
    Move,
    Name,
    Same,
    Split,
    name_key,
)
from truedraw.cluster.concepts.program import ProgramBuilder
from truedraw.cluster.concepts.protocol import Encoding, Family
from truedraw.model.core import Bools, Ints


def max_strays(rows: Ints, tolerance: float) -> int:
    """How many of these rows an answer may overlook: ⌊η·|Q|⌋.

    η is read as a simple fraction, so that its rounding as a float cannot lower the result.
    """
    return math.floor(Fraction(tolerance).limit_denominator(10**6) * len(rows))


def encode_over(
    family: Family, cell: Ints, answers: Sequence[Answer], tolerance: float
) -> Encoding:
    """The posterior over clusters that are unions of cells, as an integer program.

    Row i of the table lies in `cell[i]`, and `family` was built on one point for each cell.
    """
    count = int(cell.max()) + 1
    # The full model with no answers, and an indicator variable for every cell.
    marked, coarse = np.arange(count), False
    prior = family.encode([], [], marked, coarse)
    constraints = _AnswerConstraints(
        ProgramBuilder.extending(prior.model), prior.indicator[cell], tolerance
    )
    named: dict[str, list[Ints]] = defaultdict(list)
    for answer in answers:
        if isinstance(answer, Merge | Move | Same):
            constraints.together(answer.rows)
        elif isinstance(answer, Split):
            constraints.mixed(answer.rows[0])
        elif isinstance(answer, Different):
            constraints.distinct([[row] for row in answer.rows])
        elif isinstance(answer, Accept):
            constraints.distinct([[cluster] for cluster in answer.rows])
        elif isinstance(answer, Name | Label):
            named[name_key(answer.name)] += answer.rows
    constraints.distinct(list(named.values()))
    width = len(prior.model.names)

    def members(values: Ints) -> Bools:
        return prior.members(values[:, :width])

    group = cell if prior.group is None else prior.group[cell]
    return Encoding(constraints.program.model(), prior.indicator[cell], members, group)


class _AnswerConstraints:
    """Adds answers to a program, in which `indicator[i]` says whether the cluster holds row i."""

    def __init__(self, program: ProgramBuilder, indicator: Ints, tolerance: float) -> None:
        self.program = program
        self._indicator = indicator
        self._tolerance = tolerance

    def together(self, sets: Sequence[Ints]) -> int:
        """Returns the switch z: the cluster holds each set mostly if it is 1, and else hardly."""
        switch = int(self.program.variables("holds", 1)[0])
        for rows in sets:
            columns, counts = np.unique(self._indicator[rows], return_counts=True)
            # 0 ≤ Σx ≤ s when z = 0, and |Q| − s ≤ Σx ≤ |Q| when z = 1, are one ranged row.
            overlooked = max_strays(rows, self._tolerance)
            self.program.rows(
                [*columns, switch], [*counts, overlooked - len(rows)], lower=0, upper=overlooked
            )
        return switch

    def mixed(self, rows: Ints) -> None:
        """The cluster does not mostly hold these rows."""
        columns, counts = np.unique(self._indicator[rows], return_counts=True)
        self.program.rows(columns, counts, upper=len(rows) - max_strays(rows, self._tolerance) - 1)

    def distinct(self, clusters: Sequence[Sequence[Ints]]) -> None:
        """The sets of each entry lie together, and apart from those of the others."""
        switches = [self.together(sets) for sets in clusters]
        if len(switches) > 1:
            self.program.rows(switches, 1, upper=1)
