"""Plan and run many Gumbel searches on one target."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from truedraw._errors import LimitError
from truedraw._limits import Limits
from truedraw.engine.envelopes.boxes import BoxEnvelope
from truedraw.engine.envelopes.protocol import Tally
from truedraw.engine.gumbel.search import Search, Top, flat_envelope
from truedraw.engine.planner import Planner
from truedraw.model import Floats

_SEARCH_WORK = 8e5  # sets how many searches share a tree, as their true work is not known ahead


@dataclass(frozen=True, eq=False)
class Searches:
    """With a `fallback`, a feasible point, searches may stop early and are then not exact."""

    envelope: BoxEnvelope
    backend: Any
    plain: bool
    fallback: Floats | None = None
    work = _SEARCH_WORK

    @classmethod
    def plan(
        cls, planner: Planner, owed: int, backend: Any, plain: bool, anytime: bool, limits: Limits
    ) -> "Searches":
        fallback = planner.feasible_point(limits) if anytime else None
        if plain:
            return cls(flat_envelope(planner.target, limits), backend, plain, fallback)
        if anytime:  # leave most of the time to the searches
            limits = replace(limits, deadline=time.time() + limits.seconds_left() / 3)
        try:
            envelope = planner.boxes(owed * _SEARCH_WORK, limits)
        except LimitError:
            if not anytime:
                raise
            envelope = planner.boxes(0, replace(limits, deadline=math.inf))
        return cls(envelope, backend, plain, fallback)

    def tops(
        self, n: int, k: int, rng: np.random.Generator, limits: Limits, tally: Tally, stop: float
    ) -> Iterator[Top]:
        """n independent searches for the top k, on a new LP that has no trace of earlier ones."""
        anytime = self.fallback is not None
        limits = replace(limits, deadline=math.inf) if anytime else limits
        search = Search(self.envelope, self.backend, self.plain, limits, tally)
        for done in range(n):
            share = min(time.time() + (stop - time.time()) / (n - done), 1e300)
            top = search.top(k, rng, share if anytime else math.inf)
            if self.fallback is not None and not top.points:
                top = Top([self.fallback], [-math.inf], math.inf)
            tally.accepted += len(top.points)
            yield top
