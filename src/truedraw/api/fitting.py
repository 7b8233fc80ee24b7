"""Find log weights that give stated means: by L-BFGS on exact sums, or Newton steps on samples.

This is the maximum-entropy moment matching of `Sampler.match`. Both methods minimise the convex
dual ln Z(λ) − λ·aim over the log weights λ, whose gradient is the means less the aim. The *goal* is
the means that the user wants, and the *aim* is those that one fit tries for: the goal, or the
nearest that seem attainable.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from truedraw._limits import Limits
from truedraw.api.distribution import Distribution
from truedraw.model import Floats, Ints

# The weights for unattainable means grow without end, so the search gives up at this size.
_MAX_TRIAL_LOG_WEIGHT = 60.0
# The limit for means that are known to be attainable. Those on a face of the convex hull need
# infinite weights along its normal. A log weight of 20 leaves an error of e⁻²⁰, and this limit
# gives every variable that much if the normal's coefficients are within a factor of 50,000.
_MAX_LOG_WEIGHT = 1e6
_GRADIENT_TOLERANCE = 1e-8  # about the least that L-BFGS can resolve in float64
_MEAN_TOLERANCE = 1e-5  # as a share of each variable's scale
_MAX_EVALUATIONS = 1000
_REMEMBERED_STEPS = 30  # from which L-BFGS estimates the Hessian

_FIRST_DRAWS = 50
_MAX_ROUNDS = 20
_SETTLING_ROUNDS = 3  # ever shorter steps at the end, which average the noise away
_DAMPING = 0.02  # of a variable's variance; it bounds steps in directions that the samples miss
_STEP_TOLERANCE = 1e-4  # of the conjugate gradients that find a step
_MAX_STEP = 2.0  # in nats, for a change of one variable by its scale
_OVERSHOOT = 8.0  # likewise: a step that proves to be this long is taken back
# At the solution, the errors of the means hold the sampling noise of this round and of the last
# step, so their z-scores have a mean square of about 2.
_MAX_MEAN_SQUARE_Z = 2.5
_MAX_Z = 6.0  # standard errors: beyond chance for one variable among thousands


@dataclass(frozen=True, eq=False)
class Fit:
    """The means under a search's final weights, and whether they `reached` its aim.

    `stderr` is the largest of their standard errors, and 0 if they are `exact`.
    """

    means: Floats
    stderr: float
    exact: bool
    reached: bool


class ExponentialFamily:
    """The distributions p(x)·exp(λ·x), for extra log weights λ on some columns.

    `goal` maps those columns to their wanted means, and `lower` and `upper` are finite bounds on
    them. `draw(k)` returns their values in k samples, and a *round* is n samples. `best` holds the
    weights that have come nearest to the goal, with their Fit.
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
        max_abs = presolved.max_abs[presolved.known.searchsorted(columns)]
        self.lower = np.maximum(self.model.lower[columns], -max_abs)
        self.upper = np.minimum(self.model.upper[columns], max_abs)
        self._widths = distribution.widths(columns)
        self._distribution = distribution
        self._draw = draw
        self._n = n
        self._limits = limits
        self._log_weights = np.zeros(len(columns))
        unmeasured = Fit(np.full(len(columns), np.nan), np.nan, exact=False, reached=False)
        self.best = self._log_weights, unmeasured
        self._best_distance = np.inf

    def set_log_weights(self, log_weights: Floats, limits: Limits | None = None) -> None:
        """Set the extra log weights, in the underlying distribution."""
        limits = limits or self._limits
        limits.check_time()
        total = self.model.log_weight.copy()
        total[self.columns] += log_weights
        self._distribution.reweight(total, limits)
        self._log_weights = log_weights

    def compiles(self) -> bool:
        """Whether every part's means can be computed exactly."""
        columns = self._distribution.presolved.known
        return not np.isnan(self._distribution.means(columns, self._limits)).any()

    def means(self) -> Floats:
        """The columns' exact means under the present weights, which may become `best`."""
        means = self._distribution.means(self.columns, self._limits)
        self._record(Fit(means, stderr=0.0, exact=True, reached=False))
        return means

    def log_partition(self) -> float:
        return self._distribution.log_partition(self._limits)

    def draw_round(self) -> Floats:
        """The columns' values in one round of samples.

        They are drawn in doubling batches, so that a round which is cut short still records its
        means.
        """
        values = np.zeros((0, len(self.columns)))
        try:
            while len(values) < self._n:
                size = min(max(len(values), _FIRST_DRAWS), self._n - len(values))
                values = np.vstack([values, self._draw(size)])
        finally:
            if len(values):
                self._record(Fit(values.mean(axis=0), _stderr(values), exact=False, reached=False))
        return values

    def _record(self, fit: Fit) -> None:
        """Keep the present weights as `best` if their means are the nearest yet to the goal."""
        distance = np.linalg.norm((fit.means - self.goal) / self.scale(self.goal))
        if distance < self._best_distance:
            self._best_distance = float(distance)
            self.best = self._log_weights, fit

    def scale(self, means: Floats) -> Floats:
        """About the most that each variable can spread around its mean, and at least 1."""
        to_bound = np.minimum(means - self.lower, self.upper - means)
        # The rows may keep a variable in a range that is far narrower than its bounds.
        scale: Floats = np.maximum(1, np.minimum(to_bound, self._widths))
        return scale


def fit_exactly(family: ExponentialFamily, aim: Floats, is_attainable: bool = False) -> Fit:
    """Fit the means to `aim` by L-BFGS on the dual, with exact ln Z and means.

    The search runs on weights times `scale`, so that variables of different ranges are comparable.
    """
    from scipy.optimize import Bounds, minimize  # slow to import

    scale = family.scale(aim)
    max_scaled = (_MAX_LOG_WEIGHT if is_attainable else _MAX_TRIAL_LOG_WEIGHT) * scale

    def dual(scaled: Floats) -> tuple[float, Floats]:
        log_weights = scaled / scale
        family.set_log_weights(log_weights)
        return family.log_partition() - float(log_weights @ aim), (family.means() - aim) / scale

    result = minimize(
        dual,
        np.zeros(len(aim)),
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(-max_scaled, max_scaled),
        options={
            "gtol": _GRADIENT_TOLERANCE,
            "ftol": 0.0,
            "maxfun": _MAX_EVALUATIONS,
            "maxcor": _REMEMBERED_STEPS,
        },
    )
    family.set_log_weights(result.x / scale)
    means = family.means()
    reached = bool((np.abs(means - aim) <= _MEAN_TOLERANCE * scale).all())
    return Fit(means, stderr=0.0, exact=True, reached=reached)


def fit_from_samples(family: ExponentialFamily, aim: Floats) -> Fit:
    """Fit the means to `aim` by damped Newton steps, from each round's mean and covariance.

    The last round only measures, so the means returned are those of the final weights.
    """
    log_weights = np.zeros(len(aim))
    max_scale = family.scale(aim)
    last_step = np.zeros(len(aim))
    least_seen = most_seen = aim
    step_size = 1.0
    last_mean_square_z = np.inf
    settled_rounds = 0
    for rounds_left in reversed(range(_MAX_ROUNDS)):
        family.set_log_weights(log_weights)
        values = family.draw_round()
        means = values.mean(axis=0)
        # A variable may spread far less than its bounds allow, as a sum of many terms does.
        least_seen = np.minimum(least_seen, values.min(axis=0))
        most_seen = np.maximum(most_seen, values.max(axis=0))
        scale = np.clip(most_seen - least_seen, 1, max_scale)
        if rounds_left and np.abs(last_step * scale).max() > _OVERSHOOT:
            # The step brought out far values, which the rounds before it had not seen.
            log_weights = log_weights - last_step
            last_step = np.zeros(len(aim))
            continue
        # A value that was seldom seen has too small a variance. This floor keeps the variable's own
        # step within 2 / scale.
        variance = np.maximum(values.var(axis=0), np.abs(aim - means) * scale / 2)
        variance = np.maximum(variance, 1 / len(values))
        z_scores = (aim - means) / np.sqrt(variance / len(values))
        mean_square_z = float(np.mean(z_scores**2))
        # A mean over few variables fluctuates more, so it gets more room.
        threshold = _MAX_MEAN_SQUARE_Z * (1 + 2 / np.sqrt(len(aim)))
        within_noise = mean_square_z <= threshold and np.abs(z_scores).max() <= _MAX_Z
        if not rounds_left or (within_noise and settled_rounds >= _SETTLING_ROUNDS):
            break
        if within_noise:
            settled_rounds += 1
        elif mean_square_z > last_mean_square_z:
            step_size /= 2
        last_mean_square_z = mean_square_z
        step = _newton_step(values - means, variance, aim - means)
        step /= max(1.0, np.abs(step * scale).max() / _MAX_STEP)
        fraction = min(step_size, 1 / (1 + settled_rounds)) if within_noise else step_size
        last_step = step * fraction
        log_weights = log_weights + last_step
    return Fit(means, _stderr(values), exact=False, reached=bool(within_noise))


def _stderr(values: Floats) -> float:
    """The largest standard error of a column's mean."""
    return float(np.sqrt(values.var(axis=0, ddof=1).max() / len(values)))


def _newton_step(centred: Floats, variance: Floats, residual: Floats) -> Floats:
    """Solve (covariance + damping)·step = residual by conjugate gradients.

    The covariance is applied through the `centred` samples, and never formed. Its diagonal is
    replaced by `variance`, by which the system is also scaled.
    """
    from scipy.sparse.linalg import LinearOperator, cg  # slow to import

    deviation = np.sqrt(variance)
    standardised = centred / (deviation * np.sqrt(len(centred)))
    diagonal = 1 + _DAMPING - (standardised**2).sum(axis=0)
    hessian = LinearOperator(
        (len(residual), len(residual)),
        matvec=lambda v: standardised.T @ (standardised @ v) + diagonal * v,
        dtype=np.float64,
    )
    step: Floats = cg(hessian, residual / deviation, rtol=_STEP_TOLERANCE)[0] / deviation
    return step
