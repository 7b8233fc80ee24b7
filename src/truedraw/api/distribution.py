"""A problem and its keywords, turned into the distribution that they describe."""

import math
from collections.abc import Hashable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from copy import copy
from dataclasses import fields, is_dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from truedraw._errors import InfeasibleError, ModelError
from truedraw._limits import Limits
from truedraw.api.columns import Columns, is_by_variable
from truedraw.api.options import Options
from truedraw.api.over import chosen, warn_of_left_out
from truedraw.api.restoring import Restorer
from truedraw.api.value_weights import weighed
from truedraw.api.within import near_optimal
from truedraw.backends.conflict import infeasible_error
from truedraw.engine import totals
from truedraw.engine.chain.portfolio import ChainPortfolio
from truedraw.engine.planner import Planner
from truedraw.model import Bools, Floats, Ints, Model
from truedraw.presolve.pipeline import Presolved
from truedraw.program.target import Target, refuse_steep

_CANCELLED = 1e-6  # a sum this much smaller than its terms has about nine digits left


class Distribution:
    """The presolved model, with a planner for each independent part.

    `asked` counts the samples that have been planned for under the present weights, and `chains`
    has those that have been started under them. `stated` is `model` without the helpers that carry
    weights.
    """

    presolved: Presolved
    parts: list[Planner]
    chains: dict[Planner, ChainPortfolio]
    log_weight: Floats
    _shared: float

    def __init__(self, model: Model, options: Options, limits: Limits) -> None:
        model, self._over = chosen(model, options.over, limits)
        self._beta = options.beta
        self.for_chains = options.allows_chains
        self._bundle = options.method != "gumbel-plain"  # whose cost multiplies over a bundle
        self._columns: dict[str, Columns] = {}
        self.asked = 0
        with naming_conflicts(model, limits):
            near = near_optimal(model, options.within, limits)
            self._weighed = weighed(near, options.weights, self.for_chains, limits)
        self.stated = self._weighed.allowed
        self.model = self._weighed.model
        self.caveat = self._weighed.caveat
        with self.naming_conflicts(limits):
            self._presolve(self._weight(self.model), limits)
        columns = self.presolved.columns
        self.names = tuple(model.names[j] for j in columns)
        if self._over is None and self.presolved.is_projected:
            warn_of_left_out(model, columns)

    def naming_conflicts(self, limits: Limits) -> AbstractContextManager[None]:
        return naming_conflicts(self.stated, limits, self.caveat)

    def columns(self, keyword: str) -> Columns:
        if keyword not in self._columns:
            self._columns[keyword] = Columns(self.stated, keyword)
        return self._columns[keyword]

    def places(self, columns: Sequence[int], keyword: str) -> list[int]:
        """Where these columns of the model stand in a sample."""
        if missing := [j for j in columns if j not in self._place]:
            raise ModelError(
                f"{keyword} names {self.model.names[missing[0]]!r}, which is not sampled: use "
                "integer variables, and add them to `over` if it is set"
            )
        return [self._place[j] for j in columns]

    def under(self, model: Model, limits: Limits) -> Self:
        """A copy for this model with narrower bounds or more helpers, which shares its plans."""
        other = copy(self)
        other.remodel(model, limits)
        return other

    def remodel(self, model: Model, limits: Limits) -> None:
        """As `under`, in place. Parts that stay as they are keep their planners."""
        columns = self.presolved.columns
        planned = self.parts
        self.model = model
        self.asked = 0
        self._presolve(self._weight(model), limits, planned)
        if not np.array_equal(self.presolved.columns, columns):
            # Fixing values can pin a continuous variable to an integer, which gives it a column.
            self._over = columns
            self._presolve(self.log_weight, limits, planned)

    def means(self, columns: Ints, limits: Limits, keep_tiny: bool = False) -> Floats:
        """The exact mean of each of these known columns; NaN where its part does not compile.

        Where presolve wrote x as 1 − y, a tiny mean is lost in the rounding of y's. With
        `keep_tiny`, such a model is summed again, in variables that are 0 where it is likely.
        """
        presolved = self.presolved
        means, is_blurred = _means(presolved, self.parts, limits)
        if keep_tiny and is_blurred.any():
            limits = limits.less(sum(part.nbytes for part in self.parts))
            weight = self.log_weight
            near = np.nan_to_num(means)
            turned = Presolved(self.model, self._over, self._first, limits, self._bundle, near)
            parts = [Planner(target) for target in turned.targets(weight, limits)[0]]
            finer, _ = _means(turned, parts, limits)
            means = np.where(is_blurred & ~np.isnan(finer), finer, means)
        means = np.clip(means, -presolved.reach, presolved.reach)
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
        weight = self._weight(model)
        if self.presolved.can_weigh(weight):
            with self.naming_conflicts(limits):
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

    @cached_property
    def restorer(self) -> Restorer:
        return Restorer(self.model, self.presolved)

    @cached_property
    def _place(self) -> dict[int, int]:
        return {j: k for k, j in enumerate(self.presolved.columns.tolist())}

    @property
    def log_constant(self) -> float:
        """The log weight that every point has besides those of its parts."""
        model = self.model
        own = model.log_weight_constant - self._beta * model.objective_constant
        return self._shared + own + self._weighed.constant

    def _presolve(self, weight: Floats, limits: Limits, planned: Sequence[Planner] = ()) -> None:
        """Nothing changes until nothing more can fail."""
        presolved = Presolved(self.model, self._over, weight, limits, self._bundle)
        targets, shared = _targets(presolved, weight, limits)
        spare = {_contents(planner.target): planner for planner in planned}
        parts = []
        for target in limits.checked(targets):
            same = spare.pop(_contents(target), None) if spare else None
            parts.append(same or Planner(target))
        self.presolved = presolved
        self._first = weight  # which decided what variables are known, whatever weights follow
        self.log_weight = weight
        self._shared = shared
        self.parts = parts
        self.chains = {}
        vars(self).pop("whole", None)
        vars(self).pop("restorer", None)

    def _weight(self, model: Model) -> Floats:
        weight = model.log_weight - self._beta * model.objective
        of_values = self._weighed.log_weight
        weight[: len(of_values)] += of_values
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
def naming_conflicts(model: Model, limits: Limits, caveat: str = "") -> Iterator[None]:
    """Give the bare InfeasibleError of presolve and the engine a message about the user's rows."""
    try:
        yield
    except InfeasibleError as error:
        if error.args:
            raise
        raise InfeasibleError(f"{caveat}{infeasible_error(model, limits)}") from None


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
