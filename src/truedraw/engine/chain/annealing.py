"""Simulated annealing: to a feasible point by raising penalties, or to a heavy one by cooling.

A *penalty weight* is the log weight that a point loses for each unit by which it violates the rows.
The kernel anneals by a *blend*: an inverse temperature, which is 1 for the chain's own distribution
and scales penalties and weights. A *heavy* point is one of large weight under the target.
"""

import numpy as np

from truedraw._core import kernels
from truedraw._limits import Limits
from truedraw.engine import costs
from truedraw.engine.chain.penalties import Penalties
from truedraw.engine.chain.protocol import Moves, SearchOutcome
from truedraw.model import Floats, Ints

# The schedule, in nats. A million variables need about ln 10⁶ = 14 to stay feasible.
PENALTY_WEIGHTS = np.geomspace(0.5, 20, 32)
# The upper half of the schedule, at which a chain stays near where it is.
HIGH_PENALTY_WEIGHTS = PENALTY_WEIGHTS[len(PENALTY_WEIGHTS) // 2 :]
UNIT_PENALTIES = Penalties.linear(slope=1, height=1)
# The blends of `heavy_point`; at 1, a chain has the target's weights.
_STEEP_BLENDS = np.geomspace(2, 16, 24)
_FIRST_STEPS = 1000  # of a call of the kernel, before the work of a step is known


def anneal_to_feasible(
    chain: kernels.MarkovChain, penalty_weights: Floats, work: float, limits: Limits
) -> SearchOutcome:
    """Anneal through the `penalty_weights` until no row is broken, or `work` is spent.

    The chain must have UNIT_PENALTIES, so that its blend equals the penalty weight.
    """
    initial_work = chain.work
    for stage, penalty_weight in enumerate(penalty_weights, 1):
        stage_end = initial_work + work * stage / len(penalty_weights)
        while (left := stage_end - chain.work) > 0:
            limits.check_time()
            steps = _FIRST_STEPS
            if chain.steps:
                work_done = chain.work - initial_work
                steps = 1 + int(min(left, costs.SLICE) * chain.steps / work_done)
            chain.anneal(np.array([penalty_weight]), steps, until_feasible=True)
            if not chain.total_violation:
                return SearchOutcome(chain.point(), chain.work, penalty_weight)
    return SearchOutcome(point=None, work_spent=chain.work)


def heavy_point(moves: Moves, rng: np.random.Generator, limits: Limits) -> Ints:
    """Where a chain goes when the weights are made far steeper. It need not be feasible."""
    chain = moves.chain(UNIT_PENALTIES, moves.draw_uniform(rng), rng)
    for blend in _STEEP_BLENDS:
        limits.check_time()
        chain.anneal(np.array([blend]), steps=len(moves.free))
    return chain.point()
