"""The interface between the ensemble of chains and each kind of chain.

`Landscape` (chains on rows) and `ChoiceMoves` (chains on a network's choices) implement `Moves`.
Each kind has its own coordinates, in which a point is a vector of integers from 0 to `upper`. A
`PointMap` converts between those and the target's variables.
"""

from typing import NamedTuple, Protocol

import numpy as np

from truedraw._core import kernels
from truedraw._limits import Limits
from truedraw.engine.chain.penalties import Penalties
from truedraw.model import Floats, Ints
from truedraw.program.inequalities import Matrix
from truedraw.program.program import Substitution


class Change(NamedTuple):
    """A variable that has had one `value` in every record, and a `direction`, ±1, to move it in."""

    variable: int
    value: int
    direction: int


class SearchOutcome(NamedTuple):
    """The result of one search for a feasible point. `point` is None if it found none.

    If annealing found the point, `penalty_weight` is what a unit of violation cost at that moment.
    """

    point: Ints | None
    work_spent: float
    penalty_weight: float | None = None


class Moves(Protocol):
    """One kind of chain: its variables, its kernel, and its searches for feasible points."""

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
        """Linear forms, a row each, that can drift while no single variable shows it."""

    @property
    def sweep_work(self) -> float:
        """About the work of a step for each variable."""

    def draw_base(self, rng: np.random.Generator) -> Ints:
        """A random point, feasible or not, from which a feasible one should be near."""

    def draw_uniform(self, rng: np.random.Generator) -> Ints:
        """A random point that does not depend on the weights."""

    def chain(
        self, penalties: Penalties, point: Ints, rng: np.random.Generator
    ) -> kernels.MarkovChain:
        """A kernel chain that starts at `point`, and pays `penalties` for broken constraints."""

    def find_feasible(self, work: float, rng: np.random.Generator, limits: Limits) -> SearchOutcome:
        """Spend about `work` on finding a feasible point. InfeasibleError if none can exist."""

    def mend(
        self,
        point: Ints,
        change: Change | None,
        work: float,
        rng: np.random.Generator,
        limits: Limits,
    ) -> SearchOutcome:
        """As `find_feasible`, but near this point, and with the change made if there is one."""


class PointMap(Protocol):
    """Maps the chains' feasible points to the target's (*originals*) and back, a column each."""

    @property
    def inverse(self) -> Substitution:
        """`from_originals` as a linear map, with empty rows where it is not linear."""

    def originals(self, points: Floats) -> Floats: ...

    def from_originals(self, points: Floats) -> Floats: ...

    def sources(self, variables: Ints) -> Ints:
        """For each of these, a variable of the target that moves with it."""
