"""Parse the targets of `Sampler.match`: means of variables, and probabilities of their values.

A probability is the mean of an indicator [x = value], which is added to the model as a *helper*
variable, so one search serves both. These targets are not the engine's `Target`.
"""

from collections import defaultdict
from numbers import Real
from typing import Any, NamedTuple

from truedraw._errors import ModelError
from truedraw._limits import Limits
from truedraw.api.columns import Entry
from truedraw.api.distribution import Distribution
from truedraw.api.thresholds import ModelExtender, implied_spans
from truedraw.api.values import IntegerSet
from truedraw.api.variables import ByVariable
from truedraw.model import Floats, Ints, Model

_ROUNDING = 1e-6  # by which chances may add up to more than 1


class _Statistic(NamedTuple):
    """The variable in `column` or, if `value` is set, the indicator that it has that value."""

    column: int
    value: int | None = None


class Targets:
    """The parsed targets.

    `unmatched` is the model before any match, and `model` adds a helper for each value that has a
    target. `goal` maps columns of `model` to their wanted means.
    """

    def __init__(
        self, wanted: Any, distribution: Distribution, unmatched: Model, limits: Limits
    ) -> None:
        columns = distribution.columns("match")
        means: dict[_Statistic, float] = {}
        for entry in columns.entries(wanted):
            if hasattr(entry.given, "items"):
                means |= _chances(entry)
            else:
                means[_Statistic(entry.column)] = columns.setting(entry).value
        if not means:
            raise ModelError("match needs a target for at least one variable")
        self._statistics = list(means)
        self._sample_positions = distribution.sample_positions(
            [statistic.column for statistic in means], "match"
        )

        values = defaultdict(list)
        for j, value in means:
            if value is not None:
                if _Statistic(j) in means or not unmatched.integer[j]:
                    raise ModelError(
                        f"match has chances for values of {unmatched.names[j]!r}, which needs an "
                        "integer variable with no target for its mean"
                    )
                values[j].append(value)
        extender = ModelExtender(unmatched, "match", distribution.for_chains)
        helpers: dict[_Statistic, int] = {}
        span_of = implied_spans(unmatched, list(values), limits) if values else {}
        for j, span in span_of.items():
            indicators = extender.indicators(j, span, values[j])
            helpers |= {
                _Statistic(j, value): k for value, k in zip(values[j], indicators, strict=True)
            }
        self.model = extender.model()
        self.goal = {
            helpers.get(statistic, statistic.column): mean for statistic, mean in means.items()
        }

    @property
    def labels(self) -> list[str]:
        names = self.model.names
        return [repr(names[j]) + ("" if v is None else f" = {v}") for j, v in self._statistics]

    def of(self, samples: Ints) -> Ints:
        """The statistics' values, with a row for each sample."""
        statistics = samples[:, self._sample_positions]
        for k, (_, value) in enumerate(self._statistics):
            if value is not None:
                statistics[:, k] = statistics[:, k] == value
        return statistics

    def by_variable(self, numbers: Floats, kind: type[ByVariable] = ByVariable) -> ByVariable:
        """One number for each statistic, keyed by variable, and by value for a probability."""
        by_name: dict[str, Any] = {}
        for (j, value), number in zip(self._statistics, numbers.tolist(), strict=True):
            if value is None:
                by_name[self.model.names[j]] = number
            else:
                by_name.setdefault(self.model.names[j], {})[value] = number
        return kind.of(by_name, by_name.values(), self.model)


def _chances(entry: Entry) -> dict[_Statistic, float]:
    """The target of each value, from one variable's dict of probabilities."""
    reference, j, chances = entry
    label = f"match of {reference.name!r}"
    means = {}
    for key, chance in chances.items():
        values = IntegerSet.of(key, f"a value in {label}").of_variable(reference)
        if values.least < values.most:
            raise ModelError(f"{label} takes the chances of single values, not of {key!r}")
        if not (isinstance(chance, Real) and 0 <= float(chance) <= 1):
            raise ModelError(f"{label} at {key!r} must be a chance from 0 to 1, not {chance!r}")
        means[_Statistic(j, values.least)] = float(chance)
    if not means:
        raise ModelError(f"{label} is empty: give the chance of at least one value")
    if (total := sum(means.values())) > 1 + _ROUNDING:
        raise ModelError(f"the chances in {label} add up to {total:g}, which is more than 1")
    return means
