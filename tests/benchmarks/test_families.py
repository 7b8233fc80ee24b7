from math import factorial

import numpy as np
import pulp
import pytest

from benchmarks.sampling import families
from benchmarks.sampling.quality import all_points, bias, feasible
from benchmarks.sampling.textbook import TEXTBOOK


@pytest.mark.parametrize(
    ("model", "count"),
    [
        (families.queens(7), 40),
        (families.latin(3), 12),
        (families.margins(4, 1), factorial(4)),
        (families.margins(4, 2), 90),
        (families.independent_sets(3, 3), 63),
        (families.ising_clique(5), 2**5),
        (families.three_parts(6), 28),
    ],
)
def test_small_members_have_their_known_counts(model, count):
    assert len(all_points(model)) == count


def test_shuffling_keeps_the_weight_of_every_point():
    model = families.weighted(families.set_cover(9, 8, 0.3))
    other = families.shuffled(model, 1)
    assert not set(model.names) & set(other.names)
    assert (model.A != other.A).nnz
    ours, theirs = (np.sort(all_points(m) @ m.log_weight) for m in (model, other))
    assert ours == pytest.approx(theirs)


@pytest.mark.parametrize("name", TEXTBOOK)
def test_the_everyday_models_are_feasible(name):
    problem = TEXTBOOK[name]()
    problem.solve(pulp.HiGHS(msg=False, gapRel=1))
    assert problem.valid(1e-6)


def test_the_bias_measure_tells_exact_from_skewed_and_infeasible():
    model, rng = families.knapsack(6), np.random.default_rng(0)
    points = all_points(model)
    exact = bias(model, rng.choice(points, 5000))
    assert exact["p_value"] > 0.01
    assert exact["total_variation"] == pytest.approx(exact["noise_floor"], rel=0.4)
    assert bias(model, rng.choice(points[1:], 5000))["p_value"] < 0.01
    full = np.ones((10, 6), int)
    assert not feasible(model, full).any()
    assert bias(model, full)["total_variation"] == 1
