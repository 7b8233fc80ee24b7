"""ln Z from chains, by annealed importance sampling in both directions.

A *blend* interpolates between a product measure (the *base*), at 0, and the chains' own
distribution, at 1, in which rows may break at a penalty. The *potential* is the derivative of the
log weight in the blend.

The log weights of annealing runs toward the target average below ln Z, and those of runs away from
it average above (Neal, 2001; Grosse, Ghahramani and Adams, 2015). Bennett's acceptance ratio (1976)
combines the two. What is left is the share of a chain's steps that are feasible.

Weights on variables outside `over` are a second such ratio, between chains with and without them.
Where the two directions hardly overlap, the standard error widens to span both.
"""

import math
from dataclasses import replace

import numpy as np

from truedraw._errors import LimitError
from truedraw._limits import Limits
from truedraw.engine.chain.draws import ChainDraws
from truedraw.engine.chain.ensemble import CHAINS, Chains
from truedraw.engine.chain.hidden import EXTENSION_TEST_WORK
from truedraw.engine.chain.landscape import Landscape
from truedraw.engine.chain.penalties import Penalties
from truedraw.engine.chain.space import RowSpace
from truedraw.engine.chain.walker import SLICE_WORK, WalkRequest
from truedraw.engine.envelopes.protocol import Tally
from truedraw.engine.estimates import Estimate
from truedraw.model import Floats, Ints
from truedraw.program.target import Target

_ROUNDS = 3  # of one run each way for each chain
_PILOT_SHARE = 0.1  # of the work, to see where annealing must be slow
_FEASIBILITY_SHARE = 0.15  # of the work, to measure the share of feasible steps
_PILOT_BLENDS = np.r_[0, np.geomspace(1e-4, 1, 48)]
_MAX_BLENDS = 2**14
_MIN_TRIALS, _MAX_TRIALS = 200, 20_000  # points that are asked for an extension
_MIN_EXTENDED = 5
_READINGS = 16  # of the potential, at each blend of the pilot
_MAX_GROWTH = 64  # of the number of blends, from one call of the kernel to the next


def visible(target: Target) -> Target:
    """The target without its hidden variables and their rows."""
    return replace(target, extension=None)


def log_mass(
    target: Target,
    chains: Chains,
    work: float,
    rng: np.random.Generator,
    limits: Limits,
    chains_with_hidden: Chains | None = None,
) -> Estimate:
    """ln Z, from tuned chains in the `RowSpace` of `visible(target)`.

    If the target has hidden variables, `chains` must be settled. If those variables have weights,
    `chains_with_hidden` must be settled chains on the target itself.
    """
    estimate = _annealed_log_mass(chains, work, rng, limits)
    if not (extension := target.extension):
        return estimate
    n = max(_MIN_TRIALS, int(work / (chains.record_work + EXTENSION_TEST_WORK)))

    def log_weights(source: Chains) -> Floats:
        """The hidden variables' log weight at fresh samples; -inf where one does not extend."""
        points = ChainDraws(source).draw(min(n, _MAX_TRIALS), rng, limits, Tally())
        return extension.heaviest(lower=points, upper=points, limits=limits)

    forward = log_weights(chains)
    extended = forward[np.isfinite(forward)]
    estimate += _log_extended_share(len(extended), len(forward))
    if chains_with_hidden:
        estimate += bennett(extended, log_weights(chains_with_hidden)[: len(extended)])
    return estimate


def _annealed_log_mass(
    chains: Chains, work: float, rng: np.random.Generator, limits: Limits
) -> Estimate:
    """ln Z: the product measure's mass, times the annealed ratio, times the feasible share."""
    space = chains.space
    assert isinstance(space, RowSpace)
    annealer = _Annealer(space.landscape, chains.penalties, rng, limits)
    stretch_work = _FEASIBILITY_SHARE * work / (CHAINS * (_ROUNDS + 1))
    requests = [WalkRequest.unrecorded(stretch_work)] * CHAINS
    # Chains stand at feasible points after sampling, so their first stretch is not counted.
    burn_in = chains.walk(chains.penalties, requests, rng, limits)
    burn_in_steps = sum(stretch.histogram.sum() for stretch in burn_in)
    affordable_steps = work * burn_in_steps / sum(stretch.work for stretch in burn_in)
    blends, steps_per_blend = annealer.schedule(affordable_steps)
    forward = []
    backward = []
    histograms = []
    for _ in range(_ROUNDS):
        histograms += [
            stretch.histogram for stretch in chains.walk(chains.penalties, requests, rng, limits)
        ]
        for walker in chains.walkers:
            forward.append(
                annealer.log_weight(annealer.landscape.draw_base(rng), blends, steps_per_blend)
            )
            # A backward run estimates the inverse ratio, so its log weight is negated.
            backward.append(-annealer.log_weight(walker.point, blends[::-1], steps_per_blend))
    log_base_mass = Estimate(space.log_shift + space.landscape.log_base_mass, variance=0)
    return (
        log_base_mass
        + bennett(np.array(forward), np.array(backward))
        + _log_feasible_share(np.array(histograms))
    )


def _log_extended_share(extended: int, trials: int) -> Estimate:
    """ln of the share of points that extend to the hidden variables."""
    if extended < _MIN_EXTENDED:
        raise LimitError(
            f"only {extended} of {trials} trial points extend to the variables outside `over`"
        )
    # One more point that does not extend keeps the error honest when all of them do.
    return Estimate(math.log(extended / trials), variance=1 / extended - 1 / (trials + 1))


def bennett(forward: Floats, backward: Floats) -> Estimate:
    """ln of the ratio of two masses, by Bennett's acceptance ratio.

    `forward` and `backward` are equally many log weights, from runs in each direction.
    """
    # Imported here, since these are slow to load.
    from scipy.optimize import brentq
    from scipy.special import expit, log_expit, logsumexp

    def imbalance(log_ratio: float) -> float:
        return float(
            logsumexp(log_expit(forward - log_ratio)) - logsumexp(log_expit(log_ratio - backward))
        )

    both = np.r_[forward, backward]
    log_ratio = float(brentq(imbalance, both.min() - 1, both.max() + 1))
    acceptances = expit(forward - log_ratio), expit(log_ratio - backward)
    runs = len(forward)
    # The two means enclose the truth whatever the runs' spread, but for their own errors.
    bracket_error = max(
        abs(side.mean() - log_ratio) / 2 + side.std(ddof=1) / math.sqrt(runs)
        for side in (forward, backward)
    )
    if min(side.sum() for side in acceptances) < 1:  # the two directions hardly overlap
        return Estimate(log_ratio, variance=float(bracket_error) ** 2)
    relative_variance = sum(side.var(ddof=1) / side.mean() ** 2 for side in acceptances)
    return Estimate(log_ratio, variance=float(relative_variance) / runs)


def _log_feasible_share(histograms: Ints) -> Estimate:
    """ln of the share of steps that are feasible. `histograms` has a row for each stretch."""
    feasible = histograms[:, 0]
    steps = histograms.sum(axis=1)
    if not feasible.any():
        raise LimitError("the chains stayed among infeasible points")
    share = feasible.sum() / steps.sum()
    # The variance of a ratio estimator, with the stretches as batches.
    spread = (feasible - share * steps).var(ddof=1) * len(steps)
    return Estimate(math.log(share), variance=float((spread + 1) / feasible.sum() ** 2))


class _Annealer:
    """Chooses the schedule of blends, and makes annealing runs along it."""

    def __init__(
        self, landscape: Landscape, penalties: Penalties, rng: np.random.Generator, limits: Limits
    ) -> None:
        self.landscape = landscape
        self._penalties = penalties
        self._rng = rng
        self._limits = limits

    def schedule(self, steps: float) -> tuple[Floats, int]:
        """Blends that are equally far apart in thermodynamic length, and the steps at each."""
        steps_per_blend = math.ceil(_PILOT_SHARE * steps / (_READINGS * len(_PILOT_BLENDS)))
        start = self.landscape.draw_base(self._rng)
        potentials = self._potentials(start, np.repeat(_PILOT_BLENDS, _READINGS), steps_per_blend)
        spreads = potentials.reshape(-1, _READINGS)[:, 1:].std(axis=1)
        lengths = np.diff(_PILOT_BLENDS) * ((spreads[1:] + spreads[:-1]) / 2 + 1)
        travelled = np.r_[0, lengths.cumsum()]

        steps_per_run = (1 - _PILOT_SHARE - _FEASIBILITY_SHARE) * steps / (2 * _ROUNDS * CHAINS)
        steps_per_blend = math.ceil(steps_per_run / _MAX_BLENDS)
        marks = np.linspace(0, travelled[-1], 2 + int(steps_per_run / steps_per_blend))
        return np.interp(marks, travelled, _PILOT_BLENDS), steps_per_blend

    def log_weight(self, point: Ints, blends: Floats, steps_per_blend: int) -> float:
        """The log importance weight of one run, from a point drawn at the first blend."""
        return float(np.diff(blends) @ self._potentials(point, blends, steps_per_blend)[1:])

    def _potentials(self, point: Ints, blends: Floats, steps_per_blend: int) -> Floats:
        """The potential just before the chain moves to each blend, in one run from `point`."""
        chain = self.landscape.chain(self._penalties, point, self._rng)
        pieces = []
        done = 0
        size = 1
        while done < len(blends):
            self._limits.check_time()
            before = chain.work
            pieces.append(chain.anneal(blends[done : done + size], steps_per_blend))
            done += size
            size = 1 + int(size * min(_MAX_GROWTH, SLICE_WORK / (chain.work - before)))
        return np.concatenate(pieces)
