"""Simulated annealing: to a feasible point by raising penalties, or to a heavy one by cooling."""

import numpy as np

from truedraw._core import kernels
from truedraw._limits import Limits
from truedraw.engine import costs
from truedraw.engine.chain.penalties import Penalties
from truedraw.engine.chain.protocol import Attempt, Moves
from truedraw.model import Floats, Ints

# The cost of a violation, in nats. A million variables need about ln 10⁶ = 14 to stay feasible.
SLOPES = np.geomspace(0.5, 20, 32)
COLD_SLOPES = SLOPES[len(SLOPES) // 2 :]  # at which a chain stays near where it is
UNIT_PENALTIES = Penalties.linear(1, 1)
# The blends of `heavy_point`; at 1, a chain has the target's weights.
_STEEP_BLENDS = np.geomspace(2, 16, 24)
_FIRST_STEPS = 1000  # of a call, before the work of a step is known


def cool(chain: kernels.MarkovChain, slopes: Floats, work: float, limits: Limits) -> Attempt:
    """Anneal through the `slopes` until no row is broken, or `work` is spent.

    The chain must have UNIT_PENALTIES, so that each slope is the cost of a unit of violation.
    """
    initial_work = chain.work
    for stage, slope in enumerate(slopes, 1):
        stage_end = initial_work + work * stage / len(slopes)
        while (left := stage_end - chain.work) > 0:
            limits.check_time()
            steps = _FIRST_STEPS
            if chain.steps:
                steps = 1 + int(min(left, costs.SLICE) * chain.steps / (chain.work - initial_work))
            chain.anneal(np.array([slope]), steps, until_feasible=True)
            if not chain.total_violation:
                return Attempt(chain.point(), chain.work, slope)
    return Attempt(None, chain.work)


def heavy_point(moves: Moves, rng: np.random.Generator, limits: Limits) -> Ints:
    """Where a chain goes when the weights are made far steeper. It need not be feasible."""
    chain = moves.chain(UNIT_PENALTIES, moves.draw_uniform(rng), rng)
    for blend in _STEEP_BLENDS:
        limits.check_time()
        chain.anneal(np.array([blend]), len(moves.free))
    return chain.point()
