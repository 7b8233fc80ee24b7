"""The distribution that a model and the keywords describe, presolved into independent parts.

It applies `over`, `within`, `weights` and `beta`, and keeps the planners' work when weights or
bounds change. A *column* is a variable's index in the model. A *helper* is an auxiliary variable
that the others determine, and that samples leave out.
"""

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
from truedraw.api.over import resolve_over, warn_of_left_out
from truedraw.api.restoring import Restorer
from truedraw.api.value_weights import with_value_weights
from truedraw.api.within import near_optimal
from truedraw.backends.conflict import infeasible_error
from truedraw.engine import totals
from truedraw.engine.chain.portfolio import ChainPortfolio
from truedraw.engine.planner import Planner
from truedraw.model import Bools, Floats, Ints, Model
from truedraw.presolve.pipeline import Presolved
from truedraw.program.target import Target, refuse_steep

_CANCELLATION_RATIO = 1e-6  # a sum this much smaller than its terms has about nine digits left


class Distribution:
    """The presolved model, with a planner for each independent part.

    `user_model` is the user's model, restricted by `within` and by any `weights` of 0. `model` adds
    the helpers that carry `weights`, and `log_weight` is the total log weight of each of its
    columns. `error_prefix` starts any message about infeasibility.

    `samples_asked` counts the samples planned for under the present weights, and `chains` holds the
    Markov chains started under them.
    """

    presolved: Presolved
    parts: list[Planner]
    chains: dict[Planner, ChainPortfolio]
    log_weight: Floats
    _shared_log_weight: float

    def __init__(self, model: Model, options: Options, limits: Limits) -> None:
        model, self._over = resolve_over(model, options.over, limits)
        self._beta = options.beta
        self.for_chains = options.allows_chains
        # Presolve may bundle tiny parts into one, but the costs of a plain search would multiply.
        self._bundle = options.method != "gumbel-plain"
        self._columns: dict[str, Columns] = {}
        self.samples_asked = 0
        with explaining_infeasibility(model, limits):
            near_optimal_model = near_optimal(model, options.within, limits)
            self._weighted = with_value_weights(
                near_optimal_model, options.weights, self.for_chains, limits
            )
        self.user_model = self._weighted.allowed
        self.model = self._weighted.model
        self.error_prefix = self._weighted.error_prefix
        with self.explaining_infeasibility(limits):
            self._presolve(self._combined_log_weight(self.model), limits)
        columns = self.presolved.columns
        self.names = tuple(model.names[j] for j in columns)
        if self._over is None and self.presolved.is_projected:
            warn_of_left_out(model, columns)

    def explaining_infeasibility(self, limits: Limits) -> AbstractContextManager[None]:
        return explaining_infeasibility(self.user_model, limits, self.error_prefix)

    def columns(self, keyword: str) -> Columns:
        """The lookup of the user's variables, which blames `keyword` in its errors."""
        if keyword not in self._columns:
            self._columns[keyword] = Columns(self.user_model, keyword)
        return self._columns[keyword]

    def sample_positions(self, columns: Sequence[int], keyword: str) -> list[int]:
        """Where these columns of the model stand in a sample."""
        if missing := [j for j in columns if j not in self._sample_position]:
            raise ModelError(
                f"{keyword} names {self.model.names[missing[0]]!r}, which is not sampled: use "
                "integer variables, and add them to `over` if it is set"
            )
        return [self._sample_position[j] for j in columns]

    def copy_for(self, model: Model, limits: Limits) -> Self:
        """A copy for `model`, which is this one's with narrower bounds or more helpers.

        The copy shares the planners of the parts that do not change.
        """
        other = copy(self)
        other.remodel(model, limits)
        return other

    def remodel(self, model: Model, limits: Limits) -> None:
        """As `copy_for`, in place. Parts that stay as they are keep their planners."""
        columns = self.presolved.columns
        planned = self.parts
        self.model = model
        self.samples_asked = 0
        self._presolve(self._combined_log_weight(model), limits, planned)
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
        means, lost_digits = _means(presolved, self.parts, limits)
        if keep_tiny and lost_digits.any():
            limits = limits.with_less_memory(sum(part.nbytes for part in self.parts))
            rough_means = np.nan_to_num(means)
            recentred = Presolved(
                self.model,
                self._over,
                self._presolve_log_weight,
                limits,
                bundle=self._bundle,
                near=rough_means,
            )
            targets, _ = recentred.targets(self.log_weight, limits)
            parts = [Planner(target) for target in targets]
            finer, _ = _means(recentred, parts, limits)
            means = np.where(lost_digits & ~np.isnan(finer), finer, means)
        # Rounding can leave a mean just outside its variable's range.
        means = np.clip(means, -presolved.max_abs, presolved.max_abs)
        sampled = means.take(presolved.known.searchsorted(columns))
        return np.clip(sampled, self.model.lower[columns], self.model.upper[columns])

    def widths(self, columns: Ints) -> Floats:
        """For each of these known columns, presolve's bound on the width of its range."""
        presolved = self.presolved
        upper = presolved.join([part.target.program.upper[:, None] for part in self.parts], 1)[:, 0]
        widths = presolved.term_sizes(upper) - presolved.term_sizes(0 * upper)
        return widths.take(presolved.known.searchsorted(columns))

    def log_partition(self, limits: Limits) -> float:
        """The exact ln Z. Raises LimitError if some part cannot be summed within the limits."""
        return self.log_constant + math.fsum(totals.log_partition(p, limits) for p in self.parts)

    def reweight(self, log_weight: Any, limits: Limits) -> None:
        """Replace the model's `log_weight`. Nothing changes if the weights are refused."""
        if is_by_variable(log_weight):
            log_weight = _log_weight_vector(self.model, log_weight)
        elif self.model.helpers:
            log_weight = _with_helpers(self.model, log_weight)
        model = replace(self.model, log_weight=log_weight)
        total_log_weight = self._combined_log_weight(model)
        if self.presolved.can_weigh(total_log_weight):
            with self.explaining_infeasibility(limits):
                targets, self._shared_log_weight = _targets(
                    self.presolved, total_log_weight, limits
                )
            self.log_weight = total_log_weight
            self.chains = {}
            for planner, target in zip(self.parts, targets, strict=True):
                planner.reweight(target)
        else:
            self._presolve(total_log_weight, limits)
        self.model = model
        self.samples_asked = 0
        vars(self).pop("whole", None)  # clears the cached property

    @cached_property
    def whole(self) -> Planner:
        """One planner for all the parts together."""
        return Planner(self.presolved.whole(self.log_weight))

    @cached_property
    def restorer(self) -> Restorer:
        return Restorer(self.model, self.presolved)

    @cached_property
    def _sample_position(self) -> dict[int, int]:
        return {j: k for k, j in enumerate(self.presolved.columns.tolist())}

    @property
    def log_constant(self) -> float:
        """The log weight that every point has besides those of its parts."""
        model = self.model
        model_constant = model.log_weight_constant - self._beta * model.objective_constant
        return self._shared_log_weight + model_constant + self._weighted.log_constant

    def _presolve(
        self, total_log_weight: Floats, limits: Limits, planned: Sequence[Planner] = ()
    ) -> None:
        """Presolve the model, and reuse any of the `planned` parts whose target is unchanged.

        No attribute is set until every step that can fail has succeeded.
        """
        presolved = Presolved(self.model, self._over, total_log_weight, limits, bundle=self._bundle)
        targets, shared_log_weight = _targets(presolved, total_log_weight, limits)
        reusable = {_content_key(planner.target): planner for planner in planned}
        parts = []
        for target in limits.checked(targets):
            same = reusable.pop(_content_key(target), None) if reusable else None
            parts.append(same or Planner(target))
        self.presolved = presolved
        # This weight decided which variables are known, so it is kept while later ones change.
        self._presolve_log_weight = total_log_weight
        self.log_weight = total_log_weight
        self._shared_log_weight = shared_log_weight
        self.parts = parts
        self.chains = {}
        vars(self).pop("whole", None)
        vars(self).pop("restorer", None)

    def _combined_log_weight(self, model: Model) -> Floats:
        """Each column's log weight: the sum of the model's own, `beta`'s and that of `weights`."""
        # A Model's objective is always minimised, so a lower one weighs more.
        total_log_weight = model.log_weight - self._beta * model.objective
        value_log_weight = self._weighted.log_weight
        total_log_weight[: len(value_log_weight)] += value_log_weight
        refuse_steep(np.abs(total_log_weight).max(initial=0))
        return total_log_weight


def _means(presolved: Presolved, parts: list[Planner], limits: Limits) -> tuple[Floats, Bools]:
    """The known variables' means, and whether each has lost many digits to cancellation."""
    of_parts = []
    for part in parts:
        means = totals.means(part, limits)
        of_parts.append(np.full(part.target.program.size, np.nan) if means is None else means)
        limits = limits.with_less_memory(part.nbytes)
    point = presolved.join([means[:, None] for means in of_parts], 1)
    known = presolved.restore(point)[:, 0]
    return known, np.abs(known) < _CANCELLATION_RATIO * presolved.term_sizes(point[:, 0])


def _targets(
    presolved: Presolved, total_log_weight: Floats, limits: Limits
) -> tuple[list[Target], float]:
    """Each part's target, and the log weight that all points share. Refuses extreme weights."""
    targets, shared_log_weight = presolved.targets(total_log_weight, limits)
    # A variable in no row is exempt: it is drawn directly, from the heavier end of its range.
    linked = (target for target in targets if target.program.A.nnz or target.extension)
    refuse_steep(math.fsum(_log_weight_scale(target, limits) for target in linked))
    return targets, shared_log_weight


def _log_weight_scale(target: Target, limits: Limits) -> float:
    """About the largest size of a point's log weight, at which small differences must show."""
    of_known = float(np.abs(target.c) @ target.program.upper)  # each variable runs from 0 up
    return of_known + abs(target.hidden_log_weight_bound(limits))


@contextmanager
def explaining_infeasibility(
    model: Model, limits: Limits, error_prefix: str = ""
) -> Iterator[None]:
    """Give the bare InfeasibleError of presolve and the engine a message about the user's rows."""
    try:
        yield
    except InfeasibleError as error:
        if error.args:
            raise
        raise InfeasibleError(f"{error_prefix}{infeasible_error(model, limits)}") from None


def _log_weight_vector(model: Model, weights: Any) -> Floats:
    """A log weight for each column, from a mapping or pairs of variables and weights."""
    vector = np.zeros(len(model.names))
    for setting in Columns(model, "log_weight").settings(weights):
        vector[setting.column] += setting.sign * setting.number
    return vector


def _with_helpers(model: Model, weights: Any) -> Any:
    """Pad one weight for each of the user's variables with a 0 for each helper.

    Weights of any other shape are returned as they are, for Model to check.
    """
    is_user_variable = ~np.isin(model.names, list(model.helpers))
    if np.shape(weights) != (is_user_variable.sum(),):
        return weights
    vector = np.zeros(len(is_user_variable), dtype=object)
    vector[is_user_variable] = weights
    return vector


def _content_key(thing: Any) -> Hashable:
    """A key that is equal only for targets with the same data.

    An unhashable object of any other kind is compared by identity.
    """
    if isinstance(thing, np.ndarray):
        return thing.dtype.str, thing.shape, thing.tobytes()
    if isinstance(thing, csr_array):
        return thing.shape, *map(_content_key, (thing.data, thing.indices, thing.indptr))
    if is_dataclass(thing):
        return tuple(
            _content_key(getattr(thing, field.name)) for field in fields(thing) if field.compare
        )
    return thing if isinstance(thing, Hashable) else id(thing)
