"""The keywords that the sampling functions share, checked once."""

import math
import time
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from truedraw._errors import ModelError
from truedraw._limits import DEFAULT_MEMORY, Limits, check_limit
from truedraw.api.within import Within, check_within
from truedraw.backends import backend_name
from truedraw.engine.gumbel.searches import Searches
from truedraw.engine.planner import Planner

METHODS = ("auto", "compile", "gumbel", "gumbel-plain", "chain")
Seed = int | np.random.Generator | None


@dataclass(frozen=True)
class Options:
    """The keywords of `Sampler` that describe the distribution, the method and the limits."""

    beta: float = 0.0
    method: str = "auto"
    backend: Any = "highs"
    time_limit: float | None = None
    memory_limit: float | None = None
    within: Within = None
    over: Any = None
    anytime: bool = False
    exact: bool = True
    weights: Any = None

    def __post_init__(self) -> None:
        if not isinstance(self.beta, Real) or not math.isfinite(self.beta):
            raise ModelError(f"beta must be a finite number, not {self.beta!r}")
        if self.method not in METHODS:
            raise ModelError(f"method must be one of {', '.join(METHODS)}, not {self.method!r}")
        check_limit(self.time_limit, "time_limit")
        check_limit(self.memory_limit, "memory_limit")
        if not isinstance(self.exact, bool | np.bool_):
            raise ModelError(f"exact must be True or False, not {self.exact!r}")
        check_within(self.within)
        if self.anytime and not self.uses_gumbel:
            raise ModelError('anytime=True stops a Gumbel search early: use method="gumbel"')
        backend_name(self.backend)  # raises ModelError for an unknown backend

    @property
    def uses_gumbel(self) -> bool:
        """Whether the method is a Gumbel search."""
        return self.method.startswith("gumbel")

    @property
    def allows_chains(self) -> bool:
        return self.method == "chain" or (self.method == "auto" and not self.exact)

    def plan_searches(self, planner: Planner, owed: int, limits: Limits) -> Searches:
        """The Gumbel searches for `owed` samples of one part."""
        is_plain = self.method == "gumbel-plain"
        return Searches.plan(planner, owed, self.backend, is_plain, self.anytime, limits)

    def limits(self, spent: float = 0.0) -> Limits:
        """The limits of a call that has already run for `spent` seconds."""
        seconds = math.inf if self.time_limit is None else self.time_limit
        memory = DEFAULT_MEMORY if self.memory_limit is None else min(self.memory_limit, 2**62)
        return Limits(deadline=time.time() + seconds - spent, memory=int(memory))


def whole_number(value: Any, name: str, least: int) -> int:
    """The value of the argument `name` as an int, or ModelError unless it is one ≥ `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ModelError(f"{name} must be a whole number from {least} up, not {value!r}")
    return int(value)


def seed_sequence(seed: Seed) -> np.random.SeedSequence:
    if isinstance(seed, np.random.Generator):
        return np.random.SeedSequence(seed.integers(2**63, size=4).tolist())
    return np.random.SeedSequence(None if seed is None else whole_number(seed, "seed", least=0))
