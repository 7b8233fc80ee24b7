"""Large values and float noise change no answer."""

import itertools

import numpy as np
import pytest
import ways

import truedraw as td
from truedraw._limits import Limits
from truedraw.api.distribution import Distribution
from truedraw.api.options import Options
from truedraw.engine.envelopes import geometric

arrays = td.Model.from_arrays
GRID = np.array(list(itertools.product(range(4), repeat=5)))


@pytest.mark.parametrize(("offset", "bounds_as_rows"), [(10**10, False), (10**8, True)])
def test_moving_a_model_far_from_zero_changes_no_count(offset, bounds_as_rows):
    rng = np.random.default_rng(0)
    for divisor in (1, 10) * 4:
        A, cost = rng.integers(-9, 10, (2, 5)), rng.integers(-5, 6, 5)
        low = A @ rng.integers(0, 4, 5)
        high, origin = low + rng.choice([0, 2, 6], 2), rng.integers(offset // 2, offset, 5)
        points = GRID[((low <= GRID @ A.T) & (high >= GRID @ A.T)).all(axis=1)]
        rows = A / divisor, (low + A @ origin) / divisor, (high + A @ origin) / divisor
        if bounds_as_rows:
            rows = map(np.concatenate, zip(rows, (np.eye(5), origin, origin + 3), strict=True))
        box = (0, None) if bounds_as_rows else (origin, origin + 3)
        model = arrays(*rows, *box, objective=cost)
        assert td.count(model) == len(points)
        assert td.count(model, within=1) == np.sum(points @ cost <= (points @ cost).min() + 1)
        assert td.count(model, over=["x0", "x1"]) == len(np.unique(points[:, :2], axis=0))


def test_hidden_integers_too_wide_for_highs_are_refused():
    model = arrays([[7, 8, 55, 35]], 94_797_673_001, 94_797_673_001, 0, [3, 3, 1e11, 1e11])
    with pytest.raises(td.LimitError, match=r"under 10\^8$"):
        td.count(model, over=["x0", "x1"])
    with pytest.raises(td.LimitError, match="More time or memory would not help"):
        td.sample(model, 100, over=["x0", "x1"], seed=0)


def test_noise_in_a_row_does_not_count_a_point_twice():
    model = arrays([[0.1, 0.1]], None, 10.1 - 10)
    assert (td.count(model), td.count(model, over=["x0"])) == (3, 2)
    # Here x0 = 1 misses the row by less than its tolerance, so it may count once or not at all.
    assert td.count(arrays([[0.1 + 1.5e-15] * 2], None, 0.1), over=["x0"]) in (1, 2)


def test_within_keeps_the_optimum_of_an_objective_that_cancels():
    model = arrays([[1, -1]], 0, 0, 0, 51670, objective=[5258.69, -5258.76])
    assert td.count(model, within=0) == 1
    assert td.count(model, within=0.07) == 2


def test_a_weight_too_steep_over_its_range_is_refused():
    model = arrays([[1, -1, -1]], None, 1e12 - 1, 0, [1e12, 1, 1], [1e4, 0.3, -0.4])
    with pytest.raises(td.ModelError, match="too steep"):
        td.sample(model)


def test_ln_z_of_a_model_that_only_highs_shows_infeasible():
    A = [[1, 2, 2, 0], [0, 1, 1, 2], [0, 1, -1, 0]]
    model = arrays([*A, [1, 3, 5, 7]], [None, None, None, 4], [9, 9, 9, 4], 0, [0, 2, 2, 2])
    with pytest.raises(td.InfeasibleError):
        td.log_partition(model, over=["x0"])


@pytest.mark.parametrize("rate", [4e-7, -3e-5, 1e-3])
def test_a_slight_weight_moves_a_binary(rate):
    mean = geometric.mean(np.array([rate]), np.zeros(1), np.ones(1))
    assert mean - 0.5 == pytest.approx(np.tanh(rate / 2) / 2, rel=1e-6)


def test_within_is_exact_on_a_large_continuous_cost():
    rows = [[-0.01, -0.01, -0.01, 1]], 2e7, 2e7
    box = [0, 0, 0, None], [1, 1, 1, None]
    model = arrays(*rows, *box, objective=[0, 0, 0, 1], integrality=[1, 1, 1, 0])
    assert (td.count(model, within=0), td.count(model, within=0.01)) == (1, 4)
    assert not td.sample(model, 100, within=0, seed=0).values.any()


@pytest.mark.parametrize("cost", [[1, 1e-10, 2e-10], [1, 2e-10, 1e-10]])
def test_within_is_exact_on_costs_of_mixed_scales(cost):
    assert td.count(arrays([[1, 1, 1]], 1, None, objective=cost), within=0) == 1


def test_over_keeps_points_among_large_values():
    lower = np.array([801900926, -1000000001, 722715247, 14311108])
    rows = [[8.44, -0.2, 0.5, 0.3]], 7333694780.68, 7333694780.68
    model = arrays(*rows, lower, np.add(lower, [1, 4, 2, 1]), integrality=[1, 1, 1, 0])
    assert td.count(model, over=["x0", "x1"]) == 3

    lower = np.array([-99998, -100000, 73754, 100000, 100000])
    A = [[0.1, -9, 4.59, -0.2, 1 / 7], [0, 0, 0, 9, 1.5]]
    rows = A, [171188677 / 140, None], [171188719 / 140, 3150029 / 3]
    model = arrays(*rows, lower, np.add(lower, [1, 6, 1, 1, 1]))
    assert td.count(model, over=["x0", "x1", "x2", "x3"]) == 3


def test_bounds_near_the_limit_are_not_rounded_up():
    assert td.count(arrays(np.zeros((0, 1)), None, None, 1e14 - 2, 1e14 + 0.75)) == 3
    assert td.count(arrays([[1, 1]], None, 1e14 + 0.75, [1e14 - 2, 0], [1e14 + 2, 1])) == 5


def test_a_steep_weight_is_refused_where_only_hidden_variables_link_it():
    A = [[1, 0, -3, 0], [0, 1, 0, -1], [0, 0, 1, 1]]
    model = arrays(A, None, [1e15 - 3, 0, 1], 0, [1e15, 1, 1, 1], [1, 0.3, 0, 0])
    with pytest.raises(td.ModelError, match="too steep"):
        td.sample(model, over=model.names[:2])


def beside_a_free_variable(rate):
    return arrays([[0, 1, 1, 1]], None, 2, 0, [1e15, 1, 1, 1], [rate, 0.5, -0.7, 1])


@pytest.mark.parametrize(
    "keywords", [{"method": "gumbel", "replace": False}, {"method": "gumbel-plain"}]
)
def test_noise_that_a_free_variable_would_round_away_is_refused(keywords):
    with pytest.raises(td.ModelError, match="too steep"):
        td.sample(beside_a_free_variable(1), 5, **keywords)
    assert len(td.sample(beside_a_free_variable(-1), 5, **keywords)) == 5


def test_one_distinct_sample_beside_a_steep_free_variable_is_refused():
    with pytest.raises(td.ModelError, match="too steep"):
        td.sample(beside_a_free_variable(1e3), 1, method="gumbel", replace=False)


def test_a_steep_weight_on_a_hidden_variable_is_refused():
    A = [[0, 1e7, -3, 0]] * 2 + [[1, 0, 0, -3]] * 2 + [[1, 1, -1, -1]]
    lower, upper = [0, -np.inf, 0, -np.inf, -np.inf], [np.inf, 0, np.inf, 0, 1]
    model = td.Model.from_arrays(A, lower, upper, 0, [1, 1, 1e7, 1], integrality=[1, 1, 0, 0])
    sampler = td.Sampler(model, over=model.names[:2], seed=0)
    sampler.reweight([0, 0, 100, 6])
    assert sampler.sample(1000).values.mean(axis=0) == pytest.approx([0.881, 1], abs=0.04)
    with pytest.raises(td.ModelError, match="too steep"):
        sampler.reweight([0, 0, 1e11, 6])


def test_a_free_variable_whose_log_weight_is_past_64_bits():
    estimate = td.log_partition(beside_a_free_variable(1e5), method="gumbel", n=10, seed=0)
    assert estimate.value == pytest.approx(1e20)
    samples = td.sample(beside_a_free_variable(-1e5), 7, method="gumbel", replace=False, seed=0)
    assert not samples.values[:, 0].any()


@pytest.mark.parametrize("bits", [30, 44, 48])
def test_a_gate_on_a_wide_variable_has_a_finite_envelope(bits):
    """The second variable is the first where the third is 1, and otherwise 0."""
    top = 2**bits
    A = [[1, -1, 0], [0, 1, -top], [1, -1, top], [1, 0, -top // 4]]
    model = arrays(A, [0, None, None, 0], [None, 0, top, None], upper=[top, top, 1])
    (part,) = Distribution(model, Options(), Limits()).parts
    for way in (ways.flat, ways.tilted, ways.split):
        assert np.log(1.75 * top) - 1e-6 <= way(part).log_mass < np.inf
