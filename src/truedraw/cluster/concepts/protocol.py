"""What the posterior and the driver need from a concept class.

A *concept* is a set of rows that one cluster may be, and is *valid* if it fits the answers.

The prior goes in the model's `log_weight`. Only the `marked` rows need an indicator, so a model
need not grow with the table. docs/clustering-reference.md has an example.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from truedraw.model.core import Bools, Floats, Ints, Model


@dataclass(frozen=True, eq=False)
class Encoding:
    """Prior × validity over single clusters, as an integer program.

    `indicator[i]` is the model's 0/1 variable that says whether row i is in the cluster, or −1
    if the model has none. `members` turns samples, shape (n, variables), into booleans of shape
    (n, rows). If rows are tied into groups, it may give shape (n, groups), with row i's column
    in `group[i]`.
    """

    model: Model
    indicator: Ints
    members: Callable[[Ints], Bools]
    group: Ints | None = None


class Family(Protocol):
    """A concept class laid over one table."""

    def closure(self, rows: Ints) -> Ints:
        """Q̂: the rows that every concept containing these rows contains."""

    def encode(
        self, together: Sequence[Ints], apart: Sequence[Ints], marked: Ints, coarse: bool
    ) -> Encoding:
        """The concepts that hold all or none of each `together` set, and not all of an `apart` one.

        Each row in `marked` needs an indicator. With `coarse`, the draws only choose a question,
        so a smaller model will do, if it still has a valid concept around every row.
        """


@runtime_checkable
class Concepts(Protocol):
    """A concept class. Built-in ones are frozen dataclasses whose fields the journal records."""

    def over(self, X: Floats, init: Ints | None) -> Family:
        """Do the work that depends on the table alone. `init` is a hint that may be ignored."""


@runtime_checkable
class Shaped(Protocol):
    """A `Family` whose clusters can be told apart by straight cuts. The best guess is recut so."""

    def directions(self, rows: Ints, labels: Ints, weights: Floats) -> Floats:
        """The rows' positions, a column for each direction across which a cut is worth trying."""
