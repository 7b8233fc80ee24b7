"""A problem and its keywords, turned into the distribution that they describe."""

import math
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import fields, is_dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from truedraw._errors import InfeasibleError, ModelError
from truedraw._limits import Limits
from truedraw.api.columns import Columns, is_by_variable, with_declared
from truedraw.api.options import Options
from truedraw.api.variables import references
from truedraw.api.within import near_optimal
from truedraw.backends.conflict import infeasible_error
from truedraw.engine import totals
from truedraw.engine.chain.rivals import Rivals
from truedraw.engine.planner import Planner
from truedraw.model import Bools, Floats, Ints, Model
from truedraw.model.modellers import Reference
from truedraw.presolve.pipeline import Presolved
from truedraw.program.target import Target, refuse_steep

_CANCELLED = 1e-6  # a sum this much smaller than its terms has about nine digits left


class Distribution:
    """The presolved model, with a planner for each independent part.

    `asked` counts the samples that have been planned for under the present weights, and `chains`
    has those that have been started under them.
    """

    presolved: Presolved
    parts: list[Planner]
    chains: dict[Planner, Rivals]
    log_weight: Floats
    _shared: float

    def __init__(self, model: Model, options: Options, limits: Limits) -> None:
        over = None if options.over is None else list(limits.checked(references(options.over)))
        model = with_declared(model, over or [])
        self._beta = options.beta
        self._over = _columns(model, over, limits)
        self._bundle = options.method != "gumbel-plain"  # whose cost multiplies over a bundle
        self.asked = 0
        with naming_conflicts(model, limits):
            self.model = near_optimal(model, options.within, limits)
            self._presolve(self._weight(model.log_weight), limits)
        self.names = tuple(model.names[j] for j in self.presolved.columns)

    def places(self, columns: Sequence[int], keyword: str) -> Ints:
        """Where these columns of the model stand in a sample."""
        place = {j: k for k, j in enumerate(self.presolved.columns.tolist())}
        if missing := [j for j in columns if j not in place]:
            raise ModelError(
                f"{keyword} names {self.model.names[missing[0]]!r}, which is not sampled: use "
                "integer variables, and add them to `over` if it is set"
            )
        return np.array([place[j] for j in columns], dtype=np.int64)

    def given(self, columns: Sequence[int], values: Sequence[int], limits: Limits) -> Self:
        """The distribution of the points with these values. Parts that stay keep their planners."""
        lower, upper = self.model.lower.copy(), self.model.upper.copy()
        chosen = list(columns)
        lower[chosen] = np.maximum(lower[chosen], values)
        upper[chosen] = np.minimum(upper[chosen], values)
        other = copy(self)
        vars(other).pop("whole", None)
        other.model = replace(self.model, lower=lower, upper=upper)
        other.asked = 0
        with naming_conflicts(other.model, limits):
            other._presolve(self.log_weight, limits, self.parts)
        if not np.array_equal(other.presolved.columns, self.presolved.columns):
            # Fixing values can pin a continuous variable to an integer, which gives it a column.
            other._over = self.presolved.columns
            other._presolve(self.log_weight, limits, self.parts)
        return other

    def means(self, limits: Limits, keep_tiny: bool = False) -> Floats:
        """The exact mean of each sampled variable; NaN where its part does not compile.

        Where presolve wrote x as 1 − y, a tiny mean is lost in the rounding of y's. With
        `keep_tiny`, such a model is summed again, in variables that are 0 where it is likely.
        """
        presolved = self.presolved
        means, is_blurred = _means(presolved, self.parts, limits)
        if keep_tiny and is_blurred.any():
            limits = limits.less(sum(part.nbytes for part in self.parts))
            weight = self.log_weight
            near = np.nan_to_num(means)
            turned = Presolved(self.model, self._over, weight, limits, self._bundle, near)
            parts = [Planner(target) for target in turned.targets(weight, limits)[0]]
            finer, _ = _means(turned, parts, limits)
            means = np.where(is_blurred & ~np.isnan(finer), finer, means)
        means = np.clip(means, -presolved.reach, presolved.reach)
        columns = presolved.columns
        sampled = means.take(presolved.known.searchsorted(columns))
        return np.clip(sampled, self.model.lower[columns], self.model.upper[columns])

    def log_partition(self, limits: Limits) -> float:
        """Exact, or LimitError."""
        return self.log_constant + math.fsum(totals.log_partition(p, limits) for p in self.parts)

    def reweight(self, log_weight: Any, limits: Limits) -> None:
        """Nothing changes if the weights are refused."""
        if is_by_variable(log_weight):
            log_weight = _by_name(self.model, log_weight)
        elif self.model.helpers:
            log_weight = _with_helpers(self.model, log_weight)
        model = replace(self.model, log_weight=log_weight)
        weight = self._weight(model.log_weight)
        if self.presolved.can_weigh(weight):
            with naming_conflicts(model, limits):
                targets, self._shared = _targets(self.presolved, weight, limits)
            self.log_weight = weight
            self.chains = {}
            for planner, target in zip(self.parts, targets, strict=True):
                planner.reweight(target)
        else:
            self._presolve(weight, limits)
        self.model = model
        self.asked = 0
        vars(self).pop("whole", None)

    @cached_property
    def whole(self) -> Planner:
        return Planner(self.presolved.whole(self.log_weight))

    @property
    def log_constant(self) -> float:
        """The log weight that every point has besides those of its parts."""
        model = self.model
        return self._shared + model.log_weight_constant - self._beta * model.objective_constant

    def _presolve(self, weight: Floats, limits: Limits, planned: Sequence[Planner] = ()) -> None:
        presolved = Presolved(self.model, self._over, weight, limits, self._bundle)
        targets, self._shared = _targets(presolved, weight, limits)
        self.presolved = presolved
        self.log_weight = weight
        self.parts = []
        self.chains = {}
        spare = {_contents(planner.target): planner for planner in planned}
        for target in targets:
            limits.check_time()
            same = spare.pop(_contents(target), None) if spare else None
            self.parts.append(same or Planner(target))

    def _weight(self, log_weight: Floats) -> Floats:
        weight = log_weight - self._beta * self.model.objective
        refuse_steep(np.abs(weight).max(initial=0))
        return weight


def _means(presolved: Presolved, parts: list[Planner], limits: Limits) -> tuple[Floats, Bools]:
    """Of the known variables, and whether each is a difference that has lost many digits."""
    of_parts = []
    for part in parts:
        means = totals.means(part, limits)
        of_parts.append(np.full(part.target.program.size, np.nan) if means is None else means)
        limits = limits.less(part.nbytes)
    point = presolved.join([means[:, None] for means in of_parts], 1)
    known = presolved.restore(point)[:, 0]
    return known, np.abs(known) < _CANCELLED * presolved.term_sizes(point[:, 0])


def _targets(presolved: Presolved, weight: Floats, limits: Limits) -> tuple[list[Target], float]:
    targets, shared = presolved.targets(weight, limits)
    # A variable in no row is drawn by itself, from its heavy end, however far away that is.
    linked = (target for target in targets if target.program.A.nnz or target.extension)
    refuse_steep(math.fsum(_nats(target, limits) for target in linked))
    return targets, shared


def _nats(target: Target, limits: Limits) -> float:
    """About the largest log weight that has to be told from its neighbours."""
    return float(np.abs(target.c) @ target.program.upper) + abs(target.hidden_bound(limits))


@contextmanager
def naming_conflicts(model: Model, limits: Limits) -> Iterator[None]:
    """Give the bare InfeasibleError of presolve and the engine a message about the user's rows."""
    try:
        yield
    except InfeasibleError as error:
        if error.args:
            raise
        raise infeasible_error(model, limits) from None


def _columns(model: Model, over: list[Reference] | None, limits: Limits) -> Ints | None:
    if over is None:
        if model.over is None:
            return None
        wanted = set(model.over)
        position = {name: j for j, name in enumerate(model.names) if name in wanted}
        return np.array([position[name] for name in dict.fromkeys(model.over)], dtype=np.int64)
    if not len(columns := Columns(model, "over").of(limits.checked(over))):
        raise ModelError("over is empty: name at least one variable, or leave it out")
    return columns


def _by_name(model: Model, weights: Any) -> Floats:
    vector = np.zeros(len(model.names))
    for setting in Columns(model, "log_weight").settings(weights):
        vector[setting.column] += setting.sign * setting.number
    return vector


def _with_helpers(model: Model, weights: Any) -> Any:
    """The user gives a weight for each variable of theirs, and knows of no helpers."""
    own = ~np.isin(model.names, list(model.helpers))
    if np.shape(weights) != (own.sum(),):
        return weights
    vector = np.zeros(len(own), dtype=object)
    vector[own] = weights
    return vector


def _contents(thing: Any) -> Hashable:
    """Equal only for targets that hold the same data. An object of unknown kind equals itself."""
    if isinstance(thing, np.ndarray):
        return thing.dtype.str, thing.shape, thing.tobytes()
    if isinstance(thing, csr_array):
        return thing.shape, *map(_contents, (thing.data, thing.indices, thing.indptr))
    if is_dataclass(thing):
        return tuple(
            _contents(getattr(thing, field.name)) for field in fields(thing) if field.compare
        )
    return thing if isinstance(thing, Hashable) else id(thing)
