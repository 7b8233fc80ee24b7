"""A time limit or Ctrl-C ends work on a network that would never end by itself."""

import math
from dataclasses import dataclass, field

import numpy as np
import pytest
from structured import Rows
from ways import shuffled
from whole import Whole

import truedraw as td
from truedraw._limits import Limits
from truedraw.engine import costs
from truedraw.engine.chain.choices import ChoiceMoves
from truedraw.engine.envelopes.protocol import Tally
from truedraw.engine.gumbel.search import Search
from truedraw.engine.refiners.compilers import Enumerator
from truedraw.engine.rejection import RejectionSampler


@dataclass(frozen=True)
class Impatient(Limits):
    """It raises at its third look at the clock."""

    error: type = td.LimitError
    looks: list = field(default_factory=lambda: [None] * 2)

    def check_time(self):
        if not self.looks:
            raise self.error
        self.looks.pop()


def needle():
    """Fourteen different values, under two long rows that hardly any order meets."""
    rows, rng = Rows(), np.random.default_rng(0)
    x = rows.choices(14, 14)
    for column in x.T:
        rows.add(column, 1, 1)
    for _ in range(2):
        sizes = rng.integers(10**7, size=x.size)
        rows.add(dict(zip(x.ravel(), sizes, strict=True)), 7 * 10**7, 7 * 10**7 + 1)
    return Whole(rows.model()).planner


def listing(planner, rng, limits):
    enumerator = Enumerator(planner.structure, planner.target)
    enumerator.restart()  # so that its one step has no end
    enumerator.refine(limits)


def racing(planner, rng, limits):
    RejectionSampler(planner.target, shuffled(planner)).draw(1, rng, limits, Tally())


def searching(planner, rng, limits):
    Search(planner.target, shuffled(planner), "highs", False, limits, Tally()).top(1, rng)


def annealing(planner, rng, limits):
    ChoiceMoves(planner.structure.network(limits), planner.target.c).find_feasible(
        1e13, rng, limits
    )


def mending(planner, rng, limits):
    moves = ChoiceMoves(planner.structure.network(limits), planner.target.c)
    moves.mend(moves.draw_base(rng), None, math.inf, rng, limits)


@pytest.mark.parametrize("error", [td.LimitError, KeyboardInterrupt])
@pytest.mark.parametrize("job", [listing, racing, searching, annealing, mending])
def test_the_kernels_return_to_look_at_the_clock(job, error, monkeypatch):
    monkeypatch.setattr(costs, "SLICE", 1e6)
    planner = needle()
    assert planner.structure.network(Limits()).groups
    with pytest.raises(error):
        job(planner, np.random.default_rng(0), Impatient(error=error))


def test_a_network_that_was_not_found_in_time_is_sought_again():
    structure = needle().structure
    with pytest.raises(td.LimitError):
        structure.network(Limits(deadline=0))
    assert len(structure.network(Limits()).choices) == 14
