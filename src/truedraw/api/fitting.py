"""Two searches for the weights that give stated means: from exact sums, and from samples."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from truedraw._limits import Limits
from truedraw.api.distribution import Distribution
from truedraw.model import Floats, Ints

# The weights for means that cannot be attained grow without end, so the search gives up at these.
_HEAVIEST_TRIED = 60.0
# Means on a face of the hull need weights along its normal, so large that the variable with the
# least coefficient in it still has about 20. Those with larger coefficients get that much more.
_HEAVIEST = 1e6
_GRADIENT = 1e-8  # about the least that L-BFGS can resolve in float64
_REACHED = 1e-5  # as a share of each variable's scale
_MOST_EVALUATIONS = 1000
_REMEMBERED_STEPS = 30  # from which L-BFGS estimates the Hessian

_FIRST_DRAWS = 50
_MOST_ROUNDS = 20
_SETTLING_ROUNDS = 3  # ever shorter steps at the end, which average the noise away
_DAMPING = 0.02  # of a variable's variance; it bounds steps in directions that the samples miss
_STEP_TOLERANCE = 1e-4  # of the conjugate gradients that find a step
_LONGEST_STEP = 2.0  # in nats, for a change of one variable by its scale
# At the answer, the misses hold the noise of this round and of the last step, so their mean square
# is about 2 standard errors squared.
_NOISE = 2.5
_OUTLIER = 6.0  # standard errors: beyond chance for one variable among thousands


@dataclass(frozen=True, eq=False)
class Fit:
    """The means under the weights that a search has left in place."""

    means: Floats
    stderr: float
    exact: bool
    reached: bool


class Tilted:
    """A distribution whose chosen columns get weights on top of its model's own.

    `lower` and `upper` are finite bounds of those columns. `draw` gives their values in so many
    samples, and a round takes n. `best` has the weights that have come nearest to the `goal`.
    """

    def __init__(
        self,
        distribution: Distribution,
        goal: Mapping[int, float],
        draw: Callable[[int], Ints],
        n: int,
        limits: Limits,
    ) -> None:
        self.model = distribution.model
        self.columns = columns = np.array(list(goal))
        self.goal = np.array(list(goal.values()))
        presolved = distribution.presolved
        reach = presolved.reach[presolved.known.searchsorted(columns)]
        self.lower = np.maximum(self.model.lower[columns], -reach)
        self.upper = np.minimum(self.model.upper[columns], reach)
        self._distribution = distribution
        self._draw = draw
        self._n = n
        self._limits = limits
        self._weights = np.zeros(len(columns))
        unmeasured = Fit(np.full(len(columns), np.nan), np.nan, exact=False, reached=False)
        self.best = self._weights, unmeasured
        self._least_miss = np.inf

    def weigh(self, weights: Floats, limits: Limits | None = None) -> None:
        limits = limits or self._limits
        limits.check_time()
        log_weight = self.model.log_weight.copy()
        log_weight[self.columns] += weights
        self._distribution.reweight(log_weight, limits)
        self._weights = weights

    def compiles(self) -> bool:
        columns = self._distribution.presolved.known
        return not np.isnan(self._distribution.means(columns, self._limits)).any()

    def means(self) -> Floats:
        means = self._distribution.means(self.columns, self._limits)
        self._note(Fit(means, stderr=0.0, exact=True, reached=False))
        return means

    def log_partition(self) -> float:
        return self._distribution.log_partition(self._limits)

    def draw(self) -> Floats:
        """A round, in ever larger pieces, so that one which is cut short still measures."""
        values = np.zeros((0, len(self.columns)))
        try:
            while len(values) < self._n:
                size = min(max(len(values), _FIRST_DRAWS), self._n - len(values))
                values = np.vstack([values, self._draw(size)])
        finally:
            if len(values):
                self._note(Fit(values.mean(axis=0), _stderr(values), exact=False, reached=False))
        return values

    def _note(self, fit: Fit) -> None:
        miss = np.linalg.norm((fit.means - self.goal) / self.scale(self.goal))
        if miss < self._least_miss:
            self._least_miss = float(miss)
            self.best = self._weights, fit

    def scale(self, means: Floats) -> Floats:
        """About the most that each variable can spread around its mean, and at least 1."""
        scale: Floats = np.maximum(1, np.minimum(means - self.lower, self.upper - means))
        return scale


def fit_exactly(tilted: Tilted, aim: Floats, is_attainable: bool = False) -> Fit:
    """L-BFGS on the exact ln Z and means."""
    from scipy.optimize import Bounds, minimize

    scale = tilted.scale(aim)
    heaviest = (_HEAVIEST if is_attainable else _HEAVIEST_TRIED) * scale

    def dual(scaled: Floats) -> tuple[float, Floats]:
        weights = scaled / scale
        tilted.weigh(weights)
        return tilted.log_partition() - float(weights @ aim), (tilted.means() - aim) / scale

    best = minimize(
        dual,
        np.zeros(len(aim)),
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(-heaviest, heaviest),
        options={
            "gtol": _GRADIENT,
            "ftol": 0.0,
            "maxfun": _MOST_EVALUATIONS,
            "maxcor": _REMEMBERED_STEPS,
        },
    )
    tilted.weigh(best.x / scale)
    means = tilted.means()
    reached = bool((np.abs(means - aim) <= _REACHED * scale).all())
    return Fit(means, stderr=0.0, exact=True, reached=reached)


def fit_from_samples(tilted: Tilted, aim: Floats) -> Fit:
    """Damped Newton steps from each round's mean and covariance. The last round only measures."""
    weights = np.zeros(len(aim))
    scale = tilted.scale(aim)
    rate = 1.0
    last_miss = np.inf
    settled = 0
    for rounds_left in reversed(range(_MOST_ROUNDS)):
        tilted.weigh(weights)
        values = tilted.draw()
        means = values.mean(axis=0)
        # A value that was seldom seen has too small a variance, and would get too long a step.
        variance = np.maximum(values.var(axis=0), np.abs(aim - means) * scale / 2)
        variance = np.maximum(variance, 1 / len(values))
        errors = (aim - means) / np.sqrt(variance / len(values))
        miss = float(np.mean(errors**2))
        near = miss <= _NOISE * (1 + 2 / np.sqrt(len(aim))) and np.abs(errors).max() <= _OUTLIER
        if not rounds_left or (near and settled >= _SETTLING_ROUNDS):
            break
        if near:
            settled += 1
        elif miss > last_miss:
            rate /= 2
        last_miss = miss
        step = _newton_step(values - means, variance, aim - means)
        step /= max(1.0, np.abs(step * scale).max() / _LONGEST_STEP)
        weights = weights + step * (min(rate, 1 / (1 + settled)) if near else rate)
    return Fit(means, _stderr(values), exact=False, reached=bool(near))


def _stderr(values: Floats) -> float:
    return float(np.sqrt(values.var(axis=0, ddof=1).max() / len(values)))


def _newton_step(centred: Floats, variance: Floats, miss: Floats) -> Floats:
    """Solve (covariance + damping)·step = miss, with no matrix of all pairs of variables."""
    from scipy.sparse.linalg import LinearOperator, cg

    spread = np.sqrt(variance)
    standard = centred / (spread * np.sqrt(len(centred)))
    diagonal = 1 + _DAMPING - (standard**2).sum(axis=0)
    hessian = LinearOperator(
        (len(miss), len(miss)),
        matvec=lambda v: standard.T @ (standard @ v) + diagonal * v,
        dtype=np.float64,
    )
    step: Floats = cg(hessian, miss / spread, rtol=_STEP_TOLERANCE)[0] / spread
    return step
