import itertools

import numpy as np
import pytest

from truedraw.check.two_sample import compare


def p_value(theirs, ours, rng):
    return compare(theirs, ours, np.ones((1, ours.shape[1])), rng)[0]


def few_points(rng, n):
    return np.array([[0, 0, 5], [0, 1, 5], [1, 1, 5]])[rng.choice(3, n, p=[0.9, 0.095, 0.005])]


def wide_and_correlated(rng, n):
    return rng.integers(-(10**6), 10**6, (n, 4)).cumsum(axis=1)


def bits(rng, n, d=12):
    return rng.integers(0, 2, (n, d))


@pytest.mark.parametrize("draw", [few_points, wide_and_correlated, bits])
def test_false_alarms_stay_below_their_level(draw):
    rng = np.random.default_rng(0)
    p = np.array([p_value(draw(rng, n), draw(rng, 300), rng) for n in [1, 10, 100, 100] * 15])
    assert (p < 0.2).mean() <= 0.2
    assert p.min() > 0.001


def test_one_skewed_variable_is_found_and_named():
    rng = np.random.default_rng(0)
    theirs = bits(rng, 1000)
    theirs[:, 7] = rng.random(1000) < 0.62
    p, by_variable = compare(theirs, bits(rng, 4000), np.ones((1, 12)), rng)
    assert p < 1e-4
    assert by_variable.argmin() == 7


def one_pair(rng):
    x = bits(rng, 1000, 60)
    x[:, 1] = np.where(rng.random(1000) < 0.3, x[:, 0], x[:, 1])
    return x


def parity(rng):
    points = np.array(list(itertools.product((0, 1), repeat=7)))
    return rng.choice(points[points[:, 1:6].sum(axis=1) % 2 == 0], 1000)


def repeats(rng):
    return bits(rng, 500, 60).repeat(2, axis=0)


def thin_and_everywhere(rng):
    return (rng.random((1000, 300)) < np.tile([0.48, 0.52], 150)).astype(int)


@pytest.mark.parametrize("biased", [one_pair, parity, repeats, thin_and_everywhere])
def test_bias_that_no_single_marginal_shows(biased):
    rng = np.random.default_rng(0)
    theirs = biased(rng)
    assert p_value(theirs, bits(rng, 4000, theirs.shape[1]), rng) < 1e-4


def test_wide_integers_with_the_right_mean():
    rng = np.random.default_rng(0)
    ours = rng.integers(0, 10**6, (4000, 1))
    assert p_value(rng.integers(10**5, 9 * 10**5, (1000, 1)), ours, rng) < 1e-6
    assert p_value(2 * rng.integers(0, 10**6 // 2, (1000, 1)), ours, rng) < 1e-6


@pytest.mark.parametrize("columns", [0, 2])
def test_a_single_point(columns):
    x = np.ones((5, columns), dtype=int)
    assert p_value(x, x, np.random.default_rng(0)) == 1
