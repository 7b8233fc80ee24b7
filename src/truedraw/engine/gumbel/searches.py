"""Plan and run many Gumbel searches on one target."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from truedraw._errors import LimitError
from truedraw._limits import Limits
from truedraw.engine import costs
from truedraw.engine.envelopes.protocol import Searchable, Tally
from truedraw.engine.gumbel.flat import FlatEnvelope
from truedraw.engine.gumbel.search import Search, Top
from truedraw.engine.planner import Planner
from truedraw.model import Floats
from truedraw.program.target import Target

_PLANNING_SHARE = 1 / 3  # of the time of an anytime run
_FAR_OFF = 1e300  # a stop that never comes, but is finite, so that the limit on nodes applies


@dataclass(frozen=True, eq=False)
class Searches:
    """A target with its envelope, ready for Gumbel searches.

    An *anytime* run has a `fallback`: a feasible point, which is returned if a search finds none.
    Its searches may stop early, and are then not exact. A `plain` search is that of Kim et al.
    (2016), under a constant envelope. `backend` names the LP solver.
    """

    target: Target
    envelope: Searchable
    backend: Any
    plain: bool
    fallback: Floats | None = None
    work = costs.ARRIVAL  # sets how many searches share a tree; their work is not known ahead

    @classmethod
    def plan(
        cls, planner: Planner, owed: int, backend: Any, plain: bool, anytime: bool, limits: Limits
    ) -> "Searches":
        """Choose an envelope for the planner's target, given that `owed` samples are wanted."""
        fallback = planner.feasible_point(limits) if anytime else None
        envelope: Searchable
        if plain:
            envelope = FlatEnvelope.over(planner.target, limits)
        elif anytime:
            envelope = _anytime_envelope(planner, owed, limits)
        else:
            envelope = planner.plan(owed, limits, surcharge=costs.ARRIVAL).envelope
        return cls(planner.target, envelope, backend=backend, plain=plain, fallback=fallback)

    def tops(
        self, n: int, k: int, rng: np.random.Generator, limits: Limits, tally: Tally, stop: float
    ) -> Iterator[Top]:
        """The k best perturbed points of each of n independent searches.

        They run on a new LP, which has no trace of earlier calls. In an anytime run, each gets an
        equal share of the time that is left until `stop`.
        """
        anytime = self.fallback is not None
        limits = replace(limits, deadline=math.inf) if anytime else limits
        search = Search(self.target, self.envelope, self.backend, self.plain, limits, tally)
        for done in range(n):
            search_stop = min(time.time() + (stop - time.time()) / (n - done), _FAR_OFF)
            top = search.top(k, rng, search_stop if anytime else math.inf)
            if self.fallback is not None and not top.points:
                top = Top(points=[self.fallback], values=[-math.inf], gap=math.inf)
            tally.accepted += len(top.points)
            yield top


def _anytime_envelope(planner: Planner, owed: int, limits: Limits) -> Searchable:
    """The best envelope that is found while most of the time is still left to the searches."""
    early = replace(limits, deadline=time.time() + _PLANNING_SHARE * limits.seconds_left())
    try:
        return planner.plan(owed, early, surcharge=costs.ARRIVAL).envelope
    except LimitError:
        sampler = planner.status.sampler
    return (
        sampler.envelope
        if sampler
        else FlatEnvelope.over(planner.target, replace(limits, deadline=math.inf))
    )
