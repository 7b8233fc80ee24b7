"""Test anyone's samples against the model's exact distribution."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from truedraw._errors import ModelError
from truedraw._limits import Limits
from truedraw.api.options import Seed, seed_sequence
from truedraw.api.sampler import Sampler
from truedraw.api.within import Within
from truedraw.backends.mip import Mip
from truedraw.backends.reading import Reading
from truedraw.check.two_sample import compare, point_ids
from truedraw.model import Bools, Floats, Ints, Model
from truedraw.model.numbers import MOST_STEPS
from truedraw.program.inequalities import times, with_data

_ROUNDING = 1e-5  # how far from an integer a MIP solver may leave a value
_MOST_TESTED = 100_000
_MOST_VALUES = 1_000_000
_ROWS_TESTED = 50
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
    sampler = Sampler(
        problem,
        beta=beta,
        within=within,
        over=over,
        seed=int(rng.integers(2**63)),
        time_limit=time_limit,
        memory_limit=memory_limit,
    )
    blank = sampler.sample(0)
    # This model has the row that `within` adds.
    model, names, columns = blank._model, tuple(blank.names), np.array(blank._columns(), dtype=int)
    points, whole = _points(values, names)
    n = len(points)
    tested = min(n, _MOST_TESTED, max(1000, _MOST_VALUES // max(len(names), 1)))
    exact = sampler.sample(max(2000, 4 * tested)).values

    limits = Limits() if time_limit is None else Limits(deadline=started + time_limit)
    infeasible = np.flatnonzero(~(whole & _feasible(model, columns, points, exact, limits)))

    points = points[rng.permutation(n)[:tested]]
    p_value, by_variable = compare(points, exact, _directions(model, columns, rng), rng)
    p_value = 0.0 if len(infeasible) else p_value
    observed, expected = points.mean(axis=0), exact.mean(axis=0)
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


def _points(values: Any, names: tuple[str, ...]) -> tuple[Ints, Bools]:
    """The samples as integers under `names`, and which of them were integers."""
    import pandas as pd

    if hasattr(values, "to_pandas"):
        values = values.to_pandas()
    elif isinstance(values, Iterable) and not isinstance(values, str | np.ndarray | pd.DataFrame):
        values = values if isinstance(values, Mapping) else list(values)
    try:
        frame = pd.DataFrame(values)
    except (TypeError, ValueError) as error:
        raise ModelError(f"values must be a table, one row a sample: {error}") from None
    if not len(frame):
        raise ModelError("there are no samples to check")
    if not isinstance(frame.columns, pd.RangeIndex):
        frame = frame.rename(columns=str)
        if missing := [name for name in names if name not in frame.columns]:
            raise ModelError(
                f"the samples have no column {missing[0]!r} ({len(missing)} missing in all): name "
                "the columns after the variables, or choose the variables with over= (--over)"
            )
        frame = frame[list(names)]
        if frame.columns.has_duplicates:
            twice = frame.columns[frame.columns.duplicated()][0]
            raise ModelError(f"the samples have two columns named {twice!r}")
    if frame.shape[1] != len(names):
        raise ModelError(
            f"the samples have {frame.shape[1]} columns for {len(names)} variables: "
            "give one row a sample, in the order of samples.names"
        )
    points, whole = np.empty(frame.shape, dtype=np.int64, order="F"), np.ones(len(frame), bool)
    for j, (_, column) in enumerate(frame.items()):
        numbers = pd.to_numeric(column, errors="coerce").to_numpy(np.float64, na_value=np.nan)
        if not np.isfinite(numbers).all():
            i = int(np.argmin(np.isfinite(numbers)))
            raise ModelError(
                f"sample {i + 1} (counting from 1) has no number for {names[j]!r}: "
                f"found {str(column.iat[i])[:40]!r}"
            )
        points[:, j] = np.rint(numbers).clip(-(2.0**61), 2.0**61)
        whole &= np.abs(numbers - points[:, j]) <= _ROUNDING
    return points, whole


def _feasible(model: Model, columns: Ints, points: Ints, exact: Ints, limits: Limits) -> Bools:
    """Judged on the model's own rows, so that nothing rests on presolve."""
    reading = Reading(model, limits)
    lower, upper = (ends[columns] for ends in reading.box)
    feasible = np.asarray(((points >= lower) & (points <= upper)).all(axis=1))

    sizes = np.full(len(model.names), np.inf)
    sizes[columns] = np.maximum(np.abs(points[feasible]).max(axis=0, initial=0), 1)
    activity = reading.row_sums(np.abs(reading.data) * sizes[model.A.indices])
    quick = reading.plain & (activity <= MOST_STEPS)
    A = with_data(model.A, reading.data)[np.flatnonzero(quick)][:, columns]
    step = max(1, _MOST_VALUES // max(*A.shape, 1))
    for start in range(0, len(points), step):
        sums = times(A, points[start : start + step].T).T
        holds = (sums >= reading.low[quick]) & (sums <= reading.high[quick])
        feasible[start : start + step] &= holds.all(axis=1)
    if quick.all():
        return feasible

    system = reading.system(limits, np.flatnonzero(~quick))
    mip = Mip(system, limits)
    ids = point_ids(np.concatenate([points, exact]))
    verdicts = dict.fromkeys(ids[len(points) :].tolist(), True)
    for i in limits.checked(np.flatnonzero(feasible)):
        if ids[i] not in verdicts:
            fixed = dict(zip(columns.tolist(), points[i].tolist(), strict=True))
            if len(fixed) == system.size:
                verdicts[ids[i]] = all(row.holds(fixed) for row in system.rows)
            else:
                verdicts[ids[i]] = mip.vertex({}, fixed) is not None
        feasible[i] = verdicts[ids[i]]
    return feasible


def _directions(model: Model, columns: Ints, rng: np.random.Generator) -> Floats:
    """Where solvers' answers stand out: the weight, the objective, the sum, and rows' slack."""
    rows = rng.permutation(np.flatnonzero(model.row_lower < model.row_upper))[:_ROWS_TESTED]
    forms = [model.log_weight, model.objective, np.ones(len(model.names)), model.A[rows].toarray()]
    return np.vstack(forms)[:, columns]
