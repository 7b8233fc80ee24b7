"""`ranges`: the least and the greatest value that each variable can have.

Parts that compile are read from their diagrams. The other ends need MIP solves, and a solution
found for one end often attains others too, which spares their solves.
"""

from typing import Any

import numpy as np

from truedraw._errors import InfeasibleError, LimitError, ModelError, explained
from truedraw._limits import Limits
from truedraw.api.distribution import explaining_infeasibility
from truedraw.api.options import Options
from truedraw.api.over import resolve_over
from truedraw.api.progress import Show, StepProgress, show_progress
from truedraw.api.within import Within, near_optimal
from truedraw.backends.mip import Mip, Unbounded
from truedraw.backends.reading import CappedModel, Reading
from truedraw.engine.conditioning import Compiled
from truedraw.engine.planner import Planner
from truedraw.model import Floats, Ints, Model, as_model
from truedraw.presolve.pipeline import Presolved
from truedraw.presolve.sampled import without_helpers

_COMPILING_WORK = 2e9  # shared among the parts, by their numbers of terms
_MIN_COMPILING_WORK = 1e8  # for each part
_DRAWS = 100  # from a compiled model, which reach most ends without a pass for each
_QUICK_NODES, _MANY_NODES = 10, 10_000


def ranges(
    problem: Any,
    within: Within = None,
    over: Any = None,
    time_limit: float | None = None,
    *,
    progress: Show = None,
) -> Any:
    """A DataFrame by variable, with its proved `low` and `high` over the solutions within the gap.

    They are equal for a forced variable. `over` chooses the variables, which may be continuous.
    Where a file names its features, a third column has those names.
    """
    import pandas as pd

    limits = Options(time_limit=time_limit, within=within).limits()
    steps = StepProgress("ends of ranges")
    try:
        with show_progress(steps, progress):
            model, columns = resolve_over(as_model(problem, limits), over, limits)
            if columns is None:
                columns = without_helpers(model, np.arange(len(model.names)))
            with explaining_infeasibility(model, limits):
                model = near_optimal(model, within, limits)
                ends = _Ends(model, columns, steps, limits)
                if not _by_compiling(model, ends, over is not None, limits):
                    _by_solving(model, ends, limits)
    except LimitError as error:
        outcome = f"no ranges, with {steps.done:,} of {steps.total:,} ends proved"
        advice = "Try a higher time_limit, or fewer variables in over= (--over)"
        raise explained(outcome, error, advice) from None
    values = ends.seen[:, columns].T + 0.0  # which turns −0 into 0
    is_whole = model.integer[columns].all() and (np.abs(values) < 2**63).all()
    names = [model.names[j] for j in columns]
    frame = pd.DataFrame(values.astype(np.int64) if is_whole else values, names, ["low", "high"])
    if model.features:
        frame["feature"] = [model.features.get(name, "") for name in names]
    return frame


class _Ends:
    """The two ends of each variable's range: side 0 is the low end, and side 1 the high.

    `seen` has the extreme values in the solutions so far. It and `proved_bounds` have a row for
    each side. An end is *settled* when the two agree, and *open* until then.
    """

    def __init__(self, model: Model, columns: Ints, steps: StepProgress, limits: Limits) -> None:
        self.columns = columns
        self.proved_bounds = np.array(Reading(model, limits).box)
        self.seen = np.repeat([[np.inf], [-np.inf]], len(model.names), axis=1)
        self._steps = steps
        steps.total = 2 * len(columns)

    def unsettled(self) -> tuple[Ints, Ints]:
        """The side and the column of each end that is not settled. It also updates the progress."""
        sides, places = np.nonzero((self.seen != self.proved_bounds)[:, self.columns])
        self._steps.done = self._steps.total - len(sides)
        return sides, self.columns[places]

    def record(self, columns: Ints | slice, points: Floats) -> None:
        """Record these columns' values at some solutions. `points` has a row for each column."""
        self.seen[0, columns] = np.minimum(self.seen[0, columns], points.min(axis=1))
        self.seen[1, columns] = np.maximum(self.seen[1, columns], points.max(axis=1))

    def prove(self, side: Any, column: Any, value: Any) -> None:
        """Settle these ends at this value. Each argument may be an array."""
        self.seen[side, column] = self.proved_bounds[side, column] = value


def _by_compiling(model: Model, ends: _Ends, is_projected: bool, limits: Limits) -> bool:
    """Prove the ranges in each part that compiles quickly.

    True if every part compiled, which shows that the model is feasible, and no end is left open.
    """
    integers = ends.columns[model.integer[ends.columns]]
    no_weight = np.zeros(len(model.names))
    try:
        sampled = integers if is_projected or model.over else None
        presolved = Presolved(model, sampled, no_weight, limits, bundle=True)
    except ModelError:
        return False  # such as for an unbounded variable, which a solver can still answer for
    targets, _ = presolved.targets(no_weight, limits)
    terms = 1 + sum(target.program.A.nnz for target in targets)
    envelopes = []
    variables = []
    for target, part_variables in zip(targets, presolved.parts, strict=True):
        work = max(_COMPILING_WORK * target.program.A.nnz / terms, _MIN_COMPILING_WORK)
        if envelope := Planner(target).exact_envelope(work, limits):
            envelopes.append(envelope)
            variables.append(part_variables)
            limits = limits.with_less_memory(envelope.nbytes)
    all_compiled = len(envelopes) == len(targets)
    if all_compiled:
        rng = np.random.default_rng(0)
        points = presolved.join([envelope.draw(_DRAWS, rng) for envelope in envelopes], _DRAWS)
        ends.record(presolved.known, presolved.restore(points))
    compiled = Compiled(envelopes, variables) if envelopes else None
    for j in limits.checked(np.intersect1d(ends.unsettled()[1], presolved.known).tolist()):
        # Column j is a linear form in the presolved variables, plus an offset.
        form, offset = presolved.form(j)
        if not form:  # presolve fixed it
            ends.prove([0, 1], j, offset)
        elif compiled and compiled.covers(form):
            ends.prove([0, 1], j, np.add(compiled.range_of(form), offset))
    return all_compiled and not len(ends.unsettled()[0])


def _by_solving(model: Model, ends: _Ends, limits: Limits) -> None:
    """Settle the open ends by MIP solves. A solution found for one end may settle others."""
    mip = Mip(model, limits)
    # Under `within`, the model comes with an optimal point.
    first_point = model.optimum if isinstance(model, CappedModel) else None
    if first_point is None and (first_point := mip.minimise(np.zeros(len(model.names)))) is None:
        raise InfeasibleError
    ends.record(slice(None), first_point[:, None])
    while _settle_two_valued(model, mip, ends):
        pass
    while True:
        sides, columns = ends.unsettled()
        if not len(sides):
            return
        side, j = sides[0], columns[0]
        cost = np.zeros(len(model.names))
        cost[j] = -1 if side else 1  # the high end is the minimum of −x
        try:
            point = _optimal_point(mip, cost)
        except Unbounded:
            ends.prove(side, j, -cost[j] * np.inf)
        else:
            ends.record(slice(None), point[:, None])
            ends.prove(side, j, point[j])


def _settle_two_valued(model: Model, mip: Mip, ends: _Ends) -> bool:
    """Seek the unseen value of every open two-valued variable at once. False if none is open.

    If even the optimum changes none of them, that one solve proves them all fixed.
    """
    sides, columns = ends.unsettled()
    has_two = model.integer[columns] & (np.diff(ends.proved_bounds, axis=0)[0, columns] == 1)
    sides, columns = sides[has_two], columns[has_two]
    if not len(columns):
        return False
    cost = np.zeros(len(model.names))
    cost[columns] = np.where(sides, -1, 1)
    seen_values = ends.seen[sides, columns]
    point, is_best = mip.improve(cost, _QUICK_NODES)
    if point is None or ((point[columns] == seen_values).all() and not is_best):
        point = _optimal_point(mip, cost)
    ends.record(slice(None), point[:, None])
    if (point[columns] == seen_values).all():
        ends.prove(sides, columns, seen_values)
    return True


def _optimal_point(mip: Mip, cost: Floats) -> Floats:
    """A point of least cost, in a model that is known to be feasible."""
    point, is_best = mip.improve(cost, _MANY_NODES)
    if point is None or not is_best:
        point = mip.minimise(cost)
    assert point is not None
    return point
