"""`given`: samples in which some variables have stated values."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from truedraw._errors import InfeasibleError, ModelError
from truedraw._limits import Limits
from truedraw.api.blocks import Block
from truedraw.api.columns import Columns
from truedraw.api.distribution import Distribution, naming_conflicts
from truedraw.model import Model

# Sifting goes on while about one draw in this many is kept. For rarer conditions, preparing the
# conditioned model is likely to cost less than the wasted draws.
_DRAWS_A_SAMPLE = 25
_FIRST_DRAWS = 100  # enough to see a condition that is common enough
_GROWTH = 4  # of the draws from one look at the share kept to the next


@dataclass(frozen=True)
class Condition:
    """The model's `columns` have these `values`. `places` are their columns in the samples."""

    columns: tuple[int, ...]
    places: tuple[int, ...]
    values: tuple[int, ...]

    @classmethod
    def of(cls, given: Any, distribution: Distribution) -> "Condition":
        if given is None:
            return cls((), (), ())
        model = distribution.model
        fixed: dict[int, int] = {}
        for setting in Columns(model, "given").settings(given):
            j = setting.column
            value = setting.value
            name = model.names[j]
            if not value.is_integer():
                raise ModelError(f"given of {name!r} must be a whole number, not {value!r}")
            if not model.lower[j] - 1 < value < model.upper[j] + 1:
                raise InfeasibleError(
                    f"given sets {name!r} to {value:.0f}, outside its bounds "
                    f"{model.lower[j]:g} and {model.upper[j]:g}"
                )
            if fixed.setdefault(j, int(value)) != value:
                raise InfeasibleError(f"given sets {name!r} to two different values")
        columns = sorted(fixed)
        places = distribution.places(columns, "given")
        return cls(tuple(columns), tuple(places.tolist()), tuple(fixed[j] for j in columns))

    def sift(self, n: int, draw: Callable[[int], Iterator[Block]]) -> Iterator[Block]:
        """Up to n of the draws, those that meet the condition; fewer if it proves rare.

        When to stop depends only on which draws met it, and the values of those that did are
        independent of that. So they are exact, and the rest may come from anywhere else.
        """
        drawn = 0
        kept = 0
        size = _FIRST_DRAWS
        while drawn <= _DRAWS_A_SAMPLE * kept:
            for block in draw(size):
                values = block.values[:, list(self.places)]
                rows = np.flatnonzero((values == self.values).all(axis=1))[: n - kept]
                yield replace(block, values=block.values[rows], gaps=block.gaps[rows])
                if (kept := kept + len(rows)) == n:
                    return
            drawn += size
            needed = (n - kept + 1) * drawn // max(kept, 1)
            size = min(needed, _GROWTH * drawn)


class Conditioned:
    """A distribution, with the last conditioned one that was prepared from it."""

    def __init__(self, distribution: Distribution) -> None:
        self._distribution = distribution
        self._last: tuple[Condition, Model, Distribution] | None = None

    def is_new(self, condition: Condition) -> bool:
        """Whether work has gone into the plain distribution, and none into this condition's."""
        return bool(condition.columns and self._distribution.asked and not self._kept(condition))

    @contextmanager
    def using(self, condition: Condition, limits: Limits) -> Iterator[Distribution]:
        """The distribution under the condition. Errors for infeasibility say what is to blame."""
        plain = self._distribution
        if not condition.columns:
            with naming_conflicts(plain.model, limits):
                yield plain
            return
        try:
            conditioned = self._kept(condition)
            if conditioned is None:
                self._last = None  # frees its memory first
                conditioned = plain.given(condition.columns, condition.values, limits)
                self._last = condition, plain.model, conditioned
            with naming_conflicts(conditioned.model, limits):
                yield conditioned
        except InfeasibleError as error:
            raise InfeasibleError(f"with the given values, {error}") from None

    def _kept(self, condition: Condition) -> Distribution | None:
        if self._last is None:
            return None
        last, model, conditioned = self._last
        # New weights come with a new model.
        return conditioned if last == condition and model is self._distribution.model else None
