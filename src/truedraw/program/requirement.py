"""A condition on a program's points: a linear form must lie in a union of intervals."""

from collections.abc import Sequence
from typing import NamedTuple

Terms = Sequence[tuple[int, int]]  # variables, each with its coefficient


class Requirement(NamedTuple):
    """The sum of the terms lies in one of the runs: sorted, disjoint and closed intervals."""

    terms: Terms
    runs: Sequence[tuple[int, int]]
