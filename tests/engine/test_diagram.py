"""Diagrams on models too large to enumerate, against counts known by other means."""

import itertools
import math

import numpy as np
import pytest
from exact import FITS
from scipy import stats

import truedraw as td


def shuffled(A, low, high):
    rng = np.random.default_rng(0)
    return td.Model.from_arrays(rng.permutation(rng.permutation(A), axis=1), low, high)


def line_sums(n):
    return np.vstack([np.kron(np.eye(n), np.ones(n)), np.kron(np.ones(n), np.eye(n))])


def test_matrices_with_fixed_margins():
    assert td.count(shuffled(line_sums(9), 1, 1)) == math.factorial(9)
    assert td.count(shuffled(line_sums(6), 3, 3)) == 297_200  # OEIS A058527


def test_counts_past_64_bits():
    model = td.Model.from_arrays(np.ones((1, 200)), 100, 100)
    assert td.count(model) == math.comb(200, 100)
    assert td.count(td.Model.from_arrays([[1] * 4], 10**9, 10**9, upper=10**9)) == math.comb(
        10**9 + 3, 3
    )


def test_weights_past_the_range_of_a_float():
    model = td.Model.from_arrays(np.ones((1, 60)), 30, 30, log_weight=100)
    assert td.log_partition(model).value == pytest.approx(3000 + math.log(math.comb(60, 30)))


def test_independent_sets_of_a_tree_compile_along_the_tree():
    size = 1023
    A = np.zeros((size - 1, size))
    for child in range(1, size):
        A[child - 1, [child, (child - 1) // 2]] = 1
    without, with_root = 1, 1
    for _ in range(9):
        without, with_root = (without + with_root) ** 2, without**2
    model = td.Model.from_arrays(A, None, 1)
    assert td.count(model, memory_limit=10**7) == without + with_root
    roots = td.sample(model, 4000, seed=0, method="compile").values[:, 0].sum()
    assert stats.binomtest(roots, 4000, with_root / (without + with_root)).pvalue > FITS


def test_many_variables_that_share_a_few_neighbours_compile_by_elimination():
    """Independent sets where each of 495 variables excludes its own 4 of 12 hubs."""
    groups = list(itertools.combinations(range(12), 4))
    A = np.zeros((4 * len(groups), 12 + len(groups)))
    for row, (k, hub) in enumerate((k, hub) for k, hubs in enumerate(groups) for hub in hubs):
        A[row, [hub, 12 + k]] = 1
    total = sum(math.comb(12, off) * 2 ** math.comb(off, 4) for off in range(13))
    model = td.Model.from_arrays(A[:, ::-1], None, 1)
    assert td.count(model, memory_limit=10**7) == total


def test_permutations_that_do_not_fit_are_still_even():
    n, draws = 17, 3000
    samples = td.sample(shuffled(line_sums(n), 1, 1), draws, seed=0, memory_limit=8 * 10**6)
    assert samples.stats.acceptance_rate < 0.9
    statistic = stats.chisquare(samples.values.sum(axis=0)).statistic * (n - 1) / n
    assert stats.chi2.sf(statistic, (n - 1) ** 2) > FITS
