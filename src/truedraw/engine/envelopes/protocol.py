"""What the engine asks of an envelope: a measure q ≥ exp(c·x) on the feasible points.

Here c has the target's log weight for each variable, and `rates` are the same for q. A target with
hidden variables has an *extension*, which multiplies each point's weight by a factor that q must
bound too.
"""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from truedraw.model import Floats


@dataclass(frozen=True, eq=False)
class Accepted:
    """The points, a column each, that were kept of `proposed` draws from q, in order.

    Under an extension, q has a factor for the hidden variables, which the test for keeping a point
    left out. `hidden_log_bound` is its log at each point.
    """

    points: Floats
    hidden_log_bound: Floats | float
    proposed: int
    work: float


class Region(Protocol):
    """Some of an envelope's mass, for the Gumbel search. On it, ln q(x) = rates·x + offset."""

    @property
    def log_mass(self) -> float: ...

    @property
    def rates(self) -> Floats: ...

    @property
    def offset(self) -> float: ...

    def draw(self, rng: np.random.Generator) -> Floats | None:
        """A point from q, feasible or not; None for a *miss*: mass that belongs to no point."""

    def bounds(self) -> tuple[Floats, Floats]:
        """A box around its feasible points."""

    def split(self, fractional: Floats | None) -> "list[Region]":
        """Disjoint regions that cover its points; an empty list if it is a single point.

        `fractional` is an LP's optimum, which may guide the split.
        """


@runtime_checkable
class Skipping(Protocol):
    """A region whose kernel passes over misses. It splits only into itself."""

    def draw_past_misses(self, rng: np.random.Generator) -> tuple[Floats | None, int]:
        """A draw, and the number of misses that came before it."""


class Searchable(Protocol):
    """What the Gumbel search needs of an envelope."""

    @property
    def exact(self) -> bool:
        """Whether q is the target itself, so that nothing is rejected."""

    @property
    def region_log_masses(self) -> Floats:
        """ln of the mass of each of the regions that make it up."""

    def region(self, index: int) -> Region: ...


class Envelope(Searchable, Protocol):
    """Adds what planning and rejection sampling need to what the Gumbel search does."""

    @property
    def log_mass(self) -> float:
        """ln Σ q(x), which is at least ln Z."""

    @property
    def nbytes(self) -> int: ...

    @property
    def skips_misses(self) -> bool:
        """Whether its regions are `Skipping`."""

    def accept(self, max_proposals: int, wanted: int, rng: np.random.Generator) -> Accepted:
        """Draw from q, and keep each feasible x with chance exp(c·x)/q(x).

        It stops once `wanted` points are kept, or `max_proposals` are drawn.
        """


def kernel_seed(rng: np.random.Generator) -> list[int]:
    """The whole state of a kernel's generator."""
    seed: list[int] = rng.integers(2**64, size=4, dtype=np.uint64).tolist()
    return seed


@dataclass
class Tally:
    """Counts of a run's proposals, samples, Gumbel search nodes and LPs."""

    proposed: int = 0
    accepted: int = 0
    nodes: int = 0
    lp_solves: int = 0

    def add(self, other: "Tally") -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)
