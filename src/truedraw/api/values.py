"""Sets of integers, as a user writes them: one value, a range or a set."""

import math
from collections.abc import Iterable, Set
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from truedraw._errors import ModelError
from truedraw.model import Bools, Ints
from truedraw.model.modellers import Reference

Run = tuple[int, int]  # consecutive integers: the first and the last, inclusive

_MAX_MAGNITUDE = 2**60  # beyond any sampled value, and within the kernels' integers
_MAX_LISTED = 256  # members of a range with a step; a longer one keeps its step


@dataclass(frozen=True)
class IntegerSet:
    """A set of integers, as sorted runs with gaps between them.

    With a `step` above 1 there is a single run, of which only every step-th value belongs.
    """

    runs: tuple[Run, ...]
    step: int = 1

    @classmethod
    def of(cls, thing: Any, label: str) -> "IntegerSet":
        """Parse a value, a range or a set. `label` starts an error, such as "given of 'x'"."""
        if isinstance(thing, range):
            values = cls._of_range(thing if thing.step > 0 else thing[::-1])
        else:
            members = thing if isinstance(thing, Set) else [thing]
            values = cls.listing(_whole(member, label) for member in members)
        if not values.runs:
            kind = "range" if isinstance(thing, range) else "set"
            raise ModelError(f"{label} has an empty {kind}: give it at least one value")
        return values

    @classmethod
    def listing(cls, members: Iterable[int]) -> "IntegerSet":
        return cls.joining((member, member) for member in members)

    @classmethod
    def joining(cls, runs: Iterable[Run]) -> "IntegerSet":
        """The union of runs, which may touch or overlap."""
        joined: list[Run] = []
        for first, last in sorted(runs):
            if joined and first <= joined[-1][1] + 1:
                joined[-1] = joined[-1][0], max(last, joined[-1][1])
            else:
                joined.append((first, last))
        return cls(tuple(joined))

    @classmethod
    def _of_range(cls, ascending: range) -> "IntegerSet":
        if ascending.step == 1 and ascending:
            return cls(((_clamp(ascending.start), _clamp(ascending.stop - 1)),))
        if not ascending[_MAX_LISTED:]:  # `len` would overflow on a huge range
            return cls.listing(map(_clamp, ascending))
        run = ascending[0], ascending[-1]
        return cls((run,), ascending.step).between(-_MAX_MAGNITUDE, _MAX_MAGNITUDE)

    @property
    def least(self) -> int:
        return self.runs[0][0]

    @property
    def most(self) -> int:
        return self.runs[-1][1]

    @property
    def has_gaps(self) -> bool:
        return len(self.runs) > 1 or self.step > 1

    def of_variable(self, reference: Reference) -> "IntegerSet":
        """The values of x at which the user's object, offset + sign·x, is in this set."""
        if reference.sign == 1 and not reference.offset:
            return self
        ends = ([(end - reference.offset) * reference.sign for end in run] for run in self.runs)
        return IntegerSet(tuple(sorted((min(run), max(run)) for run in ends)), self.step)

    def between(self, lower: float, upper: float) -> "IntegerSet":
        """The members from `lower` to `upper`, inclusive."""
        low = math.ceil(max(lower, -_MAX_MAGNITUDE))
        high = math.floor(min(upper, _MAX_MAGNITUDE))
        runs = []
        for first, last in self.runs:
            # Round the limits inward, to values that are in step with the run.
            start = max(first, low + (first - low) % self.step)
            end = min(last, high - (high - last) % self.step)
            if start <= end:
                runs.append((start, end))
        keeps_step = runs and runs[0][0] < runs[0][1]  # a single value needs none
        return IntegerSet(tuple(runs), self.step if keeps_step else 1)

    def contain(self, numbers: Ints) -> Bools:
        """Whether each number is a member."""
        firsts, lasts = np.array(self.runs).T
        run = np.maximum(firsts.searchsorted(numbers, side="right") - 1, 0)
        above_first = numbers - firsts[run]
        is_inside: Bools = (above_first >= 0) & (numbers <= lasts[run])
        is_inside &= above_first % self.step == 0
        return is_inside


def _clamp(number: int) -> int:
    return max(-_MAX_MAGNITUDE, min(number, _MAX_MAGNITUDE))


def _whole(number: Any, label: str) -> int:
    if isinstance(number, int | Integral | np.bool_):
        return _clamp(int(number))
    if not (isinstance(number, Real) and math.isfinite(number)):
        raise ModelError(
            f"{label} must be a finite number, or a range or a set of them, not {number!r}"
        )
    if number != (whole := math.floor(number)):
        raise ModelError(f"{label} must be a whole number, not {number!r}")
    return _clamp(int(whole))
