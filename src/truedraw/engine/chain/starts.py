"""Feasible points to start from, each found by annealing from its own random point."""

from dataclasses import dataclass

import numpy as np

from truedraw._limits import Limits
from truedraw.engine.chain.landscape import Landscape
from truedraw.engine.chain.penalties import Penalties
from truedraw.engine.chain.solver import any_point, solver_work
from truedraw.engine.chain.space import AnyWalker, Space
from truedraw.engine.chain.walker import NO_VARIABLE, SLICE_WORK, start_chain
from truedraw.model import Floats, Ints

# The cost of a breach, in nats. A million variables need about ln 10⁶ = 14 to keep them all whole.
_SLOPES = np.geomspace(0.5, 20, 32)
_STEEPER = np.geomspace(2, 16, 24)
_FIRST_STEPS = 1000  # of a call, before the work of a step is known
_LEAST_WORK = 1e5
_FIRST_SWEEPS = 10
_FIRST_NODES = 50


@dataclass(frozen=True, eq=False)
class Attempt:
    """`slope` is the cost of a breach at which the point was found."""

    point: Ints | None
    slope: float
    work: float


def anneal(landscape: Landscape, work: float, rng: np.random.Generator, limits: Limits) -> Attempt:
    """Cool until no row is broken, within `work`."""
    return _cool(landscape, landscape.draw_base(rng), _SLOPES, work, rng, limits)


def quench(
    landscape: Landscape,
    point: Ints,
    work: float,
    rng: np.random.Generator,
    limits: Limits,
    held: int = NO_VARIABLE,
) -> Attempt:
    """Mend the rows that a point breaks, so coldly that it stays near where it is.

    The variable `held` keeps its value.
    """
    return _cool(landscape, point, _SLOPES[len(_SLOPES) // 2 :], work, rng, limits, held)


def heavy_point(landscape: Landscape, rng: np.random.Generator, limits: Limits) -> Ints:
    """Where a chain goes when the weights are made far steeper. It need not be feasible."""
    point = rng.integers(landscape.program.upper.astype(np.int64), endpoint=True)
    chain = start_chain(landscape, Penalties.linear(1, 1), point, rng)
    for blend in _STEEPER:
        limits.check_time()
        chain.anneal(np.array([blend]), len(landscape.free))
    return chain.point()


def _cool(
    landscape: Landscape,
    point: Ints,
    slopes: Floats,
    work: float,
    rng: np.random.Generator,
    limits: Limits,
    held: int = NO_VARIABLE,
) -> Attempt:
    chain = start_chain(landscape.unweighted(), Penalties.linear(1, 1), point, rng, held)
    set_up = chain.work
    for stage, slope in enumerate(slopes, 1):
        stage_end = set_up + work * stage / len(slopes)
        while (left := stage_end - chain.work) > 0:
            limits.check_time()
            steps = _FIRST_STEPS
            if chain.steps:
                steps = 1 + int(min(left, SLICE_WORK) * chain.steps / (chain.work - set_up))
            chain.anneal(np.array([slope]), steps, until_feasible=True)
            if not chain.breach:
                return Attempt(chain.point(), slope, chain.work)
    return Attempt(None, slopes[-1], chain.work)


class Starts:
    """Anneals for twice as long after each failure, and asks HiGHS once that costs less."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self.work = _LEAST_WORK + _FIRST_SWEEPS * space.landscape.sweep_work  # of one attempt
        self._nodes = _FIRST_NODES
        self._slopes: list[float] = []

    @property
    def slope(self) -> float:
        """A cost of a breach at which chains are often feasible."""
        return float(np.median(self._slopes or _SLOPES))

    def attempt(self, rng: np.random.Generator, limits: Limits) -> AnyWalker | None:
        space = self._space
        attempt = anneal(space.landscape, self.work, rng, limits)
        space.spent += attempt.work
        if attempt.point is not None:
            self._slopes.append(attempt.slope)
            if walker := space.walker(attempt.point, limits):
                return walker
        if self.work >= solver_work(space, self._nodes):
            if (point := any_point(space, self._nodes, rng, limits)) is not None:
                return space.walker(point, limits)
            self._nodes *= 2
        self.work *= 2
        return None
