"""What the ensemble asks of a kind of chain. A point is a row of integers from 0 up."""

from typing import NamedTuple, Protocol

import numpy as np

from truedraw._core import kernels
from truedraw._limits import Limits
from truedraw.engine.chain.penalties import Penalties
from truedraw.model import Floats, Ints
from truedraw.program.inequalities import Matrix
from truedraw.program.program import Substitution


class Change(NamedTuple):
    """A variable has always had this value, and might go past it in this direction."""

    variable: int
    value: int
    direction: int


class Attempt(NamedTuple):
    """A feasible point, if one was found; and if by annealing, what a violation then cost."""

    point: Ints | None
    work: float
    slope: float | None = None


class Moves(Protocol):
    @property
    def upper(self) -> Floats: ...

    @property
    def c(self) -> Floats:
        """A feasible point's log weight is c·point, but for a constant."""

    @property
    def free(self) -> Ints:
        """The variables that move. The others are computed."""

    @property
    def switches(self) -> Ints:
        """The variables that could mark a separate mode, the likeliest first."""

    @property
    def long_sums(self) -> Matrix:
        """Sums that can drift while no single variable shows it."""

    @property
    def sweep_work(self) -> float:
        """About the work of a step for each variable."""

    def draw_base(self, rng: np.random.Generator) -> Ints:
        """A random point, feasible or not, from which a feasible one should be near."""

    def draw_uniform(self, rng: np.random.Generator) -> Ints:
        """One that owes nothing to the weights."""

    def chain(
        self, penalties: Penalties, point: Ints, rng: np.random.Generator
    ) -> kernels.MarkovChain: ...

    def attempt(self, work: float, rng: np.random.Generator, limits: Limits) -> Attempt:
        """Look for any feasible point. InfeasibleError if that shows that there is none."""

    def mend(
        self,
        point: Ints,
        change: Change | None,
        work: float,
        rng: np.random.Generator,
        limits: Limits,
    ) -> Attempt:
        """The same, near this point and with the change made."""


class PointMap(Protocol):
    """Between the chains' feasible points and the target's. Both take a point in each column."""

    @property
    def inverse(self) -> Substitution:
        """`from_originals`, where that is linear. The other variables' rows are empty."""

    def originals(self, points: Floats) -> Floats: ...

    def from_originals(self, points: Floats) -> Floats: ...

    def sources(self, variables: Ints) -> Ints:
        """For each of these, a variable of the target that moves with it."""
