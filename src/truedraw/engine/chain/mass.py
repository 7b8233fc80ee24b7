"""ln Z from chains, by annealing between a product measure and the chains' own distribution.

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
from truedraw.engine.chain.hidden import QUESTION_WORK
from truedraw.engine.chain.landscape import Landscape
from truedraw.engine.chain.penalties import Penalties
from truedraw.engine.chain.space import RowSpace
from truedraw.engine.chain.walker import NEVER, SLICE_WORK, Orders
from truedraw.engine.envelopes.protocol import Tally
from truedraw.engine.estimates import Estimate
from truedraw.model import Floats, Ints
from truedraw.program.target import Target

_ROUNDS = 3  # of one run each way for each chain
_PILOT_SHARE = 0.1  # of the work, to see where annealing must be slow
_WATCH_SHARE = 0.15  # of the work, for the share of feasible steps
_PILOT_BLENDS = np.r_[0, np.geomspace(1e-4, 1, 48)]
_MOST_BLENDS = 2**14
_FEWEST_TRIALS, _MOST_TRIALS = 200, 20_000  # points that are asked for an extension
_FEWEST_EXTENDED = 5
_READINGS = 16  # of the potential, at each blend of the pilot
_MOST_GROWTH = 64  # of the number of blends, from one call of the kernel to the next


def visible(target: Target) -> Target:
    """Without the hidden variables and their rows."""
    return replace(target, extension=None)


def log_mass(
    target: Target,
    chains: Chains,
    work: float,
    rng: np.random.Generator,
    limits: Limits,
    whole: Chains | None = None,
) -> Estimate:
    """ln Z, from tuned chains in the `RowSpace` of `visible(target)`.

    With hidden variables they must be settled. They are blind to those variables' weights, which
    need settled chains on the `whole` target too.
    """
    estimate = _annealed(chains, work, rng, limits)
    if not (extension := target.extension):
        return estimate
    n = max(_FEWEST_TRIALS, int(work / (chains.record_work + QUESTION_WORK)))

    def log_weights(source: Chains) -> Floats:
        points = ChainDraws(source).draw(min(n, _MOST_TRIALS), rng, limits, Tally())
        return extension.heaviest(points, points, limits)

    forward = log_weights(chains)
    extended = forward[np.isfinite(forward)]
    estimate += _log_share(len(extended), len(forward))
    if whole:
        estimate += bennett(extended, log_weights(whole)[: len(extended)])
    return estimate


def _annealed(chains: Chains, work: float, rng: np.random.Generator, limits: Limits) -> Estimate:
    space = chains.space
    assert isinstance(space, RowSpace)
    annealer = _Annealer(space.landscape, chains.penalties, rng, limits)
    watch = [Orders(NEVER, 1, _WATCH_SHARE * work / (CHAINS * (_ROUNDS + 1)))] * CHAINS
    # Chains stand at feasible points after sampling, so their first stretch is not counted.
    first = chains.walk(chains.penalties, watch, rng, limits)
    steps = work * sum(s.histogram.sum() for s in first) / sum(s.work for s in first)
    blends, each = annealer.schedule(steps)
    forward = []
    backward = []
    histograms = []
    for _ in range(_ROUNDS):
        histograms += [
            stretch.histogram for stretch in chains.walk(chains.penalties, watch, rng, limits)
        ]
        for walker in chains.walkers:
            forward.append(annealer.log_weight(annealer.landscape.draw_base(rng), blends, each))
            backward.append(-annealer.log_weight(walker.point, blends[::-1], each))
    base = Estimate(space.log_shift + space.landscape.log_base_mass, 0)
    return base + bennett(np.array(forward), np.array(backward)) + _feasible(np.array(histograms))


def _log_share(extended: int, trials: int) -> Estimate:
    """Of the points that extend to the hidden variables."""
    if extended < _FEWEST_EXTENDED:
        raise LimitError(
            f"only {extended} of {trials} trial points extend to the variables outside `over`"
        )
    # One more point that does not extend keeps the error honest when all of them do.
    return Estimate(math.log(extended / trials), 1 / extended - 1 / (trials + 1))


def bennett(forward: Floats, backward: Floats) -> Estimate:
    """The log ratio of two masses, from as many log weights in each direction."""
    from scipy.optimize import brentq
    from scipy.special import expit, log_expit, logsumexp

    def imbalance(value: float) -> float:
        return float(logsumexp(log_expit(forward - value)) - logsumexp(log_expit(value - backward)))

    both = np.r_[forward, backward]
    value = float(brentq(imbalance, both.min() - 1, both.max() + 1))
    sides = expit(forward - value), expit(value - backward)
    runs = len(forward)
    # The two means enclose the truth whatever the runs' spread, but for their own errors.
    enclosed = max(
        abs(side.mean() - value) / 2 + side.std(ddof=1) / math.sqrt(runs)
        for side in (forward, backward)
    )
    if min(side.sum() for side in sides) < 1:  # the two directions hardly overlap
        return Estimate(value, float(enclosed) ** 2)
    return Estimate(value, float(sum(side.var(ddof=1) / side.mean() ** 2 for side in sides)) / runs)


def _feasible(histograms: Ints) -> Estimate:
    """The log of the share of steps that are feasible. `histograms` has a row a stretch."""
    feasible = histograms[:, 0]
    steps = histograms.sum(axis=1)
    if not feasible.any():
        raise LimitError("the chains stayed among infeasible points")
    share = feasible.sum() / steps.sum()
    spread = (feasible - share * steps).var(ddof=1) * len(steps)
    return Estimate(math.log(share), float((spread + 1) / feasible.sum() ** 2))


class _Annealer:
    def __init__(
        self, landscape: Landscape, penalties: Penalties, rng: np.random.Generator, limits: Limits
    ) -> None:
        self.landscape = landscape
        self._penalties = penalties
        self._rng = rng
        self._limits = limits

    def schedule(self, steps: float) -> tuple[Floats, int]:
        """Blends that are equally far apart in thermodynamic length, and the steps at each."""
        each = math.ceil(_PILOT_SHARE * steps / (_READINGS * len(_PILOT_BLENDS)))
        start = self.landscape.draw_base(self._rng)
        potentials = self._potentials(start, np.repeat(_PILOT_BLENDS, _READINGS), each)
        spreads = potentials.reshape(-1, _READINGS)[:, 1:].std(axis=1)
        lengths = np.diff(_PILOT_BLENDS) * ((spreads[1:] + spreads[:-1]) / 2 + 1)
        travelled = np.r_[0, lengths.cumsum()]

        run = (1 - _PILOT_SHARE - _WATCH_SHARE) * steps / (2 * _ROUNDS * CHAINS)
        each = math.ceil(run / _MOST_BLENDS)
        marks = np.linspace(0, travelled[-1], 2 + int(run / each))
        return np.interp(marks, travelled, _PILOT_BLENDS), each

    def log_weight(self, point: Ints, blends: Floats, each: int) -> float:
        """Of one run from a point that follows the first blend."""
        return float(np.diff(blends) @ self._potentials(point, blends, each)[1:])

    def _potentials(self, point: Ints, blends: Floats, each: int) -> Floats:
        chain = self.landscape.chain(self._penalties, point, self._rng)
        pieces = []
        done = 0
        size = 1
        while done < len(blends):
            self._limits.check_time()
            before = chain.work
            pieces.append(chain.anneal(blends[done : done + size], each))
            done += size
            size = 1 + int(size * min(_MOST_GROWTH, SLICE_WORK / (chain.work - before)))
        return np.concatenate(pieces)
