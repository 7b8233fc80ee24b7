"""Test anyone's samples against the model's exact distribution.

Every sample is tested against the rows, and a value within 10⁻⁵ of an integer counts as that
integer. One infeasible sample makes the p-value 0. Up to 100,000 samples, or fewer for over 10
variables, are then compared with four times as many exact draws, and at least 2,000. The
comparison is a family of Fisher's exact tests with Bonferroni's correction, in `two_sample.py`.
"""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from truedraw._errors import ModelError
from truedraw._limits import Limits
from truedraw.api.options import Seed, seed_sequence
from truedraw.api.sampler import ExactOnlySampler
from truedraw.api.samples import model_columns
from truedraw.api.within import Within
from truedraw.check.feasibility import are_feasible
from truedraw.check.points import read_points
from truedraw.check.two_sample import compare
from truedraw.model import Floats, Ints, Model

_MIN_TESTED, _MAX_TESTED = 1000, 100_000  # samples, if there are so many
_MAX_VALUES = 1_000_000  # samples tested, times their variables
_MIN_EXACT_DRAWS = 2000
_EXACT_DRAWS_PER_SAMPLE = 4
_MAX_ROWS_TESTED = 50
_SKEWS_SHOWN = 5


@dataclass(frozen=True)
class Skew:
    """One variable's mean in the samples and in exact draws, with a p-value for it alone."""

    name: str
    observed: float
    expected: float
    p_value: float


@dataclass(frozen=True, repr=False)
class Check:
    """The verdict on `n` samples.

    `infeasible` counts those that break the model; `infeasible_rows` are their positions. Exact,
    independent samples give a `p_value` below t with probability at most t, and any infeasible
    sample gives 0. `skewed` holds the variables that deviate most, worst first.
    """

    passed: bool
    p_value: float
    n: int
    infeasible: int
    infeasible_rows: tuple[int, ...]
    skewed: tuple[Skew, ...]

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return (
            f"<Check {'passed' if self.passed else 'failed'}: p = {self.p_value:.3g}, "
            f"{self.infeasible} of {self.n} samples infeasible>"
        )


def check(
    problem: Any,
    values: Any,
    *,
    beta: float = 0.0,
    weights: Any = None,
    within: Within = None,
    over: Any = None,
    seed: Seed = 0,
    alpha: float = 0.001,
    time_limit: float | None = None,
    memory_limit: float | None = None,
) -> Check:
    """Whether `values` look like independent draws of `sample(problem, ...)`.

    `values` has one row a sample: Samples, a DataFrame, a list of dicts, or an array whose columns
    are in the order of `samples.names`. They are compared with fresh exact draws, and fail when
    one is infeasible or the p-value is below `alpha`, the most often that exact samples fail.
    """
    if not 0 < alpha < 1:
        raise ModelError(f"alpha must be between 0 and 1, not {alpha!r}")
    started = time.time()
    # Not the seed's own stream: the samples under test may have come from that.
    rng = np.random.default_rng([*seed_sequence(seed).generate_state(4).tolist(), 1])
    sampler = ExactOnlySampler(
        problem,
        beta=beta,
        weights=weights,
        within=within,
        over=over,
        seed=int(rng.integers(2**63)),
        time_limit=time_limit,
        memory_limit=memory_limit,
    )
    blank = sampler.sample(0)  # no draws: only the model and the names of its sampled columns
    model, sampled = model_columns(blank)
    columns = np.array(sampled, dtype=int)
    names = tuple(blank.names)
    points, is_integral = read_points(values, names)
    n = len(points)
    n_tested = min(n, _MAX_TESTED, max(_MIN_TESTED, _MAX_VALUES // max(len(names), 1)))
    exact_draws = sampler.sample(max(_MIN_EXACT_DRAWS, _EXACT_DRAWS_PER_SAMPLE * n_tested)).values

    limits = Limits() if time_limit is None else Limits(deadline=started + time_limit)
    infeasible = np.flatnonzero(
        ~(is_integral & are_feasible(model, columns, points, exact_draws, limits))
    )

    points = points[rng.permutation(n)[:n_tested]]
    p_value, by_variable = compare(points, exact_draws, _directions(model, columns, rng), rng)
    p_value = 0.0 if len(infeasible) else p_value
    observed, expected = points.mean(axis=0), exact_draws.mean(axis=0)
    # By p-value, and in a tie by the larger difference of means.
    worst = np.lexsort((-np.abs(observed - expected), by_variable))[:_SKEWS_SHOWN]
    return Check(
        passed=p_value >= alpha,
        p_value=p_value,
        n=n,
        infeasible=len(infeasible),
        infeasible_rows=tuple(infeasible.tolist()),
        skewed=tuple(
            Skew(names[j], float(observed[j]), float(expected[j]), float(by_variable[j]))
            for j in worst
        ),
    )


def _directions(model: Model, columns: Ints, rng: np.random.Generator) -> Floats:
    """Linear forms in which a solver's answers tend to stand out, one a row.

    They are the log weight, the objective, the sum of all variables, and some of the inequalities.
    """
    rows = rng.permutation(np.flatnonzero(model.row_lower < model.row_upper))[:_MAX_ROWS_TESTED]
    forms = [model.log_weight, model.objective, np.ones(len(model.names)), model.A[rows].toarray()]
    return np.vstack(forms)[:, columns]
