"""Farkas cuts lose no point that extends, by brute force in fractions."""

import itertools
from random import Random

import numpy as np
import pytest

from benchmarks.numbers.families import FAMILIES
from truedraw._limits import Limits
from truedraw.backends.reading import Reading
from truedraw.program.cuts import blocks, loose_blocks

LIMITS = Limits()


@pytest.mark.parametrize("family", ["continuous", "switched", "big_m", "mixed_scales", "long_rows"])
def test_cuts_hold_at_every_point_that_extends(family):
    removed = 0
    for seed in range(40):
        problem = FAMILIES[family](Random(seed))
        problem.bounds_as_rows = False
        n = problem.integers
        system = Reading(problem.model(), LIMITS).system(LIMITS)
        origin = [*system.lower[:n], *[0] * (system.size - n)]
        system = system.shifted(origin)
        box = np.array([*itertools.product(*(range(top + 1) for top in system.upper[:n]))])
        feasible = np.array([*problem.least_costs()]).reshape(-1, n) - origin[:n]
        for block in blocks(system, n, LIMITS) + loose_blocks(system, n, LIMITS):
            for cut in block.separate(1.0 * box.T[block.columns], LIMITS).cuts:
                columns, terms = block.columns[[*cut.terms]], [*cut.terms.values()]
                sums = feasible[:, columns] @ terms
                assert ((cut.low <= sums) & (sums <= cut.high)).all(), seed
                removed += np.sum(box[:, columns] @ terms > cut.high)
    assert removed > 10  # most big_m models have no continuous variable
