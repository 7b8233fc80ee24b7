"""The numbers that an audit measured, from which its findings and its page are worded.

The real and generated items are clustered together, at the *levels* "coarse" and "fine". A set's
*support* is the number of distinct things that it seems to be drawn from. Items within
`duplicate_distance` count as one thing.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from truedraw.audit.birthday import Support
from truedraw.audit.copies import Copies
from truedraw.audit.sets import Dataset
from truedraw.model.core import Floats, Ints

if TYPE_CHECKING:
    from truedraw.audit.columns.checks import ColumnComparison

_MAX_TRAITS = 2


@dataclass(frozen=True, eq=False)
class Measurements:
    """`X` and `labels` hold the real items, then the generated ones.

    `guided` says that the coarse clusters came from the user, and `is_support_too_small` that the
    generator's support raises an alarm. `clusters` is the DataFrame of `modes.shares`, and
    `closest` that of `birthday.closest_pairs`. `compared` has the tests of columns, and is None but
    for tables.
    """

    real: Dataset
    generated: Dataset
    X: Floats
    guided: bool
    alpha: float
    labels: dict[str, Ints]
    clusters: Any
    copies: Copies
    duplicate_distance: float
    support: Support
    real_support: Support
    is_support_too_small: bool
    closest: Any
    compared: "ColumnComparison | None"

    def copied_rows(self) -> Any:
        """The pairs of `copies`, by their positions in the input."""
        pairs = self.copies.pairs
        return pairs.assign(
            generated=self.generated.rows[pairs.generated], real=self.real.rows[pairs.real]
        )

    def closest_rows(self) -> Any:
        """The `closest` pairs, by their positions in the input."""
        rows = self.generated.rows
        return self.closest.assign(
            first=rows[self.closest["first"]], second=rows[self.closest.second]
        )

    def members(self, level: str, cluster: int) -> tuple[Ints, Ints]:
        """A cluster's real and generated rows, from its centre outwards."""
        items = np.flatnonzero(self.labels[level] == cluster)
        points = self.X[items]
        n = len(self.real.X)
        items = items[np.linalg.norm(points - points.mean(axis=0), axis=1).argsort(kind="stable")]
        return self.real.rows[items[items < n]], self.generated.rows[items[items >= n] - n]

    def traits(self, level: str, cluster: int) -> list[str]:
        """What sets a cluster apart from the other items, if the features have names."""
        if not (self.real.specs and self.generated.specs):
            return []
        return self._traits(np.flatnonzero(self.labels[level] == cluster), _MAX_TRAITS)

    @functools.cached_property
    def _traits(self) -> Callable[[Ints, int], list[str]]:
        from truedraw.data.features.traits import Traits

        values = np.vstack([self.real.values, self.generated.values])
        return Traits(self.real.specs, values, form="{} ({}, elsewhere {})")
