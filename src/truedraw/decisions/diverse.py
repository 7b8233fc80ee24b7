"""`diverse`: solutions that are far from each other, by max-min diversity.

A `Spread` starts as n *copies* of the optimum. Large neighbourhood search first makes them
distinct, with an exact search as the fallback, and then moves them apart. Where ranges are too wide
for that, the solutions are picked from random samples. The *box* is a finite lower and upper bound
for each integer.
"""

import time
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from truedraw._errors import InfeasibleError, LimitError, ModelError, explained, warn
from truedraw._limits import Limits
from truedraw._text import counted, listed
from truedraw.api.distribution import explaining_infeasibility
from truedraw.api.options import Options, Seed, seed_sequence, whole_number
from truedraw.api.over import resolve_integer_over
from truedraw.api.progress import Show, StepProgress, show_progress
from truedraw.api.sampler import sample
from truedraw.api.samples import Samples, non_random_samples
from truedraw.api.thresholds import ModelExtender
from truedraw.api.within import Within, near_optimal
from truedraw.backends.mip import Mip, Unbounded
from truedraw.backends.reading import CappedModel, Reading
from truedraw.backends.suggestion import MAX_BRANCHING_RANGE
from truedraw.decisions.spreading import Spread
from truedraw.model import Bools, Floats, Ints, Model, as_model
from truedraw.presolve.bounds import implied_bounds

MAX_SOLUTIONS = 1000
_SECONDS_PER_SOLUTION = 2.5  # with no time_limit, distinct solutions are moved for this long
_POOL_SIZE = 5000  # samples to choose from
_SAMPLING_SECONDS = 10.0
_UNBOUNDED_RADIUS = 1000  # how far from the optimum an integer with no bound may go
_RESERVED_TIME_SHARE = 0.02  # of time_limit, kept for ending the last solve


def diverse(
    problem: Any,
    n: int,
    within: Within = None,
    over: Any = None,
    seed: Seed = None,
    time_limit: float | None = None,
    *,
    progress: Show = None,
) -> Samples:
    """n solutions that are as far from each other as a search can find, the optimum first.

    It raises the least distance between any two: the sum, over the integer variables or those in
    `over`, of each one's difference as a share of its range. They are not random samples. At
    `time_limit` it returns those that it has. The keywords are as in `Sampler`.
    """
    start = time.time()
    limits = Options(time_limit=time_limit, within=within).limits()
    if whole_number(n, "n", least=1) > MAX_SOLUTIONS:
        raise ModelError(
            f"n is {n:,}, and at most {MAX_SOLUTIONS:,} solutions can be spread out: for more, "
            "use sample(replace=False)"
        )
    rng = np.random.default_rng(seed_sequence(seed))
    steps = StepProgress("solutions", n)
    with show_progress(steps, progress):
        try:
            model, columns = resolve_integer_over(as_model(problem, limits), over, limits)
            with explaining_infeasibility(model, limits):
                model = near_optimal(model, within, limits)
                optimum = _optimum(model, limits)
            box, is_unbounded = _box(model, optimum, limits)
            spread = Spread(model, columns, box, optimum, n, rng, limits)
        except LimitError as error:
            raise explained("no optimum to start from", error, "Try a higher limit") from None
        limits = limits.holding_back_time(_RESERVED_TIME_SHARE)
        points = None
        lower, upper = box
        if (upper - lower)[columns].max() > MAX_BRANCHING_RANGE:  # too wide for HiGHS to branch on
            points = _from_samples(model, columns, spread, n, rng, limits)
        if points is None:
            spreading_limits = (
                Limits(deadline=start + _SECONDS_PER_SOLUTION * n) if time_limit is None else limits
            )
            points = _by_search(
                model, columns, is_unbounded, spread, steps, limits, spreading_limits
            )
    return non_random_samples(
        points.astype(np.int64), model, columns, "diverse", time.time() - start
    )


def _by_search(
    model: Model,
    columns: Ints,
    is_unbounded: Bools,
    spread: Spread,
    steps: StepProgress,
    limits: Limits,
    spreading_limits: Limits,
) -> Floats:
    """Make solutions distinct within `limits`, then move them apart within `spreading_limits`.

    If there are too few, it warns and returns those that it has.
    """
    asked = f"{steps.total} solutions were asked for"
    try:
        has_enough = _make_distinct(spread, model, columns, steps, limits)
    except LimitError as error:
        found = counted(len(spread.distinct()), "solution")
        warn(f"{asked}, and the search ended with {found}: {error}")
        return spread.distinct()
    if not has_enough:
        message = f"{asked}, and the model has only {len(spread.distinct())}"
        if unbounded := [repr(model.names[j]) for j in columns[is_unbounded[columns]]]:
            message += (
                f" within {_UNBOUNDED_RADIUS:,} of the optimum: for more, bound {listed(unbounded)}"
            )
        warn(message)
    with suppress(LimitError):
        while has_enough and spread.can_improve:
            steps.state = f"least distance {spread.least_distance:.4g}"
            spread.step(spreading_limits)
    return spread.distinct()


def _from_samples(
    model: Model, columns: Ints, spread: Spread, n: int, rng: np.random.Generator, limits: Limits
) -> Floats | None:
    """Choose among many samples by farthest-point traversal, starting from the optimum.

    This is for ranges too wide for HiGHS to branch on. None if it does not soon give n solutions.
    """
    over = [model.names[j] for j in columns]
    seconds = float(np.clip(limits.seconds_left() / 2, 0, _SAMPLING_SECONDS))
    unweighted = replace(model, log_weight=0 * model.log_weight)
    try:
        pool = sample(
            unweighted, _POOL_SIZE + 10 * n, over=over, seed=rng, time_limit=seconds, progress=False
        ).values
    except (LimitError, ModelError):
        return None
    points = [spread.distinct()[0]]
    distance_to_chosen = np.full(len(pool), np.inf)
    while len(points) < n:
        distance_to_chosen = np.minimum(
            distance_to_chosen, np.abs(pool - points[-1]) @ spread.inverse_ranges
        )
        if not distance_to_chosen.any():
            return None  # every sample is chosen already
        points.append(pool[distance_to_chosen.argmax()])
    return np.array(points)


def _optimum(model: Model, limits: Limits) -> Floats:
    """An optimal point of the model."""
    if isinstance(model, CappedModel) and model.optimum is not None:
        return model.optimum  # `within` has found one already
    try:
        point = Mip(model, limits).minimise(model.objective)
    except Unbounded:
        raise ModelError("the objective is unbounded, so there is no optimum: bound it") from None
    if point is None:
        raise InfeasibleError
    return point


def _box(model: Model, optimum: Floats, limits: Limits) -> tuple[tuple[Floats, Floats], Bools]:
    """Finite ranges for the integers: their own bounds, or else those that the rows imply.

    Also returns which integers have neither, and so are kept near the optimum.
    """
    exact_rows = Reading(model, limits)
    none_sampled = np.zeros_like(model.integer)  # so that an unbounded integer is no error
    lower, upper = implied_bounds(exact_rows, none_sampled, limits)
    ends = []
    for declared, implied, sign in zip(exact_rows.box, (lower, upper), (-1, 1), strict=True):
        # A declared bound that is too large to sample counts as none.
        end = np.where(np.abs(declared) < np.abs(optimum) + 2**50, declared, implied)
        ends.append(
            np.where(model.integer & np.isinf(end), optimum + sign * _UNBOUNDED_RADIUS, end)
        )
    return (ends[0], ends[1]), model.integer & np.isinf(upper - lower)


def _make_distinct(
    spread: Spread, model: Model, columns: Ints, steps: StepProgress, limits: Limits
) -> bool:
    """Replace copies until all solutions differ.

    False if the model has too few solutions. All that it has are then in the spread.
    """
    while len(found := spread.distinct()) < steps.total:
        steps.done = len(found)
        if spread.move_a_copy(limits):
            continue
        if (point := _different_solution(model, columns, spread.box, found, limits)) is None:
            return False
        spread.replace_a_copy(point)
    steps.done = steps.total
    return True


def _different_solution(
    model: Model, columns: Ints, box: tuple[Floats, Floats], found: Floats, limits: Limits
) -> Floats | None:
    """A solution that differs from each of those `found`, by an exact search; None if none does.

    Each of them gets a no-good cut: a row that forbids agreeing with it in every column.
    """
    extender = ModelExtender(model, "diverse")
    agreements: list[dict[int, float]] = [{} for _ in found]
    for j, found_values in zip(columns.tolist(), found.T.astype(np.int64).tolist(), strict=True):
        values = sorted(set(found_values))
        span = int(box[0][j]), int(box[1][j])
        extender.add_row({j: 1}, *span)
        is_at = dict(zip(values, extender.indicators(j, span, values), strict=True))
        for agreement, value in zip(agreements, found_values, strict=True):
            agreement[is_at[value]] = 1
    for agreement in agreements:
        extender.add_row(agreement, -np.inf, len(columns) - 1)
    others = extender.model()
    point = Mip(others, limits).minimise(np.zeros(len(others.names)))
    return None if point is None else point[: len(model.names)]
