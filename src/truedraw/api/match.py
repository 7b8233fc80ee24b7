"""`Sampler.match`: the weights under which chosen variables have stated means.

Among the distributions with those means, the one nearest to p in relative entropy is
p(x)·exp(λ·x), where λ minimises the convex function ln Z(λ) − λ·targets (Csiszár, 1975). Its
gradient is the means less the targets, and its Hessian is the covariance.
"""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from truedraw._errors import ModelError
from truedraw._limits import Limits
from truedraw.api.columns import Columns
from truedraw.api.distribution import Distribution, naming_conflicts
from truedraw.api.variables import ByVariable
from truedraw.api.weights import Fit, Tilted, fit_exactly, fit_from_samples
from truedraw.model import Floats, Ints

_NAMES_SHOWN = 5
_MET = 1e-4  # a target counts as met within this much, as a share of its variable's scale


@dataclass(frozen=True, repr=False)
class Match:
    """How near `Sampler.match` came. The dicts are by name, and take the user's variables too.

    `error` is the largest distance of a mean from its target. Unless `exact`, the means come from
    fresh samples, and `stderr` is the largest of their standard errors. `met` is False if some
    target was missed by more than that explains.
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


def match(
    distribution: Distribution,
    unmatched: Floats,
    targets: Any,
    draw: Callable[[], Ints],
    limits: Limits,
) -> Match:
    """Add weights to `unmatched`, a `log_weight`. After an error, the weights are as they were."""
    model = distribution.model
    wanted = {each.column: each.value for each in Columns(model, "match").settings(targets)}
    if not wanted:
        raise ModelError("match needs a target for at least one variable")
    goal = np.array(list(wanted.values()))
    tilted = Tilted(distribution, unmatched, list(wanted), draw, limits)
    try:
        with naming_conflicts(model, limits):
            aim, fit = _fit_nearest(tilted, goal, limits)
    except BaseException:
        distribution.reweight(model.log_weight, Limits(memory=limits.memory))
        raise

    names = [model.names[j] for j in wanted]
    missed = np.abs(aim - goal) > _MET * tilted.scale(goal)
    if missed.any():
        means = aim if fit.reached else fit.means
        _warn("cannot all be met, so the nearest means found are used", names, missed, goal, means)
    elif not fit.reached:
        misses = np.abs(fit.means - goal)
        far = misses >= misses.max() / 2
        _warn("were not reached (a larger n may help)", names, far, goal, fit.means)

    def by_name(numbers: Floats) -> ByVariable:
        return ByVariable(zip(names, numbers.tolist(), strict=True))

    return Match(
        targets=by_name(goal),
        means=by_name(fit.means),
        log_weight=by_name(distribution.model.log_weight[tilted.columns]),
        error=float(np.abs(fit.means - goal).max()),
        stderr=fit.stderr,
        exact=fit.exact,
        met=fit.reached and not missed.any(),
    )


def _fit_nearest(tilted: Tilted, goal: Floats, limits: Limits) -> tuple[Floats, Fit]:
    """Means than which none nearer to the goal are attainable, and the best fit found.

    The LP's nearest point is quick to find. If weights reach it, it is in the hull too, and so is
    the nearest there.
    """
    from truedraw.backends.nearest import Divergence, nearest_in_hull, nearest_in_relaxation

    compiles = tilted.compiles()
    model = tilted.model
    columns = tilted.columns
    lower = tilted.lower
    upper = tilted.upper
    divergence = Divergence(np.clip(goal, lower, upper), lower, upper)
    aim = nearest_in_relaxation(model, columns, divergence, limits)
    fit = fit_exactly(tilted, aim) if compiles else fit_from_samples(tilted, aim)
    if fit.reached:
        return aim, fit
    attainable, is_nearest = nearest_in_hull(model, columns, divergence, fit.means, limits)
    if compiles:
        fit = fit_exactly(tilted, attainable, is_attainable=True)
    else:
        fit = fit_from_samples(tilted, attainable)
    return (attainable, fit) if is_nearest else (aim, replace(fit, reached=False))


def _warn(problem: str, names: list[str], shown: Any, goal: Floats, means: Floats) -> None:
    worst = sorted(np.flatnonzero(shown), key=lambda k: -abs(goal[k] - means[k]))
    digits = 4 + max(0, int(math.log10(np.abs(goal).max() + 1)))
    cases = ", ".join(
        f"{names[k]!r} gets {means[k]:.{digits}g} for {goal[k]:.{digits}g}"
        for k in worst[:_NAMES_SHOWN]
    )
    more = f", and {len(worst) - _NAMES_SHOWN} more differ" if len(worst) > _NAMES_SHOWN else ""
    warnings.warn(f"the targets {problem}: {cases}{more}", stacklevel=4)
