"""Say what sets some rows apart from the others, such as "high age (61 vs 38)".

Columns are ranked by effect size: the difference of the means, in standard deviations. A *spec*
says how one column became features, and a category has a one-hot feature for each *level*.
"""

import math
from collections.abc import Collection

import numpy as np

from truedraw._arrays import Floats, Ints
from truedraw._text import excerpt, figure, percent
from truedraw.data.features.spec import YES_OR_NO, FeatureSpec, log_scaled, spans
from truedraw.data.tables.dates import format_date
from truedraw.data.tables.times import format_time

_MIN_EFFECT_SIZE = 0.5  # standard deviations between the rows' mean and that of the rest
# The largest standard deviation that a 0/1 feature can have. Differences in a share are divided by
# this, since the feature's own would make a rare category seem to differ more.
_MAX_BINARY_STD = 0.5


class Traits:
    """Finds the columns in which a set of rows has a notably different mean.

    `values` has the features of `specs` in their own units. `form` is the format of one phrase, and
    takes the trait, its figure in these rows, and its figure in the others.
    """

    def __init__(
        self, specs: tuple[FeatureSpec, ...], values: Floats, form: str = "{} ({} vs {})"
    ) -> None:
        self._form = form
        self._specs = specs
        self._log_values = log_scaled(specs, values)
        self._sums_and_counts = _sums_and_counts(self._log_values)
        self._std = np.ma.masked_invalid(self._log_values).std(axis=0).filled(0)

    def __call__(
        self,
        rows: Ints,
        most: int,
        against: Ints | None = None,
        first: Collection[FeatureSpec] = (),
    ) -> list[str]:
        """At most `most` phrases that compare `rows` with `against`, or else with all other rows.

        The largest effects come first, except that the columns in `first` precede all others.
        """
        totals = _sums_and_counts(self._log_values[rows])
        others = (
            self._sums_and_counts - totals
            if against is None
            else _sums_and_counts(self._log_values[against])
        )
        with np.errstate(divide="ignore", invalid="ignore"):
            mean, other_mean = np.divide(*totals), np.divide(*others)
            difference = np.nan_to_num(mean - other_mean, posinf=0, neginf=0)
            standardised_difference = np.nan_to_num(np.abs(difference) / self._std, posinf=0)
        found = []
        for spec, span in zip(self._specs, spans(self._specs), strict=True):
            level = int(difference[span].argmax())  # of a category, the most over-represented
            at = span.start + level
            is_share = spec.kind in ("category", *YES_OR_NO)
            effect_size = (
                abs(difference[at]) / _MAX_BINARY_STD if is_share else standardised_difference[at]
            )
            if effect_size >= _MIN_EFFECT_SIZE:
                phrase = self._form.format(*_phrase(spec, level, mean[at], other_mean[at]))
                priority = 0 if spec in first else 1
                found.append(((priority, -effect_size), phrase))
        found.sort(key=lambda entry: entry[0])
        return [phrase for _, phrase in found[:most]]


def _sums_and_counts(values: Floats) -> Floats:
    """Two rows: each column's sum, and how many values it has."""
    return np.array([np.nansum(values, axis=0), (~np.isnan(values)).sum(axis=0)])


def _phrase(spec: FeatureSpec, level: int, here: float, rest: float) -> tuple[str, str, str]:
    """The trait, its figure in these rows, and its figure in the rest."""
    name = excerpt(spec.name, 30)
    higher = here > rest
    if spec.kind == "category":
        word = excerpt(spec.spelt[level], 30) or "blank"
        return f"{name}: {word}", percent(here), percent(rest)
    if spec.kind in YES_OR_NO:
        yes, no = ("yes", "no") if spec.kind == "flag" else ("filled", "blank")
        here, rest = (here, rest) if higher else (1 - here, 1 - rest)
        return f"{name}: {yes if higher else no}", percent(here), percent(rest)
    here, rest = spec.from_log_scale(here), spec.from_log_scale(rest)
    if spec.kind == "date":
        return f"{'late' if higher else 'early'} {name}", format_date(here), format_date(rest)
    trait = f"{'high' if higher else 'low'} {name}"
    if spec.kind == "time":
        return trait, format_time(here), format_time(rest)
    return trait, *_distinct_figures(here, rest)


def _distinct_figures(first: float, second: float) -> tuple[str, str]:
    """Short figures, unless they would read the same, as two longitudes in one town do."""
    if figure(first) != figure(second) or first == second:
        return figure(first), figure(second)
    decimals = max(0, 1 - math.floor(math.log10(abs(first - second))))
    return f"{first:,.{decimals}f}", f"{second:,.{decimals}f}"
