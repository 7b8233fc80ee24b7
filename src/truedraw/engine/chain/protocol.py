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
    """A feasible point or None, and the work spent.

    If annealing found the point, `slope` is what a unit of violation cost at that moment.
    """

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
        """A random point that does not depend on the weights."""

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
        """As `attempt`, but near this point, and with the change made if there is one."""


class PointMap(Protocol):
    """Maps the chains' feasible points to the target's (*originals*) and back, a column each."""

    @property
    def inverse(self) -> Substitution:
        """`from_originals` as a linear map, with empty rows where it is not linear."""

    def originals(self, points: Floats) -> Floats: ...

    def from_originals(self, points: Floats) -> Floats: ...

    def sources(self, variables: Ints) -> Ints:
        """For each of these, a variable of the target that moves with it."""
