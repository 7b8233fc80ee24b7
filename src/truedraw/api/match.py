"""`Sampler.match`: the weights under which chosen variables have stated means.

Among the distributions with those means, the one nearest to p in relative entropy is
p(x)·exp(λ·x), where λ minimises the convex function ln Z(λ) − λ·targets (Csiszár, 1975). Its
gradient is the means less the targets, and its Hessian is the covariance.

Unattainable targets are replaced by the nearest attainable means. That distance is relative entropy
too, so that no probability is pushed to 0 to bring the others closer. If `time_limit` ends the
search before any means are measured, they are NaN. In the code, the *goal* is the targets as an
array, and the *aim* is the means that a fit tries for in their place.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from truedraw._errors import LimitError, warn
from truedraw._limits import Limits
from truedraw.api.distribution import Distribution
from truedraw.api.fitting import ExponentialFamily, Fit, fit_exactly, fit_from_samples
from truedraw.api.targets import Targets
from truedraw.api.variables import ByVariable
from truedraw.model import Floats, Ints, Model
from truedraw.model.modellers import Reference

_MAX_NAMES_SHOWN = 5
_MET_TOLERANCE = 1e-4  # a target counts as met within this much, as a share of its variable's scale


@dataclass(frozen=True, repr=False)
class Match:
    """How near `Sampler.match` came. The dicts are by name, and take the user's variables too.

    `error` is the largest distance of a mean from its target. Unless `exact`, the means come from
    fresh samples, and `stderr` is the largest of their standard errors. `met` is False if some
    target was missed by more than that explains. Chances of values come in a dict by value.
    """

    targets: ByVariable
    means: ByVariable
    log_weight: ByVariable
    error: float
    stderr: float
    exact: bool
    met: bool

    def __repr__(self) -> str:
        noise = "exact" if self.exact else f"standard error {self.stderr:.2g}"
        verdict = "met" if self.met else "NOT met"
        return f"<Match: {len(self.targets)} targets {verdict}, within {self.error:.2g} ({noise})>"


class _LogWeights(ByVariable):
    """Log weights by variable. A weight of w on x is one of −w on its negation, 1 − x."""

    @staticmethod
    def _for_reference(number: Any, reference: Reference) -> Any:
        return reference.sign * number


def match(
    distribution: Distribution,
    unmatched: Model,
    wanted: Any,
    draw: Callable[[int], Ints],
    n: int,
    limits: Limits,
) -> Match:
    """Reweight the distribution so that its means are the `wanted` ones, or as near as can be.

    `unmatched` is its model before any match, to whose weights the new ones are added. `draw(k)`
    returns k samples. After an error, the weights are as they were.
    """
    before = distribution.model
    with distribution.explaining_infeasibility(limits):
        targets = Targets(wanted, distribution, unmatched, limits)
    try:
        with distribution.explaining_infeasibility(limits):
            if targets.model is unmatched and unmatched.names == before.names:
                # No helper variables are added or dropped, so only the weights need resetting.
                distribution.reweight(unmatched.log_weight, limits)
            else:
                distribution.remodel(targets.model, limits)
            family = ExponentialFamily(
                distribution, targets.goal, lambda n: targets.of(draw(n)), n, limits
            )
            fit = _fit_in_time(family, targets.labels, limits)
    except BaseException:
        # With no deadline, so that the old weights come back even when time is up.
        distribution.remodel(before, Limits(memory=limits.memory))
        raise
    return Match(
        targets=targets.by_variable(family.goal),
        means=targets.by_variable(fit.means),
        log_weight=targets.by_variable(distribution.model.log_weight[family.columns], _LogWeights),
        error=float(np.abs(fit.means - family.goal).max()),
        stderr=fit.stderr,
        exact=fit.exact,
        met=fit.reached,
    )


def _fit_in_time(family: ExponentialFamily, labels: list[str], limits: Limits) -> Fit:
    """The best fit that the time limit allows, with a warning if it misses the goal.

    Its `reached` is True only if the goal itself was attainable and was reached.
    """
    goal = family.goal
    try:
        aim, fit = _fit_nearest(family, goal, limits)
    except LimitError:
        if not limits.has_expired:
            raise
        log_weights, fit = family.best
        family.set_log_weights(log_weights, Limits(memory=limits.memory))
        if np.isnan(fit.means).any():
            warn(
                "time_limit came before any mean was measured, so the weights are as they were "
                "before any match"
            )
        else:
            _warn("were not reached by time_limit", labels, fit.means != goal, goal, fit.means)
        return fit
    missed = np.abs(aim - goal) > _MET_TOLERANCE * family.scale(goal)
    if missed.any():
        means = aim if fit.reached else fit.means
        _warn("cannot all be met, so the nearest means found are used", labels, missed, goal, means)
    elif not fit.reached:
        misses = np.abs(fit.means - goal)
        far = misses >= misses.max() / 2
        hint = "" if fit.exact else " (a larger n may help)"
        _warn(f"were not reached{hint}", labels, far, goal, fit.means)
    return replace(fit, reached=fit.reached and not missed.any())


def _fit_nearest(family: ExponentialFamily, goal: Floats, limits: Limits) -> tuple[Floats, Fit]:
    """The means aimed at, and the best fit found. No attainable means are nearer to the goal.

    The attainable means are the convex hull of the feasible points. The nearest point of the LP
    relaxation is quick to find. If some weights reach it, it is in the hull too, and so is the
    nearest there. Otherwise the hull itself is searched.
    """
    # Imported here, since it loads scipy.optimize, which is slow.
    from truedraw.backends.nearest import Divergence, nearest_in_hull, nearest_in_relaxation

    compiles = family.compiles()
    model = family.model
    columns = family.columns
    lower = family.lower
    upper = family.upper
    divergence = Divergence(targets=np.clip(goal, lower, upper), lower=lower, upper=upper)
    aim = nearest_in_relaxation(model, columns, divergence, limits)
    fit = fit_exactly(family, aim) if compiles else fit_from_samples(family, aim)
    if fit.reached:
        return aim, fit
    attainable, is_nearest = nearest_in_hull(model, columns, divergence, fit.means, limits)
    if compiles:
        fit = fit_exactly(family, attainable, is_attainable=True)
    else:
        fit = fit_from_samples(family, attainable)
    return (attainable, fit) if is_nearest else (aim, replace(fit, reached=False))


def _warn(problem: str, names: list[str], is_shown: Any, goal: Floats, means: Floats) -> None:
    """Warn of the targets that the mask `is_shown` selects, the worst missed first."""
    worst = sorted(np.flatnonzero(is_shown), key=lambda k: -abs(goal[k] - means[k]))
    digits = 4 + max(0, int(math.log10(np.abs(goal).max() + 1)))
    cases = ", ".join(
        f"{names[k]} gets {means[k]:.{digits}g} for {goal[k]:.{digits}g}"
        for k in worst[:_MAX_NAMES_SHOWN]
    )
    unnamed = len(worst) - _MAX_NAMES_SHOWN
    more = f", and {unnamed} more differ" if unnamed > 0 else ""
    warn(f"the targets {problem}: {cases}{more}")
